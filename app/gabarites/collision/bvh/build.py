"""Builds a BVH of oriented boxes over the triangles of a mesh.

Triangles are split by the binned surface area heuristic (SAH) of Wald, "On fast Construction of SAH-based
Bounding Volume Hierarchies", 2007.
"""

import math
from typing import NamedTuple

import numpy as np

from gabarites.collision.bvh.nodes import BVH, NODE_COLUMNS, OBB, put_obb, triangle_at
from gabarites.collision.bvh.rays import ray_nodes_of
from gabarites.collision.bvh.topology import AABB, empty_aabb, grow_tree, room_for_nodes, union
from gabarites.geometry.vectors import (
    Axes,
    add,
    along,
    cross,
    dot,
    from_frame,
    in_frame,
    length,
    put_vector,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.memory import stack_floats
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES
from gabarites.kernels.types import Floats, Floats2, Indices1, Vector

# The table of bins has this many rows for each axis. A row holds the AABB and the count of its triangles.
_BINS = 8
_BIN_ROWS = 3 * _BINS
_LOW, _HIGH, _COUNT = 0, 3, 6
_BIN_COLUMNS = 7

_WORLD_AXES = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
# A box is costed as if it had some girth, or thin ones would all be free. These are shares of its size.
_AREA_GIRTH = 1e-3
_VOLUME_GIRTH = 0.05
_LEAST_SINE = 1e-3  # an edge that is nearer than this to the mean normal gives no axis across it


class _Triangles(NamedTuple):
    """The triangles, which the build reorders, and where each came from."""

    corners: Floats2
    order: Indices1


def build_bvh(triangles: Floats) -> BVH:
    """Return a BVH over (N, 3, 3) corners, where N is at least 1. It keeps that array, and reorders it."""
    corners = triangles.reshape(-1, 3)
    order = np.arange(len(triangles), dtype=np.int32)
    nodes = room_for_nodes(len(triangles), LANES)
    count = _grow(nodes, _Triangles(corners, order))
    nodes.resize((count, NODE_COLUMNS), refcheck=False)
    return BVH(nodes, corners, order, ray_nodes_of(nodes, corners))


@inlined
def _aabb_of(triangles: _Triangles, triangle: int) -> AABB:
    a, b, c = triangle_at(triangles.corners, triangle)
    return union(union((a, a), (b, b)), (c, c))


@inlined
def _doubled_centre(box: AABB) -> Vector:
    """Return twice a box's centre, which sorts boxes as well as the centre does."""
    return add(box[0], box[1])


@inlined
def _bin_of(box: AABB, axis: int, centres: AABB) -> int:
    """Return a box's bin along an axis, where the bins divide the range of all the doubled `centres`."""
    low, high = centres[0][axis], centres[1][axis]
    bins_per_metre = (_BINS - 0.01) / (high - low + 1e-100)  # the highest stays in the last bin
    return int((_doubled_centre(box)[axis] - low) * bins_per_metre)


@inlined
def _bin_aabb(bins: Floats, row: int) -> AABB:
    return vector_at(bins, row, _LOW), vector_at(bins, row, _HIGH)


@inlined
def _put_bin(bins: Floats, row: int, box: AABB, count: float) -> None:
    put_vector(bins, row, _LOW, box[0])
    put_vector(bins, row, _HIGH, box[1])
    bins[row, _COUNT] = count


@inlined
def _sah_cost(box: AABB, count: float) -> float:
    """Return the cost of one side of a split: its triangles times its area. An empty side is ruled out."""
    if not count:
        return math.inf
    x, y, z = subtract(box[1], box[0])
    return count * (x * y + y * z + z * x + _AREA_GIRTH * (x + y + z) ** 2)


@subroutine
def _cheapest_split(bins: Floats) -> tuple[int, int]:
    """Return the axis of the split with the least SAH cost, and the first bin on its upper side."""
    lower_costs = stack_floats(1, _BINS)
    least = math.inf
    split = 0, 0
    for axis in range(3):
        box = empty_aabb()
        count = 0.0
        for first_upper in range(1, _BINS):
            row = axis * _BINS + first_upper - 1
            box = union(box, _bin_aabb(bins, row))
            count += bins[row, _COUNT]
            lower_costs[0, first_upper] = _sah_cost(box, count)
        box = empty_aabb()
        count = 0.0
        for first_upper in range(_BINS - 1, 0, -1):
            row = axis * _BINS + first_upper
            box = union(box, _bin_aabb(bins, row))
            count += bins[row, _COUNT]
            cost = _sah_cost(box, count) + lower_costs[0, first_upper]
            if cost < least:
                least = cost
                split = axis, first_upper
    return split


@inlined
def _swap(triangles: _Triangles, i: int, j: int) -> None:
    corners, order = triangles
    order[i], order[j] = order[j], order[i]
    for k in range(3):
        corner = vector_at(corners, 3 * j + k, 0)
        put_vector(corners, 3 * j + k, 0, vector_at(corners, 3 * i + k, 0))
        put_vector(corners, 3 * i + k, 0, corner)


@subroutine
def _sah_split(triangles: _Triangles, start: int, end: int) -> int:
    """Reorder a range of triangles into the two sides of its cheapest split, and return where they meet."""
    centres = empty_aabb()
    for triangle in range(start, end):
        centre = _doubled_centre(_aabb_of(triangles, triangle))
        centres = union(centres, (centre, centre))
    bins = stack_floats(_BIN_ROWS, _BIN_COLUMNS)
    for row in range(_BIN_ROWS):
        _put_bin(bins, row, empty_aabb(), 0.0)
    for triangle in range(start, end):
        box = _aabb_of(triangles, triangle)
        for axis in range(3):
            row = axis * _BINS + _bin_of(box, axis, centres)
            _put_bin(bins, row, union(box, _bin_aabb(bins, row)), bins[row, _COUNT] + 1.0)
    axis, first_upper = _cheapest_split(bins)
    middle = start
    for triangle in range(start, end):
        if _bin_of(_aabb_of(triangles, triangle), axis, centres) < first_upper:
            _swap(triangles, triangle, middle)
            middle += 1
    return middle


@inlined
def _middle_edge(u: Vector, v: Vector, w: Vector) -> Vector:
    """Return the one of three edges that is neither the longest nor the shortest."""
    longer, shorter = (u, v) if dot(u, u) > dot(v, v) else (v, u)
    if dot(w, w) > dot(longer, longer):
        return longer
    return shorter if dot(shorter, shorter) > dot(w, w) else w


@subroutine
def _fitted_axes(corners: Floats, start: int, end: int) -> Axes:
    """Return axes for a range of triangles: their mean normal, and across it an edge of the largest.

    That is not its longest edge, which in half of a quad is the diagonal.
    """
    normal = 0.0, 0.0, 0.0
    edge = 1.0, 0.0, 0.0
    largest = 0.0
    for triangle in range(start, end):
        a, b, c = triangle_at(corners, triangle)
        u, v, w = subtract(b, a), subtract(c, b), subtract(a, c)
        area = cross(u, v)
        normal = along(normal, area, -1.0 if dot(area, normal) < 0.0 else 1.0)
        if dot(area, area) > largest:
            largest = dot(area, area)
            edge = _middle_edge(u, v, w)
    z = scaled(normal, 1.0 / length(normal))
    y = cross(z, edge)
    if not length(y) > _LEAST_SINE * length(edge):  # also if no triangle has an area, and it is NaN
        return _WORLD_AXES
    y = scaled(y, 1.0 / length(y))
    return cross(y, z), y, z


@subroutine
def _obb_on_axes(corners: Floats, start: int, end: int, axes: Axes) -> OBB:
    """Return the smallest box with these axes around a range of triangles."""
    origin = vector_at(corners, 3 * start, 0)  # keeps the precision of a mesh that is far from zero
    box = empty_aabb()
    for row in range(unsigned(3 * start), unsigned(3 * end)):
        corner = in_frame(axes, subtract(vector_at(corners, row, 0), origin))
        box = union(box, (corner, corner))
    low, high = box
    centre = add(origin, from_frame(axes, scaled(add(low, high), 0.5)))
    return OBB(centre, axes, scaled(subtract(high, low), 0.5))


@inlined
def fitted_obb(corners: Floats, start: int, end: int) -> OBB:
    """Return a box around a range of triangles, on axes that follow them."""
    return _obb_on_axes(corners, start, end, _fitted_axes(corners, start, end))


@inlined
def _padded_volume(box: OBB) -> float:
    x, y, z = box.half
    girth = _VOLUME_GIRTH * (x + y + z)
    return (x + girth) * (y + girth) * (z + girth)


@subroutine
def _put_tightest_obb(nodes: Floats, slot: int, triangles: _Triangles, start: int, end: int) -> None:
    """Give a slot the smaller of two boxes around its triangles: on the mesh's axes, or on their own."""
    corners = triangles.corners
    aligned = _obb_on_axes(corners, start, end, _WORLD_AXES)
    fitted = fitted_obb(corners, start, end)
    put_obb(nodes, slot, fitted if _padded_volume(fitted) < _padded_volume(aligned) else aligned)


@kernel(KernelGroup.MESHES)
def _grow(nodes: Floats2, triangles: _Triangles) -> int:
    """Write the nodes of the BVH, and return how many there are."""
    return grow_tree(nodes, triangles, len(triangles.order), LANES, _sah_split, _put_tightest_obb)
