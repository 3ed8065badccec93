"""The modal questions: which file, and what to do with unsaved work.

ImGui's bundled file dialogs need either its own GL backend or a desktop helper such as zenity.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from imgui_bundle import imgui

from gabarites.ui.controls.widgets import DIM, as_label, button, paragraph

_MOST_LISTED = 2000


def begin_modal(title: str, width: float) -> bool:
    screen = imgui.get_io().display_size
    if not imgui.is_popup_open(title):
        imgui.open_popup(title)
    imgui.set_next_window_pos(imgui.ImVec2(screen.x / 2, screen.y / 2), pivot=imgui.ImVec2(0.5, 0.5))
    imgui.set_next_window_size(imgui.ImVec2(min(width, screen.x - 20), 0))
    return imgui.begin_popup_modal(title, flags=imgui.WindowFlags_.no_resize | imgui.WindowFlags_.no_move)[0]


def end_modal(is_done: bool) -> None:
    if is_done:
        imgui.close_current_popup()
    imgui.end_popup()


@dataclass
class Question:
    """Each answer is a label, its key, and what it does. Escape cancels."""

    title: str
    text: str
    answers: Sequence[tuple[str, imgui.Key, Callable[[], None]]]

    def draw(self) -> Callable[[], None] | None:
        """Gives what to do, once it is answered."""
        if not begin_modal(self.title, 470):
            return None
        paragraph(self.text)
        imgui.spacing()
        chosen = None
        for label, key, action in (*self.answers, ("Cancel", imgui.Key.escape, lambda: None)):
            is_pressed = imgui.is_key_pressed(key, False) and not imgui.is_window_appearing()
            if button(f"{label} ({imgui.get_key_name(key)})", is_on=key == imgui.Key.enter) or is_pressed:
                chosen = action
            imgui.same_line()
        end_modal(chosen is not None)
        return chosen


@dataclass
class FileDialog:
    """`suffixes` are those listed. With `saves`, the first is added to a name that has none.

    With no suffixes it asks for a folder.
    """

    title: str
    start: Path
    suffixes: tuple[str, ...]
    accept: Callable[[Path], None]
    saves: bool = False
    hint: str = ""
    _typed: str = field(init=False)

    def __post_init__(self) -> None:
        self._suggested = self.start.name if self.saves else ""
        self._go_to(self.start.parent if self.saves else self.start)
        self._list = lru_cache(1)(self._entries)

    def _go_to(self, path: Path) -> None:
        is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on overlong names)
        self._folder, self._wants_focus = path if is_folder else path.parent, True
        self._typed = self._suggested if is_folder else path.name

    def _entries(self, folder: Path) -> list[tuple[bool, str]]:
        try:
            found = [(not entry.is_dir(), entry.name) for entry in os.scandir(folder) if entry.name[0] != "."]
        except OSError:
            found = []
        wanted = [
            (is_file, name) for is_file, name in found if not is_file or name.lower().endswith(self.suffixes)
        ]
        return [(False, ".."), *sorted(wanted, key=lambda entry: (entry[0], entry[1].lower()))[:_MOST_LISTED]]

    def draw(self) -> Callable[[], None] | None:
        if not begin_modal(self.title, 600):
            return None
        paragraph(self._folder, DIM)
        is_entered = self._draw_list()
        if self._wants_focus:
            imgui.set_keyboard_focus_here()
            self._wants_focus = False
        imgui.set_next_item_width(-1)
        flags = imgui.InputTextFlags_.enter_returns_true | imgui.InputTextFlags_.auto_select_all
        shown = self._typed.encode(errors="replace").decode()
        is_typed, text = imgui.input_text_with_hint("##name", "a name or a path", shown, flags)
        if text != shown:
            self._typed = text
        if self.hint:
            paragraph(self.hint, DIM)
        is_entered |= button("Save" if self.saves else "Open", 90, is_on=True) or is_typed
        imgui.same_line()
        is_cancelled = button("Cancel", 90) or imgui.is_key_pressed(imgui.Key.escape)
        path = self._chosen() if is_entered else None
        end_modal(is_cancelled or path is not None)
        if path:
            return lambda: self.accept(path)
        return (lambda: None) if is_cancelled else None

    def _draw_list(self) -> bool:
        is_entered = False
        imgui.begin_child(
            "files", imgui.ImVec2(0, min(260, imgui.get_io().display_size.y - 190)), imgui.ChildFlags_.borders
        )
        for row, (is_file, name) in enumerate(self._list(self._folder)):
            label = f"{as_label(name)}{'' if is_file else '/'} ##{row}"
            if imgui.selectable(label, name == self._typed, imgui.SelectableFlags_.allow_double_click)[0]:
                if is_file:
                    self._typed, is_entered = name, imgui.is_mouse_double_clicked(0)
                elif imgui.is_mouse_double_clicked(0):
                    self._folder = (self._folder / name).resolve()
        imgui.end_child()
        return is_entered

    def _chosen(self) -> Path | None:
        path = self._folder / os.path.expanduser(self._typed.strip().strip('"'))  # noqa: PTH111 (never raises)
        if not self.suffixes:
            return path
        if os.path.isdir(path) and (self._typed or self.saves):  # noqa: PTH112
            self._go_to(path.resolve())
            return None
        is_bare = self.saves and not path.name.lower().endswith(self.suffixes)
        return path.with_name(path.name + self.suffixes[0]) if is_bare else path
