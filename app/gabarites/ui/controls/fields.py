"""Number fields that edit the scene. A drag is one undo, and a typed number waits until it is finished."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from imgui_bundle import imgui

from gabarites.kernels.types import Floats
from gabarites.ui.controls.board import CommandBoard
from gabarites.ui.controls.widgets import caption
from gabarites.workbench.actions import undoing
from gabarites.workbench.bench import Workbench

_FARTHEST = 1e8  # metres or degrees


class _Draft(NamedTuple):
    """The new numbers of a field, which have yet to be applied."""

    title: str
    numbers: Floats
    apply: Callable[[Floats], object]
    changes_layout: bool


class Fields:
    """Draws the number fields, and remembers which of them is being dragged or typed in."""

    def __init__(self, bench: Workbench, board: CommandBoard) -> None:
        self._bench = bench
        self._board = board
        self._typed: _Draft | None = None
        self._editing: str | None = None  # the title of the field whose edit has begun

    def draw(
        self,
        title: str,
        numbers: Floats,
        speed: float,
        style: str,
        apply: Callable[[Floats], object],
        changes_layout: bool = True,
    ) -> None:
        """Draw a field of one number or three, which change by `speed` for each point that it is dragged.

        `style` is their printf format. Those that were not touched reach `apply` with all their digits.
        """
        caption(title)
        if self._typed and self._typed.title == title:
            numbers = self._typed.numbers
        shown = numbers.round(3).astype(np.float32) + 0  # never -0.000
        field: Any = imgui.drag_float3 if len(shown) == 3 else imgui.drag_float
        flags = imgui.SliderFlags_.color_markers if len(shown) == 3 else 0  # as on the gizmo's arms
        changed, entered = field(f"##{title}", shown.squeeze().tolist(), speed, format=style, flags=flags)
        if changed:
            rounded = np.round(np.clip(entered, -_FARTHEST, _FARTHEST), 3)
            draft = _Draft(title, np.where(shown == entered, numbers, rounded), apply, changes_layout)
            if imgui.get_io().want_text_input:
                self._typed = draft
            else:
                self._commit(draft)
        if self._typed and self._typed.title == title and not imgui.is_item_active():
            self._finish_typing()

    def begin_frame(self) -> None:
        """End the edit of a field that has been let go, and have a double click select all of a number."""
        context = imgui.get_current_context()
        is_double = imgui.is_mouse_released(0) and imgui.get_io().mouse_clicked_last_count[0] > 1
        if is_double and context.active_id and context.active_id == context.temp_input_id:
            context.input_text_state.select_all()  # ImGui would stop at the decimal point
        if not imgui.is_any_item_active():
            self._finish_typing()  # its field may no longer be drawn
            self._editing = None

    def _finish_typing(self) -> None:
        if self._typed and not imgui.is_key_pressed(imgui.Key.escape):
            self._commit(self._typed)
        self._typed = None
        self._editing = None

    def _commit(self, draft: _Draft) -> None:
        if draft.title != self._editing:
            self._editing = draft.title
            self._board.due.append(partial(undoing.begin_edit, self._bench, draft.changes_layout))
        self._board.due.append(partial(draft.apply, draft.numbers))
