"""The distance tests, for callers in Python."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarites.compiling import kernel
from gabarites.geometry.boxes import clamp_to_box
from gabarites.geometry.checks import finite, not_negative
from gabarites.geometry.segments import closest_points
from gabarites.geometry.vectors import Floats, Vector, add, length, subtract, vector_at


class SegmentDistance(NamedTuple):
    """The distance between two segments, and the closest point of each."""

    distance: float
    on_first: Floats
    on_second: Floats


@kernel
def _closest(ends: Floats) -> tuple[float, Vector, Vector]:
    p, q = vector_at(ends, 0, 0), vector_at(ends, 2, 0)
    u, v = subtract(vector_at(ends, 1, 0), p), subtract(vector_at(ends, 3, 0), q)
    first, second = closest_points(subtract(q, p), u, v)
    return length(subtract(second, first)), add(p, first), add(p, second)


def segment_distance(a0: ArrayLike, a1: ArrayLike, b0: ArrayLike, b1: ArrayLike) -> SegmentDistance:
    """Between the 3D segments a0..a1 and b0..b1. Either may have zero length."""
    ends = [finite(name, end, 3) for name, end in (("a0", a0), ("a1", a1), ("b0", b0), ("b1", b1))]
    distance, first, second = _closest(np.array(ends))
    return SegmentDistance(distance, np.array(first), np.array(second))


@kernel
def _clamped(point: Vector, half: Vector) -> Vector:
    return clamp_to_box(point, half)


def circle_hits_rectangle(center: ArrayLike, radius: float, low: ArrayLike, high: ArrayLike) -> bool:
    """The sphere and box test in 2D. `low` and `high` are opposite corners; touching is a hit."""
    low, high = finite("low", low, 2), finite("high", high, 2)
    (x, y), (width, height) = finite("center", center, 2) - (low + high) / 2, np.abs(high - low) / 2
    point = x, y, np.float64(0)
    nearest = _clamped(point, (width, height, np.float64(0)))
    return math.dist(point, nearest) <= float(not_negative("radius", radius))
