"""Casts a ray at the subjects."""

import math

from gabarites.collision.layout import BOX_HALF, Bodies, Shapes, pieces, pose_of, posed_segment
from gabarites.collision.narrow_phase import box_pose
from gabarites.compiling import inlined, kernel, subroutine
from gabarites.geometry.vectors import (
    Floats,
    Vector,
    along,
    clamp,
    dot,
    inverse,
    length,
    rotate,
    scaled,
    subtract,
    vector_at,
)


@inlined
def _to_ball(origin: Vector, direction: Vector, radius: float) -> float:
    """Works from the point of closest approach, which keeps its precision from far away."""
    speed = dot(direction, direction)
    closest = -dot(origin, direction) / speed
    miss = along(origin, direction, closest)
    room = radius * radius - dot(miss, miss)
    return closest - math.sqrt(room / speed) if room >= 0.0 and closest >= 0.0 else math.inf


@inlined
def _off_axis(point: Vector, run: Vector) -> Vector:
    return along(point, run, -clamp(dot(point, run) / dot(run, run), 0.0, 1.0))


@subroutine
def _to_capsule(origin: Vector, direction: Vector, run: Vector, radius: float) -> tuple[float, Vector]:
    """The distance and normal, for a capsule that starts at zero."""
    if length(_off_axis(origin, run)) <= radius:
        return 0.0, scaled(direction, -1.0)
    distance = min(_to_ball(origin, direction, radius), _to_ball(subtract(origin, run), direction, radius))
    # Seen along its axis, the cylinder is a ball.
    start, rate = dot(origin, run) / dot(run, run), dot(direction, run) / dot(run, run)
    side = _to_ball(along(origin, run, -start), along(direction, run, -rate), radius)
    if side >= 0.0 and 0.0 <= start + rate * side <= 1.0:
        distance = min(distance, side)
    outward = _off_axis(along(origin, direction, distance), run)
    size = length(outward)
    return distance, (scaled(outward, 1.0 / size) if size > 0.0 else scaled(direction, -1.0))


@subroutine
def _to_box(origin: Vector, direction: Vector, half: Vector) -> tuple[float, Vector]:
    enter, leave, normal = 0.0, math.inf, scaled(direction, -1.0)
    for k in range(3):
        if direction[k] == 0.0:
            leave = leave if abs(origin[k]) <= half[k] else -1.0
            continue
        side = -math.copysign(1.0, direction[k])
        near = (side * half[k] - origin[k]) / direction[k]
        leave = min(leave, (-side * half[k] - origin[k]) / direction[k])
        if near > enter:
            enter, normal = near, (side * (k == 0), side * (k == 1), side * (k == 2))
    return (enter if enter <= leave else math.inf), normal


@kernel
def cast_ray(
    shapes: Shapes, bodies: Bodies, axes: Floats, start_point: Floats, heading: Floats, skipped: int
) -> tuple[int, float, Vector]:
    """The first subject along a unit direction, the distance and the normal; infinitely far if none."""
    origin, direction = (start_point[0], start_point[1], start_point[2]), (heading[0], heading[1], heading[2])
    hit, nearest, normal = -1, math.inf, direction
    for i in range(len(axes)):
        from_axis = subtract(origin, vector_at(axes, i, 0))
        if i == skipped or _to_capsule(from_axis, direction, vector_at(axes, i, 3), axes[i, 6])[0] >= nearest:
            continue
        first, end = pieces(shapes, bodies.shape[i])
        for piece in range(first, end):
            if piece < 0:
                centre, turn = box_pose(shapes, bodies.shape[i], pose_of(bodies, i))
                back, half = inverse(turn), vector_at(shapes.rows, bodies.shape[i], BOX_HALF)
                distance, outward = _to_box(
                    rotate(back, subtract(origin, centre)), rotate(back, direction), half
                )
                outward = rotate(turn, outward)
            else:
                start, run = posed_segment(shapes, piece, pose_of(bodies, i))
                distance, outward = _to_capsule(
                    subtract(origin, start), direction, run, shapes.capsules[piece, 6]
                )
            if distance < nearest:
                hit, nearest, normal = i, distance, outward
    return hit, nearest, normal
