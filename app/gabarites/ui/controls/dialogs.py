"""The modal questions: which file, and what to do with unsaved work.

ImGui's bundled file dialogs need either its own GL backend or a desktop helper such as zenity.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from imgui_bundle import imgui

from gabarites.overlays.sketch import ORANGE
from gabarites.ui.controls.widgets import DIM, as_label, button, paragraph

Action = Callable[[], None]

_MOST_LISTED = 2000
_LIST_HEIGHT = 260  # points, or less in a low window
_HEIGHT_BESIDE_THE_LIST = 210
_FORM_HEIGHT = 90


def do_nothing() -> None:
    """Stand for the answer "Cancel"."""


def begin_modal(title: str, width: float) -> bool:
    """Open a modal dialog in the middle of the window. If this returns True, fill it and call `end_modal`."""
    screen = imgui.get_io().display_size
    if not imgui.is_popup_open(title):
        imgui.open_popup(title)
    imgui.set_next_window_pos(imgui.ImVec2(screen.x / 2, screen.y / 2), pivot=imgui.ImVec2(0.5, 0.5))
    imgui.set_next_window_size(imgui.ImVec2(min(width, screen.x - 20), 0))
    is_open, _ = imgui.begin_popup_modal(
        title, flags=imgui.WindowFlags_.no_resize | imgui.WindowFlags_.no_move
    )
    return is_open


def end_modal(is_done: bool) -> None:
    """Finish drawing a modal dialog, and close it if it `is_done`."""
    if is_done:
        imgui.close_current_popup()
    imgui.end_popup()


class Answer(NamedTuple):
    """One button of a question."""

    label: str
    key: imgui.Key
    action: Action


@dataclass
class Question:
    """A question with a button for each answer, and one to cancel."""

    title: str
    text: str
    answers: Sequence[Answer]

    def draw(self) -> Action | None:
        """Draw the question, and once it is answered return what to do."""
        if not begin_modal(self.title, 470):
            return None
        paragraph(self.text)
        imgui.spacing()
        chosen = None
        for label, key, action in (*self.answers, Answer("Cancel", imgui.Key.escape, do_nothing)):
            # The key that raised the question must not answer it too.
            is_pressed = imgui.is_key_pressed(key, False) and not imgui.is_window_appearing()
            if button(f"{label} ({imgui.get_key_name(key)})", is_on=key == imgui.Key.enter) or is_pressed:
                chosen = action
            imgui.same_line()
        end_modal(chosen is not None)
        return chosen


class _Listed(NamedTuple):
    """An entry of the folder that the dialog shows."""

    is_file: bool
    name: str


@dataclass
class FileDialog:
    """Asks for a file with one of these `suffixes`, or with no suffixes for a folder.

    If it `saves`, `start` is the suggested file, and the first suffix is added to a name that has none.
    `form` draws more fields, and returns whether they are valid. Until they are, the dialog stays open.
    """

    title: str
    start: Path
    suffixes: tuple[str, ...]
    accept: Callable[[Path], None]
    saves: bool = False
    hint: str = ""
    form: Callable[[], bool] | None = None
    verb: str = ""  # on the button, in place of Save or Open

    def __post_init__(self) -> None:
        self._suggested = self.start.name if self.saves else ""
        self._go_to(self.start.parent if self.saves else self.start)
        self._listing = lru_cache(1)(self._read_folder)

    def draw(self) -> Action | None:
        """Draw the dialog, and once it is answered return what to do."""
        if not begin_modal(self.title, 600):
            return None
        paragraph(self._folder, DIM)
        is_entered = self._draw_list()
        is_entered |= self._draw_name()
        if self._missing:
            paragraph(f"There is no {self._missing}", ORANGE)
        elif self.hint:
            paragraph(self.hint, DIM)
        is_valid = self.form() if self.form else True
        is_entered |= button(self.verb or ("Save" if self.saves else "Open"), 90, is_on=is_valid)
        imgui.same_line()
        is_cancelled = button("Cancel", 90) or imgui.is_key_pressed(imgui.Key.escape)
        path = self._enter() if is_entered and is_valid else None
        end_modal(is_cancelled or path is not None)
        if path:
            return partial(self.accept, path)
        return do_nothing if is_cancelled else None

    def _go_to(self, path: Path) -> None:
        is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on overlong names)
        self._folder = path if is_folder else path.parent
        self._typed = self._suggested if is_folder else path.name
        self._wants_focus = True
        self._missing: Path | None = None  # what was last entered, if there is no such file to open

    def _read_folder(self, folder: Path) -> list[_Listed]:
        """Return the folders and then the suitable files in a folder, without hidden ones."""
        try:
            found = [_Listed(not entry.is_dir(), entry.name) for entry in os.scandir(folder)]
        except OSError:
            found = []
        shown = [each for each in found if not each.name.startswith(".")]
        wanted = [each for each in shown if not each.is_file or each.name.lower().endswith(self.suffixes)]
        wanted.sort(key=lambda each: (each.is_file, each.name.lower()))
        return [_Listed(False, ".."), *wanted[:_MOST_LISTED]]

    def _draw_list(self) -> bool:
        """Draw the folder's contents, and return whether a file was double-clicked."""
        is_entered = False
        beside = _HEIGHT_BESIDE_THE_LIST + (_FORM_HEIGHT if self.form else 0)
        height = min(_LIST_HEIGHT, imgui.get_io().display_size.y - beside)
        imgui.begin_child("files", imgui.ImVec2(0, height), imgui.ChildFlags_.borders)
        for row, (is_file, name) in enumerate(self._listing(self._folder)):
            label = f"{as_label(name)}{'' if is_file else '/'} ##{row}"
            is_clicked, _ = imgui.selectable(
                label, name == self._typed, imgui.SelectableFlags_.allow_double_click
            )
            if is_clicked and is_file:
                self._typed = name
                self._missing = None
                is_entered = imgui.is_mouse_double_clicked(0)
            elif is_clicked and imgui.is_mouse_double_clicked(0):
                self._folder = (self._folder / name).resolve()
        imgui.end_child()
        return is_entered

    def _draw_name(self) -> bool:
        """Draw the field for the name, and return whether Enter was pressed in it."""
        if self._wants_focus:
            imgui.set_keyboard_focus_here()
            self._wants_focus = False
        imgui.set_next_item_width(-1)
        flags = imgui.InputTextFlags_.enter_returns_true | imgui.InputTextFlags_.auto_select_all
        shown = self._typed.encode(errors="replace").decode()  # a file's name need not be valid Unicode
        is_entered, text = imgui.input_text_with_hint("##name", "a name or a path", shown, flags)
        if text != shown:
            self._typed = text
            self._missing = None
        return is_entered

    def _enter(self) -> Path | None:
        """Return the path that was chosen, or None if it is a folder to go to or a file that is missing."""
        path = self._folder / os.path.expanduser(self._typed.strip().strip('"'))  # noqa: PTH111 (never raises)
        if not self.suffixes:
            return path
        if os.path.isdir(path) and (self._typed or self.saves):  # noqa: PTH112
            self._go_to(path.resolve())
            return None
        if not (self.saves or os.path.lexists(path)):
            self._missing = path
            self._wants_focus = True
            return None
        lacks_suffix = self.saves and not path.name.lower().endswith(self.suffixes)
        return path.with_name(path.name + self.suffixes[0]) if lacks_suffix else path
