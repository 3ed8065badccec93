"""The panel of the demo that teaches the method: three cheap tests, and the shapes behind them."""

from functools import partial

from imgui_bundle import imgui

from gabarites.loading.options import LoadOptions
from gabarites.overlays.sketch import ORANGE, PINK
from gabarites.scene.verdicts import AXES, BOXES, CENTRES, TESTS, Score
from gabarites.ui.controls.widgets import DIM, TEXT, button, paragraph, tooltip
from gabarites.ui.panels.driving import draw_demo_section
from gabarites.ui.state import UiState
from gabarites.workbench.actions import refitting

_ABOUT = {
    CENTRES: "A ball round each box. Right for balls only.",
    BOXES: "A box along the world's axes. It swells when a car turns.",
    AXES: "The gabarites: the distance between axes, against the sum of the radii.",
}


def draw_compare_panel(ui: UiState) -> None:
    """Draw each test with its score, and the switches for the shapes that the tests use."""
    bench = ui.bench
    draw_demo_section(ui)
    imgui.separator_text("Three tests, against the meshes")
    scores = bench.measurements.scores(bench.scene) if bench.is_ready else None
    for test in TESTS:
        if button(test, -1, test == bench.modes.test):
            bench.modes.test = test
        paragraph(_ABOUT[test], DIM)
        if scores:
            _draw_score(scores[test])
        else:
            paragraph("Counting...", DIM)
        imgui.spacing()
    imgui.separator_text("The shapes behind them")
    ui.board.grid(2, "axes", "boxes", "aabbs", "add")
    if bench.models:
        _draw_classic_switch(ui)
    paragraph("Drag a car, and the counts follow.", DIM)


def _draw_score(score: Score) -> None:
    paragraph(f"True hits {len(score.true_hits)}", TEXT if score.true_hits else DIM)
    imgui.same_line(0, 14)
    paragraph(f"False alarms {len(score.false_alarms)}", ORANGE if score.false_alarms else DIM)
    imgui.same_line(0, 14)
    paragraph(f"Misses {len(score.misses)}", PINK if score.misses else DIM)


def _draw_classic_switch(ui: UiState) -> None:
    is_classic = all(options.fit == "classic" for options in refitting.wanted_options(ui.bench))
    if button("The classic capsule", -1, is_classic):
        change = LoadOptions(fit="enclose" if is_classic else "classic").over
        ui.board.due.append(partial(refitting.refit, ui.bench, change, keep_edits=False))
    tooltip("Give each car the capsule of the original method, which is taken from its box")
