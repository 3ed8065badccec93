"""The broad phase of queries: a BVH over the boxes of a scene's subjects, which is kept between calls.

When subjects move, the boxes are refitted and the tree keeps its topology, until that has become too loose.
"""

from typing import NamedTuple

import numpy as np

from gabarites.collision.bvh.nodes import (
    NODE_COLUMNS,
    OBB,
    child_at,
    four_obbs,
    items_of,
    put_obb,
)
from gabarites.collision.bvh.topology import empty_aabb, grow_tree, room_for_nodes, union
from gabarites.collision.bvh.traversal import (
    STACK_COLUMNS,
    STACK_ROWS,
    next_leaf,
    no_ground,
    obb_gaps,
    start_traversal,
)
from gabarites.collision.tables import BOUND_CENTRE, BOX_TURN, ROUNDING, Bodies, Shapes, pose_of, posed_box
from gabarites.geometry.checks import LARGEST
from gabarites.geometry.vectors import absolute, add, from_frame, put_vector, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.memory import stack_floats
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, lane
from gabarites.kernels.types import Floats, Floats2, Ints, Ints1, Vector

_WORLD_AXES = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
# The tree is built anew when the summed sizes of its inner boxes have grown by this factor.
_MOST_GROWTH = 1.3


class SubjectTree(NamedTuple):
    """A BVH in which each leaf is one subject, and has the oriented box around that subject's pieces."""

    nodes: Floats2
    rows: Ints1  # the subject of each item


class _Points(NamedTuple):
    """A point for each subject, which the build reorders, and the row that each came from."""

    points: Floats2
    rows: Ints1


class TreeCache:
    """Keeps the tree for one table of shapes. It notices changes by comparing, so none need be reported."""

    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._tree: SubjectTree | None = None
        self._fitted_to = [bytearray()] * 3
        self._size_when_built = 0.0

    def tree_over(self, bodies: Bodies) -> SubjectTree:
        """Return the tree over these subjects as they now stand."""
        # A bytearray compares itself with an array's memory, many times as fast as numpy does for few rows.
        shape, positions, rotations = self._fitted_to
        is_same = shape == bodies.shape and positions == bodies.positions and rotations == bodies.rotations
        if self._tree is None or not is_same:
            self._tree = self._refitted(bodies) or self._built(bodies)
            self._fitted_to = [bytearray(each) for each in (bodies.shape, bodies.positions, bodies.rotations)]
        return self._tree

    def _refitted(self, bodies: Bodies) -> SubjectTree | None:
        """Refit the kept tree and return it, or return None if it no longer suits the subjects."""
        if self._tree is None or len(self._tree.rows) != len(bodies.shape):
            return None
        size = _refit(self._tree, self._shapes, bodies)
        return self._tree if size <= _MOST_GROWTH * self._size_when_built else None

    def _built(self, bodies: Bodies) -> SubjectTree:
        rows = np.arange(len(bodies.shape))
        if not len(rows):
            return SubjectTree(np.zeros((1, NODE_COLUMNS)), rows)
        nodes = room_for_nodes(len(rows), 1)
        count = _grow(nodes, _Points(np.empty((len(rows), 3)), rows), self._shapes, bodies)
        nodes.resize((count, NODE_COLUMNS), refcheck=False)
        tree = SubjectTree(nodes, rows)
        self._size_when_built = _refit(tree, self._shapes, bodies)
        return tree


@inlined
def subject_at(tree: SubjectTree, leaf: int) -> int:
    """Return the row of a leaf's subject."""
    item, _ = items_of(leaf)
    return tree.rows[unsigned(item)]


@subroutine
def subjects_in_column(tree: SubjectTree, middle: Vector, reach: float, rows: Ints) -> int:
    """Write the subjects that are within reach of a point in plan to both columns, and count them."""
    column = OBB(middle, _WORLD_AXES, (reach, LARGEST, reach)), no_ground()
    stack = stack_floats(STACK_ROWS, STACK_COLUMNS)
    size = start_traversal(stack)
    count = 0
    while size:
        leaf, size = next_leaf(tree.nodes, stack, size, obb_gaps, column, ROUNDING)
        if leaf:
            rows[count, 0] = rows[count, 1] = subject_at(tree, leaf)
            count += 1
    return count


@inlined
def _box_of(shapes: Shapes, bodies: Bodies, i: int) -> OBB:
    return posed_box(shapes.rows, bodies.shape[unsigned(i)], BOUND_CENTRE, BOX_TURN, pose_of(bodies, i))


@subroutine
def _split_at_middle(items: _Points, start: int, end: int) -> int:
    """Reorder a range of points into the halves of their box's longest side, and return where they meet."""
    points, rows = items
    box = empty_aabb()
    for item in range(start, end):
        point = vector_at(points, item, 0)
        box = union(box, (point, point))
    low, high = box
    x, y, z = subtract(high, low)
    axis = 0 if x >= max(y, z) else 1 if y >= z else 2
    plane = (low[axis] + high[axis]) / 2
    middle = start
    for item in range(start, end):
        point = vector_at(points, item, 0)
        if points[unsigned(item), unsigned(axis)] < plane:
            put_vector(points, item, 0, vector_at(points, middle, 0))
            put_vector(points, middle, 0, point)
            rows[item], rows[middle] = rows[middle], rows[item]
            middle += 1
    return middle


@inlined
def _leave_to_refit(nodes: Floats, slot: int, items: _Points, start: int, end: int) -> None:
    """Write no box, since `_refit` writes them all."""


@kernel(KernelGroup.QUERY)
def _grow(nodes: Floats2, items: _Points, shapes: Shapes, bodies: Bodies) -> int:
    """Write the topology of a tree over the centres of the subjects, and return its count of nodes."""
    for i in range(len(items.rows)):
        put_vector(items.points, i, 0, _box_of(shapes, bodies, i).centre)
    return grow_tree(nodes, items, len(items.rows), 1, _split_at_middle, _leave_to_refit)


@inlined
def _in_lane(v: Vector, k: int) -> Vector:
    return lane(v[0], k), lane(v[1], k), lane(v[2], k)


@inlined
def _box_around_node(nodes: Floats, node: int) -> OBB:
    """Return the world-aligned box around the boxes of a node's slots."""
    centres, (x, y, z), halves = four_obbs(nodes, node)
    extents = from_frame((absolute(x), absolute(y), absolute(z)), halves)
    lows, highs = subtract(centres, extents), add(centres, extents)
    box = empty_aabb()
    for k in range(LANES):
        if child_at(nodes, node * LANES + k):
            box = union(box, (_in_lane(lows, k), _in_lane(highs, k)))
    low, high = box
    return OBB(scaled(add(low, high), 0.5), _WORLD_AXES, scaled(subtract(high, low), 0.5))


@kernel(KernelGroup.QUERY)
def _refit(tree: SubjectTree, shapes: Shapes, bodies: Bodies) -> float:
    """Write the box of every slot, from the leaves up, and return the summed sizes of the inner ones."""
    nodes = tree.nodes
    size = 0.0
    for slot in range(len(nodes) * LANES - 1, -1, -1):  # a child comes after its parent
        child = child_at(nodes, slot)
        if child < 0:
            put_obb(nodes, slot, _box_of(shapes, bodies, subject_at(tree, child)))
        elif child > 0:
            box = _box_around_node(nodes, child)
            put_obb(nodes, slot, box)
            size += box.half[0] + box.half[1] + box.half[2]
    return size
