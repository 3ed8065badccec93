"""Applies the options that choose among a file's parts, by their names or by glob patterns."""

import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.mesh import Mesh
from gabarites.formats.reading import SourceFile
from gabarites.kernels.types import Mask
from gabarites.loading.options import LoadOptions
from gabarites.loading.warnings import Fix, LoadWarning, Topic

# "Collider" means one thing even when run into another word. "Collision" does not: an anticollision lamp.
_COLLIDER_NAME = re.compile(
    r"(?i)(^|/)U(CX|BX|SP|CP)_|[-_$](conv)?colonly|collider|(?<![a-z])collisions?(?![a-z])"
)

_MOST_NAMED = 4


class ChosenFaces(NamedTuple):
    """Masks over a mesh's triangles, and warnings about what was left out or did not match."""

    wanted: Mask  # not excluded
    present: Mask  # not hidden by the file, named as a game's collision shapes, or a mere line or point
    kept: Mask  # to be kept whatever they look like
    warnings: tuple[LoadWarning | str, ...]


def _is_named_as_collider(name: str) -> bool:
    """Return whether a part is named as engines name their collision shapes."""
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
    return bool(_COLLIDER_NAME.search(words))


def collider_parts(source: SourceFile) -> list[bool]:
    """Return for each part whether it is a collision shape. It is so by its name, or by a mark on it."""
    return [
        name in source.collider_parts or (_is_named_as_collider(name) and not _is_a_shape_of(source, name))
        for name in source.mesh.part_names
    ]


def _is_a_shape_of(source: SourceFile, name: str) -> bool:
    """Return whether a part is one of a description's shapes, which are drawn if it has no visuals."""
    return source.is_description and any(shape.name == name for shape in source.collision_shapes)


def select_faces(source: SourceFile, options: LoadOptions) -> ChosenFaces:
    """Sort the triangles by the `exclude` and `keep` options, and by the names of their parts."""
    mesh = source.mesh
    excluded, misses = faces_matching(mesh, "--exclude", options.exclude or ())
    if excluded.all():
        patterns = " ".join(options.exclude or ())
        raise GabaritesError(f"{source.path}: --exclude {patterns} leaves no part to fit")
    kept_parts, unmatched = parts_matching(mesh, "--keep", options.keep or ())
    colliders = collider_parts(source)
    helper_parts = np.array([name in source.helpers for name in mesh.part_names]) | colliders
    if source.is_description:  # in a mesh file, a clear part may be glass
        helper_parts |= np.bincount(mesh.face_parts, mesh.is_visible, len(helper_parts)) == 0
    helpers = (helper_parts & ~kept_parts)[mesh.face_parts]
    if (helpers | excluded).all():  # the file is the collider itself
        helpers[:] = False
    warnings: list[LoadWarning | str] = [*misses, *unmatched]
    left_out = left_out_warning(mesh, helpers & ~excluded, "a game's own collision or hidden shapes")
    if left_out and any(colliders):
        advice = f"--fit own makes that the collider, and {left_out.advice}"
        warnings.append(left_out._replace(advice=advice, topic=Topic.COLLIDER, fix=None))
    elif left_out:
        warnings.append(left_out._replace(topic=Topic.HIDDEN))
    present = ~helpers & ~mesh.is_stray_line
    if not (present & ~excluded).any():
        present = ~helpers
    return ChosenFaces(~excluded, present, kept_parts[mesh.face_parts], tuple(warnings))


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


def island_number(pattern: str) -> int | None:
    """Return the number of the island that a pattern such as #12 names, or None for any other."""
    return int(pattern[1:]) if re.fullmatch(r"#[0-9]{1,9}", pattern) else None


def faces_matching(mesh: Mesh, flag: str, patterns: Sequence[str]) -> tuple[Mask, list[str]]:
    """Mark the triangles of the parts and islands that the patterns name, and warn of any misses.

    A part that is really called #12 comes before the island of that number.
    """
    numbers = {each: island_number(each) for each in patterns if each not in mesh.part_names}
    islands = {each: number for each, number in numbers.items() if number is not None}
    parts, warnings = parts_matching(mesh, flag, [each for each in patterns if each not in islands])
    if not islands:
        return parts[mesh.face_parts], warnings
    count = int(mesh.islands.max()) + 1
    warnings += [
        f"{flag} {each!r}: the mesh has only {count} islands" for each in islands if islands[each] >= count
    ]
    return parts[mesh.face_parts] | np.isin(mesh.islands, list(islands.values())), warnings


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
