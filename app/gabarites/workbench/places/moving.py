"""Moves cars by hand without leaving the floor or passing through a wall."""

import numpy as np

from gabarites.kernels.types import Floats
from gabarites.loading.model import Scenery
from gabarites.scene.driving import poses_on_floor
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import scenery_of

_ON_THE_FLOOR = 0.1  # metres, and about as many radians: a car that is farther off was put there on purpose


def pose_on_floor(subject: SceneSubj, position: Floats, yaw: float) -> tuple[Floats, Floats] | None:
    """Return the position and rotation of a car that stands here in its scenery, or None if it cannot."""
    if subject.model is None or isinstance(subject.model, Scenery) or not scenery_of(subject.scene):
        return None
    (stood,), (rotation,) = poses_on_floor(subject.scene, subject.model, position, yaw)
    return None if np.isnan(stood).any() else (stood, rotation)


def is_on_floor(subject: SceneSubj) -> bool:
    """Return whether this is a car that stands on scenery, and has not been lifted or rolled."""
    pose = pose_on_floor(subject, subject.position, subject.yaw)
    if pose is None:
        return False
    position, rotation = pose
    is_level = abs(rotation @ subject.rotation) > np.cos(_ON_THE_FLOOR)
    return bool(is_level and abs(position[1] - subject.position[1]) < _ON_THE_FLOOR)
