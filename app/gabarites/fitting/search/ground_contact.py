"""Sets pieces down on the plane of the wheels, which a descent only ever comes near."""

from collections.abc import Sequence

import numpy as np

from gabarites.fitting.piece_table import PieceTable, table_of
from gabarites.fitting.search.clearance import Clearance
from gabarites.fitting.search.layouts import Layout, Member, Symmetry
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, corners_of
from gabarites.kernels.types import Floats

_NEAR = 0.004  # of a length: a piece this near the floor is put on it
_OFF_CENTRE = 0.03  # a corner this far from the middle belongs to that end
_THINNEST_FOOT = 0.01
_LOWEST_FOOT = 0.06
_LONGEST_AXLE = 0.2


def set_down(layout: Layout, floor: float, ends: Sequence[int], clearance: Clearance) -> Layout:
    """Rest a layout on the floor.

    Where one of these ends (+1 or -1 in Z) floats, lower its lowest piece that would then not scrape.
    """
    members = list(layout)

    def lower(row: int, near: float) -> bool:
        piece = _rested(members[row].piece, floor, near)
        if isinstance(piece, Capsule) and near > _NEAR:
            piece = _onto_feet(piece, floor, clearance)
        scrapes = clearance.is_scraped_by(table_of([piece]))
        if scrapes and isinstance(piece, Box):
            piece = _cut_to_a_foot(piece, clearance)
            scrapes = clearance.is_scraped_by(table_of([piece]))
        if not scrapes:
            members[row] = members[row]._replace(piece=piece)
        return not scrapes

    lowest = _heights_at(table_of(each.piece for each in members), 0)
    for row in np.flatnonzero(lowest < clearance.heights.max(initial=floor + _NEAR)).tolist():
        lower(row, _NEAR)
    for end in ends:
        heights = _heights_at(table_of(each.piece for each in members), end) - floor
        for row in np.argsort(heights, kind="stable").tolist():
            if not 1e-9 < heights[row] < np.inf or lower(row, heights[row] + 1e-9):
                break
    return tuple(members)


def _onto_feet(capsule: Capsule, floor: float, clearance: Clearance) -> Capsule:
    """Slide each end of a capsule that is on the floor to the nearest foot, if that is within its radius."""
    ends = np.array([capsule.a, capsule.b])
    for end in ends:
        z = clearance.nearest_foot(end[2])
        if end[1] < floor + capsule.radius + _NEAR and abs(z - end[2]) < capsule.radius:
            end[2] = z
    return Capsule(ends[0], ends[1], capsule.radius)


def _cut_to_a_foot(box: Box, clearance: Clearance) -> Box:
    """Shorten a level box that stands for an axle to the length of its foot. Leave any other as it is."""
    center, axes, size = box
    rear, front = (clearance.nearest_foot(center[2] + end * size[2] / 2) for end in (-1, 1))
    if size[2] > _LONGEST_AXLE or not 0 < front - rear < size[2] or not np.allclose(axes, np.eye(3)):
        return box
    return Box(np.r_[center[:2], (rear + front) / 2], axes, np.r_[size[:2], front - rear])


def floats(pieces: Sequence[Piece], floor: float, ends: Sequence[int]) -> bool:
    """Return whether pieces are off the floor at one of these ends."""
    table = table_of(pieces)
    return any(_heights_at(table, end).min() > floor + _NEAR for end in ends)


def _heights_at(table: PieceTable, end: int) -> Floats:
    """Return each piece's lowest point at one end of the mesh, or infinity. End 0 is the whole mesh."""
    _, y, z = table.corners.T
    heights = np.where(z * end >= _OFF_CENTRE * abs(end), y, np.inf)
    return np.minimum.reduceat(heights, table.firsts[:-1]) - table.radii


def foot_member(foot: Floats, floor: float, shapes: str, symmetric: bool) -> Member:
    """Return a piece that stands on the floor in place of a foot, which is an axle's wheels."""
    low, high = foot.min(axis=0), foot.max(axis=0)
    if symmetric:
        low[0] = -high[0]
    low[1] = floor
    size = np.maximum(high - low, _THINNEST_FOOT)
    size[1] = max(size[2], _LOWEST_FOOT)
    box = Box(low + size / 2, np.eye(3), size)
    if shapes != "box":
        radius = min(size[0] / 2, size[2])
        center = np.array([box.center[0], floor + radius, box.center[2]])
        half = np.array([max(size[0] / 2 - radius, _THINNEST_FOOT), 0, 0])
        return Member(
            Symmetry.ACROSS if symmetric else Symmetry.FREE, Capsule(center + half, center - half, radius)
        )
    return Member(Symmetry.MIDDLE if symmetric else Symmetry.FREE, box)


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
        x, _, z = axes[(upright + 1) % 3]
        level = np.array([(0, np.hypot(x, z), 0), (x, 0, z), (z, 0, -x)]) / np.hypot(x, z)
        axes = level[np.arange(3) - upright]
    lift = floor - corners_of(Box(center, axes, size))[:, 1].min()
    # The top stays where it is, if the box is tall enough.
    shrink = min(lift / abs(axes[upright, 1]), size[upright] / 2)
    raised = lift - shrink * abs(axes[upright, 1]) / 2
    return Box(center + np.array([0, raised, 0]), axes, size - shrink * np.eye(3)[upright])
