"""Simplifies a model by vertex clustering, for subjects that are small on the screen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabarites.formats.material import to_linear
from gabarites.kernels.types import Floats, Indices, Ints
from gabarites.loading.draw_jobs import DrawJob, joined
from gabarites.render.gpu.vertices import (
    COLOUR,
    COLUMNS,
    NORMAL,
    PAINT_SHARE,
    POSITION,
    UV,
    VertexRows,
    vertex_rows,
)

# The cells of the clustering grid along a model's length, at each simpler level.
LEVEL_CELLS = (28, 12, 7, 4)
_FEWEST_CELLS = 3  # along any axis, so that a flat model keeps its thickness


class SimpleMesh(NamedTuple):
    """An untextured mesh whose triangles each have one colour, and share no vertices."""

    rows: VertexRows
    faces: Indices


def simplified(jobs: Sequence[DrawJob]) -> list[SimpleMesh]:
    """Return a mesh for each of `LEVEL_CELLS`, made by merging the vertices in each cell of a grid."""
    vertices, faces = joined(jobs)
    face_rows = np.concatenate([_face_rows(job, jobs) for job in jobs])
    # Where faces fall together, the largest gives its colour.
    largest_first = np.argsort(-np.linalg.norm(_area_vectors(vertices[faces]), axis=1), kind="stable")
    faces = faces[largest_first]
    face_rows = face_rows[largest_first]
    size = np.maximum(np.ptp(vertices, axis=0), 1e-9)
    in_unit_box = (vertices - vertices.min(axis=0)) / size
    # Outer vertices weigh most, so that the outline does not shrink.
    weights = np.linalg.norm(in_unit_box - 0.5, axis=1) ** 8 + 1e-12
    meshes = []
    for cells in LEVEL_CELLS:
        counts = np.maximum(np.ceil(size / size.max() * cells), _FEWEST_CELLS).astype(int)
        places = np.minimum((in_unit_box * counts).astype(int), counts - 1)
        clusters = np.ravel_multi_index(tuple(places.T), tuple(counts))
        sums = np.stack([np.bincount(clusters, weights * column) for column in vertices.T], axis=1)
        merged = sums / np.maximum(np.bincount(clusters, weights), 1e-300)[:, None]
        kept = _distinct_faces(clusters[faces])
        meshes.append(_flat_shaded(merged[clusters[faces[kept]]], face_rows[kept]))
    return meshes


def _face_rows(job: DrawJob, jobs: Sequence[DrawJob]) -> VertexRows:
    """Return the mean vertex of each face, with its image and its opacity baked into its colour."""
    middles = vertex_rows(job, jobs)[job.faces].mean(axis=1)
    image = job.material.image
    if image is not None:
        height, width = image.shape[:2]
        u, v = np.nan_to_num(middles[:, UV] % 1).T
        texels = image[((1 - v) * (height - 1)).astype(int), (u * (width - 1)).astype(int), :3]
        middles[:, COLOUR] *= to_linear(texels / 255)
    middles[:, COLOUR] *= job.material.opacity
    return middles


def _area_vectors(triangles: Floats) -> Floats:
    """Return the normal of each triangle, with a length of twice its area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def _distinct_faces(faces: Ints) -> Ints:
    """Return the first of each set of equal faces, without those that have collapsed. Keep at least one."""
    a, b, c = np.sort(faces, axis=1).T
    whole = np.flatnonzero((a != b) & (b != c))
    base = c.max() + 1
    _, firsts = np.unique(((a * base + b) * base + c)[whole], return_index=True)
    return whole[firsts] if len(firsts) else np.zeros(1, np.int64)


def _flat_shaded(triangles: Floats, face_rows: VertexRows) -> SimpleMesh:
    """Return a mesh of these triangles, each with its own normal and the colour of its row."""
    normals = _area_vectors(triangles)
    normals = normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30) + 1e-6  # never zero
    rows = np.zeros((len(triangles), 3, COLUMNS), np.float32)
    rows[..., POSITION] = triangles
    rows[..., NORMAL] = normals[:, None]
    rows[..., COLOUR] = face_rows[:, None, COLOUR]
    rows[..., PAINT_SHARE] = face_rows[:, None, PAINT_SHARE]
    faces = np.arange(3 * len(triangles), dtype=np.int32).reshape(-1, 3)
    return SimpleMesh(rows.reshape(-1, COLUMNS), faces)
