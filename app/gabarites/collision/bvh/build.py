"""Builds a tree of oriented boxes over triangles, or over the boxes of subjects.

A node is a row with four slots side by side, so that one load brings the same number of all four into lanes.
"""

import math
from typing import NamedTuple

import numpy as np

from gabarites.geometry.vectors import (
    Axes,
    add,
    along,
    cross,
    dot,
    from_frame,
    greater,
    in_frame,
    length,
    lesser,
    put_vector,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES
from gabarites.kernels.stack import stack_floats, stack_ints
from gabarites.kernels.types import Floats, Floats2, Indices1, Ints, Vector

# Fields of a slot, each LANES columns wide. Node 0 has one slot, which holds the whole.
CENTRE, AXES, HALF, CHILD = 0, 3, 12, 15
NODE_COLUMNS = 16 * LANES
# A child is a later node; 0 for none; or for a leaf, less than 0: see `items_of`.

_BINS = 8
_MOST_WAITING = 256
# Below this level items are halved as they lie, which bounds the depth, and so the room that a walk needs.
_DEEPEST = 20


class BVH(NamedTuple):
    nodes: Floats2
    corners: Floats2  # of each item in turn, in the order of the leaves
    order: Indices1  # where each item came from


class OBB(NamedTuple):
    centre: Vector
    axes: Axes
    half: Vector


class _Items(NamedTuple):
    corners: Floats
    order: Indices1
    each: int  # corners


def build_bvh(items: Floats, most_in_leaf: int) -> BVH:
    """Of (N, K, 3) corners, N at least 1, whose array it takes over. Each item's first three span a face."""
    corners, order = items.reshape(-1, 3), np.arange(len(items), dtype=np.int32)
    # The rows that are not needed are never touched, and so take no memory.
    nodes = np.empty((len(items) // min(most_in_leaf, 3) + 2, NODE_COLUMNS))
    nodes.resize((_grow(BVH(nodes, corners, order), most_in_leaf), NODE_COLUMNS), refcheck=False)
    return BVH(nodes, corners, order)


@inlined
def items_of(child: int) -> tuple[int, int]:
    """The first of a leaf's items, and the end."""
    return ~child >> 2, (~child >> 2) + (~child & 3) + 1


@inlined
def _widened(low: Vector, high: Vector, other_low: Vector, other_high: Vector) -> tuple[Vector, Vector]:
    return (
        (lesser(low[0], other_low[0]), lesser(low[1], other_low[1]), lesser(low[2], other_low[2])),
        (greater(high[0], other_high[0]), greater(high[1], other_high[1]), greater(high[2], other_high[2])),
    )


@inlined
def _nothing() -> tuple[Vector, Vector]:
    return (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf)


@inlined
def _bounds(items: _Items, item: int) -> tuple[Vector, Vector]:
    low, high = _nothing()
    for row in range(item * items.each, (item + 1) * items.each):
        corner = vector_at(items.corners, row, 0)
        low, high = _widened(low, high, corner, corner)
    return low, high


@inlined
def _area(low: Vector, high: Vector) -> float:
    x, y, z = subtract(high, low)
    return x * y + y * z + z * x + 1e-3 * (x + y + z) ** 2


@inlined
def _bin_of(middle: Vector, axis: int, first: Vector, last: Vector) -> int:
    return int((middle[axis] - first[axis]) * ((_BINS - 0.01) / (last[axis] - first[axis] + 1e-100)))


@subroutine
def _cheapest_cut(bins: Floats) -> tuple[int, int]:
    """The axis, and the first bin beyond the cut: by the surface area heuristic (Wald, 2007)."""
    least, cut, costs = math.inf, (0, 0), stack_floats(1, _BINS)
    for axis in range(3):
        for way in range(2):
            (low, high), count = _nothing(), 0.0
            for step in range(_BINS - 1):
                row = axis * _BINS + (_BINS - 1 - step if way else step)
                low, high = _widened(low, high, vector_at(bins, row, 0), vector_at(bins, row, 3))
                count += bins[row, 6]
                cost, beyond = (
                    count * _area(low, high) if count else math.inf,
                    _BINS - 1 - step if way else step + 1,
                )
                if way and cost + costs[0, beyond] < least:
                    least, cut = cost + costs[0, beyond], (axis, beyond)
                costs[0, beyond] = cost
    return cut


@subroutine
def _split(items: _Items, start: int, end: int) -> int:
    """Sorts the items into two sides, and gives the first of the second."""
    (first, last), bins = _nothing(), stack_floats(24, 7)
    for item in range(start, end):
        low, high = _bounds(items, item)
        first, last = _widened(first, last, add(low, high), add(low, high))
    for row in range(3 * _BINS):
        put_vector(bins, row, 0, _nothing()[0])
        put_vector(bins, row, 3, _nothing()[1])
        bins[row, 6] = 0.0
    for item in range(start, end):
        low, high = _bounds(items, item)
        for axis in range(3):
            row = axis * _BINS + _bin_of(add(low, high), axis, first, last)
            held = _widened(low, high, vector_at(bins, row, 0), vector_at(bins, row, 3))
            put_vector(bins, row, 0, held[0])
            put_vector(bins, row, 3, held[1])
            bins[row, 6] += 1.0
    (axis, beyond), (corners, order, each), middle = _cheapest_cut(bins), items, start
    for item in range(start, end):
        low, high = _bounds(items, item)
        if _bin_of(add(low, high), axis, first, last) < beyond:
            order[item], order[middle] = order[middle], order[item]
            for k in range(each):
                other = vector_at(corners, middle * each + k, 0)
                put_vector(corners, middle * each + k, 0, vector_at(corners, item * each + k, 0))
                put_vector(corners, item * each + k, 0, other)
            middle += 1
    return middle if start < middle < end else (start + end) // 2


@subroutine
def _own_axes(items: _Items, start: int, end: int) -> Axes:
    """Their mean normal, and across it a leg of the largest face: the longest side of half a quad is no side
    of it.
    """
    normal, leg, largest = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), 0.0
    for row in range(start * items.each, end * items.each, items.each):
        a, b, c = (
            vector_at(items.corners, row, 0),
            vector_at(items.corners, row + 1, 0),
            vector_at(items.corners, row + 2, 0),
        )
        u, v, w = subtract(b, a), subtract(c, b), subtract(a, c)
        own = cross(u, v)
        normal = along(normal, own, -1.0 if dot(own, normal) < 0.0 else 1.0)
        if dot(own, own) > largest:
            u, v = (u, v) if dot(u, u) > dot(v, v) else (v, u)
            largest, leg = dot(own, own), u if dot(w, w) > dot(u, u) else v if dot(v, v) > dot(w, w) else w
    z = scaled(normal, 1.0 / length(normal))
    y = cross(z, leg)
    if not length(y) > 1e-3 * length(leg):
        return (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    y = scaled(y, 1.0 / length(y))
    return cross(y, z), y, z


@subroutine
def _cuboid_on(items: _Items, start: int, end: int, axes: Axes) -> OBB:
    (low, high), origin = _nothing(), vector_at(items.corners, start * items.each, 0)
    for row in range(unsigned(start * items.each), unsigned(end * items.each)):
        corner = in_frame(axes, subtract(vector_at(items.corners, row, 0), origin))
        low, high = _widened(low, high, corner, corner)
    return OBB(
        add(origin, from_frame(axes, scaled(add(low, high), 0.5))), axes, scaled(subtract(high, low), 0.5)
    )


@inlined
def _bulk(box: OBB) -> float:
    """With a margin, so that flat boxes differ too."""
    x, y, z = box.half
    margin = 0.05 * (x + y + z)
    return (x + margin) * (y + margin) * (z + margin)


@subroutine
def _fill_slot(nodes: Floats, node: int, slot: int, items: _Items, start: int, end: int) -> None:
    square = _cuboid_on(items, start, end, ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)))
    own = _cuboid_on(items, start, end, _own_axes(items, start, end))
    centre, (x, y, z), half = own if _bulk(own) < _bulk(square) else square
    for field, vector in enumerate((centre, x, y, z, half)):
        for k in range(3):
            nodes[node, (3 * field + k) * LANES + slot] = vector[k]


@subroutine
def _cut_in_four(items: _Items, cuts: Ints, may_sort: bool) -> int:
    """From one range in `cuts` to as many as four, by splitting the fullest. Counts them."""
    for count in range(1, LANES):
        fullest = 0
        for k in range(count):
            if cuts[0, k + 1] - cuts[0, k] > cuts[0, fullest + 1] - cuts[0, fullest]:
                fullest = k
        start, end = cuts[0, fullest], cuts[0, fullest + 1]
        if end - start < 2:
            return count
        for k in range(count, fullest, -1):
            cuts[0, k + 1] = cuts[0, k]
        cuts[0, fullest + 1] = _split(items, start, end) if may_sort else (start + end) // 2
    return LANES


@kernel(KernelGroup.MESHES)
def _grow(tree: BVH, most_in_leaf: int) -> int:
    """Gives the number of nodes."""
    nodes, items = tree.nodes, _Items(tree.corners, tree.order, len(tree.corners) // len(tree.order))
    waiting, cuts = stack_ints(_MOST_WAITING, 4), stack_ints(1, 5)
    waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = 0, 0, len(tree.order), 0
    size = count = 1
    while size:
        size -= 1
        node, cuts[0, 0], cuts[0, 1], level = (
            waiting[size, 0],
            waiting[size, 1],
            waiting[size, 2],
            waiting[size, 3],
        )
        for column in range(NODE_COLUMNS):
            nodes[node, column] = 0.0
        for slot in range(_cut_in_four(items, cuts, level < _DEEPEST) if node else 1):
            start, end = cuts[0, slot], cuts[0, slot + 1]
            _fill_slot(nodes, node, slot, items, start, end)
            nodes[node, CHILD * LANES + slot] = (
                ~(4 * start + end - start - 1) if end - start <= most_in_leaf else count
            )
            if end - start > most_in_leaf:
                waiting[size, 0], waiting[size, 1], waiting[size, 2], waiting[size, 3] = (
                    count,
                    start,
                    end,
                    level + 1,
                )
                size, count = size + 1, count + 1
    return count
