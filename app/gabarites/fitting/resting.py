"""Sets pieces down on the plane of the wheels, which a descent only ever comes near."""

import numpy as np

from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, corners_of
from gabarites.kernels.types import Floats

_NEAR = 0.008  # of a length


def rested(piece: Piece, floor: float) -> Piece:
    """What is below the floor, or nearly on it, is put on it."""

    def set_down(points: Floats, height: float) -> Floats:
        is_low = points[..., 1:2] < height + _NEAR
        return np.where(is_low & [False, True, False], height, points)

    match piece:
        case Capsule(a, b, radius):
            return Capsule(set_down(a, floor + radius), set_down(b, floor + radius), radius)
        case Hull(vertices):
            return Hull(set_down(vertices, floor))
        case Box():
            return _rested_box(piece, floor)


def _rested_box(box: Box, floor: float) -> Box:
    heights = np.sort(corners_of(box)[:, 1]) - floor
    if heights[0] > _NEAR:
        return box
    center, axes, size = box
    upright = int(np.abs(axes[:, 1]).argmax())
    if heights[3] - heights[0] < 2 * _NEAR and abs(axes[upright, 1]) > 0.9:  # nearly on a face, so on it
        first = axes[(upright + 1) % 3] * (1, 0, 1)
        first /= np.linalg.norm(first)
        axes = np.roll([(0, 1, 0), first, np.cross((0, 1, 0), first)], upright, axis=0)
    lift = floor - corners_of(Box(center, axes, size))[:, 1].min()
    # The top stays where it is, if the box is tall enough.
    shrink = min(lift / abs(axes[upright, 1]), size[upright] / 2)
    raised = lift - shrink * abs(axes[upright, 1]) / 2
    return Box(center + np.array([0, raised, 0]), axes, size - shrink * np.eye(3)[upright])
