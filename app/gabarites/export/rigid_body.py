"""Makes a body that rests well in an engine: its mass, feet if it would rock, and room under a chassis."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gabarites.geometry.gabarites import balls_of
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.vehicle.joints import HINGE, Joint
from gabarites.vehicle.wheels import Wheel

# Kilograms a cubic metre of a vehicle's box. A saloon gets 1.5 t, a motorbike 250 kg and a bus 12 t.
_DENSITY = 120.0
_CENTRE_HEIGHT = 0.37  # of the whole height: engine, floor and wheels lie low
_GYRATION = 0.8  # a car's inertia, as a share of its solid box's
_THINNEST = 0.02  # of the longest side, so that a flat model has a mass
_LEAST_LINK = 0.01  # of the mass, since engines cannot join a heavy body to a very light one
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

    def times(self, share: float) -> "Mass":
        return Mass(share * self.kilograms, self.centre, share * self.inertia)


def guessed_kilograms(model: Model) -> float:
    """Guess a model's mass from its box, to three digits."""
    size = model.gabarites.box.size
    return float(f"{_DENSITY * np.maximum(size, _THINNEST * size.max()).prod():.3g}")


def masses_of(model: Model, kilograms: float | None) -> list[Mass]:
    """Estimate each link's mass properties in the standing frame, guessing the kilograms if none are given.

    The links share the mass by the areas of their surfaces. Lengthwise, a centre lies at the middle of one.
    """
    thinnest = _THINNEST * model.gabarites.box.size.max()
    masses = []  # of one kilogram each
    surfaces = []
    for link in model.links:
        mesh = link.model.mesh
        vertices, faces = link.model.fitted_triangles if mesh.fitted_jobs else mesh.triangles
        areas = face_normals_and_areas(vertices, faces)[1] + _LEAST_AREA
        (left, middle, _), _, size = link.model.gabarites.box
        height = middle + (_CENTRE_HEIGHT - 0.5) * size[1]
        ahead = np.average(vertices[faces, 2].mean(axis=1), weights=areas)
        squares = np.maximum(size, thinnest) ** 2
        masses.append(Mass(1.0, np.array([left, height, ahead]), _GYRATION * (squares.sum() - squares) / 12))
        surfaces.append(areas.sum())
    shares = np.maximum(np.divide(surfaces, sum(surfaces)), _LEAST_LINK)
    shares = shares / shares.sum() * (kilograms or guessed_kilograms(model))
    return [mass.times(share) for mass, share in zip(masses, shares.tolist())]


def combined(masses: Sequence[Mass]) -> Mass:
    """Return the mass of bodies that are welded together, without the products of inertia."""
    kilograms = np.array([mass.kilograms for mass in masses])
    centres = np.array([mass.centre for mass in masses])
    centre = (kilograms / kilograms.sum()) @ centres
    squares = kilograms @ (centres - centre) ** 2
    inertia = np.sum([mass.inertia for mass in masses], axis=0) + squares.sum() - squares
    return Mass(float(kilograms.sum()), centre, inertia)


class Load(NamedTuple):
    """What a joint must move: kilograms and kilograms for a slide, and their moments for a hinge."""

    inertia: float
    weight: float  # times an acceleration, the most force or torque that this puts on the joint


def load_on(joint: Joint, masses: Sequence[Mass]) -> Load:
    """Return the load of these bodies on the joint that moves them."""
    if joint.kind != HINGE:
        kilograms = sum(mass.kilograms for mass in masses)
        return Load(kilograms, kilograms)
    whole = combined(masses)
    arm = np.cross(whole.centre - joint.origin, joint.axis)
    inertia = float(whole.inertia @ joint.axis**2 + whole.kilograms * arm @ arm)
    return Load(inertia, math.sqrt(inertia * whole.kilograms))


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
