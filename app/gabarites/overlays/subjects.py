"""The overlays that cover every subject of a scene."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from gabarites.collision.layout import CAPSULE_COUNT, FIRST_CAPSULE, MASK
from gabarites.errors import GabaritesError
from gabarites.geometry.transforms import rotated
from gabarites.geometry.vectors import Floats, Ints
from gabarites.overlays.sketch import BLUE, CLEAR, COLLIDING, PINK, WHITE, YELLOW, Sketch
from gabarites.scene.bounds import CORNERS, aligned_boxes, box_corners
from gabarites.scene.results import Contacts
from gabarites.scene.scene import Scene

OVERLAYS = {
    "capsules": "Capsules",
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


def can_collide(scene: Scene) -> NDArray[np.bool_]:
    """A subject with an empty mask is decoration, and gets no overlay."""
    return scene._store["traits"][:, MASK] != 0


def world_capsules(scene: Scene) -> tuple[Floats, Ints, Ints]:
    """Rows of a, b and radius; the subject of each; and how many capsules that subject has."""
    store = scene._store
    first, counts = store.shapes.rows[:, [FIRST_CAPSULE, CAPSULE_COUNT]].astype(np.int64)[store["shape"]].T
    counts = counts * can_collide(scene)
    owners = np.arange(len(scene)).repeat(counts)
    local = store.shapes.capsules[(first - counts.cumsum() + counts)[owners] + np.arange(len(owners))]
    start, run = rotated(store["rotations"][owners], [local[:, :3], local[:, 3:6]])
    start += store["positions"][owners]
    return np.column_stack([start, start + run, local[:, 6]]), owners, counts[owners]


def aligned_corners(corners: Floats) -> Floats:
    boxes = aligned_boxes(corners)[:, None]
    return np.where(CORNERS < 0, boxes[..., :3], boxes[..., 3:])


def sketch_subjects(sketch: Sketch, scene: Scene, contacts: Contacts, shown: Collection[str]) -> None:
    colliding = np.zeros(len(scene), bool)
    colliding[contacts.pairs] = True
    colours = np.where(colliding[:, None], COLLIDING, CLEAR)
    is_box = scene._store.shapes.rows[scene._store["shape"], CAPSULE_COUNT] == 0
    if "capsules" in shown or "axes" in shown:
        capsules, owners, counts = world_capsules(scene)
    if "boxes" in shown or "aabbs" in shown or is_box.any():
        corners = box_corners(scene)
    if "capsules" in shown:
        outlines = np.where(colliding[owners], 3.0, 1.8) * np.where(counts > 1, 0.6, 1)
        fills = np.where(colliding[owners], 0.2, 0.14) / counts**0.7 * ("error" not in shown)
        sketch.add_capsules(capsules, colours[owners], fills, outlines)
        if (is_box & colliding).any():
            sketch.add_boxes(corners[is_box & colliding], COLLIDING, 2)
    if "boxes" in shown:
        sketch.add_boxes(corners[can_collide(scene)], BLUE, 1.6)
    if "aabbs" in shown:
        sketch.add_boxes(aligned_corners(corners[can_collide(scene)]), PINK, 1.6)
    if "axes" in shown:
        sketch.add_strokes(capsules[:, :3], capsules[:, 3:6], WHITE, 2)
        sketch.add_dots(capsules[:, :6], WHITE, 5)
    if "contacts" in shown:
        sketch.add_arrows(contacts.point, contacts.normal * 1.2, YELLOW, 2)
        sketch.add_dots(contacts.point, YELLOW, 8)
