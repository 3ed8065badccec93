"""Traverses a BVH, the nearest slot first, and passes over the slots that are too far away to matter.

The caller keeps the traversal's stack, so that it can lower its limit after each leaf. A row of the stack
holds a lower bound on a slot's distance, that slot, and, where two BVHs are traversed together, the other's.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from gabarites.collision.bvh.nodes import OBB, child_at, four_obbs, used_slots
from gabarites.geometry.vectors import (
    absolute,
    dot,
    from_frame,
    greater,
    in_frame,
    lesser,
    put_vector,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.simd import LANES, as_lanes, bits_of, choose, lane
from gabarites.kernels.simd_slabs import lowest_bit
from gabarites.kernels.types import Floats, Vector

# Three slots wait at each level of each of two BVHs, which are at most 35 levels deep.
STACK_ROWS, STACK_COLUMNS = 256, 3
BOUND, SLOT, OTHER_SLOT = range(STACK_COLUMNS)

_PAD = 1e-7  # metres around a box, so that rounding loses no hit
# A smaller part of a ray's direction is raised to this, to keep clear of 0 times infinity.
_LEAST_PART = 1e-30


class Ground(NamedTuple):
    """A plane, as its normal and its height along that. Whatever lies wholly below it is ignored."""

    up: Vector
    level: float


@inlined
def no_ground() -> Ground:
    """Return the plane that nothing lies below."""
    return Ground((0.0, 1.0, 0.0), -math.inf)


@inlined
def _widest(gaps: Vector) -> float:
    return greater(greater(gaps[0], gaps[1]), gaps[2])


@inlined
def _squared_diagonal(gaps: Vector) -> float:
    """Return the squared distance that gaps along three perpendicular axes add up to."""
    apart = greater(gaps[0], 0.0), greater(gaps[1], 0.0), greater(gaps[2], 0.0)
    return dot(apart, apart)


@inlined
def obb_gaps(four: OBB, probe: tuple[OBB, Ground]) -> float:
    """Return, in lanes, a lower bound on the signed distance from each of four boxes to the probe's box.

    It is the best of three: the gaps along the axes of one box, those along the axes of the other, and the
    gap along the line between their centres, which suits boxes that are far apart for their size.
    """
    box, ground = probe
    between = subtract(four.centre, box.centre)
    in_four = absolute(in_frame(four.axes, between))
    in_box = absolute(in_frame(box.axes, between))
    x, y, z = four.axes
    cosines = (
        absolute(in_frame(box.axes, x)),
        absolute(in_frame(box.axes, y)),
        absolute(in_frame(box.axes, z)),
    )
    along_four = subtract(subtract(in_four, four.half), in_frame(cosines, box.half))
    along_box = subtract(subtract(in_box, box.half), from_frame(cosines, four.half))

    widest = greater(_widest(along_four), _widest(along_box))
    diagonal = math.sqrt(greater(_squared_diagonal(along_four), _squared_diagonal(along_box)))
    gaps = choose(widest > 0.0, diagonal, widest)
    square = dot(between, between)
    along_centres = (square - dot(in_four, four.half) - dot(in_box, box.half)) / math.sqrt(square)
    gaps = greater(along_centres, gaps)  # it is NaN for equal centres, which `greater` passes over
    if ground.level > -math.inf:
        top = dot(four.centre, ground.up) + dot(absolute(in_frame(four.axes, ground.up)), four.half)
        gaps = choose(top + _PAD < ground.level, math.inf, gaps)
    return gaps


@inlined
def ray_entries(four: OBB, ray: tuple[Vector, Vector]) -> float:
    """Return, in lanes, how far a ray goes before it enters each of four boxes, or infinity for a miss."""
    origin, direction = ray
    ahead = in_frame(four.axes, subtract(four.centre, origin))
    heading = in_frame(four.axes, direction)
    enters = as_lanes(0.0)
    leaves = as_lanes(math.inf)
    for k in range(3):
        scale = 1.0 / choose(abs(heading[k]) < _LEAST_PART, _LEAST_PART, heading[k])
        middle = ahead[k] * scale
        spread = (four.half[k] + _PAD) * abs(scale)
        enters = greater(middle - spread, enters)
        leaves = lesser(middle + spread, leaves)
    return choose(enters <= leaves, enters, math.inf)


@inlined
def start_traversal(stack: Floats) -> int:
    """Put the root on a stack, and return the stack's size."""
    put_vector(stack, 0, 0, (-math.inf, 0.0, 0.0))
    return 1


@inlined
def push_near(
    stack: Floats, size: int, nodes: Floats, node: int, bounds: float, within: float, other: int, column: int
) -> int:
    """Push a node's slots whose bounds are below `within`, the nearest last, and return the stack's size.

    They go in this `column`, which is SLOT or OTHER_SLOT, and `other` goes in the remaining one.
    """
    near = bits_of((bounds < within) & used_slots(nodes, node))
    bottom = size
    while near:
        k = lowest_bit(near)
        near &= near - 1
        bound = lane(bounds, k)
        row = size
        while row > bottom and stack[unsigned(row - 1), BOUND] < bound:
            put_vector(stack, row, 0, vector_at(stack, row - 1, 0))
            row -= 1
        stack[unsigned(row), BOUND] = bound
        stack[unsigned(row), unsigned(column)] = node * LANES + k
        stack[unsigned(row), unsigned(SLOT + OTHER_SLOT - column)] = other
        size += 1
    return size


@subroutine
def next_leaf(
    nodes: Floats, stack: Floats, size: int, bounds_to: Callable[[OBB, Any], float], probe: Any, within: float
) -> tuple[int, int]:
    """Return the next leaf that may be nearer to a probe than `within`, or 0; and the stack's new size.

    `bounds_to(four_boxes, probe)` gives lower bounds on the distance, as `obb_gaps` and `ray_entries` do.
    """
    while size:
        size -= 1
        bound, slot, _ = vector_at(stack, size, 0)
        if bound < within:
            child = child_at(nodes, int(slot))
            if child < 0:
                return child, size
            bounds = bounds_to(four_obbs(nodes, child), probe)
            size = push_near(stack, size, nodes, child, bounds, within, 0, SLOT)
    return 0, 0
