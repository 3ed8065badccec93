"""The time bar of a recorded run: play, speed, and a timeline with the encounters marked."""

from functools import partial

import numpy as np
from imgui_bundle import imgui

from gabarites.overlays.pair import VERDICT_COLOURS
from gabarites.ui.controls.widgets import ink, menu_item, tooltip
from gabarites.ui.state import UiState
from gabarites.workbench.run_player import SPEEDS, RunPlayer

_BUTTON_WIDTH = 84  # points
_SPEED_WIDTH = 70
_MARK_WIDTH = 3
_GRAB_PADDING = 2  # which ImGui leaves at each end of a slider


def draw_run_controls(ui: UiState, player: RunPlayer) -> None:
    """Draw the bar's widgets in one row."""
    ui.board.plain_button(
        "pause", "Play###play" if ui.bench.playback.paused else "Pause###play", _BUTTON_WIDTH
    )
    imgui.same_line()
    imgui.set_next_item_width(_SPEED_WIDTH)
    if imgui.begin_combo("##speed", f"{ui.bench.playback.speed:g}x", imgui.ComboFlags_.height_large):
        for speed in SPEEDS:
            if menu_item(f"{speed:g}x", is_on=speed == ui.bench.playback.speed):
                ui.bench.playback.speed = speed
        imgui.end_combo()
    tooltip("How fast the run is played")
    imgui.same_line()
    _draw_timeline(ui, player)


def _draw_timeline(ui: UiState, player: RunPlayer) -> None:
    start = player.run.start
    duration = player.run.end - start
    clock = f"{player.time:.2f} s"
    clock_width = imgui.calc_text_size("0" * len(f"{player.run.end:.2f} s")).x
    imgui.set_next_item_width(-clock_width - imgui.get_style().item_spacing.x)
    flags = imgui.SliderFlags_.no_input | imgui.SliderFlags_.no_round_to_format
    share = (player.time - start) / (duration or 1)
    is_changed, share = imgui.slider_float("##time", share, 0, 1, "", flags)
    if is_changed:
        ui.board.due.append(partial(ui.bench.playback.scrub_to, start + share * duration))
    _draw_marks(player, start, duration or 1)
    imgui.same_line()
    imgui.text_unformatted(clock)


def _draw_marks(player: RunPlayer, start: float, duration: float) -> None:
    """Mark the encounters on the slider that was just drawn: collisions taller than near misses."""
    low = imgui.get_item_rect_min()
    high = imgui.get_item_rect_max()
    inset = _GRAB_PADDING + imgui.get_style().grab_min_size / 2
    times, gaps = player.marks.T
    columns = np.round(low.x + inset + (times - start) / duration * (high.x - low.x - 2 * inset))
    canvas = imgui.get_window_draw_list()
    for verdict, is_marked, share in (("clear", gaps > 0, 0.3), ("hit", gaps <= 0, 0.6)):
        colour = ink((*VERDICT_COLOURS[verdict], 1))
        top = high.y - share * (high.y - low.y)
        for x in np.unique(columns[is_marked]).tolist():
            corners = imgui.ImVec2(x - _MARK_WIDTH / 2, top), imgui.ImVec2(x + _MARK_WIDTH / 2, high.y)
            canvas.add_rect_filled(*corners, colour)
