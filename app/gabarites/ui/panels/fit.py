"""The controls that choose a fit: for the inspected model, or in a scene for all its cars."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from imgui_bundle import imgui

from gabarites.fitting.fit import MOST_PIECES, SHAPES
from gabarites.loading.options import OWN, LoadOptions, recommended
from gabarites.ui.controls.widgets import button, choice, share_of_width, tooltip
from gabarites.ui.state import UiState
from gabarites.workbench.actions import refitting

Value = TypeVar("Value")


def shared_value(values: Iterable[Value]) -> Value | None:
    """Return the value that all of these have, or None if they differ or there are none."""
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def draw_fit_controls(ui: UiState) -> None:
    """Draw the fit, the shapes and the number of pieces. A choice is lit only if every model has it."""
    models = refitting.models_to_refit(ui.bench)
    # Edited pieces are no longer any fit's.
    all_options = [LoadOptions() if model.is_edited else model.options for model in models]

    def refit(change: Callable[[LoadOptions], LoadOptions], keep_edits: bool = False) -> None:
        ui.board.due.append(partial(refitting.refit, ui.bench, change, keep_edits))

    if all(model.has_own_collider for model in models):
        if button("Its own", share_of_width(2), all(options.fit == OWN for options in all_options)):
            refit(LoadOptions(fit=OWN).over)
        tooltip("The collider that the model brings")
        imgui.same_line()
    if button("Recommended", -1, all(options == recommended(options) for options in all_options)):
        refit(recommended)
    tooltip("A snug fit of up to 8 boxes and capsules")
    if all(model.options.fit == OWN for model in models):  # it has no shapes or count to choose
        return
    fit = choice("fit", refitting.USUAL_FITS, shared_value(options.fit for options in all_options))
    if fit:
        refit(LoadOptions(fit=fit).over)
    shapes_in_use = (options.fit and (options.shapes or "capsule") for options in all_options)
    shapes = choice("shapes", SHAPES, shared_value(shapes_in_use))
    if shapes:
        refit(LoadOptions(shapes=shapes).over)

    counts = [model.options.pieces or 1 for model in models]
    count = ui.dragged_count or max(counts)
    if ui.dragged_count is None and min(counts) < count:
        style = f"{min(counts)} to %d pieces"
    else:
        style = "%d piece" if count == 1 else "%d pieces"
    for name in ("fewer", "more"):
        ui.board.button(name)
        imgui.same_line()
    imgui.set_next_item_width(-1)
    _, count = imgui.slider_int("##count", count, 1, MOST_PIECES, style)
    # The count is fitted when the slider is let go, not at each notch.
    ui.dragged_count = count if imgui.is_item_active() else None
    if imgui.is_item_deactivated_after_edit():
        refit(partial(refitting.with_count, count), keep_edits=True)
