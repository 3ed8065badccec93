"""The controls that drive a car, and the figures of its clearances and its swept path."""

import math

from imgui_bundle import imgui

from gabarites.overlays.pair import VERDICT_COLOURS
from gabarites.overlays.sketch import ORANGE
from gabarites.ui.controls.widgets import DIM, button, figures, paragraph, share_of_width, tooltip
from gabarites.ui.state import UiState
from gabarites.workbench.movers import DemoPlayer
from gabarites.workbench.places.clearances import Clearances

_HOW_MEASURED = (
    "Clearances from the car's mesh to the scenery and to static objects, and last from its collider to the "
    "floor. Wheels do not count against the floor. The least is since you selected it."
)
_KEYS = {
    "Left": imgui.Key.left_arrow,
    "Ahead": imgui.Key.up_arrow,
    "Back": imgui.Key.down_arrow,
    "Right": imgui.Key.right_arrow,
    "Fire": imgui.Key.enter,
}


def read_driving_keys(ui: UiState) -> None:
    """Pass on which driving keys are held, and which of their buttons were held in the last frame."""
    held = ui.held_buttons | {name for name in _KEYS if _is_down(ui, name)}
    ui.held_buttons = set()
    controls = ui.bench.playback.controls
    controls.throttle = ("Ahead" in held) - ("Back" in held)
    controls.steer = ("Left" in held) - ("Right" in held)
    controls.fire |= "Fire" in held


def _draw_buttons(ui: UiState, can_fire: bool = False) -> None:
    """Draw a button for each driving key, which is lit while the key is held."""
    names = [name for name in _KEYS if can_fire or name != "Fire"]
    width = share_of_width(len(names))
    for column, name in enumerate(names):
        if column:
            imgui.same_line()
        button(name, width, _is_down(ui, name))
        if imgui.is_item_active():
            ui.held_buttons.add(name)


def draw_demo_section(ui: UiState) -> None:
    """Draw the hint of a demo that is running, and if it reads the arrow keys their buttons."""
    mover = ui.bench.stage.mover
    if isinstance(mover, DemoPlayer):
        imgui.separator_text("Demo")
        paragraph(mover.demo.hint)
        if mover.demo.drives:
            _draw_buttons(ui, mover.demo.fires)


def draw_driving_section(ui: UiState) -> None:
    """Draw the controls for the selected car if it can be driven, and in scenery its clearances."""
    bench = ui.bench
    if bench.playback.can_drive:
        imgui.separator_text("Drive it with the arrow keys")
        _draw_buttons(ui)
    if bench.clearances.now:
        _draw_clearances(ui, bench.clearances)


def draw_swept_path_section(ui: UiState) -> None:
    """Draw the figures of the swept path, if a rig has left one."""
    path = ui.bench.swept_path
    if path.area is None:
        return
    imgui.separator_text("Swept path")
    figures("swept path", path.figures)
    tooltip("The width is that of the largest circle within the outline. Both go by the meshes.")
    ui.board.button("swept page", share_of_width(2), "Save plan")
    imgui.same_line()
    if button("Clear", -1):
        ui.board.due.append(path.reset)


def _draw_clearances(ui: UiState, clearances: Clearances) -> None:
    """Draw the car's clearances as they are and at their least, and whether it has scraped."""
    assert clearances.now
    imgui.push_style_var(imgui.StyleVar_.cell_padding, imgui.ImVec2(2, 0))
    imgui.begin_group()
    now = ("Now", *map(_in_words, clearances.gaps))
    least = ("Least", *map(_in_words, clearances.least))
    figures("clearances", [("", "Roof", "Sides", "Floor", "Collider"), now, least], 0.7)
    imgui.end_group()
    imgui.pop_style_var()
    tooltip(_HOW_MEASURED)
    imgui.align_text_to_frame_padding()
    *of_mesh, of_collider = clearances.least
    if min(of_mesh) <= 0:
        paragraph("It has scraped at the red marks.", VERDICT_COLOURS["true hit"])
    elif of_collider <= 0:
        paragraph("Only its collider has scraped.", ORANGE)
    else:
        paragraph("It has not scraped.", DIM)
    imgui.same_line(imgui.get_window_width() - 70)
    if button("Reset", -1):
        ui.board.due.append(clearances.reset)


def _in_words(gap: float) -> str:
    if gap == math.inf:
        return "-"
    if gap <= 0:
        return "scrape"
    return f"{100 * gap:.1f} cm" if gap < 1 else f"{gap:.2f} m"


def _is_down(ui: UiState, name: str) -> bool:
    # A tap may come and go within one slow frame, and still counts for that frame.
    return ui.hears_keys and (imgui.is_key_down(_KEYS[name]) or imgui.is_key_pressed(_KEYS[name], False))
