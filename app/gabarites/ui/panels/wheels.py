"""The list of a model's wheels, and the fields of the chosen one."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from imgui_bundle import imgui

from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.loading.options import LoadOptions
from gabarites.ui.controls.widgets import DIM, button, caption, paragraph, share_of_width, tooltip
from gabarites.ui.state import UiState
from gabarites.vehicle.wheels import Wheel, axles_of
from gabarites.workbench.actions import refitting, wheel_edits

_COLUMNS = 4
_DRAG_SPEED = 0.003  # metres a point
_FARTHEST = 1e4  # metres


def draw_wheels(ui: UiState, model: Model) -> None:
    """Draw the wheel editor."""
    view = ui.model_view
    editor = view.wheels
    wheels = editor.wheels(model)
    chosen = editor.chosen(model)
    if chosen is None:
        paragraph("It has no wheels. If they are a separate file, add them here.", DIM)
    else:
        _draw_switches(ui, model)
        _draw_list(ui, wheels, wheels[chosen])
    _, view.mirrored = imgui.checkbox("Mirrored##wheels", view.mirrored)
    imgui.same_line()
    width = share_of_width(2)
    if button("Add##wheel", width):
        ui.board.due.append(partial(editor.add, model, view.mirrored))
    imgui.same_line()
    imgui.begin_disabled(chosen is None)
    if button("Remove##wheel", width):
        ui.board.due.append(partial(editor.remove, model, view.mirrored))
    imgui.end_disabled()
    if chosen is not None:
        _draw_fields(ui, model, wheels[chosen])
    if model.options.wheels is not None and button("Find them from the shape", -1):
        ui.board.due.append(partial(wheel_edits.correct, ui.bench, model, None))


def _draw_switches(ui: UiState, model: Model) -> None:
    ui.board.grid(1, "figures")
    is_changed, is_chassis = imgui.checkbox("Fit the body without them", bool(model.options.chassis))
    tooltip("A chassis, for an engine that simulates the wheels itself")
    if is_changed:
        ui.board.due.append(partial(refitting.refit, ui.bench, LoadOptions(chassis=is_chassis).over))


def _draw_list(ui: UiState, wheels: Sequence[Wheel], chosen: Wheel) -> None:
    width = share_of_width(_COLUMNS)
    numbered = [(number + 1, wheel) for number, axle in enumerate(axles_of(wheels)) for wheel in axle]
    for row, (number, wheel) in enumerate(numbered):
        if row % _COLUMNS:
            imgui.same_line()
        side = " left" if wheel.center[0] > 0 else " right"
        if abs(wheel.center[0]) < wheel.width / 2:
            side = ""
        if button(f"{number}{side}##wheel{row}", width, wheel is chosen):
            ui.model_view.wheels.choose(wheel)
        tooltip(f"A wheel of axle {number}, counted from the front")


def _draw_fields(ui: UiState, model: Model, wheel: Wheel) -> None:
    """Draw the hub, the size and the steering of the chosen wheel, as fields that edit it."""
    view = ui.model_view

    def field(title: str, name: str, numbers: Floats) -> None:
        caption(title)
        shown = numbers.round(3).astype(np.float32) + 0  # never -0.000
        widget: Any = imgui.drag_float3 if numbers.size == 3 else imgui.drag_float
        is_changed, entered = widget(f"##wheel {name}", shown.tolist(), _DRAG_SPEED, format="%.3f")
        if is_changed:
            value = np.where(shown == entered, numbers, np.round(np.clip(entered, -_FARTHEST, _FARTHEST), 3))
            changes: dict[str, Any] = {name: value if value.ndim else float(value)}
            view.wheels.change(model, wheel._replace(**changes), view.mirrored)
        if imgui.is_item_deactivated():
            ui.board.due.append(view.wheels.finish)

    field("Hub", "center", wheel.center)
    field("Radius", "radius", np.array(wheel.radius))
    field("Width", "width", np.array(wheel.width))
    is_changed, steers = imgui.checkbox("Steers", wheel.steers)
    if is_changed:
        view.wheels.change(model, wheel._replace(steers=steers), view.mirrored)
        ui.board.due.append(view.wheels.finish)
