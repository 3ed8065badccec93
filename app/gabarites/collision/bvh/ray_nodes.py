"""Builds the form of a BVH that rays traverse: nodes of up to sixteen single-precision AABBs.

Distance queries need tight boxes, but a ray needs few and cheap steps, as in Embree. So each node is merged
into its parent where there is room. The boxes are padded, so their rounding loses no triangle.
"""

from typing import Annotated

import numpy as np

from gabarites.collision.bvh.nodes import child_at, items_of
from gabarites.collision.bvh.rays import CENTRE, HALF, ROOT
from gabarites.collision.bvh.topology import AABB, empty_aabb, union
from gabarites.geometry.vectors import subtract, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES
from gabarites.kernels.simd_slabs import INTEGER_FIELD, SLAB_COLUMNS, SLAB_FIELDS, SLAB_LANES
from gabarites.kernels.types import Floats, Floats2, Indices2, Ints2, Singles, Vector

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
        lane = plan[node, _FIRST_LANE]
        for slot in range(node * LANES, (node + 1) * LANES):
            child = child_at(nodes, slot)
            if child > 0 and plan[child, _IS_MERGED]:
                plan[child, _ROW] = plan[node, _ROW]
                plan[child, _FIRST_LANE] = lane
            elif child > 0:
                plan[child, _ROW] = count
                count += 1
            lane += _lanes_for(plan, child)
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
    for lane in range(SLAB_LANES):
        low = fields[row, 0, lane], fields[row, 2, lane], fields[row, 4, lane]
        high = fields[row, 1, lane], fields[row, 3, lane], fields[row, 5, lane]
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
        lane = plan[node, _FIRST_LANE]
        for slot in range(node * LANES, (node + 1) * LANES):
            child = child_at(nodes, slot)
            if child < 0 or (child > 0 and not plan[child, _IS_MERGED]):
                target = child if child < 0 else plan[child, _ROW]
                low, high = (
                    _box_of_leaf(corners, child, centre, pad) if child < 0 else _box_of_row(fields, target)
                )
                for axis in range(3):
                    fields[row, 2 * axis, lane] = low[axis]
                    fields[row, 2 * axis + 1, lane] = high[axis]
                words[row, INTEGER_FIELD * SLAB_LANES + lane] = target
            lane += _lanes_for(plan, child)
