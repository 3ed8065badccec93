"""Moves, turns and sizes pieces until they touch where the mesh does."""

import math
from typing import NamedTuple

import numpy as np

from gabarites.fitting.measure.approaches import (
    EARLY_WEIGHT,
    LATE_WEIGHT,
    LEAST,
    NO_COPY,
    TRUTH,
    WORST,
    Approaches,
)
from gabarites.fitting.measure.first_touch import (
    TOUCH_COLUMNS,
    TOUCH_CORNERS,
    TOUCH_NORMAL,
    TOUCH_PIECES,
    TOUCH_X,
    Room,
    find_touches,
    first_touches,
    room_for,
)
from gabarites.fitting.piece_table import PieceTable, distances_outside, from_core, nearest_piece, outside_by
from gabarites.fitting.search.mirrored_sets import Layout
from gabarites.fitting.search.parameters import Numbers, follow, numbers_of, pull_back, with_numbers
from gabarites.geometry.vectors import along, clamp, greater, length, put_vector, scaled, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Floats3, Ints, Ints1, Vector

# Below this error the pull fades, so that the descent can settle.
_CLOSE = 0.002
# A glancing touch moves without bound as the piece does, so the normal's X counts as at least this.
_GLANCING = 0.18


class Goal(NamedTuple):
    """The loss: the mean contact error, plus the squares of what sticks out and of what sinks."""

    approaches: Approaches
    points: Floats2  # on the surface, shuffled; none where there are hulls
    points_a_step: int
    slack: float  # how far a point may stick out for free
    stiffness: float  # the weight of each point beyond that
    floor: float  # the Y below which a piece sinks
    sinking: float  # the weight of that
    thinnest: float  # the least radius
    axis: int = -1  # a lone capsule keeps along this


class Schedule(NamedTuple):
    steps: int
    batch: int  # approaches a step
    first_rate: float  # about how far a number may move in a step
    last_rate: float


def contact_loss(table: PieceTable, approaches: Approaches) -> float:
    rows = approaches.rows
    early = (first_touches(table, approaches) - rows[:, TRUTH]).clip(-WORST, WORST)
    return float(np.maximum(early * rows[:, EARLY_WEIGHT], -early * rows[:, LATE_WEIGHT]).mean())


def loss(goal: Goal, table: PieceTable, approach_count: int) -> float:
    out = np.maximum(distances_outside(table, goal.points) - goal.slack, 0)
    sunk = np.maximum(goal.floor + table.radii.repeat(np.diff(table.firsts)) - table.corners[:, 1], 0)
    penalty = goal.stiffness * (out**2).sum() + goal.sinking * (sunk**2).sum()
    return contact_loss(table, goal.approaches.between(0, approach_count)) + float(penalty)


def descend(goal: Goal, layout: Layout, schedule: Schedule, first_approach: int) -> Layout:
    numbers, table = numbers_of(layout, goal.thinnest)
    _descend(
        goal,
        schedule,
        first_approach,
        numbers,
        table,
        PieceTable(np.zeros_like(table.corners), table.firsts, np.zeros_like(table.radii)),
        np.zeros((3, *numbers.values.shape)),
        np.zeros(len(goal.points), np.int64),
        room_for(table),
        np.empty((schedule.batch, TOUCH_COLUMNS)),
    )
    return with_numbers(layout, numbers, table)


@inlined
def _add_slope(slopes: PieceTable, corner: int, outwards: Vector, weight: float) -> None:
    put_vector(slopes.corners, corner, 0, along(vector_at(slopes.corners, corner, 0), outwards, weight))


@subroutine
def _add_touches(approaches: Approaches, first: int, touches: Floats, slopes: PieceTable) -> None:
    turns, attitudes, rows = approaches
    for row in range(len(touches)):
        index = (first + row) % len(rows)
        if touches[row, TOUCH_X] <= rows[index, LEAST]:
            continue
        normal = vector_at(touches, row, TOUCH_NORMAL)
        weight = clamp((touches[row, TOUCH_X] - rows[index, TRUTH]) / _CLOSE, -1.0, 1.0)
        weight *= rows[index, EARLY_WEIGHT if weight > 0 else LATE_WEIGHT]
        weight /= greater(normal[0], _GLANCING) * len(touches)
        for side in range(1 if attitudes[index, 1] == NO_COPY else 2):
            turn = turns[attitudes[index, side]]
            own = along(scaled(vector_at(turn, 0, 0), normal[0]), vector_at(turn, 1, 0), normal[1])
            own = scaled(along(own, vector_at(turn, 2, 0), normal[2]), 1.0 - 2 * side)
            slopes.radii[int(touches[row, TOUCH_PIECES + side]) - side * len(slopes.radii)] += weight
            whole = 1e-300
            for column in range(TOUCH_CORNERS, TOUCH_COLUMNS, 3):
                whole += touches[row, column] * (touches[row, column + 1] >= 0)
            for column in range(TOUCH_CORNERS, TOUCH_COLUMNS, 3):
                corner = int(touches[row, column + 1 + side]) - side * len(slopes.corners)
                if corner >= 0:
                    _add_slope(slopes, corner, own, weight * touches[row, column] / whole)


@subroutine
def _add_points(goal: Goal, step: int, table: PieceTable, holders: Ints, slopes: PieceTable) -> None:
    for turn in range(goal.points_a_step):
        index = (step * goal.points_a_step + turn) % len(goal.points)
        point = vector_at(goal.points, index, 0)
        # Most points are still in the piece that held them last.
        if outside_by(table, holders[index], point) <= goal.slack:
            continue
        piece, distance = nearest_piece(table, point)
        holders[index] = piece
        if distance > goal.slack:
            away, shares = from_core(table, piece, point)
            weight = 2 * goal.stiffness * len(goal.points) / goal.points_a_step * (goal.slack - distance)
            slopes.radii[piece] += weight
            for corner in range(table.firsts[piece + 1] - table.firsts[piece]):
                share = weight / length(away)
                for axis in range(3):
                    share *= shares[axis] if corner >> axis & 1 else 1 - shares[axis]
                _add_slope(slopes, table.firsts[piece] + corner, away, share)


@subroutine
def _add_sinking(goal: Goal, table: PieceTable, slopes: PieceTable) -> None:
    for piece in range(len(table.radii)):
        for corner in range(table.firsts[piece], table.firsts[piece + 1]):
            pull = 2 * goal.sinking * greater(goal.floor + table.radii[piece] - table.corners[corner, 1], 0.0)
            slopes.corners[corner, 1] -= pull
            slopes.radii[piece] += pull


@kernel(KernelGroup.FIT)
def _descend(
    goal: Goal,
    schedule: Schedule,
    first: int,
    numbers: Numbers,
    table: PieceTable,
    slopes: PieceTable,
    moments: Floats3,
    holders: Ints1,
    room: Room,
    touches: Floats2,
) -> None:
    """Adam (Kingma and Ba, 2015)."""
    values, rates, least, _ = numbers
    slope, mean, square = moments[0], moments[1], moments[2]
    rate, unseen = schedule.first_rate, 1.0
    decay = (schedule.last_rate / rate) ** (1 / schedule.steps)
    for step in range(schedule.steps):
        find_touches(table, goal.approaches, first, room, touches)
        _add_touches(goal.approaches, first, touches, slopes)
        _add_points(goal, step, table, holders, slopes)
        _add_sinking(goal, table, slopes)
        pull_back(numbers, table, slopes, slope)
        first, rate, unseen = first + len(touches), rate * decay, unseen * 0.97
        for row in range(len(values)):
            for column in range(values.shape[1]):
                pull, slope[row, column] = slope[row, column], 0.0
                if rates[row, column]:
                    mean[row, column] += 0.2 * (pull - mean[row, column])
                    square[row, column] += 0.03 * (pull * pull - square[row, column])
                    move = mean[row, column] / (math.sqrt(square[row, column] / (1 - unseen)) + 1e-3)
                    move *= rate * rates[row, column]
                    values[row, column] = greater(values[row, column] - move, least[row, column])
        for axis in range(3):
            if (goal.axis >= 0) & (axis != goal.axis) & (rates[0, 4] > 0 or rates[0, 5] > 0):
                values[0, 1 + axis] = values[0, 4 + axis] = (values[0, 1 + axis] + values[0, 4 + axis]) / 2
        follow(numbers, table)
        for corner in range(len(slopes.corners)):
            put_vector(slopes.corners, corner, 0, (0.0, 0.0, 0.0))
        for piece in range(len(slopes.radii)):
            slopes.radii[piece] = 0.0
