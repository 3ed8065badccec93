"""The section that explains the selected subject against another."""

from imgui_bundle import imgui

from gabarites.errors import plain
from gabarites.overlays.pair import PAIR_COLOURS, heading_colour
from gabarites.scene.verdicts import Explanation
from gabarites.ui.controls.widgets import (
    DIM,
    FONT_SIZE,
    figures,
    free_width,
    paragraph,
    section,
    shortened,
    tooltip,
    two_line_paragraph,
)
from gabarites.ui.panels.collider import draw_cures
from gabarites.ui.state import UiState


def draw_pair_section(ui: UiState) -> None:
    """Draw the verdict, the two names, the cross-section and the figures, once there is a pair."""
    pair = ui.bench.pair
    if pair is None:
        return
    imgui.push_font(None, 1.4 * FONT_SIZE)
    paragraph(pair.heading, heading_colour(pair))
    imgui.pop_font()
    _draw_names(pair)
    two_line_paragraph(pair.sentence)
    if pair.stops_early or pair.verdict == "phantom hit":
        draw_cures(ui, pair)
    image = ui.bench.measurements.section
    if image:
        width = free_width()
        imgui.image(ui.panels.texture_of(image), imgui.ImVec2(width, width * image.height / image.width))
        tooltip("A cross-section through the contact: meshes as lines, colliders filled")
    ui.board.grid(2, "frame pair", "page")
    if section("Figures"):
        figures("pair", pair.figures, 1)
        paragraph(pair.arithmetic, DIM)


def _draw_names(pair: Explanation) -> None:
    """Write both names on one line, in the colours of their pieces. A long name gives way to a short one."""
    first, second = plain(pair.first.name), plain(pair.second.name)
    room = free_width() - imgui.calc_text_size("and").x - 2 * imgui.get_style().item_spacing.x
    first_room = max(room / 2, room - imgui.calc_text_size(second).x)
    imgui.text_colored(imgui.ImVec4(*PAIR_COLOURS[0], 1), shortened(first, first_room))
    tooltip(first)
    imgui.same_line()
    imgui.text_disabled("and")
    imgui.same_line()
    imgui.text_colored(imgui.ImVec4(*PAIR_COLOURS[1], 1), shortened(second, free_width()))
    tooltip(second)
