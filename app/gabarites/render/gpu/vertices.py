"""The rows of numbers that the mesh shader reads for each vertex."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gabarites.formats.material import to_linear
from gabarites.loading.meshes.draw_jobs import DrawJob
from gabarites.render.gpu.programs import Layout

VertexRows = NDArray[np.float32]

VERTEX: Layout = (("position", 3), ("normal", 3), ("uv", 2), ("colour", 4))
POSITION = slice(0, 3)
NORMAL = slice(3, 6)
UV = slice(6, 8)
COLOUR = slice(8, 11)  # linear
PAINT_SHARE = 11  # how much of the colour a subject's paint replaces
COLUMNS = 12


def vertex_rows(job: DrawJob, jobs: Sequence[DrawJob]) -> VertexRows:
    """Return the vertices of one of a model's draw jobs."""
    rows = np.zeros((len(job.vertices), COLUMNS), np.float32)
    rows[:, POSITION] = job.vertices
    rows[:, NORMAL] = job.normals
    rows[:, COLOUR] = job.material.base_colour
    rows[:, PAINT_SHARE] = _takes_paint(job, jobs)
    if job.uvs is not None:
        rows[:, UV] = job.uvs
    if job.colours is not None:
        rows[:, COLOUR] *= to_linear(job.colours)
    return rows


def _takes_paint(job: DrawJob, jobs: Sequence[DrawJob]) -> bool:
    """Return whether the job is bodywork: of one plain colour, and named so or the only material."""
    is_plain = job.material.image is None and job.colours is None and not job.material.transparent
    is_only = all(other.material is job.material for other in jobs)
    return is_plain and (is_only or bool(re.search(r"paint|^body$", job.material.name, re.IGNORECASE)))
