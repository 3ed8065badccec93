"""The side panel for one model: its fit and error, its pieces, how it stands, and its parts."""

from dataclasses import replace
from functools import partial
from typing import Any

from imgui_bundle import imgui

from gabarites.fitting.error import ContactError, fault_of
from gabarites.loading.model import Model
from gabarites.loading.options import METRES_IN, OWN, LoadOptions, nearest_axis
from gabarites.loading.selection import island_number
from gabarites.overlays.sketch import ORANGE, Colour
from gabarites.ui.controls.widgets import (
    DIM,
    as_label,
    button,
    caption,
    choice,
    figures,
    free_width,
    paragraph,
    rows_in_view,
    section,
    shortened,
    tooltip,
    two_line_paragraph,
)
from gabarites.ui.export_menu import draw_export_items
from gabarites.ui.panels.collider import draw_findings, draw_snag, draw_worst_button
from gabarites.ui.panels.fit import draw_fit_controls
from gabarites.ui.panels.joints import draw_joints, draw_link_choice
from gabarites.ui.panels.pieces import draw_pieces
from gabarites.ui.panels.warnings import draw_warnings
from gabarites.ui.panels.wheels import draw_wheels
from gabarites.ui.state import UiState, matching
from gabarites.ui.viewports.model_view import ALL
from gabarites.workbench.actions import refitting
from gabarites.workbench.state.modes import Mode
from gabarites.workbench.state.part_finder import Target

_AXES = ("+x", "-x", "+y", "-y", "+z", "-z")
# The rows of the table of errors, and their fields of ContactError.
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
_ARROW_WIDTH = 24  # points
_NAME_PADDING = 12
_TOOLTIP_WIDTH = 320
_EXPORT_WIDTH = 68


def draw_model_panel(ui: UiState) -> None:
    """Draw the panel of the inspected model."""
    model = ui.bench.model
    if model is None:
        paragraph("This scene has no model that can be edited. Open a model's file to inspect it.", DIM)
        return
    _draw_header(ui, model)
    view = ui.model_view
    if view.editor.is_shown:
        if model.joints:
            draw_link_choice(ui, model)
        draw_pieces(ui, view.part_in_view(model))
        imgui.separator()
        _draw_quality(ui, model)
        return
    if view.parts.selected:
        _draw_selection(ui, model)
    if model.joints:
        imgui.set_next_item_open(view.joints.is_shown)
        view.joints.is_shown = section(f"Joints ({len(model.joints)})###joints")
        if view.joints.is_shown:
            draw_joints(ui, model)
    draw_warnings(ui, model)
    imgui.separator_text("Fit")
    if not view.wheels.is_shown:  # its fields need the room
        draw_fit_controls(ui)
    _draw_quality(ui, model)
    imgui.set_next_item_open(view.wheels.is_shown)
    view.wheels.is_shown = section(f"Wheels ({len(model.wheels)})###wheels")
    if view.wheels.is_shown:
        draw_wheels(ui, model)
    if section("Up, forward and scale"):
        _draw_stance(ui, model)
    if section(f"Parts ({len(model.parts)})###parts"):
        _draw_parts(ui, model)


def _draw_quality(ui: UiState, model: Model) -> None:
    """Draw how true the collider is, and the way to its worst."""
    _draw_errors(ui, model)
    draw_snag(ui, model)
    draw_findings(model)
    draw_worst_button(ui, model)


def _draw_selection(ui: UiState, model: Model) -> None:
    """Draw the name of the selected parts, and what can be done with them."""
    parts = ui.model_view.parts
    imgui.separator_text(shortened(as_label(parts.label), free_width() - 20))
    ui.board.grid(
        2, "give piece", "bring back" if parts.is_left_out(model) else "leave out", "hide", "isolate"
    )
    ui.board.grid(1, "make move")


def _draw_header(ui: UiState, model: Model) -> None:
    """Draw the model's name between the buttons that browse, and the switches of its views."""
    view = ui.model_view
    name = as_label(next(each for each in ui.bench.entries if each.model is model).name)
    ui.board.plain_button("previous", "<", _ARROW_WIDTH)
    imgui.same_line()
    width = free_width() - _ARROW_WIDTH - _EXPORT_WIDTH - 2 * imgui.get_style().item_spacing.x
    if button(f"{shortened(name, width - _NAME_PADDING)} ##name", width):
        ui.board.due.append(ui.board.commands[Mode.GALLERY].run)
    tooltip(model.path)
    imgui.same_line()
    ui.board.plain_button("next", ">", _ARROW_WIDTH)
    imgui.same_line()
    if button("Export...", -1):
        imgui.open_popup("export")
    if imgui.begin_popup("export"):
        draw_export_items(ui)
        imgui.end_popup()
    view.shown = choice("view", (ALL, *view.cameras), view.shown, is_tight=True) or view.shown


def _draw_errors(ui: UiState, model: Model) -> None:
    """Draw the table of contact errors, and under it a line of advice."""
    errors = ui.bench.measurements.errors(model)
    is_own = model.options.fit == OWN
    shown: dict[str, ContactError | None] = {**(errors or dict.fromkeys(("Pieces", "Box", "Hull")))}
    if is_own:  # a collider that the model brings is judged beside the recommended fit
        shown = {title: error for title, error in shown.items() if title not in ("Box", "Hull")}
        shown["Recomm."] = ui.bench.measurements.recommended_error(model)
    rows = [("Error in cm", *shown)]
    for title, field in _ERRORS.items():
        cells = [f"{100 * getattr(error, field):.1f}" if error else "..." for error in shown.values()]
        rows.append((title, *cells))
    columns = len(rows[0])  # in the table's name, or ImGui would keep the widths of another layout
    imgui.push_style_var(imgui.StyleVar_.cell_padding, imgui.ImVec2(2, 0))
    imgui.begin_group()
    figures(f"errors{columns}", rows[: 1 + _FIRST_ERRORS], first_width=1.5 if is_own else 2.0)
    imgui.end_group()
    if imgui.begin_item_tooltip():
        imgui.dummy(imgui.ImVec2(_TOOLTIP_WIDTH, 0))
        figures(f"all errors{columns}", rows, first_width=2.0)
        paragraph("These count cars that tumble too, so the worst on the ground can be less.", DIM)
        imgui.end_tooltip()
    imgui.pop_style_var()
    two_line_paragraph(*_advice(model, errors, ui.model_view.editor.is_shown))


def _advice(model: Model, errors: dict[str, ContactError] | None, is_editing: bool) -> tuple[str, Colour]:
    """Return the most useful thing to say about the model's fit, and its colour."""
    if is_editing:
        return "While you drag, Ctrl snaps, X, Y or Z keeps to an axis, and Esc cancels.", DIM
    if model.is_edited:
        return "Edited. A new fit replaces the edits.", DIM
    length = model.gabarites.box.size.max()
    fault = fault_of(errors["Pieces"], errors["Box"], errors["Hull"], length) if errors else None
    if fault and model.options.fit != OWN:
        return fault, ORANGE
    used = len(model.gabarites.pieces)
    asked = model.options.pieces or 1
    if used < asked:
        return f"It uses {used}: no fit of up to {asked} was truer. A larger number may be.", DIM
    return "Click a part to hide it, leave it out, or give it a piece. Tab edits the pieces.", DIM


def _draw_stance(ui: UiState, model: Model) -> None:
    """Draw the buttons that correct the model's up and forward axes, its unit and its length."""

    def correct(**values: Any) -> None:
        # The options are made when it runs, so that a bad number becomes a notice like any other.
        ui.board.due.append(lambda: refitting.refit(ui.bench, LoadOptions(**values).over))

    stance = model.stance
    options = model.options
    for name, direction in (("up", stance.up), ("forward", stance.forward)):
        caption(name.capitalize())
        if axis := choice(name, _AXES, nearest_axis(direction)):
            correct(**{name: axis})
    caption("Units")
    in_use = next((name for name, metres in METRES_IN.items() if metres == stance.metres_per_unit), None)
    if units := choice("units", tuple(METRES_IN), in_use):
        correct(units=units)
    caption("Length")
    _, length = imgui.input_double("##length", model.gabarites.box.size[2], format="%.3f m")
    if imgui.is_item_deactivated_after_edit():
        correct(length=length)
    if stance.assumed:
        paragraph(stance.assumed, DIM)
    is_corrected = any((options.up, options.forward, options.units, options.length))
    if is_corrected and button("Work them out from the shape", -1):
        guessed = partial(replace, up=None, forward=None, units=None, length=None)
        ui.board.due.append(partial(refitting.refit, ui.bench, guessed))


def _draw_parts(ui: UiState, model: Model) -> None:
    """List the parts. A click selects one, and its checkbox says whether it counts for the fit."""
    picker = ui.model_view.parts
    io = imgui.get_io()
    due = ui.board.due
    is_changed, ignores = imgui.checkbox("Leave out mirrors and aerials", bool(model.options.ignore_thin))
    if is_changed:
        due.append(partial(refitting.refit, ui.bench, LoadOptions(ignore_thin=ignores).over))
    numbers = map(island_number, model.options.exclude or ())
    left_out = Target(None, tuple(number for number in numbers if number is not None))
    if left_out.islands and button(f"Bring back {left_out.label}", -1):
        due.append(partial(refitting.set_left_out, ui.bench, model, [left_out], False))
    rows = matching(ui.filter_field("parts"), [part.name for part in model.parts])
    for index in rows_in_view(len(rows)):
        part = model.parts[rows[index]]
        count = f"{part.triangles:,}"
        if imgui.checkbox(f"##fitted {rows[index]}", not part.excluded)[0]:
            due.append(partial(refitting.toggle_part, ui.bench, model, part.name))
        tooltip("Whether the collider is fitted to it")
        imgui.same_line()
        label = f"{shortened(as_label(part.name), free_width())} ##{rows[index]}"
        target = Target(part.name)
        if imgui.selectable(label, target in picker.selected)[0]:
            due.append(partial(picker.select, target, adds=io.key_shift or io.key_ctrl))
        tooltip(f"{part.name}: {count} triangles")
