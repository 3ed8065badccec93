"""The section that explains a demo, and holds its controls."""

from imgui_bundle import imgui

from gabarites.ui.controls.widgets import paragraph
from gabarites.ui.panels.driving import draw_driving_buttons
from gabarites.ui.state import UiState


def draw_demo_section(ui: UiState) -> None:
    """Draw the demo's hint, and if it reads the arrow keys their buttons."""
    demo = ui.bench.stage.demo
    if demo is None or not demo.hint:
        return
    imgui.separator_text("Demo")
    paragraph(demo.hint)
    if demo.drives:
        draw_driving_buttons(ui, demo.fires)
