"""What the workbench looks like."""

import numpy as np

from gabarites.geometry.pieces import CORNERS, corners_of
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, making_of
from gabarites.overlays.comparison import sketch_test
from gabarites.overlays.pair import sketch_pair
from gabarites.overlays.picture import Picture, batches_of
from gabarites.overlays.sketch import SKY, WHITE
from gabarites.overlays.subjects import sketch_subjects
from gabarites.scene.contacts import Contacts
from gabarites.scene.view import box_corners, places_of
from gabarites.workbench.bench import COMPARE, Workbench


def error_range(models: list[Model]) -> float:
    """A round number of metres that suits these fits: one enclosing capsule strays far more than the rest."""
    reach = 0.0
    for model in models:
        is_loose = making_of(model).options.fit != "snug" and len(model.gabarites.pieces) == 1
        reach = max(reach, model.gabarites.box.size.max() * (0.09 if is_loose else 0.03))
    return next(
        (metres for metres in (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2) if metres >= reach), round(reach)
    )


def outline_of(bench: Workbench) -> Floats:
    """The points that must be in view for everything to be."""
    corners = box_corners(bench.scene).reshape(-1, 3)
    if places_of(bench.scene):
        return np.minimum(corners, (np.inf, bench.stage.cut, np.inf))
    if bench.scene.table is None:
        return (corners - corners.mean(axis=0)) * 1.3 + corners.mean(axis=0) if len(corners) else corners
    return np.vstack([corners, CORNERS * (bench.scene.table[0], 0, bench.scene.table[1])])


def scene_picture(bench: Workbench, contacts: Contacts | None) -> Picture:
    if not bench.is_loaded:
        return Picture([])
    scene = bench.scene
    picture = Picture(
        batches_of(scene), scene.table, x_ray=bench.x_ray, wireframe=bench.wireframe, cut=bench.stage.cut
    )
    sketch = picture.sketch
    if "error" in bench.overlays:
        picture.error_range = error_range(bench.models)
    if bench.stage.demo:
        sparks = bench.stage.demo.sparks()
        sketch.add_capsules(sparks[:, [0, 1, 2, 0, 1, 2, 3]], sparks[:, 4:7], 1.6 * sparks[:, 7], 0)
    if bench.mode == COMPARE:
        if bench.is_ready and (scores := bench.measurements.scores(scene)):
            sketch_test(sketch, scene, bench.test, scores[bench.test])
            picture.captions += [
                f"{test}: {len(score.false_alarms)} false, {len(score.misses)} missed"
                for test, score in scores.items()
            ] * (not bench.jobs.in_background)
    else:
        sketch_subjects(sketch, scene, contacts, bench.overlays)
    for subject, colour in ((bench.selected, WHITE), (bench.partner, SKY)):
        if subject and bench.jobs.in_background:
            sketch.add_brackets(corners_of(subject.gabarites_world.box), colour)
    if bench.mode != COMPARE and (pair := bench.pair):
        sketch_pair(sketch, pair)
    if scene.table is None and len(scene) and not places_of(scene):
        _sketch_floor(picture, scene.positions)
    return picture


def _sketch_floor(picture: Picture, positions: Floats) -> None:
    """With no table, a faint grid at y = 0 gives the eye something to go by."""
    spacing = 2.0 * 2 ** np.ceil(np.log2(max(np.ptp(positions, axis=0).max() / 16, 1)))
    middle = np.round(positions.mean(axis=0) / spacing) * spacing * (1, 0, 1)
    for across, along in (((1, 0, 0), (0, 0, 1)), ((0, 0, 1), (1, 0, 0))):
        middles, half = middle + np.outer(np.arange(-6, 7) * spacing, across), np.multiply(along, 6 * spacing)
        picture.sketch.add_lines(middles - half, middles + half, WHITE, 1, 0.08)
