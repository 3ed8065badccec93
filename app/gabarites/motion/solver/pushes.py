"""Finds the push that would part two overlapping subjects, in 3D or in the plane of the table."""

import math
from typing import NamedTuple

import numpy as np

from gabarites.collision.narrow_phase.contact import Contact, clearance, contact_point
from gabarites.collision.narrow_phase.shapes import (
    bodies_contact,
    contact_within,
    pieces_contact,
    separation_along,
)
from gabarites.collision.tables import (
    AXIS_A,
    AXIS_B,
    PIECE_COUNT,
    STATIC,
    UP,
    ZERO,
    Bodies,
    Pose,
    Shapes,
    are_single,
    box_turn,
    centre_of,
    has_solids,
    is_scenery,
    outer_reach,
    piece_rows,
    pose_of,
    wheel_count,
)
from gabarites.geometry.vectors import (
    add,
    along,
    axes_of,
    cross,
    dot,
    flattened,
    length,
    rotate,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.registry import KernelGroup, kernel, prepare
from gabarites.kernels.types import Vector
from gabarites.motion.bounds import Bounds
from gabarites.motion.tolerances import SKIN
from gabarites.motion.walls.depenetration import way_out

_SIDE = 0.9  # a face whose normal has a longer level part than this is a side, and not a top
_CORES_MEET = 1e-6  # metres, under which the direction between two cores means nothing
_NO_DIRECTION = 1e-9
_OPPOSED = -0.3  # the cosine under which two contacts work against each other
_DEEP = 0.1  # of the two radii; a shallower push that points outwards cannot be tangled
_SIZE_WEIGHT = 4  # the power that keeps the point of a push well inside the smaller of two unlike shapes
_MOST_PUSHES = 16


class Push(NamedTuple):
    """How far the second subject must move from the first, in which direction, and where the push acts."""

    amount: float
    direction: Vector
    point: Vector


@inlined
def _axis_of(shapes: Shapes, shape: int, pose: Pose) -> Vector:
    run = subtract(vector_at(shapes.rows, shape, AXIS_B), vector_at(shapes.rows, shape, AXIS_A))
    return rotate(pose.rotation, run)


@kernel(KernelGroup.RESOLVE)
def _push_by_sat(shapes: Shapes, first: int, a: Pose, second: int, b: Pose, is_planar: bool) -> Push:
    """Return the shortest push along some separating axes (SAT), which parts even tangled shapes."""
    centre = centre_of(shapes, first, a)
    between = subtract(centre_of(shapes, second, b), centre)
    u, v = _axis_of(shapes, first, a), _axis_of(shapes, second, b)
    a_x, a_y, a_z = axes_of(box_turn(shapes, first, a))
    b_x, b_y, b_z = axes_of(box_turn(shapes, second, b))
    least = math.inf
    best = 1.0, 0.0, 0.0
    for candidate in between, cross(u, v), cross(u, UP), cross(v, UP), a_y, b_z, a_x, b_y, a_z, b_x:
        direction = flattened(candidate, is_planar)
        size = length(direction)
        if size > _NO_DIRECTION:
            direction = scaled(direction, (-1.0 if dot(direction, between) < 0.0 else 1.0) / size)
            overlap = -separation_along(shapes, first, a, second, b, direction)
            if overlap < least:
                least = overlap
                best = direction
    first_weight = outer_reach(shapes, first) ** _SIZE_WEIGHT
    total_weight = first_weight + outer_reach(shapes, second) ** _SIZE_WEIGHT
    return Push(
        least + SKIN, best, along(centre, between, first_weight / total_weight if total_weight else 0.0)
    )


@subroutine
def _is_tangled(shapes: Shapes, first: int, a: Pose, second: int, b: Pose, direction: Vector) -> bool:
    """Return whether a push that frees the deepest pair of pieces would drive another pair deeper."""
    a_start, a_end = piece_rows(shapes, first)
    b_start, b_end = piece_rows(shapes, second)
    for a_piece in range(a_start, a_end):
        for b_piece in range(b_start, b_end):
            contact = pieces_contact(shapes, a_piece, a, b_piece, b, SKIN, True)
            if clearance(contact) < SKIN and dot(contact.normal, direction) < _OPPOSED:
                return True
    return False


@inlined
def push_for(
    shapes: Shapes, first: int, a: Pose, second: int, b: Pose, contact: Contact, is_planar: bool
) -> Push:
    """Return the push that undoes the deepest contact of two shapes, and leaves them a skin apart."""
    amount = SKIN - clearance(contact)
    direction = contact.normal
    radii = contact.first_radius + contact.second_radius
    if is_planar:
        # At their difference in height, the cores need less room than the sum of the radii.
        x, y, z = direction
        rise = contact.distance * y
        room = math.sqrt(max((radii + SKIN) * (radii + SKIN) - rise * rise, 0.0))
        level = math.sqrt(x * x + z * z)
        any_solids = has_solids(shapes, first) | has_solids(shapes, second)
        if any_solids and contact.distance < _CORES_MEET and level > _SIDE:
            room = contact.distance * level + amount / level  # a core in a solid leaves by the nearest side
        elif contact.distance * level < _CORES_MEET:
            # Seen from above the cores cross, so the 3D normal says nothing about the plane.
            push = _push_by_sat(shapes, first, a, second, b, is_planar)
            spare = radii + SKIN - room if are_single(shapes, first, second) else 0.0
            return Push(max(push.amount - spare, SKIN), push.direction, push.point)
        amount = room - contact.distance * level
        direction = x / level, 0.0, z / level
    if max(shapes.rows[unsigned(first), PIECE_COUNT], shapes.rows[unsigned(second), PIECE_COUNT]) > 1:
        outward = dot(subtract(centre_of(shapes, second, b), centre_of(shapes, first, a)), direction)
        may_be_tangled = outward < 0.0 or amount > _DEEP * radii
        if may_be_tangled and _is_tangled(shapes, first, a, second, b, direction):
            return _push_by_sat(shapes, first, a, second, b, is_planar)
    return Push(amount, direction, contact_point(contact))


def separating_move(shapes: Shapes, bodies: Bodies, i: int, j: int, bounds: Bounds) -> Vector:
    """Return a move of subject j, with no turn, that leaves it clear of subject i."""
    if bodies.traits[[i, j], STATIC].any():
        prepare(KernelGroup.WALLS)
    return _separating_move(shapes, bodies, i, j, bounds)


@inlined
def _is_concave_wall(shapes: Shapes, bodies: Bodies, i: int) -> bool:
    """Return whether a subject is scenery or a wall of several pieces, which may lie all round another."""
    shape = bodies.shape[i]
    has_parts = shapes.rows[shape, PIECE_COUNT] > 1 and wheel_count(shapes, shape) == 0
    return is_scenery(shapes, shape) or (has_parts and bodies.traits[i, STATIC] != 0)


@kernel(KernelGroup.QUERY, allocates=True)
def _separating_move(shapes: Shapes, bodies: Bodies, i: int, j: int, bounds: Bounds) -> Vector:
    if clearance(bodies_contact(shapes, bodies, i, j, SKIN)) > 0.0:
        return ZERO
    for subject, wall, sign in (j, i, 1.0), (i, j, -1.0):
        if _is_concave_wall(shapes, bodies, wall):
            walls = np.empty((1, 2), np.int64)
            walls[0, 0], walls[0, 1] = subject, wall
            return scaled(way_out(shapes, bodies, walls, bounds), sign)
    first, second = bodies.shape[i], bodies.shape[j]
    a, b = pose_of(bodies, i), pose_of(bodies, j)
    move = ZERO
    for _ in range(_MOST_PUSHES):
        moved = Pose(add(b.position, move), b.rotation)
        contact = contact_within(shapes, first, a, second, moved, SKIN)
        if clearance(contact) > 0.0:
            return move
        push = push_for(shapes, first, a, second, moved, contact, bounds.is_planar)
        move = along(move, push.direction, push.amount)
    push = _push_by_sat(shapes, first, a, second, b, bounds.is_planar)
    return scaled(push.direction, push.amount)
