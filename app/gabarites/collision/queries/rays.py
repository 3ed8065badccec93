"""Casts a ray at the subjects."""

import math

from gabarites.collision.narrow_phase.meshes import ray_to_mesh
from gabarites.collision.narrow_phase.polytopes import cores_gap
from gabarites.collision.tables import (
    BOUND_RADIUS,
    CORE,
    POINT_PIECE,
    RADIUS,
    RUN,
    SEGMENT,
    START,
    Bodies,
    Pose,
    Shapes,
    is_mesh,
    piece_rows,
    pose_of,
)
from gabarites.geometry.convex.support import TOUCHING
from gabarites.geometry.vectors import along, clamp, dot, inverse, length, rotate, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Vector

_MOST_STEPS = 64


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
def _to_solid(
    shapes: Shapes, piece: int, origin: Vector, direction: Vector, reach: float
) -> tuple[float, Vector]:
    """In the piece's own frame. The distance to a convex core is convex along the ray, so Newton's steps
    never pass the hit; and they end on it once they follow the face that is hit."""
    distance, normal, radius = 0.0, scaled(direction, -1.0), shapes.pieces[piece, RADIUS]
    for _ in range(_MOST_STEPS):
        tip = along(origin, direction, distance), (0.0, 0.0, 0.0, 1.0)
        gap, outward = cores_gap(shapes, piece, POINT_PIECE, tip, math.inf, True)
        if gap - radius <= TOUCHING + 1e-15 * distance:
            break
        closing = -dot(outward, direction)
        if closing <= 0.0 or distance > reach:
            return math.inf, normal
        distance, normal = distance + (gap - radius) / closing, outward
    return distance, normal


@subroutine
def _to_bound(table: Floats, row: int, origin: Vector, direction: Vector) -> tuple[float, Vector]:
    start, run = vector_at(table, row, START), vector_at(table, row, RUN)
    return _to_capsule(subtract(origin, start), direction, run, table[row, BOUND_RADIUS])


@subroutine
def ray_to_shape(
    shapes: Shapes, shape: int, pose: Pose, origin: Vector, direction: Vector
) -> tuple[float, Vector]:
    """Along a unit direction: the distance (0 from inside, infinite for a miss) and the normal."""
    (first, end), back = piece_rows(shapes, shape), inverse(pose[1])
    start, heading = rotate(back, subtract(origin, pose[0])), rotate(back, direction)
    if is_mesh(shapes, shape):
        nearest, normal = ray_to_mesh(shapes, shape, start, heading)
        return nearest, rotate(pose[1], normal)
    nearest, normal = math.inf, heading
    for piece in range(first, end):
        distance, outward = _to_bound(shapes.pieces, piece, start, heading)
        if distance < nearest and shapes.pieces[piece, CORE] != SEGMENT:
            distance, outward = _to_solid(shapes, piece, start, heading, nearest)
        if distance < nearest:
            nearest, normal = distance, outward
    return nearest, rotate(pose[1], normal)


@kernel(KernelGroup.QUERY)
def cast_ray(
    shapes: Shapes, bodies: Bodies, axes: Floats2, origin: Vector, direction: Vector, skipped: int
) -> tuple[int, float, Vector]:
    """The first subject along a unit direction, the distance and the normal; infinitely far if none."""
    hit, nearest, normal = -1, math.inf, direction
    for i in range(len(axes)):
        if i != skipped and _to_bound(axes, i, origin, direction)[0] < nearest:
            distance, outward = ray_to_shape(shapes, bodies.shape[i], pose_of(bodies, i), origin, direction)
            if distance < nearest:
                hit, nearest, normal = i, distance, outward
    return hit, nearest, normal
