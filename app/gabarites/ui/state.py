"""What the commands and panels share."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Literal

from imgui_bundle import imgui

from gabarites.render.camera import Camera
from gabarites.render.passes.panels import ImguiPass
from gabarites.render.renderer import Renderer
from gabarites.ui.controls.board import CommandBoard
from gabarites.ui.controls.fields import Fields
from gabarites.ui.file_actions import FileActions
from gabarites.ui.viewports.model_view import ModelView
from gabarites.ui.viewports.scene_view import SceneView
from gabarites.workbench.bench import Workbench
from gabarites.workbench.state.modes import Mode


class UiState:
    def __init__(self, bench: Workbench, camera: Camera, renderer: Renderer) -> None:
        self.bench, self.board, self.files = bench, CommandBoard(), FileActions(bench)
        self.scene_view, self.model_view = SceneView(bench, camera), ModelView(bench)
        self.fields = Fields(bench, self.board)
        self.renderer, self.panels = renderer, ImguiPass(renderer.programs)
        self.is_open = True
        self.screenshot: Literal["window", "view"] | None = None  # to take after this frame
        self.count_in_hand: int | None = None
        self.filters = defaultdict[str, str](str)  # what is typed over each list

    @property
    def hears_keys(self) -> bool:
        in_menu = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        return self.files.dialog is None and not (in_menu or imgui.get_io().want_text_input)

    def ask_to_quit(self) -> None:
        self.files.unless_unsaved(partial(setattr, self, "is_open", False))

    def frame_all(self) -> None:
        if self.bench.modes.current == Mode.MODEL and self.bench.model:
            self.model_view.frame(self.bench.model)
        else:
            self.scene_view.frame_all()

    def turn_to(self, view: str) -> None:
        if self.bench.modes.current == Mode.MODEL:
            self.model_view.shown = next(name for name in self.model_view.cameras if name.lower() == view)
        else:
            self.scene_view.camera.turn_to(view)

    def filtered(self, name: str, texts: Sequence[str]) -> Sequence[int]:
        """Draws a field over a list, and gives the rows that hold what is typed in it."""
        imgui.set_next_item_width(-1)
        self.filters[name] = imgui.input_text_with_hint(f"##{name}", "Filter", self.filters[name])[1]
        return matching(self.filters[name], texts)


def matching(typed: str, texts: Sequence[str]) -> Sequence[int]:
    wanted = typed.strip().casefold()
    return (
        [row for row, text in enumerate(texts) if wanted in text.casefold()] if wanted else range(len(texts))
    )
