"""Suspension, steering and drive that suit a model's wheels and its mass."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.export.rigid_body import Mass, lowest_of
from gabarites.geometry.gabarites import balls_of
from gabarites.geometry.pieces import Piece
from gabarites.kernels.types import Floats
from gabarites.vehicle.wheels import Steering, Wheel, axles_of, in_front_half

GRAVITY = 9.81
ACCELERATION = 3.0  # metres a second squared at full throttle, as in a family car
STEERING_LOCK = math.radians(35)  # of an imagined wheel in the middle of the steering axle

_SAG = 0.11  # metres, which makes the body bounce at a road car's 1.5 Hz
_SAG_PER_RADIUS = 0.4  # smaller wheels get less
_LEAST_SAG = 0.02  # a game that steps at 60 Hz cannot integrate stiffer springs
_DIP_SHARE = 0.4  # of its ground clearance, by which any part of the chassis may dip at full throttle
_DAMPING_RATIO = 0.4  # of critical damping
_BUMP_SHARE = 0.7  # of the ground clearance, so that the bump stops keep the chassis off a level road
_UNSPRUNG_SHARE = 0.08  # of the mass, for all the wheels together
_LEAST_END_SHARE = 0.3  # of the weight, which the front wheels and the rear ones each carry
_OFF_CENTRE = 0.25  # of a radius: a hub that is nearer to the middle of the track is on neither side
_TIGHTEST_ANGLE = math.radians(70)  # of an inner wheel, on a vehicle that is about as wide as it is long


class SprungWheel(NamedTuple):
    """A wheel with its suspension. Lengths are in metres, and all the rest is in SI units too."""

    name: str  # such as "wheel_front_left"
    hub: Floats  # at rest
    radius: float
    width: float
    steers: bool
    ahead: float  # of the line about which the vehicle turns, which on a car is the rear axle
    left: float  # of the middle of the track; exactly 0 for a wheel that is on neither side
    share: float  # of the weight, and of the drive
    kilograms: float
    spring: float
    damper: float

    @property
    def spin_inertia(self) -> float:
        """Return the moment of inertia about the axle, as that of a solid cylinder."""
        return self.kilograms * self.radius**2 / 2

    @property
    def tilt_inertia(self) -> float:
        """Return the moment of inertia about a diameter."""
        return self.kilograms * (3 * self.radius**2 + self.width**2) / 12


class Vehicle(NamedTuple):
    """What an engine needs to drive a model. Every spring sags equally, so the body rests as it is drawn."""

    wheels: tuple[SprungWheel, ...]
    wheelbase: float  # from the furthest axle that steers to the line about which the vehicle turns
    mass: Mass  # of the whole
    sag: float  # how far the body's weight compresses the springs, and so how far a wheel can droop
    bump: float  # how far a wheel can rise from its place at rest

    @property
    def sprung_mass(self) -> Mass:
        """Return the mass of the chassis, for an engine in which the wheels are bodies of their own."""
        share = 1 - _UNSPRUNG_SHARE
        return Mass(share * self.mass.kilograms, self.mass.centre, share * self.mass.inertia)

    @property
    def steered(self) -> list[SprungWheel]:
        """Return the wheels that steer, with those that turn furthest first."""
        return sorted((wheel for wheel in self.wheels if wheel.steers), key=lambda wheel: -abs(wheel.ahead))

    @property
    def is_lopsided(self) -> bool:
        """Return whether one side has more wheels than the other."""
        return bool(np.sign([wheel.left for wheel in self.wheels]).sum())

    @property
    def steering_limit(self) -> float:
        """Return the furthest that any wheel must steer, which the inner leading one does at full lock."""
        locks = (-STEERING_LOCK, STEERING_LOCK)
        return max(abs(self.steering_angle(wheel, lock)) for wheel in self.steered for lock in locks)

    def steering_angle(self, wheel: SprungWheel, steering: float) -> float:
        """Return the angle at which a wheel rolls without scrubbing, by Ackermann's geometry.

        Both angles are in radians to the left. `steering` turns the vehicle on wheelbase / tan(steering).
        """
        curvature = math.tan(steering) / self.wheelbase
        angle = math.atan2(wheel.ahead * curvature, 1 - wheel.left * curvature)
        return min(max(angle, -_TIGHTEST_ANGLE), _TIGHTEST_ANGLE)

    def on_axes(self, axes: Floats, shift: Floats) -> "Vehicle":
        """Return the same vehicle in another frame, as `Mass.on_axes` does."""
        wheels = tuple(wheel._replace(hub=wheel.hub @ axes + shift) for wheel in self.wheels)
        return self._replace(wheels=wheels, mass=self.mass.on_axes(axes, shift))


def why_not_drivable(wheels: Sequence[Wheel]) -> str | None:
    """Say why these wheels make no vehicle, or return None if they do."""
    if not wheels:
        return "no wheels were found in it"
    if not _sideways(wheels).any():
        return "its wheels run in a single track, so it would fall over"
    if len(axles_of(wheels)) < 2:
        return "it has only one axle, so it would tip over"
    if not any(wheel.steers for wheel in wheels):
        return "none of its wheels steers"
    return None


def check_drivable(name: str, wheels: Sequence[Wheel]) -> None:
    """Raise GabaritesError if these wheels, of the file with this name, make no vehicle."""
    reason = why_not_drivable(wheels)
    if reason:
        raise GabaritesError(f"{name} cannot be exported as a vehicle: {reason}; it can be a dynamic body")


def vehicle_of(wheels: Sequence[Wheel], steering: Steering, mass: Mass, chassis: Sequence[Piece]) -> Vehicle:
    """Design the running gear for drivable wheels, under a chassis's collider, in the standing frame."""
    hubs = np.array([wheel.center for wheel in wheels])
    shares = _weight_shares(hubs[:, 2], mass.centre[2])
    x, _, z = shares @ hubs
    mass = mass._replace(centre=np.array([x, mass.centre[1], z]))
    softest = min(_SAG, _SAG_PER_RADIUS * min(wheel.radius for wheel in wheels))
    sag = min(softest, max(_sag_that_clears(chassis, hubs, shares, mass.centre), _LEAST_SAG))
    frequency = math.sqrt(GRAVITY / sag)  # in radians a second
    bump = min(sag, _BUMP_SHARE * lowest_of(chassis))
    sprung_wheels = []
    rows = zip(wheels, _names_of(wheels), steering.steers, _sideways(wheels), shares.tolist())
    for wheel, name, steers, left, share in rows:
        load = share * (1 - _UNSPRUNG_SHARE) * mass.kilograms
        sprung = SprungWheel(
            name,
            hub=wheel.center,
            radius=float(wheel.radius),
            width=float(wheel.width),
            steers=steers,
            ahead=float(wheel.center[2] - steering.pivot),
            left=float(left),
            share=share,
            kilograms=share * _UNSPRUNG_SHARE * mass.kilograms,
            spring=load * frequency**2,
            damper=2 * _DAMPING_RATIO * load * frequency,
        )
        sprung_wheels.append(sprung)
    return Vehicle(tuple(sprung_wheels), steering.wheelbase, mass, sag, bump)


def _sag_that_clears(chassis: Sequence[Piece], hubs: Floats, shares: Floats, centre: Floats) -> float:
    """Return the most sag with which the chassis stays well off the road, as it pitches and as it rolls.

    An acceleration a tilts the body by a h sag / (g s), where h is the height of the centre of mass, and s is
    the mean square of the wheels' distances from it. So a long overhang needs stiff springs.
    """
    level = [0, 2]  # the X and Z axes
    spreads = shares @ (hubs - centre)[:, level] ** 2
    tilts = ACCELERATION * centre[1] / (GRAVITY * spreads)  # for each metre of sag
    points, radii = balls_of(chassis)
    dips = (np.abs(points - centre)[:, level] * tilts).max(axis=1)
    worst = float((dips / (points[:, 1] - radii)).max())
    return _DIP_SHARE / worst if worst > 0 else math.inf


def _sideways(wheels: Sequence[Wheel]) -> Floats:
    """Return how far each wheel lies to the left of the middle of the track, or 0 if it is about there."""
    x = np.array([wheel.center[0] for wheel in wheels])
    offsets = x - (x.min() + x.max()) / 2
    return np.where(np.abs(offsets) > _OFF_CENTRE * max(wheel.radius for wheel in wheels), offsets, 0.0)


def _weight_shares(places: Floats, centre: float) -> Floats:
    """Share the weight between the front and the rear wheels by the lever rule, and evenly within each."""
    is_front = in_front_half(places)
    front = places[is_front].mean()
    rear = places[~is_front].mean()
    on_front = np.clip((centre - rear) / (front - rear), _LEAST_END_SHARE, 1 - _LEAST_END_SHARE)
    return np.where(is_front, on_front / is_front.sum(), (1 - on_front) / (~is_front).sum())


def _names_of(wheels: Sequence[Wheel]) -> list[str]:
    """Name each wheel by its axle and side. Namesakes are numbered from the front."""
    axles = axles_of(wheels)
    names = []
    for wheel, left in zip(wheels, _sideways(wheels)):
        row = next(row for row, axle in enumerate(axles) if any(wheel is each for each in axle))
        place = {0: "front", len(axles) - 1: "rear"}.get(row, "middle")
        side = {1: "_left", 0: "", -1: "_right"}[int(np.sign(left))]
        names.append(f"wheel_{place}{side}")
    counts = Counter(names)
    return [
        f"{name}_{names[:row].count(name) + 1}" if counts[name] > 1 else name
        for row, name in enumerate(names)
    ]
