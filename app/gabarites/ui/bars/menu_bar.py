"""The menu bar above the view, the time bar below it, and the notices over it."""

import time
from collections.abc import Sequence
from functools import partial

from imgui_bundle import imgui

from gabarites.demos.catalogue import DEMOS
from gabarites.errors import plain
from gabarites.export.formats import FORMATS
from gabarites.export.targets import TARGETS
from gabarites.overlays.sketch import ORANGE
from gabarites.render.camera import Rect
from gabarites.ui.controls.widgets import DIM, as_label, fixed_panel, paragraph
from gabarites.ui.state import UiState
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notice
from gabarites.workbench.state.gallery import Entry
from gabarites.workbench.state.modes import Mode
from gabarites.workbench.state.recent import recent_paths
from gabarites.workbench.time.playback import STEP

_NOTICES = {
    "info": (4, None),
    "advice": (15, None),
    "warning": (12, ORANGE),
    "error": (20, (1.0, 0.5, 0.4)),
}  # seconds, colour
_MOST_NOTICES = 3
_ENGINE_NAMES = {"mujoco": "MuJoCo", "ros": "ROS", "usd": "USD"}
_MENUS = {
    "Edit": "undo, redo, add, add box, duplicate, delete, pin, select all, deselect, next fit, fewer, more",
    "View": "frame, frame pair, top, side, front, 3d, flat, previous, next, ruler, x-ray, wireframe",
}


def target_items(ui: UiState, entries: Sequence[Entry]) -> None:
    for target in TARGETS:
        if imgui.menu_item(_ENGINE_NAMES.get(target, target.capitalize()), "", False)[0]:
            ui.board.due.append(partial(ui.files.ask_to_export_for, target, list(entries)))


def export_items(ui: UiState) -> None:
    target_items(ui, [entry for entry in ui.bench.entries if entry.model is ui.bench.model])
    imgui.separator()
    if imgui.begin_menu("The pieces alone"):
        for name, kind in FORMATS.items():
            if imgui.menu_item(name, kind.suffix, False)[0]:
                ui.board.due.append(partial(ui.files.ask_to_export, name))
        imgui.end_menu()


def draw_menu_bar(ui: UiState, contacts: int, frame_seconds: float) -> None:
    bench, board = ui.bench, ui.board
    imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(14, 7))
    if imgui.begin_main_menu_bar():
        if imgui.begin_menu("File"):
            _file_items(ui)
            imgui.end_menu()
        for title, names in _MENUS.items():
            if imgui.begin_menu(title):
                board.menu_items(*names.split(", "))
                imgui.end_menu()
        if imgui.begin_menu("Demos", bench.is_loaded):
            for demo in (None, *DEMOS):
                if imgui.menu_item(
                    (demo or "dropped cars").capitalize(), "", demo == bench.stage.request.demo
                )[0]:
                    board.due.append(partial(ui.files.restart, demo, bench.stage.request.seed))
            imgui.end_menu()
        if imgui.begin_menu("Help"):
            board.menu_items("help")
            imgui.end_menu()
        found = f"{contacts:,}" if bench.is_ready else "-"
        counts = f"Subjects {len(bench.scene):,}     Collisions {found}"
        counts += f"     Frame {1000 * frame_seconds:.0f} ms"
        imgui.set_cursor_pos_x(imgui.get_window_width() - imgui.calc_text_size(counts).x - 18)
        imgui.text_disabled(counts)
        imgui.end_main_menu_bar()
    imgui.pop_style_var()


def _file_items(ui: UiState) -> None:
    ui.board.menu_items("open")
    if imgui.begin_menu("Open recent", bool(recent := recent_paths())):
        for path in recent:
            if imgui.menu_item(
                f"{as_label(path.name)} ##{as_label(path)}", as_label(path.parent)[-40:], False
            )[0]:
                ui.board.due.append(partial(ui.files.open, [path]))
        imgui.end_menu()
    ui.board.menu_items("add file", "save", "save as")
    if imgui.begin_menu("Export", ui.bench.model is not None):
        export_items(ui)
        imgui.end_menu()
    ui.board.menu_items("page", "screenshot", "clean screenshot", "quit")


def draw_context_menu(ui: UiState) -> None:
    view = ui.scene_view
    if view.wants_menu:
        view.wants_menu = False
        imgui.open_popup("context")
    if imgui.begin_popup("context"):
        on_selection = "frame pair", "page", Mode.MODEL, "duplicate", "pin", "delete"
        ui.board.menu_items(
            *on_selection if ui.bench.selection.subject else ("add", "add box", "select all", "frame"),
            "ruler",
        )
        imgui.end_popup()
    elif not ui.board.due:
        view.menu_spot = None


def draw_time_bar(ui: UiState, rect: Rect) -> None:
    playback = ui.bench.playback
    with fixed_panel("time", rect, imgui.WindowFlags_.no_scrollbar):
        for name in ("drop", "resolve", "exact", "pause", "step", "slow"):
            ui.board.button(name)
            imgui.same_line()
        moments, shown = playback.timeline.moments, playback.timeline.shown
        last = max(len(moments) - 1, 0)
        at = last if shown is None else shown
        text = (
            "drag to wind back" if at == last else f"{(moments[at].step - moments[last].step) * STEP:.2f} s"
        )
        imgui.set_next_item_width(-1)
        imgui.begin_disabled(not last)
        flags = imgui.SliderFlags_.no_input | imgui.SliderFlags_.no_round_to_format
        changed, share = imgui.slider_float("##time", at / last if last else 1, 0, 1, text, flags)
        imgui.end_disabled()
        if changed:
            ui.board.due.append(partial(playback.wind_to, round(share * last)))


def fresh_notices(bench: Workbench) -> list[Notice]:
    return [
        each for each in list(bench.notices.recent) if time.monotonic() - each.time < _NOTICES[each.level][0]
    ]


def draw_notices(ui: UiState, view: Rect) -> None:
    now, bench = time.monotonic(), ui.bench
    lines = list(dict.fromkeys((each.text, _NOTICES[each.level][1]) for each in fresh_notices(bench)))
    if len(lines) > _MOST_NOTICES:
        lines = [(f"and {len(lines) - _MOST_NOTICES} more", DIM), *lines[-_MOST_NOTICES:]]
    progress = bench.readiness.progress if bench.readiness else None
    if bench.tasks.label:
        lines.append((bench.tasks.label + "." * (1 + int(3 * now) % 3), None))
    if progress is not None:
        lines.append(
            (f"Compiling {'the rest' if bench.is_ready else 'collisions'} for this processor, once.", DIM)
        )
    if not lines:
        return
    width = min(
        max(imgui.calc_text_size(plain(text).rstrip(".") + "...").x for text, _ in lines) + 30,
        view.width - 24,
        620,
    )
    corner, pivot = imgui.ImVec2(view.x + view.width - 12, view.y + view.height - 12), imgui.ImVec2(1, 1)
    if not bench.is_loaded:
        corner, pivot = (
            imgui.ImVec2(view.x + view.width / 2, view.y + view.height / 2),
            imgui.ImVec2(0.5, 0.5),
        )
    imgui.set_next_window_pos(corner, pivot=pivot)
    imgui.set_next_window_size(imgui.ImVec2(width, 0))
    flags = imgui.WindowFlags_
    imgui.begin("notices", flags=flags.no_decoration | flags.no_inputs | flags.no_focus_on_appearing)
    for text, colour in lines:
        paragraph(text, colour)
    if progress is not None:
        imgui.progress_bar(progress, imgui.ImVec2(-1, 5), "")
    imgui.end()
