"""The contact of a mesh with pieces or another mesh. It is compiled only for exact queries and scenery."""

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
    next_leaf,
    no_ground,
    obb_gaps,
    push_near,
    start_traversal,
)
from gabarites.collision.narrow_phase.contact import Contact, clearance, posed_contact, reversed_contact
from gabarites.collision.narrow_phase.floor import Floor, floor_under, ignored_by, is_wanted
from gabarites.collision.narrow_phase.polytopes import polytopes_gap, polytopes_point
from gabarites.collision.narrow_phase.seams import triangle_and_piece, triangle_contact
from gabarites.collision.tables import (
    CORE_CENTRE,
    CORE_TURN,
    RADIUS,
    ROUNDING,
    UP,
    Pose,
    Shapes,
    bvh_of,
    is_mesh,
    is_scenery,
    piece_rows,
    posed_box,
)
from gabarites.geometry.convex.support import TOUCHING
from gabarites.geometry.triangles import nearest_of_triangles, normal_of
from gabarites.geometry.vectors import (
    Axes,
    add,
    axes_of,
    dot,
    from_frame,
    in_frame,
    inverse,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.memory import stack_floats, stack_ints
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, bits_of, column_of, lane, rows_from
from gabarites.kernels.types import Floats, Vector

_MOST_PAIRS = LANES * LANES  # of triangles in two leaves

_NONE = -1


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


@subroutine
def _pieces_on_mesh(shapes: Shapes, floor: Floor, other: int, within: float, wants_depth: bool) -> Contact:
    """Return the contact of the floor's mesh with a shape's pieces, in the mesh's frame.

    Its `pieces` are a triangle and a piece. Only scenery has a depth, since only it pushes.
    """
    mesh = floor.mesh
    nodes, corners = bvh_of(shapes, mesh)
    has_depth = wants_depth and is_scenery(shapes, mesh)
    best = Contact(within, UP, floor.pose.position, 0.0, 0.0, (_NONE, _NONE))
    has_point = False
    stack = stack_floats(STACK_ROWS, STACK_COLUMNS)
    first, end = piece_rows(shapes, other)
    for piece in range(first, end):
        probe = posed_box(shapes.pieces, piece, CORE_CENTRE, CORE_TURN, floor.pose), ignored_by(floor)
        radius = shapes.pieces[piece, RADIUS]
        size = start_traversal(stack)
        while size and (has_depth or clearance(best) > 0.0 or best.pieces[0] == _NONE):
            # Any triangle that a core crosses may be the deepest, once its seams are left out.
            reach = max(clearance(best) + radius, ROUNDING)
            leaf, size = next_leaf(nodes, stack, size, obb_gaps, probe, reach)
            if not leaf:
                break
            start, stop = items_of(leaf)
            for triangle in range(start, stop):
                if not is_wanted(shapes, floor, triangle_at(corners, triangle)):
                    continue
                cores = triangle_and_piece(shapes, mesh, triangle, piece, floor.pose)
                gap, normal = polytopes_gap(cores, best.normal, math.inf, False)
                contact = Contact(gap, normal, best.on_first, 0.0, radius, (triangle, piece))
                crosses = has_depth and gap == 0.0
                if crosses:
                    contact = triangle_contact(
                        shapes, mesh, triangle, piece, floor.pose, floor.centre, within
                    )
                if clearance(contact) < clearance(best):
                    best = contact
                    has_point = crosses
    triangle, piece = best.pieces
    if has_point or triangle == _NONE or not wants_depth:
        return best
    point = polytopes_point(triangle_and_piece(shapes, mesh, triangle, piece, floor.pose), best.normal)
    return Contact(best.distance, best.normal, point, 0.0, best.second_radius, best.pieces)


@subroutine
def _mesh_on_mesh(shapes: Shapes, floor: Floor, other: int, within: float) -> Contact:
    """Return the contact of two meshes, in the frame of the first. They are surfaces, and have no depth."""
    distance, between, point, triangle = closest_triangles(shapes, floor, other, within)
    normal = UP
    if triangle != _NONE and distance > 0.0:
        normal = scaled(between, 1.0 / distance)
    elif triangle != _NONE:
        _, corners = bvh_of(shapes, floor.mesh)
        face = normal_of(triangle_at(corners, triangle))
        if dot(face, face) > 0.0:  # a sliver has no normal
            normal = scaled(face, -1.0 if dot(face, subtract(floor.centre, point)) < 0.0 else 1.0)
    return Contact(distance, normal, point, 0.0, 0.0, (triangle, _NONE))


@kernel(KernelGroup.MESHES)
def mesh_contact(
    shapes: Shapes, first: int, a: Pose, second: int, b: Pose, within: float, wants_depth: bool, wanted: int
) -> Contact:
    """Return `approach_within` for two shapes of which one at least is a mesh.

    `wanted` says which triangles of scenery count. If none is nearer than `within`, that is the distance.
    A mesh's piece is given as the row before its first, so that users see it as -1.
    """
    is_reversed = is_scenery(shapes, second) or not is_mesh(shapes, first)
    if is_reversed:
        first, second = second, first
        a, b = b, a
    floor = floor_under(shapes, first, a, second, b, wanted)
    if is_mesh(shapes, second):
        found = _mesh_on_mesh(shapes, floor, second, within)
    else:
        found = _pieces_on_mesh(shapes, floor, second, within, wants_depth)
    _, piece = found.pieces
    first_start, _ = piece_rows(shapes, first)
    second_start, _ = piece_rows(shapes, second)
    pieces = first_start - 1, (second_start - 1 if piece == _NONE else piece)
    contact = Contact(found.distance, found.normal, found.on_first, 0.0, found.second_radius, pieces)
    contact = posed_contact(a, contact)
    return reversed_contact(contact) if is_reversed else contact
