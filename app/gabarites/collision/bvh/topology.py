"""Decides, from the top down, which items go under which node of a BVH, whatever kind of item they are."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gabarites.collision.bvh.nodes import NODE_COLUMNS, leaf_of, put_child
from gabarites.geometry.vectors import greater, lesser
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.memory import stack_ints
from gabarites.kernels.simd import LANES
from gabarites.kernels.types import Floats, Ints, Vector

AABB = tuple[Vector, Vector]  # an axis-aligned bounding box, as its low and high corners
# Reorders the items from a start up to an end into two groups, and returns where the second begins.
Split = Callable[[Any, int, int], int]

# Below this depth, ranges are just halved. That bounds the depth, and so the size of every stack.
_DEEPEST_SPLIT = 20
# The stack of nodes that are yet to be filled, and its columns.
_MOST_WAITING = 256
_NODE, _START, _END, _DEPTH = range(4)


@inlined
def empty_aabb() -> AABB:
    """Return the box that holds nothing, whose union with any other is that other."""
    return (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf)


@inlined
def union(first: AABB, second: AABB) -> AABB:
    """Return the smallest box that holds two boxes."""
    a, b = first[0], second[0]
    c, d = first[1], second[1]
    low = lesser(a[0], b[0]), lesser(a[1], b[1]), lesser(a[2], b[2])
    high = greater(c[0], d[0]), greater(c[1], d[1]), greater(c[2], d[2])
    return low, high


def room_for_nodes(items: int, most_in_leaf: int) -> Floats:
    """Return a table with enough rows for any tree. Rows that are never written take no memory."""
    return np.empty((items // min(most_in_leaf, 3) + 2, NODE_COLUMNS))


@subroutine
def _split_in_four(items: Any, split: Split, cuts: Ints, depth: int) -> int:
    """Split the range between the first two `cuts` into up to four, and return how many.

    Range k then runs from cut k to cut k + 1. It is always the fullest range that is split next.
    """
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
        middle = split(items, start, end) if depth < _DEEPEST_SPLIT else start
        cuts[0, fullest + 1] = middle if start < middle < end else (start + end) // 2
    return LANES


@inlined
def _put_waiting(waiting: Ints, row: int, node: int, start: int, end: int, depth: int) -> None:
    waiting[row, _NODE] = node
    waiting[row, _START] = start
    waiting[row, _END] = end
    waiting[row, _DEPTH] = depth


@subroutine
def grow_tree(
    nodes: Floats,
    items: Any,
    item_count: int,
    most_in_leaf: int,
    split: Split,
    bound: Callable[[Floats, int, Any, int, int], None],
) -> int:
    """Write the nodes of a tree over the items, and return how many there are.

    `bound(nodes, slot, items, start, end)` is called for each slot, to write the box around its items.
    """
    waiting = stack_ints(_MOST_WAITING, 4)
    cuts = stack_ints(1, 5)
    _put_waiting(waiting, 0, 0, 0, item_count, 0)
    size = 1
    node_count = 1
    while size:
        size -= 1
        node = waiting[size, _NODE]
        depth = waiting[size, _DEPTH]
        cuts[0, 0], cuts[0, 1] = waiting[size, _START], waiting[size, _END]
        for column in range(NODE_COLUMNS):
            nodes[node, column] = 0.0
        slot_count = _split_in_four(items, split, cuts, depth) if node else 1
        for k in range(slot_count):
            slot = node * LANES + k
            start, end = cuts[0, k], cuts[0, k + 1]
            bound(nodes, slot, items, start, end)
            if end - start <= most_in_leaf:
                put_child(nodes, slot, leaf_of(start, end))
            else:
                put_child(nodes, slot, node_count)
                _put_waiting(waiting, size, node_count, start, end, depth + 1)
                size += 1
                node_count += 1
    return node_count
