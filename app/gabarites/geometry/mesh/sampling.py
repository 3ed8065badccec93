"""Points spread evenly over a mesh, so that measures of its shape do not depend on how it is cut up."""

from typing import NamedTuple

import numpy as np

from gabarites.geometry.vectors import cross, length, put_vector, scaled, subtract, vector_at
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Floats2, Indices, Indices2

# The R2 sequence (Roberts), which fills a square evenly however early it is stopped.
_STEPS = np.array([0.7548776662466927, 0.5698402909980532])


class Samples(NamedTuple):
    points: Floats
    normals: Floats


def face_normals_and_areas(vertices: Floats, faces: Indices) -> tuple[Floats, Floats]:
    """Unit normals; zero for a triangle with no area."""
    normals, areas = np.empty((len(faces), 3)), np.empty(len(faces))
    _measure(vertices, faces, normals, areas)
    return normals, areas


@kernel(KernelGroup.LOAD)
def _measure(vertices: Floats2, faces: Indices2, normals: Floats2, areas: Floats1) -> None:
    for face in range(len(faces)):
        a = vector_at(vertices, faces[face, 0], 0)
        b, c = vector_at(vertices, faces[face, 1], 0), vector_at(vertices, faces[face, 2], 0)
        normal = cross(subtract(b, a), subtract(c, a))
        size = length(normal)
        put_vector(normals, face, 0, scaled(normal, 1 / size if size > 0 else 0.0))
        areas[face] = size / 2


def sample_surface(vertices: Floats, faces: Indices, count: int) -> Samples:
    """The same points of the mesh, however it is turned, moved or scaled."""
    normals, areas = face_normals_and_areas(vertices, faces)
    ends = np.cumsum(areas if areas.any() else areas + 1)
    chosen = np.searchsorted(ends, (np.arange(count) + _STEPS[0]) / count * ends[-1])
    weights = np.arange(1, count + 1)[:, None] * _STEPS % 1
    weights = np.where(weights.sum(axis=1, keepdims=True) > 1, 1 - weights, weights)
    a, b, c = vertices[faces[chosen].T]
    return Samples(a + weights[:, :1] * (b - a) + weights[:, 1:] * (c - a), normals[chosen])


def spread_axes(points: Floats) -> Floats:
    """Plain PCA: unit rows, from the direction of least spread to that of most."""
    centred = points - points.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1].T


def thinned(rows: Floats, most: int) -> Floats:
    return rows[:: -(-len(rows) // most)]
