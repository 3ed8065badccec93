"""Keeps the flanks of a snug fit smooth, so that two vehicles slide past each other.

One convex piece never catches on its copy. So one long piece *owns* each flank, and the others are set in
from it, where nothing that slides along the flank can strike their edges.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabarites.fitting.approaches import Z_RANGE, Approaches
from gabarites.fitting.piece_table import PieceTable
from gabarites.fitting.snags import from_the_side
from gabarites.geometry.vectors import along, dot, put_vector, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Vector

# These are shares of the mesh's length.
_LEAST_LENGTH = 0.72  # of an owner's flank, so that two owners meet before any other pieces do
_LAST_STATION = 0.3  # a copy that is further ahead is moving off the flank
_SLICE = 1 / 40  # of the outline from above
_MOST_PROUD = 0.08  # a mirror stands out less than this; what stands out more, as an open door, must catch

_FLANK_QUANTILE = 0.8  # of the outline's slices: those beyond it stand proud of the flank
GENTLE = 0.36  # the tangent of the steepest slope that counts as flank
_FAN = (0.0, 0.06, -0.06)  # the headings, in radians, from which an owner shields the others


class Flanks(NamedTuple):
    """The sides that must be smooth, as the X of each one's flank in the mesh. With none, it asks nothing."""

    places: Floats1
    passes: Approaches  # of a copy that comes in from the side; none unless there are two flanks
    inset: float

    @classmethod
    def at(cls, places: Sequence[float], inset: float = 0.0) -> "Flanks":
        """Return the flanks at these places."""
        passes = from_the_side()
        wanted = np.flatnonzero((passes.rows[:, Z_RANGE] < _LAST_STATION) & (len(places) == 2))
        shuffled = passes.picked(np.random.default_rng(0).permutation(wanted))
        return cls(np.array(places, np.float64), shuffled, inset)

    def overreach(self, table: PieceTable) -> float:
        """Return the sum of how far pieces reach past their inset, and of how much too short owners are."""
        unused = PieceTable(np.zeros_like(table.corners), table.firsts, np.zeros_like(table.radii))
        return add_overreach(self, table, unused, 0.0)

    def tucked(self, table: PieceTable) -> PieceTable:
        """Return a table of hulls, with the corners that reach past their inset moved straight in."""
        table = table._replace(corners=table.corners.copy())
        _tuck(self, table)
        return table

    def trimmed(self, points: Floats) -> Floats:
        """Return the points, with those that stand proud of a flank moved onto it."""
        low = self.places[self.places < 0].max(initial=-np.inf)
        high = self.places[self.places > 0].min(initial=np.inf)
        return points.clip((low, -np.inf, -np.inf), (high, np.inf, np.inf))


def flanks_of(points: Floats, inset: float) -> Flanks:
    """Return the flanks of a unit mesh, given points on its surface, or none unless it is longest in Z."""
    if np.ptp(points, axis=0).argmax() != 2:
        return Flanks.at([])
    _, slices = np.unique(points[:, 2] // _SLICE, return_inverse=True)
    places = []
    for side in (1, -1):
        outline = np.full(slices.max() + 1, -np.inf)
        np.maximum.at(outline, slices, side * points[:, 0])
        flank = np.quantile(outline, _FLANK_QUANTILE)
        if flank > inset and outline.max() - flank < _MOST_PROUD:
            places.append(side * flank)
    return Flanks.at(places, inset)


@inlined
def _support(table: PieceTable, piece: int, direction: Vector) -> tuple[int, float]:
    """Return a piece's furthest corner in a direction, and how far the piece reaches."""
    found = 0
    furthest = -math.inf
    for corner in range(table.firsts[piece], table.firsts[piece + 1]):
        reach = dot(vector_at(table.corners, corner, 0), direction)
        if reach > furthest:
            found = corner
            furthest = reach
    return found, furthest + table.radii[piece]


@inlined
def _shortness(table: PieceTable, piece: int, side: float) -> tuple[int, int, float]:
    """Return the corners at the front and the rear of a piece's flank, and how much too short that is."""
    front, _ = _support(table, piece, (side, 0.0, GENTLE))
    rear, _ = _support(table, piece, (side, 0.0, -GENTLE))
    length = table.corners[front, 2] - table.corners[rear, 2] + 2 * GENTLE * table.radii[piece]
    return front, rear, max(_LEAST_LENGTH - length, 0.0)


@inlined
def owner_of(table: PieceTable, side: float) -> int:
    """Return the piece that has the least to grow to own the flank on this side, which is +1 or -1 in X."""
    owner = 0
    best = -math.inf
    for piece in range(len(table.radii)):
        merit = _support(table, piece, (side, 0.0, 0.0))[1] - GENTLE * _shortness(table, piece, side)[2]
        # Other vehicles rub low down, so a piece that is wholly above the middle is a poor owner.
        merit += min(_support(table, piece, (0.0, -1.0, 0.0))[1], 0.0)
        if merit > best:
            owner = piece
            best = merit
    return owner


@inlined
def _add(corners: Floats, corner: int, direction: Vector, amount: float) -> None:
    put_vector(corners, corner, 0, along(vector_at(corners, corner, 0), direction, amount))


@kernel(KernelGroup.FIT)
def add_overreach(flanks: Flanks, table: PieceTable, gradient: PieceTable, weight: float) -> float:
    """Return the overreach of some pieces, and add its weighted gradient. A lone piece has none."""
    total = 0.0
    if len(table.radii) == 1:
        return total
    for place in flanks.places:
        side = math.copysign(1.0, place)
        owner = owner_of(table, side)
        front, rear, shortness = _shortness(table, owner, side)
        if shortness > 0:
            total += shortness
            gradient.corners[front, 2] -= weight
            gradient.corners[rear, 2] += weight
        for heading in _FAN:
            outward = side * math.cos(heading), 0.0, math.sin(heading)
            shield, limit = _support(table, owner, outward)
            for piece in range(len(table.radii)):
                corner, reach = _support(table, piece, outward)
                if piece != owner and reach > limit - flanks.inset:
                    total += reach - limit + flanks.inset
                    _add(gradient.corners, corner, outward, weight)
                    _add(gradient.corners, shield, outward, -weight)
                    gradient.radii[piece] += weight
                    gradient.radii[owner] -= weight
    return total


@kernel(KernelGroup.FIT)
def _tuck(flanks: Flanks, table: PieceTable) -> None:
    for place in flanks.places:
        side = math.copysign(1.0, place)
        owner = owner_of(table, side)
        for heading in _FAN:
            outward = side * math.cos(heading), 0.0, math.sin(heading)
            limit = _support(table, owner, outward)[1] - flanks.inset
            for piece in range(len(table.radii)):
                for corner in range(table.firsts[piece], table.firsts[piece + 1]):
                    beyond = dot(vector_at(table.corners, corner, 0), outward) + table.radii[piece] - limit
                    if piece != owner and beyond > 0:
                        table.corners[corner, 0] -= beyond / outward[0]
