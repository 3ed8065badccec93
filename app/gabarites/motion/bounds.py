"""The edges of the table, and the room that a subject has before each of them."""

import math
from typing import NamedTuple

from gabarites.collision.narrow_phase.shapes import shape_support
from gabarites.collision.tables import Pose, Shapes, outer_reach
from gabarites.geometry.vectors import dot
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
def least_room(shapes: Shapes, shape: int, position: Vector, bounds: Bounds) -> float:
    """Return a lower bound on the room from a shape to the nearest edge, however it is turned."""
    x, _, z = position
    return min(bounds.half_width - abs(x), bounds.half_depth - abs(z)) - outer_reach(shapes, shape)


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
