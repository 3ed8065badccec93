"""Finds the closest triangles of two meshes, by traversing both BVHs at once."""

import math
from typing import NamedTuple

from gabarites.collision.bvh.nodes import (
    child_at,
    four_obbs,
    four_triangles,
    items_of,
    obb_at,
    posed_obb,
    triangle_at,
)
from gabarites.collision.bvh.traversal import (
    OTHER_SLOT,
    SLOT,
    STACK_COLUMNS,
    STACK_ROWS,
    no_ground,
    obb_gaps,
    push_near,
    start_traversal,
)
from gabarites.collision.narrow_phase.floor import Floor, ignored_by, is_wanted
from gabarites.collision.tables import UP, Shapes, bvh_of
from gabarites.geometry.convex.support import TOUCHING
from gabarites.geometry.triangles import nearest_of_triangles
from gabarites.geometry.vectors import (
    Axes,
    add,
    axes_of,
    dot,
    from_frame,
    in_frame,
    inverse,
    scaled,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.simd import LANES, bits_of, lane
from gabarites.kernels.simd_rows import column_of, rows_from
from gabarites.kernels.stack import stack_floats, stack_ints
from gabarites.kernels.types import Floats, Vector

_MOST_PAIRS = LANES * LANES  # of triangles in two leaves


class ClosestTriangles(NamedTuple):
    """The closest approach of two meshes, in the frame of the first."""

    distance: float
    between: Vector  # from the point on the first to that on the second
    on_first: Vector
    triangle: int  # of the first, or -1 if none was near enough


@inlined
def _of_lane(v: Vector, k: int) -> Vector:
    x, y, z = v
    return lane(x, k), lane(y, k), lane(z, k)


@inlined
def _wanted_in_leaf(shapes: Shapes, floor: Floor, corners: Floats, leaf: int) -> int:
    """Return a bit for each triangle of a leaf that the query is about."""
    start, end = items_of(leaf)
    bits = 0
    for triangle in range(start, end):
        if is_wanted(shapes, floor, triangle_at(corners, triangle)):
            bits |= 1 << (triangle - start)
    return bits


@subroutine
def _closest_in_leaves(
    corners: Floats,
    leaf: int,
    wanted: int,
    other_corners: Floats,
    other_leaf: int,
    shift: Vector,
    turn: Axes,
    best: ClosestTriangles,
) -> ClosestTriangles:
    """Return `best`, improved by the wanted triangles of one leaf against all those of the other."""
    start, end = items_of(leaf)
    other_start, other_end = items_of(other_leaf)
    pairs = stack_ints(_MOST_PAIRS, 2)
    count = 0
    for i in range(start, end):
        if wanted >> (i - start) & 1:
            for j in range(other_start, other_end):
                pairs[count, 0], pairs[count, 1] = i, j
                count += 1
    for first in range(0, count, LANES):
        rows = rows_from(first, count)
        own = four_triangles(corners, column_of(pairs, rows, 0))
        a, b, c = four_triangles(other_corners, column_of(pairs, rows, 1))
        other = (
            add(from_frame(turn, a), shift),
            add(from_frame(turn, b), shift),
            add(from_frame(turn, c), shift),
        )
        square, on_first, between = nearest_of_triangles(own, other, best.distance)
        distances = math.sqrt(square)
        if not bits_of(distances < best.distance):
            continue
        for k in range(LANES):
            if lane(distances, k) < best.distance:
                triangle = pairs[rows[k], 0]
                best = ClosestTriangles(
                    lane(distances, k), _of_lane(between, k), _of_lane(on_first, k), triangle
                )
        if best.distance <= TOUCHING:
            break
    return best


@subroutine
def closest_triangles(shapes: Shapes, floor: Floor, other: int, within: float) -> ClosestTriangles:
    """Return the closest approach under `within` of the floor's mesh and the other, which has its pose."""
    nodes, corners = bvh_of(shapes, floor.mesh)
    other_nodes, other_corners = bvh_of(shapes, other)
    shift, rotation = floor.pose
    turn = axes_of(rotation)
    back_shift = scaled(in_frame(turn, shift), -1.0)
    back_turn = axes_of(inverse(rotation))
    best = ClosestTriangles(within, UP, shift, -1)
    judged_leaf = 0  # a leaf meets many of the other's in a row, and is judged once for them all
    wanted = 0
    stack = stack_floats(STACK_ROWS, STACK_COLUMNS)
    size = start_traversal(stack)
    while size:
        size -= 1
        bound, slot, other_slot = vector_at(stack, size, 0)
        if bound >= best.distance:
            continue
        a, b = int(slot), int(other_slot)
        child, other_child = child_at(nodes, a), child_at(other_nodes, b)
        if child < 0:
            if child != judged_leaf:
                judged_leaf = child
                wanted = _wanted_in_leaf(shapes, floor, corners, child)
            if not wanted:
                continue
            if other_child < 0:
                best = _closest_in_leaves(
                    corners, child, wanted, other_corners, other_child, shift, turn, best
                )
                if best.distance <= TOUCHING:
                    return ClosestTriangles(0.0, best.between, best.on_first, best.triangle)
                continue
        box, other_box = obb_at(nodes, a), obb_at(other_nodes, b)
        is_larger = dot(box.half, box.half) > dot(other_box.half, other_box.half)
        if (other_child < 0) | ((child > 0) & is_larger):
            gaps = obb_gaps(four_obbs(nodes, child), (posed_obb(other_box, shift, turn), ignored_by(floor)))
            size = push_near(stack, size, nodes, child, gaps, best.distance, b, SLOT)
        else:
            probe = posed_obb(box, back_shift, back_turn), no_ground()
            gaps = obb_gaps(four_obbs(other_nodes, other_child), probe)
            size = push_near(stack, size, other_nodes, other_child, gaps, best.distance, a, OTHER_SLOT)
    return best
