"""A tank fires shells: swept sensors, a filter, and a reaction that removes subjects."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from gabarites import Model, Scene, SceneSubj
from gabarites.demos.demo import Controls, Demo, heading, prop, turn_toward

_MUZZLE_SPEED = 70.0  # m/s
_MUZZLE_AHEAD = 3.3  # metres
_MUZZLE_HEIGHT = 1.65
_AIM_HEIGHT = 0.6
_RELOAD = 0.5  # seconds
_BURST = 0.9  # seconds for which an explosion is seen
_DRIVE_SPEED = 7.0  # m/s
_TURN_SPEED = 1.2  # radians a second
_ON_TARGET = 0.02  # radians
_TRAIL_SPARKS = 10
# The direction in which each spark of an explosion flies.
_SPARKS = np.random.default_rng(0).normal((0, 0.6, 0), (1, 0.5, 1), (28, 3))


class _Burst(NamedTuple):
    """When and where a shell has burst."""

    start: float
    centre: np.ndarray


@dataclass
class _State:
    """What winding time back must restore, besides the scene."""

    time: float = 0.0
    loaded_at: float = 0.6
    taken_over: bool = False
    bursts: list[_Burst] = field(default_factory=list)


class _Shell(SceneSubj):
    """A shell. It is known by its class, since a refit gives it another model."""


class Tank(Demo):
    """The demo in which a tank fires at cars."""

    hint = "Arrow keys drive the tank, and Enter fires"
    drives = True
    fires = True

    def __init__(self, cars: Sequence[Model], paints: np.ndarray, random: np.random.Generator) -> None:
        self._range = max(15, len(paints) * max(car.gabarites.box.size[2] for car in cars) / 6)
        super().__init__(Scene(table=(2.9 * self._range, 2.5 * self._range)))
        self.state = _State()
        self.cars = cars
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
        state.bursts = [burst for burst in state.bursts if state.time - burst.start < _BURST]
        state.taken_over |= bool(controls.throttle or controls.steer or controls.fire)
        if self.tank.alive:
            self._command(controls if state.taken_over else self._autopilot())
        self.scene.step(dt)
        for subject in self.scene.subjects:
            if isinstance(subject, _Shell) and np.abs(subject.position).max() > 2 * self._range:
                self.scene.remove(subject)
        if all(subject is self.tank for subject in self.scene.subjects) and not state.bursts:
            self._set_up_targets()

    def _autopilot(self) -> Controls:
        """Return the controls that turn the tank to the target nearest to its aim, and fire."""
        targets = [
            subject.position
            for subject in self.scene.subjects
            if subject is not self.tank and not isinstance(subject, _Shell)
        ]
        if not targets:
            return Controls()
        turns = turn_toward(np.array(targets) - self.tank.position, heading(self.tank.yaw))
        turn = turns[np.abs(turns).argmin()]
        return Controls(steer=float(np.clip(8 * turn, -1, 1)), fire=abs(turn) < _ON_TARGET)

    def _command(self, controls: Controls) -> None:
        """Drive the tank, and fire a shell if one is asked for and loaded."""
        forward = heading(self.tank.yaw)
        self.tank.velocity = forward * _DRIVE_SPEED * controls.throttle
        self.tank.angular_velocity = 0, _TURN_SPEED * controls.steer, 0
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
        """Remove a shell and what it hit. This is the shell's `process_collision`."""
        self.state.bursts.append(_Burst(self.state.time, other.gabarites_world.box.center))
        self.scene.remove(shell)
        if other.alive:
            self.scene.remove(other)

    def sparks(self) -> np.ndarray:
        rows = []
        for subject in self.scene.subjects:
            if isinstance(subject, _Shell):
                rows += _trail_behind(subject)
        for burst in self.state.bursts:
            rows += _fireball(burst.centre, age=(self.state.time - burst.start) / _BURST)
        return np.array(rows).reshape(-1, 8)


def _trail_behind(shell: SceneSubj) -> list[list[float]]:
    """Return a row of yellow sparks that shrink behind a shell."""
    rows = []
    for number in range(_TRAIL_SPARKS):
        place = shell.position - shell.velocity * number / 350
        radius = 0.2 - number / 70
        rows.append([*place, radius, 1, 0.8, 0.3, 1])
    return rows


def _fireball(centre: np.ndarray, age: float) -> list[list[float]]:
    """Return the sparks of an explosion, which spread, cool and fade as its age goes from 0 to 1."""
    rows = []
    for number, direction in enumerate(_SPARKS):
        place = centre + direction * np.sqrt(2.5 * age)
        radius = (0.4 + number % 4 * 0.25) * (1 - 0.5 * age)
        heat = (1 - age) ** 2 * (number % 5) / 3.2
        colour = 0.35 + 0.65 * (1 - age), 0.3 + 0.5 * heat, 0.2
        rows.append([*place, radius, *colour, 1 - age])
    return rows
