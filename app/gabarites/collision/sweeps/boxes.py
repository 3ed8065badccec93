"""A lower bound on the gap between oriented boxes for the whole of a span of time."""

import math

from gabarites.collision.bvh.nodes import OBB
from gabarites.geometry.vectors import Axes, absolute, add, from_frame, greater, in_frame, lesser, subtract
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.simd import as_lanes, choose
from gabarites.kernels.types import Vector

Ends = tuple[OBB, OBB]  # a box at the start of a span, and at its end


@inlined
def _extents(axes: Axes, box: OBB) -> Vector:
    """Return how far a box reaches from its centre along each of three axes."""
    x, y, z = box.axes
    cosines = absolute(in_frame(axes, x)), absolute(in_frame(axes, y)), absolute(in_frame(axes, z))
    return from_frame(cosines, box.half)


@inlined
def _offsets_and_extents(axes: Axes, four: OBB, box: OBB) -> tuple[Vector, Vector]:
    return in_frame(axes, subtract(box.centre, four.centre)), add(_extents(axes, four), _extents(axes, box))


@inlined
def _gaps_on_axes(axes: Axes, four: Ends, box: Ends) -> float:
    """Return the distance that the gaps add up to which stay open from start to end along these axes."""
    first_offsets, first_extents = _offsets_and_extents(axes, four[0], box[0])
    last_offsets, last_extents = _offsets_and_extents(axes, four[1], box[1])
    widest = as_lanes(-math.inf)
    square = as_lanes(0.0)
    for k in range(3):
        ahead = lesser(first_offsets[k] - first_extents[k], last_offsets[k] - last_extents[k])
        behind = 0.0 - greater(first_offsets[k] + first_extents[k], last_offsets[k] + last_extents[k])
        gap = greater(ahead, behind)
        widest = greater(gap, widest)
        square = square + choose(gap > 0.0, gap * gap, 0.0)
    return choose(widest > 0.0, math.sqrt(square), widest)


@subroutine
def swept_obb_gaps(four: Ends, box: Ends) -> float:
    """Return, in lanes, a lower bound on the gap from each of four boxes to another while all move.

    It holds if every point moves evenly in a straight line, so the caller subtracts the sagitta of a turn.
    """
    return greater(_gaps_on_axes(four[0].axes, four, box), _gaps_on_axes(box[0].axes, four, box))
