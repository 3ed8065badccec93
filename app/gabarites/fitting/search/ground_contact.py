"""Sets pieces down on the plane of the wheels, which a descent only ever comes near."""

from collections.abc import Sequence

import numpy as np

from gabarites.fitting.search.mirrored_sets import Layout
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, core_of, corners_of
from gabarites.kernels.types import Floats

_NEAR = 0.004  # of a length: a piece this near the floor is put on it
_OFF_CENTRE = 0.03  # a corner this far from the middle belongs to that end


def set_down(layout: Layout, floor: float, ends: Sequence[int]) -> Layout:
    """Rest a layout on the floor. Where one of these ends (+1 or -1 in Z) floats, lower its lowest piece."""
    members = [member._replace(piece=_rested(member.piece, floor, _NEAR)) for member in layout]
    for end in ends:
        cores = (core_of(member.piece) for member in members)
        heights = [
            (corners[corners[:, 2] * end > _OFF_CENTRE, 1] - radius).min(initial=np.inf) - floor
            for corners, radius in cores
        ]
        row = int(np.argmin(heights))
        if 1e-9 < heights[row] < np.inf:
            members[row] = members[row]._replace(
                piece=_rested(members[row].piece, floor, heights[row] + 1e-9)
            )
    return tuple(members)


def ends_on_the_floor(points: Floats, floor: float) -> list[int]:
    """Return the ends of a mesh (+1 or -1 in Z) at which its surface points reach the floor."""
    feet = points[points[:, 1] < floor + 2 * _NEAR, 2]
    return [end for end in (1, -1) if (feet * end > 3 * _OFF_CENTRE).any()]


def _rested(piece: Piece, floor: float, near: float) -> Piece:
    """Return a piece whose corners that were below the floor, or this near it, are on it."""

    def on_the_floor(points: Floats, height: float) -> Floats:
        is_low = points[..., 1:2] < height + near
        return np.where(is_low & [False, True, False], height, points)

    match piece:
        case Capsule(a, b, radius):
            return Capsule(on_the_floor(a, floor + radius), on_the_floor(b, floor + radius), radius)
        case Hull(vertices):
            return Hull(on_the_floor(vertices, floor))
        case Box():
            return _rested_box(piece, floor, near)


def _rested_box(box: Box, floor: float, near: float) -> Box:
    """Return a box that rests on the floor if it was below it or this near it, and else the same box."""
    heights = np.sort(corners_of(box)[:, 1]) - floor
    if heights[0] > near:
        return box
    center, axes, size = box
    upright = int(np.abs(axes[:, 1]).argmax())
    if heights[3] - heights[0] <= near and abs(axes[upright, 1]) > 0.9:  # nearly on a face, so on it
        first = axes[(upright + 1) % 3] * (1, 0, 1)
        first /= np.linalg.norm(first)
        axes = np.roll([(0, 1, 0), first, np.cross((0, 1, 0), first)], upright, axis=0)
    lift = floor - corners_of(Box(center, axes, size))[:, 1].min()
    # The top stays where it is, if the box is tall enough.
    shrink = min(lift / abs(axes[upright, 1]), size[upright] / 2)
    raised = lift - shrink * abs(axes[upright, 1]) / 2
    return Box(center + np.array([0, raised, 0]), axes, size - shrink * np.eye(3)[upright])
