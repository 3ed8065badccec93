"""Moves, turns and sizes pieces by stochastic gradient descent, until they touch where the mesh does."""

import math
from typing import NamedTuple

import numpy as np

from gabarites.fitting.approaches import (
    EARLY_WEIGHT,
    LATE_WEIGHT,
    LEAST,
    NO_COPY,
    TRUTH,
    WORST,
    Approaches,
)
from gabarites.fitting.first_touch import (
    TOUCH_COLUMNS,
    TOUCH_CORNERS,
    TOUCH_NORMAL,
    TOUCH_PIECES,
    TOUCH_X,
    Casts,
    find_touches,
    first_touches,
    scratch_for,
)
from gabarites.fitting.piece_table import PieceTable, distances_outside, from_core, nearest_piece, outside_by
from gabarites.fitting.search.clearance import Clearance, add_intrusions
from gabarites.fitting.search.flanks import GENTLE, Flanks, add_overreach, owner_of
from gabarites.fitting.search.layouts import (
    CORNERS,
    Layout,
    Parameters,
    backpropagate,
    parameters_of,
    update_table,
    with_parameters,
)
from gabarites.geometry.vectors import along, clamp, greater, length, put_vector, scaled, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Floats3, Ints, Ints1, Vector

# Below this error the pull fades, so that the descent can settle.
_CLOSE = 0.002
# A glancing touch moves without bound as the piece does, so the normal's X counts as at least this.
_GLANCING = 0.18
# The weight of what reaches below the clearance, which outweighs any contact error that it would save.
_SCRAPING = 0.1
_OVERREACHING = 0.03  # likewise for what spoils a flank, on each side and at each heading
_CATCHING = 0.05  # and for each pass in which a piece touches before the owners do
_TOO_STEEP = 0.15  # and in which the owners meet at a slope that would catch
_PASSES = 16  # that are tried at once, which fills the SIMD lanes
_STEPS_BETWEEN_PASSES = 4
_SAME_TOUCH = 1e-4
_OUT_OF_REACH = 4.0
# Adam's 1 - beta1, 1 - beta2 and epsilon. Its memory is short, since a descent has only a few hundred steps.
_MEAN_RATE = 0.2
_SQUARE_RATE = 0.03
_EPSILON = 1e-3
# The columns of a capsule's two ends among its parameters.
_END_A = CORNERS
_END_B = CORNERS + 3


class Objective(NamedTuple):
    """Defines the loss: the mean contact error, plus penalties on what sticks out, scrapes or catches."""

    approaches: Approaches
    points: Floats2  # on the surface, shuffled; none where there are hulls
    points_a_step: int
    slack: float  # how far a point may stick out for free
    stiffness: float  # the weight of each point beyond that
    floor: float  # the Y below which a piece sinks
    sinking: float  # the weight of that
    thinnest: float  # the least radius
    clearance: Clearance
    flanks: Flanks
    axis: int = -1  # the axis that a lone capsule keeps along, or -1


class Schedule(NamedTuple):
    """The length of a descent and its learning rate, which decays evenly from the first to the last."""

    steps: int
    batch: int  # approaches a step
    first_rate: float  # about how far a parameter may move in a step
    last_rate: float


def contact_loss(table: PieceTable, approaches: Approaches) -> float:
    """Return the weighted mean contact error of some pieces."""
    rows = approaches.rows
    early = (first_touches(table, approaches) - rows[:, TRUTH]).clip(-WORST, WORST)
    return float(np.maximum(early * rows[:, EARLY_WEIGHT], -early * rows[:, LATE_WEIGHT]).mean())


def loss(objective: Objective, table: PieceTable, approach_count: int) -> float:
    """Return the whole loss of some pieces, over the objective's first `approach_count` approaches."""
    out = np.maximum(distances_outside(table, objective.points) - objective.slack, 0)
    sunk = np.maximum(objective.floor + table.radii.repeat(np.diff(table.firsts)) - table.corners[:, 1], 0)
    penalty = objective.stiffness * (out**2).sum() + objective.sinking * (sunk**2).sum()
    penalty += _SCRAPING * objective.clearance.intrusion(table)
    penalty += _OVERREACHING * objective.flanks.overreach(table)
    return contact_loss(table, objective.approaches.between(0, approach_count)) + float(penalty)


def descend(objective: Objective, layout: Layout, schedule: Schedule, first_approach: int) -> Layout:
    """Return a layout after a descent, whose batches of approaches start at `first_approach`."""
    parameters, table = parameters_of(layout, objective.thinnest)
    _descend(
        objective,
        schedule,
        first_approach,
        parameters,
        table,
        PieceTable(np.zeros_like(table.corners), table.firsts, np.zeros_like(table.radii)),
        np.zeros((3, *parameters.values.shape)),
        np.zeros(len(objective.points), np.int64),
        scratch_for(table),
        np.empty((max(schedule.batch, 2 * _PASSES), TOUCH_COLUMNS)),
    )
    return with_parameters(layout, parameters, table)


@inlined
def _add_to_corner(gradient: PieceTable, corner: int, outwards: Vector, weight: float) -> None:
    put_vector(gradient.corners, corner, 0, along(vector_at(gradient.corners, corner, 0), outwards, weight))


@subroutine
def _add_touch(
    approaches: Approaches, index: int, touch: Floats, weight: float, gradient: PieceTable
) -> None:
    """Add the weighted gradient of one touch's X to that of the corners and radii that touched."""
    rotations, attitudes, _ = approaches
    normal = vector_at(touch, 0, TOUCH_NORMAL)
    weight /= greater(normal[0], _GLANCING)
    for side in range(1 if attitudes[index, 1] == NO_COPY else 2):
        rotation = rotations[attitudes[index, side]]
        # The normal, in the frame of this side's pieces.
        own = along(scaled(vector_at(rotation, 0, 0), normal[0]), vector_at(rotation, 1, 0), normal[1])
        own = scaled(along(own, vector_at(rotation, 2, 0), normal[2]), 1.0 - 2 * side)
        piece = int(touch[0, TOUCH_PIECES + side])
        gradient.radii[piece] += weight
        whole = 1e-300
        for column in range(TOUCH_CORNERS, TOUCH_COLUMNS, 3):
            if touch[0, column + 1] >= 0:  # and not a corner of the first portal
                whole += touch[0, column]
        for column in range(TOUCH_CORNERS, TOUCH_COLUMNS, 3):
            corner = int(touch[0, column + 1 + side])
            if corner >= 0:
                _add_to_corner(
                    gradient, gradient.firsts[piece] + corner, own, weight * touch[0, column] / whole
                )


@subroutine
def _add_touches(approaches: Approaches, first: int, touches: Floats, gradient: PieceTable) -> None:
    """Add the gradient of a batch's contact error to that of the corners and radii that touched."""
    rows = approaches.rows
    for row in range(len(touches)):
        index = (first + row) % len(rows)
        if touches[row, TOUCH_X] <= rows[index, LEAST]:
            continue
        weight = clamp((touches[row, TOUCH_X] - rows[index, TRUTH]) / _CLOSE, -1.0, 1.0)
        weight *= rows[index, EARLY_WEIGHT if weight > 0 else LATE_WEIGHT]
        _add_touch(approaches, index, touches[row : row + 1], weight / len(touches), gradient)


@subroutine
def _add_passes(
    flanks: Flanks, step: int, table: PieceTable, casts: Casts, touches: Floats, gradient: PieceTable
) -> None:
    """Add the gradient of how much sooner than the flanks' owners other pieces touch, in this step's passes.

    An owner that is widest at different heights shields less than its outline from above promises.
    """
    if len(flanks.passes.rows) == 0 or len(table.radii) == 1 or step % _STEPS_BETWEEN_PASSES:
        return
    left = owner_of(table, 1.0)
    right = owner_of(table, -1.0)
    first = step // _STEPS_BETWEEN_PASSES * _PASSES
    # The other pieces are grown by their inset for one cast, and shrunk out of reach for the next.
    for cast, growth in enumerate((flanks.inset, -_OUT_OF_REACH)):
        for piece in range(len(table.radii)):
            if piece != left and piece != right:
                table.radii[piece] += growth
        rows = touches[cast * _PASSES : (cast + 1) * _PASSES]
        find_touches(table, flanks.passes, first, 0.0, casts, rows)
        for piece in range(len(table.radii)):
            if piece != left and piece != right:
                table.radii[piece] -= growth
    for row in range(_PASSES):
        index = (first + row) % len(flanks.passes.rows)
        of_all = touches[row : row + 1]
        of_owners = touches[_PASSES + row : _PASSES + row + 1]
        if of_owners[0, TOUCH_X] <= 0:  # they miss each other
            continue
        if of_owners[0, TOUCH_X] < of_all[0, TOUCH_X] - _SAME_TOUCH:
            _add_touch(flanks.passes, index, of_all, _CATCHING, gradient)
            _add_touch(flanks.passes, index, of_owners, -_CATCHING, gradient)
        if abs(of_owners[0, TOUCH_NORMAL + 2]) > GENTLE * of_owners[0, TOUCH_NORMAL]:
            _add_touch(flanks.passes, index, of_owners, -_TOO_STEEP, gradient)


@subroutine
def _add_points(
    objective: Objective, step: int, table: PieceTable, holders: Ints, gradient: PieceTable
) -> None:
    """Add the gradient of the penalty on this step's share of the points, for those that stick out."""
    for turn in range(objective.points_a_step):
        index = (step * objective.points_a_step + turn) % len(objective.points)
        point = vector_at(objective.points, index, 0)
        # Most points are still in the piece that held them last.
        if outside_by(table, holders[index], point) <= objective.slack:
            continue
        piece, distance = nearest_piece(table, point)
        holders[index] = piece
        if distance > objective.slack:
            away, shares = from_core(table, piece, point)
            weight = (
                2
                * objective.stiffness
                * len(objective.points)
                / objective.points_a_step
                * (objective.slack - distance)
            )
            gradient.radii[piece] += weight
            for corner in range(table.firsts[piece + 1] - table.firsts[piece]):
                share = weight / length(away)
                for axis in range(3):
                    share *= shares[axis] if corner >> axis & 1 else 1 - shares[axis]
                _add_to_corner(gradient, table.firsts[piece] + corner, away, share)


@subroutine
def _add_sinking(objective: Objective, table: PieceTable, gradient: PieceTable) -> None:
    """Add the gradient of the penalty on corners that sink below the floor."""
    for piece in range(len(table.radii)):
        for corner in range(table.firsts[piece], table.firsts[piece + 1]):
            pull = (
                2
                * objective.sinking
                * greater(objective.floor + table.radii[piece] - table.corners[corner, 1], 0.0)
            )
            gradient.corners[corner, 1] -= pull
            gradient.radii[piece] += pull


@kernel(KernelGroup.FIT)
def _descend(
    objective: Objective,
    schedule: Schedule,
    first: int,
    parameters: Parameters,
    table: PieceTable,
    gradient: PieceTable,
    moments: Floats3,
    holders: Ints1,
    casts: Casts,
    touches: Floats2,
) -> None:
    """Change the parameters and their table in place, by Adam (Kingma and Ba, 2015).

    The arguments from `gradient` on are scratch space, since a kernel does not allocate.
    """
    values, rates, least, _ = parameters
    pulls = moments[0]
    mean = moments[1]
    square = moments[2]
    rate = schedule.first_rate
    bias = 1.0
    decay = (schedule.last_rate / rate) ** (1 / schedule.steps)
    for step in range(schedule.steps):
        batch = touches[: schedule.batch]
        find_touches(table, objective.approaches, first, 0.0, casts, batch)
        _add_touches(objective.approaches, first, batch, gradient)
        _add_passes(objective.flanks, step, table, casts, touches, gradient)
        _add_points(objective, step, table, holders, gradient)
        _add_sinking(objective, table, gradient)
        add_intrusions(objective.clearance, table, gradient, _SCRAPING)
        add_overreach(objective.flanks, table, gradient, _OVERREACHING)
        backpropagate(parameters, table, gradient, pulls)
        first += schedule.batch
        rate *= decay
        bias *= 1 - _SQUARE_RATE
        for row in range(len(values)):
            for column in range(values.shape[1]):
                pull = pulls[row, column]
                pulls[row, column] = 0.0
                if rates[row, column]:
                    mean[row, column] += _MEAN_RATE * (pull - mean[row, column])
                    square[row, column] += _SQUARE_RATE * (pull * pull - square[row, column])
                    move = mean[row, column] / (math.sqrt(square[row, column] / (1 - bias)) + _EPSILON)
                    move *= rate * rates[row, column]
                    values[row, column] = greater(values[row, column] - move, least[row, column])
        is_free_to_tilt = rates[0, _END_B] > 0 or rates[0, _END_B + 1] > 0
        if objective.axis >= 0 and is_free_to_tilt:
            for axis in range(3):
                if axis != objective.axis:
                    middle = (values[0, _END_A + axis] + values[0, _END_B + axis]) / 2
                    values[0, _END_A + axis] = middle
                    values[0, _END_B + axis] = middle
        update_table(parameters, table)
        for corner in range(len(gradient.corners)):
            put_vector(gradient.corners, corner, 0, (0.0, 0.0, 0.0))
        for piece in range(len(gradient.radii)):
            gradient.radii[piece] = 0.0
