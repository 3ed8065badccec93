"""Fits one capsule along the longest axis, in plain numpy, so that the default fit waits for no compiler.

Points come with their box centred on the origin and its longest side 1. Inside this module they are held
as three `columns`, U, V and W, with W along the capsule. A `segment` is then four numbers: its U and V,
and the W of its start and of its end.
"""

import math

import numpy as np

from gabarites.geometry.pieces import Capsule
from gabarites.kernels.types import Floats

_CUTS = 480  # each shrinks the region that holds the answer; this many leave about a millionth
_FIRST_POINTS = 4000  # in the sample that is solved first
# The axis stays on the middle plane unless leaving it saves this much of the volume.
_WORTH_LEAVING_THE_MIDDLE = 0.05
_TOUCHING = 1e-4  # a point this near the capsule's surface touches it
_MARGIN = 1e-8  # on the radius, so that rounding leaves no point outside


def longest_axis(size: Floats) -> int:
    """Return the index of the longest side. Of sides that differ by mere rounding, Z wins, and then X."""
    return next(axis for axis in (2, 0, 1) if size[axis] >= size.max() * (1 - 1e-5))


def classic_capsule(size: Floats) -> Capsule:
    """Return the C++ reference's capsule: the radius is half the width, and the caps end at the bumpers."""
    axis = longest_axis(size)
    width = max(size[other] for other in (0, 2) if other != axis)
    end = np.eye(3)[axis] * max(size[axis] - width, 0) / 2
    return Capsule(0 - end, end, width / 2)


def enclosing_capsule(points: Floats) -> Capsule:
    """Return the capsule of least volume that holds the points, and so every triangle between them."""
    axis = longest_axis(np.ptp(points, axis=0))
    order = [other for other in range(3) if other != axis] + [axis]
    columns = np.ascontiguousarray(points.T[order])
    segment, radius = _least_capsule(columns, centred=axis != 0)
    if axis != 0 and not _is_balanced(columns, segment, radius):
        free = _least_capsule(columns, centred=False)
        if _volume(*free) < _volume(segment, radius) * (1 - _WORTH_LEAVING_THE_MIDDLE):
            segment, radius = free
    ends = np.empty((2, 3))
    ends[:, order] = segment[[0, 1, 2]], segment[[0, 1, 3]]
    return Capsule(ends[0], ends[1], radius + _MARGIN)


def _volume(segment: Floats, radius: float) -> float:
    start, end = segment[2:]
    return math.pi * radius**2 * (end - start + 4 / 3 * radius)


def _squared_distances(columns: Floats, segment: Floats) -> Floats:
    """Return the square of each point's distance to the segment."""
    u, v, start, end = segment
    beyond = columns[2] - np.minimum(np.maximum(columns[2], start), end)
    return (columns[0] - u) ** 2 + (columns[1] - v) ** 2 + beyond**2


def _is_balanced(columns: Floats, segment: Floats, radius: float) -> bool:
    """Return whether the points that touch the capsule are mirror images, so that it is best centred."""
    touching = columns[:, np.sqrt(_squared_distances(columns, segment)) > radius - _TOUCHING].T[:500]
    to_nearest_image = np.abs(touching[:, None] - touching * (-1, 1, 1)).max(axis=2).min(axis=1)
    return bool((to_nearest_image < _TOUCHING).all())


def _least_capsule(columns: Floats, centred: bool) -> tuple[Floats, float]:
    """Return the segment and radius of the least capsule, which has U = 0 if it is `centred`.

    It is solved for a sample of the points, to which those left outside are added until there are none.
    """
    directions = np.array(list(np.ndindex(3, 3, 3))) - 1.0
    furthest = [(direction @ columns).argmax() for direction in directions]
    held = np.union1d(furthest, np.arange(0, columns.shape[1], 1 + columns.shape[1] // _FIRST_POINTS))
    while True:
        segment = _least_segment(columns[:, held], centred)
        squares = _squared_distances(columns, segment)
        outside = np.flatnonzero(squares > squares[held].max() + 1e-12)
        if not len(outside):
            return segment, math.sqrt(squares.max())
        outside = outside[np.argsort(-squares[outside])]
        held = np.concatenate([held, outside[:100], outside[:: 1 + len(outside) // 400]])


def _least_segment(columns: Floats, centred: bool) -> Floats:
    """Return the least capsule's segment, by the ellipsoid method, which needs no smooth objective."""
    segment = np.array([0.0, 0.0, -0.25, 0.25])
    ellipsoid = np.diag([0.0 if centred else 1.0, 1.0, 1.0, 1.0])
    best = segment
    least_volume = math.inf
    for _ in range(_CUTS):
        start, end = segment[2:].tolist()
        if start > end:
            gradient = np.array([0.0, 0.0, 1.0, -1.0])
        else:
            squares = _squared_distances(columns, segment)
            furthest = squares.argmax()
            radius = math.sqrt(squares[furthest])
            u, v, w = columns[:, furthest].tolist()
            volume = _volume(segment, radius)
            if volume < least_volume:
                best = segment
                least_volume = volume
            gradient = np.array([segment[0] - u, segment[1] - v, max(start - w, 0), min(end - w, 0)])
            gradient *= 2 * (end - start) + 4 * radius
            gradient += (0.0, 0.0, -(radius**2), radius**2)
        cut = gradient @ ellipsoid
        size = math.sqrt(cut @ cut)
        if size < 1e-14:
            break
        # The fractions are those of a central cut in four dimensions.
        step = ellipsoid @ cut / size
        segment = segment - step / 5
        ellipsoid = math.sqrt(16 / 15) * (ellipsoid - (1 - math.sqrt(3 / 5)) / size * step[:, None] * cut)
    return np.clip(best, -0.5, 0.5)  # around a line, any length has no volume
