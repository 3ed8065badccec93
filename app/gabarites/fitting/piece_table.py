"""Holds a set of pieces as the kernels of fitting see it, and measures how far points lie outside it."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gabarites.geometry.convex.gjk import gjk_distance
from gabarites.geometry.convex.support import Cores
from gabarites.geometry.pieces import Piece, core_of
from gabarites.geometry.vectors import along, clamp, dot, length, subtract, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints1, Vector

_CORE_THICKNESS = 1e-9  # so that rounding leaves a point of a core inside it


class PieceTable(NamedTuple):
    """The corners of each piece's convex core, and its radius. A capsule has two corners, and a box eight."""

    corners: Floats2
    firsts: Ints1  # each piece's first corner, and then the number of corners
    radii: Floats1


def table_of(pieces: Iterable[Piece]) -> PieceTable:
    """Return the table of these pieces."""
    corners, radii = zip(*map(core_of, pieces))
    firsts = np.cumsum([0, *map(len, corners)], dtype=np.int64)
    return PieceTable(np.concatenate(corners, dtype=np.float64), firsts, np.array(radii, np.float64))


@inlined
def from_core(table: PieceTable, piece: int, point: Vector) -> tuple[Vector, Vector]:
    """Return the vector to a point from the closest point of a capsule's or a box's core.

    Also return where that closest point is, as a share of each of the core's edges.
    """
    corners = table.corners
    first = table.firsts[piece]
    origin = vector_at(corners, first, 0)
    away = subtract(point, origin)
    u = subtract(vector_at(corners, first + 1, 0), origin)
    r = clamp(dot(away, u) / dot(u, u), 0.0, 1.0)
    s = 0.0
    t = 0.0
    away = along(away, u, -r)
    if table.firsts[piece + 1] - first > 2:
        v = subtract(vector_at(corners, first + 2, 0), origin)
        w = subtract(vector_at(corners, first + 4, 0), origin)
        s = clamp(dot(away, v) / dot(v, v), 0.0, 1.0)
        t = clamp(dot(away, w) / dot(w, w), 0.0, 1.0)
        away = along(along(away, v, -s), w, -t)
    return away, (r, s, t)


@inlined
def outside_by(table: PieceTable, piece: int, point: Vector) -> float:
    """Return how far a point lies outside a capsule or a box, or at most 0 if it is inside."""
    away, _ = from_core(table, piece, point)
    return length(away) - table.radii[piece] - _CORE_THICKNESS


@inlined
def nearest_piece(table: PieceTable, point: Vector) -> tuple[int, float]:
    """Return the capsule or box that is nearest to a point, and the distance to it."""
    nearest = 0
    least = math.inf
    for piece in range(len(table.radii)):
        distance = outside_by(table, piece, point)
        if distance < least:
            nearest = piece
            least = distance
    return nearest, least


def distances_outside(table: PieceTable, points: Floats) -> Floats:
    """Return the distance from each point to the nearest capsule or box, which is at most 0 inside."""
    distances = np.empty(len(points))
    _distances_outside(table, points, distances)
    return distances


@kernel(KernelGroup.FIT)
def _distances_outside(table: PieceTable, points: Floats2, distances: Floats1) -> None:
    for index in range(len(points)):
        distances[index] = nearest_piece(table, vector_at(points, index, 0))[1]


def furthest_outside(table: PieceTable, points: Floats) -> float:
    """Return the furthest that any of the points lies outside the pieces, which may be of any kind."""
    return _furthest_outside(table._replace(corners=np.vstack([table.corners, np.zeros(3)])), points)


@kernel(KernelGroup.FIT)
def _furthest_outside(table: PieceTable, points: Floats2) -> float:
    """Measure each point by GJK, as a core of one corner: the table's last corner, which is the origin."""
    corners, firsts, radii = table
    identity = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    origin = len(corners) - 1, len(corners)
    furthest = 0.0
    piece = 0
    for index in range(len(points)):
        least = math.inf
        for _ in range(len(radii)):  # from the last holder on: neighbours tend to share one
            rows = firsts[piece], firsts[piece + 1]
            cores = Cores(corners, rows, corners, origin, vector_at(points, index, 0), identity)
            least = min(least, gjk_distance(cores, (0.6, 0.0, 0.8))[0] - radii[piece])
            if least <= furthest:
                break
            piece = (piece + 1) % len(radii)
        furthest = max(furthest, least)
    return furthest
