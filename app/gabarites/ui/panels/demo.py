"""The section that explains a demo, and holds its controls."""

from imgui_bundle import imgui

from gabarites.ui.controls.widgets import button, paragraph, share_of_width
from gabarites.ui.state import UiState

_ARROWS = {
    "Left": imgui.Key.left_arrow,
    "Ahead": imgui.Key.up_arrow,
    "Back": imgui.Key.down_arrow,
    "Right": imgui.Key.right_arrow,
}


def draw_demo_section(ui: UiState) -> None:
    """Draw the demo's hint, and if it can be driven its controls."""
    demo = ui.bench.stage.demo
    if demo is None or not demo.hint:
        return
    imgui.separator_text("Demo")
    paragraph(demo.hint)
    if demo.drives:
        draw_driving_controls(ui, demo.fires)


def draw_driving_controls(ui: UiState, can_fire: bool = False) -> None:
    """Draw a button for each driving key, and pass on which of the keys and buttons are held."""
    keys = _ARROWS | {"Fire": imgui.Key.enter} if can_fire else _ARROWS
    width = share_of_width(len(keys))
    held = set()
    for name, key in keys.items():
        is_down = imgui.is_key_down(key) and ui.hears_keys
        button(name, width, is_down)
        if is_down or imgui.is_item_active():
            held.add(name)
        imgui.same_line()
    imgui.new_line()
    controls = ui.bench.playback.controls
    controls.throttle = _direction(held, "Ahead", "Back")
    controls.steer = _direction(held, "Left", "Right")
    controls.fire |= "Fire" in held


def _direction(held: set[str], positive: str, negative: str) -> int:
    """Return 1 or -1 if just one of two opposite controls is held, and otherwise 0."""
    if (positive in held) == (negative in held):
        return 0
    return 1 if positive in held else -1
