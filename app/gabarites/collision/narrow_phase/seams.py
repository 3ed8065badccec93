"""The contact of a piece with one triangle of scenery, without the false contacts of seams.

A triangle's edge pushes along the wall that it is part of, so a tiled wall would catch whatever slides on
it. Jolt calls the cure internal edge removal. Here a short ray finds out whether the face goes on beyond
the edge, so a mesh need not be welded, and its triangles may meet in T-junctions.
"""

import math

from gabarites.collision.bvh.nodes import triangle_at
from gabarites.collision.narrow_phase.contact import Contact
from gabarites.collision.narrow_phase.floor import ray_to_mesh
from gabarites.collision.narrow_phase.polytopes import polytopes_gap, polytopes_point
from gabarites.collision.tables import (
    CORE_CENTRE,
    RADIUS,
    Pose,
    Shapes,
    bvh_of,
    corner_rows,
    posed_point,
)
from gabarites.geometry.convex.support import TOUCHING, Cores, difference_support
from gabarites.geometry.triangles import nearest_on_triangle, normal_of
from gabarites.geometry.vectors import along, axes_of, dot, length, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Vector

_FIRST_GUESS = 0.8, 0.0, 0.6  # at the normal; any unit vector will do
_FLUSH = 1e-3  # metres: how far past an edge the ray is cast, and how far from the plane it may hit
_ALONG_THE_FACE = 1e-6  # a normal with less than this in a face's plane is that face's normal


@inlined
def triangle_and_piece(shapes: Shapes, mesh: int, triangle: int, piece: int, pose: Pose) -> Cores:
    """Return the cores of a mesh's triangle, and of a piece that has this pose in the mesh's frame."""
    _, corners = bvh_of(shapes, mesh)
    rows = 3 * triangle, 3 * triangle + 3
    turn = axes_of(pose.rotation)
    return Cores(corners, rows, shapes.corners, corner_rows(shapes, piece), pose.position, turn)


@subroutine
def _face_goes_on(shapes: Shapes, mesh: int, face: Vector, edge: Vector, way: Vector, far: float) -> bool:
    """Return whether the plane with the normal `face` is still there this far from a point of an edge."""
    origin = along(along(edge, way, far), face, _FLUSH)
    distance, normal = ray_to_mesh(shapes, mesh, origin, scaled(face, -1.0), 2 * _FLUSH)
    return distance < math.inf and dot(normal, face) > 1.0 - _FLUSH


@subroutine
def _outer_side(
    shapes: Shapes, mesh: int, face: Vector, on_face: Vector, own: Vector, centre: Vector
) -> Vector:
    """Return a face's normal on the side where a piece belongs, whose middle is at `own`.

    That is its own side, unless the mesh cuts it off from the centre of its subject.
    """
    side = dot(subtract(own, on_face), face)
    centre_side = dot(subtract(centre, on_face), face)
    if side * centre_side <= 0.0:
        between = subtract(own, centre)
        reach = length(between)
        distance, _ = ray_to_mesh(shapes, mesh, centre, scaled(between, 1.0 / reach), reach + _FLUSH)
        if distance < math.inf:
            side = centre_side
    return scaled(face, math.copysign(1.0, side))


@kernel(KernelGroup.MESHES)
def triangle_contact(
    shapes: Shapes, mesh: int, triangle: int, piece: int, pose: Pose, centre: Vector, within: float
) -> Contact:
    """Return the contact of a triangle and a piece, in the mesh's frame. Over `within` it has no point.

    `centre` is that of the piece's subject. A core that crosses a wall is as deep as it reaches beyond the
    wall's plane, unless the way round the wall's end is shorter.
    """
    cores = triangle_and_piece(shapes, mesh, triangle, piece, pose)
    radius = shapes.pieces[piece, RADIUS]
    gap, normal = polytopes_gap(cores, _FIRST_GUESS, math.inf, True)
    if gap - radius > within:
        return Contact(gap, normal, centre, 0.0, radius, (triangle, piece))
    point = polytopes_point(cores, normal)
    corners = triangle_at(cores.corners, triangle)
    face = normal_of(corners)
    if gap < -TOUCHING and dot(face, face) > 0.0:
        own = posed_point(pose, vector_at(shapes.pieces, piece, CORE_CENTRE))
        face = _outer_side(shapes, mesh, face, point, own, centre)
        face_gap = dot(difference_support(cores, scaled(face, -1.0)), face)
        sideways = along(normal, face, -dot(normal, face))
        slant = length(sideways)
        is_face = slant < _ALONG_THE_FACE
        if not is_face:
            # Each metre that the wall goes on makes the way round its end longer by `slant`.
            way = scaled(sideways, 1.0 / slant)
            edge = nearest_on_triangle(corners, point)
            break_even = max((gap - face_gap) / slant, _FLUSH)
            is_face = _face_goes_on(shapes, mesh, face, edge, way, _FLUSH) and _face_goes_on(
                shapes, mesh, face, edge, way, break_even
            )
        if is_face:
            gap = face_gap
            normal = face
    return Contact(gap, normal, point, 0.0, radius, (triangle, piece))


@subroutine
def is_on_a_seam(shapes: Shapes, mesh: int, contact: Contact) -> bool:
    """Return whether a contact from `triangle_contact` is with an edge beyond which the face goes on."""
    triangle, _ = contact.pieces
    _, corners = bvh_of(shapes, mesh)
    face = normal_of(triangle_at(corners, triangle))
    sideways = along(contact.normal, face, -dot(contact.normal, face))
    slant = length(sideways)
    if slant < _FLUSH or dot(face, face) == 0.0:
        return False
    return _face_goes_on(shapes, mesh, face, contact.on_first, scaled(sideways, 1.0 / slant), _FLUSH)


@subroutine
def is_in_the_plane(shapes: Shapes, mesh: int, triangle: int, piece: int, pose: Pose) -> bool:
    """Return whether a piece with this pose in a mesh's frame touches the plane of one of its triangles."""
    cores = triangle_and_piece(shapes, mesh, triangle, piece, pose)
    face = normal_of(triangle_at(cores.corners, triangle))
    ahead = dot(difference_support(cores, scaled(face, -1.0)), face)
    behind = -dot(difference_support(cores, face), face)
    return max(ahead, behind) <= shapes.pieces[piece, RADIUS] + TOUCHING
