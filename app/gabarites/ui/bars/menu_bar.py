"""The menu bar, and the menu that a right click opens in the scene."""

from functools import partial

from imgui_bundle import imgui

from gabarites.demos.catalogue import DEMOS
from gabarites.overlays.subjects import OVERLAYS
from gabarites.ui.controls.widgets import as_label, menu_item, shortened
from gabarites.ui.export_menu import draw_export_items
from gabarites.ui.state import UiState
from gabarites.wording import counted
from gabarites.workbench.opening import REPLAY
from gabarites.workbench.stage import Rewind
from gabarites.workbench.state.modes import Mode
from gabarites.workbench.state.recent import recent_paths

_LESSONS_AND_GAMES = "compare", "clamp", "traffic", "tank", "railway"
_WIDEST_NAME = 240  # points, for a recent file and again for its folder


def draw_menu_bar(ui: UiState, contacts: int) -> None:
    """Draw the menus, and beside a scene its numbers of subjects and collisions."""
    menus = {
        "File": _file_menu,
        "Edit": _edit_menu,
        "View": _view_menu,
        "Demos": _demos_menu,
        "Help": _help_menu,
    }
    imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(14, 7))
    if imgui.begin_main_menu_bar():
        for title, draw_items in menus.items():
            if imgui.begin_menu(title):
                draw_items(ui)
                imgui.end_menu()
        if ui.bench.is_ready and ui.bench.modes.shows_scene:
            counts = f"{counted(len(ui.bench.scene), 'object')}, {counted(contacts, 'collision')}"
            imgui.set_cursor_pos_x(imgui.get_window_width() - imgui.calc_text_size(counts).x - 18)
            imgui.text_disabled(counts)
        imgui.end_main_menu_bar()
    imgui.pop_style_var()


def _file_menu(ui: UiState) -> None:
    ui.board.menu_items("open", "open place")
    recent = recent_paths()
    if imgui.begin_menu("Open recent", bool(recent)):
        for row, path in enumerate(recent):
            name, folder = (shortened(as_label(each), _WIDEST_NAME) for each in (path.name, path.parent))
            if menu_item(f"{name} ##{row}", folder):
                ui.board.due.append(partial(ui.files.open, [path]))
        imgui.end_menu()
    ui.board.menu_items("add file", "-", "save", "save as")
    if ui.board.commands["save past"].is_enabled():
        ui.board.menu_items("save past")
    if imgui.begin_menu("Export", ui.bench.model is not None):
        draw_export_items(ui)
        imgui.end_menu()
    ui.board.menu_items("-", "page", "swept page", "screenshot", "clean screenshot", "-", "quit")


def _edit_menu(ui: UiState) -> None:
    ui.board.menu_items("undo", "redo", "-")
    if not ui.inspected:
        ui.board.menu_items("add", "add box", "duplicate", "delete", "static", "-", "select all")
    elif ui.model_view.editor.is_shown:
        ui.board.menu_items("edit pieces", "add piece", "duplicate", "delete", "level", "lock", "rename")
        ui.board.menu_items("-", "all pieces")
    else:
        ui.board.menu_items("edit pieces", "give piece", "make move", "-", "hide", "isolate", "show all", "-")
    ui.board.menu_items("deselect", "-", "next fit", "fewer", "more")


def _view_menu(ui: UiState) -> None:
    ui.board.menu_items("frame", "frame selected" if ui.inspected else "frame pair", "top", "side", "front")
    if ui.inspected:
        ui.board.menu_items("rear", "bottom", "3d", "four views", "-")
    else:
        ui.board.menu_items("3d", "flat", "-")
    if imgui.begin_menu("Show"):
        ui.board.menu_items(*OVERLAYS, "x-ray", "wireframe", "figures")
        imgui.end_menu()
    if imgui.begin_menu("Time"):
        ui.board.menu_items("pause", "step", "slow")
        if ui.bench.stage.mover.rewind is Rewind.SEEK:
            ui.board.menu_items("-", "previous encounter", "next encounter", "follow")
        imgui.end_menu()
    ui.board.menu_items("ruler", "previous", "next", "-")
    imgui.text_disabled(f"A frame takes {1000 * ui.frame_seconds:.0f} ms")


def _demos_menu(ui: UiState) -> None:
    _demo_items(ui, None, *(demo for demo in DEMOS if demo not in _LESSONS_AND_GAMES), REPLAY)
    if imgui.begin_menu("Lessons and games"):
        _demo_items(ui, *_LESSONS_AND_GAMES)
        imgui.end_menu()


def _demo_items(ui: UiState, *demos: str | None) -> None:
    request = ui.bench.stage.request
    for demo in demos:
        label = (demo or "dropped cars").capitalize()
        is_on = demo == request.demo and not request.scenery
        if menu_item(label, is_on=is_on, is_enabled=ui.bench.is_loaded):
            ui.board.due.append(partial(ui.files.restart, demo, request.seed))


def _help_menu(ui: UiState) -> None:
    ui.board.menu_items("help")


def draw_context_menu(ui: UiState) -> None:
    """Draw the menu for the selected subjects or for an empty spot, if a right click has opened it."""
    view = ui.scene_view
    if view.wants_menu:
        view.wants_menu = False
        imgui.open_popup("context")
    if imgui.begin_popup("context"):
        if ui.bench.selection.subject:
            ui.board.menu_items("frame pair", "page", Mode.MODEL, "duplicate", "static", "delete", "ruler")
        else:
            ui.board.menu_items("add", "add box", "select all", "frame", "ruler")
        imgui.end_popup()
    elif not ui.board.due:  # the chosen command still needs the spot
        view.menu_spot = None
