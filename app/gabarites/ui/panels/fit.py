"""The controls that choose a fit: for the inspected model, for a scene's cars, or for the whole gallery."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TypeVar

from imgui_bundle import imgui

from gabarites.fitting.fit import MOST_PIECES, SHAPES
from gabarites.loading.options import OWN, LoadOptions, recommended
from gabarites.ui.controls.widgets import button, caption, choice, share_of_width, tooltip
from gabarites.ui.state import UiState
from gabarites.workbench.actions import refitting
from gabarites.workbench.state.fit_request import Change
from gabarites.workbench.state.modes import Mode

Value = TypeVar("Value")

_USUAL_TOLERANCE = 0.05  # metres
_TOLERANCES = 0.5, 100  # centimetres: the least and the most


def _shared_value(values: Iterable[Value]) -> Value | None:
    """Return the value that all of these have, or None if they differ or there are none."""
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def draw_fit_controls(ui: UiState) -> None:
    """Draw the fit, the shapes and the budget. A choice is lit if every model has it, or is about to."""
    bench = ui.bench
    is_fleet = bench.modes.current == Mode.GALLERY
    all_options = refitting.wanted_options(bench)
    if not all_options:
        return
    tolerance = bench.gallery.tolerance if is_fleet else None

    def refit(change: Change, tolerance: float | None = None) -> None:
        ui.board.due.append(partial(refitting.refit, bench, change, keep_edits=False, tolerance=tolerance))

    if not is_fleet and all(model.has_own_collider for model in refitting.models_to_refit(bench)):
        if button("Its own", share_of_width(2), all(options.fit == OWN for options in all_options)):
            refit(LoadOptions(fit=OWN).over)
        tooltip("The collider that the model brings")
        imgui.same_line()
    if button("Recommended", -1, not tolerance and all(each == recommended(each) for each in all_options)):
        refit(recommended)
    tooltip("A snug fit of up to 6 hulls")
    if not is_fleet and all(options.fit == OWN for options in all_options):  # it has no shapes or count
        return
    fit = choice("fit", refitting.USUAL_FITS, _shared_value(options.fit for options in all_options))
    if fit:
        refit(LoadOptions(fit=fit).over, tolerance)
    shapes_in_use = (options.fit and (options.shapes or "capsule") for options in all_options)
    shapes = choice("shapes", SHAPES, _shared_value(shapes_in_use))
    if shapes:
        refit(LoadOptions(shapes=shapes).over, tolerance)
    counts = [options.pieces or 1 for options in all_options]
    if is_fleet:
        caption("Budget")
        budget = choice("budget", ("pieces", "tolerance"), "tolerance" if tolerance else "pieces")
        if budget == "pieces" and tolerance:
            refit(partial(refitting.with_count, max(counts)))
        elif budget == "tolerance" and not tolerance:
            refit(refitting.searchable, _USUAL_TOLERANCE)
    if tolerance:
        _draw_tolerance(ui, tolerance)
    else:
        _draw_count(ui, counts)


def _draw_tolerance(ui: UiState, metres: float) -> None:
    imgui.set_next_item_width(-1)
    flags = imgui.SliderFlags_.always_clamp | imgui.SliderFlags_.logarithmic
    shown = ui.dragged_budget or 100 * metres
    _, cm = imgui.slider_float("##tolerance", shown, *_TOLERANCES, "within %.1f cm", flags)
    if imgui.is_item_deactivated_after_edit():
        entered = round(cm, 1) / 100
        ui.board.due.append(partial(refitting.refit, ui.bench, refitting.searchable, tolerance=entered))
    ui.dragged_budget = cm if imgui.is_item_active() else None
    tooltip("Each model gets the fewest pieces whose mean contact error is within this")


def _draw_count(ui: UiState, counts: Sequence[int]) -> None:
    count = round(ui.dragged_budget or max(counts))
    if ui.dragged_budget is None and min(counts) < count:
        style = f"{min(counts)} to %d pieces"
    else:
        style = "%d piece" if count == 1 else "%d pieces"
    for name in ("fewer", "more"):
        ui.board.button(name)
        imgui.same_line()
    imgui.set_next_item_width(-1)
    _, count = imgui.slider_int("##count", count, 1, MOST_PIECES, style)
    # The count is fitted when the slider is let go, not at each notch.
    ui.dragged_budget = count if imgui.is_item_active() else None
    if imgui.is_item_deactivated_after_edit():
        change = partial(refitting.with_count, count)
        ui.board.due.append(partial(refitting.refit, ui.bench, change, keep_edits=False))
