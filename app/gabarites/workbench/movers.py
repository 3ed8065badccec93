"""The movers that step a scene: resolving its overlaps, a demo, and a user's program.

`Mover` itself is in `stage`, and those that have a clock of their own derive from `player.Player`.
"""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from gabarites.collision.sweeps.poses import poses_between
from gabarites.demos.demo import Controls, Demo
from gabarites.kernels.types import Floats
from gabarites.overlays.drawing import NamedLines
from gabarites.overlays.sketch import Sketch
from gabarites.scene.edits import carry_to, kinematic
from gabarites.scene.scene import Scene
from gabarites.scene.snapshots import twin_of
from gabarites.scene.subject import SceneSubj
from gabarites.workbench.stage import Mover, Rewind

_PAUSE_STEPS = 45  # after a drop, so that the overlaps can be seen
# As many subjects as can be resolved between two frames. More are resolved in a task.
_RESOLVED_IN_A_FRAME = 300
_EXACTLY_RESOLVED_IN_A_FRAME = 30
# A light touch is undone sooner than a deep one, so the cars come clear one after another.
_FEWEST_STEPS = 25
_STEPS_A_ROOT_METRE = 50
_MOST_STEPS = 110


class Resolver(Mover):
    """Glides overlapping cars to where `Scene.resolve` would put them, for as long as it `is_on`."""

    simulates = False
    steps_scene = False

    def __init__(self, is_on: bool = True) -> None:
        self.is_on = is_on
        self._glide: _Glide | None = None
        self._planning: Scene | None = None  # the twin that a task is resolving
        self._steps_to_wait = _PAUSE_STEPS

    @property
    def at_rest(self) -> bool:
        return not self.is_on or bool(self._glide and self._glide.finished)

    def toggle(self) -> None:
        """Switch the pulling apart of overlapping cars on or off."""
        self.is_on = not self.is_on
        self.forget_plans()

    def forget_plans(self) -> None:
        self._glide = None
        self._planning = None
        self.hurry()

    def hurry(self) -> None:
        self._steps_to_wait = 0

    def make_room(self, held: Sequence[SceneSubj]) -> None:
        if self.is_on:
            with kinematic(held):
                self.stage.scene.resolve(self.stage.is_exact)

    def step(self, dt: float, controls: Controls) -> bool:
        if self._steps_to_wait:
            self._steps_to_wait -= 1
            return False
        if controls.dragging or self._planning is not None:
            return False
        if self._glide is None:
            self._plan_glide()
        if self._glide is None or self._glide.finished:
            return False
        self._glide.step(self.stage.scene)
        return True

    def _plan_glide(self) -> None:
        """Work out where the cars are to glide to: at once for a few, and in a task for many."""
        twin = twin_of(self.stage.scene)
        self._planning = twin

        def follow(glide: _Glide) -> None:
            if self._planning is not twin:  # the scene was edited meanwhile
                return
            self._glide = glide
            self._planning = None
            if not glide.resolution.converged:
                self.notices.add("There is no room to pull every car clear", "warning")

        plan = partial(_Glide, twin, self.stage.is_exact)
        if len(twin) <= (_EXACTLY_RESOLVED_IN_A_FRAME if self.stage.is_exact else _RESOLVED_IN_A_FRAME):
            follow(plan())
        else:
            self.tasks.submit("Pulling apart", plan, follow)


class _Glide:
    """The glide of every subject. It resolves a twin of the scene, so it can be made on another thread."""

    def __init__(self, twin: Scene, exact: bool) -> None:
        self._start = np.hstack([twin.positions, twin.rotations])
        self.resolution = twin.resolve(exact)
        self._goal = np.hstack([twin.positions, twin.rotations])
        distances = np.linalg.norm(self._goal - self._start, axis=1)
        durations = _FEWEST_STEPS + _STEPS_A_ROOT_METRE * np.sqrt(distances)
        self._durations = np.minimum(durations, _MOST_STEPS)
        self._last_step = self._durations.max(initial=0) if distances.any() else 0
        self._steps = 0

    @property
    def finished(self) -> bool:
        """Whether every subject has arrived."""
        return self._steps >= self._last_step

    def step(self, scene: Scene) -> None:
        """Move the scene's subjects one step further, easing in and out."""
        self._steps += 1
        share = np.minimum(self._steps / self._durations, 1)
        eased = share * share * (3 - 2 * share)
        positions, rotations, _, _ = poses_between(self._start, self._goal, eased)
        carry_to(scene, positions, rotations)


class DemoPlayer(Mover):
    """Moves the scene by the rules of a demo."""

    def __init__(self, demo: Demo) -> None:
        self.demo = demo
        self.lets_keys_drive = demo.lets_viewer_drive and not demo.drives
        self.steps_scene = demo.steps_scene
        self.is_exact = demo.is_exact
        self.pitch = demo.pitch
        self.focus = demo.focus

    def saved_state(self) -> Any:
        return copy.deepcopy(self.demo.state)

    def restore_state(self, state: Any) -> None:
        self.demo.state = copy.deepcopy(state)

    def step(self, dt: float, controls: Controls) -> bool:
        self.demo.cars = self.stage.cars
        self.demo.step(dt, controls)
        return True

    def sketch(self, sketch: Sketch) -> None:
        centres, radii, colours, opacities = np.split(self.demo.sparks(), [3, 4, 7], axis=1)
        sketch.add_capsules(np.hstack([centres, centres, radii]), colours, fill=1.6 * opacities, outline=0)


class Program(Mover):
    """Calls a user's `on_step`, or with none steps the scene. What `on_step` keeps cannot be wound back."""

    def __init__(
        self, on_step: Callable[[float], object] | None = None, lines: NamedLines | None = None
    ) -> None:
        self._on_step = on_step
        self._lines = lines or NamedLines()
        self.rewind = Rewind.LOOK if on_step else Rewind.RESUME

    def step(self, dt: float, controls: Controls) -> bool:
        (self._on_step or self.stage.scene.step)(dt)
        return True

    def sketch(self, sketch: Sketch) -> None:
        self._lines.drawing.sketch(sketch)

    def extent(self) -> Floats:
        return self._lines.drawing.points
