"""Keeps the collider of a chassis clear of the road."""

from collections.abc import Sequence

import numpy as np

from gabarites.export.physics.feet import lowest_of
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece
from gabarites.vehicle.wheels import Wheel

_CLEARANCE = 0.25  # of a wheel's radius: 8 cm on a car, which leaves room to pitch and roll
# A piece is trimmed to no less than this share of its size. After that it is raised.
_LEAST_LEFT = 0.5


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
