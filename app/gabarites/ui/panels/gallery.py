"""The gallery: a card for each model, and the side panel that goes with it."""

import math
from functools import partial

import numpy as np
from imgui_bundle import imgui

from gabarites.errors import plain
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.overlays.model import sketch_pieces
from gabarites.overlays.picture import LONE_INSTANCE, Batch, Picture
from gabarites.overlays.sketch import INK, ORANGE, Colour
from gabarites.render.camera import Camera, Rect
from gabarites.render.framing import extreme_points
from gabarites.render.offscreen import still_of
from gabarites.render.renderer import Pace
from gabarites.ui.controls.widgets import (
    DIM,
    TEXT,
    button,
    caption,
    choice,
    figures,
    fixed_panel,
    free_width,
    ink,
    paragraph,
    rows_in_view,
    shortened,
)
from gabarites.ui.export_menu import draw_target_items
from gabarites.ui.panels.fit import draw_fit_controls
from gabarites.ui.state import UiState, matching
from gabarites.wording import counted
from gabarites.workbench.actions import browsing
from gabarites.workbench.state.gallery import Card, Entry
from gabarites.workbench.state.modes import Mode

_THUMBNAIL_WIDTH, _THUMBNAIL_HEIGHT = 216, 132  # points
_NARROWEST_CARD = 0.9 * _THUMBNAIL_WIDTH
_GAP = 12
_ROUNDING = 5
_LINES = 3  # of text under a thumbnail
_DRAWN_IN_FULL = 150_000  # triangles: a heavier model's thumbnail is drawn quickly
_FRAMED_VERTICES = 5000  # of each draw job, which are enough to aim the camera by


def draw_gallery(ui: UiState, area: Rect) -> None:
    """Draw the cards that are in view, and bring one more card or thumbnail on."""
    bench = ui.bench
    entries = _listed_entries(ui)
    in_view = []
    with fixed_panel("gallery", area, imgui.WindowFlags_.no_bring_to_front_on_focus):
        room = free_width() + _GAP
        columns = max(int(room // (_NARROWEST_CARD + _GAP)), 1)
        for row in rows_in_view(math.ceil(len(entries) / columns)):
            for column, entry in enumerate(entries[row * columns : (row + 1) * columns]):
                if column:
                    imgui.same_line(0, _GAP)
                _draw_card(ui, entry, room / columns - _GAP)
                in_view.append(entry)
    bench.gallery.fill(in_view)
    for entry in (*in_view, *bench.entries):
        if entry.card and entry.card.draw_jobs:
            _render_thumbnail(ui, entry.card)
            break


def _listed_entries(ui: UiState) -> list[Entry]:
    """Return the entries that pass the filter, in the chosen order."""
    entries = ui.bench.entries
    listed = [entries[row] for row in matching(ui.filters["models"], [each.name for each in entries])]
    if ui.sorts_by_error:
        listed.sort(key=lambda entry: entry.card.error if entry.card else -1, reverse=True)
    return listed


def _render_thumbnail(ui: UiState, card: Card) -> None:
    """Give the card its picture of the model in its collider, and let the mesh go."""
    jobs = card.draw_jobs
    card.draw_jobs = ()
    assert card.gabarites

    camera = Camera(yaw=215, pitch=18, rect=Rect(0, 0, _THUMBNAIL_WIDTH, _THUMBNAIL_HEIGHT))
    points = [job.vertices[:: len(job.vertices) // _FRAMED_VERTICES + 1] for job in jobs]
    points.append(extreme_points(card.gabarites.pieces, camera.axes[:2]))
    camera.frame(np.vstack(points), margin=1.12)
    picture = Picture([Batch(DrawnMesh(jobs), np.array([LONE_INSTANCE]))])
    sketch_pieces(picture.sketch, card.gabarites)
    pace: Pace = "still" if sum(len(job.faces) for job in jobs) < _DRAWN_IN_FULL else "moving"
    card.thumbnail = still_of(ui.renderer, picture, camera, imgui.get_io().display_framebuffer_scale.x, pace)


def _draw_card(ui: UiState, entry: Entry, width: float) -> None:
    """Draw one model's thumbnail, its lines of text, and its badge of warnings. A click inspects it."""
    card = entry.card
    x, y = imgui.get_cursor_screen_pos()
    height = width * _THUMBNAIL_HEIGHT / _THUMBNAIL_WIDTH
    line = imgui.get_text_line_height() + 1
    if imgui.invisible_button(f"{id(entry)}", imgui.ImVec2(width, height + _LINES * line + _GAP)):
        ui.board.due.append(partial(browsing.show, ui.bench, entry))
        ui.board.due.append(ui.board.commands[Mode.MODEL].run)

    canvas = imgui.get_window_draw_list()
    corners = imgui.ImVec2(x, y), imgui.ImVec2(x + width, y + height)
    if card and card.thumbnail:
        whole = imgui.ImVec2(0, 0), imgui.ImVec2(1, 1)
        texture = ui.panels.texture_of(card.thumbnail)
        canvas.add_image_rounded(texture, *corners, *whole, ink((1, 1, 1, 1)), _ROUNDING)
    else:
        canvas.add_rect_filled(*corners, imgui.get_color_u32(imgui.Col_.frame_bg), _ROUNDING)
    if imgui.is_item_hovered() or (entry.model and entry.model is ui.bench.model):
        canvas.add_rect(*corners, imgui.get_color_u32(imgui.Col_.check_mark), _ROUNDING, thickness=2)
    for row, (text, colour) in enumerate(_lines_of(entry, ui.bench.gallery.tolerance)):
        canvas.add_text(
            imgui.ImVec2(x, y + height + 3 + row * line), ink((*colour, 1)), shortened(text, width)
        )
    if card and card.problems:
        badge = counted(card.problems, "warning")
        far_corner = imgui.ImVec2(x + 13 + imgui.calc_text_size(badge).x, y + 7 + line)
        canvas.add_rect_filled(imgui.ImVec2(x + 5, y + 5), far_corner, ink((*INK, 0.8)), 3)
        canvas.add_text(imgui.ImVec2(x + 9, y + 6), ink((*ORANGE, 1)), badge)

    if imgui.begin_item_tooltip():
        imgui.dummy(imgui.ImVec2(420, 0))
        paragraph(entry.path)
        for warning in card.warnings if card else ():
            paragraph(warning.without_advice, DIM if warning.is_routine else ORANGE)
        imgui.end_tooltip()


def _lines_of(entry: Entry, tolerance: float | None) -> list[tuple[str, Colour]]:
    """Return the lines of text under a card's thumbnail, with their colours. A missed tolerance is marked."""
    lines = [(plain(entry.name), TEXT)]
    card = entry.card
    if card is None:
        return lines
    if card.gabarites is None:
        return [*lines, ("Cannot be read", ORANGE)]
    width, height, length = card.gabarites.box.size
    size = f"{length:.2f} × {width:.2f} × {height:.2f} m"
    lines.append((f"{size}, a guess" if card.size_is_guessed else size, DIM))
    error = f"{100 * card.error:.1f} cm error with {counted(len(card.gabarites.pieces), 'piece')}"
    lines.append((error, ORANGE if tolerance and card.error > tolerance else DIM))
    return lines


def draw_gallery_panel(ui: UiState) -> None:
    """Draw the gallery's filter, order and totals, and what can be done to all its models."""
    entries = ui.bench.entries
    imgui.separator_text(counted(len(entries), "model"))
    paragraph("Click one to look at it and fit it. Page Up and Page Down step through them.", DIM)
    ui.filter_field("models")
    caption("Sort by")
    order = choice("order", ("name", "error"), "error" if ui.sorts_by_error else "name")
    if order:
        ui.sorts_by_error = order == "error"

    imgui.separator_text("Fit of every model")
    draw_fit_controls(ui)
    if any(entry.card and entry.card.gabarites and not entry.card.options for entry in entries):
        paragraph("Models whose pieces you edited keep them.", DIM)
    imgui.spacing()
    if button("Export all...", -1):
        imgui.open_popup("export all")
    if imgui.begin_popup("export all"):
        draw_target_items(ui, entries)
        imgui.end_popup()

    done = sum(entry.card is not None and not entry.is_stale for entry in entries)
    if done < len(entries):
        imgui.progress_bar(done / len(entries), imgui.ImVec2(-1, 0), f"{done} of {len(entries)}")
    cards = [entry.card for entry in entries if entry.card]
    totals = {
        "With warnings": sum(bool(card.gabarites and card.problems) for card in cards),
        "With a guessed size": sum(card.size_is_guessed for card in cards),
        "Not readable": sum(card.gabarites is None for card in cards),
    }
    if any(totals.values()):
        figures("cards", [(title, f"{count:,}") for title, count in totals.items() if count], 3)
