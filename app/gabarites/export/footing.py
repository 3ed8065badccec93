"""Whether a collider stands on level ground, and feet for one that would not."""

from collections.abc import Iterable, Sequence

import numpy as np

from gabarites.export.body import Mass
from gabarites.geometry.gabarites import balls_of
from gabarites.geometry.pieces import Capsule, Piece
from gabarites.kernels.types import Floats

_TOUCHING = 0.002  # of the length: what is this near the ground bears on it
_ROOM = 0.55  # the way from the centre of mass to any edge of its base, as a share of its height
_FOOT, _TRACK, _WHEELBASE = 0.05, 0.42, 0.3  # of the height, the width and the length


def lowest_of(pieces: Iterable[Piece]) -> float:
    centres, radii = balls_of(pieces)
    return float((centres[:, 1] - radii).min())


def stands(pieces: Sequence[Piece], mass: Mass, length: float) -> bool:
    """Level, and on a base that is wide enough for a shove."""
    centres, radii = balls_of(pieces)
    feet = (centres - mass.centre)[centres[:, 1] - radii < lowest_of(pieces) + _TOUCHING * length][:, ::2]
    angles = np.radians(np.arange(0, 360, 5))
    reaches = (feet @ [np.cos(angles), np.sin(angles)]).max(axis=0)
    return bool(reaches.min() >= _ROOM * (mass.centre[1] - lowest_of(pieces)))


def feet_for(pieces: Sequence[Piece], mass: Mass, size: Floats) -> list[Piece]:
    """Two small capsules across it, where its axles would be."""
    radius = _FOOT * float(size[1])
    side, height = _TRACK * size[0], lowest_of(pieces) + radius
    ends = mass.centre[2] + _WHEELBASE * size[2] * np.array([1, -1])
    return [Capsule(np.array([-side, height, z]), np.array([side, height, z]), radius) for z in ends]
