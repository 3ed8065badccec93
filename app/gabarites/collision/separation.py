"""Pulls subjects apart by Gauss-Seidel sweeps: each overlap is undone in turn, by mass and leverage."""

import math

import numpy as np

from gabarites.collision.layout import (
    BOX_HALF,
    REACH,
    REACTION,
    SENSOR,
    STATIC,
    Bodies,
    Edges,
    Shapes,
    are_solid,
    inverse_mass,
    pose_of,
)
from gabarites.collision.narrow_phase import clearance, furthest_point, shapes_touch
from gabarites.collision.pushes import HAIR, centre_of, push_for
from gabarites.compiling import inlined, kernel, subroutine
from gabarites.geometry.vectors import (
    Floats,
    Ints,
    Vector,
    add,
    along,
    clamp,
    compose,
    dot,
    normalised,
    put_quaternion,
    put_vector,
    rotate,
    subtract,
    vector_at,
)

# The first sweeps undo only part of a deep overlap and turn subjects readily, so that each finds
# the nearest gap among all its neighbours before any one of them has thrown it far.
EASING_SWEEPS = 8
_SHALLOW = 0.2  # of the two radii: this much of an overlap is never eased, and no more is overshot
# Later pushes overshoot more with each sweep, up to this factor, which clears a jam fast.
_OVERSHOOT, _OVERSHOOT_A_SWEEP = 1.85, 0.15
_MOST_TURN = 0.25  # radians a push: the leverage holds only for small turns
_CLEAR = 1e-7  # metres: a clearance that no rounding will take for a touch


@inlined
def _leverage(
    shapes: Shapes, bodies: Bodies, i: int, point: Vector, direction: Vector
) -> tuple[float, float]:
    """For a unit push: the yaw that it gives, and how far that yaw carries the point along."""
    arm = subtract(point, centre_of(shapes, bodies.shape[i], pose_of(bodies, i)))
    torque, half = (
        arm[2] * direction[0] - arm[0] * direction[2],
        vector_at(shapes.rows, bodies.shape[i], BOX_HALF),
    )
    yaw = torque / (dot(half, half) / 3 + 1e-12)
    return yaw, yaw * torque


@subroutine
def _shove(shapes: Shapes, bodies: Bodies, i: int, direction: Vector, amount: float, yaw: float) -> float:
    """Moves a subject and turns it about its centre. Gives the most that any point of it travelled."""
    position, rotation = pose_of(bodies, i)
    yaw = clamp(yaw, -_MOST_TURN, _MOST_TURN)
    if yaw != 0.0:
        centre, turn = centre_of(shapes, bodies.shape[i], (position, rotation)), (0.0, yaw / 2, 0.0, 1.0)
        x, _, z = add(centre, rotate(normalised(turn), subtract(position, centre)))
        position = x, position[1], z
        put_quaternion(bodies.rotations, i, normalised(compose(rotation, turn)))
    put_vector(bodies.positions, i, 0, along(position, direction, amount))
    return abs(amount) + abs(yaw) * shapes.rows[bodies.shape[i], REACH]


@subroutine
def _keep_on_table(shapes: Shapes, bodies: Bodies, i: int, edges: Edges) -> tuple[float, float]:
    """Gives how far the subject hung over, and how far it travelled."""
    shape, overhang, travel = bodies.shape[i], 0.0, 0.0
    for side in range(4):
        axis, sign = 2 * (side // 2), 1.0 if side % 2 else -1.0
        reach = shapes.rows[shape, REACH] + shapes.rows[shape, 6]
        if sign * bodies.positions[i, axis] + reach < edges[axis // 2]:
            continue
        outward = sign * (axis == 0), 0.0, sign * (axis == 2)
        point = furthest_point(shapes, shape, pose_of(bodies, i), outward)
        over = dot(point, outward) - edges[axis // 2]
        if over > 0.0:
            # From far outside, leverage would only spin the subject.
            yaw, carried = _leverage(shapes, bodies, i, point, outward) if over < 0.25 * reach else (0.0, 0.0)
            amount = -(over + HAIR) / (1.0 + carried)
            overhang, travel = (
                max(overhang, over),
                travel + _shove(shapes, bodies, i, outward, amount, amount * yaw),
            )
    return overhang, travel


@subroutine
def _part(
    shapes: Shapes, bodies: Bodies, i: int, j: int, planar: bool, strength: float, travel: Floats
) -> float:
    """Undoes the overlap of one pair, and gives the clearance that it had."""
    first, a, second, b = bodies.shape[i], pose_of(bodies, i), bodies.shape[j], pose_of(bodies, j)
    touch = shapes_touch(shapes, first, a, second, b)
    if clearance(touch) > _CLEAR:
        return clearance(touch)
    amount, direction, point = push_for(shapes, first, a, second, b, touch, planar)
    yaw_i, carried_i = _leverage(shapes, bodies, i, point, direction) if planar else (0.0, 0.0)
    yaw_j, carried_j = _leverage(shapes, bodies, j, point, direction) if planar else (0.0, 0.0)
    give_i, give_j = inverse_mass(bodies, i), inverse_mass(bodies, j)
    shallow = min(amount, _SHALLOW * (touch.first_radius + touch.second_radius) + 10 * HAIR)
    ease = min(strength, 1.0)
    amount, readiness = shallow * max(strength, 1.0) + (amount - shallow) * ease, 1.0 / (ease * ease)
    impulse = amount / (give_i * (1.0 + readiness * carried_i) + give_j * (1.0 + readiness * carried_j))
    yaw_i, yaw_j = readiness * yaw_i, readiness * yaw_j
    if give_i > 0.0:
        travel[i] += _shove(shapes, bodies, i, direction, -impulse * give_i, -impulse * give_i * yaw_i)
    if give_j > 0.0:
        travel[j] += _shove(shapes, bodies, j, direction, impulse * give_j, impulse * give_j * yaw_j)
    return clearance(touch)


@kernel
def sweep(
    shapes: Shapes, bodies: Bodies, pairs: Ints, edges: Edges, done: int, most: int
) -> tuple[int, float, float]:
    """Sweeps until one finds nothing to do, `most` times at most, after `done` earlier ones.

    Gives the number of sweeps that moved something, and the summed and the deepest overlap of the last.
    """
    planar, count = edges[0] < math.inf, len(bodies.shape)
    # A pair need not be looked at until its subjects have travelled as far as their clearance.
    travel, due, edge_due = np.zeros(count), np.zeros(len(pairs)), np.zeros(count)
    for row in range(len(pairs)):
        i, j = pairs[row, 0], pairs[row, 1]
        if not are_solid(bodies, i, j) or bodies.traits[i, STATIC] & bodies.traits[j, STATIC]:
            due[row] = math.inf
    for i in range(count):
        if not planar or bodies.traits[i, STATIC] or bodies.traits[i, REACTION] == SENSOR:
            edge_due[i] = math.inf
        else:
            x, _, z = vector_at(bodies.positions, i, 0)
            reach = shapes.rows[bodies.shape[i], REACH] + shapes.rows[bodies.shape[i], 6]
            edge_due[i] = min(edges[0] - abs(x), edges[1] - abs(z)) - reach
    total = deepest = 0.0
    for index in range(most):
        late = done + index - EASING_SWEEPS
        strength = 1.0 + (0.7 * late / EASING_SWEEPS if late < 0 else _OVERSHOOT_A_SWEEP * max(late - 1, 0))
        total = deepest = 0.0
        for row in range(len(pairs)):
            i, j = pairs[row, 0], pairs[row, 1]
            travelled = travel[i] + travel[j]
            if travelled >= due[row]:
                gap = _part(shapes, bodies, i, j, planar, min(strength, _OVERSHOOT), travel)
                due[row] = travelled + gap - _CLEAR
                if gap <= _CLEAR:
                    total, deepest = total + HAIR - gap, max(deepest, -gap)
        for i in range(count):
            if travel[i] >= edge_due[i]:
                edge_due[i] = travel[i] + _CLEAR
                overhang, moved = _keep_on_table(shapes, bodies, i, edges)
                travel[i], total, deepest = travel[i] + moved, total + overhang, max(deepest, overhang)
        if total == 0.0:
            return index, total, deepest
    return most, total, deepest
