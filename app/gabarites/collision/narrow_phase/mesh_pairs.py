"""The closest triangles of two meshes, by a walk down both trees at once."""

import math
from typing import NamedTuple

from gabarites.collision.bvh.nodes import (
    NODE_COLUMNS,
    child_at,
    four_obbs,
    four_triangles,
    items_of,
    obb_at,
    posed_obb,
)
from gabarites.collision.bvh.traversal import (
    STACK_COLUMNS,
    STACK_ROWS,
    Ground,
    no_ground,
    obb_gaps,
    push_near,
    start_traversal,
)
from gabarites.collision.tables import NODES, TRIANGLES, Pose, Shapes
from gabarites.geometry.convex.support import TOUCHING
from gabarites.geometry.triangles import Triangle, nearest_of_triangles
from gabarites.geometry.vectors import (
    Axes,
    add,
    along,
    axes_of,
    dot,
    from_frame,
    greater,
    in_frame,
    inverse,
    scaled,
    vector_at,
)
from gabarites.kernels.addresses import table_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.simd import LANES, bits_of, choose, lane
from gabarites.kernels.simd_rows import column_of, rows_from
from gabarites.kernels.stack import stack_floats, stack_ints
from gabarites.kernels.types import Floats, Vector


class Approach(NamedTuple):
    """Of a mesh and another shape, in the frame of the mesh."""

    clearance: float
    normal: Vector  # from the mesh; between two meshes, as long as the clearance
    point: Vector  # on the mesh; found only between two meshes
    triangle: int
    piece: int  # of the other, or -1


@inlined
def tree_of(shapes: Shapes, shape: int) -> tuple[Floats, Floats]:
    """Its nodes, and the corners of its triangles."""
    return table_at(shapes.rows[shape, NODES], NODE_COLUMNS), table_at(shapes.rows[shape, TRIANGLES], 3)


@inlined
def top_of(ground: Ground, triangle: Triangle) -> float:
    a, b, c = triangle
    return greater(greater(dot(a, ground.up), dot(b, ground.up)), dot(c, ground.up))


@inlined
def is_above(ground: Ground, triangle: Triangle) -> bool:
    return top_of(ground, triangle) >= ground.level


@inlined
def _of_lane(v: Vector, k: int) -> Vector:
    return lane(v[0], k), lane(v[1], k), lane(v[2], k)


@subroutine
def _closest_in_leaves(
    corners: Floats,
    leaf: int,
    others: Floats,
    other_leaf: int,
    shift: Vector,
    turn: Axes,
    ground: Ground,
    best: Approach,
) -> Approach:
    (start, end), (other_start, other_end) = items_of(leaf), items_of(other_leaf)
    pairs, count = stack_ints(16, 2), 0
    for i in range(start, end):
        for j in range(other_start, other_end):
            pairs[count, 0], pairs[count, 1] = i, j
            count += 1
    for first in range(0, count, LANES):
        rows = rows_from(first, count)
        own, (a, b, c) = (
            four_triangles(corners, column_of(pairs, rows, 0)),
            four_triangles(others, column_of(pairs, rows, 1)),
        )
        other = (
            add(from_frame(turn, a), shift),
            add(from_frame(turn, b), shift),
            add(from_frame(turn, c), shift),
        )
        counts = is_above(ground, own)
        # A triangle that is ground is sent far off, so that it cannot outdo another lane.
        away = choose(counts, 0.0, 1e30)
        own = along(own[0], ground.up, away), along(own[1], ground.up, away), along(own[2], ground.up, away)
        square, on_first, between = nearest_of_triangles(own, other, best.clearance)
        distances = choose(counts, math.sqrt(square), math.inf)
        for k in range(LANES if bits_of(distances < best.clearance) else 0):
            if lane(distances, k) < best.clearance:
                best = Approach(
                    lane(distances, k), _of_lane(between, k), _of_lane(on_first, k), pairs[rows[k], 0], -1
                )
        if best.clearance <= TOUCHING:
            break
    return best


@subroutine
def closest_triangles(
    shapes: Shapes, mesh: int, other: int, pose: Pose, ground: Ground, best: Approach
) -> Approach:
    """`pose` is the other's, in the frame of the first. Gives `best` if nothing is nearer."""
    (nodes, corners), (other_nodes, others) = tree_of(shapes, mesh), tree_of(shapes, other)
    shift, turn = pose[0], axes_of(pose[1])
    back_shift, back = scaled(in_frame(turn, shift), -1.0), axes_of(inverse(pose[1]))
    walk = stack_floats(STACK_ROWS, STACK_COLUMNS)
    size = start_traversal(walk)
    while size:
        size -= 1
        gap, slot, other_slot = vector_at(walk, size, 0)
        if gap >= best.clearance:
            continue
        a, b = int(slot), int(other_slot)
        child, other_child = child_at(nodes, a), child_at(other_nodes, b)
        if (child < 0) & (other_child < 0):
            best = _closest_in_leaves(corners, child, others, other_child, shift, turn, ground, best)
            if best.clearance <= TOUCHING:
                return Approach(0.0, best.normal, best.point, best.triangle, -1)
            continue
        box, other_box = obb_at(nodes, a), obb_at(other_nodes, b)
        if (other_child < 0) | (child > 0) & (dot(box.half, box.half) > dot(other_box.half, other_box.half)):
            gaps = obb_gaps(four_obbs(nodes, child), (posed_obb(other_box, shift, turn), ground))
            size = push_near(walk, size, nodes, child, gaps, best.clearance, b, 1)
        else:
            probe = posed_obb(box, back_shift, back), no_ground()
            gaps = obb_gaps(four_obbs(other_nodes, other_child), probe)
            size = push_near(walk, size, other_nodes, other_child, gaps, best.clearance, a, 2)
    return best
