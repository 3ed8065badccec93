"""Builds the form of a BVH that rays traverse, and finds the first triangle of a mesh on a ray.

Distance queries need tight boxes, but a ray needs few and cheap steps, as in Embree. So each node is merged
into its parent where there is room, which gives nodes of up to sixteen AABBs. These are tested in single
precision, and padded so that their rounding loses no triangle. The triangles are tested in double.

Row 0 of the table holds the centre and half size of the mesh's box, and row 1 is the root. The other boxes
are measured from that centre.
"""

import math
from typing import Annotated

import numpy as np

from gabarites.collision.bvh.nodes import child_at, four_triangles, items_of, triangle_at
from gabarites.collision.bvh.topology import AABB, empty_aabb, union
from gabarites.geometry.triangles import normal_of, ray_to_triangles
from gabarites.geometry.vectors import along, dot, greater, lesser, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined, signed, unsigned
from gabarites.kernels.memory import stack_ints
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, choose, lane, rows_from
from gabarites.kernels.simd_slabs import (
    INTEGER_FIELD,
    SLAB_COLUMNS,
    SLAB_FIELDS,
    SLAB_LANES,
    distance_in,
    lowest_bit,
    reciprocals,
    slab_ray,
    slab_test,
)
from gabarites.kernels.types import Floats, Floats2, Indices2, Ints, Ints2, Singles, Vector

CENTRE, HALF = 0, 3  # columns of row 0
ROOT = 1
_STACK_SIZE = 528  # fifteen boxes wait at each level, and there are at most 35 levels

# Boxes are padded by a share of the mesh's size, which is several times the rounding of the slab test, and
# by some metres for the rounding of the ray itself.
_PAD_SHARE = 1e-6
_LEAST_PAD = 1e-7
_CACHE_LINE = 64  # bytes, which is also the size of a field

# The plan has a row for each node of the BVH, with these columns.
_WIDTH = 0  # the lanes that its slots take, with those of the nodes that are merged into it
_IS_MERGED = 1  # into its parent; or else it has a ray node of its own
_ROW, _FIRST_LANE = 2, 3  # where its slots go

_Fields = Annotated[Singles, 3]  # by ray node, field and lane


@inlined
def _entry(nodes: Floats, origin: Vector, scales: Vector) -> float:
    """Return how far a ray goes before it enters the mesh's box, or infinity. `origin` is from its centre."""
    half = vector_at(nodes, 0, HALF)
    enters = 0.0
    leaves = math.inf
    for axis in range(3):
        middle = -origin[axis] * scales[axis]
        spread = half[axis] * abs(scales[axis])
        enters = greater(middle - spread, enters)
        leaves = lesser(middle + spread, leaves)
    return choose(enters <= leaves, enters, math.inf)


@inlined
def _push_all_but_nearest(stack: Ints, size: int, keys: Ints, hits: int) -> tuple[int, int]:
    """Push the keys of the boxes that were hit, farthest first, but return the nearest; and the new size."""
    bottom = size
    nearest = keys[0, unsigned(lowest_bit(hits))]
    hits &= hits - 1
    while hits:
        other = keys[0, unsigned(lowest_bit(hits))]
        hits &= hits - 1
        farther = max(nearest, other)
        nearest = min(nearest, other)
        place = size
        while place > bottom and stack[0, unsigned(place - 1)] < farther:
            stack[0, unsigned(place)] = stack[0, unsigned(place - 1)]
            place -= 1
        stack[0, unsigned(place)] = farther
        size += 1
    return nearest, size


@inlined
def _facing_normal(corners: Floats, triangle: int, direction: Vector) -> Vector:
    """Return a triangle's unit normal on the side that a ray comes from. A sliver faces the ray."""
    normal = normal_of(triangle_at(corners, triangle))
    if dot(normal, normal) == 0.0:
        return scaled(direction, -1.0)
    return scaled(normal, choose(dot(normal, direction) > 0.0, -1.0, 1.0))


@kernel(KernelGroup.MESHES)
def first_triangle(
    nodes: Floats2, corners: Floats2, origin: Vector, direction: Vector, reach: float
) -> tuple[float, Vector, int]:
    """Return the distance along a ray to the first triangle nearer than `reach`, its normal and its index.

    A miss gives infinity and the index -1. `nodes` are the BVH's `ray_nodes`.
    """
    scales = reciprocals(direction)
    from_centre = subtract(origin, vector_at(nodes, 0, CENTRE))
    # The boxes are tested from where the ray enters the mesh, since single precision would not do from afar.
    skipped = _entry(nodes, from_centre, scales)
    if skipped >= reach:
        return math.inf, direction, -1
    ray = slab_ray(along(from_centre, direction, skipped), scales)
    stack = stack_ints(1, _STACK_SIZE)
    keys = stack_ints(1, SLAB_LANES)
    size = 0
    key = ROOT
    nearest = reach
    left = np.float32(nearest - skipped)
    found = -1
    while True:
        child = signed(np.int32(key))
        if child > 0:
            hits = slab_test(nodes, child, ray, left, keys)
            if hits:
                key, size = _push_all_but_nearest(stack, size, keys, hits)
                continue
        else:
            start, end = items_of(child)
            distances = ray_to_triangles(origin, direction, four_triangles(corners, rows_from(start, end)))
            for k in range(LANES):  # a lane past the end repeats the last triangle, and so never wins
                found = choose(lane(distances, k) < nearest, start + k, found)
                nearest = lesser(lane(distances, k), nearest)
            left = np.float32(nearest - skipped)
        while size and distance_in(stack[0, unsigned(size - 1)]) > left:
            size -= 1
        if not size:
            break
        size -= 1
        key = stack[0, unsigned(size)]
    if found < 0:
        return math.inf, direction, -1
    return nearest, _facing_normal(corners, found, direction), found


def ray_nodes_of(nodes: Floats, corners: Floats) -> Floats:
    """Return the table that `first_triangle` traverses, from the nodes and the corners of a BVH."""
    low = np.array([axis.min() for axis in corners.T])
    high = np.array([axis.max() for axis in corners.T])
    centre = (low + high) / 2
    pad = _PAD_SHARE * (high - low).max() + _LEAST_PAD

    plan = np.zeros((len(nodes), 4), np.int64)
    count = _plan_merges(nodes, plan)
    table = _aligned_table(count)
    fields = table.view(np.float32).reshape(count, SLAB_FIELDS, SLAB_LANES)
    fields[:, 0:INTEGER_FIELD:2] = np.inf  # no ray meets the box of a lane that is left unused
    fields[:, 1:INTEGER_FIELD:2] = -np.inf
    _fill(nodes, corners, plan, tuple(centre), pad, fields, table.view(np.int32))
    table[0, CENTRE : CENTRE + 3] = centre
    table[0, HALF : HALF + 3] = (high - low) / 2 + pad
    return table


def _aligned_table(rows: int) -> Floats:
    """Return a table of zeros in which no field straddles two cache lines."""
    memory = np.zeros(rows * SLAB_COLUMNS + _CACHE_LINE // 8)
    start = -memory.ctypes.data % _CACHE_LINE // 8
    return memory[start : start + rows * SLAB_COLUMNS].reshape(rows, SLAB_COLUMNS)


@inlined
def _lanes_for(plan: Ints2, child: int) -> int:
    """Return how many lanes a slot takes."""
    if child > 0 and plan[child, _IS_MERGED]:
        return plan[child, _WIDTH]
    return 1 if child else 0


@kernel(KernelGroup.MESHES)
def _plan_merges(nodes: Floats2, plan: Ints2) -> int:
    """Write the plan, and return how many rows the table needs.

    It works from the leaves up, so that the many nodes at the bottom are the full ones.
    """
    for node in range(len(nodes) - 1, -1, -1):
        plan[node, _IS_MERGED] = 1
        while True:
            width = 0
            widest = 0
            for slot in range(node * LANES, (node + 1) * LANES):
                child = child_at(nodes, slot)
                width += _lanes_for(plan, child)
                if _lanes_for(plan, child) > _lanes_for(plan, widest):
                    widest = child
            if width <= SLAB_LANES:
                break
            plan[widest, _IS_MERGED] = 0
        plan[node, _WIDTH] = width

    plan[0, _ROW] = ROOT
    count = ROOT + 1
    for node in range(len(nodes)):
        box_lane = plan[node, _FIRST_LANE]
        for slot in range(node * LANES, (node + 1) * LANES):
            child = child_at(nodes, slot)
            if child > 0 and plan[child, _IS_MERGED]:
                plan[child, _ROW] = plan[node, _ROW]
                plan[child, _FIRST_LANE] = box_lane
            elif child > 0:
                plan[child, _ROW] = count
                count += 1
            box_lane += _lanes_for(plan, child)
    return count


@inlined
def _box_of_leaf(corners: Floats, leaf: int, centre: Vector, pad: float) -> AABB:
    start, end = items_of(leaf)
    box = empty_aabb()
    for row in range(3 * start, 3 * end):
        x, y, z = subtract(vector_at(corners, row, 0), centre)
        box = union(box, ((x - pad, y - pad, z - pad), (x + pad, y + pad, z + pad)))
    return box


@inlined
def _box_of_row(fields: _Fields, row: int) -> AABB:
    box = empty_aabb()
    for box_lane in range(SLAB_LANES):
        low = fields[row, 0, box_lane], fields[row, 2, box_lane], fields[row, 4, box_lane]
        high = fields[row, 1, box_lane], fields[row, 3, box_lane], fields[row, 5, box_lane]
        box = union(box, (low, high))
    return box


@kernel(KernelGroup.MESHES)
def _fill(
    nodes: Floats2,
    corners: Floats2,
    plan: Ints2,
    centre: Vector,
    pad: float,
    fields: _Fields,
    words: Indices2,
) -> None:
    """Write the boxes and the children by the plan. `fields` and `words` are two views of the table."""
    for node in range(len(nodes) - 1, -1, -1):  # a child comes after its parent
        row = plan[node, _ROW]
        box_lane = plan[node, _FIRST_LANE]
        for slot in range(node * LANES, (node + 1) * LANES):
            child = child_at(nodes, slot)
            if child < 0 or (child > 0 and not plan[child, _IS_MERGED]):
                target = child if child < 0 else plan[child, _ROW]
                low, high = (
                    _box_of_leaf(corners, child, centre, pad) if child < 0 else _box_of_row(fields, target)
                )
                for axis in range(3):
                    fields[row, 2 * axis, box_lane] = low[axis]
                    fields[row, 2 * axis + 1, box_lane] = high[axis]
                words[row, INTEGER_FIELD * SLAB_LANES + box_lane] = target
            box_lane += _lanes_for(plan, child)
