"""The notices and the progress of tasks, in a corner of the view."""

import time
from functools import partial
from typing import NamedTuple

from imgui_bundle import imgui

from gabarites.errors import plain
from gabarites.loading.warnings import Topic
from gabarites.overlays.sketch import ORANGE, Colour
from gabarites.render.camera import Rect
from gabarites.ui.controls.widgets import DIM, TEXT, button, paragraph
from gabarites.ui.state import UiState
from gabarites.workbench.actions import refitting
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notice


class _Style(NamedTuple):
    """How a notice of one level is shown."""

    seconds: float  # for which a notice stays
    colour: Colour


_STYLES = {
    "info": _Style(4, TEXT),
    "advice": _Style(15, TEXT),
    "warning": _Style(12, ORANGE),
    "error": _Style(20, (1.0, 0.5, 0.4)),
}
_MOST_NOTICES = 3
_WIDEST = 620  # points
_MARGIN = 12
_CANCEL_WIDTH = 64


def fresh_notices(bench: Workbench) -> list[Notice]:
    """Return the notices that are recent enough to be shown."""
    now = time.monotonic()
    return [each for each in list(bench.notices.recent) if now - each.time < _STYLES[each.level].seconds]


def draw_notices(ui: UiState, view: Rect) -> None:
    """Draw the fresh notices at the lower right of the view, or in its middle while there is no scene."""
    bench = ui.bench
    lines = _notice_lines(bench)
    fitted = refitting.progress(bench)
    label = bench.tasks.label or (fitted is not None and "Fitting")
    if label:
        dots = "." * (1 + int(3 * time.monotonic()) % 3)
        lines.append((label + dots, TEXT))
    progress = bench.readiness.progress if bench.readiness else None
    if progress is not None:
        lines.append(
            (f"Compiling {'the rest' if bench.is_ready else 'collisions'} for this processor, once.", DIM)
        )
    if not lines:
        return
    # Measured with all three dots, so that the box holds still as they come and go.
    widest = max(imgui.calc_text_size(plain(text).rstrip(".") + "...").x for text, _ in lines)
    if fitted is not None:
        widest = max(widest, 3 * _CANCEL_WIDTH)
    imgui.set_next_window_size(imgui.ImVec2(min(widest + 30, view.width - 2 * _MARGIN, _WIDEST), 0))
    if bench.is_loaded:
        corner = imgui.ImVec2(view.x + view.width - _MARGIN, view.y + view.height - _MARGIN)
        imgui.set_next_window_pos(corner, pivot=imgui.ImVec2(1, 1))
    else:
        middle = imgui.ImVec2(view.x + view.width / 2, view.y + view.height / 2)
        imgui.set_next_window_pos(middle, pivot=imgui.ImVec2(0.5, 0.5))
    flags = imgui.WindowFlags_
    inputs = flags.no_inputs if fitted is None else flags.no_move
    imgui.begin("notices", flags=flags.no_decoration | flags.no_focus_on_appearing | inputs)
    for text, colour in lines:
        paragraph(text, colour)
    if progress is not None:
        imgui.progress_bar(progress, imgui.ImVec2(-1, 5), "")
    if fitted is not None:
        imgui.progress_bar(fitted, imgui.ImVec2(-_CANCEL_WIDTH - imgui.get_style().item_spacing.x, 0), "")
        imgui.same_line()
        if button("Cancel##fit", _CANCEL_WIDTH):
            ui.board.due.append(partial(refitting.cancel, bench))
    imgui.end()


def _notice_lines(bench: Workbench) -> list[tuple[str, Colour]]:
    """Return the latest notices in the window's words. Guesses are left to the panel, which asks."""
    colours = {}
    for notice in fresh_notices(bench):
        if notice.warning is None:
            colours[notice.text] = _STYLES[notice.level].colour
        elif notice.warning.topic in (Topic.OTHER, Topic.HIDDEN):
            colours[notice.warning.without_advice] = _STYLES[notice.level].colour
    lines = list(colours.items())
    if len(lines) > _MOST_NOTICES:
        return [(f"and {len(lines) - _MOST_NOTICES} more", DIM), *lines[-_MOST_NOTICES:]]
    return lines
