"""The side panel for a scene, and for comparing the three tests on it."""

import math
from functools import partial

import numpy as np
from imgui_bundle import imgui

from gabarites.errors import plain
from gabarites.fitting.fit import FITS, MOST_PIECES, SHAPES
from gabarites.geometry.transforms import yaw_rotations
from gabarites.kernels.types import Floats
from gabarites.loading.options import LoadOptions, recommended
from gabarites.overlays.pair import PAIR_COLOURS, VERDICT_COLOURS
from gabarites.overlays.sketch import ORANGE, PINK
from gabarites.overlays.subjects import OVERLAYS
from gabarites.scene.comparison import AXES, BOXES, CENTRES, TESTS
from gabarites.scene.io.documents import is_plain_box
from gabarites.scene.subject import SceneSubj
from gabarites.ui.commands import refit, with_count, with_fit
from gabarites.ui.controls.widgets import (
    DIM,
    FONT_SIZE,
    as_label,
    button,
    caption,
    choice,
    figures,
    paragraph,
    rows_in_view,
    section,
    share_of_width,
)
from gabarites.ui.panels.size_prompt import draw_size_prompt
from gabarites.ui.state import UiState
from gabarites.workbench.actions import arranging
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
    asked = (
        [bench.selection.subject.model]
        if bench.selection.subject
        else bench.models
        if len(bench.entries) == len(bench.models)
        else []
    )
    if bench.selection.subject:
        _pair_section(ui)
        _subject_section(ui, bench.selection.subject)
    else:
        imgui.separator_text("Cars")
        paragraph("Click a car to see why it collides, and drag to move it. Right-click for more.", DIM)
        ui.board.grid(2, "add", "add box")
    if ui.scene_view.is_measuring:
        paragraph("Ruler: click two points. Esc puts it away.", PINK)
    if heights := height_range(bench.scene):
        caption("Cut at")
        (low, high), cut = heights, min(bench.stage.cut, heights[1])
        changed, cut = imgui.drag_float("##cut", cut, 0.05, low, high, "%.2f m" if cut < high else "no cut")
        if changed:
            bench.stage.cut = cut if cut < high - 1e-3 else math.inf
    model = next((each for each in asked if each and each._info.standing.length_in_file), None)
    if model and section("Size", is_open=not bench.selection.subject):
        draw_size_prompt(ui, model)
    if section("Show###show" + "n" * bool(bench.selection.subject), is_open=not bench.selection.subject):
        ui.board.grid(2, *OVERLAYS, "x-ray")
    if bench.model and section(
        "Fit###fit" + "s" * bool(bench.selection.subject), is_open=not bench.selection.subject
    ):
        fit_controls(ui)
        if edited := [model.name for model in bench.models if model._info.is_edited]:
            paragraph(f"Edited: {', '.join(edited)}", ORANGE)
    if section(f"Subjects ({len(bench.scene):,})###subjects"):
        _subject_list(ui)


def _subject_list(ui: UiState) -> None:
    bench, subjects, io = ui.bench, ui.bench.scene.subjects, imgui.get_io()
    rows = ui.filtered(
        "subjects", [each.name for each in subjects] if ui.filters["subjects"] else [""] * len(subjects)
    )
    selection = set(bench.selection.subjects)
    for subject in (subjects[rows[place]] for place in rows_in_view(len(rows))):
        if imgui.selectable(
            f"{as_label(subject.name)}{' (pinned)' * subject.static} ##{subject.index}", subject in selection
        )[0]:
            pair = (
                (bench.selection.subject, subject)
                if io.key_shift and bench.selection.subject
                else (subject, None)
            )
            ui.board.due.append(
                partial(bench.selection.toggle, subject)
                if io.key_ctrl
                else partial(bench.selection.select, *pair)
            )


def fit_controls(ui: UiState) -> None:
    bench, due = ui.bench, ui.board.due
    assert bench.model
    options = bench.model._info.options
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
    pair, section_image = ui.bench.pair, ui.bench.measurements.section
    if pair is None:
        return
    imgui.push_font(None, 1.4 * FONT_SIZE)
    paragraph(pair.verdict.capitalize(), VERDICT_COLOURS[pair.verdict])
    imgui.pop_font()
    for place, (subject, colour) in enumerate(zip((pair.first, pair.second), PAIR_COLOURS)):
        if place:
            imgui.same_line()
            imgui.text_disabled("and")
            imgui.same_line()
        imgui.text_colored(imgui.ImVec4(*colour, 1), plain(subject.name))
    # Always two lines, so that the controls below hold still during a drag.
    top = imgui.get_cursor_pos_y()
    paragraph(pair.sentence)
    imgui.set_cursor_pos_y(max(imgui.get_cursor_pos_y(), top + 2 * FONT_SIZE + 5))
    if section_image:
        width = imgui.get_content_region_avail().x
        imgui.image(
            ui.panels.texture_of(section_image),
            imgui.ImVec2(width, width * section_image.height / section_image.width),
        )
        imgui.set_item_tooltip("A cross-section through the contact: meshes as lines, colliders filled")
    ui.board.grid(2, "frame pair", "page")
    if section("Figures"):
        figures("pair", pair.figures, 1)
        paragraph(pair.arithmetic, DIM)


def _subject_section(ui: UiState, subject: SceneSubj) -> None:
    def move(position: Floats) -> None:
        arranging.place(ui.bench, subject, position, subject.rotation)

    def turn(yaw: Floats) -> None:
        arranging.place(ui.bench, subject, subject.position, yaw_rotations(yaw[0]))

    others, is_edited = (
        len(ui.bench.selection.subjects) - 1,
        bool(subject.model and subject.model._info.is_edited),
    )
    imgui.separator_text(
        as_label(subject.name) + " (edited)" * is_edited + f" and {others} more" * bool(others)
    )
    ui.board.grid(3, "lift", "turn", "pin")
    ui.fields.draw("Position", subject.position, 0.02, "%.2f", move)
    ui.fields.draw("Yaw", np.array([subject.yaw]), 0.5, "%.1f°", turn)
    if subject.model is None and is_plain_box(subject.gabarites_on_load):
        ui.fields.draw(
            "Size",
            subject.gabarites_on_load.box.size,
            0.02,
            "%.2f",
            partial(arranging.resize_box, ui.bench, subject),
        )


def draw_compare_panel(ui: UiState) -> None:
    bench = ui.bench
    _demo_section(ui)
    imgui.separator_text("Three tests, against the meshes")
    scores = bench.measurements.scores(bench.scene) if bench.is_ready else None
    for test in TESTS:
        if button(test, share_of_width(1), test == bench.modes.test):
            bench.modes.test = test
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
