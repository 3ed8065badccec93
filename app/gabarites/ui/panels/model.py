"""The side panel for one model: its fit and error, its pieces, how it stands, and its parts."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from imgui_bundle import imgui

from gabarites.fitting.advice import fault_of
from gabarites.loading.model import Model
from gabarites.loading.options import METRES_IN, LoadOptions, axis_name
from gabarites.loading.parts.names import loose_number
from gabarites.overlays.sketch import ORANGE
from gabarites.ui.bars.menu_bar import export_items
from gabarites.ui.commands import refit
from gabarites.ui.controls.widgets import (
    DIM,
    as_label,
    button,
    caption,
    choice,
    figures,
    paragraph,
    rows_in_view,
    section,
)
from gabarites.ui.panels.pieces import draw_pieces
from gabarites.ui.panels.scene import fit_controls
from gabarites.ui.panels.size_prompt import draw_size_prompt
from gabarites.ui.state import UiState
from gabarites.ui.viewports.model_view import ALL
from gabarites.workbench.actions import refitting
from gabarites.workbench.state.modes import Mode
from gabarites.workbench.state.part_finder import Target

_AXES = ("+x", "-x", "+y", "-y", "+z", "-z")
_ERRORS = {
    "Against cars": "mean",
    "At a kerb": "kerb",
    "At a post": "post",
    "95th percentile": "p95",
    "Phantom gap": "gap_mean",
    "Penetration": "penetration_mean",
    "Sticks out": "stick_out",
}
_FIRST_ERRORS = 3  # the others are in the tooltip


def draw_model_panel(ui: UiState) -> None:
    model = ui.bench.model
    if model is None:
        paragraph("This scene has no model to inspect.", DIM)
        return
    _header(ui, model)
    if model.warnings and section(f"Warnings ({len(model.warnings)})###warnings", is_open=True):
        for warning in model.warnings:
            paragraph(warning.removeprefix(f"{model.path.name}: "), ORANGE)
        draw_size_prompt(ui, model)
    imgui.separator_text("Fit")
    # While pieces are edited, their fields need the room.
    is_editing = ui.model_view.shows_editor
    if not is_editing:
        fit_controls(ui)
    _errors_section(ui, model)
    ui.model_view.shows_editor = section("Edit pieces")
    if ui.model_view.shows_editor:
        draw_pieces(ui, model)
    if section("Up, forward and scale"):
        _stance_section(ui, model)
    if section(f"Parts ({len(model._info.parts)})###parts"):
        _parts_section(ui, model)


def _header(ui: UiState, model: Model) -> None:
    bench, view = ui.bench, ui.model_view
    entry = next(each for each in bench.entries if each.model is model)
    ui.board.button("previous", 24, "<")
    imgui.same_line()
    ui.board.button(Mode.GALLERY, imgui.get_content_region_avail().x - 104, f"{as_label(entry.name)} ##name")
    imgui.same_line()
    ui.board.button("next", 24, ">")
    imgui.same_line()
    if button("Export...", -1):
        imgui.open_popup("export")
    if imgui.begin_popup("export"):
        export_items(ui)
        imgui.end_popup()
    view.shown = choice("view", (ALL, *view.cameras), view.shown) or view.shown
    ui.board.grid(2, "capsules", "alone", "error", "x-ray")


def _errors_section(ui: UiState, model: Model) -> None:
    errors, info = ui.bench.measurements.errors(model), model._info
    rows = [("Error in cm", *(errors or ("Pieces", "Box", "Hull")))]
    for title, field in _ERRORS.items():
        cells = [f"{100 * getattr(error, field):.1f}" for error in errors.values()] if errors else ["..."] * 3
        rows.append((title, *cells))
    imgui.push_style_var(imgui.StyleVar_.cell_padding, imgui.ImVec2(2, 0))
    imgui.begin_group()
    figures(f"errors{len(rows[0])}", rows[: 1 + _FIRST_ERRORS], 2.0)
    imgui.end_group()
    if imgui.begin_item_tooltip():
        imgui.dummy(imgui.ImVec2(320, 0))
        figures(f"all errors{len(rows[0])}", rows, 2.0)
        imgui.end_tooltip()
    imgui.pop_style_var()
    used, asked = len(model.gabarites.pieces), info.options.capsules or 1
    fault = errors and fault_of(
        errors["Pieces"], errors["Box"], errors["Hull"], model.gabarites.box.size.max()
    )
    # Always two lines, so that the fields below hold still at the first edit.
    below = (
        imgui.get_cursor_pos_y() + imgui.get_text_line_height() + imgui.get_text_line_height_with_spacing()
    )
    if info.is_edited:
        paragraph("Edited. A new fit replaces the edits.", DIM)
    elif fault:
        paragraph(fault, ORANGE)
    elif used < asked:
        paragraph(f"It uses {used}: no fit of up to {asked} was truer. A larger number may be.", DIM)
    else:
        hint = "Click a part of the mesh to leave it out of the fit, or Ctrl+drag a box."
        paragraph("Drag a dot on the model to edit it." if ui.model_view.shows_editor else hint, DIM)
    imgui.set_cursor_pos_y(max(below, imgui.get_cursor_pos_y()))


def _stance_section(ui: UiState, model: Model) -> None:
    def correct(**values: Any) -> None:
        ui.board.due.append(partial(refit, ui.bench, LoadOptions(**values).over))

    stance, options = model._info.stance, model._info.options
    for name, direction in (("up", stance.up), ("forward", stance.forward)):
        caption(name.capitalize())
        if axis := choice(
            name, _AXES, axis_name(np.sign(direction) * (np.abs(direction) == np.abs(direction).max()))
        ):
            correct(**{name: axis})
    caption("Units")
    in_use = next((name for name, metres in METRES_IN.items() if metres == stance.metres_per_unit), None)
    if units := choice("units", tuple(METRES_IN), in_use):
        correct(units=units)
    caption("Length")
    length = imgui.input_double("##length", model.gabarites.box.size[2], format="%.3f m")[1]
    if imgui.is_item_deactivated_after_edit():
        ui.board.due.append(lambda: refit(ui.bench, LoadOptions(length=length).over))
    if stance.assumed:
        paragraph(stance.assumed, DIM)
    if any((options.up, options.forward, options.units, options.length)) and button(
        "Work them out from the shape", -1
    ):
        guessed = partial(replace, up=None, forward=None, units=None, length=None)
        ui.board.due.append(partial(refit, ui.bench, guessed))


def _parts_section(ui: UiState, model: Model) -> None:
    changed, ignores = imgui.checkbox("Leave out mirrors and aerials", bool(model._info.options.ignore_thin))
    if changed:
        ui.board.due.append(partial(refit, ui.bench, LoadOptions(ignore_thin=ignores).over))
    info = model._info
    loose = tuple(number for each in info.options.exclude or () if (number := loose_number(each)) is not None)
    if loose and button(f"Bring back {Target(None, loose, True).label}", -1):
        ui.board.due.append(partial(refitting.toggle_target, ui.bench, model, Target(None, loose, True)))
    rows = ui.filtered("parts", [part.name for part in info.parts])
    for row in map(rows.__getitem__, rows_in_view(len(rows))):
        part = info.parts[row]
        if imgui.checkbox(f"{as_label(part.name)} ##{row}", not part.excluded)[0]:
            ui.board.due.append(partial(refitting.toggle_part, ui.bench, model, part.name))
        imgui.same_line()
        imgui.text_disabled(f"{part.triangles:,}")
