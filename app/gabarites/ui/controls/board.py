"""Commands, and how they are drawn: as buttons, as menu entries, and on the page of Help."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from imgui_bundle import imgui

from gabarites.ui.controls import widgets
from gabarites.ui.controls.dialogs import begin_modal, do_nothing, end_modal
from gabarites.ui.controls.widgets import DIM, button, free_width, paragraph

# ImGui's names for the keys that we write differently.
_KEY_NAMES = {
    ".": "period",
    "/": "slash",
    "Num .": "keypad_decimal",
    "[": "left_bracket",
    "]": "right_bracket",
    "Del": "delete",
    "Esc": "escape",
    "Left": "left_arrow",
    "Right": "right_arrow",
    "PgUp": "page_up",
    "PgDn": "page_down",
}
_PADDINGS_IN_A_BUTTON = 3.2  # one at each end, and a little more between the label and the key

_FIRST_KEYS = {
    "Drag, wheel": "Orbit and zoom. Right-drag pans",
    "Click": "Select a car, a part or a piece. Shift adds another",
    "F": "Bring everything into view, or in Model the selection",
    "S, M, L": "Go to Scene, Model or Gallery",
    "1, 2, X": "Show the pieces, the axes, or an X-ray",
    "Tab": "In Model, edit the pieces",
    "G, R, S": "Move, turn or size the piece. Ctrl snaps",
    "H, Alt+H": "Hide the selected parts, and show them again",
    "Space": "In Scene, drop the cars again",
    "Arrow keys": "Drive the selected car",
    "Ctrl+Z": "Undo",
    "Ctrl+S": "Save",
}
_MOUSE = {
    "Drag": "Orbit, or move a car. In a flat view of Model, select in a box",
    "Middle-drag": "Orbit, or with Shift pan",
    "Double-click": "In Scene, orbit round that point",
    "Shift+click": "In Scene, explain the selected car against this one",
    "Ctrl+click": "Select several",
    "Ctrl+drag": "In Model, select in a box",
    "X, Y, Z": "While a piece is dragged, keep it to that axis",
    "Right-click": "Open a menu for what is there",
}
_WIDTH = 1080  # points
_FIRST_WIDTH = 470
_COLUMN_WIDTH = 340  # at least, for a topic's keys and tips
_KEY_WIDTH = 88
_FRAME_HEIGHT = 110  # of the title, the button and the margins


@dataclass(frozen=True)
class Command:
    """Something that a key, a button or a menu entry does. `tip` explains it in tooltips and in Help."""

    label: str
    key: str  # such as "Ctrl+Shift+S", or "" for none
    tip: str
    run: Callable[[], object]
    is_on: Callable[[], object] = lambda: False
    is_enabled: Callable[[], object] = lambda: True
    other_key: str = ""  # for those with another program's habits

    @property
    def chords(self) -> list[int]:
        """Its keys with their modifiers, as ImGui's key chords."""
        return [_chord_of(key) for key in (self.key, self.other_key) if key]


def _chord_of(text: str) -> int:
    *modifiers, key = text.split("+")
    names = [f"mod_{name}" for name in modifiers]
    names.append(f"_{key}" if key.isdigit() else _KEY_NAMES.get(key, key).replace("Num ", "keypad"))
    return sum(getattr(imgui.Key, name.lower()).value for name in names)


class CommandBoard:
    """Holds the commands by name, and draws them.

    Whatever a panel wants done goes in `due`, and runs in the next frame, so that no panel changes midway.
    """

    def __init__(self) -> None:
        self.commands: dict[str, Command] = {}
        self.due: list[Callable[[], object]] = []

    def press(self, chord: int) -> None:
        """Queue the first enabled command that has this key chord, if there is one."""
        commands = [each for each in self.commands.values() if chord in each.chords]

        def run() -> None:
            command = next((each for each in commands if each.is_enabled()), None)
            if command:
                command.run()

        if commands:
            self.due.append(run)

    def button(self, name: str, width: float = 0, label: str = "") -> None:
        """Draw a command's button, with its key at the right. A `label` replaces the command's own."""
        command = self.commands[name]
        label = label or command.label
        key_width = imgui.calc_text_size(command.key).x
        padding = imgui.get_style().frame_padding
        width = width or imgui.calc_text_size(label).x + key_width + _PADDINGS_IN_A_BUTTON * padding.x
        imgui.begin_disabled(not command.is_enabled())
        imgui.push_style_var(imgui.StyleVar_.button_text_align, imgui.ImVec2(0, 0.5))
        if widgets.button(label, width, bool(command.is_on())):
            self.due.append(command.run)
        x = imgui.get_item_rect_max().x - key_width - padding.x
        y = imgui.get_item_rect_min().y + padding.y
        dim = imgui.get_color_u32(imgui.Col_.text_disabled)
        imgui.get_window_draw_list().add_text(imgui.ImVec2(x, y), dim, command.key)
        imgui.pop_style_var()
        imgui.end_disabled()
        widgets.tooltip(command.tip)

    def plain_button(self, name: str, label: str, width: float) -> None:
        """Draw a command's button with this label, and its key only in its tooltip."""
        command = self.commands[name]
        imgui.begin_disabled(not command.is_enabled())
        if widgets.button(label, width, bool(command.is_on())):
            self.due.append(command.run)
        imgui.end_disabled()
        widgets.tooltip(f"{command.tip} ({command.key})" if command.key else command.tip)

    def grid(self, columns: int, *names: str) -> None:
        """Draw the buttons of these commands in rows that fill the panel."""
        width = widgets.share_of_width(columns)
        for index, name in enumerate(names):
            if index % columns:
                imgui.same_line()
            self.button(name, width)

    def menu_items(self, *names: str) -> None:
        """Draw these commands as entries of a menu. The name "-" draws a line."""
        for name in names:
            if name == "-":
                imgui.separator()
                continue
            command = self.commands[name]
            if widgets.menu_item(
                command.label, command.key, bool(command.is_on()), bool(command.is_enabled())
            ):
                self.due.append(command.run)


@dataclass
class HelpPage:
    """A modal page of the keys that matter most, from which one can go on to all of them."""

    topics: Mapping[str, Sequence[Command]]
    title: str = "Keys"
    shows_all: bool = False

    def draw(self) -> Callable[[], None] | None:
        """Draw the page. Once it is closed, return `do_nothing`, as a cancelled dialog does."""
        if not begin_modal(self.title, _WIDTH if self.shows_all else _FIRST_WIDTH):
            return None
        if self.shows_all:
            self._draw_all()
        else:
            _draw_topic("To begin with", _FIRST_KEYS)
        is_done = button("Close (Escape)") or imgui.is_key_pressed(imgui.Key.escape)
        imgui.same_line()
        self.shows_all ^= button("All keys", is_on=self.shows_all)
        self.shows_all &= not is_done
        end_modal(is_done)
        return do_nothing if is_done else None

    def _draw_all(self) -> None:
        """Draw the topics in as many columns as the window has room for. They scroll if they must."""
        imgui.begin_child("topics", imgui.ImVec2(0, imgui.get_io().display_size.y - _FRAME_HEIGHT))
        columns = self._in_columns(max(int(free_width() // _COLUMN_WIDTH), 1))
        if imgui.begin_table("columns", len(columns)):
            for column in columns:
                imgui.table_next_column()
                for title, tips in column.items():
                    _draw_topic(title, tips)
            imgui.end_table()
        imgui.end_child()

    def _in_columns(self, count: int) -> list[dict[str, dict[str, str]]]:
        """Deal the topics out, each to the shortest column. A topic becomes its tips by their keys."""
        columns: list[dict[str, dict[str, str]]] = [{} for _ in range(count)]
        columns[0]["Mouse"] = _MOUSE
        for title, commands in self.topics.items():
            shortest = min(columns, key=lambda column: sum(map(len, column.values())))
            shortest[title] = {command.key: command.tip for command in commands if command.key}
        return columns


def _draw_topic(title: str, tips: Mapping[str, str]) -> None:
    imgui.separator_text(title)
    imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(6, 1))
    left = imgui.get_cursor_pos_x()
    for key, tip in tips.items():
        imgui.text_unformatted(key)
        imgui.same_line()
        imgui.set_cursor_pos_x(left + _KEY_WIDTH)
        paragraph(tip, DIM)
    imgui.pop_style_var()
    imgui.spacing()
