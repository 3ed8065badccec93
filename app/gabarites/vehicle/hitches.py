"""Where a trailer's kingpin is, and where a vehicle takes it, as judged from their meshes and wheels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabarites.kernels.types import Floats
from gabarites.vehicle.wheels import Wheel, is_one_bogie

APART = 5.0  # radii of a wheel: axles that are nearer together than this are of one bogie
_AHEAD_OF_THE_BOGIE = 1.0  # radii
_SETBACK = 0.63  # of a semi-trailer's width, from its front to its kingpin
_TIP = 0.05  # of a trailer's length
_DRAWBAR = 0.4  # of its width: a tip that is narrower is that of a drawbar
_TOW_BAR = 0.1  # metres behind a vehicle
_LEAST_WHEEL = 0.7  # of the radius of a semi-trailer's wheels, for its tractor's
_OVER_THE_DECK = 0.4  # metres by which a tractor's tail may be higher than the trailer's underside


class Kingpin(NamedTuple):
    """The point by which a trailer is towed, in its standing frame."""

    point: Floats
    is_on_drawbar: bool
    wheel_radius: float


def kingpin_of(vertices: Floats, wheels: Sequence[Wheel]) -> Kingpin | None:
    """Return the kingpin of a vehicle whose wheels are all in one bogie that does not steer, or else None."""
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    width, _, length = high - low
    if len(wheels) < 2 or any(wheel.steers for wheel in wheels) or not is_one_bogie(wheels, length):
        return None
    x = float(np.mean([wheel.center[0] for wheel in wheels]))
    tip = vertices[vertices[:, 2] > high[2] - _TIP * length]
    if np.ptp(tip[:, 0]) < _DRAWBAR * width:
        return Kingpin(np.array([x, tip[tip[:, 2].argmax(), 1], high[2]]), True, wheels[0].radius)
    return Kingpin(np.array([x, tip[:, 1].min(), high[2] - _SETBACK * width]), False, wheels[0].radius)


def fifth_wheel_place(wheels: Sequence[Wheel]) -> float:
    """Return the Z of a tractor's fifth wheel, which is just ahead of the middle of its rear axles."""
    radius = wheels[-1].radius
    places = np.array([wheel.center[2] for wheel in wheels])
    return float(places[places < places.min() + APART * radius].mean() + _AHEAD_OF_THE_BOGIE * radius)


def hitch_for(kingpin: Kingpin, vertices: Floats, wheels: Sequence[Wheel]) -> Floats | None:
    """Return the point at which a vehicle takes this kingpin with the trailer level, or None if it cannot.

    Any vehicle takes a drawbar at its tail. A semi-trailer needs large wheels, and a low deck over them.
    """
    if not wheels:
        return None
    x = np.mean([wheel.center[0] for wheel in wheels])
    height = kingpin.point[1]
    if kingpin.is_on_drawbar:
        return np.array([x, height, vertices[:, 2].min() - _TOW_BAR])
    z = fifth_wheel_place(wheels)
    has_deck = vertices[vertices[:, 2] < z, 1].max(initial=0) < height + _OVER_THE_DECK
    is_strong = wheels[-1].radius > _LEAST_WHEEL * kingpin.wheel_radius
    return np.array([x, height, z]) if has_deck and is_strong else None
