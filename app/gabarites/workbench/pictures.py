"""Describes the workbench's scene as a picture for the renderer."""

import math

import numpy as np

from gabarites.geometry.pieces import CORNERS, corners_of
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, Scenery
from gabarites.overlays.ground_marks import sketch_scrapes
from gabarites.overlays.model import sketch_ruler
from gabarites.overlays.pair import sketch_pair
from gabarites.overlays.picture import Batch, Picture, batches_of
from gabarites.overlays.sketch import WHITE, Sketch
from gabarites.overlays.subjects import sketch_subjects, sketch_test
from gabarites.scene.contacts import Contacts
from gabarites.scene.scene import Scene
from gabarites.scene.view import box_corners, scenery_of
from gabarites.workbench.bench import Workbench
from gabarites.workbench.places.coupling import coupling_of

_MOST_BRACKETS = 200
_ROUND_RANGES = 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2  # metres
# How far a fit strays from its mesh, as a share of the model's length.
_LOOSE_STRAYING = 0.09
_CLOSE_STRAYING = 0.03
_ROOM_ROUND_SUBJECTS = 1.3  # times their extent, where no table frames them
_UNDER_SCENERY = 0.02  # metres, so that the studio's floor does not flicker through a place's own
_NEAR_THE_GROUND = -0.05, 20  # metres: the range of a lowest point for which the floor is drawn at y = 0


def error_range(models: list[Model]) -> float:
    """Return a round number of metres for the colour scale of these models' fit error."""
    reach = 0.0
    for model in models:
        is_loose = model.options.fit != "snug" and len(model.gabarites.pieces) == 1
        reach = max(
            reach, model.gabarites.box.size.max() * (_LOOSE_STRAYING if is_loose else _CLOSE_STRAYING)
        )
    return next((metres for metres in _ROUND_RANGES if metres >= reach), round(reach))


def outline_of(bench: Workbench) -> Floats:
    """Return the points that must be in view for the whole scene to be."""
    corners = box_corners(bench.scene).reshape(-1, 3)
    if scenery_of(bench.scene):
        return np.minimum(corners, (np.inf, bench.stage.cut, np.inf))
    if len(extent := bench.stage.mover.extent()):
        return np.vstack([corners, extent])
    if bench.scene.table:
        width, depth = bench.scene.table
        return np.vstack([corners, CORNERS * (width, 0, depth)])
    if not len(corners):
        return corners
    middle = corners.mean(axis=0)
    return middle + (corners - middle) * _ROOM_ROUND_SUBJECTS


def scene_picture(bench: Workbench, contacts: Contacts | None) -> Picture:
    """Return the picture of the scene, with the overlays of the mode and the selection."""
    if not bench.is_loaded:
        return Picture([], floor=None)
    modes = bench.modes
    readings = bench.odometer.read(bench.scene)
    batches = batches_of(bench.scene, "alone" in modes.overlays, readings, "error" in modes.overlays)
    picture = plain_picture(bench.scene, bench.stage.cut, batches)
    picture.x_ray = modes.x_ray
    picture.wireframe = modes.wireframe
    if "error" in modes.overlays:
        picture.error_range = error_range(bench.models)
    bench.stage.mover.sketch(picture.sketch)
    if modes.test:
        _add_comparison(picture, bench, contacts, modes.test)
    else:
        _add_collisions(picture, bench, contacts)
    if bench.clearances.scrapes:
        sketch_scrapes(picture.sketch, np.array(bench.clearances.scrapes), bench.stage.cut)
    bench.swept_path.sketch(picture.sketch)
    if bench.playback.controls.dragging and (coupling := coupling_of(bench.selection.subject)):
        coupling.sketch(picture.sketch)
    if modes.ruler:
        sketch_ruler(picture.sketch, np.array(modes.ruler))
    return picture


def plain_picture(scene: Scene, cut: float, batches: list[Batch] | None = None) -> Picture:
    """Return the picture of a scene's meshes, or of these batches, and its floor, with no overlays."""
    batches = batches or batches_of(scene)
    return Picture(batches, scene.table, floor=_floor_under(scene), has_grid=True, cut=cut)


def _add_comparison(picture: Picture, bench: Workbench, contacts: Contacts | None, chosen: str) -> None:
    """Draw the chosen cheap test in place of the colliders."""
    scores = bench.measurements.scores(bench.scene) if bench.is_ready else None
    if scores and "pieces" in bench.modes.overlays:
        sketch_test(picture.sketch, bench.scene, chosen, scores[chosen])
    if scores and not bench.has_window:  # the window has a panel for these
        for test, score in scores.items():
            picture.captions.append(f"{test}: {len(score.false_alarms)} false, {len(score.misses)} missed")
    sketch_subjects(picture.sketch, bench.scene, contacts, bench.modes.overlays - {"pieces"})
    _sketch_selection(picture.sketch, bench)


def _add_collisions(picture: Picture, bench: Workbench, contacts: Contacts | None) -> None:
    """Draw the colliders, and the marks of the explained pair."""
    pair = bench.pair
    shows_pieces = "pieces" in bench.modes.overlays
    sketch_subjects(picture.sketch, bench.scene, contacts, bench.modes.overlays, is_faded=pair is not None)
    if not (pair and shows_pieces):  # brackets would crowd the pair's marks
        _sketch_selection(picture.sketch, bench)
    if pair:
        sketch_pair(picture.sketch, pair, shows_pieces)
    if pair and bench.clearances.now and isinstance(pair.first.model, Scenery):
        picture.sketch.labels.clear()  # they would hide the car that is driven, and the panel has its gaps
    if pair and not bench.has_window:  # the window has a panel for these
        picture.captions.append(f"{pair.verdict.capitalize()}. {pair.sentence}")
        if shows_pieces and pair.arithmetic:
            picture.captions.append(pair.arithmetic)


def _sketch_selection(sketch: Sketch, bench: Workbench) -> None:
    if bench.has_window:
        for subject in bench.selection.subjects[:_MOST_BRACKETS]:
            sketch.add_brackets(corners_of(subject.gabarites_world.box), WHITE)


def _floor_under(scene: Scene) -> float:
    """Return the height of the studio's floor: 0, unless subjects are below that or far above it."""
    if scene.table or not len(scene):
        return 0.0
    lowest = float(box_corners(scene)[..., 1].min())
    if scenery_of(scene):
        return lowest - _UNDER_SCENERY
    below, above = _NEAR_THE_GROUND
    # A whole metre, so that it holds still.
    return 0.0 if below < lowest < above else float(math.floor(lowest - below))
