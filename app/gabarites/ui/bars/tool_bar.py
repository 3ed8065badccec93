"""The bar over Model's views, and the menus that open among them."""

from functools import partial

from imgui_bundle import imgui

from gabarites.loading.model import Model
from gabarites.render.camera import Rect
from gabarites.ui.controls.widgets import as_label, button, fixed_panel, menu_item
from gabarites.ui.state import UiState
from gabarites.workbench.actions.piece_edits import new_pieces

TOOL_BAR_HEIGHT = 35  # points
_SWITCHES_WIDTH = 262  # of the buttons at its right
_MODEL_OVERLAYS = "pieces", "axes", "boxes", "error", "alone", "x-ray", "wireframe", "figures"
_NEW_PIECES = {
    "Box": ("box", False),
    "Capsule": ("capsule", False),
    "A box on each side": ("box", True),
    "A capsule on each side": ("capsule", True),
}


def draw_tool_bar(ui: UiState, model: Model, rect: Rect) -> None:
    """Draw the tools at the left of the bar, and the switches of the overlays at its right."""
    view = ui.model_view
    tools = ["edit pieces", *(("move", "turn piece", "size") if view.editor.is_shown else ()), "ruler"]
    with fixed_panel(
        "tools", rect, imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_scroll_with_mouse
    ):
        imgui.set_cursor_pos_y((rect.height - imgui.get_frame_height()) / 2)
        for name in tools:
            ui.board.button(name)
            imgui.same_line()
        if view.parts.hides_any:
            ui.board.button("show all")
            imgui.same_line()
        if imgui.get_cursor_pos_x() < rect.width - _SWITCHES_WIDTH:  # else they are only in the menu
            imgui.set_cursor_pos_x(rect.width - _SWITCHES_WIDTH)
            for name in ("pieces", "axes", "x-ray"):
                ui.board.button(name)
                imgui.same_line()
        if button("Show..."):
            imgui.open_popup("show")
        if imgui.begin_popup("show"):
            ui.board.menu_items(*_MODEL_OVERLAYS)
            imgui.end_popup()
        _draw_menus(ui, model)


def _draw_menus(ui: UiState, model: Model) -> None:
    """Draw the menu for what was right-clicked, or that of the pieces that can be added, if one is open."""
    view = ui.model_view
    if view.wanted_menu:
        imgui.open_popup(view.wanted_menu)
        view.wanted_menu = None
    if imgui.begin_popup("context"):
        if view.editor.is_shown:
            ui.board.menu_items("add piece", "duplicate", "delete", "-", "level", "lock", "rename")
        else:
            fitting = "bring back" if view.parts.is_left_out(model) else "leave out"
            ui.board.menu_items("give piece", "make move", fitting, "-", "hide", "isolate", "show all")
        ui.board.menu_items("-", "frame selected", "edit pieces")
        imgui.end_popup()
    if imgui.begin_popup("add"):
        if view.pointed_part and menu_item(f"A box round {as_label(view.pointed_part.label)}"):
            ui.board.due.append(partial(view.give_pointed_part_a_piece, model))
        for label, (kind, is_pair) in _NEW_PIECES.items():
            if menu_item(label):
                ui.board.due.append(
                    partial(view.editor.add, model, new_pieces(kind, model.gabarites.box, is_pair))
                )
        imgui.end_popup()
