"""Makes a body that rests well in an engine: its mass, feet if it would rock, and room under a chassis."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gabarites.geometry.gabarites import balls_of
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.vehicle.wheels import Wheel

# Kilograms a cubic metre of a vehicle's box. A saloon gets 1.5 t, a motorbike 250 kg and a bus 12 t.
_DENSITY = 120.0
_CENTRE_HEIGHT = 0.37  # of the whole height: engine, floor and wheels lie low
_GYRATION = 0.8  # a car's inertia, as a share of its solid box's
_THINNEST = 0.02  # of the longest side, so that a flat model has a mass
_LEAST_AREA = 1e-30  # so that a mesh of no area still has a middle

_TOUCHING = 0.002  # of the length: what is this near the ground bears on it
# The least distance from the centre of mass to an edge of the support polygon, as a share of its height.
_STABILITY = 0.55
# Where an ordinary car has its wheels.
_FOOT_RADIUS = 0.05  # of the height
_HALF_TRACK = 0.42  # of the width
_HALF_WHEELBASE = 0.3  # of the length

_CLEARANCE = 0.25  # of a wheel's radius: 8 cm on a car, which leaves room to pitch and roll
# A piece is trimmed to no less than this share of its size. After that it is raised.
_LEAST_LEFT = 0.5


class Mass(NamedTuple):
    """The mass properties of a rigid body."""

    kilograms: float
    centre: Floats
    inertia: Floats  # about the frame's own axes, through the centre

    def on_axes(self, axes: Floats, shift: Floats) -> "Mass":
        """Return the same mass on our axes in another order (see `Preset.axes`), and then shifted."""
        return Mass(self.kilograms, self.centre @ axes + shift, self.inertia @ np.abs(axes))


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
    vertices, faces = model.fitted_triangles
    _, areas = face_normals_and_areas(vertices, faces)
    ahead = np.average(vertices[faces, 2].mean(axis=1), weights=areas + _LEAST_AREA)
    inertia = _GYRATION * kilograms * ((sides**2).sum() - sides**2) / 12
    return Mass(kilograms, np.array([0, _CENTRE_HEIGHT * size[1], ahead]), inertia)


def lowest_of(pieces: Iterable[Piece]) -> float:
    """Return the height of the pieces' lowest point, in the standing frame."""
    centres, radii = balls_of(pieces)
    return float((centres[:, 1] - radii).min())


def is_stable(pieces: Sequence[Piece], mass: Mass, length: float) -> bool:
    """Return whether the pieces rest level, on a support polygon that is wide enough to take a shove."""
    centres, radii = balls_of(pieces)
    ground = lowest_of(pieces)
    is_touching = centres[:, 1] - radii < ground + _TOUCHING * length
    supports = (centres - mass.centre)[is_touching][:, [0, 2]]
    angles = np.radians(np.arange(0, 360, 5))
    reaches = (supports @ [np.cos(angles), np.sin(angles)]).max(axis=0)
    return bool(reaches.min() >= _STABILITY * (mass.centre[1] - ground))


def feet_for(pieces: Sequence[Piece], mass: Mass, size: Floats) -> list[Piece]:
    """Return two small capsules that lie across the model, where its axles would be."""
    width, height, length = size
    radius = _FOOT_RADIUS * float(height)
    x = _HALF_TRACK * width
    y = lowest_of(pieces) + radius
    axles = mass.centre[2] + _HALF_WHEELBASE * length * np.array([1, -1])
    return [Capsule(np.array([-x, y, z]), np.array([x, y, z]), radius) for z in axles]


def least_clearance(wheels: Sequence[Wheel]) -> float:
    """Return the height below which a chassis's collider would catch on the road."""
    road = max(wheel.center[1] - wheel.radius for wheel in wheels)  # the mesh may be a little tilted
    return float(road + _CLEARANCE * min(wheel.radius for wheel in wheels))


def trimmed(piece: Piece, height: float) -> Piece:
    """Return a piece that reaches no lower than this height, with its top where it was if that can be."""
    excess = height - lowest_of([piece])
    if excess <= 0:
        return piece
    up = np.array([0.0, 1, 0])
    match piece:
        case Capsule(a, b, radius):
            radius = max(radius - excess / 2, _LEAST_LEFT * radius)
            a, b = (end + max(height + radius - end[1], 0) * up for end in (a, b))
            return Capsule(a, b, radius)
        case Box(center, axes, size):
            upright = np.abs(axes[:, 1]).argmax()
            slope = axes[upright, 1]
            cut = min(excess / abs(slope), (1 - _LEAST_LEFT) * size[upright])
            center = center + np.sign(slope) * axes[upright] * cut / 2 + (excess - cut * abs(slope)) * up
            return Box(center, axes, size - cut * np.eye(3)[upright])
        case Hull(vertices):
            return Hull(np.maximum(vertices, [-np.inf, height, -np.inf]))
