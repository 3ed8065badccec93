"""Wheels, the axles that they form, and how a vehicle turns on them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gabarites.kernels.types import Floats, Mask

_SAME_AXLE = 0.5  # of a radius: hubs that are this near along the vehicle share an axle
_USUAL_WHEELBASE = 0.6  # of its length, for a vehicle that has no two axles to measure
_USUAL_TRACK = 0.85  # of its width
_USUAL_RADIUS = 0.07  # of its length
_TRAILER_SPAN = 0.3  # of its length: the axles of a trailer lie within this
_TRAILER_GAP = 4.2  # and within this many radii of each other


class Wheel(NamedTuple):
    """A wheel in the standing frame, in metres. Twin tyres are one wheel, as wide as both.

    `center` is its hub. `radius` reaches from there to the bottom of the tyre.
    """

    center: Floats
    radius: float
    width: float
    steers: bool


def axles_of(wheels: Iterable[Wheel]) -> list[list[Wheel]]:
    """Group wheels into axles, from the front to the rear. Each axle lists its wheels from left to right."""
    axles: list[list[Wheel]] = []
    for wheel in sorted(wheels, key=lambda wheel: -wheel.center[2]):
        if axles and axles[-1][0].center[2] - wheel.center[2] < _SAME_AXLE * wheel.radius:
            axles[-1].append(wheel)
        else:
            axles.append([wheel])
    return [sorted(axle, key=lambda wheel: -wheel.center[0]) for axle in axles]


def is_one_bogie(wheels: Sequence[Wheel], length: float) -> bool:
    """Return whether a vehicle of this length has all its axles together, as a trailer does."""
    places = [float(axle[0].center[2]) for axle in axles_of(wheels)]
    if len(places) < 2:
        return True
    are_near = -np.diff(places).min() < _TRAILER_GAP * wheels[0].radius
    return bool(are_near and places[0] - places[-1] < _TRAILER_SPAN * length)


class Steering(NamedTuple):
    """How a vehicle turns, as a bicycle model: a steering angle gives a radius of wheelbase / tan(angle)."""

    steers: tuple[bool, ...]  # for each wheel
    pivot: float  # the Z of the line about which it turns, which on a car is the rear axle
    wheelbase: float  # from there to the furthest axle that steers


def steering_of(wheels: Sequence[Wheel], length: float) -> Steering:
    """Work out how a vehicle of this length turns, even if it has no wheels or none is marked as steering."""
    usual = _USUAL_WHEELBASE * length
    places = np.array([wheel.center[2] for wheel in wheels])
    steers = np.array([wheel.steers for wheel in wheels], bool)
    if len(axles_of(wheels)) < 2 or (not steers.any() and is_one_bogie(wheels, length)):
        return Steering((False,) * len(wheels), float(places.mean()) if wheels else -usual / 2, usual)
    if not steers.any():  # as on a drawbar trailer or a railway wagon
        steers = in_front_half(places)
    steering = _steering_by(steers, wheels)
    return steering._replace(wheelbase=steering.wheelbase or usual)


def _steering_by(steers: Mask, wheels: Sequence[Wheel]) -> Steering:
    """Return the steering by these wheels. It pivots amid the fixed axles, or else amid them all."""
    marked = [wheel._replace(steers=mark) for wheel, mark in zip(wheels, steers.tolist())]
    axles = axles_of(marked)
    fixed = [axle for axle in axles if not any(wheel.steers for wheel in axle)]
    pivot = float(np.mean([wheel.center[2] for axle in fixed or axles for wheel in axle]))
    wheelbase = max(abs(float(wheel.center[2]) - pivot) for wheel in marked if wheel.steers)
    return Steering(tuple(steers.tolist()), pivot, wheelbase)


def in_front_half(places: Floats) -> Mask:
    """Mark the wheels, given by their Z, that are nearer to the first axle than to the last."""
    return np.asarray(places > (places.min() + places.max()) / 2)


def usual_wheels(centre: Floats, size: Floats) -> list[Wheel]:
    """Return the four wheels that a usual car would have if it filled a box, so that its ends overhang."""
    width, height, length = size.tolist()
    radius = min(_USUAL_RADIUS * length, height / 4)
    hubs = [
        (x * _USUAL_TRACK * width, radius - height / 2, z * _USUAL_WHEELBASE * length)
        for z in (0.5, -0.5)
        for x in (0.5, -0.5)
    ]
    return [Wheel(centre + hub, radius, (1 - _USUAL_TRACK) * width, steers=hub[2] > 0) for hub in hubs]


def supports_of(wheels: Sequence[Wheel], size: Floats) -> Floats:
    """Return a row of hub and radius for each wheel. With none, a body stands on its footprint."""
    width, _, length = size
    footprint = [(x * width, 0, z * length, 0) for z in (0.5, 0, -0.5) for x in (0.5, -0.5)]
    return np.array([(*wheel.center, wheel.radius) for wheel in wheels] or footprint)
