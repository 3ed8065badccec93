"""The entries that export models, which the File menu and two panels share."""

from collections.abc import Sequence
from functools import partial

from imgui_bundle import imgui

from gabarites.export.targets import FORMATS, TARGETS
from gabarites.ui.controls.widgets import menu_item
from gabarites.ui.export_form import engine_name
from gabarites.ui.state import UiState
from gabarites.workbench.state.gallery import Entry


def draw_target_items(ui: UiState, entries: Sequence[Entry]) -> None:
    """Draw a menu entry for each engine, which exports these models for it."""
    for target in TARGETS:
        if menu_item(engine_name(target)):
            ui.board.due.append(partial(ui.files.ask_to_export_for, target, list(entries)))


def draw_export_items(ui: UiState) -> None:
    """Draw the menu entries that export the inspected model: for an engine, or its pieces alone."""
    draw_target_items(ui, [entry for entry in ui.bench.entries if entry.model is ui.bench.model])
    imgui.separator()
    if imgui.begin_menu("The pieces alone"):
        for name, kind in FORMATS.items():
            if menu_item(name, kind.suffix):
                ui.board.due.append(partial(ui.files.ask_to_export, name))
        imgui.end_menu()
