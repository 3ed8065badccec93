"""Pulls subjects apart by Gauss-Seidel iterations: each overlap is undone in turn, by mass and leverage.

These are the position constraints of Müller and others, "Detailed Rigid Body Simulation with Extended
Position Based Dynamics" (2020), with turns about Y alone. An overlap d is undone by a push d / (w1 + w2),
where w is how far a unit push moves the point of each subject. After each iteration, walls have their say.
"""

import math

import numpy as np

from gabarites.collision.narrow_phase.contact import clearance
from gabarites.collision.narrow_phase.shapes import bodies_contact
from gabarites.collision.sweeps.legs import leg_between
from gabarites.collision.tables import (
    REACH,
    STATIC,
    ZERO,
    Bodies,
    Pose,
    Shapes,
    are_solid,
    centre_of,
    inverse_mass,
    is_sensor,
    one_is_static,
    outer_reach,
    pose_of,
    put_pose,
)
from gabarites.geometry.vectors import (
    dot,
    greater,
    lesser,
    put_quaternion,
    put_vector,
    quaternion_at,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Ints, Ints2, Vector
from gabarites.motion.bounds import OUTWARDS, Bounds, has_edges, inner_bounds, room_to_edge, room_within
from gabarites.motion.leverage import MOST_YAW, leverage, pushed_pose
from gabarites.motion.solver.pushes import push_for
from gabarites.motion.tolerances import CLEAR, SKIN
from gabarites.motion.walls.bracing import BRACE_COLUMNS, brace, open_part
from gabarites.motion.walls.collide_and_slide import BESIDE, Leash, collide_and_slide, travel_along
from gabarites.motion.walls.lists import first_rows

# The first iterations undo only part of a deep overlap and turn subjects readily, so that each finds
# the nearest gap among all its neighbours before any one of them has thrown it far.
EASING_ITERATIONS = 5
_FIRST_STRENGTH = 0.3
# This share of the two radii, and this many metres, of an overlap are never eased. No more is overshot.
_SHALLOW_SHARE = 0.2
_SHALLOW = 10 * SKIN
# Later pushes overshoot more with each iteration (successive over-relaxation), which clears a jam fast.
_OVERSHOOT_GROWTH = 0.25
_MOST_STRENGTH = 1.85
_LEAST_FREEDOM = 0.25  # with less than this, sliding along a wall would carry a subject too far
_NO_FREEDOM = 1e-30  # it is not 0, so that two subjects that are both braced still share the push
_FAR_OFF_THE_TABLE = 0.25  # of a subject's reach; from further out, leverage would only spin it

# Columns of the table `allowed`, which has the last pose that the walls allowed each subject.
_ROTATION, _POSITION, _HOME, _TRAVEL = 0, 4, 7, 10
_ALLOWED_COLUMNS = 11


@inlined
def _apply_push(
    shapes: Shapes, bodies: Bodies, i: int, centre: Vector, way: Vector, amount: float, yaw: float
) -> float:
    """Move a subject along `way` and turn it about its centre. Return the most that any point travelled."""
    put_pose(bodies, i, pushed_pose(pose_of(bodies, i), centre, scaled(way, amount), yaw))
    reach = shapes.rows[unsigned(bodies.shape[unsigned(i)]), REACH]
    return abs(amount) + lesser(abs(yaw), MOST_YAW) * reach


@subroutine
def _keep_on_table(
    shapes: Shapes, bodies: Bodies, i: int, bounds: Bounds, braces: Floats
) -> tuple[float, float]:
    """Push a subject back over each edge. Return how far it hung over, and how far it travelled."""
    shape = bodies.shape[i]
    overhang = 0.0
    travel = 0.0
    for outward in OUTWARDS:
        room, tip = room_to_edge(shapes, shape, pose_of(bodies, i), outward, bounds, 0.0)
        if room < 0.0:
            centre = centre_of(shapes, shape, pose_of(bodies, i))
            is_near = -room < _FAR_OFF_THE_TABLE * outer_reach(shapes, shape)
            yaw, carried = leverage(shapes, shape, subtract(tip, centre) if is_near else ZERO, outward)
            amount = (room - SKIN) / (1.0 + carried)
            travel += _apply_push(shapes, bodies, i, centre, outward, amount, amount * yaw)
            overhang = max(overhang, -room)
            if len(braces):  # or a neighbour with its back to a wall would leave all the yielding to this one
                brace(braces, i, scaled(outward, -1.0))
    return overhang, travel


@subroutine
def _braced(braces: Floats, i: int, pusher: int, direction: Vector) -> tuple[Vector, float]:
    """Return how subject i moves for each metre that it yields in a direction, and how freely, up to 1.

    If it cannot yield, the pusher is braced on it, as on a wall.
    """
    way = open_part(braces, i, direction)
    freedom = dot(way, direction)
    if freedom >= _LEAST_FREEDOM:
        return scaled(way, 1.0 / freedom), freedom
    brace(braces, pusher, scaled(direction, -1.0))
    return direction, _NO_FREEDOM


@inlined
def _solve_pair(
    shapes: Shapes,
    bodies: Bodies,
    i: int,
    j: int,
    is_planar: bool,
    strength: float,
    travel: Floats,
    braces: Floats,
) -> float:
    """Undo the overlap of one pair, if it has one, and return the clearance that it had."""
    contact = bodies_contact(shapes, bodies, i, j, math.inf)
    if clearance(contact) > CLEAR:
        return clearance(contact)
    first, second = bodies.shape[i], bodies.shape[j]
    a, b = pose_of(bodies, i), pose_of(bodies, j)
    amount, direction, point = push_for(shapes, first, a, second, b, contact, is_planar)
    centre_i, centre_j = centre_of(shapes, first, a), centre_of(shapes, second, b)
    yaw_i, carried_i = leverage(shapes, first, subtract(point, centre_i), direction)
    yaw_j, carried_j = leverage(shapes, second, subtract(point, centre_j), direction)
    inverse_i, inverse_j = inverse_mass(bodies, i), inverse_mass(bodies, j)
    way_i, way_j = scaled(direction, -1.0), direction
    if len(braces):
        way_i, freedom_i = _braced(braces, i, j, way_i)
        way_j, freedom_j = _braced(braces, j, i, way_j)
        inverse_i *= freedom_i
        inverse_j *= freedom_j

    ease = lesser(strength, 1.0)
    shallow = lesser(amount, _SHALLOW_SHARE * (contact.first_radius + contact.second_radius) + _SHALLOW)
    amount = shallow * greater(strength, 1.0) + (amount - shallow) * ease
    readiness = 1.0 / (ease * ease) if is_planar else 0.0  # to turn
    push = amount / (inverse_i * (1.0 + readiness * carried_i) + inverse_j * (1.0 + readiness * carried_j))
    move_i, move_j = push * inverse_i, push * inverse_j
    travel[i] += _apply_push(shapes, bodies, i, centre_i, way_i, move_i, -move_i * readiness * yaw_i)
    travel[j] += _apply_push(shapes, bodies, j, centre_j, way_j, move_j, move_j * readiness * yaw_j)
    return clearance(contact)


@inlined
def _strength(iteration: int) -> float:
    """Return the share of an overlap that a push undoes in this iteration."""
    if iteration < EASING_ITERATIONS:
        return _FIRST_STRENGTH + (1.0 - _FIRST_STRENGTH) * iteration / EASING_ITERATIONS
    return min(1.0 + _OVERSHOOT_GROWTH * max(iteration - EASING_ITERATIONS - 1, 0), _MOST_STRENGTH)


@inlined
def _is_pushed(bodies: Bodies, i: int) -> bool:
    return not (bodies.traits[unsigned(i), STATIC] or is_sensor(bodies, i))


@subroutine
def _hold_by_walls(
    shapes: Shapes,
    bodies: Bodies,
    walls: Ints,
    starts: Ints,
    is_planar: bool,
    allowed: Floats,
    travel: Floats,
    braces: Floats,
) -> tuple[float, bool]:
    """Take each subject that has moved from where the walls last left it, as far as they let it go.

    Return the sum of the corrections, and whether any subject is stuck.
    """
    total = 0.0
    any_stuck = False
    for i in range(len(allowed)):
        if travel[i] == allowed[i, _TRAVEL] or not _is_pushed(bodies, i):
            continue
        leash = Leash(vector_at(allowed, i, _HOME), outer_reach(shapes, bodies.shape[i]))
        if starts[i] < starts[i + 1] or travel[i] > leash.length:
            start = Pose(vector_at(allowed, i, _POSITION), quaternion_at(allowed, i, _ROTATION))
            proposed = pose_of(bodies, i)
            own_walls = walls[starts[i] : starts[i + 1]]
            any_stuck |= collide_and_slide(shapes, bodies, own_walls, i, start, leash, is_planar, braces)
            if pose_of(bodies, i) != proposed:
                correction = travel_along(shapes, leg_between(bodies.shape[i], proposed, pose_of(bodies, i)))
                travel[i] += correction
                total += correction
        _note_pose(bodies, allowed, i, travel[i])
    return total, any_stuck


@inlined
def _note_pose(bodies: Bodies, allowed: Floats, i: int, travel: float) -> None:
    position, rotation = pose_of(bodies, i)
    put_vector(allowed, i, _POSITION, position)
    put_quaternion(allowed, i, rotation)
    allowed[i, _TRAVEL] = travel


@kernel(KernelGroup.RESOLVE, allocates=True)
def iterate(
    shapes: Shapes,
    bodies: Bodies,
    pairs: Ints2,
    gaps: Floats1,
    any_static: bool,
    walls: Ints2,
    bounds: Bounds,
    done: int,
    most: int,
) -> tuple[int, float, bool]:
    """Iterate until there is nothing to do, or `most` times, after `done` earlier iterations.

    No pair's clearance may be less than its entry in `gaps`. `walls` is a list from `walls_near`, if
    there is `any_static` subject. Return the number of iterations that moved something, the sum
    of the overlaps that the last one met, and whether any subject is stuck in a wall.
    """
    count = len(bodies.shape)
    is_planar = bounds.is_planar
    # A pair, or an edge, need not be looked at until its subjects have travelled as far as its clearance.
    travel = np.zeros(count)
    due = np.empty(len(pairs))
    edge_due = np.empty(count if has_edges(bounds) else 0)
    for row in range(len(pairs)):
        i, j = unsigned(pairs[row, 0]), unsigned(pairs[row, 1])
        is_free = not bodies.traits[i, STATIC] | bodies.traits[j, STATIC]
        due[row] = gaps[row] - CLEAR if is_free and are_solid(bodies, i, j) else math.inf
    inner = inner_bounds(shapes, bounds)
    for i in range(len(edge_due)):
        edge_due[i] = room_within(inner, vector_at(bodies.positions, i, 0))

    allowed = np.empty((count if any_static else 0, _ALLOWED_COLUMNS))
    braces = np.zeros((len(allowed), BRACE_COLUMNS))
    starts = first_rows(walls, len(allowed))
    for i in range(len(allowed)):
        put_vector(allowed, i, _HOME, vector_at(bodies.positions, i, 0))
        _note_pose(bodies, allowed, i, 0.0)
    for row in range(len(pairs) if any_static else 0):
        i, j = pairs[row, 0], pairs[row, 1]
        if gaps[row] <= BESIDE and one_is_static(bodies, i, j):
            mover = j if bodies.traits[i, STATIC] else i
            allowed[mover, _TRAVEL] = -1.0  # as if it had moved, so that the walls look at it at once
    total, any_stuck = _hold_by_walls(shapes, bodies, walls, starts, is_planar, allowed, travel, braces)

    for index in range(most):
        strength = _strength(done + index)
        if index:
            total = 0.0
        for row in range(len(pairs)):
            i, j = unsigned(pairs[row, 0]), unsigned(pairs[row, 1])
            travelled = travel[i] + travel[j]
            if travelled >= due[row]:
                gap = _solve_pair(shapes, bodies, i, j, is_planar, strength, travel, braces)
                due[row] = travelled + gap - CLEAR
                if gap <= CLEAR:
                    total += SKIN - gap
        for i in range(len(edge_due)):
            if travel[i] >= edge_due[i] and _is_pushed(bodies, i):
                edge_due[i] = travel[i] + CLEAR
                overhang, moved = _keep_on_table(shapes, bodies, i, bounds, braces)
                travel[i] += moved
                total += overhang
        if total == 0.0:
            return index, total, any_stuck
        _, is_stuck = _hold_by_walls(shapes, bodies, walls, starts, is_planar, allowed, travel, braces)
        any_stuck |= is_stuck
    return most, total, any_stuck


@kernel(KernelGroup.RESOLVE, allocates=True)
def overhangs(shapes: Shapes, bodies: Bodies, bounds: Bounds) -> Floats1:
    """Return how far each subject that the solver moves hangs over the table's edge, or 0."""
    depths = np.zeros(len(bodies.shape))
    for i in range(len(depths)):
        if _is_pushed(bodies, i):
            for outward in OUTWARDS:
                room, _ = room_to_edge(shapes, bodies.shape[i], pose_of(bodies, i), outward, bounds, 0.0)
                depths[i] = max(depths[i], -room)
    return depths
