"""The world's axes in a corner of the scene. A click on one looks along it."""

import math
from functools import partial

import numpy as np
from imgui_bundle import imgui

from gabarites.overlays.sketch import INK
from gabarites.render.camera import Rect
from gabarites.ui.controls.help import TIPS
from gabarites.ui.controls.widgets import fixed_panel, ink
from gabarites.ui.state import UiState
from gabarites.ui.viewports.pointer import pointer

_SIDE, _ARM, _KNOB = 84, 30, 9
_AXES = (("X", "side", (0.92, 0.36, 0.32)), ("Y", "top", (0.5, 0.8, 0.3)), ("Z", "front", (0.34, 0.62, 0.98)))


def draw_axis_widget(ui: UiState) -> None:
    camera, point = ui.scene_view.camera, imgui.ImVec2
    rect = Rect(camera.rect.x + camera.rect.width - _SIDE - 6, camera.rect.y + 6, _SIDE, _SIDE)
    with fixed_panel("axes", rect, imgui.WindowFlags_.no_background | imgui.WindowFlags_.no_scrollbar):
        canvas, middle = imgui.get_window_draw_list(), np.add(rect[:2], _SIDE / 2)
        canvas.add_circle_filled(point(*middle), _SIDE / 2 - 2, ink((*INK, 0.25)))
        tips, view = middle + camera.axes[:2].T * (_ARM, -_ARM), "3d"
        for axis in camera.axes[2].argsort():
            (letter, along, colour), tip = _AXES[axis], tips[axis]
            is_over = math.dist(pointer(), tip) < _KNOB + 2
            view = along if is_over and camera.axes[2, axis] ** 2 < 0.999 else view
            canvas.add_line(point(*middle), point(*tip), ink((*colour, 1)), 2)
            canvas.add_circle_filled(point(*tip), _KNOB + is_over, ink((*colour, 1)))
            canvas.add_text(
                point(*tip - np.divide(tuple(imgui.calc_text_size(letter)), 2)), ink((*INK, 1)), letter
            )
        imgui.set_cursor_screen_pos(point(*rect[:2]))
        if imgui.invisible_button("turn", point(_SIDE - 12, _SIDE - 8)):
            ui.board.due.append(partial(ui.turn_to, view))
        imgui.set_item_tooltip(f"{TIPS[view]} ({ui.board.commands[view].key})")
