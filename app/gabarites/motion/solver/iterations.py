"""Pulls subjects apart by Gauss-Seidel sweeps: each overlap is undone in turn, by mass and leverage.

These are the position constraints of Müller and others, "Detailed Rigid Body Simulation with Extended
Position Based Dynamics" (2020), with turns about Y alone. A push p along the unit direction n, at the arm r
from a centre, moves a subject by p / m and yaws it by p t / I, where t = (r x n).y. So the pushed point
yields by p w, with w = 1 / m + t^2 / I, and an overlap d is undone by p = d / (w1 + w2). I is m |h|^2 / 3 for
a box of half extents h: a little more than a solid box has.
"""

import math

import numpy as np

from gabarites.collision.narrow_phase.contact import clearance
from gabarites.collision.narrow_phase.shapes import bodies_touch, furthest_point, shapes_touch
from gabarites.collision.tables import (
    BOX_HALF,
    REACH,
    REACTION,
    SENSOR,
    STATIC,
    Bodies,
    Edges,
    Shapes,
    are_solid,
    centre_of,
    inverse_mass,
    is_patchwork,
    one_is_static,
    outer_reach,
    pose_of,
)
from gabarites.geometry.vectors import (
    add,
    along,
    clamp,
    dot,
    flattened,
    greater,
    length,
    lesser,
    put_quaternion,
    put_vector,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Ints2, Vector
from gabarites.motion.solver.bracing import BRACE_COLUMNS, brace, way_open
from gabarites.motion.solver.pushes import off_patchwork, push_for
from gabarites.motion.tolerances import SKIN

# The first sweeps undo only part of a deep overlap and turn subjects readily, so that each finds
# the nearest gap among all its neighbours before any one of them has thrown it far.
EASING_ITERATIONS = 5
_SHALLOW = 0.2  # of the two radii: this much of an overlap is never eased, and no more is overshot
# Later pushes overshoot more with each sweep, up to this factor, which clears a jam fast.
_OVERSHOOT, _OVERSHOOT_A_SWEEP = 1.85, 0.25
_MOST_TURN = 0.25  # radians a push: the leverage holds only for small turns
_BESIDE = 4 * SKIN  # a subject this near a wall has its back to it
_STUCK = 0.25  # with less freedom than this, sliding along a wall would carry a subject too far
_CLEAR = 1e-7  # metres: a clearance that no rounding will take for a touch


@inlined
def _leverage(shapes: Shapes, shape: int, arm: Vector, direction: Vector) -> tuple[float, float]:
    """For a unit push this far from the centre: the yaw that it gives, and how far that carries the point."""
    torque, half = arm[2] * direction[0] - arm[0] * direction[2], vector_at(shapes.rows, shape, BOX_HALF)
    yaw = torque * (3.0 / (dot(half, half) + 1e-12))
    return yaw, yaw * torque


@inlined
def _shove(
    shapes: Shapes, bodies: Bodies, i: int, centre: Vector, direction: Vector, amount: float, yaw: float
) -> float:
    """Moves a subject and turns it about its centre. Gives the most that any point of it travelled."""
    position, (x, y, z, w) = pose_of(bodies, i)
    yaw = clamp(yaw, -_MOST_TURN, _MOST_TURN)
    if yaw != 0.0:
        # A point of the unit circle from one division: the sine and cosine of about half the yaw.
        over = 1.0 / (1.0 + yaw * yaw / 16)
        s, c = yaw / 2 * over, 2 * over - 1.0
        put_quaternion(bodies.rotations, i, (c * x + s * z, c * y + s * w, c * z - s * x, c * w - s * y))
        across, _, ahead = subtract(position, centre)
        sine, versine = 2 * s * c, 2 * s * s
        position = add(position, (sine * ahead - versine * across, 0.0, -sine * across - versine * ahead))
    put_vector(bodies.positions, i, 0, along(position, direction, amount))
    return abs(amount) + abs(yaw) * shapes.rows[unsigned(bodies.shape[unsigned(i)]), REACH]


@subroutine
def _keep_on_table(shapes: Shapes, bodies: Bodies, i: int, edges: Edges) -> tuple[float, float]:
    """Gives how far the subject hung over, and how far it travelled."""
    shape, overhang, travel = bodies.shape[i], 0.0, 0.0
    reach = outer_reach(shapes, shape)
    for side in range(4):
        axis, sign = 2 * (side // 2), 1.0 if side % 2 else -1.0
        if sign * bodies.positions[i, axis] + reach < edges[axis // 2]:
            continue
        outward = sign * (axis == 0), 0.0, sign * (axis == 2)
        point = furthest_point(shapes, shape, pose_of(bodies, i), outward)
        over = dot(point, outward) - edges[axis // 2]
        if over > 0.0:
            # From far outside, leverage would only spin the subject.
            centre = centre_of(shapes, shape, pose_of(bodies, i))
            arm = subtract(point, centre) if over < 0.25 * reach else (0.0, 0.0, 0.0)
            yaw, carried = _leverage(shapes, shape, arm, outward)
            amount, overhang = -(over + SKIN) / (1.0 + carried), max(overhang, over)
            travel += _shove(shapes, bodies, i, centre, outward, amount, amount * yaw)
    return overhang, travel


@subroutine
def _braced(bodies: Bodies, braces: Floats, i: int, pusher: int, direction: Vector) -> tuple[Vector, float]:
    """How subject i moves for each metre that it yields along a direction, and how freely, from 0 to 1.

    If it cannot yield, it is as a wall to the pusher.
    """
    way = direction if bodies.traits[pusher, STATIC] else way_open(braces, i, direction)
    freedom = 0.0 if bodies.traits[i, STATIC] else dot(way, direction)
    if freedom >= _STUCK:
        return scaled(way, 1.0 / freedom), freedom
    brace(braces, pusher, scaled(direction, -1.0))
    return direction, 1e-30


@subroutine
def _brace_if_beside(shapes: Shapes, bodies: Bodies, braces: Floats, i: int, j: int, planar: bool) -> None:
    touch = shapes_touch(shapes, bodies.shape[i], pose_of(bodies, i), bodies.shape[j], pose_of(bodies, j))
    way = flattened(touch.normal, planar)
    if clearance(touch) < _BESIDE and length(way) > 0.5:
        mover, sign = (j, 1.0) if bodies.traits[i, STATIC] else (i, -1.0)
        brace(braces, mover, scaled(way, sign / length(way)))


@inlined
def _part(
    shapes: Shapes,
    bodies: Bodies,
    i: int,
    j: int,
    planar: bool,
    strength: float,
    travel: Floats,
    braces: Floats,
) -> float:
    """Undoes the overlap of one pair, and gives the clearance that it had."""
    touch = bodies_touch(shapes, bodies, i, j)
    if clearance(touch) > _CLEAR:
        return clearance(touch)
    first, a, second, b = bodies.shape[i], pose_of(bodies, i), bodies.shape[j], pose_of(bodies, j)
    if len(braces) and is_patchwork(shapes, bodies, i) | is_patchwork(shapes, bodies, j):
        amount, direction, point = off_patchwork(touch, planar)
    else:
        amount, direction, point = push_for(shapes, first, a, second, b, touch, planar)
    centre_i, centre_j = centre_of(shapes, first, a), centre_of(shapes, second, b)
    yaw_i, carried_i = _leverage(shapes, first, subtract(point, centre_i), direction)
    yaw_j, carried_j = _leverage(shapes, second, subtract(point, centre_j), direction)
    give_i, give_j, way_i, way_j = inverse_mass(bodies, i), inverse_mass(bodies, j), direction, direction
    if len(braces):
        way_i, free_i = _braced(bodies, braces, i, j, scaled(direction, -1.0))
        way_j, free_j = _braced(bodies, braces, j, i, direction)
        give_i, give_j, way_i = give_i * free_i, give_j * free_j, scaled(way_i, -1.0)
    shallow = lesser(amount, _SHALLOW * (touch.first_radius + touch.second_radius) + 10 * SKIN)
    ease = lesser(strength, 1.0)
    amount, readiness = shallow * greater(strength, 1.0) + (amount - shallow) * ease, planar / (ease * ease)
    impulse = amount / (give_i * (1.0 + readiness * carried_i) + give_j * (1.0 + readiness * carried_j))
    move_i, move_j = -impulse * give_i, impulse * give_j
    if give_i > 0.0:
        travel[i] += _shove(shapes, bodies, i, centre_i, way_i, move_i, move_i * readiness * yaw_i)
    if give_j > 0.0:
        travel[j] += _shove(shapes, bodies, j, centre_j, way_j, move_j, move_j * readiness * yaw_j)
    return clearance(touch)


@kernel(KernelGroup.RESOLVE, allocates=True)
def iterate(
    shapes: Shapes, bodies: Bodies, pairs: Ints2, gaps: Floats1, edges: Edges, done: int, most: int
) -> tuple[int, float, float]:
    """Sweeps until one finds nothing to do, `most` times at most, after `done` earlier ones.

    No pair's clearance is less than its entry in `gaps`.
    Gives the number of sweeps that moved something, and the summed and the deepest overlap of the last.
    """
    planar, count = edges[0] < math.inf, len(bodies.shape)
    # A pair need not be looked at until its subjects have travelled as far as their clearance.
    travel, due, edge_due = np.zeros(count), np.empty(len(pairs)), np.zeros(count)
    walls = 0
    for i in range(count):
        walls |= bodies.traits[i, STATIC]
    braces = np.zeros((count * walls, BRACE_COLUMNS))
    for row in range(len(pairs)):
        i, j, due[row] = pairs[row, 0], pairs[row, 1], gaps[row] - _CLEAR
        if not are_solid(bodies, i, j) or bodies.traits[i, STATIC] & bodies.traits[j, STATIC]:
            due[row] = math.inf
        elif one_is_static(bodies, i, j) and gaps[row] < _BESIDE:
            _brace_if_beside(shapes, bodies, braces, i, j, planar)
    for i in range(count):
        if not planar or bodies.traits[i, STATIC] or bodies.traits[i, REACTION] == SENSOR:
            edge_due[i] = math.inf
        else:
            x, _, z = vector_at(bodies.positions, i, 0)
            reach = outer_reach(shapes, bodies.shape[i])
            edge_due[i] = min(edges[0] - abs(x), edges[1] - abs(z)) - reach
    total = deepest = 0.0
    for index in range(most):
        late = done + index - EASING_ITERATIONS
        strength = 1.0 + (
            0.7 * late / EASING_ITERATIONS if late < 0 else _OVERSHOOT_A_SWEEP * max(late - 1, 0)
        )
        total = deepest = 0.0
        for row in range(len(pairs)):
            i, j = unsigned(pairs[row, 0]), unsigned(pairs[row, 1])
            travelled = travel[i] + travel[j]
            if travelled >= due[row]:
                gap = _part(shapes, bodies, i, j, planar, min(strength, _OVERSHOOT), travel, braces)
                due[row] = travelled + gap - _CLEAR
                if gap <= _CLEAR:
                    total, deepest = total + SKIN - gap, greater(deepest, -gap)
        for i in range(count):
            if travel[i] >= edge_due[i]:
                edge_due[i] = travel[i] + _CLEAR
                overhang, moved = _keep_on_table(shapes, bodies, i, edges)
                travel[i], total, deepest = travel[i] + moved, total + overhang, max(deepest, overhang)
        if total == 0.0:
            return index, total, deepest
    return most, total, deepest
