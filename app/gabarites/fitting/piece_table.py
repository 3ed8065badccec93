"""A set of pieces as the kernels of fitting see it: corners and radii, with no kinds."""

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


class PieceTable(NamedTuple):
    corners: Floats2
    firsts: Ints1  # each piece's first corner, and then the number of corners
    radii: Floats1


def table_of(pieces: Iterable[Piece]) -> PieceTable:
    corners, radii = zip(*map(core_of, pieces))
    firsts = np.cumsum([0, *map(len, corners)], dtype=np.int64)
    return PieceTable(np.concatenate(corners, dtype=np.float64), firsts, np.array(radii, np.float64))


@inlined
def from_core(table: PieceTable, piece: int, point: Vector) -> tuple[Vector, Vector]:
    """Of a capsule or a box: the vector to a point from its core, and how far along each edge that starts."""
    corners, first = table.corners, table.firsts[piece]
    origin = vector_at(corners, first, 0)
    away, u = subtract(point, origin), subtract(vector_at(corners, first + 1, 0), origin)
    r, s, t = clamp(dot(away, u) / dot(u, u), 0.0, 1.0), 0.0, 0.0
    away = along(away, u, -r)
    if table.firsts[piece + 1] - first > 2:
        v = subtract(vector_at(corners, first + 2, 0), origin)
        w = subtract(vector_at(corners, first + 4, 0), origin)
        s, t = clamp(dot(away, v) / dot(v, v), 0.0, 1.0), clamp(dot(away, w) / dot(w, w), 0.0, 1.0)
        away = along(along(away, v, -s), w, -t)
    return away, (r, s, t)


@inlined
def outside_by(table: PieceTable, piece: int, point: Vector) -> float:
    """Of a capsule or a box. The core is a nanometre thick, so that rounding leaves a point inside it."""
    return length(from_core(table, piece, point)[0]) - table.radii[piece] - 1e-9


@inlined
def nearest_piece(table: PieceTable, point: Vector) -> tuple[int, float]:
    nearest, least = 0, math.inf
    for piece in range(len(table.radii)):
        distance = outside_by(table, piece, point)
        nearest, least = (piece, distance) if distance < least else (nearest, least)
    return nearest, least


def distances_outside(table: PieceTable, points: Floats) -> Floats:
    """From each point to the nearest capsule or box; at most 0 inside."""
    distances = np.empty(len(points))
    _distances_outside(table, points, distances)
    return distances


@kernel(KernelGroup.FIT)
def _distances_outside(table: PieceTable, points: Floats2, distances: Floats1) -> None:
    for index in range(len(points)):
        distances[index] = nearest_piece(table, vector_at(points, index, 0))[1]


def furthest_outside(table: PieceTable, points: Floats) -> float:
    """How far any of the points lies outside pieces of any kind."""
    return _furthest_outside(table._replace(corners=np.vstack([table.corners, np.zeros(3)])), points)


@kernel(KernelGroup.FIT)
def _furthest_outside(table: PieceTable, points: Floats2) -> float:
    """The last corner is the origin."""
    corners, firsts, radii = table
    square = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    furthest, piece = 0.0, 0
    for index in range(len(points)):
        least = math.inf
        for _ in range(len(radii)):  # from the last holder on: neighbours tend to share one
            rows, origin = (firsts[piece], firsts[piece + 1]), (len(corners) - 1, len(corners))
            cores = Cores(corners, rows, corners, origin, vector_at(points, index, 0), square)
            least = min(least, gjk_distance(cores, (0.6, 0.0, 0.8))[0] - radii[piece])
            if least <= furthest:
                break
            piece = (piece + 1) % len(radii)
        furthest = max(furthest, least)
    return furthest
