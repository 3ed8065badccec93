"""The list of a model's pieces, and the fields of the chosen one."""

from collections.abc import Callable
from functools import partial

import numpy as np
from imgui_bundle import imgui

from gabarites.geometry.pieces import Capsule, Piece, kind_of
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.ui.controls.widgets import button, choice, share_of_width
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


def draw_pieces(ui: UiState, model: Model) -> None:
    """Draw the piece editor."""
    _draw_list(ui, model)
    _draw_actions(ui, model)
    _draw_fields(ui, model)


def _draw_list(ui: UiState, model: Model) -> None:
    view = ui.model_view
    width = share_of_width(_COLUMNS)
    locks = view.locks(model)
    for index, piece in enumerate(model.gabarites.pieces):
        if index % _COLUMNS:
            imgui.same_line()
        label = f"[{kind_of(piece)}]" if index in locks else kind_of(piece)
        if button(f"{label}##{index}", width, index == view.chosen(model)):
            view.piece = index


def _draw_actions(ui: UiState, model: Model) -> None:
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
