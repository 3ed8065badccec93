"""Finds the first triangle of a mesh on a ray.

Distance queries need tight boxes, but a ray needs few and cheap steps. So rays get their own form of the BVH,
as in Embree: two levels are merged into nodes of sixteen axis-aligned boxes, in single precision. The boxes
are padded, and triangles are tested in double precision, so the answers lose nothing.

Row 0 of the table holds the centre and half size of the mesh's box, and row 1 is the root. The other boxes
are measured from that centre.
"""

import math

import numpy as np

from gabarites.collision.bvh.nodes import CHILD, first_items_of, four_triangles, items_of, triangle_at
from gabarites.geometry.triangles import normal_of, ray_to_triangles
from gabarites.geometry.vectors import along, dot, greater, lesser, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined, signed, unsigned
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, choose, lane
from gabarites.kernels.simd_rows import rows_from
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
from gabarites.kernels.stack import stack_ints
from gabarites.kernels.types import Floats, Floats2, Indices, Ints, Vector

_CENTRE, _HALF = 0, 3  # columns of row 0
_ROOT = 1
# Boxes are padded by a share of the mesh's size, which is several times the rounding of the slab test, and
# by some metres for the rounding of the ray itself.
_PAD_SHARE = 1e-6
_LEAST_PAD = 1e-7
_STACK_SIZE = 320  # fifteen boxes wait at each level, and there are at most eighteen levels


def ray_nodes_of(nodes: Floats, corners: Floats) -> Floats:
    """Return the table that `first_triangle` traverses, from the nodes and the corners of a BVH."""
    levels = _merged_levels(nodes[:, CHILD * LANES :].astype(np.int32))
    children = np.concatenate([np.zeros((_ROOT, SLAB_LANES), np.int32), *levels])
    leaves, lows, highs = _leaf_boxes(children, corners)
    low, high = lows.min(axis=1), highs.max(axis=1)
    centre = (low + high) / 2
    pad = _PAD_SHARE * (high - low).max() + _LEAST_PAD

    table = np.empty((len(children), SLAB_COLUMNS))
    fields = table.view(np.float32).reshape(-1, SLAB_FIELDS, SLAB_LANES)
    fields[:, INTEGER_FIELD].view(np.int32)[:] = children
    sides = (lows - (centre[:, None] + pad), highs - (centre[:, None] - pad))
    for side, (extreme, nothing) in enumerate([(np.min, np.inf), (np.max, -np.inf)]):
        coordinates = fields[:, side:INTEGER_FIELD:2]  # by node, axis and lane
        coordinates[:] = nothing
        coordinates[leaves[0], :, leaves[1]] = sides[side].T
        end = len(children)
        for level in reversed(levels):
            start = end - len(level)
            rows, lanes = np.nonzero(level > 0)
            coordinates[start + rows, :, lanes] = extreme(coordinates[end : end + len(rows)], axis=2)
            end = start
    table[0, _CENTRE : _CENTRE + 3] = centre
    table[0, _HALF : _HALF + 3] = (high - low) / 2 + pad
    return table


def _merged_levels(children: Indices) -> list[Indices]:
    """Return the sixteen children of each merged node, level by level, given the four of each BVH node.

    Nodes are numbered on from `_ROOT`, in the order returned.
    """
    levels = []
    next_node = _ROOT + 1
    parents = np.array([max(children[0, 0], 0)])  # node 0 is passed over, unless it holds the only leaf
    while len(parents):
        own = children[parents]
        merged = np.where(own[..., None] > 0, children[np.maximum(own, 0)], 0)
        merged[own < 0, 0] = own[own < 0]
        is_node = merged > 0
        parents = merged[is_node]
        merged[is_node] = np.arange(next_node, next_node + len(parents))
        next_node += len(parents)
        levels.append(merged.reshape(-1, SLAB_LANES))
    return levels


def _leaf_boxes(children: Indices, corners: Floats) -> tuple[tuple[Ints, Ints], Floats, Floats]:
    """Return the rows and lanes of the leaves, and the (3, N) low and high corners of their boxes."""
    rows, lanes = np.nonzero(children < 0)
    first_triangles = first_items_of(children[rows, lanes])
    order = np.argsort(first_triangles)
    first_corners = 3 * first_triangles[order]
    lows = np.array([np.minimum.reduceat(axis, first_corners) for axis in corners.T])
    highs = np.array([np.maximum.reduceat(axis, first_corners) for axis in corners.T])
    return (rows[order], lanes[order]), lows, highs


@inlined
def _entry(nodes: Floats, origin: Vector, scales: Vector) -> float:
    """Return how far a ray goes before it enters the mesh's box, or infinity. `origin` is from its centre."""
    half = vector_at(nodes, 0, _HALF)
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
    from_centre = subtract(origin, vector_at(nodes, 0, _CENTRE))
    # The boxes are tested from where the ray enters the mesh, since single precision would not do from afar.
    skipped = _entry(nodes, from_centre, scales)
    if skipped >= reach:
        return math.inf, direction, -1
    ray = slab_ray(along(from_centre, direction, skipped), scales)
    stack = stack_ints(1, _STACK_SIZE)
    keys = stack_ints(1, SLAB_LANES)
    size = 0
    key = _ROOT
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
