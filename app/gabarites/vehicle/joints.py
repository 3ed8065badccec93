"""Hinges and slides in a tree, and their forward kinematics.

A model's links are numbered from its root, which is link 0. Joint i moves link i + 1, and a parent comes
before its children.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats

HINGE = "hinge"
SLIDE = "slide"
UNLIMITED = (-math.inf, math.inf)
MOST_JOINTS = 256

_UPRIGHT = math.cos(math.radians(15))


class Joint(NamedTuple):
    """A hinge or a slide, as it lies in the standing frame while every joint is at rest.

    Its values are degrees about `axis`, by the right-hand rule, or metres along it.
    """

    name: str
    kind: str  # "hinge" or "slide"
    origin: Floats
    axis: Floats  # of length 1
    limits: tuple[float, float] = UNLIMITED  # the lowest and the highest value
    rest: float = 0.0  # the value at which the model's mesh and gabarites are given
    parent: int = 0  # the link that it is mounted on

    @property
    def is_upright_hinge(self) -> bool:
        """Return whether a link on wheels of its own would trail behind it."""
        return self.kind == HINGE and bool(abs(self.axis[1]) > _UPRIGHT)

    def held(self, value: float) -> float:
        """Return the value within the limits that is nearest to this one."""
        low, high = self.limits
        return min(max(value, low), high)


def link_poses(joints: Sequence[Joint], values: ArrayLike) -> tuple[Floats, Floats]:
    """Return the positions (..., links, 3) and quaternions (..., links, 4) of links at values (..., joints).

    They are in the root link's frame. A point p of a link at rest goes to `rotated(quaternion, p)` plus
    its position. The values are not held to the limits.
    """
    given = np.asarray(values, np.float64)
    positions = np.zeros((*given.shape[:-1], len(joints) + 1, 3))
    rotations = np.zeros((*given.shape[:-1], len(joints) + 1, 4))
    rotations[..., 0, 3] = 1
    for row, joint in enumerate(joints):
        travel = given[..., row, None] - joint.rest
        carrier = rotations[..., joint.parent, :]
        if joint.kind == SLIDE:
            shift = travel * joint.axis
            rotations[..., row + 1, :] = carrier
        else:
            half = np.radians(travel) / 2
            turn = np.concatenate([np.sin(half) * joint.axis, np.cos(half)], axis=-1)
            shift = joint.origin - rotated(turn, joint.origin)
            rotations[..., row + 1, :] = _product(carrier, turn)
        positions[..., row + 1, :] = positions[..., joint.parent, :] + rotated(carrier, shift)
    return positions, rotations


def links_below(joints: Sequence[Joint], row: int) -> list[int]:
    """Return the links that the joint in this row moves: its own, and all that are mounted on that."""
    moved = {row + 1}
    for link, joint in enumerate(joints, 1):
        if joint.parent in moved:
            moved.add(link)
    return sorted(moved)


def value_in_words(kind: str, value: float) -> str:
    """Return a value of this kind of joint with its unit, as in "60 degrees" or "1.2 m"."""
    return f"{value + 0.0:.4g} {'degrees' if kind == HINGE else 'm'}"


def _product(outer: Floats, inner: Floats) -> Floats:
    """Return the quaternions that turn by `inner` and then by `outer`."""
    u, s = outer[..., :3], outer[..., 3:]
    v, t = inner[..., :3], inner[..., 3:]
    return np.concatenate([s * v + t * u + np.cross(u, v), s * t - (u * v).sum(-1, keepdims=True)], axis=-1)
