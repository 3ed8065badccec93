"""The side panel for a recorded run, or for a program that is watched live."""

from functools import partial

from imgui_bundle import imgui

from gabarites.overlays.pair import VERDICT_COLOURS
from gabarites.render.framing import frame_gap
from gabarites.runs.encounters import Encounter
from gabarites.scene.verdicts import distance_text, explain
from gabarites.ui.controls.widgets import (
    DIM,
    as_label,
    choice,
    free_width,
    ink,
    paragraph,
    rows_in_view,
    shortened,
    tooltip,
)
from gabarites.ui.panels.pair import draw_pair_section
from gabarites.ui.state import UiState
from gabarites.workbench.live_player import LivePlayer
from gabarites.workbench.places.cutting import cut_to_show
from gabarites.workbench.player import Player

_ORDERS = "By time", "Worst first"
_ROWS_IN_VIEW = 6  # of the list, so that the pair fits below it
_FRAMING = 0.4  # less near than the gap alone needs, to show where the two came from


def draw_run_panel(ui: UiState, player: Player) -> None:
    """Draw the list of encounters with its buttons, and then the pair that is selected."""
    if isinstance(player, LivePlayer):
        ui.board.grid(2, "step", "stop at a hit")
        paragraph(player.state_in_words, DIM)
    ui.board.grid(3, "previous encounter", "next encounter", "follow")
    if player.encounters is None:
        paragraph("Finding the encounters...", DIM)
    elif not player.encounters:
        paragraph(player.text_for_none, DIM)
    else:
        imgui.separator_text(f"Encounters ({len(player.encounters):,})")
        _draw_list(ui, player)
        if player.current is not None:
            paragraph(player.place_of(player.listed[player.current]).capitalize(), DIM)
    if ui.bench.selection.subject:
        imgui.separator()
        draw_pair_section(ui)
    else:
        paragraph("Click an encounter to see why, or a car to see the ground that it has swept.", DIM)


def show_encounter(ui: UiState, row: int | None) -> None:
    """Pause at the encounter in this row of the list, select its pair, and look at their gap."""
    bench = ui.bench
    stage = bench.stage
    if row is None or not isinstance(stage.mover, Player) or not bench.is_ready:
        return
    bench.playback.paused = True
    pair = stage.mover.go_to(row)
    stage.cut = cut_to_show(pair, stage.cut)
    frame_gap(ui.scene_view.camera, explain(*pair), stage.cut, _FRAMING)


def _draw_list(ui: UiState, player: Player) -> None:
    """Draw the encounters in a list that scrolls, and that follows the current one."""
    listed = player.listed
    if len(listed) > _ROWS_IN_VIEW:
        by_time, worst_first = _ORDERS
        order = worst_first if player.is_worst_first else by_time
        if choice("order", _ORDERS, order) not in (None, order):
            ui.board.due.append(player.toggle_order)
    row_height = imgui.get_text_line_height_with_spacing()
    imgui.begin_child("encounters", imgui.ImVec2(0, min(len(listed), _ROWS_IN_VIEW + 0.5) * row_height))
    if player.current not in (None, ui.listed_encounter):  # it was reached by a key, and may be out of view
        assert player.current is not None
        top = player.current * row_height
        imgui.set_scroll_y(min(max(imgui.get_scroll_y(), top - (_ROWS_IN_VIEW - 1) * row_height), top))
    ui.listed_encounter = player.current
    for row in rows_in_view(len(listed)):
        if _draw_row(listed[row], row, row == player.current):
            ui.board.due.append(partial(show_encounter, ui, row))
    imgui.end_child()


def _draw_row(encounter: Encounter, row: int, is_current: bool) -> bool:
    """Draw an encounter's time and names, with its outcome at the right. Return whether it was clicked."""
    verdict = encounter.verdict or ("hit" if encounter.gap <= 0 else "clear")
    outcome = distance_text(encounter.gap) if verdict == "clear" else verdict
    width = imgui.calc_text_size(outcome).x
    right = imgui.get_cursor_screen_pos() + imgui.ImVec2(free_width() - width - 2, 0)
    text = as_label(f"{encounter.time:.1f} s   {encounter.a}, {encounter.b}")
    is_clicked, _ = imgui.selectable(f"{shortened(text, free_width() - width - 10)} ##{row}", is_current)
    tooltip(
        f"{encounter.a} and {encounter.b} are near from {encounter.start:.2f} to {encounter.end:.2f} s,"
        f" and close at {encounter.closing_speed:.1f} m/s"
    )
    imgui.get_window_draw_list().add_text(right, ink((*VERDICT_COLOURS[verdict], 1)), outcome)
    return is_clicked
