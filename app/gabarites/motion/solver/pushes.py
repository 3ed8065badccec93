"""The push that would part two overlapping subjects, in 3D or in the plane of the table."""

import math
from typing import NamedTuple

import numpy as np

from gabarites.collision.narrow_phase.contact import Contact, clearance, contact_point
from gabarites.collision.narrow_phase.shapes import pieces_touch, room_between, shapes_touch
from gabarites.collision.tables import (
    AXIS_A,
    AXIS_B,
    PIECE_COUNT,
    Bodies,
    Edges,
    Pose,
    Shapes,
    are_single,
    box_turn,
    centre_of,
    has_solids,
    is_patchwork,
    outer_reach,
    piece_rows,
    pose_of,
)
from gabarites.geometry.vectors import (
    add,
    along,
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
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Vector
from gabarites.motion.solver.depenetration import way_out
from gabarites.motion.tolerances import SKIN

_NUDGE = 1e-8  # too little to add up, where there is no way out

_UPRIGHT = 0.9  # the level part of the normal of a face that is a side, not a top


class Push(NamedTuple):
    """How far the second subject must move from the first, in which direction, and where it acts."""

    amount: float
    direction: Vector
    point: Vector


@inlined
def _axis_of(shapes: Shapes, shape: int, pose: Pose) -> Vector:
    return rotate(
        pose[1], subtract(vector_at(shapes.rows, shape, AXIS_B), vector_at(shapes.rows, shape, AXIS_A))
    )


@kernel(KernelGroup.RESOLVE)
def _part_hulls(shapes: Shapes, first: int, a: Pose, second: int, b: Pose, planar: bool) -> Push:
    """The shortest of a few pushes that each put a plane between the two, whatever is tangled."""
    centres = centre_of(shapes, first, a), centre_of(shapes, second, b)
    u, v, up = _axis_of(shapes, first, a), _axis_of(shapes, second, b), (0.0, 1.0, 0.0)
    turns = box_turn(shapes, first, a), box_turn(shapes, second, b)
    between = subtract(centres[1], centres[0])
    specials = between, cross(u, v), cross(u, up), cross(v, up)
    least, best = math.inf, (1.0, 0.0, 0.0)
    for index in range(10):
        k = index % 3
        face = rotate(turns[index % 2], (1.0 * (k == 0), 1.0 * (k == 1), 1.0 * (k == 2)))
        direction = specials[index] if index < 4 else face
        direction = flattened(direction, planar)
        size = length(direction)
        if size > 1e-9:
            direction = scaled(direction, (-1.0 if dot(direction, between) < 0.0 else 1.0) / size)
            overlap = -room_between(shapes, first, a, second, b, direction)
            if overlap < least:
                least, best = overlap, direction
    # Between the centres, but nearer that of the smaller: the middle of a long wall is far from any contact.
    sizes = outer_reach(shapes, first) ** 4, outer_reach(shapes, second) ** 4
    return Push(least + SKIN, best, along(centres[0], between, sizes[0] / (sizes[0] + sizes[1] + 1e-300)))


@subroutine
def _is_tangled(shapes: Shapes, first: int, a: Pose, second: int, b: Pose, direction: Vector) -> bool:
    """Whether a push that frees the deepest pair of pieces would drive another pair deeper."""
    (a_start, a_end), (b_start, b_end) = piece_rows(shapes, first), piece_rows(shapes, second)
    for a_piece in range(a_start, a_end):
        for b_piece in range(b_start, b_end):
            touch = pieces_touch(shapes, a_piece, a, b_piece, b)
            if clearance(touch) < SKIN and dot(touch.normal, direction) < -0.3:
                return True
    return False


@inlined
def off_patchwork(touch: Contact, planar: bool) -> Push:
    """Only its deepest triangle or piece pushes.

    On the ground a level push cannot undo an upright overlap. A nudge has the walls look for the way out.
    """
    way = flattened(touch.normal, planar)
    level = length(way)
    if level < 1e-3:
        return Push(_NUDGE * (clearance(touch) < -SKIN), (1.0, 0.0, 0.0), contact_point(touch))
    return Push((SKIN - clearance(touch)) / max(level, 0.25), scaled(way, 1.0 / level), contact_point(touch))


@inlined
def push_for(shapes: Shapes, first: int, a: Pose, second: int, b: Pose, touch: Contact, planar: bool) -> Push:
    amount, direction = SKIN - clearance(touch), touch.normal
    count = shapes.rows[unsigned(first), PIECE_COUNT], shapes.rows[unsigned(second), PIECE_COUNT]
    if planar:
        # At their difference in height, the cores need less room than the sum of the radii.
        needed, rise = touch.first_radius + touch.second_radius + SKIN, touch.distance * direction[1]
        room, level = (
            math.sqrt(max(needed * needed - rise * rise, 0.0)),
            math.sqrt(direction[0] ** 2 + direction[2] ** 2),
        )
        any_solids = has_solids(shapes, first) | has_solids(shapes, second)
        if any_solids and touch.distance < 1e-6 and level > _UPRIGHT:
            room = touch.distance * level + amount / level  # a core inside a solid leaves by the nearest side
        elif touch.distance * level < 1e-6:
            # Seen from above the cores cross, so the 3D normal says nothing about the plane.
            push = _part_hulls(shapes, first, a, second, b, planar)
            spare = needed - room if are_single(shapes, first, second) else 0.0
            return Push(max(push.amount - spare, SKIN), push.direction, push.point)
        amount, direction = room - touch.distance * level, (direction[0] / level, 0.0, direction[2] / level)
    if max(count[0], count[1]) > 1:
        # Only a push that is deep, or that points inward, can be fighting another.
        outward = dot(subtract(centre_of(shapes, second, b), centre_of(shapes, first, a)), direction)
        is_suspect = outward < 0.0 or amount > 0.1 * (touch.first_radius + touch.second_radius)
        if is_suspect and _is_tangled(shapes, first, a, second, b, direction):
            return _part_hulls(shapes, first, a, second, b, planar)
    return Push(amount, direction, contact_point(touch))


@kernel(KernelGroup.QUERY, allocates=True)
def separating_move(shapes: Shapes, bodies: Bodies, i: int, j: int, edges: Edges) -> Vector:
    """A move of subject j, with no turn, that leaves it clear of subject i."""
    first, second, a, (position, rotation) = (
        bodies.shape[i],
        bodies.shape[j],
        pose_of(bodies, i),
        pose_of(bodies, j),
    )
    move, b = (0.0, 0.0, 0.0), (position, rotation)
    planar, in_first = edges[0] < math.inf, is_patchwork(shapes, bodies, i)
    collides = clearance(shapes_touch(shapes, first, a, second, b)) <= 0.0
    if collides and (in_first or is_patchwork(shapes, bodies, j)):
        pair = np.empty((1, 2), np.int64)
        pair[0, 0], pair[0, 1] = (j, i) if in_first else (i, j)
        return scaled(way_out(shapes, bodies, pair, edges, SKIN), 1.0 if in_first else -1.0)
    for _ in range(16):
        b = add(position, move), rotation
        touch = shapes_touch(shapes, first, a, second, b)
        if clearance(touch) > 0.0:
            return move
        push = push_for(shapes, first, a, second, b, touch, planar)
        move = add(move, scaled(push.direction, push.amount))
    push = _part_hulls(shapes, first, a, second, (position, rotation), planar)
    return scaled(push.direction, push.amount)
