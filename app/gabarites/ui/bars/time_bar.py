"""The time bar, which lies over the foot of the scene while that has a time to control."""

from functools import partial

import numpy as np
from imgui_bundle import imgui

from gabarites.overlays.pair import VERDICT_COLOURS
from gabarites.render.camera import Rect
from gabarites.ui.controls.widgets import fixed_panel, ink, menu_item, tooltip
from gabarites.ui.panels.run import show_encounter
from gabarites.ui.state import UiState
from gabarites.workbench.bench import Workbench
from gabarites.workbench.playback import STEP
from gabarites.workbench.player import SPEEDS, Player

TIME_BAR_HEIGHT = 39  # points

_BUTTON_WIDTH = 84  # points
_SPEED_WIDTH = 70
_MARK_WIDTH = 3
_GRAB_PADDING = 2  # which ImGui leaves at each end of a slider


def has_time_bar(bench: Workbench) -> bool:
    """Return whether the scene moves by itself, or its time has been paused or slowed."""
    playback = bench.playback
    return bench.modes.shows_scene and (bench.stage.mover.simulates or playback.paused or playback.speed != 1)


def draw_time_bar(ui: UiState, rect: Rect) -> None:
    """Draw Pause, Step and Slow, and the slider that winds time back. A run has its own controls."""
    with fixed_panel("time", rect, imgui.WindowFlags_.no_scrollbar):
        if isinstance(mover := ui.bench.stage.mover, Player):
            _draw_run_controls(ui, mover)
            return
        for name in ("pause", "step", "slow"):
            ui.board.button(name)
            imgui.same_line()
        _draw_slider(ui)


def _draw_slider(ui: UiState) -> None:
    """Draw the slider that winds time back through the recorded moments."""
    playback = ui.bench.playback
    moments = playback.timeline.moments
    last = max(len(moments) - 1, 0)
    shown = last if playback.timeline.shown is None else playback.timeline.shown
    if shown == last:
        text = "drag to wind back"
    else:
        text = f"{(moments[shown].step - moments[last].step) * STEP:.2f} s"
    imgui.set_next_item_width(-1)
    imgui.begin_disabled(not last)
    flags = imgui.SliderFlags_.no_input | imgui.SliderFlags_.no_round_to_format
    is_changed, share = imgui.slider_float("##time", shown / last if last else 1, 0, 1, text, flags)
    imgui.end_disabled()
    if is_changed:
        ui.board.due.append(partial(playback.wind_to, round(share * last)))


def _draw_run_controls(ui: UiState, player: Player) -> None:
    """Draw the bar's widgets in one row."""
    if player.row_to_show is not None and ui.bench.is_ready:
        ui.board.due.append(lambda: show_encounter(ui, player.row_to_show))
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


def _draw_timeline(ui: UiState, player: Player) -> None:
    start, end = player.span
    duration = end - start
    clock = f"{player.time:.2f} s"
    clock_width = imgui.calc_text_size("0" * len(f"{end:.2f} s")).x
    imgui.set_next_item_width(-clock_width - imgui.get_style().item_spacing.x)
    flags = imgui.SliderFlags_.no_input | imgui.SliderFlags_.no_round_to_format
    share = (player.time - start) / (duration or 1)
    is_changed, share = imgui.slider_float("##time", share, 0, 1, "", flags)
    if is_changed:
        ui.board.due.append(partial(ui.bench.playback.scrub_to, start + share * duration))
    _draw_marks(player, start, duration or 1)
    imgui.same_line()
    imgui.text_unformatted(clock)


def _draw_marks(player: Player, start: float, duration: float) -> None:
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
