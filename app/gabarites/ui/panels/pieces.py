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
    with_new,
    with_piece,
)

_COLUMNS = 4


def draw_pieces(ui: UiState, model: Model) -> None:
    _list(ui, model)
    _actions(ui, model)
    _fields(ui, model)


def _list(ui: UiState, model: Model) -> None:
    view, width = ui.model_view, share_of_width(_COLUMNS)
    locks = view.locks(model)
    for row, piece in enumerate(model.gabarites.pieces):
        if row % _COLUMNS:
            imgui.same_line()
        name = kind_of(piece)
        if button(f"{f'[{name}]' if row in locks else name}##{row}", width, row == view.chosen(model)):
            view.piece = row


def _actions(ui: UiState, model: Model) -> None:
    bench, view, due = ui.bench, ui.model_view, ui.board.due
    locks, width = view.locks(model), share_of_width(3)

    def add() -> None:
        pieces = with_new(model.gabarites.pieces, model.gabarites.box.size, view.mirrored)
        refitting.change_pieces(bench, model, pieces)
        view.piece = len(pieces) - 1

    _, view.mirrored = imgui.checkbox("Mirrored", view.mirrored)
    imgui.same_line()
    if imgui.checkbox("Locked", view.chosen(model) in locks)[0]:
        view.toggle_lock(model, view.chosen(model))
    ui.board.grid(2, "duplicate", "delete")
    fit = partial(refitting.fit_unlocked, bench, model, locks)
    actions: dict[str, Callable[[], None]] = {
        "Add": add,
        "Polish": partial(fit, afresh=False),
        "Refit the rest": partial(fit, afresh=True),
    }
    for column, (label, run) in enumerate(actions.items()):
        if column:
            imgui.same_line()
        if button(label, width):
            due.append(run)


def _fields(ui: UiState, model: Model) -> None:
    view, pieces = ui.model_view, model.gabarites.pieces
    index = view.chosen(model)
    piece = pieces[index]

    def field(title: str, numbers: Floats, change: Callable[[Floats], Piece], speed: float = 0.005) -> None:
        def apply(entered: Floats) -> None:
            refitting.set_pieces(ui.bench, model, with_piece(pieces, index, change(entered), view.mirrored))

        ui.fields.draw(title, numbers, speed, "%.3f" if speed < 0.1 else "%.1f", apply, changes_layout=False)

    if (kind := choice("kind", tuple(KINDS), kind_of(piece))) and kind != kind_of(piece):
        changed = with_piece(pieces, index, KINDS[kind](piece), view.mirrored)
        ui.board.due.append(partial(refitting.change_pieces, ui.bench, model, changed))
    field("Centre", centre_of(piece), partial(centred_at, piece))
    field("Turn by", np.zeros(3), partial(turned_by, piece), 0.3)
    if isinstance(piece, Capsule):
        a, b, radius = piece
        field("End a", a, lambda end: Capsule(end, b, radius))
        field("End b", b, lambda end: Capsule(a, end, radius))
        field("Radius", np.array([radius]), lambda entered: Capsule(a, b, float(entered[0])))
    else:
        field("Size", size_of(piece), partial(sized, piece))
