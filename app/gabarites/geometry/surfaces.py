"""Triangulates the surface of any piece, and builds simplified convex hulls round many points."""

from functools import cache
from typing import NamedTuple

import numpy as np

from gabarites.geometry.pieces import Hull, Piece, core_box, core_of
from gabarites.kernels.types import Floats, Indices, Ints
from gabarites.late_imports import imported

# A simplified hull stops growing at this many vertices, or when no point is further outside it than this.
_MOST_VERTICES = 600
_NEAR_ENOUGH = 1e-3  # metres
_ROUNDING = 1e-8  # metres of slack, so that rounding leaves no point outside a hull
# A sphere's equator is two rings, this share of a half turn to each side, so that each goes to its own cap.
_EQUATOR_GAP = 1e-6
_PLANE_DECIMALS = 7  # planes that agree to this many decimals are one face
# Shares of a core's size. Under the first in thickness, it is flat, and is thickened by the second.
_FLAT = 1e-6
_THICKENING = 1e-9
# Directions are tipped by this much, so that a box's support point is never a tie between corners.
_TIE_BREAK = 1e-3
_GOLDEN_ANGLE = 3 - np.sqrt(5)  # in half turns


class PieceMesh(NamedTuple):
    """The surface of a piece, as triangles that are wound anticlockwise when seen from outside."""

    vertices: Floats
    normals: Floats
    faces: Indices


def surface_of(piece: Piece, rings: int = 12) -> PieceMesh:
    """Return the surface of a piece. A round one has this many rings from pole to pole."""
    corners, radius = core_of(piece)
    if not radius:
        faces, normals = _hull_of(corners)
        order = np.arange(faces.size, dtype=np.int32).reshape(-1, 3)
        return PieceMesh(corners[faces].reshape(-1, 3), normals.repeat(3, axis=0), order)
    # A sphere, each of whose points goes to the corner that is the support point in its direction.
    sphere = _sphere_grid(rings)
    box, _ = core_box(piece)
    normals = sphere.reshape(-1, 3) @ box.axes
    here = np.arange(len(normals), dtype=np.int32).reshape(sphere.shape[:2])
    beside = np.roll(here, -1, axis=1)
    upper = np.stack([here[:-1], here[1:], beside[:-1]], axis=-1)
    lower = np.stack([beside[:-1], here[1:], beside[1:]], axis=-1)
    triangles = np.concatenate([upper[1:], lower[:-1]]).reshape(-1, 3)  # less those with no area at the poles
    supports = corners[(normals @ corners.T).argmax(axis=1)]
    return PieceMesh(supports + radius * normals, normals, triangles)


def _sphere_grid(rings: int) -> Floats:
    """Return points of the unit sphere about Z, by latitude and then by longitude."""
    north = np.linspace(0, 0.5 - _EQUATOR_GAP, rings // 2 + 1)
    south = np.linspace(0.5 + _EQUATOR_GAP, 1, rings // 2 + 1)
    longitudes = np.pi * np.arange(2 * rings) / rings
    polar, around = np.meshgrid(np.pi * np.concatenate([north, south]), longitudes, indexing="ij")
    return np.stack([np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)], axis=-1)


def planes_of(piece: Piece) -> Floats:
    """Return the faces of a piece's core, as rows of an outward normal and an offset from the origin."""
    corners, _ = core_of(piece)
    faces, normals = _hull_of(corners)
    planes = np.column_stack([normals, (normals * corners[faces[:, 0]]).sum(axis=1)])
    _, distinct = np.unique(planes.round(_PLANE_DECIMALS), axis=0, return_index=True)
    return planes[distinct]


def _hull_of(corners: Floats) -> tuple[Ints, Floats]:
    """Return the triangles of a convex hull, and their outward normals. A flat hull has two sides."""
    points = corners - corners[0]
    size = np.ptp(corners, axis=0).max() or 1.0
    is_flat = np.linalg.matrix_rank(points, _FLAT * size) < 3
    if is_flat:
        # Qhull needs a volume, so each corner becomes a tiny tetrahedron.
        tetrahedron = _THICKENING * size * np.vstack([np.eye(3), np.zeros(3)])
        points = (points[:, None] + tetrahedron).reshape(-1, 3)
    hull = imported("scipy.spatial").ConvexHull(points, qhull_options="Qt Q12")
    faces = hull.simplices
    normals = hull.equations[:, :3]
    a, b, c = hull.points[faces.T]
    backwards = (np.cross(b - a, c - a) * normals).sum(axis=1) < 0
    faces[backwards] = faces[backwards, ::-1]
    return faces // (4 if is_flat else 1), normals


def hull_around(points: Floats) -> Hull:
    """Return a hull that holds these points, within millimetres of the exact one but with far fewer vertices.

    As in Quickhull, each face takes in the point that is furthest outside it, until all are near enough.
    """
    vertices = points[np.unique([(points @ direction).argmax() for direction in spread_directions(0)])]
    while len(vertices) < _MOST_VERTICES:
        is_outside = np.zeros(len(points), bool)
        furthest = set()
        for plane in planes_of(Hull(vertices)):
            beyond = points @ plane[:3] - plane[3]
            is_outside |= beyond > 0
            if beyond.max() > _NEAR_ENOUGH:
                furthest.add(beyond.argmax())
        if not furthest:
            break
        vertices = np.vstack([vertices, points[sorted(furthest)]])
        points = points[is_outside]
    return stretched(vertices, points)


@cache
def spread_directions(count: int) -> Floats:
    """Return the 26 directions of a cube's faces, edges and corners, and `count` more, evenly spread."""
    x = 1 - (2 * np.arange(count) + 1) / max(count, 1)
    around = np.arange(count) * np.pi * _GOLDEN_ANGLE
    spread = np.column_stack([x, np.sqrt(1 - x**2) * np.cos(around), np.sqrt(1 - x**2) * np.sin(around)])
    cube = np.array(list(np.ndindex(3, 3, 3))) - 1.0
    return np.vstack([cube[cube.any(axis=1)] + _TIE_BREAK, spread])


def stretched(vertices: Floats, points: Floats) -> Hull:
    """Return the hull of the vertices, scaled about their middle until it holds the points.

    A flat hull stays flat.
    """
    middle = vertices.mean(axis=0)
    faces, normals = _hull_of(vertices - middle)
    points = points - middle
    offsets = (normals * (vertices - middle)[faces[:, 0]]).sum(axis=1)
    has_depth = offsets > _FLAT * offsets.max()
    reaches = np.array([(points @ normal).max(initial=0) for normal in normals[has_depth]])
    stretch = ((reaches + _ROUNDING) / offsets[has_depth]).max(initial=1.0)
    return Hull(middle + (vertices - middle) * stretch)
