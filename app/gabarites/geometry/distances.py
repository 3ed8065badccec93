"""The segment distance and the circle test, for callers in Python."""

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
def _segment_distance(ends: Floats2) -> tuple[float, Vector, Vector]:
    """Return the distance between two segments, given as four rows of ends, and their closest points."""
    p = vector_at(ends, 0, 0)
    q = vector_at(ends, 2, 0)
    u = subtract(vector_at(ends, 1, 0), p)
    v = subtract(vector_at(ends, 3, 0), q)
    first, second = closest_points(subtract(q, p), u, v)
    return length(subtract(second, first)), add(p, first), add(p, second)


def segment_distance(a0: ArrayLike, a1: ArrayLike, b0: ArrayLike, b1: ArrayLike) -> SegmentDistance:
    """Return the distance between the 3D segments a0..a1 and b0..b1, and their closest points.

    Either segment may have zero length.
    """
    ends = [finite(name, end, 3) for name, end in (("a0", a0), ("a1", a1), ("b0", b0), ("b1", b1))]
    distance, first, second = _segment_distance(np.array(ends))
    return SegmentDistance(distance, np.array(first), np.array(second))


def circle_hits_rectangle(center: ArrayLike, radius: float, low: ArrayLike, high: ArrayLike) -> bool:
    """Return whether a circle touches or overlaps the rectangle with these opposite corners.

    It is the sphere and box test in 2D: the centre is clamped to the rectangle, and its distance to that
    point is compared with the radius.
    """
    # Clamped where it lies: moving the rectangle to the origin would round a touch into a miss.
    low, high = np.sort([finite("low", low, 2), finite("high", high, 2)], axis=0)
    point = finite("center", center, 2)
    return math.dist(point, np.clip(point, low, high)) <= amount("radius", radius)
