"""Which parts a name or a pattern means."""

import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from gabarites.formats.mesh import Mesh
from gabarites.kernels.types import Mask

_MOST_NAMED = 4


def parts_matching(mesh: Mesh, flag: str, patterns: Sequence[str]) -> tuple[Mask, list[str]]:
    """With a warning for each pattern that matches none."""
    names, chosen, warnings = mesh.part_names, np.zeros(len(mesh.part_names), bool), []
    for pattern in patterns:
        # A part's very name picks that part alone, even if it holds [ or *.
        matches = [
            name == pattern
            if pattern in names
            else any(_matches(text, pattern) for text in (name, *mesh.part_readings.get(name, ())))
            for name in names
        ]
        chosen |= matches
        if not any(matches):
            warnings.append(f"{flag} {pattern!r} matches no part; `gabarites inspect` lists them")
    return chosen, warnings


def loose_number(pattern: str) -> int | None:
    """#12 names a loose piece of the mesh."""
    return int(pattern[1:]) if re.fullmatch(r"#[0-9]{1,9}", pattern) else None


def faces_matching(mesh: Mesh, flag: str, patterns: Sequence[str]) -> tuple[Mask, list[str]]:
    """A part that is called #12 comes before the loose piece."""
    loose = {
        each: number
        for each in patterns
        if each not in mesh.part_names and (number := loose_number(each)) is not None
    }
    parts, warnings = parts_matching(mesh, flag, [each for each in patterns if each not in loose])
    if not loose:
        return parts[mesh.face_parts], warnings
    count = int(mesh.loose_pieces.max()) + 1
    warnings += [
        f"{flag} {each!r}: the mesh has only {count} loose pieces" for each in loose if loose[each] >= count
    ]
    return parts[mesh.face_parts] | np.isin(mesh.loose_pieces, list(loose.values())), warnings


def left_out_warning(mesh: Mesh, faces: Mask, reason: str) -> list[str]:
    names = [mesh.part_names[part] for part in np.unique(mesh.face_parts[faces])]
    listed = ", ".join(map(repr, names[:_MOST_NAMED])) + f" and {len(names) - _MOST_NAMED} more" * (
        len(names) > _MOST_NAMED
    )
    keep = shlex.quote(names[0] if len(names) == 1 else "*")
    return [f"left out {reason} in {listed}; --keep {keep} brings it back"] if names else []


def _matches(name: str, pattern: str) -> bool:
    """A name matches itself, even one with brackets in it."""
    name, pattern = name.casefold(), pattern.casefold()
    return any(text == pattern or fnmatchcase(text, pattern) for text in (name, *name.split("/")))
