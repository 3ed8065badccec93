"""The gallery: a card for each model, and the side panel that goes with it."""

import math
from functools import partial

import numpy as np
from imgui_bundle import imgui

from gabarites.errors import plain
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.overlays.picture import AT_ORIGIN, Batch, Picture
from gabarites.overlays.sketch import ORANGE
from gabarites.render.camera import Camera, Rect
from gabarites.render.offscreen import still_of
from gabarites.ui.bars.menu_bar import target_items
from gabarites.ui.controls.widgets import DIM, button, figures, fixed_panel, ink, paragraph, rows_in_view
from gabarites.ui.state import UiState, matching
from gabarites.workbench.actions import browsing
from gabarites.workbench.state.gallery import Card, Entry
from gabarites.workbench.state.modes import Mode

_THUMBNAIL, _GAP, _LINES = (216, 132), 12, 3
_DRAWN_IN_FULL = 150_000  # triangles


def draw_gallery(ui: UiState, area: Rect) -> None:
    bench, in_view = ui.bench, []
    entries = [
        bench.entries[row] for row in matching(ui.filters["models"], [each.name for each in bench.entries])
    ]
    with fixed_panel("gallery", area, imgui.WindowFlags_.no_bring_to_front_on_focus):
        room = imgui.get_content_region_avail().x + _GAP
        columns = max(int(room // (0.9 * _THUMBNAIL[0] + _GAP)), 1)
        for row in rows_in_view(math.ceil(len(entries) / columns)):
            for column, entry in enumerate(entries[row * columns : (row + 1) * columns]):
                if column:
                    imgui.same_line(0, _GAP)
                _draw_card(ui, entry, room / columns - _GAP)
                in_view.append(entry)
    bench.gallery.fill(in_view)
    if card := next(
        (each.card for each in (*in_view, *bench.entries) if each.card and each.card.draw_jobs), None
    ):
        _draw_thumbnail(ui, card)


def _draw_thumbnail(ui: UiState, card: Card) -> None:
    jobs, card.draw_jobs = card.draw_jobs, ()
    camera = Camera(215, 18, rect=Rect(0, 0, *_THUMBNAIL))
    camera.frame(np.vstack([job.vertices[:: len(job.vertices) // 5000 + 1] for job in jobs]), 1.18)
    is_light = sum(len(job.faces) for job in jobs) < _DRAWN_IN_FULL
    picture = Picture([Batch(DrawnMesh(jobs), np.array([[*AT_ORIGIN, -1, -1, -1]]))])
    card.thumbnail = still_of(
        ui.renderer,
        picture,
        camera,
        imgui.get_io().display_framebuffer_scale.x,
        "still" if is_light else "moving",
    )


def _draw_card(ui: UiState, entry: Entry, width: float) -> None:
    card, line, point = entry.card, imgui.get_text_line_height() + 1, imgui.ImVec2
    (x, y), tall = imgui.get_cursor_screen_pos(), width * _THUMBNAIL[1] / _THUMBNAIL[0]
    if imgui.invisible_button(f"{id(entry)}", point(width, tall + _LINES * line + _GAP)):
        ui.board.due += (
            partial(browsing.show, ui.bench, entry),
            partial(setattr, ui.bench.modes, "current", Mode.MODEL),
        )
    canvas, corner = imgui.get_window_draw_list(), point(x + width, y + tall)
    if card and card.thumbnail:
        canvas.add_image_rounded(
            ui.panels.texture_of(card.thumbnail),
            point(x, y),
            corner,
            point(0, 0),
            point(1, 1),
            ink((1, 1, 1, 1)),
            5,
        )
    else:
        canvas.add_rect_filled(point(x, y), corner, imgui.get_color_u32(imgui.Col_.frame_bg), 5)
    if imgui.is_item_hovered() or (entry.model and entry.model is ui.bench.model):
        canvas.add_rect(point(x, y), corner, imgui.get_color_u32(imgui.Col_.check_mark), 5, thickness=2)
    lines = [(entry.name, (0.9, 0.92, 0.94))]
    if card and card.size is not None and card.error is not None:
        lines.append(("{2:.2f} × {0:.2f} × {1:.2f} m".format(*card.size), DIM))
        lines.append(
            (f"{100 * card.error:.1f} cm error with {card.pieces} piece{'s' * (card.pieces > 1)}", DIM)
        )
    elif card:
        lines.append(("Cannot be read", ORANGE))
    canvas.push_clip_rect(point(x, y), point(x + width, y + tall + 4 * line), True)
    for row, (text, colour) in enumerate(lines):
        canvas.add_text(point(x, y + tall + 3 + row * line), ink((*colour, 1)), plain(text))
    if card and card.warnings:
        text = f"{len(card.warnings)} warning{'s' * (len(card.warnings) > 1)}"
        canvas.add_rect_filled(
            point(x + 5, y + 5),
            point(x + 13 + imgui.calc_text_size(text).x, y + 7 + line),
            ink((0.07, 0.08, 0.1, 0.8)),
            3,
        )
        canvas.add_text(point(x + 9, y + 6), ink((*ORANGE, 1)), text)
    canvas.pop_clip_rect()
    if imgui.begin_item_tooltip():
        imgui.dummy(point(420, 0))
        paragraph(entry.path, DIM)
        for warning in card.warnings if card else ():
            paragraph(warning, ORANGE)
        imgui.end_tooltip()


def draw_gallery_panel(ui: UiState) -> None:
    entries = ui.bench.entries
    cards = [entry.card for entry in entries if entry.card]
    imgui.separator_text(f"{len(entries):,} model{'s' * (len(entries) != 1)}")
    ui.filtered("models", ())
    paragraph("Click one to look at it and fit it. Page Up and Page Down step through them.", DIM)
    if len(cards) < len(entries):
        imgui.progress_bar(len(cards) / len(entries), imgui.ImVec2(-1, 0), f"{len(cards)} read")
    unread = sum(card.size is None for card in cards)
    figures(
        "cards",
        [
            ("With warnings", f"{sum(bool(card.warnings) for card in cards) - unread}"),
            ("Not readable", f"{unread}"),
        ],
    )
    if button("Export all...", -1):
        imgui.open_popup("export all")
    if imgui.begin_popup("export all"):
        target_items(ui, entries)
        imgui.end_popup()
