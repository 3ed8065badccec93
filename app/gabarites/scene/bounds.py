"""The boxes of all subjects in the world, for overlays, picking and framing."""

import numpy as np

from gabarites.geometry.gabarites import Box
from gabarites.geometry.transforms import rotated
from gabarites.geometry.vectors import Floats
from gabarites.scene.scene import Scene
from gabarites.scene.store import gabarites_of

# Corner k lies on the high side of axis n if bit n of k is set.
CORNERS = np.array(list(np.ndindex(2, 2, 2)))[:, ::-1] - 0.5


def corners_of(box: Box) -> Floats:
    return box.center + (CORNERS * box.size) @ box.axes


def box_corners(scene: Scene) -> Floats:
    """Of each subject's oriented box, (N, 8, 3)."""
    store = scene._store
    boxes = [gabarites_of(source).box for source in store.sources]
    local = np.array([corners_of(box) for box in boxes]).reshape(-1, 8, 3)
    return store["positions"][:, None] + rotated(store["rotations"][:, None], local[store["shape"]])


def aligned_boxes(corners: Floats) -> Floats:
    """Rows of low and high corners."""
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])


def balls_around(corners: Floats) -> tuple[Floats, Floats]:
    """Centres and radii."""
    return corners.mean(axis=1), np.linalg.norm(corners[:, 7] - corners[:, 0], axis=1) / 2
