"""A lorry backs its semi-trailer round a corner to a loading dock, until the keys take over."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gabarites import Model, ModelLoader, Scene
from gabarites.demos.demo import Controls, Demo, heading, turn_toward

# The lorry, in metres.
_FIFTH_WHEEL = 0, 1.15, -1.6
_KINGPIN = 0, 1.15, 5.2
_WHEELBASE = 3.7
_AXLE = -2.5  # the Z of the trailer's middle axle
_TRAIL = _KINGPIN[2] - _AXLE

# The yard, and the way of the trailer's axle: along the aisle, round a bend, and into the middle bay.
_BAY_WIDTH = 4.5
_DOCKED_Z = -12.7  # of a trailer's middle, with its doors 30 cm from the buffers
_START_X = 17.0
_AISLE_Z = 12.0
_TURN_RADIUS = 11.0
_BEND = np.linspace(0, np.pi / 2, 60)
_WAY = np.vstack(
    [
        np.linspace((_START_X, 0, _AISLE_Z), (_TURN_RADIUS, 0, _AISLE_Z), 20),
        (_TURN_RADIUS, 0, _AISLE_Z - _TURN_RADIUS)
        + _TURN_RADIUS * np.column_stack([-np.sin(_BEND), 0 * _BEND, np.cos(_BEND)]),
        np.linspace((0, 0, _AISLE_Z - _TURN_RADIUS), (0, 0, 2 * _DOCKED_Z), 90),
    ]
)

_SPEED = 3.0  # metres a second
_BRAKING = 1.0  # metres a second squared
_LOOK_AHEAD = 6.0  # metres
_BENDING = 0.7  # the share of the error in the hitch's angle that is taken out in a metre
_MOST_BEND = np.radians(45)
_FULL_LOCK = 35.0  # degrees


@dataclass
class _State:
    """What winding time back must restore, besides the scene."""

    taken_over: bool = False


class Dock(Demo):
    """The demo in which a lorry backs to a loading dock."""

    hint = "Back the trailer to the middle dock. Unhitch it, and drag another to the tractor"
    steps_scene = False
    is_exact = True
    pitch = 50

    def __init__(self, cars: Sequence[Model], paints: np.ndarray, random: np.random.Generator) -> None:
        super().__init__(Scene(ground=True))
        self.state = _State()
        scene = self.scene
        scene.add(ModelLoader().load_scenery("builtin:demo/loading_dock.obj"), static=True, name="yard")
        loader = ModelLoader(shapes="box", chassis=True)
        trailer = loader.load_model_standard("builtin:demo/semi_trailer.obj")
        tractor = loader.load_model_standard("builtin:demo/tractor.obj")
        start = _START_X - _AXLE + _KINGPIN[2] - _FIFTH_WHEEL[2], 0, _AISLE_Z
        self.tractor = scene.add(tractor, start, 90, name="tractor")
        self.trailer = scene.add(trailer, yaw=90, name="trailer")
        self.trailer.hitch(self.tractor, at=_FIFTH_WHEEL, kingpin=_KINGPIN)
        for x, paint in zip((-_BAY_WIDTH, _BAY_WIDTH), np.resize(paints, (2, 3))):
            scene.add(trailer, (x, 0, _DOCKED_Z), paint=paint, name="parked trailer")
        self.focus = self.tractor

    def step(self, dt: float, controls: Controls) -> None:
        is_whole = self.trailer.alive and self.trailer.tractor is self.tractor and not self.tractor.static
        self.state.taken_over |= (
            bool(controls.throttle or controls.steer or controls.dragging) or not is_whole
        )
        if not self.state.taken_over:
            self._back_up(dt)
        elif not controls.dragging and len(self.scene.check_collisions(exact=True)):
            self.scene.resolve(exact=True)

    def _back_up(self, dt: float) -> None:
        """Reverse for one step, and come to a stop at the dock."""
        to_go = max(self.trailer.position[2] - _DOCKED_Z, 0)
        self.tractor.drive(-min(_SPEED, np.sqrt(2 * _BRAKING * to_go)), self._steering())
        self.scene.step(dt)
        self.tractor.velocity = 0, 0, 0

    def _steering(self) -> float:
        """Return the degrees of steering that bend the rig so that the trailer pursues a point on its way."""
        forward = heading(self.trailer.yaw)
        axle = self.trailer.position + _AXLE * forward
        distances = np.linalg.norm(_WAY - axle, axis=1)
        nearest = distances.argmin()
        goal = _WAY[nearest + np.abs(distances[nearest:] - _LOOK_AHEAD).argmin()]
        curvature = -2 * np.sin(turn_toward(goal - axle, -forward)) / _LOOK_AHEAD
        wanted = np.clip(np.arctan(curvature * _TRAIL), -_MOST_BEND, _MOST_BEND)
        bend = turn_toward(heading(self.tractor.yaw), forward)
        # The first term holds the bend as it is. In reverse, to steer further into it unbends the rig.
        tractor_curvature = np.sin(bend) / _TRAIL + _BENDING * (bend - wanted)
        return float(np.clip(np.degrees(np.arctan(tractor_curvature * _WHEELBASE)), -_FULL_LOCK, _FULL_LOCK))
