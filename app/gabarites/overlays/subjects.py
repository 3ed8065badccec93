"""The overlays that cover every subject of a scene."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import CORNERS
from gabarites.geometry.surfaces import edges_of
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.model import is_place
from gabarites.overlays.sketch import BLUE, CLEAR, COLLIDING, PINK, WHITE, YELLOW, Sketch
from gabarites.scene.contacts import Contacts
from gabarites.scene.forms import gabarites_of
from gabarites.scene.scene import Scene
from gabarites.scene.view import (
    aligned_boxes,
    any_solids,
    box_corners,
    can_collide,
    groups_of,
    world_capsules,
)

OVERLAYS = {
    "capsules": "Pieces",
    "axes": "Axes",
    "boxes": "Oriented boxes",
    "aabbs": "World boxes",
    "contacts": "Contacts",
    "error": "Fit error",
}


def checked_overlays(names: Collection[str]) -> set[str]:
    for name in names:
        if name not in OVERLAYS:
            raise GabaritesError(f"unknown overlay {name!r}: choose from {', '.join(OVERLAYS)}, or none")
    return set(names)


def aligned_corners(corners: Floats) -> Floats:
    boxes = aligned_boxes(corners)[:, None]
    return np.where(CORNERS < 0, boxes[..., :3], boxes[..., 3:])


@lru_cache(maxsize=1024)
def solid_edges(gabarites: Gabarites) -> Floats:
    """Of its boxes and hulls, (N, 2, 3)."""
    return np.concatenate([np.empty((0, 2, 3)), *map(edges_of, gabarites.boxes + gabarites.hulls)])


def sketch_solids(sketch: Sketch, scene: Scene, colours: Floats, colliding: Mask) -> None:
    """Bare solids are drawn as they are, so they are outlined only in a collision."""
    if not any_solids(scene):
        return
    for group in groups_of(scene):
        edges = solid_edges(gabarites_of(group.source))
        shown = (colliding if isinstance(group.source, Gabarites) else can_collide(scene))[group.rows]
        if len(edges) and shown.any() and not is_place(group.source):
            ends = group.in_world(edges.reshape(-1, 3))[shown].reshape(-1, 2, 3)
            owners, weight = group.rows[shown].repeat(len(edges)), 1 if len(edges) <= 12 else 0.6
            sketch.add_lines(
                ends[:, 0], ends[:, 1], colours[owners], np.where(colliding[owners], 2.4, 1.8) * weight
            )


def sketch_subjects(sketch: Sketch, scene: Scene, contacts: Contacts | None, shown: Collection[str]) -> None:
    colliding = np.zeros(len(scene), bool)
    if contacts:
        colliding[contacts.pairs] = True
    colours = np.where(colliding[:, None], COLLIDING, WHITE if contacts is None else CLEAR)
    if "capsules" in shown or "axes" in shown:
        capsules, owners, counts = world_capsules(scene)
    if "boxes" in shown or "aabbs" in shown:
        corners = box_corners(scene)
    if "capsules" in shown:
        outlines = np.where(colliding[owners], 3.0, 1.8) * np.where(counts > 1, 0.6, 1)
        fills = np.where(colliding[owners], 0.2, 0.14) / counts**0.7 * ("error" not in shown)
        sketch.add_capsules(capsules, colours[owners], fills, outlines)
        sketch_solids(sketch, scene, colours, colliding)
    if "boxes" in shown:
        sketch.add_boxes(corners[can_collide(scene)], BLUE, 1.6)
    if "aabbs" in shown:
        sketch.add_boxes(aligned_corners(corners[can_collide(scene)]), PINK, 1.6)
    if "axes" in shown:
        sketch.add_strokes(capsules[:, :3], capsules[:, 3:6], WHITE, 2)
        sketch.add_dots(capsules[:, :6], WHITE, 5)
    if "contacts" in shown and contacts:
        sketch.add_arrows(contacts.point, contacts.normal * 1.2, YELLOW, 2)
        sketch.add_dots(contacts.point, YELLOW, 8)
