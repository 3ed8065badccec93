"""Cars drive about among boxes, and bump: velocities, bounces and static obstacles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gabarites import Gabarites, Model, Scene
from gabarites.demos.demo import Controls, Demo, turn_toward

_CRUISE, _TOP_SPEED = 6.0, 14.0  # m/s
_GRIP = 2.5  # how fast, per second, a car's velocity comes round to where it points


@dataclass
class _State:
    time: float = 0.0
    taken_over: bool = False


class Traffic(Demo):
    hint = "Select a car, and drive it with the arrow keys"
    drives = True

    def __init__(self, cars: Sequence[Model], paints: np.ndarray, random: np.random.Generator) -> None:
        width = max(car.gabarites.box.size[2] for car in cars) * np.sqrt(len(paints)) * 1.55 + 6
        super().__init__(Scene(table=(width, 0.7 * width)))
        self.state = _State()
        for x, z, yaw in ((-0.24, 0.12, 20), (0.0, -0.14, 90), (0.25, 0.12, -30)):
            block = Gabarites.from_box((0.05 * width, 1.6, 0.12 * width))
            self.scene.add(block, (x * width, 0.8, z * width), yaw, static=True, name="box")
        for number, paint in enumerate(paints):
            model, place = cars[number % len(cars)], random.uniform(-0.4, 0.4, 3) * (width, 0, 0.7 * width)
            car = self.scene.add(model, place, random.uniform(0, 360), paint=paint, name=model.name)
            car.reaction, car.restitution, car.mass = "bounce", 0.4, model.gabarites.box.size.prod() + 0.1
        self.scene.resolve()

    def step(self, dt: float, controls: Controls) -> None:
        scene = self.scene
        self.state.time += dt
        positions, velocities, (x, y, z, w) = scene.positions, scene.velocities, scene.rotations.T
        forward = np.column_stack([2 * (x * z + w * y), 0 * x, 1 - 2 * (x * x + y * y)])
        speeds, rows = (velocities * forward).sum(axis=1), np.arange(len(scene))

        # Wander, make for the middle near an edge, and turn away from whatever holds the car up.
        near_edge = np.abs(positions[:, ::2] / (scene.table or 1)).max(axis=1) > 0.36
        turns = np.where(
            near_edge, turn_toward(-positions, forward), 0.4 * np.sin(0.6 * self.state.time + 2.4 * rows)
        )
        turns = np.where(speeds < 0.3 * _CRUISE, np.where(rows % 2, 1, -1), turns.clip(-1.3, 1.3))
        wanted = np.full(len(scene), _CRUISE)

        self.state.taken_over |= bool(controls.throttle or controls.steer)
        if controls.selected and self.state.taken_over:
            row = controls.selected.index
            wanted[row] = controls.throttle * _TOP_SPEED
            turns[row] = controls.steer * np.clip(speeds[row] / 3, -1.8, 1.8)
        velocities += (forward * wanted[:, None] - velocities) * min(_GRIP * dt, 1)
        scene.set_velocities(velocities, np.outer(turns, (0, 1, 0)))
        scene.step(dt)
