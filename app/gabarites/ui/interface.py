"""The layout of the window, and the two ends of its frame: reading input, and drawing the panels."""

import time
from collections.abc import Callable
from functools import partial

import moderngl
from imgui_bundle import imgui

from gabarites.errors import plain
from gabarites.files import Permit
from gabarites.overlays.picture import Picture
from gabarites.render.camera import Camera, Rect
from gabarites.render.captions import draw_captions
from gabarites.render.framing import viewpoint_of
from gabarites.render.gpu.programs import confine
from gabarites.render.image_files import save_images
from gabarites.render.offscreen import read_image, still_of
from gabarites.render.renderer import Pace, Renderer
from gabarites.scene.contacts import Contacts
from gabarites.ui.bars.axis_widget import draw_axis_widget
from gabarites.ui.bars.menu_bar import (
    draw_context_menu,
    draw_menu_bar,
    draw_notices,
    draw_time_bar,
    fresh_notices,
)
from gabarites.ui.commands import build_commands
from gabarites.ui.controls.widgets import apply_theme, fixed_panel, scene_pen, share_of_width
from gabarites.ui.file_actions import free_screenshot_name
from gabarites.ui.panels.gallery import draw_gallery, draw_gallery_panel
from gabarites.ui.panels.model import draw_model_panel
from gabarites.ui.panels.scene import draw_compare_panel, draw_scene_panel
from gabarites.ui.state import UiState
from gabarites.ui.window import Window
from gabarites.workbench.bench import Workbench
from gabarites.workbench.pictures import scene_picture
from gabarites.workbench.state.modes import Mode

_PANEL_WIDTH, _MENU_HEIGHT, _TIME_HEIGHT, _TIME_WIDTH = 304, 23, 39, 610
_PANELS = {
    Mode.SCENE: draw_scene_panel,
    Mode.MODEL: draw_model_panel,
    Mode.GALLERY: draw_gallery_panel,
    Mode.COMPARE: draw_compare_panel,
}
_ATTENTIVE, _DROWSY = 0.5, 1.0  # seconds after the last change: until frames slow down, and until they stop


class Interface(UiState):
    def __init__(self, bench: Workbench, camera: Camera, size: tuple[int, int]) -> None:
        self.window = Window(size)
        super().__init__(bench, camera, Renderer(self.window.context))
        apply_theme()
        self.board.commands = build_commands(self)
        self._views: list[tuple[Picture, Camera]] = []
        self._last_change, self._frame_seconds, self._has_drawn = time.monotonic(), 0.0, False
        self._notices: object = None

    def is_asleep(self) -> bool:
        """Whether the last frame still shows all that there is, so that none need be drawn."""
        bench, window, notices = self.bench, self.window, fresh_notices(self.bench)
        is_owed = self.renderer.owes_detail or self.board.due or window.dropped or window.is_closing
        is_owed = (
            is_owed
            or window.has_input
            or (bench.modes.current == Mode.GALLERY and bench.is_loaded and not bench.gallery.is_filled)
        )
        if is_owed or bench.is_working or not bench.is_still or notices != self._notices:
            self._last_change = time.monotonic()
        self._notices = notices
        return time.monotonic() - max(self._last_change, window.last_event) > _DROWSY

    def finish_frame(self, began: float) -> None:
        if self._has_drawn:
            self.window.present()
            self._frame_seconds += (time.monotonic() - began - self._frame_seconds) / 8
        # A still picture need not burn a processor that a fit or a compile could use.
        is_attentive = self.window.has_input or time.monotonic() - self.window.last_event < _ATTENTIVE
        if self.bench.is_still and not is_attentive:
            self.window.rest(0.1 if self._has_drawn else 0.2)
        self._has_drawn = False

    def read_input(self, seconds: float) -> None:
        bench, window = self.bench, self.window
        window.begin_frame(seconds)
        (width, height), time_bar = (
            imgui.get_io().display_size,
            _TIME_HEIGHT * (bench.modes.shows_scene),
        )
        self._area = Rect(
            0, _MENU_HEIGHT, max(width - _PANEL_WIDTH, 8), max(height - _MENU_HEIGHT - time_bar, 8)
        )
        self.scene_view.camera.rect = self._area._replace(height=max(height - _MENU_HEIGHT - _TIME_HEIGHT, 8))
        bench.saving.viewpoint = viewpoint_of(self.scene_view.camera, bench.stage.cut)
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
        if bench.modes.current == Mode.MODEL and bench.model:
            self._attempt(
                partial(
                    self.model_view.lay_out,
                    self._area._replace(height=max(height - _MENU_HEIGHT, 8)),
                    bench.model,
                )
            )
            self._attempt(partial(self.model_view.read_mouse, bench.model))
        elif bench.modes.current != Mode.GALLERY:
            self._attempt(self.scene_view.read_mouse)

    def draw_views(self, contacts: Contacts | None) -> None:
        bench, self.renderer.owes_detail = self.bench, False
        if bench.modes.current == Mode.MODEL and bench.model:
            self._views = self.model_view.pictures(bench.model)
        else:
            self._views = (
                []
                if bench.modes.current == Mode.GALLERY
                else [(scene_picture(bench, contacts), self.scene_view.camera)]
            )
        self._draw_views_on(self.window.context.screen, "moving" if imgui.is_any_mouse_down() else "live")
        for picture, camera in self._views:
            draw_captions(scene_pen(), picture, camera)

    def _draw_views_on(self, target: moderngl.Framebuffer, pace: Pace) -> None:
        width, height = self.window.pixels
        confine(target, (0, 0, width, height))
        if len(self._views) != 1:
            target.clear(0.105, 0.115, 0.14, 1)
        for picture, camera in self._views:
            self.renderer.draw(target, picture, camera, height, self.window.scale, pace)

    def draw_panels(self, contacts: int) -> None:
        bench, window, area = self.bench, self.window, self._area
        self._attempt(partial(draw_menu_bar, self, contacts, self._frame_seconds))
        below = imgui.get_io().display_size.y - area.y - area.height
        # In a narrow window the time bar runs under the side panel too, or its slider would have no room.
        is_narrow = area.width < _TIME_WIDTH
        if below > 1:
            self._attempt(
                partial(
                    draw_time_bar,
                    self,
                    Rect(0, area.y + area.height, area.width + _PANEL_WIDTH * is_narrow, below),
                )
            )
            self._attempt(partial(draw_axis_widget, self))
            self._attempt(partial(draw_context_menu, self))
        if bench.modes.current == Mode.GALLERY:
            self._attempt(partial(draw_gallery, self, area))
        with fixed_panel(
            "side", Rect(area.width, area.y, _PANEL_WIDTH, area.height + below * (not is_narrow))
        ):
            width = share_of_width(len(Mode))
            for mode in Mode:
                self._attempt(partial(self.board.button, mode, width, mode))
                imgui.same_line()
            imgui.new_line()
            if bench.is_loaded:
                imgui.begin_child(
                    bench.modes.current
                )  # each keeps its own scrolling, under buttons that stay
                self._attempt(partial(_PANELS[bench.modes.current], self))
                imgui.end_child()
        self._attempt(partial(draw_notices, self, area))
        self._attempt(self.files.draw)
        imgui.render()
        self.panels.draw(window.context.screen, window.pixels)
        if self.screenshot:
            with bench.notices.reporting("The screenshot"):
                self._save_screenshot()
        self.panels.forget_unshown()
        name = f"{plain(bench.stage.path.name)} - " if bench.stage.path else ""
        window.set_title(f"{'*' * bench.saving.is_unsaved}{name}Gabarites")
        self._has_drawn = True

    def close(self) -> None:
        self.window.close()

    def _save_screenshot(self) -> None:
        """The frame is drawn again, at its best. The window's own buffer cannot be read everywhere."""
        kind, self.screenshot, window, path = self.screenshot, None, self.window, free_screenshot_name()
        if kind == "view" and len(self._views) == 1:
            image = still_of(self.renderer, *self._views[0], window.scale)
        else:
            target = window.context.simple_framebuffer(window.pixels)
            self._draw_views_on(target, "still")
            self.panels.draw(target, window.pixels)
            x, y, width, height = (round(side * window.scale) for side in self._area)
            image = read_image(target).crop((x, y, x + width, y + height) if kind == "view" else None)
        save_images(path, [image], Permit())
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
