"""Cars drive about among boxes, and bump: velocities, bounces and static obstacles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gabarites import Gabarites, Model, Scene
from gabarites.demos.demo import Controls, Demo, turn_toward

_CRUISE = 6.0  # m/s
_TOP_SPEED = 14.0
_HELD_UP = 0.3 * _CRUISE  # a slower car has run into something
_NEAR_EDGE = 0.36  # of the table's size, from its middle
_FASTEST_TURN = 1.3  # radians a second
_FASTEST_PLAYER_TURN = 1.8
_PLAYER_TURN_RADIUS = 3.0  # metres
_GRIP = 2.5  # how fast, per second, a car's velocity comes round to where it points


@dataclass
class _State:
    """What winding time back must restore, besides the scene."""

    time: float = 0.0
    taken_over: bool = False


class Traffic(Demo):
    """The demo in which cars drive about and bump."""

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
            model = cars[number % len(cars)]
            place = random.uniform(-0.4, 0.4, 3) * (width, 0, 0.7 * width)
            car = self.scene.add(model, place, random.uniform(0, 360), paint=paint, name=model.name)
            car.reaction = "bounce"
            car.restitution = 0.4
            car.mass = model.gabarites.box.size.prod() + 0.1
        self.scene.resolve()

    def step(self, dt: float, controls: Controls) -> None:
        scene = self.scene
        self.state.time += dt
        positions = scene.positions
        velocities = scene.velocities
        x, y, z, w = scene.rotations.T
        forward = np.column_stack([2 * (x * z + w * y), np.zeros_like(x), 1 - 2 * (x * x + y * y)])
        speeds = (velocities * forward).sum(axis=1)
        rows = np.arange(len(scene))

        # Wander, make for the middle near an edge, and turn away from whatever holds the car up.
        near_edge = np.abs(positions[:, ::2] / (scene.table or 1)).max(axis=1) > _NEAR_EDGE
        wandering = 0.4 * np.sin(0.6 * self.state.time + 2.4 * rows)
        turns = np.where(near_edge, turn_toward(-positions, forward), wandering)
        turns = turns.clip(-_FASTEST_TURN, _FASTEST_TURN)
        turns = np.where(speeds < _HELD_UP, np.where(rows % 2, 1, -1), turns)
        wanted = np.full(len(scene), _CRUISE)

        self.state.taken_over |= bool(controls.throttle or controls.steer)
        if controls.selected and self.state.taken_over:
            row = controls.selected.index
            wanted[row] = controls.throttle * _TOP_SPEED
            full_lock = np.clip(
                speeds[row] / _PLAYER_TURN_RADIUS, -_FASTEST_PLAYER_TURN, _FASTEST_PLAYER_TURN
            )
            turns[row] = controls.steer * full_lock
        velocities += (forward * wanted[:, None] - velocities) * min(_GRIP * dt, 1)
        scene.set_velocities(velocities, np.outer(turns, (0, 1, 0)))
        scene.step(dt)
