"""The distance tests, for callers in Python."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarites.geometry.checks import amount, finite
from gabarites.geometry.segments import closest_points
from gabarites.geometry.vectors import add, length, subtract, vector_at
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Vector


class SegmentDistance(NamedTuple):
    """The distance between two segments, and the closest point of each."""

    distance: float
    on_first: Floats
    on_second: Floats


@kernel(KernelGroup.QUERY)
def _closest(ends: Floats2) -> tuple[float, Vector, Vector]:
    p, q = vector_at(ends, 0, 0), vector_at(ends, 2, 0)
    u, v = subtract(vector_at(ends, 1, 0), p), subtract(vector_at(ends, 3, 0), q)
    first, second = closest_points(subtract(q, p), u, v)
    return length(subtract(second, first)), add(p, first), add(p, second)


def segment_distance(a0: ArrayLike, a1: ArrayLike, b0: ArrayLike, b1: ArrayLike) -> SegmentDistance:
    """Between the 3D segments a0..a1 and b0..b1. Either may have zero length."""
    ends = [finite(name, end, 3) for name, end in (("a0", a0), ("a1", a1), ("b0", b0), ("b1", b1))]
    distance, first, second = _closest(np.array(ends))
    return SegmentDistance(distance, np.array(first), np.array(second))


def circle_hits_rectangle(center: ArrayLike, radius: float, low: ArrayLike, high: ArrayLike) -> bool:
    """The sphere and box test in 2D. `low` and `high` are opposite corners; touching is a hit."""
    # Clamped where it lies: moving the rectangle to the origin would round a touch into a miss.
    low, high = np.sort([finite("low", low, 2), finite("high", high, 2)], axis=0)
    point = finite("center", center, 2)
    return math.dist(point, np.clip(point, low, high)) <= amount("radius", radius)
