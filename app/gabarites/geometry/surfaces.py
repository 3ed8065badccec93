"""The surface of any piece as triangles, the edges of its core, and hulls round many points."""

from functools import cache
from typing import NamedTuple

import numpy as np

from gabarites.geometry.pieces import Hull, Piece, core_box, core_of
from gabarites.kernels.types import Floats, Indices, Ints
from gabarites.late_imports import imported

_MOST_VERTICES = 600
_NEAR_ENOUGH, _ROUNDING = 1e-3, 1e-8  # metres


class PieceMesh(NamedTuple):
    """Wound anticlockwise from outside."""

    vertices: Floats
    normals: Floats
    faces: Indices


def surface_of(piece: Piece, rings: int = 12) -> PieceMesh:
    corners, radius = core_of(piece)
    if not radius:
        faces, normals = _hull_of(corners)
        order = np.arange(faces.size, dtype=np.int32).reshape(-1, 3)
        return PieceMesh(corners[faces].reshape(-1, 3), normals.repeat(3, axis=0), order)
    # A ball, each of whose points goes to the corner that is foremost in its direction.
    levels = np.r_[np.linspace(0, 0.5 - 1e-6, rings // 2 + 1), np.linspace(0.5 + 1e-6, 1, rings // 2 + 1)]
    polar, around = np.meshgrid(np.pi * levels, np.pi * np.arange(2 * rings) / rings, indexing="ij")
    ball = np.stack([np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)], axis=-1)
    normals = ball.reshape(-1, 3) @ core_box(piece)[0].axes
    here = np.arange(len(normals), dtype=np.int32).reshape(polar.shape)
    beside = np.roll(here, -1, axis=1)
    upper, lower = (here[:-1], here[1:], beside[:-1]), (beside[:-1], here[1:], beside[1:])
    quads = np.concatenate([np.stack(upper, axis=-1)[1:], np.stack(lower, axis=-1)[:-1]]).reshape(-1, 3)
    return PieceMesh(corners[(normals @ corners.T).argmax(axis=1)] + radius * normals, normals, quads)


def planes_of(piece: Piece) -> Floats:
    """Of the faces of its core: each an outward normal, and its offset from the origin."""
    corners = core_of(piece)[0]
    faces, normals = _hull_of(corners)
    planes = np.column_stack([normals, (normals * corners[faces[:, 0]]).sum(axis=1)])
    return planes[np.unique(planes.round(7), axis=0, return_index=True)[1]]


def _hull_of(corners: Floats) -> tuple[Ints, Floats]:
    """Triangles and their outward normals. A flat hull has two sides."""
    # Each corner becomes a speck of four, which gives any core a volume.
    speck = 1e-9 * (np.ptp(corners, axis=0).max() or 1.0) * np.vstack([np.eye(3), np.zeros(3)])
    is_flat = np.linalg.matrix_rank(corners - corners[0], 1e3 * speck.max()) < 3
    points = corners - corners[0]
    hull = imported("scipy.spatial").ConvexHull(
        (points[:, None] + speck).reshape(-1, 3) if is_flat else points, qhull_options="Qt Q12"
    )
    faces, normals = hull.simplices, hull.equations[:, :3]
    a, b, c = hull.points[faces.T]
    backwards = (np.cross(b - a, c - a) * normals).sum(axis=1) < 0
    faces[backwards] = faces[backwards, ::-1]
    return faces // (4 if is_flat else 1), normals


def hull_around(points: Floats) -> Hull:
    """Within millimetres of the convex hull, with far fewer vertices: each face in turn takes in its furthest
    point.
    """
    vertices = points[np.unique([(points @ direction).argmax() for direction in spread_directions(0)])]
    while len(vertices) < _MOST_VERTICES:
        is_outside, furthest = np.zeros(len(points), bool), set()
        for plane in planes_of(Hull(vertices)):
            beyond = points @ plane[:3] - plane[3]
            is_outside |= beyond > 0
            furthest |= {beyond.argmax()} if beyond.max() > _NEAR_ENOUGH else set()
        if not furthest:
            break
        vertices, points = np.vstack([vertices, points[sorted(furthest)]]), points[is_outside]
    return stretched(vertices, points)


@cache
def spread_directions(count: int) -> Floats:
    """Those of a cube's faces, edges and corners, and then this many, evenly spread by the golden angle."""
    x, around = 1 - (2 * np.arange(count) + 1) / max(count, 1), np.arange(count) * np.pi * (3 - np.sqrt(5))
    spread = np.column_stack([x, np.sqrt(1 - x**2) * np.cos(around), np.sqrt(1 - x**2) * np.sin(around)])
    return np.vstack([np.delete(np.array(list(np.ndindex(3, 3, 3))) - 1.0, 13, axis=0) + 1e-3, spread])


def stretched(vertices: Floats, points: Floats) -> Hull:
    """The hull of the vertices, grown about their middle until it holds the points. A flat one stays flat."""
    middle = vertices.mean(axis=0)
    (faces, normals), points = _hull_of(vertices - middle), points - middle
    offsets = (normals * (vertices - middle)[faces[:, 0]]).sum(axis=1)
    has_depth = offsets > 1e-6 * offsets.max()
    reaches = np.array([(points @ normal).max(initial=0) for normal in normals[has_depth]])
    stretch = ((reaches + _ROUNDING) / offsets[has_depth]).max(initial=1.0)
    return Hull(middle + (vertices - middle) * stretch)
