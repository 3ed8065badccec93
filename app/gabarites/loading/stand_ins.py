"""Stand-ins: a vehicle's mesh, stretched to fill a collider that has no mesh of its own."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from gabarites.geometry.gabarites import Gabarites, balls_of
from gabarites.geometry.pieces import Box, box_on
from gabarites.kernels.types import Floats
from gabarites.loading.meshes.draw_jobs import DrawnMesh
from gabarites.loading.model import Model

_LEAST_STRETCH = 1e-6  # a flat box would leave the mesh no normals

_without_wheels: WeakKeyDictionary[DrawnMesh, DrawnMesh] = WeakKeyDictionary()


def stand_in(vehicle: Model, collider: Gabarites) -> Model:
    """Return a model that is drawn as the vehicle, but collides as the collider even in an exact query.

    All the stand-ins of a vehicle share one mesh, which is stretched only as it is drawn.
    """
    mesh = _without_wheels.setdefault(vehicle._info.mesh, DrawnMesh(vehicle.draw_jobs))
    stretch = stretch_between(vehicle.gabarites.box, upright_box(collider))
    info = replace(vehicle._info, mesh=mesh, is_edited=True, stretch=stretch, names=())
    return replace(vehicle, gabarites=collider, warnings=(), _info=info)


def upright_box(gabarites: Gabarites) -> Box:
    """Return the box on the standing frame's axes that holds the pieces."""
    return box_on(np.eye(3), *balls_of(gabarites.pieces))


def stretch_between(own: Box, wanted: Box) -> Floats:
    """Return the scale along each axis, and then the shift, that take one upright box to another: (2, 3)."""
    scale = np.maximum(wanted.size / np.maximum(own.size, _LEAST_STRETCH), _LEAST_STRETCH)
    return np.array([scale, wanted.center - own.center * scale])


def as_drawn(shape: Model | Gabarites, vertices: Floats) -> Floats:
    """Return where vertices of a shape's mesh are drawn. Only those of a stand-in move."""
    if isinstance(shape, Gabarites) or shape._info.stretch is None:
        return vertices
    scale, shift = shape._info.stretch
    return vertices * scale + shift
