"""Searches for the way out for a subject that was put so deep among walls that their planes conflict.

It tries straight moves all round, and takes the shortest that ends clear and takes the subject's centre
through no wall. `walls` are one subject's part of a list.
"""

import math

from gabarites.collision.narrow_phase.contact import Contact, clearance
from gabarites.collision.narrow_phase.floor import OBSTACLES, SIDES, SIDES_AND_CEILINGS
from gabarites.collision.narrow_phase.meshes import mesh_contact
from gabarites.collision.narrow_phase.shapes import approach_within
from gabarites.collision.queries.rays import ray_to_shape
from gabarites.collision.tables import (
    BOX_HALF,
    OUTER_REACH,
    ROUNDING,
    UP,
    ZERO,
    Bodies,
    Pose,
    Shapes,
    are_solid,
    centre_of,
    is_scenery,
    may_collide,
    outer_reach,
    pose_of,
)
from gabarites.geometry.vectors import add, along, dot, flattened, length, put_vector, scaled, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Ints, Ints2, Vector
from gabarites.motion.bounds import OUTWARDS, Bounds, has_edges, room_to_edge
from gabarites.motion.tolerances import SKIN
from gabarites.motion.walls.lists import SUBJECT, WALL, IgnoredRows, first_rows, walls_near

_LONGEST_WAY = 3  # times the subject's reach
_LEVEL_HEADINGS = 32
# The search along a heading takes ever longer strides, and then halves the last to about a millimetre.
_FIRST_STRIDE = 0.02
_STRIDE_GROWTH = 1.25
_HALVINGS = 10
# Two faces nearer each other than this share of the subject's width are the sides of one wall or pillar.
_SOLID = 0.75
_UNDER_AN_EDGE = 0.005  # metres: a ray at the very height of a kerb's edge could pass over it


def free_stuck(shapes: Shapes, bodies: Bodies, bounds: Bounds, ignored_rows: IgnoredRows) -> bool:
    """Move each subject that is in a wall by its way out, if it has one. Return whether any moved."""
    longest = _LONGEST_WAY * shapes.rows[bodies.shape, OUTER_REACH]
    return _free_stuck(shapes, bodies, walls_near(shapes, bodies, ignored_rows, longest), bounds)


@kernel(KernelGroup.WALLS, allocates=True)
def _free_stuck(shapes: Shapes, bodies: Bodies, walls: Ints2, bounds: Bounds) -> bool:
    starts = first_rows(walls, len(bodies.shape))
    any_moved = False
    for i in range(len(bodies.shape)):
        if starts[i] < starts[i + 1]:
            own_walls = walls[starts[i] : starts[i + 1]]
            move = way_out(shapes, bodies, own_walls, bounds)
            if move == ZERO and has_edges(bounds):  # the solver can mend an overhang, but not this
                move = way_out(shapes, bodies, own_walls, Bounds(math.inf, math.inf, bounds.is_planar))
            put_vector(bodies.positions, i, 0, add(vector_at(bodies.positions, i, 0), move))
            any_moved |= move != ZERO
    return any_moved


@inlined
def _is_obstacle(shapes: Shapes, bodies: Bodies, walls: Ints, row: int) -> bool:
    i, j = walls[row, SUBJECT], walls[row, WALL]
    return are_solid(bodies, i, j) and may_collide(shapes, bodies, i, j)


@subroutine
def deepest_contact(
    shapes: Shapes, bodies: Bodies, walls: Ints, pose: Pose, wanted: int, wants_depth: bool
) -> Contact:
    """Return the deepest contact from any wall to the subject at a pose. A gap of `SKIN` stands for none."""
    deepest = Contact(SKIN, UP, pose.position, 0.0, 0.0, (0, 0))
    for row in range(len(walls)):
        if not _is_obstacle(shapes, bodies, walls, row):
            continue
        shape, wall = bodies.shape[walls[row, SUBJECT]], bodies.shape[walls[row, WALL]]
        frame = pose_of(bodies, walls[row, WALL])
        if is_scenery(shapes, wall):
            contact = mesh_contact(shapes, wall, frame, shape, pose, SKIN, wants_depth, wanted)
        else:
            contact = approach_within(shapes, wall, frame, shape, pose, SKIN, wants_depth)
        if clearance(contact) < clearance(deepest):
            deepest = contact
    return deepest


@inlined
def _is_clear(shapes: Shapes, bodies: Bodies, walls: Ints, move: Vector, wanted: int) -> bool:
    position, rotation = pose_of(bodies, walls[0, SUBJECT])
    moved = Pose(add(position, move), rotation)
    return clearance(deepest_contact(shapes, bodies, walls, moved, wanted, False)) >= SKIN


@subroutine
def _first_clear(
    shapes: Shapes, bodies: Bodies, walls: Ints, heading: Vector, most: float, wanted: int
) -> float:
    """Return how far along a heading the subject comes clear, or infinity if it does not by `most`."""
    near = 0.0
    far = min(_FIRST_STRIDE, most)
    while not _is_clear(shapes, bodies, walls, scaled(heading, far), wanted):
        if far >= most:
            return math.inf
        near = far
        far = min(_STRIDE_GROWTH * far + _FIRST_STRIDE, most)
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        if _is_clear(shapes, bodies, walls, scaled(heading, middle), wanted):
            far = middle
        else:
            near = middle
    return far


@subroutine
def _room_along(
    shapes: Shapes, bodies: Bodies, walls: Ints, origin: Vector, heading: Vector, beyond: float
) -> float:
    """Return how far a point may go before it enters a wall. The triangles of scenery count from `beyond`.

    A point inside a piece may leave it in any direction.
    """
    room = math.inf
    for row in range(len(walls)):
        if _is_obstacle(shapes, bodies, walls, row):
            wall = bodies.shape[walls[row, WALL]]
            frame = pose_of(bodies, walls[row, WALL])
            start = beyond if is_scenery(shapes, wall) else 0.0
            distance, _ = ray_to_shape(shapes, wall, frame, along(origin, heading, start), heading, math.inf)
            if distance > 0.0:
                room = min(room, start + distance)
    return room


@inlined
def _heading_count(is_planar: bool) -> int:
    return 2 + _LEVEL_HEADINGS + (0 if is_planar else 2)


@subroutine
def _heading(index: int, normal: Vector, is_planar: bool) -> Vector:
    """Return a direction to try: first both ways along the normal, then all round, and last up and down."""
    sign = -1.0 if index % 2 else 1.0
    way = flattened(normal, is_planar)
    if index < 2 and length(way) > ROUNDING:
        return scaled(way, sign / length(way))
    if index >= 2 + _LEVEL_HEADINGS:
        return scaled(UP, sign)
    angle = 2 * math.pi * index / _LEVEL_HEADINGS
    return math.cos(angle), 0.0, math.sin(angle)


@subroutine
def _thickness_around(
    shapes: Shapes, bodies: Bodies, walls: Ints, origin: Vector, normal: Vector, is_planar: bool
) -> float:
    """Return how far it is across the wall or pillar of scenery that a point is inside, or 0 if it is not."""
    half_width, _, half_length = vector_at(shapes.rows, bodies.shape[walls[0, SUBJECT]], BOX_HALF)
    thickness = 0.0
    for index in range(_heading_count(is_planar)):
        heading = _heading(index, normal, is_planar)
        across = _room_along(shapes, bodies, walls, origin, heading, 0.0)
        across += _room_along(shapes, bodies, walls, origin, scaled(heading, -1.0), 0.0)
        if across < _SOLID * 2 * min(half_width, half_length):
            thickness = max(thickness, across + ROUNDING)
    return thickness


@kernel(KernelGroup.WALLS)
def way_out(shapes: Shapes, bodies: Bodies, walls: Ints2, bounds: Bounds) -> Vector:
    """Return the shortest straight move that leaves a subject clear of its walls, or zero if there is none.

    A planar subject is not moved out of a floor. If it cannot get out from under a ceiling, it still leaves
    the walls.
    """
    if not bounds.is_planar:
        return _way_clear_of(shapes, bodies, walls, bounds, OBSTACLES)
    move = _way_clear_of(shapes, bodies, walls, bounds, SIDES_AND_CEILINGS)
    if move == ZERO and _has_scenery(shapes, bodies, walls):
        return _way_clear_of(shapes, bodies, walls, bounds, SIDES)
    return move


@inlined
def _has_scenery(shapes: Shapes, bodies: Bodies, walls: Ints) -> bool:
    for row in range(len(walls)):  # noqa: SIM110 (numba compiles no generators)
        if is_scenery(shapes, bodies.shape[walls[row, WALL]]):
            return True
    return False


@subroutine
def _way_clear_of(shapes: Shapes, bodies: Bodies, walls: Ints, bounds: Bounds, wanted: int) -> Vector:
    """Return `way_out` for the wanted triangles of scenery, and all other walls.

    A planar subject stays on its side of a kerb, since the point under its centre at the height of the
    contact may cross no wall either.
    """
    shape = bodies.shape[walls[0, SUBJECT]]
    pose = pose_of(bodies, walls[0, SUBJECT])
    contact = deepest_contact(shapes, bodies, walls, pose, wanted, True)
    if clearance(contact) > 0.0:
        return ZERO
    centre = centre_of(shapes, shape, pose)
    height = min(contact.on_first[1] - _UNDER_AN_EDGE, centre[1])
    low = (centre[0], height, centre[2]) if bounds.is_planar else centre
    thickness = _thickness_around(shapes, bodies, walls, centre, contact.normal, bounds.is_planar)
    low_thickness = _thickness_around(shapes, bodies, walls, low, contact.normal, bounds.is_planar)

    shortest = _LONGEST_WAY * outer_reach(shapes, shape)
    move = ZERO
    for index in range(_heading_count(bounds.is_planar)):
        heading = _heading(index, contact.normal, bounds.is_planar)
        # The centre stops short, since a sloping ceiling that it touched would no longer be above it.
        most = min(shortest, _room_along(shapes, bodies, walls, centre, heading, thickness + ROUNDING) - SKIN)
        most = min(most, _room_along(shapes, bodies, walls, low, heading, low_thickness + ROUNDING))
        for outward in OUTWARDS:
            if dot(heading, outward) > ROUNDING:
                room, _ = room_to_edge(shapes, shape, pose, outward, bounds, most)
                most = min(most, max(room, 0.0) / dot(heading, outward))
        distance = _first_clear(shapes, bodies, walls, heading, most, wanted)
        if distance < shortest:
            shortest = distance
            move = scaled(heading, distance)
    return move
