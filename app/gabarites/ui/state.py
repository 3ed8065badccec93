"""What the commands and panels share."""

from functools import partial

from imgui_bundle import imgui

from gabarites.render.camera import Camera
from gabarites.ui.board import CommandBoard
from gabarites.ui.fields import Fields
from gabarites.ui.file_actions import FileActions
from gabarites.ui.model_view import ModelView
from gabarites.ui.scene_view import SceneView
from gabarites.workbench.bench import MODEL, Workbench


class UiState:
    def __init__(self, bench: Workbench, camera: Camera) -> None:
        self.bench, self.board, self.files = bench, CommandBoard(), FileActions(bench)
        self.scene_view, self.model_view = SceneView(bench, camera), ModelView(bench)
        self.fields = Fields(bench, self.board)
        self.is_open, self.wants_screenshot = True, False
        self.count_in_hand: int | None = None

    @property
    def hears_keys(self) -> bool:
        in_menu = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        return self.files.dialog is None and not (in_menu or imgui.get_io().want_text_input)

    def ask_to_quit(self) -> None:
        self.files.unless_unsaved(partial(setattr, self, "is_open", False))

    def frame_all(self) -> None:
        if self.bench.mode == MODEL and self.bench.model:
            self.model_view.frame(self.bench.model)
        else:
            self.scene_view.frame_all()
