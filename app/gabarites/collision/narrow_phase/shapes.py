"""The exact approach of two posed shapes.

In compiled code, this is where capsules part ways with the rest.
"""

import math

from gabarites.collision.narrow_phase.capsules import closest_capsules
from gabarites.collision.narrow_phase.contact import Contact, relative_pose
from gabarites.collision.narrow_phase.meshes import mesh_touch
from gabarites.collision.narrow_phase.polytopes import cores_gap, solids_touch, touch_along
from gabarites.collision.tables import (
    AXIS_A,
    AXIS_B,
    AXIS_RADIUS,
    CORE,
    FIRST_PIECE,
    RADIUS,
    SEGMENT,
    Bodies,
    Pose,
    Shapes,
    are_single,
    corner_rows,
    has_solids,
    is_mesh,
    piece_rows,
    pose_of,
    posed_segment,
)
from gabarites.geometry.convex.support import support_point
from gabarites.geometry.segments import closest_points, separating_normal
from gabarites.geometry.vectors import add, along, dot, inverse, length, rotate, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Vector


@inlined
def _segments_touch(
    p: Vector, u: Vector, q: Vector, v: Vector, radii: tuple[float, float], pieces: tuple[int, int]
) -> Contact:
    on_first, on_second = closest_points(subtract(q, p), u, v)
    between = subtract(on_second, on_first)
    distance = length(between)
    normal = separating_normal(between, distance, u, v)
    return Contact(distance, normal, add(p, on_first), radii[0], radii[1], pieces)


@subroutine
def pieces_touch(shapes: Shapes, a: int, first_pose: Pose, b: int, second_pose: Pose) -> Contact:
    pieces = shapes.pieces
    if (pieces[unsigned(a), CORE] != SEGMENT) | (pieces[unsigned(b), CORE] != SEGMENT):
        b_in_a = relative_pose(first_pose, second_pose)
        gap, normal = cores_gap(shapes, a, b, b_in_a, math.inf, True)
        return touch_along(shapes, a, b, first_pose, b_in_a, gap, normal)
    (p, u), (q, v) = posed_segment(shapes, a, first_pose), posed_segment(shapes, b, second_pose)
    return _segments_touch(p, u, q, v, (pieces[unsigned(a), RADIUS], pieces[unsigned(b), RADIUS]), (a, b))


@kernel(KernelGroup.COLLIDE)
def touch_within(
    shapes: Shapes, first: int, first_pose: Pose, second: int, second_pose: Pose, within: float
) -> Contact:
    """The deepest contact of two shapes, or their closest approach; or any gap that is more than `within`."""
    if is_mesh(shapes, first) | is_mesh(shapes, second):
        return mesh_touch(shapes, first, first_pose, second, second_pose, within)
    (a, a_end), (b, b_end) = piece_rows(shapes, first), piece_rows(shapes, second)
    if (a_end - a) * (b_end - b) > 1:
        b_in_a = relative_pose(first_pose, second_pose)
        a, b = closest_capsules(shapes, first, second, b_in_a)
        if has_solids(shapes, first) | has_solids(shapes, second):
            return solids_touch(shapes, first, second, first_pose, b_in_a, (a, b), within)
    return pieces_touch(shapes, a, first_pose, b, second_pose)


@inlined
def shapes_touch(shapes: Shapes, first: int, first_pose: Pose, second: int, second_pose: Pose) -> Contact:
    return touch_within(shapes, first, first_pose, second, second_pose, math.inf)


@inlined
def axes_touch(shapes: Shapes, first: int, a: Pose, second: int, b: Pose) -> Contact:
    """Of the principal-axis capsules, which are never further apart than the shapes."""
    rows, one, other = shapes.rows, unsigned(first), unsigned(second)
    p, q = vector_at(rows, one, AXIS_A), vector_at(rows, other, AXIS_A)
    u = rotate(a[1], subtract(vector_at(rows, one, AXIS_B), p))
    v = rotate(b[1], subtract(vector_at(rows, other, AXIS_B), q))
    p, q = add(a[0], rotate(a[1], p)), add(b[0], rotate(b[1], q))
    pieces = int(rows[one, FIRST_PIECE]), int(rows[other, FIRST_PIECE])
    return _segments_touch(p, u, q, v, (rows[one, AXIS_RADIUS], rows[other, AXIS_RADIUS]), pieces)


@inlined
def bodies_touch(shapes: Shapes, bodies: Bodies, i: int, j: int) -> Contact:
    """`shapes_touch` for hot loops: two single capsules are spared the cost of its calls."""
    first, second = bodies.shape[unsigned(i)], bodies.shape[unsigned(j)]
    if are_single(shapes, first, second):
        return axes_touch(shapes, first, pose_of(bodies, i), second, pose_of(bodies, j))
    return shapes_touch(shapes, first, pose_of(bodies, i), second, pose_of(bodies, j))


@subroutine
def furthest_point(shapes: Shapes, shape: int, pose: Pose, direction: Vector) -> Vector:
    """The point of a shape that lies furthest along a unit direction."""
    local = rotate(inverse(pose[1]), direction)
    furthest, point = -math.inf, local
    first, end = piece_rows(shapes, shape)
    for piece in range(first, end):
        corner = support_point(shapes.corners, corner_rows(shapes, piece), local)
        tip = along(corner, local, shapes.pieces[unsigned(piece), RADIUS])
        if dot(tip, local) > furthest:
            furthest, point = dot(tip, local), tip
    return add(pose[0], rotate(pose[1], point))


@inlined
def room_between(shapes: Shapes, first: int, a: Pose, second: int, b: Pose, direction: Vector) -> float:
    """The thickest slab across a unit direction that fits from the first to the second; negative if none."""
    behind = furthest_point(shapes, second, b, scaled(direction, -1.0))
    return dot(subtract(behind, furthest_point(shapes, first, a, direction)), direction)
