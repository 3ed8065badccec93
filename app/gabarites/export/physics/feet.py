"""Tells whether a collider stands on level ground, and makes feet for one that would not."""

from collections.abc import Iterable, Sequence

import numpy as np

from gabarites.export.physics.mass import Mass
from gabarites.geometry.gabarites import balls_of
from gabarites.geometry.pieces import Capsule, Piece
from gabarites.kernels.types import Floats

_TOUCHING = 0.002  # of the length: what is this near the ground bears on it
# The least distance from the centre of mass to an edge of the support polygon, as a share of its height.
_STABILITY = 0.55
# Where an ordinary car has its wheels.
_FOOT_RADIUS = 0.05  # of the height
_HALF_TRACK = 0.42  # of the width
_HALF_WHEELBASE = 0.3  # of the length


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
