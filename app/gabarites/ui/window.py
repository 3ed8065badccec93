"""The window, and the events that it feeds to ImGui.

moderngl-window gives the keys, characters, mouse and wheel. glfw is asked only for what that lacks: dropped
files, the clipboard, focus, the Command key, the letter on a key, the framebuffer's size, the screen's scale,
and waiting for an event.
"""

import os
import string
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

# First: it brings the glfw library that both it and the glfw package must then share.
from imgui_bundle import imgui  # isort: skip

import glfw
import moderngl
from moderngl_window.context.glfw import Keys
from moderngl_window.context.glfw import Window as GlfwWindow

from gabarites.errors import GabaritesError
from gabarites.render.offscreen import no_opengl
from gabarites.ui.display import require_display

# The keys that the viewer reads, from glfw's codes to ImGui's.
_NAMES = (
    "space tab enter escape backspace delete home end page_up page_down period left_bracket right_bracket"
)
_KEYS = {
    getattr(Keys, name.upper()): getattr(imgui.Key, name)
    for name in (*_NAMES.split(), "f1", "f2", "f12", *string.ascii_lowercase)
}
_KEYS |= {getattr(Keys, f"NUMBER_{digit}"): getattr(imgui.Key, f"_{digit}") for digit in string.digits}
_KEYS |= {
    getattr(Keys, way.upper()): getattr(imgui.Key, f"{way}_arrow") for way in ("left", "right", "up", "down")
}
_KEYS |= {getattr(glfw, f"KEY_KP_{digit}"): getattr(imgui.Key, f"keypad{digit}") for digit in string.digits}
_KEYS |= {
    glfw.KEY_KP_ENTER: imgui.Key.enter,
    glfw.KEY_KP_DECIMAL: imgui.Key.keypad_decimal,
    glfw.KEY_KP_DIVIDE: imgui.Key.slash,
    glfw.KEY_SLASH: imgui.Key.slash,
}
_MODIFIERS = {
    imgui.Key.mod_ctrl: (glfw.KEY_LEFT_CONTROL, glfw.KEY_RIGHT_CONTROL),
    imgui.Key.mod_shift: (glfw.KEY_LEFT_SHIFT, glfw.KEY_RIGHT_SHIFT),
    imgui.Key.mod_alt: (glfw.KEY_LEFT_ALT, glfw.KEY_RIGHT_ALT),
    imgui.Key.mod_super: (glfw.KEY_LEFT_SUPER, glfw.KEY_RIGHT_SUPER),
}
# Seconds, as ImGui is told. It takes in one press or release a frame, so slow ones would part a double click.
_LONGEST_FRAME = 0.1
_SMALLEST = 640, 400  # width and height


class _Backend(GlfwWindow):
    """moderngl-window's window, with its glfw handle and the state of the Command key laid open."""

    has_command_key = False

    @property
    def handle(self) -> Any:
        return self._window

    def _handle_modifiers(self, bits: int) -> None:
        super()._handle_modifiers(bits)
        self.has_command_key = bool(bits & glfw.MOD_SUPER)


def _open(size: tuple[int, int]) -> Any:
    """Open a hidden window, or raise an error that says what the system lacks."""
    require_display()
    complaints: list[str] = []
    glfw.set_error_callback(lambda _, text: complaints.append(os.fsdecode(text)))
    if not glfw.init():
        raise GabaritesError(f"cannot open the display: {complaints[-1] if complaints else 'glfw failed'}")
    try:
        return _Backend(title="Gabarites", size=size, samples=0, visible=False)
    except Exception as error:  # glcontext raises nothing narrower
        raise no_opengl(complaints[-1] if complaints else error) from error


class Window:
    """The window and its ImGui context. Its units are points: pixels divided by `scale`, on every system."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._window = _open(size)
        self.context: moderngl.Context = self._window.ctx
        # Kept as they were pressed: in a slow frame, ImGui can see Ctrl go up before it sees the key.
        self.chords: list[int] = []
        self.dropped: list[Path] = []
        self.last_event = time.monotonic()
        self._handle = self._window.handle
        self._pixels = glfw.get_framebuffer_size(self._handle)
        self._shown = False
        glfw.set_window_size_limits(self._handle, *_SMALLEST, glfw.DONT_CARE, glfw.DONT_CARE)
        imgui.create_context()
        self._io = imgui.get_io()
        self._configure_imgui()
        self._listen()

    def _configure_imgui(self) -> None:
        io = self._io
        handle = self._handle
        io.set_ini_filename(None)
        io.config_drag_click_to_input_text = True
        # A panel that raises leaves its pushes unpopped, which ImGui is to mend quietly.
        io.config_error_recovery_enable_assert = False
        io.config_error_recovery_enable_debug_log = False
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: os.fsdecode(
            glfw.get_clipboard_string(handle) or ""
        )
        platform.platform_set_clipboard_text_fn = lambda _, text: glfw.set_clipboard_string(handle, text)

    def _listen(self) -> None:
        """Route the events of moderngl-window and glfw through `_on_event`."""
        io = self._io
        self._window.exit_key = None
        self._window.fullscreen_key = None
        for event, respond in {
            "key": self._on_key,
            "mouse_position": self._on_move,
            "mouse_drag": self._on_move,
            "mouse_press": partial(self._on_button, True),
            "mouse_release": partial(self._on_button, False),
            "mouse_scroll": io.add_mouse_wheel_event,
        }.items():
            setattr(self._window, f"{event}_event_func", partial(self._on_event, respond))
        self._window.unicode_char_entered_func = partial(self._on_event, io.add_input_characters_utf8)
        for listen, react in (
            (glfw.set_window_focus_callback, lambda focused: io.add_focus_event(bool(focused))),
            (glfw.set_window_refresh_callback, lambda: None),
            # On the way to or from a Retina screen these two change, but the size in points does not.
            (glfw.set_framebuffer_size_callback, self._on_new_pixels),
            (glfw.set_window_content_scale_callback, lambda *_: None),
            (glfw.set_drop_callback, lambda paths: self.dropped.extend(map(Path, paths))),
        ):
            listen(self._handle, lambda _, *event, react=react: self._on_event(react, *event))

    @property
    def pixels(self) -> tuple[int, int]:
        """The width and height of the framebuffer."""
        width, height = self._pixels
        return max(width, 1), max(height, 1)

    @property
    def scale(self) -> float:
        """The number of pixels in a point."""
        return glfw.get_window_content_scale(self._handle)[0] or 1.0

    def set_title(self, title: str) -> None:
        if title != self._window.title:
            self._window.title = title

    @property
    def is_closing(self) -> bool:
        """Whether the user has asked to close it."""
        return bool(self._window.is_closing)

    def take_close_request(self) -> bool:
        """Return whether the user has asked to close the window, and keep it open for now."""
        was_asked = self.is_closing
        self._window.is_closing = False
        return was_asked

    @property
    def has_input(self) -> bool:
        """Whether events are still queued: ImGui takes in only about one key a frame."""
        return len(imgui.get_current_context().input_events_queue) > 0

    def begin_frame(self, seconds: float) -> None:
        """Start an ImGui frame, this many seconds after the last."""
        scale = self.scale
        width, height = self.pixels
        self._io.display_size = imgui.ImVec2(width / scale, height / scale)
        self._io.display_framebuffer_scale = imgui.ImVec2(scale, scale)
        self._io.delta_time = min(max(seconds, 1e-4), _LONGEST_FRAME)
        imgui.new_frame()

    def present(self) -> None:
        """Show the frame, and take in new events. The window first appears when it has a frame to show."""
        if not self._shown:
            self._window.visible = True
            self._shown = True
        self._window.swap_buffers()

    def rest(self, seconds: float) -> None:
        """Sleep until an event comes, for at most this long."""
        glfw.wait_events_timeout(seconds)

    def close(self) -> None:
        imgui.destroy_context()
        self._window.destroy()

    def _on_event(self, react: Any, *event: Any) -> None:
        self.last_event = time.monotonic()
        react(*event)

    def _on_new_pixels(self, width: int, height: int) -> None:
        self._pixels = width, height

    def _on_key(self, key: int, action: int, _: object) -> None:
        """Pass a key on to ImGui, and note it as a chord for the commands."""
        is_down = action == Keys.ACTION_PRESS
        if not is_down and action != Keys.ACTION_RELEASE:
            return
        held = self._send_modifiers(key, is_down)
        # Keys are named by their place on a US keyboard; people go by the letter on the key.
        letter = glfw.get_key_name(key, 0) if glfw.KEY_APOSTROPHE <= key <= glfw.KEY_GRAVE_ACCENT else None
        if letter and letter in string.ascii_lowercase:
            key = ord(letter.upper())
        if key not in _KEYS:
            return
        # Typing arrives as characters. With its keys as well, ImGui would take in one letter a frame.
        is_typing = self._io.want_text_input and key <= glfw.KEY_GRAVE_ACCENT
        # Tab is a command, so it goes from field to field only once one is typed in.
        is_withheld = is_typing or (key == glfw.KEY_TAB and not self._io.want_text_input)
        if not (is_down and is_withheld) or held & {imgui.Key.mod_ctrl, imgui.Key.mod_super}:
            self._io.add_key_event(_KEYS[key], is_down)
        if is_down:
            if imgui.Key.mod_super in held and sys.platform == "darwin":
                held.add(imgui.Key.mod_ctrl)
            self.chords.append(_KEYS[key].value + sum(each.value for each in held - {imgui.Key.mod_super}))

    def _send_modifiers(self, key: int = 0, is_down: bool = False) -> set[imgui.Key]:
        """Tell ImGui which modifiers are held, and return them.

        `key` is that of the event in hand: on X11 a modifier's own event still carries its old state.
        """
        now = self._window.modifiers
        states = now.ctrl, now.shift, now.alt, self._window.has_command_key
        held = {
            each for (each, keys), was in zip(_MODIFIERS.items(), states) if (is_down if key in keys else was)
        }
        for modifier in _MODIFIERS:
            self._io.add_key_event(modifier, modifier in held)
        return held

    def _on_move(self, x: float, y: float, *_: float) -> None:
        to_points = self.pixels[0] / max(self._window.width, 1) / self.scale
        self._io.add_mouse_pos_event(x * to_points, y * to_points)

    def _on_button(self, is_down: bool, x: float, y: float, button: int) -> None:
        self._send_modifiers()
        self._io.add_mouse_button_event(button - self._window.mouse.left, is_down)
