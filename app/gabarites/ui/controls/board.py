"""A command, and how it is drawn as a button or a menu entry."""

from collections.abc import Callable
from dataclasses import dataclass

from imgui_bundle import imgui

from gabarites.ui.controls import widgets
from gabarites.ui.controls.help import TIPS

_KEY_NAMES = {
    ".": "period",
    "[": "left_bracket",
    "]": "right_bracket",
    "Del": "delete",
    "Esc": "escape",
    "PgUp": "page_up",
    "PgDn": "page_down",
}


@dataclass(frozen=True)
class Command:
    label: str
    key: str
    run: Callable[[], object]
    is_on: Callable[[], object] = lambda: False
    is_enabled: Callable[[], object] = lambda: True

    @property
    def chord(self) -> int:
        *modifiers, key = self.key.split("+")
        names = [f"mod_{name}" for name in modifiers] + [
            f"_{key}" if key.isdigit() else _KEY_NAMES.get(key, key).replace("Num ", "keypad")
        ]
        return sum(getattr(imgui.Key, name.lower()).value for name in names)


class CommandBoard:
    """Draws commands. They run after the panels are drawn, so that none changes a panel midway."""

    def __init__(self) -> None:
        self.commands: dict[str, Command] = {}
        self.due: list[Callable[[], object]] = []

    def press(self, chord: int) -> None:
        command = next((each for each in self.commands.values() if each.chord == chord), None)
        if command:
            self.due.append(lambda: command.is_enabled() and command.run())

    def button(self, name: str, width: float = 0, label: str | None = None) -> None:
        """With its key at the right; or with another label, and its key in its tooltip."""
        command = self.commands[name]
        if label:
            imgui.begin_disabled(not command.is_enabled())
            if widgets.button(label, width, bool(command.is_on())):
                self.due.append(command.run)
            imgui.end_disabled()
            imgui.set_item_tooltip(f"{TIPS[name]} ({command.key})")
            return
        key_width = imgui.calc_text_size(command.key).x
        padding = imgui.get_style().frame_padding
        imgui.begin_disabled(not command.is_enabled())
        imgui.push_style_var(imgui.StyleVar_.button_text_align, imgui.ImVec2(0, 0.5))
        width = width or imgui.calc_text_size(command.label).x + key_width + 3.2 * padding.x
        if widgets.button(command.label, width, bool(command.is_on())):
            self.due.append(command.run)
        corner = imgui.ImVec2(
            imgui.get_item_rect_max().x - key_width - padding.x, imgui.get_item_rect_min().y + padding.y
        )
        imgui.get_window_draw_list().add_text(
            corner, imgui.get_color_u32(imgui.Col_.text_disabled), command.key
        )
        imgui.pop_style_var()
        imgui.end_disabled()
        imgui.set_item_tooltip(TIPS[name])

    def grid(self, columns: int, *names: str) -> None:
        width = widgets.share_of_width(columns)
        for place, name in enumerate(names):
            if place % columns:
                imgui.same_line()
            self.button(name, width)

    def menu_items(self, *names: str) -> None:
        for command in map(self.commands.__getitem__, names):
            if imgui.menu_item(command.label, command.key, bool(command.is_on()), bool(command.is_enabled()))[
                0
            ]:
                self.due.append(command.run)
