"""A tank fires shells: swept sensors, a filter, and a reaction that removes subjects."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from gabarites import Model, Scene, SceneSubj
from gabarites.demos.demo import Controls, Demo, heading, prop, turn_toward

_MUZZLE_SPEED, _RELOAD, _BURST = 70.0, 0.5, 0.9  # m/s, s, s
_MUZZLE_AHEAD, _MUZZLE_HEIGHT, _AIM_HEIGHT = 3.3, 1.65, 0.6
_SPARKS = np.random.default_rng(0).normal((0, 0.6, 0), (1, 0.5, 1), (28, 3))


@dataclass
class _State:
    time: float = 0.0
    loaded_at: float = 0.6
    taken_over: bool = False
    bursts: list[tuple[float, np.ndarray]] = field(default_factory=list)


class _Shell(SceneSubj):
    """Known by its class, since a refit gives it another model."""


class Tank(Demo):
    hint = "Arrow keys drive the tank, and Enter fires"
    drives = fires = True

    def __init__(self, cars: Sequence[Model], paints: np.ndarray, random: np.random.Generator) -> None:
        self._range = max(15, len(paints) * max(car.gabarites.box.size[2] for car in cars) / 6)
        super().__init__(Scene(table=(2.9 * self._range, 2.5 * self._range)))
        self.state, self.cars = _State(), cars
        self._shell = prop("shell")
        self.tank = self.scene.add(prop("tank", "classic"), yaw=random.uniform(0, 360), name="tank")
        self.tank.mass = 30
        self._targets = []
        for number, paint in enumerate(paints):
            place = heading(360 * number / len(paints)) * (1.15, 0, 1) * self._range * random.uniform(0.8, 1)
            self._targets.append((number % len(cars), place, random.uniform(0, 360), paint))
        self._set_up_targets()

    def _set_up_targets(self) -> None:
        for number, place, yaw, paint in self._targets:
            model = self.cars[number]
            self.scene.add(model, place, yaw, paint=paint, name=model.name)
        self.scene.resolve()

    def step(self, dt: float, controls: Controls) -> None:
        state = self.state
        state.time += dt
        state.bursts = [burst for burst in state.bursts if state.time - burst[0] < _BURST]
        state.taken_over |= bool(controls.throttle or controls.steer or controls.fire)
        if self.tank.alive:
            self._command(controls if state.taken_over else self._autopilot())
        self.scene.step(dt)
        for subject in self.scene.subjects:
            if isinstance(subject, _Shell) and np.abs(subject.position).max() > 2 * self._range:
                self.scene.remove(subject)
        if len(self.scene) == self.tank.alive and not state.bursts:
            self._set_up_targets()

    def _autopilot(self) -> Controls:
        targets = [
            s.position for s in self.scene.subjects if s is not self.tank and not isinstance(s, _Shell)
        ]
        if not targets:
            return Controls()
        turns = turn_toward(np.array(targets) - self.tank.position, heading(self.tank.yaw))
        turn = turns[np.abs(turns).argmin()]
        return Controls(steer=float(np.clip(8 * turn, -1, 1)), fire=abs(turn) < 0.02)

    def _command(self, controls: Controls) -> None:
        forward = heading(self.tank.yaw)
        self.tank.velocity, self.tank.angular_velocity = (
            forward * 7 * controls.throttle,
            (0, 1.2 * controls.steer, 0),
        )
        if controls.fire and self.state.time >= self.state.loaded_at:
            self.state.loaded_at = self.state.time + _RELOAD
            muzzle = self.tank.position + forward * _MUZZLE_AHEAD + (0, _MUZZLE_HEIGHT, 0)
            shell = self.scene.add(self._shell, muzzle, self.tank.yaw, name="shell", kind=_Shell)
            # Aimed a little down, or it would fly over a low car.
            shell.velocity = (forward + (0, (_AIM_HEIGHT - _MUZZLE_HEIGHT) / self._range, 0)) * _MUZZLE_SPEED
            shell.reaction = "sensor"
            shell.ignore_collision = lambda other: other is self.tank  # type: ignore[method-assign]
            shell.process_collision = partial(self._explode, shell)  # type: ignore[method-assign]

    def _explode(
        self,
        shell: SceneSubj,
        depth: float,
        other: SceneSubj,
        point: np.ndarray,
        normal: np.ndarray,
        hit_speed: float,
    ) -> None:
        self.state.bursts.append((self.state.time, other.gabarites_world.box.center))
        self.scene.remove(shell)
        if other.alive:
            self.scene.remove(other)

    def sparks(self) -> np.ndarray:
        rows = []
        for subject in self.scene.subjects:
            if isinstance(subject, _Shell):
                rows += [
                    [*subject.position - subject.velocity * k / 350, 0.2 - k / 70, 1, 0.8, 0.3, 1]
                    for k in range(10)
                ]
        for start, centre in self.state.bursts:
            age = (self.state.time - start) / _BURST
            for number, direction in enumerate(_SPARKS):
                place = centre + direction * np.sqrt(2.5 * age)
                heat = (1 - age) ** 2 * (number % 5) / 3.2
                rows.append(
                    [
                        *place,
                        (0.4 + number % 4 * 0.25) * (1 - 0.5 * age),
                        0.35 + 0.65 * (1 - age),
                        0.3 + 0.5 * heat,
                        0.2,
                        1 - age,
                    ]
                )
        return np.array(rows).reshape(-1, 8)
