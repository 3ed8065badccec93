"""Support points of convex cores, and of the Minkowski difference of two."""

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
    """Two ranges of rows in tables of corners, and the pose of the second in the frame of the first."""

    corners: Floats2
    first: tuple[int, int]
    second_corners: Floats2
    second: tuple[int, int]
    shift: Vector
    turn: Axes  # its rows are the second frame's axes


@inlined
def support_point(corners: Floats, rows: tuple[int, int], direction: Vector) -> Vector:
    furthest, found = -math.inf, rows[0]
    for row in range(rows[0], rows[1]):
        reach = dot(vector_at(corners, row, 0), direction)
        found, furthest = choose(reach > furthest, row, found), greater(reach, furthest)
    return vector_at(corners, found, 0)


@inlined
def into_first(cores: Cores, point: Vector) -> Vector:
    x, y, z = cores.turn
    return along(along(along(cores.shift, x, point[0]), y, point[1]), z, point[2])


@subroutine
def difference_support(cores: Cores, direction: Vector) -> Vector:
    second = into_first(
        cores, support_point(cores.second_corners, cores.second, in_frame(cores.turn, direction))
    )
    return subtract(second, support_point(cores.corners, cores.first, scaled(direction, -1.0)))
