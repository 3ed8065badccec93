"""Moves the ends and radii of capsules until they touch where the mesh does."""

import math
from typing import NamedTuple

import numpy as np

from gabarites.fitting.approaches import Approaches
from gabarites.fitting.capsule_touches import (
    PLACED_COLUMNS,
    TOUCH_CAPSULES,
    TOUCH_COLUMNS,
    TOUCH_FRACTIONS,
    TOUCH_NORMAL,
    TOUCH_X,
    find_touches,
    first_touches,
    from_axis,
    nearest_capsule,
    outside_by,
    signed_distances,
)
from gabarites.fitting.mirrored_sets import Layout
from gabarites.geometry.vectors import along, clamp, length, scaled, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import Job, kernel
from gabarites.kernels.types import Floats, Floats2, Floats3, Ints, Ints1, Ints2, Vector

# Below this error the pull fades, so that the descent can settle.
_CLOSE = 0.002
# A glancing touch moves without bound as the capsule does, so the normal's X counts as at least this.
_GLANCING = 0.3


class Goal(NamedTuple):
    """The loss: the mean contact error, plus the squares of what sticks out and of what sinks."""

    approaches: Approaches
    points: Floats2  # on the surface, shuffled
    points_a_step: int
    slack: float  # how far a point may stick out for free
    stiffness: float  # the weight of each point beyond that
    floor: float  # the Y below which a capsule sinks
    thinnest: float  # the least radius


class Schedule(NamedTuple):
    steps: int
    batch: int  # approaches a step
    first_rate: float  # about how far a number may move in a step
    last_rate: float


def contact_loss(capsules: Floats, approaches: Approaches, count: int | None = None) -> float:
    return float(np.abs(first_touches(capsules, approaches, count) - approaches.touches[:count]).mean())


def loss(goal: Goal, capsules: Floats, approach_count: int) -> float:
    out = np.maximum(signed_distances(capsules, goal.points) - goal.slack, 0)
    sunk = np.maximum(goal.floor + capsules[:, 6:] - capsules[:, [1, 4]], 0)
    penalty = goal.stiffness * (out**2).sum() + (sunk**2).sum()
    return contact_loss(capsules, goal.approaches, approach_count) + float(penalty)


def descend(goal: Goal, layout: Layout, schedule: Schedule, first_approach: int) -> Layout:
    capsules = layout.capsules.copy()
    _descend(
        goal,
        schedule,
        first_approach,
        capsules,
        *layout.ties(),
        np.zeros((3, *capsules.shape)),
        np.zeros(len(goal.points), np.int64),
        np.empty((2 * len(capsules), PLACED_COLUMNS)),
        np.empty((schedule.batch, TOUCH_COLUMNS)),
    )
    return layout._replace(capsules=capsules)


@inlined
def _add_slope(slope: Floats, index: int, fraction: float, outwards: Vector, weight: float) -> None:
    """For a loss that grows by `weight` as the capsule's surface moves `outwards`, at this place on it."""
    for axis in range(3):
        slope[index, axis] += weight * (1 - fraction) * outwards[axis]
        slope[index, 3 + axis] += weight * fraction * outwards[axis]
    slope[index, 6] += weight


@inlined
def _add_touches(approaches: Approaches, first: int, touches: Floats, slope: Floats) -> None:
    for row in range(len(touches)):
        if touches[row, TOUCH_X] > 0:
            index = (first + row) % len(approaches.touches)
            normal = vector_at(touches, row, TOUCH_NORMAL)
            weight = clamp((touches[row, TOUCH_X] - approaches.touches[index]) / _CLOSE, -1.0, 1.0)
            weight /= max(normal[0], _GLANCING) * len(touches)
            for side in range(2):
                turn = approaches.turns[approaches.attitudes[index, side]]
                own = along(scaled(vector_at(turn, 0, 0), normal[0]), vector_at(turn, 1, 0), normal[1])
                own = scaled(along(own, vector_at(turn, 2, 0), normal[2]), 1.0 - 2 * side)
                capsule = int(touches[row, TOUCH_CAPSULES + side])
                _add_slope(slope, capsule, touches[row, TOUCH_FRACTIONS + side], own, weight)


@inlined
def _add_points(goal: Goal, step: int, capsules: Floats, holders: Ints, slope: Floats) -> None:
    index = step * goal.points_a_step % len(goal.points)
    stiffness = 2 * goal.stiffness * len(goal.points) / goal.points_a_step
    for _ in range(goal.points_a_step):
        index = index + 1 if index + 1 < len(goal.points) else 0
        point = vector_at(goal.points, index, 0)
        # Most points are still in the capsule that held them last.
        if outside_by(capsules, holders[index], point) > goal.slack:
            holders[index], distance = nearest_capsule(capsules, point)
            if distance > goal.slack:
                away, fraction = from_axis(capsules, holders[index], point)
                weight = stiffness * (goal.slack - distance)
                _add_slope(slope, holders[index], fraction, scaled(away, 1 / length(away)), weight)


@inlined
def _add_sinking(goal: Goal, capsules: Floats, slope: Floats) -> None:
    for index in range(len(capsules)):
        for end in range(2):
            sunk = max(goal.floor + capsules[index, 6] - capsules[index, 3 * end + 1], 0.0)
            _add_slope(slope, index, float(end), (0.0, -1.0, 0.0), 2 * sunk)


@kernel(Job.FIT)
def _descend(
    goal: Goal,
    schedule: Schedule,
    first: int,
    capsules: Floats2,
    twins: Ints2,
    signs: Floats2,
    moments: Floats3,
    holders: Ints1,
    placed: Floats2,
    touches: Floats2,
) -> None:
    """Adam (Kingma and Ba, 2015), on a slope that is made symmetric first."""
    slope, mean, square = moments[0], moments[1], moments[2]
    rate, unseen = schedule.first_rate, 1.0
    decay = (schedule.last_rate / rate) ** (1 / schedule.steps)
    for step in range(schedule.steps):
        find_touches(capsules, goal.approaches, first, placed, touches)
        _add_touches(goal.approaches, first, touches, slope)
        _add_points(goal, step, capsules, holders, slope)
        _add_sinking(goal, capsules, slope)
        first, rate, unseen = first + len(touches), rate * decay, unseen * 0.97
        for row in range(len(capsules)):
            for column in range(7):
                twin = twins[row, column]
                tied = slope[row, column] + signs[row, column] * slope[twin // 7, twin % 7]
                mean[row, column] += 0.2 * (tied - mean[row, column])
                square[row, column] += 0.03 * (tied * tied - square[row, column])
                capsules[row, column] -= (
                    rate * mean[row, column] / (math.sqrt(square[row, column] / (1 - unseen)) + 1e-3)
                )
            capsules[row, 6] = max(capsules[row, 6], goal.thinnest)
        for row in range(len(capsules)):
            for column in range(7):
                slope[row, column] = 0.0
