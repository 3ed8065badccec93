"""The exact approach of two posed shapes."""

import math
from typing import NamedTuple

from gabarites.collision.capsule_sets import closest_capsules
from gabarites.collision.layout import (
    BOX_CENTRE,
    BOX_HALF,
    Bodies,
    Pose,
    Shapes,
    are_single,
    box_turn,
    is_box,
    pieces,
    pose_of,
    posed_segment,
)
from gabarites.compiling import inlined, subroutine, unsigned
from gabarites.geometry.boxes import box_to_box, segment_to_box
from gabarites.geometry.segments import closest_points, separating_normal
from gabarites.geometry.vectors import (
    Vector,
    add,
    along,
    compose,
    dot,
    inverse,
    length,
    rotate,
    scaled,
    subtract,
    vector_at,
)


class Touch(NamedTuple):
    """Between two cores: the axis of a capsule, or a solid box with a radius of zero."""

    distance: float  # negative by the depth where a core is inside a box
    normal: Vector  # from the first to the second
    on_first: Vector
    first_radius: float
    second_radius: float


@inlined
def clearance(touch: Touch) -> float:
    return touch.distance - (touch.first_radius + touch.second_radius)


@inlined
def contact_point(touch: Touch) -> Vector:
    """Halfway between the two surfaces."""
    return along(touch.on_first, touch.normal, touch.first_radius + clearance(touch) / 2)


@inlined
def relative_pose(frame: Pose, pose: Pose) -> Pose:
    back = inverse(frame[1])
    return rotate(back, subtract(pose[0], frame[0])), compose(pose[1], back)


@inlined
def centre_of(shapes: Shapes, shape: int, pose: Pose) -> Vector:
    return add(pose[0], rotate(pose[1], vector_at(shapes.rows, shape, BOX_CENTRE)))


@inlined
def box_pose(shapes: Shapes, shape: int, pose: Pose) -> Pose:
    return centre_of(shapes, shape, pose), compose(box_turn(shapes, shape), pose[1])


@inlined
def segments_touch(p: Vector, u: Vector, first_radius: float, q: Vector, v: Vector, radius: float) -> Touch:
    on_first, on_second = closest_points(subtract(q, p), u, v)
    between = subtract(on_second, on_first)
    distance = length(between)
    return Touch(distance, separating_normal(between, distance, u, v), add(p, on_first), first_radius, radius)


@subroutine
def _box_touch(shapes: Shapes, box: int, pose: Pose, other: int, piece: int, other_pose: Pose) -> Touch:
    frame, half, radius = box_pose(shapes, box, pose), vector_at(shapes.rows, box, BOX_HALF), 0.0
    if piece < 0:
        centre, turn = relative_pose(frame, box_pose(shapes, other, other_pose))
        axes = rotate(turn, (1.0, 0.0, 0.0)), rotate(turn, (0.0, 1.0, 0.0)), rotate(turn, (0.0, 0.0, 1.0))
        distance, normal, point = box_to_box(centre, axes, vector_at(shapes.rows, other, BOX_HALF), half)
    else:
        start, run = posed_segment(shapes, piece, relative_pose(frame, other_pose))
        distance, normal, point = segment_to_box(start, run, half)
        radius = shapes.capsules[piece, 6]
    return Touch(distance, rotate(frame[1], normal), add(frame[0], rotate(frame[1], point)), 0.0, radius)


@subroutine
def pieces_touch(
    shapes: Shapes, first: int, a: int, first_pose: Pose, second: int, b: int, second_pose: Pose
) -> Touch:
    """Of piece `a` of the first shape and piece `b` of the second."""
    if a < 0:
        return _box_touch(shapes, first, first_pose, second, b, second_pose)
    if b < 0:
        touch = _box_touch(shapes, second, second_pose, first, a, first_pose)
        on_axis = along(touch.on_first, touch.normal, touch.distance)
        return Touch(touch.distance, scaled(touch.normal, -1.0), on_axis, touch.second_radius, 0.0)
    (p, u), (q, v) = posed_segment(shapes, a, first_pose), posed_segment(shapes, b, second_pose)
    return segments_touch(p, u, shapes.capsules[a, 6], q, v, shapes.capsules[b, 6])


@subroutine
def shapes_touch(shapes: Shapes, first: int, first_pose: Pose, second: int, second_pose: Pose) -> Touch:
    """The deepest contact of two shapes, or their closest approach."""
    (a_start, a_end), (b_start, b_end) = pieces(shapes, first), pieces(shapes, second)
    closest = a_start, b_start
    if (a_end - a_start) * (b_end - b_start) > 1:
        if is_box(shapes, first) or is_box(shapes, second):
            least = math.inf
            for a in range(a_start, a_end):
                for b in range(b_start, b_end):
                    gap = clearance(pieces_touch(shapes, first, a, first_pose, second, b, second_pose))
                    if gap < least:
                        least, closest = gap, (a, b)
        else:
            closest = closest_capsules(shapes, first, second, relative_pose(first_pose, second_pose))
    return pieces_touch(shapes, first, closest[0], first_pose, second, closest[1], second_pose)


@inlined
def axes_touch(shapes: Shapes, first: int, a: Pose, second: int, b: Pose) -> Touch:
    """Of the principal-axis capsules, which are never further apart than the shapes."""
    rows, one, other = shapes.rows, unsigned(first), unsigned(second)
    p, q = vector_at(rows, one, 0), vector_at(rows, other, 0)
    u = rotate(a[1], subtract(vector_at(rows, one, 3), p))
    v = rotate(b[1], subtract(vector_at(rows, other, 3), q))
    p, q = add(a[0], rotate(a[1], p)), add(b[0], rotate(b[1], q))
    return segments_touch(p, u, rows[one, 6], q, v, rows[other, 6])


@inlined
def bodies_touch(shapes: Shapes, bodies: Bodies, i: int, j: int) -> Touch:
    """`shapes_touch` for hot loops: two single capsules are spared the cost of its calls."""
    first, second = bodies.shape[unsigned(i)], bodies.shape[unsigned(j)]
    if are_single(shapes, first, second):
        return axes_touch(shapes, first, pose_of(bodies, i), second, pose_of(bodies, j))
    return shapes_touch(shapes, first, pose_of(bodies, i), second, pose_of(bodies, j))


@subroutine
def furthest_point(shapes: Shapes, shape: int, pose: Pose, direction: Vector) -> Vector:
    """The point of a shape that lies furthest along a unit direction."""
    if is_box(shapes, shape):
        centre, turn = box_pose(shapes, shape, pose)
        local, half = rotate(inverse(turn), direction), vector_at(shapes.rows, shape, BOX_HALF)
        x, y = math.copysign(half[0], local[0]), math.copysign(half[1], local[1])
        return add(centre, rotate(turn, (x, y, math.copysign(half[2], local[2]))))
    local = rotate(inverse(pose[1]), direction)
    furthest, point = -math.inf, local
    first, end = pieces(shapes, shape)
    for capsule in range(first, end):
        start, run = vector_at(shapes.capsules, capsule, 0), vector_at(shapes.capsules, capsule, 3)
        tip = along(add(start, run) if dot(run, local) > 0.0 else start, local, shapes.capsules[capsule, 6])
        if dot(tip, local) > furthest:
            furthest, point = dot(tip, local), tip
    return add(pose[0], rotate(pose[1], point))


@inlined
def room_between(shapes: Shapes, first: int, a: Pose, second: int, b: Pose, direction: Vector) -> float:
    """The thickest slab across a unit direction that fits from the first to the second; negative if none."""
    behind = furthest_point(shapes, second, b, scaled(direction, -1.0))
    return dot(subtract(behind, furthest_point(shapes, first, a, direction)), direction)
