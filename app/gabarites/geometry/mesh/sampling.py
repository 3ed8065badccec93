"""Spreads points evenly over a mesh, so that measures of its shape do not depend on how it is cut up."""

import math
from typing import NamedTuple

import numpy as np

from gabarites.geometry.vectors import cross, length, put_vector, scaled, subtract, vector_at
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Floats2, Indices, Indices1, Indices2, Mask

# The R2 sequence (Roberts), which fills a square evenly however early it is stopped.
_R2_STEPS = np.array([0.7548776662466927, 0.5698402909980532])
_LINE = 1e-4  # a triangle's height over its longest side, as rounding leaves it for three points in a row


class Samples(NamedTuple):
    """Points on a surface, and the unit normal at each."""

    points: Floats
    normals: Floats


def face_normals_and_areas(vertices: Floats, faces: Indices) -> tuple[Floats, Floats]:
    """Return each triangle's unit normal and its area. A triangle with no area has a zero normal."""
    normals = np.empty((len(faces), 3))
    areas = np.empty(len(faces))
    _measure_faces(vertices, faces, normals, areas)
    return normals, areas


@kernel(KernelGroup.LOAD)
def _measure_faces(vertices: Floats2, faces: Indices2, normals: Floats2, areas: Floats1) -> None:
    """Write each triangle's unit normal and area."""
    for face in range(len(faces)):
        a = vector_at(vertices, faces[face, 0], 0)
        b = vector_at(vertices, faces[face, 1], 0)
        c = vector_at(vertices, faces[face, 2], 0)
        normal = cross(subtract(b, a), subtract(c, a))
        size = length(normal)
        put_vector(normals, face, 0, scaled(normal, 1 / size if size > 0 else 0.0))
        areas[face] = size / 2


def stray_lines(vertices: Floats, faces: Indices) -> Mask:
    """Mark the triangles of a welded mesh that have no area and lie off the surface.

    Those along an edge, or through three corners of the surface, close cracks and add nothing to the shape.
    """
    longest = np.empty(len(faces), np.int32)
    _find_lines(vertices, faces, longest)
    is_line = longest >= 0
    if not is_line.any():
        return is_line
    lines = np.flatnonzero(is_line)
    corners = faces[lines[:, None], (longest[lines, None] + (0, 1, 2)) % 3].astype(np.int64)
    is_corner = np.zeros(len(vertices), bool)
    is_corner[corners] = True
    beside = faces[~is_line & is_corner[faces].any(axis=1)].astype(np.int64)
    # Each pair of corners as one number. A corner pairs with itself too, for a triangle that is a point.
    edges = beside[:, :, None] * len(vertices) + beside[:, None, :]
    is_on_an_edge = np.isin(corners[:, :2] @ (len(vertices), 1), edges)
    is_in_a_seam = np.isin(corners, beside).all(axis=1) & (corners != np.roll(corners, 1, axis=1)).all(axis=1)
    is_line[lines] = ~(is_on_an_edge | is_in_a_seam)
    return is_line


@kernel(KernelGroup.LOAD)
def _find_lines(vertices: Floats2, faces: Indices2, longest: Indices1) -> None:
    """Write the corner at which each triangle's longest side starts, or -1 if the triangle has an area."""
    for face in range(len(faces)):
        a = vector_at(vertices, faces[face, 0], 0)
        b = vector_at(vertices, faces[face, 1], 0)
        c = vector_at(vertices, faces[face, 2], 0)
        first = length(subtract(b, a))
        second = length(subtract(c, b))
        side = max(first, second, length(subtract(a, c)))
        if length(cross(subtract(b, a), subtract(c, a))) > _LINE * side * side:
            longest[face] = -1
        else:
            longest[face] = 0 if side == first else 1 if side == second else 2


def sample_surface(vertices: Floats, faces: Indices, count: int) -> Samples:
    """Return points spread evenly over a mesh. They are the same however it is turned, moved or scaled."""
    normals, areas = face_normals_and_areas(vertices, faces)
    ends = np.cumsum(areas if areas.any() else areas + 1)
    chosen = np.searchsorted(ends, (np.arange(count) + _R2_STEPS[0]) / count * ends[-1])
    weights = np.arange(1, count + 1)[:, None] * _R2_STEPS % 1
    # Points in the far half of the unit square are folded back into the triangle.
    weights = np.where(weights.sum(axis=1, keepdims=True) > 1, 1 - weights, weights)
    a, b, c = vertices[faces[chosen].T]
    return Samples(a + weights[:, :1] * (b - a) + weights[:, 1:] * (c - a), normals[chosen])


def spread_axes(points: Floats) -> Floats:
    """Return the axes of principal component analysis (PCA) as unit rows, from least spread to most."""
    centred = points - points.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred).eigenvectors.T


def thinned(rows: Floats, most: int) -> Floats:
    """Return evenly spaced rows of an array, no more than `most` of them."""
    return rows[:: math.ceil(len(rows) / most)]
