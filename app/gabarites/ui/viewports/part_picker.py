"""The pointer on a mesh: it lights what it is over, and a click or a box leaves that out of the fit."""

import numpy as np
from imgui_bundle import imgui

from gabarites.errors import plain
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.model import Model
from gabarites.overlays.picture import AT_ORIGIN
from gabarites.overlays.sketch import PINK, WHITE, Sketch
from gabarites.render.camera import Camera
from gabarites.ui.controls.widgets import ink
from gabarites.ui.viewports.pointer import pointer
from gabarites.workbench.actions import refitting
from gabarites.workbench.bench import Workbench
from gabarites.workbench.state.part_finder import Target


class PartPicker:
    """Keeps the `target`: the part or the loose pieces that a click would leave out, or bring back."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.target: Target | None = None
        self._is_boxing = False

    def hover(self, model: Model, camera: Camera | None, mirrored: bool) -> None:
        """Target what is under the pointer in this camera's view, or with no camera nothing."""
        finder = self._bench.measurements.part_finder(model) if camera else None
        self.target = finder.along(model, *camera.ray(*pointer()), mirrored) if finder and camera else None
        if self.target:
            action = "bring back into" if self.target.is_left_out else "leave out of"
            imgui.set_tooltip(plain(f"{self.target.label}: click to {action} the fit"))

    def drag_box(self, model: Model, camera: Camera, start: tuple[float, float]) -> None:
        """Draw the box from `start` to the pointer, and target what lies in it."""
        self._is_boxing = True
        low, high = np.sort([start, pointer()], axis=0)
        canvas = imgui.get_foreground_draw_list()
        canvas.add_rect_filled(imgui.ImVec2(*low), imgui.ImVec2(*high), ink((*PINK, 0.15)))
        canvas.add_rect(imgui.ImVec2(*low), imgui.ImVec2(*high), ink((*WHITE, 1)))

        def holds(points: Floats) -> Mask:
            seen = camera.to_screen(points)
            return ((seen >= low) & (seen <= high)).all(axis=1)

        finder = self._bench.measurements.part_finder(model)
        self.target = finder.within(model, holds) if finder else None

    def apply(self, model: Model) -> None:
        """Leave the target out of the fit, or bring it back."""
        if self.target:
            refitting.toggle_target(self._bench, model, self.target)
        elif self._is_boxing:
            self._bench.notices.add("No loose piece lies wholly in that box")
        self.target = None
        self._is_boxing = False

    def sketch(self, sketch: Sketch, model: Model) -> None:
        """Light the target up."""
        finder = self._bench.measurements.part_finder(model) if self.target else None
        if finder:
            volume = finder.volume(model.stance, self.target)
            sketch.add_volume(volume, AT_ORIGIN, PINK, fill=0.7, outline=2, in_front=True)
