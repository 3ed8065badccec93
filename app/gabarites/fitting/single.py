"""One capsule along the longest axis. Plain numpy, so that the default fit waits for no compiler.

Points come with their box centred on the origin and its longest side 1.
"""

import math

import numpy as np

from gabarites.geometry.pieces import Capsule
from gabarites.kernels.types import Floats

_CUTS = 480  # each shrinks the region that holds the answer; this many leave about a millionth
_FIRST_POINTS = 4000
# The axis stays on the middle plane unless leaving it saves this much of the volume.
_WORTH_LEAVING_THE_MIDDLE = 0.05


def longest_axis(size: Floats) -> int:
    """Sides that differ by mere rounding are equal; then Z goes before X, and X before Y."""
    return next(axis for axis in (2, 0, 1) if size[axis] >= size.max() * (1 - 1e-5))


def classic_capsule(size: Floats) -> Capsule:
    """The reference's rule: the radius is half the width, and the caps end at the bumpers."""
    axis = longest_axis(size)
    width = size[[2, 0, 0][axis]] if axis != 1 else max(size[0], size[2])
    end = np.eye(3)[axis] * max(size[axis] - width, 0) / 2
    return Capsule(0 - end, end, width / 2)


def enclosing_capsule(points: Floats) -> Capsule:
    """The capsule of least volume that holds the points, and so every triangle between them."""
    axis = longest_axis(np.ptp(points, axis=0))
    order = [other for other in range(3) if other != axis] + [axis]
    columns = np.ascontiguousarray(points.T[order])
    place, radius = _least_capsule(columns, centred=axis != 0)
    if axis != 0 and not _balanced(columns, place, radius):
        free = _least_capsule(columns, centred=False)
        if _volume(*free) < _volume(place, radius) * (1 - _WORTH_LEAVING_THE_MIDDLE):
            place, radius = free
    ends = np.empty((2, 3))
    ends[:, order] = place[[0, 1, 2]], place[[0, 1, 3]]
    return Capsule(ends[0], ends[1], radius + 1e-8)


def _volume(place: Floats, radius: float) -> float:
    return math.pi * radius**2 * (place[3] - place[2] + 4 / 3 * radius)


def _squared_distances(columns: Floats, place: Floats) -> Floats:
    """To the segment at (place[0], place[1]) that runs from place[2] to place[3]."""
    beyond = columns[2] - np.minimum(np.maximum(columns[2], place[2]), place[3])
    return (columns[0] - place[0]) ** 2 + (columns[1] - place[1]) ** 2 + beyond**2


def _balanced(columns: Floats, place: Floats, radius: float) -> bool:
    """Whether the points that touch the capsule are mirror images, so that moving aside gains nothing."""
    touching = columns[:, np.sqrt(_squared_distances(columns, place)) > radius - 1e-4].T[:500]
    return bool((np.abs(touching[:, None] - touching * (-1, 1, 1)).max(axis=2).min(axis=1) < 1e-4).all())


def _least_capsule(columns: Floats, centred: bool) -> tuple[Floats, float]:
    """Solves for a sample of the points, and adds those left outside until there are none."""
    directions = np.array(list(np.ndindex(3, 3, 3))) - 1.0
    furthest = [(direction @ columns).argmax() for direction in directions]
    held = np.union1d(furthest, np.arange(0, columns.shape[1], 1 + columns.shape[1] // _FIRST_POINTS))
    while True:
        place = _least_place(columns[:, held], centred)
        squares = _squared_distances(columns, place)
        outside = np.flatnonzero(squares > squares[held].max() + 1e-12)
        if not len(outside):
            return place, math.sqrt(squares.max())
        outside = outside[np.argsort(-squares[outside])]
        held = np.concatenate([held, outside[:100], outside[:: 1 + len(outside) // 400]])


def _least_place(columns: Floats, centred: bool) -> Floats:
    """By the ellipsoid method, which does not mind that the radius is a maximum over points."""
    place, spread = np.array([0.0, 0.0, -0.25, 0.25]), np.diag([0.0 if centred else 1.0, 1.0, 1.0, 1.0])
    best, least = place, math.inf
    for _ in range(_CUTS):
        start, end = place[2:].tolist()
        if start > end:
            slope = np.array([0.0, 0.0, 1.0, -1.0])
        else:
            squares = _squared_distances(columns, place)
            furthest = squares.argmax()
            radius, (u, v, w) = math.sqrt(squares[furthest]), columns[:, furthest].tolist()
            if (volume := _volume(place, radius)) < least:
                best, least = place, volume
            slope = np.array([place[0] - u, place[1] - v, max(start - w, 0), min(end - w, 0)])
            slope *= 2 * (end - start) + 4 * radius
            slope += (0.0, 0.0, -(radius**2), radius**2)
        cut = slope @ spread
        size = math.sqrt(cut @ cut)
        if size < 1e-14:
            break
        step = spread @ cut / size
        place = place - step / 5
        spread = math.sqrt(16 / 15) * (spread - (1 - math.sqrt(3 / 5)) / size * step[:, None] * cut)
    return np.clip(best, -0.5, 0.5)  # around a line, any length has no volume
