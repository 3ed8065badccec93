"""The rows of numbers that the mesh shader reads for each vertex."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gabarites.formats.material import to_linear
from gabarites.geometry.mesh.topology import distinct_rows
from gabarites.kernels.types import Floats, Indices, Singles
from gabarites.loading.draw_jobs import DrawJob, DrawnMesh, part_of
from gabarites.loading.wheels.parts import BODY
from gabarites.render.gpu.programs import Layout
from gabarites.vehicle.wheels import axles_of

VertexRows = NDArray[np.float32]

VERTEX: Layout = (("position", 3), ("normal", 3), ("uv", 2), ("colour", 4))
POSITION = slice(0, 3)
NORMAL = slice(3, 6)
UV = slice(6, 8)
COLOUR = slice(8, 11)  # linear
PAINT_SHARE = 11  # how much of the colour a subject's paint replaces
COLUMNS = 12

WHEEL_VERTEX: Layout = (("hub", 4), ("axle", 4))  # as mesh.glsl describes them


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


def wheel_table(mesh: DrawnMesh, centre: Floats) -> Singles:
    """Return a row for each wheel, relative to `centre`, and a last row of zeros for the body."""
    table = np.zeros((len(mesh.wheels) + 1, 8), np.float32)
    if mesh.parts is None or not mesh.wheels:
        return table
    # A motorbike's fork is part of its body, and a wheel that steered would pass through it.
    is_held_by_fork = len(axles_of(mesh.wheels)[0]) == 1
    for row, wheel, axis in zip(table, mesh.wheels, mesh.parts.axes):
        lever = wheel.center[2] - mesh.steering.pivot if wheel.steers and not is_held_by_fork else 0.0
        row[:] = *(wheel.center - centre), wheel.radius, *axis, lever
    return table


def with_one_owner_a_vertex(job: DrawJob, owners: Indices) -> tuple[DrawJob, Indices]:
    """Return the job, with any vertex doubled that a wheel shares, and the owner of each of its vertices."""
    of_vertices = np.full(len(job.vertices), BODY, np.int32)
    of_vertices[job.faces] = owners[:, None]
    if (of_vertices[job.faces] == owners[:, None]).all():
        return job, of_vertices
    corners = np.column_stack([job.faces.ravel(), owners.repeat(3)])
    numbers, firsts = distinct_rows(corners)
    rows, of_vertices = corners[firsts].T
    return part_of(job, rows, numbers.reshape(-1, 3)), of_vertices
