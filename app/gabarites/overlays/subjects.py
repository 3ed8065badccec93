"""The overlays that cover every subject of a scene."""

from collections.abc import Collection

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import CORNERS
from gabarites.kernels.types import Floats
from gabarites.loading.model import is_scenery
from gabarites.overlays.sketch import BLUE, CLEAR, COLLIDING, PINK, WHITE, YELLOW, Sketch
from gabarites.overlays.volumes import volume_of
from gabarites.scene.contacts import Contacts
from gabarites.scene.forms import ShapeSource, gabarites_of
from gabarites.scene.scene import Scene
from gabarites.scene.view import (
    aligned_boxes,
    box_corners,
    can_collide,
    groups_of,
    sources_of,
    world_capsules,
)

OVERLAYS = {
    "capsules": "Pieces",
    "axes": "Axes",
    "boxes": "Oriented boxes",
    "aabbs": "World boxes",
    "contacts": "Contacts",
    "error": "Fit error",
    "alone": "Pieces alone",
}
_TRACED_FILL = 0.42  # of a volume's
_MANY = 150  # subjects, whose volumes may be coarse


def checked_overlays(names: Collection[str]) -> set[str]:
    for name in names:
        if name not in OVERLAYS:
            raise GabaritesError(f"unknown overlay {name!r}: choose from {', '.join(OVERLAYS)}, or none")
    return set(names)


def aligned_corners(corners: Floats) -> Floats:
    boxes = aligned_boxes(corners)[:, None]
    return np.where(CORNERS < 0, boxes[..., :3], boxes[..., 3:])


def sketch_colliders(sketch: Sketch, scene: Scene, colours: Floats, fills: Floats, outlines: Floats) -> None:
    """A lone capsule is traced, and any other set is a volume. An outline below 0 leaves a subject out."""
    is_shown = can_collide(scene) & (outlines >= 0)
    capsules, owners, counts = world_capsules(scene)
    is_traced = is_shown[owners] & (counts == 1)
    capsules, owners = capsules[is_traced], owners[is_traced]
    sketch.add_capsules(capsules, colours[owners], fills[owners] * _TRACED_FILL, outlines[owners].clip(0.45))
    if all(map(_is_lone_capsule, sources_of(scene))):
        return
    for source, rows, positions, rotations, _ in groups_of(scene):
        # Bare solids are drawn as they are, so they are outlined only in a collision.
        shown = is_shown[rows] & (outlines[rows] > 2 if isinstance(source, Gabarites) else True)
        if shown.any() and not (is_scenery(source) or _is_lone_capsule(source)):
            volume, rows = volume_of(gabarites_of(source), None, 16 if len(scene) < _MANY else 4), rows[shown]
            sketch.add_volume(
                volume, np.hstack([positions, rotations])[shown], colours[rows], fills[rows], outlines[rows]
            )


def _is_lone_capsule(source: ShapeSource) -> bool:
    return len(gabarites_of(source).pieces) == len(gabarites_of(source).array) == 1


def sketch_subjects(
    sketch: Sketch, scene: Scene, contacts: Contacts | None, shown: Collection[str], is_faded: bool = False
) -> None:
    colliding = np.zeros(len(scene), bool)
    if contacts:
        colliding[contacts.pairs] = True
    colours = np.where(colliding[:, None], COLLIDING, WHITE if contacts is None or is_faded else CLEAR)
    if "boxes" in shown or "aabbs" in shown:
        corners = box_corners(scene)
    if "capsules" in shown and "alone" not in shown:
        fills = np.where(colliding, 0.42, 0.34) * ("error" not in shown) * (0.25 if is_faded else 1)
        sketch_colliders(sketch, scene, colours, fills, np.where(colliding, 3.0, 2.0) * (not is_faded))
    if "boxes" in shown:
        sketch.add_boxes(corners[can_collide(scene)], BLUE, 1.6)
    if "aabbs" in shown:
        sketch.add_boxes(aligned_corners(corners[can_collide(scene)]), PINK, 1.6)
    if "axes" in shown:
        capsules = world_capsules(scene)[0]
        sketch.add_strokes(capsules[:, :3], capsules[:, 3:6], WHITE, 2)
        sketch.add_dots(capsules[:, :6], WHITE, 5)
    if "contacts" in shown and contacts:
        sketch.add_arrows(contacts.point, contacts.normal * 1.2, YELLOW, 2)
        sketch.add_dots(contacts.point, YELLOW, 8)
