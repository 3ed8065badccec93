"""Finds where a ray first meets one posed shape: its capsules, its solids or its triangles.

Directions are of unit length. A hit is a distance and the normal there. The distance is 0 for a ray that
starts inside a piece, and infinite for a miss.
"""

import math

from gabarites.collision.narrow_phase.floor import ray_to_mesh
from gabarites.collision.narrow_phase.polytopes import cores_gap
from gabarites.collision.tables import (
    BOUND_RADIUS,
    CORE,
    NO_TURN,
    POINT_PIECE,
    RADIUS,
    RUN,
    SEGMENT,
    START,
    Pose,
    Shapes,
    is_mesh,
    piece_rows,
)
from gabarites.geometry.convex.support import TOUCHING
from gabarites.geometry.vectors import along, clamp, dot, inverse, length, rotate, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Vector

_MOST_STEPS = 64
_ROUNDING_PER_METRE = 1e-15  # of a point that far along a ray


@inlined
def _to_ball(origin: Vector, direction: Vector, radius: float) -> float:
    """Return how many times `direction` it is from the origin to a ball around zero, or infinity.

    It works back from the closest approach, which keeps its precision from far away.
    """
    square = dot(direction, direction)
    closest = -dot(origin, direction) / square
    miss = along(origin, direction, closest)
    room = radius * radius - dot(miss, miss)
    return closest - math.sqrt(room / square) if room >= 0.0 and closest >= 0.0 else math.inf


@inlined
def _off_segment(point: Vector, run: Vector) -> Vector:
    """Return the vector to a point from the nearest point of the segment between zero and `run`."""
    return along(point, run, -clamp(dot(point, run) / dot(run, run), 0.0, 1.0))


@subroutine
def _to_capsule(origin: Vector, direction: Vector, run: Vector, radius: float) -> tuple[float, Vector]:
    """Return the hit on the capsule around the segment between zero and `run`."""
    if length(_off_segment(origin, run)) <= radius:
        return 0.0, scaled(direction, -1.0)
    distance = min(_to_ball(origin, direction, radius), _to_ball(subtract(origin, run), direction, radius))
    # Seen along its axis, the cylinder is a ball. `start` and `rate` are in shares of the axis.
    start = dot(origin, run) / dot(run, run)
    rate = dot(direction, run) / dot(run, run)
    to_side = _to_ball(along(origin, run, -start), along(direction, run, -rate), radius)
    if to_side >= 0.0 and 0.0 <= start + rate * to_side <= 1.0:
        distance = min(distance, to_side)
    outward = _off_segment(along(origin, direction, distance), run)
    size = length(outward)
    return distance, (scaled(outward, 1.0 / size) if size > 0.0 else scaled(direction, -1.0))


@subroutine
def _to_solid(
    shapes: Shapes, piece: int, origin: Vector, direction: Vector, reach: float
) -> tuple[float, Vector]:
    """Return the hit on a box or a hull, by Newton's method on the GJK distance from the ray's tip.

    That distance is convex along the ray, so no step passes the hit, and a step that follows the face which
    is hit ends on it.
    """
    radius = shapes.pieces[piece, RADIUS]
    distance = 0.0
    normal = scaled(direction, -1.0)
    for _ in range(_MOST_STEPS):
        tip = Pose(along(origin, direction, distance), NO_TURN)
        gap, outward = cores_gap(shapes, piece, POINT_PIECE, tip, math.inf, True)
        if gap - radius <= TOUCHING + _ROUNDING_PER_METRE * distance:
            break
        closing = -dot(outward, direction)
        if closing <= 0.0 or distance > reach:
            return math.inf, normal
        distance += (gap - radius) / closing
        normal = outward
    return distance, normal


@subroutine
def _to_pieces(
    shapes: Shapes, shape: int, origin: Vector, direction: Vector, reach: float
) -> tuple[float, Vector]:
    """Return the first hit on a shape's pieces. A solid is tried only if the capsule around it is hit."""
    pieces = shapes.pieces
    nearest = reach
    normal = direction
    first, end = piece_rows(shapes, shape)
    for piece in range(first, end):
        from_start = subtract(origin, vector_at(pieces, piece, START))
        run = vector_at(pieces, piece, RUN)
        distance, outward = _to_capsule(from_start, direction, run, pieces[piece, BOUND_RADIUS])
        if distance < nearest and pieces[piece, CORE] != SEGMENT:
            distance, outward = _to_solid(shapes, piece, origin, direction, nearest)
        if distance < nearest:
            nearest = distance
            normal = outward
    return (nearest if nearest < reach else math.inf), normal


@kernel(KernelGroup.QUERY)
def _to_posed_shape(
    shapes: Shapes, shape: int, pose: Pose, origin: Vector, direction: Vector, reach: float
) -> tuple[float, Vector]:
    """Return the hit on any shape, by taking the ray into that shape's frame."""
    position, rotation = pose
    start = rotate(inverse(rotation), subtract(origin, position))
    heading = rotate(inverse(rotation), direction)
    if is_mesh(shapes, shape):
        distance, normal = ray_to_mesh(shapes, shape, start, heading, reach)
    else:
        distance, normal = _to_pieces(shapes, shape, start, heading, reach)
    return distance, rotate(rotation, normal)


@inlined
def ray_to_shape(
    shapes: Shapes, shape: int, pose: Pose, origin: Vector, direction: Vector, reach: float
) -> tuple[float, Vector]:
    """Return a ray's first hit on a posed shape that is nearer than `reach`. The normal faces the ray."""
    # Scenery is seldom turned, and a sixth of a ray's time would go into turning it there and back.
    if is_mesh(shapes, shape) and pose.rotation == NO_TURN:
        return ray_to_mesh(shapes, shape, subtract(origin, pose.position), direction, reach)
    return _to_posed_shape(shapes, shape, pose, origin, direction, reach)
