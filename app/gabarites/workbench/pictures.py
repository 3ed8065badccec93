"""What the workbench looks like."""

import math

import numpy as np

from gabarites.geometry.pieces import CORNERS, corners_of
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.overlays.comparison import sketch_test
from gabarites.overlays.model import sketch_ruler
from gabarites.overlays.pair import sketch_pair
from gabarites.overlays.picture import Picture, batches_of
from gabarites.overlays.sketch import WHITE
from gabarites.overlays.subjects import sketch_subjects
from gabarites.scene.contacts import Contacts
from gabarites.scene.scene import Scene
from gabarites.scene.view import box_corners, scenery_of
from gabarites.workbench.bench import Workbench
from gabarites.workbench.state.modes import Mode

_MOST_BRACKETS = 200


def error_range(models: list[Model]) -> float:
    """A round number of metres that suits these fits: one enclosing capsule strays far more than the rest."""
    reach = 0.0
    for model in models:
        is_loose = model._info.options.fit != "snug" and len(model.gabarites.pieces) == 1
        reach = max(reach, model.gabarites.box.size.max() * (0.09 if is_loose else 0.03))
    return next(
        (metres for metres in (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2) if metres >= reach), round(reach)
    )


def outline_of(bench: Workbench) -> Floats:
    """The points that must be in view for everything to be."""
    corners = box_corners(bench.scene).reshape(-1, 3)
    if scenery_of(bench.scene):
        return np.minimum(corners, (np.inf, bench.stage.cut, np.inf))
    if bench.scene.table is None:
        return (corners - corners.mean(axis=0)) * 1.3 + corners.mean(axis=0) if len(corners) else corners
    return np.vstack([corners, CORNERS * (bench.scene.table[0], 0, bench.scene.table[1])])


def scene_picture(bench: Workbench, contacts: Contacts | None) -> Picture:
    if not bench.is_loaded:
        return Picture([], floor=None)
    scene, shown = bench.scene, bench.modes.overlays
    picture = plain_picture(scene, bench.stage.cut, "alone" in shown)
    picture.x_ray, picture.wireframe, sketch = bench.modes.x_ray, bench.modes.wireframe, picture.sketch
    if "error" in shown:
        picture.error_range = error_range(bench.models)
    if bench.stage.demo:
        sparks = bench.stage.demo.sparks()
        sketch.add_capsules(sparks[:, [0, 1, 2, 0, 1, 2, 3]], sparks[:, 4:7], 1.6 * sparks[:, 7], 0)
    pair = bench.pair if bench.modes.current != Mode.COMPARE else None
    if bench.modes.current != Mode.COMPARE:
        sketch_subjects(sketch, scene, contacts, shown, is_faded=pair is not None)
    elif bench.is_ready and (scores := bench.measurements.scores(scene)):
        sketch_test(sketch, scene, bench.modes.test, scores[bench.modes.test])
        picture.captions += [
            f"{test}: {len(score.false_alarms)} false, {len(score.misses)} missed"
            for test, score in scores.items()
        ] * (not bench.has_window)
    is_lit = (
        pair and "capsules" in shown and len(bench.selection.subjects) == 1
    )  # brackets would crowd its marks
    for subject in bench.selection.subjects[:_MOST_BRACKETS] if bench.has_window and not is_lit else ():
        sketch.add_brackets(corners_of(subject.gabarites_world.box), WHITE)
    if pair:
        sketch_pair(sketch, pair, "capsules" in shown)
        if not bench.has_window:  # the window has a panel for these
            picture.captions += [f"{pair.verdict.capitalize()}. {pair.sentence}", pair.arithmetic][
                : 1 + bool("capsules" in shown and pair.arithmetic)
            ]
    if len(bench.modes.ruler):
        sketch_ruler(sketch, np.array(bench.modes.ruler))
    return picture


def plain_picture(scene: Scene, cut: float, pieces_alone: bool = False) -> Picture:
    return Picture(
        batches_of(scene, pieces_alone), scene.table, floor=_floor_under(scene), has_grid=True, cut=cut
    )


def _floor_under(scene: Scene) -> float:
    """At y = 0 unless subjects are below or far above it; then at a whole metre, so that it holds still."""
    if scene.table or not len(scene):
        return 0.0
    lowest = float(box_corners(scene)[..., 1].min())
    return (
        lowest - 0.02
        if scenery_of(scene)
        else 0.0
        if -0.05 < lowest < 20
        else float(math.floor(lowest + 0.05))
    )
