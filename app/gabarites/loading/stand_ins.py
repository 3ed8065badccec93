"""Stand-ins: a vehicle's mesh, stretched to fill a collider that has no mesh of its own."""

from dataclasses import replace

import numpy as np

from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.types import Floats
from gabarites.loading.meshes.draw_jobs import DrawJob, DrawnMesh
from gabarites.loading.model import Model

_LEAST_STRETCH = 1e-6  # a flat box would leave the mesh no normals


def stand_in(vehicle: Model, collider: Gabarites) -> Model:
    """Return a model that is drawn as the vehicle, but collides as the collider even in an exact query."""
    box = collider.box
    own = vehicle.gabarites.box
    stretch = np.maximum(box.size / np.maximum(own.size, _LEAST_STRETCH), _LEAST_STRETCH)
    shift = box.center - own.center * stretch
    mesh = DrawnMesh(tuple(_stretched(job, stretch, shift) for job in vehicle.draw_jobs))
    info = replace(vehicle._info, mesh=mesh, is_edited=True, is_stand_in=True, names=())
    return replace(vehicle, draw_jobs=mesh.jobs, gabarites=collider, warnings=(), _info=info)


def _stretched(job: DrawJob, stretch: Floats, shift: Floats) -> DrawJob:
    normals = job.normals / stretch
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return replace(job, vertices=job.vertices * stretch + shift, normals=normals.astype(np.float32))
