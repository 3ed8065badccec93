"""Grows capsules until they provably hold every triangle."""

import math

import numpy as np

from gabarites.fitting.capsule_touches import outside_by
from gabarites.geometry.vectors import add, length, put_vector, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import Job, kernel
from gabarites.kernels.types import Floats, Floats2, Ints, Ints2, Vector

# A piece this small is not cut again, and a radius grows by at most this much more than it must.
_SMALLEST = 1e-3
# Halving the longest side twice shortens it by a factor of at least 0.87, so no more pieces ever wait.
_MOST_WAITING = 128
_ROUNDING = 1e-9


def covering_radii(capsules: Floats, vertices: Floats, faces: Ints) -> Floats:
    """A capsule is convex, so it holds a triangle whose corners it holds. Other triangles are cut up."""
    grown = capsules.copy()
    _cover(grown, vertices, faces, np.empty((_MOST_WAITING, 9)))
    return grown[:, 6] + _ROUNDING


@inlined
def _shortfall(capsules: Floats, index: int, a: Vector, b: Vector, c: Vector) -> float:
    return max(outside_by(capsules, index, a), outside_by(capsules, index, b), outside_by(capsules, index, c))


@inlined
def _put_piece(pieces: Floats, row: int, a: Vector, b: Vector, c: Vector) -> None:
    put_vector(pieces, row, 0, a)
    put_vector(pieces, row, 3, b)
    put_vector(pieces, row, 6, c)


@kernel(Job.FIT)
def _cover(capsules: Floats2, vertices: Floats2, faces: Ints2, pieces: Floats2) -> None:
    holder = 0
    for face in range(len(faces)):
        for corner in range(3):
            put_vector(pieces, 0, 3 * corner, vector_at(vertices, faces[face, corner], 0))
        waiting = 1
        while waiting:
            waiting -= 1
            a, b, c = (
                vector_at(pieces, waiting, 0),
                vector_at(pieces, waiting, 3),
                vector_at(pieces, waiting, 6),
            )
            least, last = math.inf, holder
            for turn in range(len(capsules)):  # from the last holder on: neighbours tend to share one
                index = (last + turn) % len(capsules)
                shortfall = _shortfall(capsules, index, a, b, c)
                holder, least = (index, shortfall) if shortfall < least else (holder, least)
                if least <= 0:
                    break
            if least <= 0:
                continue
            for _ in range(2):
                if length(subtract(b, a)) < max(length(subtract(c, b)), length(subtract(c, a))):
                    a, b, c = b, c, a
            if length(subtract(b, a)) < _SMALLEST:
                capsules[holder, 6] += least
            else:
                middle = scaled(add(a, b), 0.5)
                _put_piece(pieces, waiting, a, middle, c)
                _put_piece(pieces, waiting + 1, middle, b, c)
                waiting += 2
