"""The side panel for a scene, and for comparing the three tests on it."""

import math
from functools import partial

import numpy as np
from imgui_bundle import imgui

from gabarites.fitting.fit import FITS, MOST_PIECES, SHAPES
from gabarites.geometry.transforms import yaw_rotations
from gabarites.kernels.types import Floats
from gabarites.loading.model import making_of
from gabarites.loading.options import LoadOptions, recommended
from gabarites.overlays.pair import VERDICT_COLOURS
from gabarites.overlays.sketch import ORANGE, PINK
from gabarites.overlays.subjects import OVERLAYS
from gabarites.scene.comparison import AXES, BOXES, CENTRES, TESTS
from gabarites.scene.subject import SceneSubj
from gabarites.ui.commands import refit, with_count, with_fit
from gabarites.ui.size_prompt import draw_size_prompt
from gabarites.ui.state import UiState
from gabarites.ui.widgets import (
    DIM,
    FONT_SIZE,
    as_label,
    button,
    caption,
    choice,
    figures,
    paragraph,
    share_of_width,
)
from gabarites.workbench import editing
from gabarites.workbench.floors import height_range

_ABOUT = {
    CENTRES: "A ball round each box. Right for balls only.",
    BOXES: "A box along the world's axes. It swells when a car turns.",
    AXES: "The gabarites: the distance between axes, against the sum of the radii.",
}
_ARROWS = {
    "Left": imgui.Key.left_arrow,
    "Ahead": imgui.Key.up_arrow,
    "Back": imgui.Key.down_arrow,
    "Right": imgui.Key.right_arrow,
}


def draw_scene_panel(ui: UiState) -> None:
    bench = ui.bench
    _demo_section(ui)
    asked = [bench.selected.model] if bench.selected else bench.models
    if model := next((each for each in asked if each and making_of(each).standing.length_in_file), None):
        imgui.separator_text("Size")
        draw_size_prompt(ui, model)
    if bench.selected:
        _pair_section(ui)
        _subject_section(ui, bench.selected)
    else:
        imgui.separator_text("Cars")
        paragraph("Click a car to see why it collides, and drag to move it.", DIM)
        ui.board.grid(2, "add", "add box")
    imgui.separator_text("Show")
    ui.board.grid(2, *OVERLAYS, "x-ray", "frame")
    if heights := height_range(bench.scene):
        caption("Cut at")
        low, high = heights
        cut = min(bench.stage.cut, high)
        changed, cut = imgui.slider_float("##cut", cut, low, high, "%.2f m" if cut < high else "no cut")
        if changed:
            bench.stage.cut = cut if cut < high - 1e-3 else math.inf
    if bench.model:
        imgui.separator_text("Fit")
        fit_controls(ui)
        if edited := [model.name for model in bench.models if making_of(model).is_edited]:
            paragraph(f"Edited: {', '.join(edited)}", ORANGE)
    if not bench.selected:
        imgui.separator_text("Camera")
        figures("mouse", [("Orbit", "drag"), ("Pan", "right-drag"), ("Zoom", "wheel")])


def fit_controls(ui: UiState) -> None:
    bench, due = ui.bench, ui.board.due
    assert bench.model
    options = making_of(bench.model).options
    if fit := choice("fit", FITS, options.fit):
        due.append(partial(refit, bench, partial(with_fit, fit), keep_edits=False))
    if shapes := choice("shapes", SHAPES, options.shapes or "capsule"):
        due.append(partial(refit, bench, LoadOptions(shapes=shapes).over, keep_edits=False))
    for name in ("fewer", "more"):
        ui.board.button(name)
        imgui.same_line()
    imgui.set_next_item_width(-1)
    # The count is fitted when the slider is let go, not at each notch.
    count = ui.count_in_hand or options.capsules or 1
    _, count = imgui.slider_int("##count", count, 1, MOST_PIECES, "%d piece" + "s" * (count > 1))
    ui.count_in_hand = count if imgui.is_item_active() else None
    if imgui.is_item_deactivated_after_edit():
        due.append(partial(refit, bench, partial(with_count, count)))
    if button("Recommended: 8 mixed, snug", -1, options == recommended(options)):
        due.append(partial(refit, bench, recommended, keep_edits=False))


def _demo_section(ui: UiState) -> None:
    demo, controls = ui.bench.stage.demo, ui.bench.playback.controls
    if demo is None or not demo.hint:
        return
    imgui.separator_text("Demo")
    paragraph(demo.hint)
    if demo.drives:
        held, width = {}, share_of_width(4 + demo.fires)
        for name, key in (_ARROWS | ({"Fire": imgui.Key.enter} if demo.fires else {})).items():
            is_down = imgui.is_key_down(key) and ui.hears_keys
            button(name, width, is_down)
            held[name] = is_down or imgui.is_item_active()
            imgui.same_line()
        imgui.new_line()
        controls.throttle, controls.steer = held["Ahead"] - held["Back"], held["Left"] - held["Right"]
        controls.fire |= held.get("Fire", False)


def _pair_section(ui: UiState) -> None:
    pair = ui.bench.pair
    if pair is None:
        return
    imgui.separator_text(f"{as_label(pair.first.name)} and {as_label(pair.second.name)}")
    imgui.push_font(None, 1.4 * FONT_SIZE)
    paragraph(pair.verdict.capitalize(), VERDICT_COLOURS[pair.verdict])
    imgui.pop_font()
    # Always two lines, so that the controls below hold still during a drag.
    top = imgui.get_cursor_pos_y()
    paragraph(pair.sentence)
    imgui.set_cursor_pos_y(max(imgui.get_cursor_pos_y(), top + 2 * FONT_SIZE + 5))
    figures("pair", pair.figures, 1)
    paragraph("Shift+click a car to compare with it.", DIM)


def _subject_section(ui: UiState, subject: SceneSubj) -> None:
    def move(position: Floats) -> None:
        editing.place(ui.bench, subject, position, subject.rotation)

    def turn(yaw: Floats) -> None:
        editing.place(ui.bench, subject, subject.position, yaw_rotations(yaw[0]))

    imgui.separator_text(
        as_label(subject.name) + " (edited)" * bool(subject.model and making_of(subject.model).is_edited)
    )
    ui.board.grid(3, "lift", "turn", "pin")
    ui.board.grid(2, "duplicate", "delete")
    ui.fields.draw("Position", subject.position, 0.02, "%.2f", move)
    ui.fields.draw("Yaw", np.array([subject.yaw]), 0.5, "%.1f°", turn)


def draw_compare_panel(ui: UiState) -> None:
    bench = ui.bench
    _demo_section(ui)
    imgui.separator_text("Three tests, against the meshes")
    scores = bench.measurements.scores(bench.scene) if bench.is_ready else None
    for test in TESTS:
        if button(test, share_of_width(1), test == bench.test):
            bench.test = test
        paragraph(_ABOUT[test], DIM)
        if scores:
            score = scores[test]
            for place, (name, pairs, colour) in enumerate(
                (
                    ("True hits", score.true_hits, None),
                    ("False alarms", score.false_alarms, ORANGE),
                    ("Misses", score.misses, PINK),
                )
            ):
                if place:
                    imgui.same_line(0, 14)
                paragraph(f"{name} {len(pairs)}", colour if pairs else DIM)
        else:
            paragraph("Counting...", DIM)
        imgui.dummy(imgui.ImVec2(0, 8))
    paragraph("Drag a car, and the counts follow. With Resolve off, cars may overlap.", DIM)
