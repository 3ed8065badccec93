"""The edges of the table, and the room that a subject has before each of them."""

import math
from typing import NamedTuple

from gabarites.collision.narrow_phase.shapes import shape_support
from gabarites.collision.tables import Pose, Shapes, outer_reach
from gabarites.geometry.vectors import dot, lesser
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.types import Vector

OUTWARDS = (-1.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 0.0, -1.0), (0.0, 0.0, 1.0)  # the normal of each edge


class Bounds(NamedTuple):
    """Where subjects may go. With no table, the width and the depth are infinite."""

    half_width: float
    half_depth: float
    is_planar: bool  # subjects slide and yaw; otherwise they part in 3D, and do not turn


@inlined
def has_edges(bounds: Bounds) -> bool:
    """Return whether there is a table."""
    return bounds.half_width < math.inf


@inlined
def inner_bounds(shapes: Shapes, bounds: Bounds) -> Bounds:
    """Return the bounds within which the origin of any shape keeps it off the edges, however it is turned."""
    reach = 0.0
    for shape in range(len(shapes.rows)):
        reach = max(reach, outer_reach(shapes, shape))
    return Bounds(bounds.half_width - reach, bounds.half_depth - reach, bounds.is_planar)


@inlined
def room_within(bounds: Bounds, position: Vector) -> float:
    """Return how far a point is from the nearest edge, which is negative beyond it."""
    x, _, z = position
    return lesser(bounds.half_width - abs(x), bounds.half_depth - abs(z))


@subroutine
def room_to_edge(
    shapes: Shapes, shape: int, pose: Pose, outward: Vector, bounds: Bounds, within: float
) -> tuple[float, Vector]:
    """Return the room from a shape to an edge, negative for an overhang, and the shape's nearest point.

    `outward` is one of `OUTWARDS`. A room of over `within` may be only a lower bound, and has no point.
    """
    edge = bounds.half_width if outward[0] else bounds.half_depth
    bound = edge - dot(pose.position, outward) - outer_reach(shapes, shape)
    if bound > within:
        return bound, pose.position
    tip = shape_support(shapes, shape, pose, outward)
    return edge - dot(tip, outward), tip
