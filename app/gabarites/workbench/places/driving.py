"""Moves the selected car over a floor: by the arrow keys, or by hand."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gabarites.demos.demo import Controls
from gabarites.kernels.types import Floats
from gabarites.loading.model import Scenery
from gabarites.scene.edits import poses_on_floor
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import scenery_of

# A car park's pace, at which a gap can be judged.
_TOP_SPEED = 4.0  # metres a second
_ACCELERATION = 4.0  # metres a second squared: gentle enough that a tap moves the car by centimetres
_BRAKING = 14.0
_FULL_LOCK = 35.0  # degrees
_STEERING_RATE = 140.0  # degrees a second
_SLIP = 1.0  # metres a second by which the wheels may outrun a car that is held up

_ON_THE_FLOOR = 0.1  # metres, and about as many radians: a car that is farther off was put there on purpose


def is_drivable(subject: SceneSubj | None) -> bool:
    """Return whether this is a subject with a model that is free to move."""
    return bool(subject and subject.model and not isinstance(subject.model, Scenery) and not subject.static)


class Driver:
    """The speed and steering that the keys have built up. Both ease off when the keys are let go."""

    def __init__(self) -> None:
        self.car: SceneSubj | None = None  # while one is being driven
        self._speed = 0.0
        self._steering = 0.0

    def wants(self, car: SceneSubj | None, controls: Controls) -> bool:
        """Return whether the next step is to drive this car: a key is held, or it is still rolling."""
        is_rolling = car is self.car and self._speed != 0
        return is_drivable(car) and not controls.dragging and bool(controls.throttle or is_rolling)

    def stop(self) -> None:
        """Let go of the car at once."""
        self.car = None
        self._speed = 0.0
        self._steering = 0.0

    @contextmanager
    def driving(self, car: SceneSubj, controls: Controls, dt: float) -> Iterator[None]:
        """Drive the car through the one step that the block takes.

        It is at rest again afterwards, so no snapshot or saved scene has a car that drives off by itself.
        """
        if car is not self.car:
            self.stop()
            self.car = car
            self._steering = controls.steer * _FULL_LOCK  # as if the wheel had been turned at a standstill
        is_braking = controls.throttle * self._speed <= 0 and self._speed != 0
        if is_braking:
            self._speed = _towards(self._speed, 0, _BRAKING * dt)
        else:
            self._speed = _towards(self._speed, controls.throttle * _TOP_SPEED, _ACCELERATION * dt)
        self._steering = _towards(self._steering, controls.steer * _FULL_LOCK, _STEERING_RATE * dt)
        start = car.position
        car.drive(self._speed, self._steering)
        try:
            yield
        finally:
            if car.alive:  # a reaction may have removed it
                car.velocity = 0, 0, 0
                fastest = float(np.linalg.norm(car.position - start)) / dt + _SLIP
                self._speed = min(max(self._speed, -fastest), fastest)


def _towards(value: float, goal: float, most: float) -> float:
    """Return the value, moved towards a goal by at most this much."""
    return goal if abs(goal - value) <= most else value + most * float(np.sign(goal - value))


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
