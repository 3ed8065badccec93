"""Splits a vehicle's mesh into its body, and a mesh for each wheel that can turn about its hub."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gabarites.formats.material import Material
from gabarites.kernels.types import Floats, Indices, Mask
from gabarites.late_imports import imported
from gabarites.loading.meshes.draw_jobs import DrawJob, DrawnMesh
from gabarites.loading.meshes.moving_parts import moving_parts
from gabarites.loading.wheels.parts import BODY, WheelParts
from gabarites.vehicle.wheels import Wheel

_AXLE = np.array([1.0, 0, 0])
_RUBBER = Material("tyre", diffuse=(0.15, 0.15, 0.15), base_colour=(0.02, 0.02, 0.02), specular=0.0)
_TYRE_FACETS = 32


class VehicleMeshes(NamedTuple):
    """The draw jobs of a body, in the standing frame, and those of each wheel, centred on its hub."""

    body: tuple[DrawJob, ...]
    wheels: list[tuple[DrawJob, ...]]
    remarks: list[str]


def vehicle_meshes(mesh: DrawnMesh) -> VehicleMeshes:
    """Split a mesh that has wheels. A fused wheel is cut out, and one with no triangles gets a plain tyre."""
    assert mesh.parts is not None
    owners = _with_fused_wheels(mesh, mesh.parts)
    parts = moving_parts(replace(mesh, parts=replace(mesh.parts, owners=owners)))
    wheels = [
        tuple(_about_hub(job, wheel.center, axle) for job in jobs) or (_plain_tyre(wheel),)
        for wheel, axle, jobs in zip(mesh.wheels, mesh.parts.axes, parts.wheels)
    ]
    remarks = []
    cut = len(np.unique(owners[owners != mesh.parts.owners]))
    if cut:
        remarks.append(f"{cut} of its wheels had to be cut out of the body's mesh, which may leave gaps")
    plain = sum(not jobs for jobs in parts.wheels)
    if plain:
        remarks.append(f"the mesh lacks {plain} of its wheels, so plain tyres are drawn in their place")
    return VehicleMeshes(parts.body, wheels, remarks)


def _with_fused_wheels(mesh: DrawnMesh, parts: WheelParts) -> Indices:
    """Return the owners of the triangles, once each wheel that had none has been given those within it."""
    owners = parts.owners.copy()
    is_fused: Mask = ~np.isin(np.arange(len(parts.wheels)), owners)
    hubs = np.array([wheel.center for wheel in parts.wheels])
    for job, rows in zip(mesh.jobs, mesh.rows):
        is_free = (owners[rows] == BODY) & ~parts.chassis[rows]
        if job.fitted and is_fused.any():
            centroids = job.vertices[job.faces[is_free]].mean(axis=1)
            nearest = np.linalg.norm(centroids[:, None] - hubs, axis=2).argmin(axis=1)
            owners[rows[is_free]] = np.where(is_fused[nearest], nearest, BODY)
    return owners


def _about_hub(job: DrawJob, hub: Floats, axle: Floats) -> DrawJob:
    """Centre a wheel's job on its hub, and straighten it if it was saved steered or cambered."""
    axle = axle if axle[0] > 0 else -axle
    # Two reflections make the shortest rotation from one unit vector to another.
    turn = _reflection(axle + _AXLE) @ _reflection(_AXLE)
    return replace(job, vertices=(job.vertices - hub) @ turn, normals=(job.normals @ turn).astype(np.float32))


def _reflection(normal: Floats) -> Floats:
    return np.asarray(np.eye(3) - 2 * np.outer(normal, normal) / (normal @ normal))


def _plain_tyre(wheel: Wheel) -> DrawJob:
    """Return a black cylinder of a wheel's size, centred on the origin."""
    ends = np.outer((-0.5, 0.5), wheel.width * _AXLE)
    tyre = imported("trimesh").creation.cylinder(wheel.radius, segment=ends, sections=_TYRE_FACETS)
    vertices = np.array(tyre.triangles).reshape(-1, 3)
    normals = np.array(tyre.face_normals, np.float32).repeat(3, axis=0)
    faces = np.arange(len(vertices), dtype=np.int32).reshape(-1, 3)
    return DrawJob(_RUBBER, vertices, normals, None, None, faces, fitted=False)
