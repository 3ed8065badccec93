"""The extra numbers that the mesh shader reads for each vertex, in order to steer and spin wheels."""

from dataclasses import replace

import numpy as np

from gabarites.geometry.mesh.topology import distinct_rows
from gabarites.kernels.types import Floats, Indices, Singles
from gabarites.loading.meshes.draw_jobs import DrawJob, DrawnMesh
from gabarites.loading.wheels.parts import BODY
from gabarites.render.gpu.programs import Layout
from gabarites.vehicle.wheels import axles_of

WHEEL_VERTEX: Layout = (("hub", 4), ("axle", 4))  # as mesh.glsl describes them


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
    split = replace(
        job,
        vertices=job.vertices[rows],
        normals=job.normals[rows],
        uvs=None if job.uvs is None else job.uvs[rows],
        colours=None if job.colours is None else job.colours[rows],
        faces=numbers.reshape(-1, 3),
    )
    return split, of_vertices
