"""The world's axes in a corner of the scene. A click on one looks along it."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from gabarites.overlays.sketch import AXIS_COLOURS, INK, Colour
from gabarites.render.camera import Rect
from gabarites.ui.controls.widgets import fixed_panel, ink, tooltip
from gabarites.ui.state import UiState
from gabarites.ui.viewports.pointer import pointer

_END_ON = 0.999  # the squared cosine from which the camera already looks along an axis


class _Axis(NamedTuple):
    """One of the world's axes, as the widget draws it."""

    letter: str
    view: str  # the one that looks along it
    colour: Colour


_AXES = (
    _Axis("X", "side", AXIS_COLOURS[0]),
    _Axis("Y", "top", AXIS_COLOURS[1]),
    _Axis("Z", "front", AXIS_COLOURS[2]),
)
_SIDE = 84  # points
_ARM = 30
_KNOB = 9


def draw_axis_widget(ui: UiState) -> None:
    """Draw the axes as the scene's camera sees them. A click that misses them goes back to the 3D view."""
    camera = ui.scene_view.camera
    rect = Rect(camera.rect.x + camera.rect.width - _SIDE - 6, camera.rect.y + 6, _SIDE, _SIDE)
    middle = np.array([rect.x, rect.y]) + _SIDE / 2
    tips = middle + camera.axes[:2].T * (_ARM, -_ARM)
    view = "3d"
    with fixed_panel("axes", rect, imgui.WindowFlags_.no_background | imgui.WindowFlags_.no_scrollbar):
        canvas = imgui.get_window_draw_list()
        canvas.add_circle_filled(imgui.ImVec2(*middle), _SIDE / 2 - 2, ink((*INK, 0.25)))
        for index in camera.backward.argsort():  # from far to near
            axis = _AXES[index]
            tip = tips[index]
            is_over = math.dist(pointer(), tip) < _KNOB + 2
            is_seen_end_on = camera.backward[index] ** 2 >= _END_ON
            if is_over and not is_seen_end_on:
                view = axis.view
            colour = ink((*axis.colour, 1))
            canvas.add_line(imgui.ImVec2(*middle), imgui.ImVec2(*tip), colour, 2)
            canvas.add_circle_filled(imgui.ImVec2(*tip), _KNOB + 1 if is_over else _KNOB, colour)
            letter_corner = tip - np.array(tuple(imgui.calc_text_size(axis.letter))) / 2
            canvas.add_text(imgui.ImVec2(*letter_corner), ink((*INK, 1)), axis.letter)
        imgui.set_cursor_screen_pos(imgui.ImVec2(rect.x, rect.y))
        if imgui.invisible_button("turn", imgui.ImVec2(_SIDE - 12, _SIDE - 8)):
            ui.board.due.append(partial(ui.turn_to, view))
        command = ui.board.commands[view]
        tooltip(f"{command.tip} ({command.key})")
