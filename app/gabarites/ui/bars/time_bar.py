"""The time bar, which lies over the foot of the scene while that has a time to control."""

from functools import partial

from imgui_bundle import imgui

from gabarites.render.camera import Rect
from gabarites.ui.bars.run_bar import draw_run_controls
from gabarites.ui.controls.widgets import fixed_panel
from gabarites.ui.state import UiState
from gabarites.workbench.bench import Workbench
from gabarites.workbench.playback import STEP
from gabarites.workbench.run_player import RunPlayer

TIME_BAR_HEIGHT = 39  # points


def has_time_bar(bench: Workbench) -> bool:
    """Return whether the scene moves by itself, or its time has been paused or slowed."""
    playback = bench.playback
    return bench.modes.shows_scene and (bench.stage.mover.simulates or playback.paused or playback.speed != 1)


def draw_time_bar(ui: UiState, rect: Rect) -> None:
    """Draw Pause, Step and Slow, and the slider that winds time back. A run has its own controls."""
    with fixed_panel("time", rect, imgui.WindowFlags_.no_scrollbar):
        if isinstance(mover := ui.bench.stage.mover, RunPlayer):
            draw_run_controls(ui, mover)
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
