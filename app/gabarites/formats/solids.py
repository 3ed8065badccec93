"""The shapes that engines draw and collide, as triangles and as pieces.

Each primitive is centred on the origin, and a round one lies along Z.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarites.formats.material import Material
from gabarites.formats.mesh import CollisionShape
from gabarites.formats.polygons import triangulate_with_holes
from gabarites.formats.surfaces import Surface, placed_surface
from gabarites.geometry.arrays import affine
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, checked_piece
from gabarites.geometry.surfaces import surface_of
from gabarites.kernels.types import Floats
from gabarites.late_imports import imported

UNPAINTED = Material("default")
# Turns a solid that lies along Z to lie along Y.
Z_TO_Y = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])

_SEGMENTS = 32  # round a circle: the middle of each side then lies half a percent of the radius inside it
_QUARTER = np.linspace(0, np.pi / 2, 7)  # the latitudes of a hemisphere
_RIGID_WITHIN = 1e-4  # files round their matrices


class Solid(NamedTuple):
    """A shape in its own frame. `piece` is the same shape exactly, if it is a box, capsule or sphere."""

    surfaces: Sequence[Surface]
    piece: Capsule | Box | None = None
    is_convex: bool = False  # or the engine collides its hull


def of_triangles(vertices: ArrayLike, faces: ArrayLike, is_convex: bool = False) -> Solid:
    """Return the solid that has these triangles, with no material."""
    arrays = np.asarray(vertices, np.float64), np.asarray(faces, np.int32).reshape(-1, 3)
    return Solid([Surface("", UNPAINTED, *arrays)], is_convex=is_convex)


def box(size: ArrayLike) -> Solid:
    """Return a box of this full size."""
    size = np.asarray(size, np.float64)
    return _made("box", size)._replace(piece=Box(np.zeros(3), np.eye(3), size), is_convex=True)


def capsule(radius: float, length: float) -> Solid:
    """Return a capsule whose caps' centres are `length` apart. With a length of 0 it is a sphere."""
    end = np.array([0, 0, length / 2])
    return tapered_capsule(radius, radius, length)._replace(piece=Capsule(-end, end, float(radius)))


def tapered_capsule(bottom_radius: float, top_radius: float, length: float) -> Solid:
    """Return two hemispheres that are `length` apart, and the cone between them."""
    arc = np.column_stack([np.cos(_QUARTER).round(15), np.sin(_QUARTER)])
    bottom = (bottom_radius * arc + (0, length / 2))[::-1] * (1, -1)
    top = top_radius * arc + (0, length / 2)
    return revolved(np.vstack([bottom, top]), is_convex=True)


def cylinder(bottom_radius: float, top_radius: float, length: float) -> Solid:
    """Return a cylinder, or a cone if its radii differ."""
    half = length / 2
    return revolved([(0, -half), (bottom_radius, -half), (top_radius, half), (0, half)], is_convex=True)


def ellipsoid(radii: ArrayLike) -> Solid:
    """Return an ellipsoid with these radii along X, Y and Z."""
    return transformed(capsule(1, 0), np.diag([*np.asarray(radii), 1.0]))


def revolved(profile: ArrayLike, is_convex: bool = False) -> Solid:
    """Return the surface that a line of (radius, z) points sweeps round the Z axis."""
    return _made("revolve", np.asarray(profile, np.float64), sections=_SEGMENTS)._replace(is_convex=is_convex)


def prism(outline: Floats, length: float) -> Solid:
    """Return a polygon of (x, y) points, extruded along Z."""
    cap = triangulate_with_holes(np.column_stack([outline, np.zeros(len(outline))]), [len(outline)])
    return _made("extrude_triangulation", outline, cap, length, transform=affine((0, 0, -length / 2)))


def _made(maker: str, *arguments: Any, **keywords: Any) -> Solid:
    """Return the solid that a function of `trimesh.creation` makes."""
    mesh = getattr(imported("trimesh.creation"), maker)(*arguments, **keywords)
    return of_triangles(mesh.vertices, mesh.faces)


def hull(points: Floats) -> Solid:
    """Return the convex hull of points."""
    surface = surface_of(checked_piece("a convex shape", Hull(points)))
    return of_triangles(surface.vertices, surface.faces, is_convex=True)


def transformed(solid: Solid, matrix: Floats) -> Solid:
    """Return a solid under a 4x4 transform. A sheared box or a stretched capsule loses its piece."""
    surfaces = [placed_surface(surface, matrix[None]) for surface in solid.surfaces]
    return Solid(surfaces, _transformed_piece(solid.piece, matrix), solid.is_convex)


def collision_shape(name: str, solid: Solid) -> CollisionShape:
    """Return a solid as a collision shape: its own piece if it has one, and else a hull."""
    if solid.piece is not None:
        return CollisionShape(name, checked_piece(name, solid.piece))
    vertices = np.vstack([surface.vertices for surface in solid.surfaces])
    if solid.is_convex:
        return CollisionShape(name, checked_piece(name, Hull(np.unique(vertices, axis=0))))
    starts = np.cumsum([0] + [len(surface.vertices) for surface in solid.surfaces])
    faces = np.vstack([surface.faces + start for surface, start in zip(solid.surfaces, starts)])
    return CollisionShape(name, checked_piece(name, Hull(vertices)), faces.astype(np.int32))


def _transformed_piece(piece: Piece | None, matrix: Floats) -> Capsule | Box | None:
    turn = matrix[:3, :3].T
    shift = matrix[:3, 3]
    if isinstance(piece, Box):
        edges = piece.axes @ turn
        scales = np.linalg.norm(edges, axis=1)
        if scales.all() and _is_orthonormal(edges / scales[:, None]):
            return Box(piece.center @ turn + shift, edges / scales[:, None], piece.size * scales)
    if isinstance(piece, Capsule):
        scale = float(np.linalg.norm(turn, axis=1).mean())
        if scale and _is_orthonormal(turn / scale):
            return Capsule(piece.a @ turn + shift, piece.b @ turn + shift, piece.radius * scale)
    return None


def _is_orthonormal(rows: Floats) -> bool:
    return bool(np.abs(rows @ rows.T - np.eye(3)).max() < _RIGID_WITHIN)
