"""Measures how often a collider catches on its copy when the two rub door to door, and finds the edge.

In a *pass*, the copy leans on the collider's flank and slides forwards along it. It rides over gentle
slopes, and catches on a steep face that looks forward or back. Lengths are shares of the collider's own.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from gabarites.fitting.approaches import SHARP, Approaches
from gabarites.fitting.first_touch import (
    TOUCH_COLUMNS,
    TOUCH_NORMAL,
    TOUCH_PIECES,
    TOUCH_X,
    find_touches,
    first_touches,
    scratch_for,
)
from gabarites.fitting.piece_table import PieceTable, table_of
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.transforms import rotation_matrices, yaw_rotations
from gabarites.kernels.types import Floats, Ints

_YAWS = np.array([0.0, -1, -2, -3])  # degrees, by which the copy's nose is turned in
_STATIONS = np.linspace(-0.7, 0.95, 111)  # how far the copy is ahead
_STARTS = slice(0, 61, 3)  # the stations at which a pass begins
# An engine lets bodies sink in a little, so it catches even on a flush edge. It may also push a body round
# a low step. So each pass is tried sunk in and at two lifts, and counts by the share that catches.
_SINKING = 0.007  # metres, which is the first depth...
_MOST_SINKING = 0.0035  # ...unless the collider is so small that it is over this share
_LIFTS = 0.003, 0.012
_STEEPNESS = 0.6  # the tangent of a slope that takes over a fifth of the speed
_FLUSH = 1e-4  # pieces that overlap in height by less only lie on each other
_MISSED = -1.5  # the X of a copy that has touched nothing


class Snag(NamedTuple):
    """The share of passes in which a collider catches, and the piece and the edge on which most do."""

    share: float
    piece: int | None = None
    edge: Floats | None = None  # (2, 3): its ends, in the collider's frame

    @property
    def percent(self) -> str:
        """The share in whole percent, which is 0% only if it never catches."""
        return f"{max(self.share, 0.01) if self.share else 0:.0%}"


def snag_of(gabarites: Gabarites) -> Snag:
    """Return how often and where gabarites that face +Z catch on their copy."""
    return snag_of_table(table_of(gabarites.pieces))


def snag_of_table(table: PieceTable) -> Snag:
    """Return how often and where a table's pieces catch on their copy."""
    radii = table.radii.repeat(np.diff(table.firsts))[:, None]
    low, high = (table.corners - radii).min(axis=0), (table.corners + radii).max(axis=0)
    length = float((high - low).max())
    if len(table.radii) == 1 or not length:
        return Snag(0.0)
    unit = PieceTable((table.corners - (low + high) / 2) / length, table.firsts, table.radii / length)
    stations = np.tile(_STATIONS, len(_YAWS))
    beside = first_touches(unit, from_the_side()).reshape(len(_YAWS), -1)

    depths = np.r_[min(_SINKING / length, _MOST_SINKING), np.negative(_LIFTS)]
    # Turned by a quarter, the copy travels along -X, and its offset to the side lies along Z.
    sliding = _passes(-90, (beside - depths[:, None, None]).ravel(), np.tile(-stations, len(depths)))
    touches = np.zeros((len(sliding.rows), TOUCH_COLUMNS))
    find_touches(_thinned(unit), sliding, 0, _STEEPNESS, scratch_for(unit), touches)
    catches = _catches(beside, -touches[:, TOUCH_X].reshape(len(depths), *beside.shape))[..., _STARTS]
    if catches.max() < 0:
        return Snag(0.0)
    return Snag(float((catches >= 0).mean()), *_worst_edge(table, touches[catches[catches >= 0]]))


def _thinned(table: PieceTable) -> PieceTable:
    """Return the pieces a little less tall, so that one slides over another that it only lies on."""
    counts = np.diff(table.firsts)
    heights = table.corners[:, 1]
    middles = (np.add.reduceat(heights, table.firsts[:-1]) / counts).repeat(counts)
    corners = table.corners.copy()
    corners[:, 1] -= (heights - middles).clip(-_FLUSH, _FLUSH)
    return table._replace(corners=corners)


@cache
def from_the_side() -> Approaches:
    """Return approaches in which the copy comes to lean on the flank, with each yaw at each station."""
    return _passes(0, np.tile(_STATIONS, len(_YAWS)), _MISSED)


def _passes(heading: float, offsets: Floats, starts: Floats | float) -> Approaches:
    """Return approaches of the copy at these offsets in Z, with each yaw in turn for all the stations."""
    yaws = np.arange(len(offsets)) // len(_STATIONS) % len(_YAWS)
    columns = np.broadcast_arrays(0.0, 0.0, offsets, offsets, starts, _MISSED, SHARP, 1.0, 1.0)
    return Approaches(_rotations(heading), np.column_stack([0 * yaws, yaws]), np.column_stack(columns))


@cache
def _rotations(heading: float) -> Floats:
    return rotation_matrices(yaw_rotations(heading + _YAWS))


def _catches(beside: Floats, stops: Floats) -> Ints:
    """Return, for a pass from each depth, yaw and station, the flat index of the stop that ends it, or -1.

    `beside` is how far out the copy is at each yaw and station, and `stops` how far it would get straight on
    from there. It goes straight on until the flank pushes it further out, and is then a pass from there.
    """
    is_further_out = np.triu(beside[:, None] > beside[:, :, None], 1)
    is_further_out[..., -1] = True
    pushed = is_further_out.argmax(axis=2)
    is_stopped = stops <= _STATIONS[pushed]
    is_stopped[..., -1] = False
    # Each station points to the next one of its pass. Pointer jumping then finds where each pass ends.
    indices = np.arange(stops.size).reshape(stops.shape)
    ends = np.where(is_stopped, indices, indices[..., :1] + pushed)
    for _ in range(len(_STATIONS).bit_length()):
        ends = ends.take(ends)
    return np.where(is_stopped.take(ends), ends, -1)


def _worst_edge(table: PieceTable, touches: Floats) -> tuple[int, Floats]:
    """Return the piece that is most often to blame for these head-on touches, and its edge that catches.

    Of the two edges that meet, the one nearer the middle is blamed: the other may be the nose or the tail.
    """
    pairs = touches[:, TOUCH_PIECES : TOUCH_PIECES + 2].astype(np.int64)
    distinct, counts = np.unique(pairs, axis=0, return_counts=True)
    pair = distinct[counts.argmax()]
    back, _, aside = touches[(pairs == pair).all(axis=1), TOUCH_NORMAL : TOUCH_NORMAL + 3].mean(axis=0)
    # The edge lies between the face that is struck and the flank.
    outward = np.array([aside + 1, 0, -back]) / np.hypot(aside + 1, back)
    edges = _foremost_edge(table, pair[0], outward), _foremost_edge(table, pair[1], -outward)
    middle = (table.corners[:, 2].min() + table.corners[:, 2].max()) / 2
    blamed = int(np.argmin([abs(edge[:, 2].mean() - middle) for edge in edges]))
    return int(pair[blamed]), edges[blamed]


def _foremost_edge(table: PieceTable, piece: int, direction: Floats) -> Floats:
    """Return the edge of a piece that reaches furthest in a level direction, or a stroke on a round one."""
    corners = table.corners[table.firsts[piece] : table.firsts[piece + 1]]
    corners = corners[np.argsort(-corners @ direction, kind="stable")]
    radius = table.radii[piece]
    if radius or len(corners) == 1:
        return corners[0] + radius * (direction + np.array([(0, -0.5, 0), (0, 0.5, 0)]))
    return corners[:2]
