"""Finds the parts that a name or a glob pattern means."""

import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from gabarites.formats.mesh import Mesh
from gabarites.kernels.types import Mask
from gabarites.loading.warnings import Fix, LoadWarning

_MOST_NAMED = 4


def parts_matching(mesh: Mesh, flag: str, patterns: Sequence[str]) -> tuple[Mask, list[str]]:
    """Mark the parts that any pattern matches, and warn of each pattern of `flag` that matches none."""
    names = mesh.part_names
    chosen = np.zeros(len(names), bool)
    warnings = []
    for pattern in patterns:
        # A part's very name picks that part alone, even if it holds [ or *.
        if pattern in names:
            matches = [name == pattern for name in names]
        else:
            spellings = [(name, *mesh.part_aliases.get(name, ())) for name in names]
            matches = [any(_matches(text, pattern) for text in texts) for texts in spellings]
        chosen |= matches
        if not any(matches):
            warnings.append(f"{flag} {pattern!r} matches no part; `gabarites inspect` lists them")
    return chosen, warnings


def loose_number(pattern: str) -> int | None:
    """Return the number of the loose piece that a pattern such as #12 names, or None for any other."""
    return int(pattern[1:]) if re.fullmatch(r"#[0-9]{1,9}", pattern) else None


def faces_matching(mesh: Mesh, flag: str, patterns: Sequence[str]) -> tuple[Mask, list[str]]:
    """Mark the triangles of the parts and loose pieces that the patterns name, and warn of any misses.

    A part that is really called #12 comes before the loose piece of that number.
    """
    numbers = {each: loose_number(each) for each in patterns if each not in mesh.part_names}
    loose = {each: number for each, number in numbers.items() if number is not None}
    parts, warnings = parts_matching(mesh, flag, [each for each in patterns if each not in loose])
    if not loose:
        return parts[mesh.face_parts], warnings
    count = int(mesh.loose_pieces.max()) + 1
    warnings += [
        f"{flag} {each!r}: the mesh has only {count} loose pieces" for each in loose if loose[each] >= count
    ]
    return parts[mesh.face_parts] | np.isin(mesh.loose_pieces, list(loose.values())), warnings


def left_out_warning(mesh: Mesh, faces: Mask, reason: str) -> LoadWarning | None:
    """Return a warning that names the parts of these triangles as left out, or None if there are none."""
    names = [mesh.part_names[part] for part in np.unique(mesh.face_parts[faces])]
    if not names:
        return None
    keep = names[0] if len(names) == 1 else "*"
    fact = f"left out {reason} in {listed(names)}"
    advice = f"--keep {shlex.quote(keep)} brings it back"
    return LoadWarning(fact, advice, fix=Fix("Bring it back", "keep", keep))


def listed(names: Sequence[str]) -> str:
    """Quote the first few names for a message, and count the rest."""
    text = ", ".join(map(repr, names[:_MOST_NAMED]))
    return f"{text} and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else text


def _matches(name: str, pattern: str) -> bool:
    """Return whether the pattern matches the name, or the object or the group in it, in any letter case."""
    name = name.casefold()
    pattern = pattern.casefold()
    return any(text == pattern or fnmatchcase(text, pattern) for text in (name, *name.split("/")))
