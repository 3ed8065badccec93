"""Applies the options that choose among a file's parts."""

import re
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.reading import SourceFile
from gabarites.kernels.types import Mask
from gabarites.loading.options import LoadOptions
from gabarites.loading.parts.names import faces_matching, left_out_warning, parts_matching
from gabarites.loading.warnings import LoadWarning, Topic

# "Collider" means one thing even when run into another word. "Collision" does not: an anticollision lamp.
_COLLIDER_NAME = re.compile(
    r"(?i)(^|/)U(CX|BX|SP|CP)_|[-_$](conv)?colonly|collider|(?<![a-z])collisions?(?![a-z])"
)


class Selection(NamedTuple):
    """Masks over a mesh's triangles, and warnings about what was left out or did not match."""

    wanted: Mask  # not excluded
    present: Mask  # not hidden by the file, named as a game's collision shapes, or a mere line or point
    kept: Mask  # to be kept whatever they look like
    warnings: tuple[LoadWarning | str, ...]


def is_named_as_collider(name: str) -> bool:
    """Return whether a part is named as engines name their collision shapes."""
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
    return bool(_COLLIDER_NAME.search(words))


def collider_parts(source: SourceFile) -> list[bool]:
    """Return for each part whether it is a collision shape. It is so by its name, or by a mark on it."""
    return [
        name in source.collider_parts or (is_named_as_collider(name) and not _is_a_shape_of(source, name))
        for name in source.mesh.part_names
    ]


def _is_a_shape_of(source: SourceFile, name: str) -> bool:
    """Return whether a part is one of a description's shapes, which are drawn if it has no visuals."""
    return source.is_description and any(shape.name == name for shape in source.collision_shapes)


def select_faces(source: SourceFile, options: LoadOptions) -> Selection:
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
    return Selection(~excluded, present, kept_parts[mesh.face_parts], tuple(warnings))
