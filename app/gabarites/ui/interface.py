"""The layout of the window, and the two ends of its frame: reading input, and drawing the panels."""

import time
from collections.abc import Callable
from functools import partial

import moderngl
from imgui_bundle import imgui
from imgui_bundle.imguizmo import im_guizmo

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
from gabarites.ui.bars.menu_bar import draw_context_menu, draw_menu_bar
from gabarites.ui.bars.notices import draw_notices, fresh_notices
from gabarites.ui.bars.time_bar import TIME_BAR_HEIGHT, draw_time_bar, has_time_bar
from gabarites.ui.bars.tool_bar import TOOL_BAR_HEIGHT, draw_tool_bar
from gabarites.ui.commands import build_commands
from gabarites.ui.controls.widgets import PANEL, apply_theme, fixed_panel, scene_pen, share_of_width
from gabarites.ui.file_actions import free_screenshot_name
from gabarites.ui.panels.driving import read_driving_keys
from gabarites.ui.panels.gallery import draw_gallery, draw_gallery_panel
from gabarites.ui.panels.model import draw_model_panel
from gabarites.ui.panels.scene import draw_scene_panel
from gabarites.ui.state import UiState
from gabarites.ui.window import Window
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notice
from gabarites.workbench.pictures import scene_picture
from gabarites.workbench.state.modes import Mode

_PANELS = {
    Mode.SCENE: draw_scene_panel,
    Mode.MODEL: draw_model_panel,
    Mode.GALLERY: draw_gallery_panel,
}
_PANEL_WIDTH = 304  # points
_MENU_HEIGHT = 23
_SMALLEST_VIEW = 8
_SLOW_DOWN_AFTER = 0.5  # seconds since the last event, after which a still picture is drawn less often
_SLEEP_AFTER = 1.0  # seconds since the last change, after which it is not drawn at all
_RESTING_FRAMES = 4  # so that waiting for a task takes a fifth of a core, however slow the drawing
_LONGEST_REST = 0.6  # seconds, by which a task's result may come late
_AVERAGED_FRAMES = 8
_REST_AFTER_DRAWING = 0.1  # seconds that a still window waits for an event
_REST_ASLEEP = 0.2


class Interface(UiState):
    """The window with everything in it. `TheApp.draw_frame` calls its steps in order."""

    def __init__(self, bench: Workbench, camera: Camera, size: tuple[int, int]) -> None:
        self.window = Window(size)
        super().__init__(bench, camera, Renderer(self.window.context))
        apply_theme()
        self.board.commands = build_commands(self)
        self._area = Rect(0, 0, *size)  # of the views, beside the panel and under the menu bar
        self._views: list[tuple[Picture, Camera]] = []
        self._notices: list[Notice] = []
        self._last_change = time.monotonic()
        self._owes_frame = False  # whether the last frame began or ended amid a change, however long ago
        self._has_drawn = False

    def is_asleep(self) -> bool:
        """Return whether the last frame still shows all that there is, so that none need be drawn."""
        notices = fresh_notices(self.bench)
        if self._is_changing or self._owes_frame or notices != self._notices:
            self._last_change = time.monotonic()
        self._notices = notices
        return time.monotonic() - max(self._last_change, self.window.last_event) > _SLEEP_AFTER

    @property
    def _is_changing(self) -> bool:
        """Whether there is input to act on, or work or motion that will change the picture."""
        bench = self.bench
        window = self.window
        has_input = window.has_input or window.dropped or window.is_closing or self.board.due
        is_filling = bench.modes.current == Mode.GALLERY and bench.is_loaded and not bench.gallery.is_filled
        is_busy = self.renderer.owes_detail or is_filling or bench.is_working or not bench.is_still
        return bool(has_input or is_busy)

    @property
    def _views_area(self) -> Rect:
        """The part of the area that the tool bar leaves."""
        bar = TOOL_BAR_HEIGHT if self.inspected else 0
        return self._area._replace(y=self._area.y + bar, height=max(self._area.height - bar, _SMALLEST_VIEW))

    def read_input(self, seconds: float) -> None:
        """Begin a frame: lay out the views, and act on keys, dropped files, due commands and the mouse."""
        bench = self.bench
        self._owes_frame = self._is_changing
        self.window.begin_frame(seconds)
        im_guizmo.begin_frame()
        width, height = imgui.get_io().display_size
        size = max(width - _PANEL_WIDTH, _SMALLEST_VIEW), max(height - _MENU_HEIGHT, _SMALLEST_VIEW)
        self._area = Rect(0, _MENU_HEIGHT, *size)
        self.scene_view.camera.rect = self._area
        bench.saving.viewpoint = viewpoint_of(self.scene_view.camera, bench.stage.cut)
        self.fields.begin_frame()
        self._read_window_events()
        due, self.board.due = self.board.due, []
        for action in due:
            self._attempt(action)
        read_driving_keys(self)
        if model := self.inspected:
            self._attempt(partial(self.model_view.lay_out, self._views_area, model))
            self._attempt(partial(self.model_view.read_mouse, model))
        elif bench.modes.current != Mode.GALLERY:
            self._attempt(self.scene_view.read_mouse)
            self._attempt(partial(self.scene_view.follow_moved_car, seconds))

    def _read_window_events(self) -> None:
        """Queue what the close button, dropped files and keys ask for, unless a dialog is in the way."""
        window = self.window
        has_dialog = self.files.dialog is not None
        if window.take_close_request() and not has_dialog:
            self.board.due.append(self.ask_to_quit)
        if window.dropped and not has_dialog:
            self.board.due.append(
                partial(self.files.take_drop, window.dropped, self.scene_view.spot_for_new())
            )
            window.dropped = []
        chords, window.chords = window.chords, []
        if self.hears_keys and not imgui.is_any_mouse_down():
            for chord in chords:
                self.board.press(chord)
        elif not has_dialog and imgui.Key.escape.value in chords:
            imgui.internal.close_popups_except_modals()

    def draw_views(self, contacts: Contacts | None) -> None:
        """Draw the scene, or the inspected model's views, with their captions."""
        bench = self.bench
        if self.inspected:
            self._views = self.model_view.pictures(self.inspected)
        elif bench.modes.current == Mode.GALLERY:
            self._views = []
        else:
            self._views = [(scene_picture(bench, contacts), self.scene_view.camera)]
        with self.renderer.frame():
            self._draw_views_on(self.window.context.screen, "moving" if imgui.is_any_mouse_down() else "live")
        for picture, camera in self._views:
            draw_captions(scene_pen(), picture, camera)

    def _draw_views_on(self, target: moderngl.Framebuffer, pace: Pace) -> None:
        width, height = self.window.pixels
        confine(target, (0, 0, width, height))
        if len(self._views) != 1:  # one view covers all that the panels leave
            target.clear(*PANEL, 1)
        for picture, camera in self._views:
            self.renderer.draw(target, picture, camera, height, self.window.scale, pace)

    def draw_panels(self, contacts: int) -> None:
        """End the frame: draw the bars, the side panel, the notices and any dialog."""
        bench = self.bench
        area = self._area
        uncovered = area
        self._attempt(partial(draw_menu_bar, self, contacts))
        if has_time_bar(bench):
            uncovered = area._replace(height=area.height - TIME_BAR_HEIGHT)
            bar = Rect(area.x, area.y + uncovered.height, area.width, TIME_BAR_HEIGHT)
            self._attempt(partial(draw_time_bar, self, bar))
        if bench.modes.shows_scene:
            self._attempt(partial(draw_axis_widget, self))
            self._attempt(partial(draw_context_menu, self))
        if self.inspected:
            self._attempt(partial(draw_tool_bar, self, self.inspected, area._replace(height=TOOL_BAR_HEIGHT)))
        if bench.modes.current == Mode.GALLERY:
            self._attempt(partial(draw_gallery, self, area))
        self._draw_side_panel()
        self._attempt(partial(draw_notices, self, uncovered))
        self._attempt(self.files.draw)
        imgui.render()
        self.panels.draw(self.window.context.screen, self.window.pixels)
        if self.screenshot:
            with bench.notices.reporting("The screenshot"):
                self._save_screenshot()
        self.panels.forget_unshown()
        name = f"{plain(bench.stage.path.name)} - " if bench.stage.path else ""
        star = "*" if bench.saving.is_unsaved else ""
        self.window.set_title(f"{star}{name}Gabarites")
        self._has_drawn = True
        # A task that this frame started may be over before the next, which must still show its result.
        self._owes_frame |= self._is_changing

    def _draw_side_panel(self) -> None:
        area = self._area
        with fixed_panel("side", Rect(area.width, area.y, _PANEL_WIDTH, area.height)):
            width = share_of_width(len(Mode))
            for mode in Mode:
                self._attempt(partial(self.board.plain_button, mode, mode, width))
                imgui.same_line()
            imgui.new_line()
            imgui.spacing()
            if self.bench.is_loaded:
                # Each mode keeps its own scrolling, under buttons that stay.
                imgui.begin_child(self.bench.modes.current)
                self._attempt(partial(_PANELS[self.bench.modes.current], self))
                imgui.end_child()

    def finish_frame(self, began: float) -> None:
        """Show the frame that began at this monotonic time, and rest if nothing is moving."""
        if self._has_drawn:
            self.window.present()
            self.frame_seconds += (time.monotonic() - began - self.frame_seconds) / _AVERAGED_FRAMES
        # A still picture need not burn a processor that a fit or a compile could use.
        is_in_use = self.window.has_input or time.monotonic() - self.window.last_event < _SLOW_DOWN_AFTER
        if self.bench.is_still and not is_in_use:
            self.window.rest(self._pause)
        self._has_drawn = False

    @property
    def _pause(self) -> float:
        """The seconds to rest after a frame of a still picture. Slow frames must leave a task its turn."""
        if not self._has_drawn:
            return _REST_ASLEEP
        draws_cards = self.bench.modes.current == Mode.GALLERY
        if self.renderer.owes_detail or draws_cards or not self.bench.is_working:
            return _REST_AFTER_DRAWING
        return min(max(_RESTING_FRAMES * self.frame_seconds, _REST_AFTER_DRAWING), _LONGEST_REST)

    def close(self) -> None:
        """Close the window."""
        self.window.close()

    def _save_screenshot(self) -> None:
        """Draw the frame again at its best, and save it. Not every driver can read the window back."""
        window = self.window
        is_view_alone = self.screenshot == "view"
        self.screenshot = None
        if is_view_alone and len(self._views) == 1:
            image = still_of(self.renderer, *self._views[0], window.scale)
        else:
            target = window.context.simple_framebuffer(window.pixels)
            self._draw_views_on(target, "still")
            self.panels.draw(target, window.pixels)
            image = read_image(target)
            if is_view_alone:
                x, y, width, height = (round(side * window.scale) for side in self._views_area)
                image = image.crop((x, y, x + width, y + height))
        path = free_screenshot_name()
        save_images(path, [image], Permit())
        self.bench.notices.add(f"Saved {path}")

    def _attempt(self, action: Callable[[], object]) -> None:
        """Run an action, and turn a failure into a notice.

        A failed panel leaves ImGui's windows and styles open, so those are closed before the next is drawn.
        """
        before = imgui.internal.ErrorRecoveryState()
        imgui.internal.error_recovery_store_state(before)
        with self.bench.notices.reporting("The window"):
            try:
                action()
            except Exception:
                imgui.internal.error_recovery_try_to_recover_state(before)
                raise
