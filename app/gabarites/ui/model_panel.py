"""The side panel for one model: its fit and error, its pieces, how it stands, and its parts."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from imgui_bundle import imgui

from gabarites.fitting.advice import fault_of
from gabarites.loading.model import Model, making_of
from gabarites.loading.options import METRES_IN, LoadOptions, axis_name
from gabarites.overlays.sketch import ORANGE
from gabarites.ui.bars import export_items
from gabarites.ui.commands import refit
from gabarites.ui.model_view import ALL
from gabarites.ui.piece_panel import draw_pieces
from gabarites.ui.scene_panel import fit_controls
from gabarites.ui.size_prompt import draw_size_prompt
from gabarites.ui.state import UiState
from gabarites.ui.widgets import DIM, as_label, button, caption, choice, figures, paragraph
from gabarites.workbench import editing

_AXES = ("+x", "-x", "+y", "-y", "+z", "-z")
_ERRORS = {
    "Mean": "mean",
    "95th percentile": "p95",
    "Phantom gap": "gap_mean",
    "Penetration": "penetration_mean",
    "Sticks out": "stick_out",
    "At a kerb": "kerb",
    "At a post": "post",
}


def draw_model_panel(ui: UiState) -> None:
    model = ui.bench.model
    if model is None:
        paragraph("This scene has no model to inspect.", DIM)
        return
    _header(ui, model)
    is_open = imgui.TreeNodeFlags_.default_open
    imgui.push_style_color(imgui.Col_.header, imgui.get_style().color_(imgui.Col_.popup_bg))
    if model.warnings and imgui.collapsing_header(f"Warnings ({len(model.warnings)})###warnings", is_open):
        for warning in model.warnings:
            paragraph(warning, ORANGE)
        draw_size_prompt(ui, model)
    for title, draw, flags in (
        ("Fit", _fit_section, is_open),
        ("Edit pieces", draw_pieces, is_open),
        ("Up, forward and scale", _stance_section, 0),
        (f"Parts ({len(making_of(model).parts)})###parts", _parts_section, 0),
    ):
        if imgui.collapsing_header(title, flags):
            draw(ui, model)
    imgui.pop_style_color()


def _header(ui: UiState, model: Model) -> None:
    bench, view = ui.bench, ui.model_view
    imgui.set_next_item_width(-78)
    if imgui.begin_combo("##model", as_label(model.path.name)):
        for row, other in enumerate(bench.models):
            if imgui.selectable(f"{as_label(other.path.name)} ##{row}", other is model)[0]:
                ui.board.due.append(partial(bench.inspect, other))
        imgui.end_combo()
    imgui.same_line()
    if button("Export...", -1):
        imgui.open_popup("export")
    if imgui.begin_popup("export"):
        export_items(ui)
        imgui.end_popup()
    view.shown = choice("view", (ALL, *view.cameras), view.shown) or view.shown
    ui.board.grid(2, "capsules", "error", "x-ray", "wireframe")


def _fit_section(ui: UiState, model: Model) -> None:
    fit_controls(ui)
    errors, making = ui.bench.measurements.errors(model), making_of(model)
    rows = [("Error in cm", *(errors or ("Pieces", "Box", "Hull")))]
    for title, field in _ERRORS.items():
        cells = [f"{100 * getattr(error, field):.1f}" for error in errors.values()] if errors else ["..."] * 3
        rows.append((title, *cells))
    imgui.push_style_var(imgui.StyleVar_.cell_padding, imgui.ImVec2(2, 0))
    figures(f"errors{len(rows[0])}", rows, 2.0)
    imgui.pop_style_var()
    used, asked = len(model.gabarites.pieces), making.options.capsules or 1
    fault = errors and fault_of(
        errors["Pieces"], errors["Box"], errors["Hull"], model.gabarites.box.size.max()
    )
    # Always two lines, so that the fields below hold still at the first edit.
    below = (
        imgui.get_cursor_pos_y() + imgui.get_text_line_height() + imgui.get_text_line_height_with_spacing()
    )
    if making.is_edited:
        paragraph("Edited. A new fit replaces the edits.", DIM)
    elif fault:
        paragraph(fault, ORANGE)
    elif used < asked:
        paragraph(f"It uses {used}: no fit of up to {asked} was truer. A larger number may be.", DIM)
    else:
        paragraph("Drag a dot on the model to edit it.", DIM)
    imgui.set_cursor_pos_y(max(below, imgui.get_cursor_pos_y()))


def _stance_section(ui: UiState, model: Model) -> None:
    def correct(**values: Any) -> None:
        ui.board.due.append(partial(refit, ui.bench, LoadOptions(**values).over))

    stance, options = making_of(model).stance, making_of(model).options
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
    changed, ignores = imgui.checkbox(
        "Leave out mirrors and aerials", bool(making_of(model).options.ignore_thin)
    )
    if changed:
        ui.board.due.append(partial(refit, ui.bench, LoadOptions(ignore_thin=ignores).over))
    paragraph("Untick a part to leave it out of the fit, or tick one to bring it back.", DIM)
    clipper = imgui.ListClipper()
    clipper.begin(len(making_of(model).parts))
    while clipper.step():
        for row in range(clipper.display_start, clipper.display_end):
            part = making_of(model).parts[row]
            if imgui.checkbox(f"{as_label(part.name)} ##{row}", not part.excluded)[0]:
                ui.board.due.append(partial(editing.toggle_part, ui.bench, model, part.name))
            imgui.same_line()
            imgui.text_disabled(f"{part.triangles:,}")
