"""Correcting a model's wheels in its views. A change is drawn at once, and made when the mouse lets go."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.overlays.sketch import Sketch
from gabarites.overlays.wheels import sketch_handles, sketch_wheels
from gabarites.render.camera import Camera
from gabarites.ui.viewports.pointer import pointer
from gabarites.vehicle.wheels import Wheel
from gabarites.workbench.actions import wheel_edits
from gabarites.workbench.bench import Workbench

_GRAB_REACH = 10  # points from a handle, within which a press takes it
_HEAD_START = 1  # points: where handles coincide, the chosen wheel's wins, and a hub before the others


class _Grab(NamedTuple):
    """A handle that is being dragged, and where it was taken."""

    handle: int
    point: Floats


class _Draft(NamedTuple):
    """Wheels that are shown in place of a model's own, until it has been revised."""

    model: Model
    wheels: Sequence[Wheel]
    is_sent: bool = False


class WheelEditor:
    """The state of the wheel editor: which wheel is chosen, and any change that is under way."""

    def __init__(self, bench: Workbench) -> None:
        self.is_shown = False
        self._bench = bench
        self._place = np.zeros(3)  # of the chosen wheel, whose index changes as the wheels are sorted again
        self._draft: _Draft | None = None
        self._grab: _Grab | None = None

    @property
    def is_dragging(self) -> bool:
        """Whether a handle is held."""
        return self._grab is not None

    def wheels(self, model: Model) -> Sequence[Wheel]:
        """Return the model's wheels, with any change that is under way."""
        draft = self._draft
        if draft and (draft.model is not model or (draft.is_sent and self._bench.tasks.idle)):
            self._draft = None
        return self._draft.wheels if self._draft else model.wheels

    def chosen(self, model: Model) -> int | None:
        """Return the index of the wheel that is being edited, or None if there are no wheels."""
        misses = [np.linalg.norm(wheel.center - self._place) for wheel in self.wheels(model)]
        return int(np.argmin(misses)) if misses else None

    def choose(self, wheel: Wheel) -> None:
        """Make this the wheel that is being edited."""
        self._place = wheel.center

    def change(self, model: Model, wheel: Wheel, is_mirrored: bool) -> None:
        """Show this wheel in place of the chosen one. `finish` makes it so."""
        index = self.chosen(model)
        if index is not None:
            wheels = wheel_edits.with_wheel(self.wheels(model), index, wheel, is_mirrored)
            self._draft = _Draft(model, wheels)
            self.choose(wheel)

    def finish(self) -> None:
        """Let go of any handle, and give the model the wheels that are shown."""
        self._grab = None
        if self._draft and not self._draft.is_sent:
            self._draft = self._draft._replace(is_sent=True)
            wheel_edits.correct(self._bench, self._draft.model, self._draft.wheels)

    def add(self, model: Model, is_mirrored: bool) -> None:
        """Add a wheel, and choose it."""
        wheels = wheel_edits.with_new(self.wheels(model), model.standing.size, is_mirrored)
        self.choose(wheels[-1])
        self._draft = _Draft(model, wheels)
        self.finish()

    def remove(self, model: Model, is_mirrored: bool) -> None:
        """Remove the chosen wheel. Its triangles then belong to the body."""
        index = self.chosen(model)
        if index is not None:
            self._draft = _Draft(model, wheel_edits.without(self.wheels(model), index, is_mirrored))
            self.finish()

    def sketch(self, sketch: Sketch, model: Model) -> None:
        """Draw the wheels and their handles."""
        wheels = self.wheels(model)
        chosen = self.chosen(model)
        if chosen is not None:
            sketch_wheels(sketch, wheels, chosen)
            sketch_handles(sketch, list(map(wheel_edits.handles_of, wheels)), chosen)

    def grab(self, model: Model, camera: Camera) -> bool:
        """Take the handle under the pointer, and return whether there was one."""
        wheels = self.wheels(model)
        chosen = self.chosen(model)
        if chosen is None:
            return False
        handles = [(chosen, handle) for handle in (wheel_edits.HUB, wheel_edits.TREAD, wheel_edits.SIDE)]
        handles += [(row, wheel_edits.HUB) for row in range(len(wheels))]
        points = np.array([wheel_edits.handles_of(wheels[row])[handle] for row, handle in handles])
        misses = np.nan_to_num(np.linalg.norm(camera.to_screen(points) - pointer(), axis=1), nan=np.inf)
        misses[0] -= _HEAD_START
        nearest = int(misses.argmin())
        grabbed = camera.on_plane(*pointer(), points[nearest], camera.backward)
        if misses[nearest] > _GRAB_REACH or grabbed is None:
            return False
        row, handle = handles[nearest]
        self.choose(wheels[row])
        self._grab = _Grab(handle, grabbed)
        return True

    def drag(self, model: Model, camera: Camera, is_mirrored: bool) -> None:
        """Move the held handle to the pointer."""
        index = self.chosen(model)
        spot = self._grab and camera.on_plane(*pointer(), self._grab.point, camera.backward)
        if self._grab is None or spot is None or index is None:
            return
        shift = (spot - self._grab.point).round(3)
        if shift.any():
            self.change(
                model, wheel_edits.dragged(self.wheels(model)[index], self._grab.handle, shift), is_mirrored
            )
            self._grab = self._grab._replace(point=self._grab.point + shift)
