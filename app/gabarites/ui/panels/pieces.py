"""The list of a model's pieces, and the fields of the selected one."""

from collections.abc import Callable
from functools import partial

import numpy as np
from imgui_bundle import imgui

from gabarites.errors import plain
from gabarites.geometry.pieces import Capsule, Hull, Piece, kind_of
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, piece_colour, word_for
from gabarites.overlays.sketch import INK, ORANGE, Colour
from gabarites.scene.audit import place_in_words
from gabarites.ui.controls.widgets import (
    DIM,
    as_label,
    button,
    caption,
    choice,
    free_width,
    ink,
    paragraph,
    share_of_width,
    shortened,
    tooltip,
)
from gabarites.ui.state import UiState
from gabarites.workbench.actions import piece_edits, refitting

_LEAST_ROWS = 4  # that the list has room for
_MOST_ROWS = 13  # more scroll
_BELOW_THE_LIST = 380  # points that the panel needs
_SWATCH_WIDTH = 24
_LOCK_WIDTH = 50
_FIGURE_WIDTH = 52
_NOTICEABLE = 0.022  # of a model's length, by which a piece is too big: 10 cm on a car


def draw_pieces(ui: UiState, model: Model) -> None:
    """Draw the piece editor."""
    _draw_list(ui, model)
    _draw_actions(ui, model)
    selected = ui.model_view.editor.selected(model)
    if selected:
        _draw_name(ui, model, selected[-1])
        _draw_fields(ui, model, selected[-1])
    else:
        paragraph("Click a piece to edit it. Shift+click adds another.", DIM)


def _draw_list(ui: UiState, model: Model) -> None:
    """Draw a row for each piece: its number in its colour, its name, its place or excess, and its lock."""
    editor = ui.model_view.editor
    selected = editor.selected(model)
    faults = ui.bench.measurements.faults(model)
    line = imgui.get_text_line_height_with_spacing()
    room = np.clip((imgui.get_content_region_avail().y - _BELOW_THE_LIST) // line, _LEAST_ROWS, _MOST_ROWS)
    count = len(model.gabarites.pieces)
    imgui.begin_child(
        "pieces", imgui.ImVec2(0, line * (room + 0.5 if count > room else max(count, _LEAST_ROWS)))
    )
    io = imgui.get_io()
    name_width = free_width() - _SWATCH_WIDTH - _LOCK_WIDTH - 2 * imgui.get_style().item_spacing.x
    for row, (piece, given) in enumerate(zip(model.gabarites.pieces, model.given_names)):
        imgui.push_id(row)
        _draw_number(row)
        imgui.same_line()
        width = name_width - (_FIGURE_WIDTH if faults else 0)
        label = shortened(as_label(given or word_for(piece)), width)
        if imgui.selectable(f"{label} ##name", row in selected, size=imgui.ImVec2(name_width, 0))[0]:
            ui.board.due.append(partial(editor.select, row, adds=io.key_shift or io.key_ctrl))
        if imgui.is_item_hovered() and imgui.is_mouse_double_clicked(0):
            editor.wants_name = True
        if editor.scrolls_to_selection and [row] == selected[-1:] and not imgui.is_item_visible():
            imgui.set_scroll_here_y()
        place = place_in_words(model, piece_edits.frame_of(piece).center)
        about = f"A {word_for(piece)} {place}"
        if faults:
            figure = f"{100 * faults.proud[row]:.0f} cm"
            about += f", which stands up to {figure} clear of the mesh"
            is_noticeable = faults.proud[row] > _NOTICEABLE * model.gabarites.box.size.max()
            _draw_aside(figure, ORANGE if is_noticeable else DIM)
        elif not given:
            _draw_aside(place.partition(" the ")[2], DIM)
        tooltip(about)
        imgui.same_line()
        _draw_lock(ui, model, row)
        imgui.pop_id()
    editor.scrolls_to_selection = False
    imgui.end_child()


def _draw_aside(text: str, colour: Colour) -> None:
    """Write at the right end of the row that was just drawn."""
    x = imgui.get_item_rect_max().x - imgui.calc_text_size(text).x - 4
    corner = imgui.ImVec2(x, imgui.get_item_rect_min().y + 2)
    imgui.get_window_draw_list().add_text(corner, ink((*colour, 1)), text)


def _draw_number(row: int) -> None:
    """Draw a piece's number on a swatch of its colour."""
    x, y = imgui.get_cursor_screen_pos()
    imgui.dummy(imgui.ImVec2(_SWATCH_WIDTH, imgui.get_text_line_height()))
    canvas = imgui.get_window_draw_list()
    canvas.add_rect_filled(imgui.ImVec2(x, y), imgui.get_item_rect_max(), ink((*piece_colour(row), 1)), 3)
    indent = (_SWATCH_WIDTH - imgui.calc_text_size(str(row)).x) / 2
    canvas.add_text(imgui.ImVec2(x + indent, y), ink((*INK, 1)), str(row))


def _draw_lock(ui: UiState, model: Model, row: int) -> None:
    view = ui.model_view
    is_locked = row in model.locks
    imgui.push_style_var(imgui.StyleVar_.frame_padding, imgui.ImVec2(0, 0))
    imgui.push_style_color(imgui.Col_.text, imgui.ImVec4(1, 1, 1, 1 if is_locked else 0.4))
    if button("locked" if is_locked else "lock", _LOCK_WIDTH, is_locked):
        ui.board.due.append(partial(view.editor.toggle_lock, model, [row], view.mirrored))
    imgui.pop_style_color()
    imgui.pop_style_var()
    tooltip("Polish and Refit the rest leave a locked piece alone. You can still edit it")


def _draw_actions(ui: UiState, model: Model) -> None:
    """Draw the buttons that add, copy, level, lock and refit pieces."""
    view = ui.model_view
    width = share_of_width(2)
    ui.board.grid(2, "add piece", "duplicate", "level", "delete")
    for label, afresh, tip in (
        ("Polish", False, "Move the pieces that are not locked to the nearest snug fit"),
        ("Refit the rest", True, "Replace the pieces that are not locked by as many new ones"),
    ):
        if button(label, width):
            ui.board.due.append(partial(refitting.fit_unlocked, ui.bench, model, afresh))
        tooltip(tip)
        imgui.same_line()
    imgui.new_line()
    _, view.mirrored = imgui.checkbox("Mirror edits left and right", view.mirrored)


def _draw_name(ui: UiState, model: Model, row: int) -> None:
    editor = ui.model_view.editor
    imgui.separator()
    caption("Name")
    if editor.wants_name and not imgui.is_mouse_down(0) and not ui.board.due:
        imgui.set_keyboard_focus_here()
        editor.wants_name = False
    imgui.push_id(row)
    hint = as_label(model.piece_names[row])
    flags = imgui.InputTextFlags_.auto_select_all
    is_changed, typed = imgui.input_text_with_hint("##Name", hint, model.given_names[row], flags)
    if is_changed:
        ui.typed_name = typed
    if imgui.is_item_deactivated_after_edit():
        ui.board.due.append(partial(editor.rename, model, row, plain(ui.typed_name.strip())))
    imgui.pop_id()


def _draw_fields(ui: UiState, model: Model, row: int) -> None:
    """Draw the kind, the place, the angles and the size of a piece, as fields that edit it."""
    view = ui.model_view
    pieces = view.editor.pieces(model)
    piece = pieces[row]
    centre, _, size = piece_edits.frame_of(piece)

    def field(title: str, numbers: Floats, change: Callable[[Piece, Floats], Piece]) -> None:
        def apply(entered: Floats) -> None:
            changed = piece_edits.with_changes(pieces, {row: change(piece, entered)}, view.mirrored)
            refitting.set_pieces(ui.bench, model, model.with_pieces(changed))

        speed, style = (0.3, "%.1f°") if title == "Angles" else (0.005, "%.3f")
        ui.fields.draw(title, numbers, speed, style, apply, changes_layout=False)

    kind = choice("kind", tuple(piece_edits.KINDS), kind_of(piece))
    if kind and kind != kind_of(piece):
        ui.board.due.append(partial(view.editor.change, model, piece_edits.KINDS[kind], view.mirrored))
    field("Centre", centre, piece_edits.centred_at)
    if not isinstance(piece, Hull):  # which has no axes of its own
        field("Angles", piece_edits.angles_of(piece), piece_edits.at_angles)
    if isinstance(piece, Capsule):
        field(
            "Segment", size[2:] - size[:1], lambda _, run: piece_edits.sized(piece, size[0] + run * (0, 0, 1))
        )
        field("Radius", size[:1] / 2, lambda _, radius: piece_edits.sized(piece, size + 2 * radius - size[0]))
    else:
        field("Size", size, piece_edits.sized)
