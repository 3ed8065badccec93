"""What the commands and panels share."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Literal

from imgui_bundle import imgui

from gabarites.loading.model import Model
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
    """The parts of the interface, and what its widgets remember between frames. Every panel is given it."""

    def __init__(self, bench: Workbench, camera: Camera, renderer: Renderer) -> None:
        self.bench = bench
        self.board = CommandBoard()
        self.files = FileActions(bench)
        self.fields = Fields(bench, self.board)
        self.scene_view = SceneView(bench, camera)
        self.model_view = ModelView(bench)
        self.renderer = renderer
        self.panels = ImguiPass(renderer.programs)
        self.is_open = True
        self.frame_seconds = 0.0  # a running mean of the time that a frame takes
        self.screenshot: Literal["window", "view"] | None = None  # to take after this frame
        self.dragged_budget: float | None = None  # of pieces or centimetres, while its slider is held
        self.typed_name = ""  # of a piece, until it is entered
        self.held_buttons: set[str] = set()  # the driving buttons that the mouse holds
        self.filters = defaultdict[str, str](str)  # what is typed over each list
        self.listed_encounter: int | None = None  # the row that a run's list was last scrolled to
        self.sorts_by_error = False  # whether the gallery is sorted by error, and not by name

    @property
    def hears_keys(self) -> bool:
        """Whether keys are commands, which they are not in a dialog, a menu or a text field."""
        in_menu = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        return self.files.dialog is None and not (in_menu or imgui.get_io().want_text_input)

    @property
    def inspected(self) -> Model | None:
        """The model or the link that Model shows, or None in the other modes."""
        model = self.bench.model if self.bench.modes.current == Mode.MODEL else None
        return model and self.model_view.part_in_view(model)

    def ask_to_quit(self) -> None:
        """Close the window, after asking about any unsaved work."""
        self.files.unless_unsaved(partial(setattr, self, "is_open", False))

    def frame_all(self) -> None:
        """Bring the scene into view, or in Model the model."""
        if self.inspected:
            self.model_view.frame(self.inspected)
        else:
            self.scene_view.frame_all()

    def turn_to(self, view: str) -> None:
        """Look from a side, such as "top", or with "3d" from an angle."""
        if self.bench.modes.current == Mode.MODEL:
            self.model_view.shown = next(name for name in self.model_view.cameras if name.lower() == view)
        else:
            self.scene_view.camera.turn_to(view)

    def filter_field(self, name: str) -> str:
        """Draw a field over the list of this name, and return what is typed in it."""
        imgui.set_next_item_width(-1)
        _, self.filters[name] = imgui.input_text_with_hint(f"##{name}", "Filter", self.filters[name])
        return self.filters[name]


def matching(typed: str, texts: Sequence[str]) -> list[int]:
    """Return the indices of the texts that contain what was typed, in any letter case."""
    wanted = typed.strip().casefold()
    return [row for row, text in enumerate(texts) if wanted in text.casefold()]
