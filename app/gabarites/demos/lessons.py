"""Two staged scenes that show how the tests work."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gabarites import Gabarites, Model, Scene
from gabarites.demos.demo import Controls, Demo, heading

_ORBIT_SPEED = 45  # degrees a second
_ORBIT_RADIUS = 2.25  # metres: the ball clears the sides of the box, and hits its corners


class Compare(Demo):
    """Two cars parked at an angle, which only the principal-axis test finds to be apart."""

    hint = "Parked at an angle, these two are apart; yet their world-aligned boxes overlap"
    pitch = 62
    steps_scene = False

    def __init__(self, cars: Sequence[Model], paints: np.ndarray, random: np.random.Generator) -> None:
        model = next((car for car in cars if car.name == "sedan"), cars[0])
        length = model.gabarites.box.size[2]
        aside = heading(135) * model.gabarites.axis.radius * 1.08  # just clear of each other
        super().__init__(Scene(table=(2.6 * length, 1.8 * length)))
        for side, paint in zip((-1, 1), np.resize(paints, (2, 3))):
            self.scene.add(model, side * aside, 45, paint=paint, name=model.name)

    def step(self, dt: float, controls: Controls) -> None:
        """Leave the cars wherever they are put."""


@dataclass
class _Orbit:
    """Where the ball is on its circle, and whether the user has taken it."""

    angle: float = 100.0
    taken_over: bool = False


class Clamp(Demo):
    """A ball that circles a box, until the user drags it."""

    hint = "Drag the ball round the box: its centre, clamped to the box, is the nearest point"
    pitch = 62
    steps_scene = False

    def __init__(self, cars: Sequence[Model], paints: np.ndarray, random: np.random.Generator) -> None:
        super().__init__(Scene(table=(10, 7)))
        self.state = _Orbit()
        self.scene.add(Gabarites.from_box((3.2, 1, 2.2)), (0, 0.5, 0), static=True, name="box")
        ball = Gabarites.from_capsules([((0, 0.5, 0), (0, 0.5, 0), 0.5)])
        self.ball = self.scene.add(ball, paint=(0.92, 0.92, 0.9), name="ball")
        self.focus = self.ball
        self.step(0, Controls())

    def step(self, dt: float, controls: Controls) -> None:
        self.state.taken_over |= controls.dragging
        if self.ball.alive and not self.state.taken_over:
            self.state.angle += _ORBIT_SPEED * dt
            self.ball.position = heading(self.state.angle) * _ORBIT_RADIUS
