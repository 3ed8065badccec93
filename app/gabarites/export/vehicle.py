"""Suspension, steering and drive that suit a model's wheels and its mass."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.export.rigid_body import Mass, combined, lowest_of
from gabarites.export.text import distinct
from gabarites.geometry.gabarites import balls_of
from gabarites.geometry.pieces import Piece
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.vehicle.wheels import Wheel, axles_of, in_front_half

GRAVITY = 9.81
ACCELERATION = 3.0  # metres a second squared at full throttle, as in a family car
STEERING_LOCK = math.radians(35)  # of an imagined wheel in the middle of the steering axle
SPRUNG_SHARE = 0.92  # of the mass; the rest is in the wheels
_MOST_LOAD = 4  # times a wheel's load at rest

_SAG = 0.11  # metres, which makes the body bounce at a road car's 1.5 Hz
_SAG_PER_RADIUS = 0.4  # smaller wheels get less
_LEAST_SAG = 0.02  # a game that steps at 60 Hz cannot integrate stiffer springs
_DIP_SHARE = 0.4  # of its ground clearance, by which any part of the chassis may dip at full throttle
_DAMPING_RATIO = 0.4  # of critical damping
_BUMP_SHARE = 0.7  # of the ground clearance, so that the bump stops keep the chassis off a level road
_MOST_ON_HITCH = 0.5  # of a trailer's weight
_LEAST_LOAD = 0.1  # of a wheel's even share of what its link bears
_LEAST_END_SHARE = 0.3  # of the weight, which the front wheels and the rear ones each carry
_OFF_CENTRE = 0.25  # of a radius: a hub that is nearer to the middle of the track is on neither side
_TIGHTEST_ANGLE = math.radians(70)  # of an inner wheel, on a vehicle that is about as wide as it is long


class SprungWheel(NamedTuple):
    """A wheel with its suspension. Lengths are in metres, and all the rest is in SI units too."""

    name: str  # such as "wheel_front_left"
    link: int  # the row of the one that it is mounted on
    hub: Floats  # at rest
    radius: float
    width: float
    steers: bool
    ahead: float  # of the line about which the vehicle turns, which on a car is the rear axle
    left: float  # of the middle of the track; exactly 0 for a wheel that is on neither side
    share: float  # of the whole vehicle's weight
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

    @property
    def inertia(self) -> Floats:
        """Return the three moments of inertia, on axes of which Y is the axle."""
        return np.array([self.tilt_inertia, self.spin_inertia, self.tilt_inertia])


class Vehicle(NamedTuple):
    """What an engine needs to drive a model. Every spring sags equally, so the body rests as it is drawn."""

    wheels: tuple[SprungWheel, ...]
    wheelbase: float  # from the furthest axle that steers to the line about which the vehicle turns
    kilograms: float  # of the whole
    sag: float  # how far the body's weight compresses the springs, and so how far a wheel can droop
    bump: float  # how far a wheel can rise from its place at rest

    @property
    def driven(self) -> list[SprungWheel]:
        """Return the wheels of the root link. Those of a trailer only roll."""
        return [wheel for wheel in self.wheels if not wheel.link]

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

    def steering_ratio(self, wheel: SprungWheel) -> float:
        """Return the share of the steering that a wheel takes, in engines that do without Ackermann."""
        return wheel.ahead / self.wheelbase if wheel.steers else 0

    def most_force(self, wheel: SprungWheel) -> float:
        """Return the most that a wheel's suspension may push."""
        return _MOST_LOAD * wheel.share * self.kilograms * GRAVITY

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
        return self._replace(wheels=wheels)


def why_not_drivable(model: Model) -> str | None:
    """Say why the wheels of a model's root link make no vehicle, or return None if they do."""
    wheels = model.links[0].model.wheels
    if not wheels:
        return "its root link has no wheels" if model.wheels else "no wheels were found in it"
    if not _sideways(wheels).any():
        return "its wheels run in a single track, so it would fall over"
    if len(axles_of(wheels)) < 2:
        return "it has only one axle, so it would tip over"
    if not any(wheel.steers for wheel in wheels):
        return "none of its wheels steers"
    return None


def check_drivable(model: Model) -> None:
    """Raise GabaritesError if a model's wheels make no vehicle."""
    if reason := why_not_drivable(model):
        raise GabaritesError(
            f"{model.path.name} cannot be exported as a vehicle: {reason}; it can be a dynamic body"
        )


def vehicle_of(model: Model, masses: Sequence[Mass], chassis: Sequence[Piece]) -> tuple[Vehicle, list[Mass]]:
    """Design the running gear of a drivable model, under a chassis's collider, in the standing frame.

    Return it with the links' masses, of which the root's has moved to where its springs expect it.
    """
    loads, root = _wheel_loads(model, masses)
    masses = [root, *masses[1:]]
    whole = combined(masses)
    hubs = np.array([wheel.center for link in model.links for wheel in link.model.wheels])
    shares = np.concatenate(loads) / whole.kilograms
    softest = min(_SAG, _SAG_PER_RADIUS * min(wheel.radius for wheel in model.wheels))
    sag = min(softest, max(_sag_that_clears(chassis, hubs, shares, whole.centre), _LEAST_SAG))
    frequency = math.sqrt(GRAVITY / sag)  # in radians a second
    bump = min(sag, _BUMP_SHARE * lowest_of(chassis))
    steering = model.links[0].model.steering
    sprung_wheels = []
    for row, link in enumerate(model.links):
        wheels = link.model.wheels
        if not wheels:
            continue
        prefix = f"{link.name}_" if row else ""
        steers = (False,) * len(wheels) if row else steering.steers
        rows = zip(wheels, _names_of(wheels), steers, _sideways(wheels), loads[row].tolist())
        for wheel, name, does_steer, left, load in rows:
            sprung = SprungWheel(
                prefix + name,
                link=row,
                hub=wheel.center,
                radius=float(wheel.radius),
                width=float(wheel.width),
                steers=does_steer,
                ahead=float(wheel.center[2] - steering.pivot),
                left=float(left),
                share=load / whole.kilograms,
                kilograms=(1 - SPRUNG_SHARE) * load,
                spring=SPRUNG_SHARE * load * frequency**2,
                damper=2 * _DAMPING_RATIO * SPRUNG_SHARE * load * frequency,
            )
            sprung_wheels.append(sprung)
    names = distinct(wheel.name for wheel in sprung_wheels)
    named = tuple(wheel._replace(name=name) for wheel, name in zip(sprung_wheels, names))
    return Vehicle(named, steering.wheelbase, whole.kilograms, sag, bump), masses


def _wheel_loads(model: Model, masses: Sequence[Mass]) -> tuple[list[Floats], Mass]:
    """Return the kilograms on each wheel of each link, and the root's mass with its centre over its shares.

    A link on wheels leans on its joint by the lever rule. One with none hangs on it with its whole weight.
    """
    links = model.links
    borne: list[list[tuple[float, float]]] = [[] for _ in links]  # the kilograms on each link, and their Z
    loads = [np.zeros(0)] * len(links)
    for row, joint in reversed(list(enumerate(model.joints, 1))):
        weights, places = np.transpose([(masses[row].kilograms, masses[row].centre[2]), *borne[row]])
        kilograms = weights.sum()
        centre = weights @ places / kilograms
        axles = [wheel.center[2] for wheel in links[row].model.wheels]
        if axles:
            reach = joint.origin[2] - np.mean(axles)
            on_joint = np.clip((centre - np.mean(axles)) / reach, 0, _MOST_ON_HITCH) if reach else 0.0
            loads[row] = np.full(len(axles), (1 - on_joint) * kilograms / len(axles))
            borne[joint.parent].append((on_joint * kilograms, joint.origin[2]))
        else:
            borne[joint.parent].append((kilograms, centre))
    root = masses[0]
    hubs = np.array([wheel.center for wheel in links[0].model.wheels])
    shares = _weight_shares(hubs[:, 2], root.centre[2], _LEAST_END_SHARE)
    x, _, z = shares @ hubs
    carried = (kilograms * _weight_shares(hubs[:, 2], place, -math.inf) for kilograms, place in borne[0])
    on_root = sum(carried, root.kilograms * shares)
    raised = np.maximum(on_root, _LEAST_LOAD * on_root.mean())
    loads[0] = raised * on_root.sum() / raised.sum()
    return loads, root._replace(centre=np.array([x, root.centre[1], z]))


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


def _weight_shares(places: Floats, centre: float, least: float) -> Floats:
    """Share a weight between the front and the rear wheels by the lever rule, and evenly within each."""
    is_front = in_front_half(places)
    front = places[is_front].mean()
    rear = places[~is_front].mean()
    on_front = np.clip((centre - rear) / (front - rear), least, 1 - least)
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
