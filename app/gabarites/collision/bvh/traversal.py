"""Walks down a tree, the nearest slot first, and passes over those that are too far to matter.

A walk is a stack of rows: a bound on the distance, a slot, and in a walk down two trees, the other's slot.
Slots are counted through all the nodes.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from gabarites.collision.bvh.build import AXES, CENTRE, CHILD, HALF, OBB
from gabarites.geometry.vectors import (
    Axes,
    absolute,
    add,
    dot,
    from_frame,
    greater,
    in_frame,
    lesser,
    put_vector,
    quaternion_at,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.simd import LANES, as_lanes, bits_of, choose, lane
from gabarites.kernels.types import Floats, Vector

WALK_ROWS, WALK_COLUMNS = 256, 3
_RAY_PAD = 1e-7  # metres round a box, so that rounding loses no ray


class Ground(NamedTuple):
    """What lies wholly below this level along `up` does not count."""

    up: Vector
    level: float


@inlined
def no_ground() -> Ground:
    return Ground((0.0, 1.0, 0.0), -math.inf)


@inlined
def _of_four(nodes: Floats, node: int, field: int) -> Vector:
    return (
        as_lanes(quaternion_at(nodes, node, field * LANES)),
        as_lanes(quaternion_at(nodes, node, (field + 1) * LANES)),
        as_lanes(quaternion_at(nodes, node, (field + 2) * LANES)),
    )


@inlined
def four_cuboids(nodes: Floats, node: int) -> OBB:
    axes = _of_four(nodes, node, AXES), _of_four(nodes, node, AXES + 3), _of_four(nodes, node, AXES + 6)
    return OBB(_of_four(nodes, node, CENTRE), axes, _of_four(nodes, node, HALF))


@inlined
def _field(nodes: Floats, slot: int, field: int) -> float:
    return nodes[unsigned(slot >> 2), unsigned(field * LANES + (slot & 3))]


@inlined
def _of_one(nodes: Floats, slot: int, field: int) -> Vector:
    return _field(nodes, slot, field), _field(nodes, slot, field + 1), _field(nodes, slot, field + 2)


@inlined
def cuboid_at(nodes: Floats, slot: int) -> OBB:
    axes = _of_one(nodes, slot, AXES), _of_one(nodes, slot, AXES + 3), _of_one(nodes, slot, AXES + 6)
    return OBB(_of_one(nodes, slot, CENTRE), axes, _of_one(nodes, slot, HALF))


@inlined
def child_at(nodes: Floats, slot: int) -> int:
    return int(_field(nodes, slot, CHILD))


@inlined
def posed_cuboid(box: OBB, shift: Vector, turn: Axes) -> OBB:
    x, y, z = box.axes
    axes = from_frame(turn, x), from_frame(turn, y), from_frame(turn, z)
    return OBB(add(shift, from_frame(turn, box.centre)), axes, box.half)


@inlined
def _widest(gaps: Vector) -> float:
    return greater(greater(gaps[0], gaps[1]), gaps[2])


@inlined
def _square_beyond(gaps: Vector) -> float:
    beyond = greater(gaps[0], 0.0), greater(gaps[1], 0.0), greater(gaps[2], 0.0)
    return dot(beyond, beyond)


@inlined
def cuboid_gaps(four: OBB, probe: tuple[OBB, Ground]) -> float:
    """In lanes: at most the signed distance between anything in one box and anything in the other.

    Gaps along one box's three axes add as the sides of a diagonal do. The line between the centres is the
    better guide for boxes that are small beside their distance.
    """
    box, ground = probe
    between = subtract(four.centre, box.centre)
    in_four, in_box = absolute(in_frame(four.axes, between)), absolute(in_frame(box.axes, between))
    x, y, z = four.axes
    slants = absolute(in_frame(box.axes, x)), absolute(in_frame(box.axes, y)), absolute(in_frame(box.axes, z))
    own = subtract(subtract(in_four, four.half), in_frame(slants, box.half))
    other = subtract(subtract(in_box, box.half), from_frame(slants, four.half))
    widest, square = greater(_widest(own), _widest(other)), dot(between, between)
    gaps = choose(widest > 0.0, math.sqrt(greater(_square_beyond(own), _square_beyond(other))), widest)
    gaps = greater((square - dot(in_four, four.half) - dot(in_box, box.half)) / math.sqrt(square), gaps)
    if ground.level > -math.inf:
        top = dot(four.centre, ground.up) + dot(absolute(in_frame(four.axes, ground.up)), four.half)
        gaps = choose(top + _RAY_PAD < ground.level, math.inf, gaps)
    return gaps


@inlined
def ray_gaps(four: OBB, ray: tuple[Vector, Vector]) -> float:
    """In lanes: how far along the ray it enters each box."""
    ahead, heading = in_frame(four.axes, subtract(four.centre, ray[0])), in_frame(four.axes, ray[1])
    enters, leaves = as_lanes(0.0), as_lanes(math.inf)
    for k in range(3):
        over = 1.0 / choose(abs(heading[k]) < 1e-30, 1e-30, heading[k])
        middle, half = ahead[k] * over, (four.half[k] + _RAY_PAD) * abs(over)
        enters, leaves = greater(middle - half, enters), lesser(middle + half, leaves)
    return choose(enters <= leaves, enters, math.inf)


@inlined
def start_walk(walk: Floats) -> int:
    put_vector(walk, 0, 0, (-math.inf, 0.0, 0.0))
    return 1


@inlined
def push_near(
    walk: Floats, size: int, nodes: Floats, node: int, gaps: float, within: float, other: int, side: int
) -> int:
    """Those of a node's slots that are nearer than `within`, with the nearest on top.

    `side` is their column.
    """
    is_used = abs(as_lanes(quaternion_at(nodes, node, CHILD * LANES))) > 0.0
    near, bottom = bits_of((gaps < within) & is_used), size
    while near:
        k = (near & -near) >> 1
        k -= k >> 2
        gap, row, near = lane(gaps, k), size, near & (near - 1)
        while row > bottom and walk[unsigned(row - 1), 0] < gap:
            put_vector(walk, row, 0, vector_at(walk, row - 1, 0))
            row -= 1
        at = unsigned(row)
        walk[at, 0], walk[at, unsigned(side)], walk[at, unsigned(3 - side)] = gap, node * LANES + k, other
        size += 1
    return size


@subroutine
def next_leaf(
    nodes: Floats, walk: Floats, size: int, gaps_to: Callable[[OBB, Any], float], probe: Any, within: float
) -> tuple[int, int]:
    """The next leaf that may be nearer to the probe than `within`, or 0; and the new size of the walk."""
    while size:
        size -= 1
        gap, slot, _ = vector_at(walk, size, 0)
        if gap < within:
            child = child_at(nodes, int(slot))
            if child < 0:
                return child, size
            size = push_near(
                walk, size, nodes, child, gaps_to(four_cuboids(nodes, child), probe), within, 0, 1
            )
    return 0, 0
