"""The layout of the window, and the two ends of its frame: reading input, and drawing the panels."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import imgui

from gabarites.errors import plain
from gabarites.files import Permit
from gabarites.overlays.picture import Picture
from gabarites.render.camera import Camera, Rect
from gabarites.render.captions import draw_captions
from gabarites.render.image_files import save_images
from gabarites.render.imgui_pass import ImguiPass
from gabarites.render.offscreen import read_image
from gabarites.render.programs import confine
from gabarites.render.renderer import Renderer
from gabarites.ui.bars import draw_menu_bar, draw_notices, draw_time_bar
from gabarites.ui.commands import build_commands
from gabarites.ui.file_actions import free_screenshot_name
from gabarites.ui.model_panel import draw_model_panel
from gabarites.ui.scene_panel import draw_compare_panel, draw_scene_panel
from gabarites.ui.state import UiState
from gabarites.ui.widgets import apply_theme, fixed_panel, scene_pen
from gabarites.ui.window import Window
from gabarites.workbench.bench import COMPARE, MODEL, MODES, SCENE, Workbench

_PANEL_WIDTH, _MENU_HEIGHT, _TIME_HEIGHT, _TIME_WIDTH = 304, 23, 39, 610
_PANELS = {SCENE: draw_scene_panel, COMPARE: draw_compare_panel, MODEL: draw_model_panel}


class Interface(UiState):
    def __init__(self, bench: Workbench, camera: Camera, size: tuple[int, int]) -> None:
        super().__init__(bench, camera)
        self.window = Window(size)
        self._renderer = Renderer(self.window.context, for_stills=False)
        self._panels = ImguiPass(self._renderer.programs)
        apply_theme()
        self.board.commands = build_commands(self)

    def read_input(self, seconds: float) -> None:
        bench, window = self.bench, self.window
        window.begin_frame(seconds)
        width, height = imgui.get_io().display_size
        area = Rect(
            0, _MENU_HEIGHT, max(width - _PANEL_WIDTH, 8), max(height - _MENU_HEIGHT - _TIME_HEIGHT, 8)
        )
        self.scene_view.camera.rect = area
        self.fields.begin_frame()
        if window.take_close_request() and self.files.dialog is None:
            self.board.due.append(self.ask_to_quit)
        if window.dropped and self.files.dialog is None:
            self.board.due.append(
                partial(self.files.take_drop, window.dropped, self.scene_view.spot_for_new())
            )
            window.dropped = []
        chords, window.chords = window.chords, []
        if self.hears_keys and not imgui.is_any_mouse_down():
            for chord in chords:
                self.board.press(chord)
        elif self.files.dialog is None and imgui.Key.escape.value in chords:
            imgui.internal.close_popups_except_modals()
        due, self.board.due = self.board.due, []
        for action in due:
            self._attempt(action)
        if bench.mode == MODEL and bench.model:
            self._attempt(partial(self.model_view.lay_out, area, bench.model))
            self._attempt(partial(self.model_view.read_mouse, bench.model))
        else:
            self._attempt(self.scene_view.read_mouse)

    def draw_views(self, views: list[tuple[Picture, Camera]]) -> None:
        screen, (width, height) = self.window.context.screen, self.window.pixels
        confine(screen, (0, 0, width, height))
        if len(views) > 1:
            screen.clear(0.105, 0.115, 0.14, 1)
        for picture, camera in views:
            self._renderer.draw(screen, picture, camera, height, self.window.scale)
            draw_captions(scene_pen(), picture, camera)

    def draw_panels(self, contacts: int, frame_seconds: float) -> None:
        bench, window, area = self.bench, self.window, self.scene_view.camera.rect
        self._attempt(partial(draw_menu_bar, self, contacts, frame_seconds))
        # In a narrow window the time bar runs under the side panel too, or its slider would have no room.
        is_narrow = area.width < _TIME_WIDTH
        time_bar = Rect(0, area.y + area.height, area.width + _PANEL_WIDTH * is_narrow, _TIME_HEIGHT)
        self._attempt(partial(draw_time_bar, self, time_bar))
        side = Rect(area.width, area.y, _PANEL_WIDTH, area.height + _TIME_HEIGHT * (not is_narrow))
        with fixed_panel("side", side):
            self._attempt(partial(self.board.grid, 3, *MODES))
            if bench.is_loaded:
                self._attempt(partial(_PANELS[bench.mode], self))
        self._attempt(partial(draw_notices, self, area))
        self._attempt(self.files.draw)
        imgui.render()
        self._panels.draw(window.context.screen, window.pixels)
        if self.wants_screenshot:
            self.wants_screenshot = False
            with bench.notices.reporting("The screenshot"):
                self._save_screenshot()
        name = f"{plain(bench.stage.path.name)} - " if bench.stage.path else ""
        window.set_title(f"{'*' * bench.is_unsaved}{name}Gabarites")

    def close(self) -> None:
        self.window.close()

    def _save_screenshot(self) -> None:
        path = free_screenshot_name()
        save_images(path, [read_image(self.window.context.screen, self.window.pixels)], Permit())
        self.bench.notices.add(f"Saved {path}")

    def _attempt(self, action: Callable[[], object]) -> None:
        """A failed panel leaves ImGui's windows and styles open, and the next would be drawn in them."""
        before = imgui.internal.ErrorRecoveryState()
        imgui.internal.error_recovery_store_state(before)
        with self.bench.notices.reporting("The window"):
            try:
                action()
            except Exception:
                imgui.internal.error_recovery_try_to_recover_state(before)
                raise
