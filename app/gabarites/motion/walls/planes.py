"""Collects a subject's contact planes with all the walls near it.

Each plane separates one convex piece of the subject from one convex piece or triangle of a wall. So a
subject that keeps every piece on its side of its planes crosses no wall. Planes that are not yet touched
are collected too, as speculative contacts.
"""

import math

from gabarites.collision.bvh.nodes import items_of, triangle_at
from gabarites.collision.bvh.traversal import STACK_COLUMNS, STACK_ROWS, next_leaf, obb_gaps, start_traversal
from gabarites.collision.narrow_phase.contact import clearance
from gabarites.collision.narrow_phase.floor import (
    DEEPEST_WHEEL,
    LEVEL,
    OBSTACLES,
    floor_under,
    is_floor,
    is_level,
    is_overhead,
)
from gabarites.collision.narrow_phase.seams import is_on_a_seam, triangle_contact
from gabarites.collision.narrow_phase.shapes import gaps_to, piece_support, pieces_contact, posed_four
from gabarites.collision.queries.rays import ray_to_shape
from gabarites.collision.tables import (
    CORE_CENTRE,
    CORE_TURN,
    RADIUS,
    UP,
    ZERO,
    Bodies,
    Pose,
    Shapes,
    are_solid,
    bvh_of,
    is_scenery,
    may_collide,
    piece_rows,
    pose_of,
    posed_box,
    posed_point,
    relative_pose,
    tread_of,
    wheel_count,
)
from gabarites.geometry.vectors import add, along, dot, inverse, put_vector, rotate, scaled, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.memory import stack_floats
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, lane
from gabarites.kernels.types import Floats, Floats2, Ints, Vector
from gabarites.motion.tolerances import WHEEL_SINK
from gabarites.motion.walls.lists import SUBJECT, WALL

# Columns of the table of planes.
NORMAL = 0  # from the wall towards the subject
OFFSET = 3  # of the plane along its normal
GAP = 4  # at the pose for which it was collected
PART = 5  # the row of the subject's piece, or ~k for the bottom of its wheel k
IS_FLOOR = 6  # it holds the subject up, and never pushes it aside
PLANE_COLUMNS = 7
MOST_PLANES = 192

_SAME = 1e-9  # in a normal's cosine and in metres: the tiles of one wall give one plane
_DOWN = 0.0, -1.0, 0.0


@subroutine
def nearest_point(shapes: Shapes, shape: int, part: int, pose: Pose, normal: Vector) -> Vector:
    """Return the point of a piece or a wheel that is furthest behind a plane with this normal."""
    if part < 0:
        return tread_of(shapes, shape, ~part, pose)
    inwards = rotate(inverse(pose.rotation), scaled(normal, -1.0))
    return posed_point(pose, piece_support(shapes, part, inwards))


@subroutine
def _add_plane(
    shapes: Shapes,
    shape: int,
    part: int,
    pose: Pose,
    normal: Vector,
    gap: float,
    is_floor: bool,
    planes: Floats,
    count: int,
) -> int:
    """Add a plane unless it is there already or the table is full, and return the new count."""
    for row in range(count):
        is_parallel = dot(vector_at(planes, row, NORMAL), normal) > 1.0 - _SAME
        if planes[row, PART] == part and is_parallel and planes[row, GAP] < gap + _SAME:
            return count
    if count == MOST_PLANES:
        return count
    put_vector(planes, count, NORMAL, normal)
    planes[count, OFFSET] = dot(nearest_point(shapes, shape, part, pose, normal), normal) - gap
    planes[count, GAP] = gap
    planes[count, PART] = part
    planes[count, IS_FLOOR] = is_floor
    return count + 1


@inlined
def _planes_of_pieces(
    shapes: Shapes, wall: int, frame: Pose, shape: int, pose: Pose, reach: float, planes: Floats, count: int
) -> int:
    wall_start, wall_end = piece_rows(shapes, wall)
    start, end = piece_rows(shapes, shape)
    in_wall = relative_pose(frame, pose)
    for base in range(start, end, LANES):
        four = posed_four(shapes, base, end, in_wall)
        for wall_piece in range(wall_start, wall_end):
            bounds = gaps_to(shapes, wall_piece, four)
            for piece in range(base, min(base + LANES, end)):
                if lane(bounds, piece - base) >= reach:
                    continue
                contact = pieces_contact(shapes, wall_piece, frame, piece, pose, reach, True)
                gap = clearance(contact)
                if gap < reach:
                    count = _add_plane(shapes, shape, piece, pose, contact.normal, gap, False, planes, count)
    return count


@kernel(KernelGroup.SCENERY)
def _planes_of_triangles(
    shapes: Shapes,
    mesh: int,
    frame: Pose,
    shape: int,
    pose: Pose,
    reach: float,
    is_planar: bool,
    planes: Floats2,
    count: int,
) -> int:
    """Add the planes of scenery's obstacles. To a planar subject, any level face beneath it is floor."""
    nodes, corners = bvh_of(shapes, mesh)
    floor = floor_under(shapes, mesh, frame, shape, pose, OBSTACLES)
    stack = stack_floats(STACK_ROWS, STACK_COLUMNS)
    first, end = piece_rows(shapes, shape)
    for piece in range(first, end):
        probe = posed_box(shapes.pieces, piece, CORE_CENTRE, CORE_TURN, floor.pose), floor.ground
        size = start_traversal(stack)
        while size:
            leaf, size = next_leaf(nodes, stack, size, obb_gaps, probe, reach + shapes.pieces[piece, RADIUS])
            if not leaf:
                break
            start, stop = items_of(leaf)
            for triangle in range(start, stop):
                face = triangle_at(corners, triangle)
                if is_floor(shapes, floor, face):
                    continue
                contact = triangle_contact(shapes, mesh, triangle, piece, floor.pose, floor.centre, reach)
                gap = clearance(contact)
                if gap < reach and (contact.distance < 0.0 or not is_on_a_seam(shapes, mesh, contact)):
                    normal = rotate(frame.rotation, contact.normal)
                    is_upright = abs(dot(normal, UP)) >= LEVEL
                    is_flat = is_planar and is_upright and is_level(floor, face)
                    holds_up = is_flat and not is_overhead(floor, face)
                    count = _add_plane(shapes, shape, piece, pose, normal, gap, holds_up, planes, count)
    return count


@kernel(KernelGroup.SCENERY)
def _planes_of_wheels(
    shapes: Shapes,
    mesh: int,
    frame: Pose,
    shape: int,
    pose: Pose,
    shift: Vector,
    reach: float,
    is_planar: bool,
    planes: Floats2,
    count: int,
) -> int:
    """Add the plane of the floor under each wheel, both where it is and where `shift` would take it."""
    sink = WHEEL_SINK if is_planar else 0.0
    for wheel in range(wheel_count(shapes, shape)):
        tread = tread_of(shapes, shape, wheel, pose)
        for offset, height in (ZERO, DEEPEST_WHEEL), (shift, DEEPEST_WHEEL + reach):
            origin = along(add(tread, offset), UP, height)
            distance, normal = ray_to_shape(shapes, mesh, frame, origin, _DOWN, height + reach)
            if distance < math.inf and dot(normal, UP) >= LEVEL:
                gap = dot(tread, normal) - dot(along(origin, _DOWN, distance + sink), normal)
                count = _add_plane(shapes, shape, ~wheel, pose, normal, gap, True, planes, count)
    return count


@subroutine
def collect_planes(
    shapes: Shapes,
    bodies: Bodies,
    walls: Ints,
    pose: Pose,
    shift: Vector,
    reach: float,
    is_planar: bool,
    planes: Floats,
) -> int:
    """Write the planes within reach of a subject at a pose, and count them. `walls` are its part of a list.

    `shift` is where it means to go. Unless that is zero, the floor under its wheels gives planes too.
    """
    count = 0
    for row in range(len(walls)):
        i, j = walls[row, SUBJECT], walls[row, WALL]
        if not (are_solid(bodies, i, j) and may_collide(shapes, bodies, i, j)):
            continue
        shape, wall = bodies.shape[i], bodies.shape[j]
        frame = pose_of(bodies, j)
        if not is_scenery(shapes, wall):
            count = _planes_of_pieces(shapes, wall, frame, shape, pose, reach, planes, count)
            continue
        count = _planes_of_triangles(shapes, wall, frame, shape, pose, reach, is_planar, planes, count)
        if shift != ZERO:
            count = _planes_of_wheels(
                shapes, wall, frame, shape, pose, shift, reach, is_planar, planes, count
            )
    return count
