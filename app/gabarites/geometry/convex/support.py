"""Support points of convex cores, and of the Minkowski difference of two.

A core is known only by its corners. The Minkowski difference D = {b - a} holds the origin exactly when the
cores meet. GJK and EPA both explore D through its support points.
"""

import math
from typing import NamedTuple

from gabarites.geometry.vectors import (
    Axes,
    along,
    dot,
    greater,
    in_frame,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.simd import choose
from gabarites.kernels.types import Floats, Floats2, Vector

# Below this distance in metres, the direction between the closest points is rounding noise.
TOUCHING = 1e-9


class Cores(NamedTuple):
    """A pair of convex cores, in the frame of the first.

    Each is a range of rows in a table of corners. `shift` and `turn` are the pose of the second.
    """

    corners: Floats2
    first: tuple[int, int]
    second_corners: Floats2
    second: tuple[int, int]
    shift: Vector
    turn: Axes  # its rows are the second frame's axes


@inlined
def support_point(corners: Floats, rows: tuple[int, int], direction: Vector) -> Vector:
    """Return the corner, among a range of rows, that is furthest along a direction."""
    start, end = rows
    furthest = -math.inf
    found = start
    for row in range(start, end):
        reach = dot(vector_at(corners, row, 0), direction)
        found = choose(reach > furthest, row, found)
        furthest = greater(reach, furthest)
    return vector_at(corners, found, 0)


@inlined
def into_first(cores: Cores, point: Vector) -> Vector:
    """Return a point of the second core's frame in the frame of the first."""
    x, y, z = cores.turn
    return along(along(along(cores.shift, x, point[0]), y, point[1]), z, point[2])


@subroutine
def difference_support(cores: Cores, direction: Vector) -> Vector:
    """Return the point of the Minkowski difference that is furthest along a direction."""
    on_second = support_point(cores.second_corners, cores.second, in_frame(cores.turn, direction))
    on_first = support_point(cores.corners, cores.first, scaled(direction, -1.0))
    return subtract(into_first(cores, on_second), on_first)
