"""A wheel, and the axles that wheels form."""

from collections.abc import Iterable
from typing import NamedTuple

from gabarites.kernels.types import Floats

_SAME_AXLE = 0.5  # of a radius: hubs that are this near along the vehicle share an axle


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
