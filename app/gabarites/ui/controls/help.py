"""The page that lists what the mouse and the keys do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from imgui_bundle import imgui

from gabarites.ui.controls.board import Command
from gabarites.ui.controls.dialogs import begin_modal, do_nothing, end_modal
from gabarites.ui.controls.widgets import DIM, button, free_width, paragraph

_MOUSE = {
    "Drag": "Orbit, or move the car under the pointer",
    "Right-drag": "Pan",
    "Wheel": "Zoom",
    "Double-click": "Orbit round that point, from nearer",
    "Click": "Explain a car. In Model, leave a part out",
    "Shift+click": "Explain the selected car against this one",
    "Ctrl+click": "Select several",
    "Ctrl+drag": "In Model, leave out all that is in a box",
    "Right-click": "Open a menu for what is there",
    "Arrow keys": "Drive the selected car",
}
_WIDTH = 1080  # points
_COLUMN_WIDTH = 340  # at least, for a topic's keys and tips
_KEY_WIDTH = 88
_FRAME_HEIGHT = 110  # of the title, the button and the margins


@dataclass
class HelpPage:
    """A modal page of topics, in as many columns as the window has room for. It scrolls if it must."""

    topics: Mapping[str, Sequence[Command]]
    title: str = "Keys"

    def draw(self) -> Callable[[], None] | None:
        """Draw the page. Once it is closed, return `do_nothing`, as a cancelled dialog does."""
        if not begin_modal(self.title, _WIDTH):
            return None
        imgui.begin_child("topics", imgui.ImVec2(0, imgui.get_io().display_size.y - _FRAME_HEIGHT))
        columns = self._in_columns(max(int(free_width() // _COLUMN_WIDTH), 1))
        if imgui.begin_table("columns", len(columns)):
            for column in columns:
                imgui.table_next_column()
                for title, tips in column.items():
                    _draw_topic(title, tips)
            imgui.end_table()
        imgui.end_child()
        is_done = button("Close (Escape)") or imgui.is_key_pressed(imgui.Key.escape)
        end_modal(is_done)
        return do_nothing if is_done else None

    def _in_columns(self, count: int) -> list[dict[str, dict[str, str]]]:
        """Deal the topics out, each to the shortest column. A topic becomes its tips by their keys."""
        columns: list[dict[str, dict[str, str]]] = [{} for _ in range(count)]
        columns[0]["Mouse and arrows"] = _MOUSE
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
