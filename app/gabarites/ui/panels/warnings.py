"""What loading had to say of a model, each thing with a button that puts it right."""

from collections.abc import Sequence
from functools import partial

from imgui_bundle import imgui

from gabarites.loading.model import Model
from gabarites.loading.options import LoadOptions
from gabarites.loading.warnings import LoadWarning, Topic
from gabarites.overlays.sketch import ORANGE
from gabarites.ui.controls.widgets import (
    DIM,
    as_label,
    button,
    free_width,
    menu_item,
    paragraph,
    share_of_width,
    shortened,
    tooltip,
)
from gabarites.ui.state import UiState
from gabarites.workbench.actions import refitting
from gabarites.workbench.warnings import fixed, sentence_of, warnings_to_show

_WIDEST_NAME = 260  # points
_USUAL_LENGTHS = {
    "Motorbike": 2.2,
    "Car": 4.5,
    "Van": 5.4,
    "Lorry": 9.0,
    "Bus": 12.0,
    "Articulated lorry": 17.0,
}


def draw_warnings(ui: UiState, model: Model) -> None:
    """Draw all of a model's warnings and questions."""
    for index, warning in enumerate(warnings_to_show(model)):
        imgui.push_id(index)
        _draw_warning(ui, model, warning)
        imgui.pop_id()
    if model.options.only:
        _draw_vehicle_choice(ui, model, "Another vehicle of this file...")


def draw_first_question(ui: UiState, models: Sequence[Model]) -> None:
    """Ask about the first of these models whose collider, size, kind or hitch is in doubt, if any is."""
    for model in models:
        for warning in warnings_to_show(model):
            if warning.topic in (Topic.PACK, Topic.COLLIDER, Topic.SIZE, Topic.NO_VEHICLE, Topic.TRAILER):
                imgui.separator_text(shortened(as_label(model.path.name), free_width() - 20))
                _draw_warning(ui, model, warning)
                return


def _draw_warning(ui: UiState, model: Model, warning: LoadWarning) -> None:
    sentence = sentence_of(warning, model)
    if warning.topic is Topic.SIZE:
        _draw_size_question(ui, model, sentence)
    else:
        paragraph(sentence, DIM if warning.is_routine else ORANGE)
    if warning.topic is Topic.PACK:
        _draw_vehicle_choice(ui, model, "Choose a vehicle...")
    if warning.topic is Topic.NO_VEHICLE:
        _draw_size_question(ui, model, sentence)
        if button("Open it as a place", -1):
            ui.board.due.append(partial(ui.files.open_place, model.path))
    if warning.fix and button(warning.fix.label, -1):
        ui.board.due.append(partial(refitting.revise, ui.bench, [model], partial(fixed, warning.fix)))


def _draw_vehicle_choice(ui: UiState, model: Model, label: str) -> None:
    """Draw a button whose menu offers each vehicle of the model's file, if that is a pack."""
    vehicles = ui.bench.measurements.vehicles(model)
    if vehicles and button(label, -1):
        imgui.open_popup("vehicles")
    if not imgui.begin_popup("vehicles"):
        return
    if menu_item(f"All {len(vehicles)}, each as a model"):
        ui.board.due.append(partial(refitting.choose_all, ui.bench, model, vehicles))
    imgui.separator()
    for index, vehicle in enumerate(vehicles):
        name = shortened(as_label(vehicle.name), _WIDEST_NAME)
        is_chosen = model.options.only == (vehicle.only,)
        if menu_item(f"{name} ##{index}", f"{vehicle.triangles:,} triangles", is_chosen):
            ui.board.due.append(partial(refitting.choose, ui.bench, model, vehicle))
    imgui.end_popup()


def _draw_size_question(ui: UiState, model: Model, reason: str) -> None:
    """Ask whether the model's length is right. "No" opens a menu of likely lengths, and a field."""
    length_in_file = model.standing.length_in_file
    if length_in_file is None:
        return
    scale = model.stance.metres_per_unit

    def answer(options: LoadOptions) -> None:
        ui.board.due.append(partial(refitting.revise, ui.bench, [model], options.over))

    width = share_of_width(5)
    imgui.align_text_to_frame_padding()
    imgui.text_unformatted(f"Is it {model.gabarites.box.size[2]:.2f} m long?")
    tooltip(reason)
    imgui.same_line(0, 0)
    imgui.set_cursor_pos_x(
        imgui.get_cursor_pos_x() + free_width() - 2 * width - imgui.get_style().item_spacing.x
    )
    if button("Yes", width):
        # The length of the body alone, which is what the option sets.
        answer(LoadOptions(units="m") if scale == 1 else LoadOptions(length=length_in_file * scale))
    imgui.same_line()
    if button("No...", width):
        imgui.open_popup("lengths")
    if not imgui.begin_popup("lengths"):
        return
    if scale != 1 and menu_item("As in the file", f"{length_in_file:.3g} m"):
        answer(LoadOptions(units="m"))
    for kind, metres in _USUAL_LENGTHS.items():
        if menu_item(kind, f"{metres:g} m"):
            answer(LoadOptions(length=metres))
    imgui.set_next_item_width(-1)
    _, typed = imgui.input_double("##other", length_in_file * scale, format="%.2f m")
    if imgui.is_item_deactivated_after_edit():
        imgui.close_current_popup()
        answer(LoadOptions(length=typed))
    imgui.end_popup()
