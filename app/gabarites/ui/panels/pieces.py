"""The list of a model's pieces, and the fields of the chosen one."""

from collections.abc import Callable
from functools import partial

import numpy as np
from imgui_bundle import imgui

from gabarites.geometry.pieces import Capsule, Piece, kind_of
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, word_for
from gabarites.overlays.model import error_colours
from gabarites.ui.controls.widgets import (
    as_label,
    button,
    choice,
    free_width,
    share_of_width,
    shortened,
    tooltip,
)
from gabarites.ui.state import UiState
from gabarites.workbench.actions import refitting
from gabarites.workbench.actions.piece_edits import (
    KINDS,
    centre_of,
    centred_at,
    size_of,
    sized,
    turned_by,
    with_piece,
)

_COLUMNS = 4
_MOST_ROWS = 5  # of named pieces; more scroll
_FIGURE_GAP = 12  # points


def draw_pieces(ui: UiState, model: Model) -> None:
    """Draw the piece editor."""
    _draw_list(ui, model)
    _draw_actions(ui, model)
    _draw_fields(ui, model)


def _draw_list(ui: UiState, model: Model) -> None:
    """Draw a button for each piece, or a list if the pieces have names."""
    view = ui.model_view
    width = share_of_width(_COLUMNS)
    locks = view.locks(model)
    if any(model.given_names):
        _draw_named_list(ui, model, locks)
        return
    for index, piece in enumerate(model.gabarites.pieces):
        if index % _COLUMNS:
            imgui.same_line()
        label = f"[{kind_of(piece)}]" if index in locks else kind_of(piece)
        if button(f"{label}##{index}", width, index == view.chosen(model)):
            view.piece = index


def _draw_named_list(ui: UiState, model: Model, locks: set[int]) -> None:
    """Draw the pieces by name in a list that scrolls, each with how far it stands proud of the mesh."""
    view = ui.model_view
    names = model.piece_names
    faults = ui.bench.measurements.faults(model)
    height = (min(len(names), _MOST_ROWS) + 0.3) * imgui.get_text_line_height_with_spacing()
    imgui.begin_child("pieces", imgui.ImVec2(0, height))
    # The chosen row is grey, since a red figure cannot be read on the usual blue.
    imgui.push_style_color(imgui.Col_.header, imgui.get_style().color_(imgui.Col_.button))
    for index, name in enumerate(names):
        is_chosen = index == view.chosen(model)
        label = as_label(f"[{name}]" if index in locks else name)
        figure = f"{100 * faults.proud[index]:.0f} cm" if faults else ""
        room = free_width() - imgui.calc_text_size(figure).x - _FIGURE_GAP / 2
        is_clicked, _ = imgui.selectable(f"{shortened(label, room - _FIGURE_GAP)} ##{index}", is_chosen)
        tooltip(f"{name}: a {word_for(model.gabarites.pieces[index])}")
        if is_clicked:
            view.piece = index
        elif is_chosen and view.opens_editor:
            imgui.set_scroll_here_y()
        if faults:
            imgui.same_line(room)
            imgui.text_colored(imgui.ImVec4(*error_colours(model.gabarites, faults.proud)[index], 1), figure)
    imgui.pop_style_color()
    imgui.end_child()


def _draw_actions(ui: UiState, model: Model) -> None:
    """Draw the buttons that add, copy, lock and refit pieces."""
    view = ui.model_view
    locks = view.locks(model)
    width = share_of_width(3)
    _, view.mirrored = imgui.checkbox("Mirrored", view.mirrored)
    imgui.same_line()
    is_clicked, _ = imgui.checkbox("Locked", view.chosen(model) in locks)
    if is_clicked:
        view.toggle_lock(model, view.chosen(model))
    ui.board.grid(2, "duplicate", "delete")
    fit = partial(refitting.fit_unlocked, ui.bench, model, locks)
    actions: dict[str, Callable[[], None]] = {
        "Add": partial(view.add, model),
        "Polish": partial(fit, afresh=False),
        "Refit the rest": partial(fit, afresh=True),
    }
    for column, (label, run) in enumerate(actions.items()):
        if column:
            imgui.same_line()
        if button(label, width):
            ui.board.due.append(run)


def _draw_fields(ui: UiState, model: Model) -> None:
    """Draw the kind, the place and the size of the chosen piece, as fields that edit it."""
    view = ui.model_view
    pieces = model.gabarites.pieces
    index = view.chosen(model)
    piece = pieces[index]

    def field(title: str, numbers: Floats, change: Callable[[Floats], Piece], is_angle: bool = False) -> None:
        def apply(entered: Floats) -> None:
            refitting.set_pieces(ui.bench, model, with_piece(pieces, index, change(entered), view.mirrored))

        speed, style = (0.3, "%.1f") if is_angle else (0.005, "%.3f")
        ui.fields.draw(title, numbers, speed, style, apply, changes_layout=False)

    kind = choice("kind", tuple(KINDS), kind_of(piece))
    if kind and kind != kind_of(piece):
        changed = with_piece(pieces, index, KINDS[kind](piece), view.mirrored)
        ui.board.due.append(partial(refitting.change_pieces, ui.bench, model, changed))
    field("Centre", centre_of(piece), partial(centred_at, piece))
    field("Turn by", np.zeros(3), partial(turned_by, piece), is_angle=True)
    if isinstance(piece, Capsule):
        a, b, radius = piece
        field("End a", a, lambda end: Capsule(end, b, radius))
        field("End b", b, lambda end: Capsule(a, end, radius))
        field("Radius", np.array([radius]), lambda entered: Capsule(a, b, float(entered[0])))
    else:
        field("Size", size_of(piece), partial(sized, piece))
