"""The side panel for a scene."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from imgui_bundle import imgui

from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.overlays.sketch import ORANGE, PINK
from gabarites.scene.io.documents import is_plain_box
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import rig_of, scenery_of
from gabarites.ui.controls.widgets import (
    DIM,
    as_label,
    caption,
    free_width,
    paragraph,
    rows_in_view,
    section,
    share_of_width,
    shortened,
)
from gabarites.ui.panels.compare import draw_compare_panel
from gabarites.ui.panels.driving import draw_demo_section, draw_driving_section, draw_swept_path_section
from gabarites.ui.panels.fit import draw_fit_controls
from gabarites.ui.panels.joints import draw_subject_joints
from gabarites.ui.panels.pair import draw_pair_section
from gabarites.ui.panels.run import draw_run_panel
from gabarites.ui.panels.warnings import draw_first_question
from gabarites.ui.state import UiState, matching
from gabarites.workbench.actions import arranging
from gabarites.workbench.bench import Workbench
from gabarites.workbench.movers import DemoPlayer, Resolver
from gabarites.workbench.places.cutting import height_range
from gabarites.workbench.player import Player


def draw_scene_panel(ui: UiState) -> None:
    """Draw the scene's switches, and then the selected subject or else what applies to all."""
    bench = ui.bench
    mover = bench.stage.mover
    if isinstance(mover, Player):
        draw_run_panel(ui, mover)
        _draw_cut(ui)
        if section(f"Agents ({len(bench.scene):,})###agents"):
            _draw_subject_list(ui)
        return
    if bench.modes.test:
        draw_compare_panel(ui)
        return
    selected = bench.selection.subject
    if isinstance(mover, Resolver):
        ui.board.grid(3, "drop", "resolve", "exact")
    elif isinstance(mover, DemoPlayer):
        ui.board.button("drop", share_of_width(2), "Restart")
        imgui.same_line()
        ui.board.button("exact", free_width())
    draw_demo_section(ui)
    draw_swept_path_section(ui)
    if selected:
        # In a place, driving is what one is there for.
        sections: list[Callable[[UiState], None]] = [
            draw_pair_section,
            partial(_draw_subject_section, subject=selected),
        ]
        sections.insert(0 if scenery_of(bench.scene) else len(sections), draw_driving_section)
        for draw_section in sections:
            draw_section(ui)
    else:
        imgui.separator_text("Cars")
        paragraph("Click a car to see why it collides. Drag it, or drive it with the arrow keys.", DIM)
        ui.board.grid(2, "add", "add box")
    if bench.modes.ruler is not None:
        paragraph("Ruler: click two points. Esc puts it away.", PINK)
    _draw_cut(ui)
    draw_first_question(ui, _models_to_ask_about(bench))

    # With a subject selected these start folded. ImGui remembers the folding by the name after ###.
    state = "selected" if selected else "plain"
    if section(f"Show###show {state}", is_open=not selected):
        ui.board.grid(2, "pieces", "axes", "alone", "boxes", "contacts", "error")
    if bench.model and section(f"Fit of every car###fit {state}", is_open=not selected):
        draw_fit_controls(ui)
        edited = [model.name for model in bench.models if model.is_edited]
        if edited:
            paragraph(f"Edited: {', '.join(edited)}", ORANGE)
    if section(f"Objects ({len(bench.scene):,})###subjects"):
        _draw_subject_list(ui)


def _models_to_ask_about(bench: Workbench) -> list[Model]:
    """Return the selected subject's model, or else all in use, unless they are a few of a large folder."""
    selected = bench.selection.subject
    if selected:
        return [model for model in bench.models if model is selected.model]
    return bench.models if len(bench.entries) == len(bench.models) else []


def _draw_cut(ui: UiState) -> None:
    """Draw the field for the height above which scenery is hidden, if the scene has scenery."""
    bench = ui.bench
    heights = height_range(bench.scene)
    if heights is None:
        return
    low, high = heights
    cut = min(bench.stage.cut, high)
    caption("Cut at")
    is_changed, cut = imgui.drag_float("##cut", cut, 0.05, low, high, "%.2f m" if cut < high else "no cut")
    if is_changed:
        bench.stage.cut = cut if cut < high - 1e-3 else math.inf
        ui.scene_view.cut_follows = False


def _draw_subject_list(ui: UiState) -> None:
    """Draw the subjects in a list with a filter. A click selects one, as it does in the view."""
    selection = ui.bench.selection
    subjects = ui.bench.scene.subjects
    typed = ui.filter_field("subjects")
    if typed:
        subjects = tuple(subjects[row] for row in matching(typed, [each.name for each in subjects]))
    selected = set(selection.subjects)
    io = imgui.get_io()
    for row in rows_in_view(len(subjects)):
        subject = subjects[row]
        label = as_label(f"{subject.name} (static)" if subject.static else subject.name)
        is_clicked, _ = imgui.selectable(
            f"{shortened(label, free_width())} ##{subject.index}", subject in selected
        )
        if is_clicked:
            ui.board.due.append(partial(selection.click, subject, adds=io.key_ctrl, pairs=io.key_shift))


def _draw_subject_section(ui: UiState, subject: SceneSubj) -> None:
    """Draw the selected subject's name, and the fields that move, turn and size it."""
    bench = ui.bench

    def move(position: Floats) -> None:
        arranging.place(bench, subject, position, subject.rotation)

    def turn(yaw: Floats) -> None:
        arranging.turn(bench, subject, yaw[0])

    title = as_label(subject.name)
    if isinstance(subject.model, Model) and subject.model.is_edited:
        title += " (edited)"
    if len(bench.selection.subjects) > 1:
        title += f" and {len(bench.selection.subjects) - 1} more"
    imgui.separator_text(shortened(title, free_width() - 10))
    ui.board.grid(3, "lift", "turn", "static")
    if len(rig_of(subject)) > 1:
        ui.board.button("unhitch", -1)
    ui.fields.draw("Position", subject.position, 0.02, "%.2f", move)
    ui.fields.draw("Yaw", np.array([subject.yaw]), 0.5, "%.1f°", turn)
    draw_subject_joints(ui, subject)
    if subject.model is None and is_plain_box(subject.gabarites_on_load):
        resize = partial(arranging.resize_box, bench, subject)
        ui.fields.draw("Size", subject.gabarites_on_load.box.size, 0.02, "%.2f", resize)
