"""What an engine needs besides the pieces: the mesh, and a mass that is plausible for a vehicle."""

from typing import NamedTuple

import numpy as np

from gabarites.export.visuals import Visual
from gabarites.formats.material import Pixels
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, triangles_of

# Kilograms a cubic metre of a vehicle's box. A saloon gets 1.5 t, a motorbike 250 kg and a bus 12 t.
_DENSITY = 120.0
_CENTRE_HEIGHT = 0.37  # of the whole height: engine, floor and wheels lie low
_GYRATION = 0.8  # a car's inertia, as a share of its solid box's
_THINNEST = 0.02  # of the longest side, so that a flat model has a mass


class Mass(NamedTuple):
    kilograms: float
    centre: Floats
    inertia: Floats  # about the frame's own axes, through the centre


class Body(NamedTuple):
    looks: list[Visual]
    images: dict[str, Pixels]
    mass: Mass | None  # None if it is static


def mass_of(model: Model, kilograms: float | None) -> Mass:
    """In the standing frame. Lengthwise, it lies at the middle of the surface."""
    size, (vertices, faces) = model.gabarites.box.size, triangles_of(model, fitted_only=True)
    sides = np.maximum(size, _THINNEST * size.max())
    kilograms = kilograms or float(f"{_DENSITY * sides.prod():.3g}")
    ahead = np.average(
        vertices[faces, 2].mean(axis=1), weights=face_normals_and_areas(vertices, faces)[1] + 1e-30
    )
    inertia = _GYRATION * kilograms * ((sides**2).sum() - sides**2) / 12
    return Mass(kilograms, np.array([0, _CENTRE_HEIGHT * size[1], ahead]), inertia)
