"""What fitting and measuring ask of a set of capsules: where it touches its copy, and what it leaves out."""

import math

import numpy as np

from gabarites.fitting.approaches import Approaches
from gabarites.geometry.segments import closest_fractions
from gabarites.geometry.vectors import add, along, clamp, dot, length, put_vector, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import Job, kernel
from gabarites.kernels.types import Floats, Floats1, Floats2, Vector

# The columns of a touch: the copy's X; the two capsules; how far along each; the normal, towards the copy.
TOUCH_X, TOUCH_CAPSULES, TOUCH_FRACTIONS, TOUCH_NORMAL, TOUCH_COLUMNS = 0, 1, 3, 5, 8
# The columns of a placed capsule: start, vector to the end, its reach along X, its ranges in Y and Z.
_REACH, _Y_RANGE, _Z_RANGE, PLACED_COLUMNS = 6, 7, 9, 11
_TOUCHING = 5e-5


def first_touches(capsules: Floats, approaches: Approaches, count: int | None = None) -> Floats:
    """The X of the copy when the capsules first touch, in each of the first `count` approaches."""
    touches = np.empty((count or len(approaches.touches), TOUCH_COLUMNS))
    find_touches(capsules, approaches, 0, np.empty((2 * len(capsules), PLACED_COLUMNS)), touches)
    return touches[:, TOUCH_X]


def signed_distances(capsules: Floats, points: Floats) -> Floats:
    """From each point to the nearest capsule's surface; negative inside."""
    distances = np.empty(len(points))
    _signed_distances(capsules, points, distances)
    return distances


@inlined
def from_axis(capsules: Floats, index: int, point: Vector) -> tuple[Vector, float]:
    """The vector to a point from the nearest point of a capsule's axis, and how far along that is."""
    start = vector_at(capsules, index, 0)
    axis, offset = subtract(vector_at(capsules, index, 3), start), subtract(point, start)
    fraction = clamp(dot(offset, axis) / dot(axis, axis), 0.0, 1.0)
    return along(offset, axis, -fraction), fraction


@inlined
def outside_by(capsules: Floats, index: int, point: Vector) -> float:
    return length(from_axis(capsules, index, point)[0]) - capsules[index, 6]


@inlined
def nearest_capsule(capsules: Floats, point: Vector) -> tuple[int, float]:
    nearest, least = 0, math.inf
    for index in range(len(capsules)):
        distance = outside_by(capsules, index, point)
        nearest, least = (index, distance) if distance < least else (nearest, least)
    return nearest, least


@kernel(Job.FIT)
def _signed_distances(capsules: Floats2, points: Floats2, distances: Floats1) -> None:
    for index in range(len(points)):
        distances[index] = nearest_capsule(capsules, vector_at(points, index, 0))[1]


@inlined
def _place(capsules: Floats, turn: Floats, offset: Vector, facing: float, placed: Floats, first: int) -> int:
    """Writes rows of `placed` from `first` on. Returns the capsule that reaches furthest towards `facing`."""
    x, y, z = vector_at(turn, 0, 0), vector_at(turn, 1, 0), vector_at(turn, 2, 0)
    foremost, furthest = 0, -math.inf
    for index in range(len(capsules)):
        row, radius = first + index, capsules[index, 6]
        a, b = vector_at(capsules, index, 0), vector_at(capsules, index, 3)
        a, b = add((dot(x, a), dot(y, a), dot(z, a)), offset), add((dot(x, b), dot(y, b), dot(z, b)), offset)
        put_vector(placed, row, 0, a)
        put_vector(placed, row, 3, subtract(b, a))
        reach = placed[row, _REACH] = max(a[0] * facing, b[0] * facing) + radius
        placed[row, _Y_RANGE], placed[row, _Y_RANGE + 1] = min(a[1], b[1]) - radius, max(a[1], b[1]) + radius
        placed[row, _Z_RANGE], placed[row, _Z_RANGE + 1] = min(a[2], b[2]) - radius, max(a[2], b[2]) + radius
        foremost, furthest = (index, reach) if reach > furthest else (foremost, furthest)
    return foremost


@inlined
def _overlap(placed: Floats, one: int, other: int, column: int) -> float:
    return min(placed[one, column + 1], placed[other, column + 1]) - max(
        placed[one, column], placed[other, column]
    )


@kernel(Job.FIT)
def find_touches(
    capsules: Floats2, approaches: Approaches, first: int, placed: Floats2, touches: Floats2
) -> None:
    """Fills `touches` for the approaches from `first` on. `placed` is room for both sets of capsules."""
    turns, attitudes, offsets, _ = approaches
    count = len(capsules)
    for row in range(len(touches)):
        index = (first + row) % len(attitudes)
        lead = _place(capsules, turns[attitudes[index, 0]], (0.0, 0.0, 0.0), 1.0, placed, 0)
        offset = 0.0, offsets[index, 0], offsets[index, 1]
        copy_lead = _place(capsules, turns[attitudes[index, 1]], offset, -1.0, placed, count)
        best = 0.0
        # The foremost capsules go first: their touch rules out most other pairs.
        for rank in range(count):
            i = lead if rank == 0 else rank - (rank <= lead)
            if placed[i, _REACH] + placed[count + copy_lead, _REACH] <= best:
                continue
            for copy_rank in range(count):
                j = copy_lead if copy_rank == 0 else copy_rank - (copy_rank <= copy_lead)
                x = placed[i, _REACH] + placed[count + j, _REACH]
                across = min(
                    _overlap(placed, i, count + j, _Y_RANGE), _overlap(placed, i, count + j, _Z_RANGE)
                )
                if min(x - best, across) < 0:
                    continue
                start = subtract(vector_at(placed, count + j, 0), vector_at(placed, i, 0))
                u, v = vector_at(placed, i, 3), vector_at(placed, count + j, 3)
                # The distance is convex in X, so Newton's steps from afar never pass the touch.
                while x > best:
                    offset = start[0] + x, start[1], start[2]
                    s, t = closest_fractions(offset, u, v)
                    between = along(along(offset, v, t), u, -s)
                    distance = length(between) + 1e-12
                    gap = distance - capsules[i, 6] - capsules[j, 6]
                    if gap < _TOUCHING:
                        best = x
                        touches[row, TOUCH_CAPSULES], touches[row, TOUCH_CAPSULES + 1] = i, j
                        touches[row, TOUCH_FRACTIONS], touches[row, TOUCH_FRACTIONS + 1] = s, t
                        put_vector(touches, row, TOUCH_NORMAL, scaled(between, 1 / distance))
                    elif between[0] > 0:
                        x -= gap * distance / between[0]
                    else:
                        break
        touches[row, TOUCH_X] = best
