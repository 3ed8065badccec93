"""Grows capsules and boxes until they provably hold every triangle."""

import math

import numpy as np

from gabarites.fitting.piece_table import PieceTable, outside_by
from gabarites.geometry.vectors import add, length, put_vector, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Ints, Ints2, Vector

# A shard is a piece of a triangle. One this small is not cut again,
# so a radius grows by at most this much more than it must.
_SMALLEST = 1e-3
# Halving the longest side twice shortens it by a factor of at least 0.87, so no more shards ever wait.
_MOST_WAITING = 128
_ROUNDING = 1e-8


def growth_to_cover(table: PieceTable, vertices: Floats, faces: Ints) -> Floats:
    """Return how much each piece's radius must grow for the pieces to hold the whole mesh.

    A piece is convex, so it holds a triangle whose corners it holds. Other triangles are cut up.
    """
    radii = table.radii.copy()
    _cover(table._replace(radii=radii), vertices, faces, np.empty((_MOST_WAITING, 9)))
    return radii - table.radii + _ROUNDING


@inlined
def _shortfall(table: PieceTable, index: int, a: Vector, b: Vector, c: Vector) -> float:
    """Return how far the furthest corner of a triangle lies outside a piece."""
    return max(outside_by(table, index, a), outside_by(table, index, b), outside_by(table, index, c))


@inlined
def _put_shard(shards: Floats, row: int, a: Vector, b: Vector, c: Vector) -> None:
    put_vector(shards, row, 0, a)
    put_vector(shards, row, 3, b)
    put_vector(shards, row, 6, c)


@kernel(KernelGroup.FIT)
def _cover(table: PieceTable, vertices: Floats2, faces: Ints2, shards: Floats2) -> None:
    """Grow the table's radii in place. `shards` is a stack of the triangles that wait to be tried."""
    holder = 0
    for face in range(len(faces)):
        for corner in range(3):
            put_vector(shards, 0, 3 * corner, vector_at(vertices, faces[face, corner], 0))
        waiting = 1
        while waiting:
            waiting -= 1
            a = vector_at(shards, waiting, 0)
            b = vector_at(shards, waiting, 3)
            c = vector_at(shards, waiting, 6)
            least = math.inf
            last = holder
            for turn in range(len(table.radii)):  # from the last holder on: neighbours tend to share one
                index = (last + turn) % len(table.radii)
                shortfall = _shortfall(table, index, a, b, c)
                if shortfall < least:
                    holder = index
                    least = shortfall
                if least <= 0:
                    break
            if least <= 0:
                continue
            for _ in range(2):  # until ab is the longest side
                if length(subtract(b, a)) < max(length(subtract(c, b)), length(subtract(c, a))):
                    a, b, c = b, c, a
            if length(subtract(b, a)) < _SMALLEST:
                table.radii[holder] += least
            else:
                middle = scaled(add(a, b), 0.5)
                _put_shard(shards, waiting, a, middle, c)
                _put_shard(shards, waiting + 1, middle, b, c)
                waiting += 2
