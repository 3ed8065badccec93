"""A car parks itself among scenery, until it is driven. Each pose is checked first, to the triangle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gabarites import Model, ModelLoader, Scene, SceneSubj
from gabarites.demos.demo import Controls, Demo

# The car park, in metres.
_BAYS = 8
_BAY_WIDTH = 2.7
_BAY_Z = -4.3
_TAKEN_BAYS = 0, 1, 3, 5, 6
_FREE_BAY = 4
_LONGEST_CAR = 5.0  # that fits a bay
# The way into the free bay, in metres.
_AISLE_Z = 3.2
_LEAD_IN = 2.0
_TURN_RADIUS = 4.2

_LEAST_GAP = 0.01  # metres
_ROUND_TRIP = 14.0  # seconds


@dataclass
class _State:
    """What winding time back must restore, besides the scene."""

    time: float = 0.0
    taken_over: bool = False


class Parking(Demo):
    """The demo in which a car parks in a garage."""

    hint = "Park in the bay, or take the ramp to the upper deck"
    steps_scene = False
    is_exact = True
    pitch = 52

    def __init__(self, cars: Sequence[Model], paints: np.ndarray, random: np.random.Generator) -> None:
        super().__init__(Scene(ground=True))
        self.state = _State()
        paints = np.resize(paints, (_BAYS, 3))
        place = ModelLoader().load_scenery("builtin:demo/two_storey_car_park.obj")
        self.scene.add(place, static=True, name="car park")
        fitting = [car for car in cars if car.gabarites.box.size[2] < _LONGEST_CAR] or cars
        own = next((car for car in fitting if car.name == "sedan"), fitting[0])
        for bay in _TAKEN_BAYS:
            model = fitting[bay % len(fitting)]
            spot = _bay_x(bay) + random.uniform(-0.1, 0.1), 0, _BAY_Z
            yaw = 180 + random.uniform(-2, 2)
            (gap,) = self.scene.clearance(model, spot, _rotation(yaw), exact=True).distance
            if gap:
                self.scene.add(model, spot, yaw, paint=paints[bay], name=model.name)
        self.car = self.scene.add(own, *_along_approach(0), paint=paints[_FREE_BAY], name=own.name)
        self.focus = self.car
        self.scene.resolve(exact=True)

    def step(self, dt: float, controls: Controls) -> None:
        self.state.taken_over |= bool(controls.throttle or controls.steer or controls.dragging)
        if not self.state.taken_over and self.car.alive:
            self.state.time += dt
            share = np.sin(np.pi * self.state.time / _ROUND_TRIP) ** 2
            self._move_if_clear(self.car, *_along_approach(share))
        if not controls.dragging and len(self.scene.check_collisions(exact=True)):
            self.scene.resolve(exact=True)

    def _move_if_clear(self, car: SceneSubj, position: np.ndarray, yaw: float) -> None:
        """Move a car, unless that takes it too near to something. It may always move away."""
        shape = car.model or car.gabarites_on_load
        positions = np.array([car.position, position])
        rotations = np.array([car.rotation, _rotation(yaw)])
        gap, new_gap = self.scene.clearance(shape, positions, rotations, 0.1, exact=True, skip=car).distance
        if new_gap >= min(gap, _LEAST_GAP):
            car.position = position
            car.yaw = yaw


def _bay_x(bay: int) -> float:
    return (bay - (_BAYS - 1) / 2) * _BAY_WIDTH


def _rotation(yaw: float) -> tuple[float, ...]:
    """Return the quaternion of a yaw in degrees."""
    return 0, np.sin(np.radians(yaw) / 2), 0, np.cos(np.radians(yaw) / 2)


def _along_approach(share: float) -> tuple[np.ndarray, float]:
    """Return the position and yaw at a share of the way: down the aisle, round a bend, and into the bay."""
    arc = np.pi / 2 * _TURN_RADIUS
    straight = _AISLE_Z - _TURN_RADIUS - _BAY_Z
    run = share * (_LEAD_IN + arc + straight) - _LEAD_IN  # from the start of the bend
    angle = np.clip(run, 0, arc) / _TURN_RADIUS
    x = _bay_x(_FREE_BAY) + _TURN_RADIUS * (1 - np.sin(angle)) - min(run, 0)
    z = _AISLE_Z - _TURN_RADIUS * (1 - np.cos(angle)) - max(run - arc, 0)
    return np.array([x, 0, z]), -90 - np.degrees(angle)
