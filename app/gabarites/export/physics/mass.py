"""A mass, a centre of mass and an inertia that are plausible for a vehicle."""

from typing import NamedTuple

import numpy as np

from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, triangles_of

# Kilograms a cubic metre of a vehicle's box. A saloon gets 1.5 t, a motorbike 250 kg and a bus 12 t.
_DENSITY = 120.0
_CENTRE_HEIGHT = 0.37  # of the whole height: engine, floor and wheels lie low
_GYRATION = 0.8  # a car's inertia, as a share of its solid box's
_THINNEST = 0.02  # of the longest side, so that a flat model has a mass
_LEAST_AREA = 1e-30  # so that a mesh of no area still has a middle


class Mass(NamedTuple):
    """The mass properties of a rigid body."""

    kilograms: float
    centre: Floats
    inertia: Floats  # about the frame's own axes, through the centre

    def on_axes(self, axes: Floats) -> "Mass":
        """Return the same mass in a frame whose axes are ours in another order; see `Preset.axes`."""
        return Mass(self.kilograms, self.centre @ axes, self.inertia @ np.abs(axes))


def guessed_kilograms(model: Model) -> float:
    """Guess a model's mass from its box, to three digits."""
    return float(f"{_DENSITY * _sides_of(model).prod():.3g}")


def _sides_of(model: Model) -> Floats:
    size = model.gabarites.box.size
    return np.maximum(size, _THINNEST * size.max())


def mass_of(model: Model, kilograms: float | None) -> Mass:
    """Estimate a model's mass properties in the standing frame, guessing the kilograms if none are given.

    Lengthwise, the centre of mass lies at the middle of the surface.
    """
    size = model.gabarites.box.size
    sides = _sides_of(model)
    kilograms = kilograms or guessed_kilograms(model)
    vertices, faces = triangles_of(model, fitted_only=True)
    _, areas = face_normals_and_areas(vertices, faces)
    ahead = np.average(vertices[faces, 2].mean(axis=1), weights=areas + _LEAST_AREA)
    inertia = _GYRATION * kilograms * ((sides**2).sum() - sides**2) / 12
    return Mass(kilograms, np.array([0, _CENTRE_HEIGHT * size[1], ahead]), inertia)
