"""The controls that lead from a collider's error to its worst piece, and on to a cure."""

import math
from dataclasses import replace
from functools import partial

from imgui_bundle import imgui

from gabarites.loading.model import Model, StandIn, unread_causes
from gabarites.loading.options import recommended
from gabarites.overlays.sketch import ORANGE
from gabarites.render.framing import frame_gap, viewpoint_of
from gabarites.scene.audit import culprit_of, ignored_sentences, scene_of, snag_sentence, worst_gap
from gabarites.scene.verdicts import Explanation, explain
from gabarites.ui.controls.widgets import DIM, button, paragraph, share_of_width, tooltip
from gabarites.ui.state import UiState
from gabarites.workbench.actions import refitting
from gabarites.workbench.movers import Resolver
from gabarites.workbench.stage import Stage
from gabarites.workbench.state.modes import Mode

_MOST_LISTED = 20
_OVERLAP = 0.003  # metres, which is less than any gap worth showing
_NEVER_EARLY = "It never stops a car early. Orange marks where the mesh sticks out of it."
_ONLY_WHEN_TUMBLING = "On the ground it never stops a car early. This is its worst when cars tumble."


def draw_snag(ui: UiState, model: Model) -> None:
    """Say how often the collider catches when two of these cars rub door to door."""
    snag = ui.bench.measurements.snag(model)
    if snag and snag.share:
        paragraph(f"Door to door: snags in {snag.percent} of passes", ORANGE)
    else:
        paragraph(f"Door to door: {'no snags' if snag else '...'}", DIM)
    if snag:
        tooltip(snag_sentence(model, snag))


def draw_findings(model: Model) -> None:
    """Say if the figures rest on a part of the model, and which of its shapes the engine ignores."""
    if unread_causes(model, needs_mesh=True):
        paragraph("Part of it is missing, so these figures are no verdict.", ORANGE)
    sentences = ignored_sentences(model)
    if sentences:
        more = f" And {len(sentences) - 1} more." if len(sentences) > 1 else ""
        paragraph(sentences[0] + more, ORANGE)
        tooltip("\n".join(sentences[:_MOST_LISTED]))


def draw_worst_button(ui: UiState, model: Model) -> None:
    """Draw the button that sets up the collider's worst phantom hit in Scene."""
    if button("Show the worst", -1):
        ui.board.due.append(partial(ui.files.unless_scene_file_unsaved, partial(_show_worst, ui, model)))
    tooltip("Set up two of these in Scene, where on the ground their colliders stop them furthest apart")


def _show_worst(ui: UiState, model: Model) -> None:
    """Replace the stage by the model's worst phantom hit, with that pair explained. The models come along."""
    bench = ui.bench
    request = replace(bench.stage.request, files=(), demo=None, scenery=None, exact=False)
    models = bench.models
    camera = replace(ui.scene_view.camera)
    earlier = bench.stage

    def make() -> Stage | None:
        faults = bench.measurements.find_faults(model)
        worst = worst_gap(model, faults)
        if worst is None:
            bench.notices.add(_NEVER_EARLY, "advice")
            return None
        if not worst.stop.is_on_ground:
            bench.notices.add(_ONLY_WHEN_TUMBLING, "advice")
        scene = scene_of(model, worst.stop)
        # So small a gap would read as "Clear", so there the colliders are left just overlapping.
        is_slight = not explain(*scene.subjects).stops_early
        if is_slight:
            scene.subjects[1].position = scene.subjects[1].position - (_OVERLAP, 0, 0)
        stage = Stage(scene, Resolver(is_on=not is_slight), request, models)
        frame_gap(camera, explain(*stage.scene.subjects), math.inf)
        stage.viewpoint = viewpoint_of(camera, math.inf)
        return stage

    def select_pair() -> None:
        if bench.stage is earlier:
            bench.modes.overlays.add("error")
        elif len(bench.scene) == 2:
            first, second = bench.scene.subjects
            bench.selection.select(second, first)

    bench.load(f"Looking for the worst of {model.name}", make)
    bench.tasks.afterwards(select_pair)


def draw_cures(ui: UiState, pair: Explanation) -> None:
    """Offer the ways to mend a pair that collides or stops in thin air."""
    in_pair = pair.first.model, pair.second.model
    models = [model for model in ui.bench.models if model in in_pair and not isinstance(model, StandIn)]
    if not models:
        return
    if any(each.is_edited or each.options != recommended(each.options) for each in models):
        if button("Recommended fit", share_of_width(2)):
            ui.board.due.append(partial(refitting.revise, ui.bench, models, recommended, keep_edits=False))
        tooltip("Give both the recommended fit: up to 6 snug hulls")
        imgui.same_line()
    if button("Edit the piece", -1):
        ui.board.due.append(partial(_edit_culprit, ui, pair, models))
    tooltip("Open the editor on the piece that stands furthest from its mesh here")


def _edit_culprit(ui: UiState, pair: Explanation, models: list[Model]) -> None:
    """Open the piece editor on the piece of these models that is most to blame for the pair's gap."""
    model, piece = culprit_of(pair, models)
    ui.bench.inspect(model)
    ui.bench.modes.current = Mode.MODEL
    ui.model_view.inspect(model)
    ui.model_view.editor.open([piece])
