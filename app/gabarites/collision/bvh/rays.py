"""Finds the first triangle of a mesh on a ray, in the table that `ray_nodes` builds.

Row 0 of that table holds the centre and half size of the mesh's box, and row 1 is the root. The other boxes
are measured from that centre. They are tested in single precision, but the triangles in double.
"""

import math

import numpy as np

from gabarites.collision.bvh.nodes import four_triangles, items_of, triangle_at
from gabarites.geometry.triangles import normal_of, ray_to_triangles
from gabarites.geometry.vectors import along, dot, greater, lesser, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined, signed, unsigned
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, choose, lane
from gabarites.kernels.simd_rows import rows_from
from gabarites.kernels.simd_slabs import (
    SLAB_LANES,
    distance_in,
    lowest_bit,
    reciprocals,
    slab_ray,
    slab_test,
)
from gabarites.kernels.stack import stack_ints
from gabarites.kernels.types import Floats, Floats2, Ints, Vector

CENTRE, HALF = 0, 3  # columns of row 0
ROOT = 1
_STACK_SIZE = 528  # fifteen boxes wait at each level, and there are at most 35 levels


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
