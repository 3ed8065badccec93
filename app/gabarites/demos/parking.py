"""A car is parked among scenery: trial poses, exact to the triangle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gabarites import Model, ModelLoader, Scene, SceneSubj
from gabarites.demos.demo import Controls, Demo, heading

_BAY, _FREE_BAY, _BAY_Z = 2.7, 4, -4.3
_AISLE, _TURN, _LEAD_IN = (
    3.2,
    4.2,
    2.0,
)  # metres: the Z of the approach, the radius into the bay, the run before
_SPEED, _LOCK, _LEAST_GAP = 2.5, 13.0, 0.01  # m/s; degrees a metre; metres
_ROUND_TRIP = 14.0  # seconds


@dataclass
class _State:
    time: float = 0.0
    taken_over: bool = False


class Parking(Demo):
    hint = "Drive into the bay with the arrow keys, or drag the car there"
    drives = is_exact = True
    pitch = 52

    def __init__(self, cars: Sequence[Model], paints: np.ndarray, random: np.random.Generator) -> None:
        super().__init__(Scene(ground=True))
        self.state, paints = _State(), np.resize(paints, (8, 3))
        self.scene.add(ModelLoader().load_scenery("builtin:demo/car_park.obj"), static=True, name="car park")
        fitting = [car for car in cars if car.gabarites.box.size[2] < 5] or cars
        own = next((car for car in fitting if car.name == "sedan"), fitting[0])
        for bay in (0, 1, 3, 5, 6):
            model, place = (
                fitting[bay % len(fitting)],
                ((bay - 3.5) * _BAY + random.uniform(-0.1, 0.1), 0, _BAY_Z),
            )
            if self.scene.clearance(
                model, place, _turn(yaw := 180 + random.uniform(-2, 2)), exact=True
            ).distance[0]:
                self.scene.add(model, place, yaw, paint=paints[bay], name=model.name)
        self.focus = self.car = self.scene.add(
            own, *_along_approach(0), paint=paints[_FREE_BAY], name=own.name
        )
        self.scene.resolve(exact=True)

    def step(self, dt: float, controls: Controls) -> None:
        self.state.taken_over |= bool(controls.throttle or controls.steer or controls.dragging)
        if not self.state.taken_over and self.car.alive:
            self.state.time += dt
            self._try(self.car, *_along_approach(np.sin(np.pi * self.state.time / _ROUND_TRIP) ** 2))
        elif controls.throttle and (car := controls.selected) and not car.static:
            run = controls.throttle * _SPEED * dt
            self._try(car, car.position + heading(car.yaw) * run, car.yaw + controls.steer * _LOCK * run)
        if not controls.dragging and len(self.scene.check_collisions(exact=True)):
            self.scene.resolve(exact=True)

    def _try(self, car: SceneSubj, position: np.ndarray, yaw: float) -> None:
        """It may always move away, however near it is."""
        poses = np.array([car.position, position]), np.array([car.rotation, _turn(yaw)])
        now, then = self.scene.clearance(
            car.model or car.gabarites_on_load, *poses, 0.1, exact=True, skip=car
        ).distance
        if then >= min(now, _LEAST_GAP):
            car.position, car.yaw = position, yaw


def _turn(yaw: float) -> tuple[float, ...]:
    return 0, np.sin(np.radians(yaw) / 2), 0, np.cos(np.radians(yaw) / 2)


def _along_approach(share: float) -> tuple[np.ndarray, float]:
    """The position and yaw: along the aisle, round a quarter circle, and into the bay."""
    arc, straight = np.pi / 2 * _TURN, _AISLE - _TURN - _BAY_Z
    run = share * (_LEAD_IN + arc + straight) - _LEAD_IN
    angle = np.clip(run, 0, arc) / _TURN
    x = (_FREE_BAY - 3.5) * _BAY + _TURN * (1 - np.sin(angle)) - min(run, 0)
    z = _AISLE - _TURN * (1 - np.cos(angle)) - max(run - arc, 0)
    return np.array([x, 0, z]), -90 - np.degrees(angle)
