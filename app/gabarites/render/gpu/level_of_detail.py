"""Vertex rows for the GPU, and simpler stand-ins for cars that are far away."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gabarites.formats.material import to_linear
from gabarites.loading.draw_jobs import DrawJob, joined
from gabarites.render.gpu.programs import Layout

VERTEX: Layout = (("position", 3), ("normal", 3), ("uv", 2), ("colour", 4))
VertexRows = NDArray[np.float32]


def _takes_paint(job: DrawJob, jobs: Sequence[DrawJob]) -> bool:
    is_plain = job.material.image is None and job.colours is None and not job.material.transparent
    is_only = all(other.material is job.material for other in jobs)
    return is_plain and (is_only or bool(re.search(r"paint|^body$", job.material.name, re.IGNORECASE)))


def vertex_rows(job: DrawJob, jobs: Sequence[DrawJob]) -> VertexRows:
    rows = np.zeros((len(job.vertices), 12), np.float32)
    rows[:, :3], rows[:, 3:6], rows[:, 8:11] = job.vertices, job.normals, job.material.base_colour
    rows[:, 11] = _takes_paint(job, jobs)
    if job.uvs is not None:
        rows[:, 6:8] = job.uvs
    if job.colours is not None:
        rows[:, 8:11] *= to_linear(job.colours)
    return rows


def _face_colours(job: DrawJob, jobs: Sequence[DrawJob]) -> VertexRows:
    middles = vertex_rows(job, jobs)[:, 6:][job.faces].mean(axis=1)
    image = job.material.image
    if image is not None:
        height, width = image.shape[:2]
        x, y = np.nan_to_num(middles[:, :2] % 1).T
        middles[:, 2:5] *= to_linear(
            image[((1 - y) * (height - 1)).astype(int), (x * (width - 1)).astype(int), :3] / 255
        )
    middles[:, 2:5] *= job.material.opacity
    return middles[:, 2:]


def simplified(
    jobs: Sequence[DrawJob], cells_a_length: Sequence[int]
) -> list[tuple[VertexRows, NDArray[np.int32]]]:
    """Untextured, flat-coloured meshes, each made by merging the vertices in the cells of a grid."""
    vertices, faces = joined(jobs)
    colours = np.concatenate([_face_colours(job, jobs) for job in jobs])
    corners = vertices[faces]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    # Where faces fall together, the largest gives its colour.
    order = np.argsort(-areas, kind="stable")
    low, size = vertices.min(axis=0), np.maximum(np.ptp(vertices, axis=0), 1e-9)
    # Outer vertices weigh most, so that the outline does not shrink.
    weights = np.linalg.norm((vertices - low) / size - 0.5, axis=1) ** 8 + 1e-12
    meshes = []
    for cells in cells_a_length:
        counts = np.maximum(np.ceil(size / size.max() * cells), 3).astype(int)
        places = np.minimum(((vertices - low) / size * counts).astype(int), counts - 1)
        cell = np.ravel_multi_index(tuple(places.T), tuple(counts))
        sums = np.stack([np.bincount(cell, weights * column) for column in vertices.T], axis=1)
        merged = sums / np.maximum(np.bincount(cell, weights), 1e-300)[:, None]
        a, b, c = np.sort(cell[faces[order]], axis=1).T
        whole = np.flatnonzero((a != b) & (b != c))
        kept = order[
            whole[np.unique(((a * counts.prod() + b) * counts.prod() + c)[whole], return_index=True)[1]]
        ]
        kept = kept if len(kept) else order[:1]
        corners = merged[cell[faces[kept]]]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        rows = np.zeros((len(kept), 3, 12), np.float32)
        rows[..., :3], rows[..., 8:] = corners, colours[kept, None]
        rows[..., 3:6] = (normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30) + 1e-6)[:, None]
        meshes.append((rows.reshape(-1, 12), np.arange(3 * len(kept), dtype=np.int32).reshape(-1, 3)))
    return meshes
