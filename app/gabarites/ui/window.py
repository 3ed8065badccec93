"""The window, and the events that it feeds to ImGui."""

import os
import re
import string
import sys
import time
import warnings
from pathlib import Path
from typing import Any

# First: it brings the glfw library that both it and the glfw package must then share.
from imgui_bundle import imgui  # isort: skip

import glfw
import moderngl
from moderngl_window.context.glfw import Window as GlfwWindow

from gabarites.errors import GabaritesError
from gabarites.render.offscreen import no_opengl
from gabarites.render.renderer import is_software

_NAMES = (
    "space tab enter escape backspace delete home end page_up page_down period left_bracket right_bracket f12"
)
_KEYS = {getattr(glfw, f"KEY_{name.upper()}"): getattr(imgui.Key, name) for name in _NAMES.split()}
_KEYS |= {getattr(glfw, f"KEY_{name.upper()}"): getattr(imgui.Key, name) for name in string.ascii_lowercase}
_KEYS |= {getattr(glfw, f"KEY_{digit}"): getattr(imgui.Key, f"_{digit}") for digit in string.digits}
_KEYS |= {
    getattr(glfw, f"KEY_{way.upper()}"): getattr(imgui.Key, f"{way}_arrow")
    for way in ("left", "right", "up", "down")
}
_KEYS[glfw.KEY_KP_ENTER] = imgui.Key.enter
_MODIFIERS = {
    imgui.Key.mod_ctrl: (glfw.MOD_CONTROL, glfw.KEY_LEFT_CONTROL, glfw.KEY_RIGHT_CONTROL),
    imgui.Key.mod_shift: (glfw.MOD_SHIFT, glfw.KEY_LEFT_SHIFT, glfw.KEY_RIGHT_SHIFT),
    imgui.Key.mod_alt: (glfw.MOD_ALT, glfw.KEY_LEFT_ALT, glfw.KEY_RIGHT_ALT),
    imgui.Key.mod_super: (glfw.MOD_SUPER, glfw.KEY_LEFT_SUPER, glfw.KEY_RIGHT_SUPER),
}
_CHORD_MODIFIERS = imgui.Key.mod_ctrl, imgui.Key.mod_shift, imgui.Key.mod_alt
_SMALLEST = 640, 400


def _reason(complaints: list[warnings.WarningMessage], otherwise: object) -> str:
    """glfw words its errors as (code) b'text'."""
    return re.sub(r"^\(\d+\) b.(.*).$", r"\1", str(complaints[-1].message if complaints else otherwise))


def _open(size: tuple[int, int]) -> Any:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise GabaritesError("there is no display; `gabarites render -o out.png` draws without one")
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        if not glfw.init():
            raise GabaritesError(f"cannot open the display: {_reason(complaints, 'glfw failed')}")
        try:
            window = GlfwWindow(title="Gabarites", size=size, samples=0, visible=False)
            if not is_software(window.ctx):
                # Only a context can say if multisampling is affordable, and only a new window can have it.
                glfw.destroy_window(window._window)
                window = GlfwWindow(title="Gabarites", size=size, samples=4, visible=False)
        except Exception as error:  # glcontext raises nothing narrower
            raise no_opengl(_reason(complaints, error)) from error
    return window


class Window:
    """Its units are points: pixels divided by `scale`, on every system."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._window = _open(size)
        self.context: moderngl.Context = self._window.ctx
        # Kept as they were pressed: in a slow frame, ImGui can see Ctrl go up before it sees the key.
        self.chords: list[int] = []
        self.dropped: list[Path] = []
        self.last_event = time.monotonic()
        self._handle = handle = self._window._window
        self._shown = False
        imgui.create_context()
        self._io = io = imgui.get_io()
        io.set_ini_filename(None)
        # A panel that raises leaves its pushes unpopped, which ImGui is to mend quietly.
        io.config_error_recovery_enable_assert = io.config_error_recovery_enable_debug_log = False
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: os.fsdecode(
            glfw.get_clipboard_string(handle) or ""
        )
        platform.platform_set_clipboard_text_fn = lambda _, text: glfw.set_clipboard_string(handle, text)
        glfw.set_window_size_limits(handle, *_SMALLEST, glfw.DONT_CARE, glfw.DONT_CARE)
        for listen, react in (
            (glfw.set_key_callback, self._on_key),
            (glfw.set_char_callback, io.add_input_character),
            (glfw.set_cursor_pos_callback, self._on_move),
            (glfw.set_mouse_button_callback, self._on_button),
            (glfw.set_scroll_callback, io.add_mouse_wheel_event),
            (glfw.set_window_focus_callback, lambda focused: io.add_focus_event(bool(focused))),
            (glfw.set_window_refresh_callback, lambda: None),
            (glfw.set_drop_callback, lambda paths: self.dropped.extend(map(Path, paths))),
        ):
            listen(handle, lambda _, *event, react=react: self._on_event(react, event))

    @property
    def pixels(self) -> tuple[int, int]:
        width, height = glfw.get_framebuffer_size(self._handle)
        return max(width, 1), max(height, 1)

    @property
    def scale(self) -> float:
        return glfw.get_window_content_scale(self._handle)[0] or 1.0

    def set_title(self, title: str) -> None:
        if title != self._window.title:
            self._window.title = title

    def take_close_request(self) -> bool:
        asked = glfw.window_should_close(self._handle)
        glfw.set_window_should_close(self._handle, False)
        return bool(asked)

    def begin_frame(self, seconds: float) -> None:
        scale, (width, height) = self.scale, self.pixels
        self._io.display_size = imgui.ImVec2(width / scale, height / scale)
        self._io.display_framebuffer_scale = imgui.ImVec2(scale, scale)
        self._io.delta_time = max(seconds, 1e-4)
        imgui.new_frame()

    def present(self) -> None:
        # Shown only once there is something in it.
        if not self._shown:
            glfw.show_window(self._handle)
            self._shown = True
        self._window.swap_buffers()

    def rest(self, seconds: float) -> None:
        glfw.wait_events_timeout(seconds)

    def close(self) -> None:
        imgui.destroy_context()
        self._window.destroy()

    def _on_event(self, react: Any, event: tuple[Any, ...]) -> None:
        self.last_event = time.monotonic()
        react(*event)

    def _on_key(self, key: int, scancode: int, action: int, modifiers: int) -> None:
        if action == glfw.REPEAT:
            return
        self._send_modifiers(modifiers, key, action == glfw.PRESS)
        # glfw names keys by their place on a US keyboard; people go by the letter on the key.
        letter = (
            glfw.get_key_name(key, scancode) if glfw.KEY_APOSTROPHE <= key <= glfw.KEY_GRAVE_ACCENT else None
        )
        if letter and letter in string.ascii_lowercase:
            key = ord(letter.upper())
        if key in _KEYS:
            # Typing arrives as characters. With its keys as well, ImGui would take in one letter a frame.
            is_typing = self._io.want_text_input and key <= glfw.KEY_GRAVE_ACCENT
            is_chord = modifiers & (glfw.MOD_CONTROL | glfw.MOD_SUPER)
            if action == glfw.RELEASE or is_chord or not is_typing:
                self._io.add_key_event(_KEYS[key], action == glfw.PRESS)
            if action == glfw.PRESS:
                # On a Mac, Command does what Ctrl does elsewhere.
                modifiers |= glfw.MOD_CONTROL * bool(modifiers & glfw.MOD_SUPER and sys.platform == "darwin")
                held = [
                    modifier.value for modifier in _CHORD_MODIFIERS if modifiers & _MODIFIERS[modifier][0]
                ]
                self.chords.append(_KEYS[key].value + sum(held))

    def _send_modifiers(self, modifiers: int, key: int = 0, is_down: bool = False) -> None:
        # On X11 a modifier's own event still carries its old state.
        for modifier, (bit, *keys) in _MODIFIERS.items():
            self._io.add_key_event(modifier, is_down if key in keys else bool(modifiers & bit))

    def _on_move(self, x: float, y: float) -> None:
        to_points = self.pixels[0] / max(glfw.get_window_size(self._handle)[0], 1) / self.scale
        self._io.add_mouse_pos_event(x * to_points, y * to_points)

    def _on_button(self, button: int, action: int, modifiers: int) -> None:
        self._send_modifiers(modifiers)
        if button < 3:
            self._io.add_mouse_button_event(button, action == glfw.PRESS)
