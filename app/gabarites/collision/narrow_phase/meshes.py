"""The contact of a mesh with pieces or another mesh. It is compiled only for exact queries and scenery."""

from gabarites.collision.bvh.nodes import items_of, triangle_at
from gabarites.collision.bvh.traversal import STACK_COLUMNS, STACK_ROWS, next_leaf, obb_gaps, start_traversal
from gabarites.collision.narrow_phase.contact import Contact, clearance, posed_contact, reversed_contact
from gabarites.collision.narrow_phase.floor import Floor, floor_under, ignored_by, is_wanted
from gabarites.collision.narrow_phase.mesh_pairs import closest_triangles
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
from gabarites.geometry.triangles import normal_of
from gabarites.geometry.vectors import dot, scaled, subtract
from gabarites.kernels.compiling import subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.stack import stack_floats

_NONE = -1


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
                gap, normal = polytopes_gap(cores, best.normal, False)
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
