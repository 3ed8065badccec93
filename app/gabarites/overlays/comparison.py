"""Draws one of the three cheap collision tests, and the pairs that it gets wrong."""

import numpy as np

from gabarites.overlays.sketch import COLLIDING, ORANGE, PINK, SKY, Label, Sketch
from gabarites.overlays.subjects import aligned_corners, sketch_colliders
from gabarites.scene.analysis.comparison import BOXES, CENTRES, Score
from gabarites.scene.scene import Scene
from gabarites.scene.view import balls_around, box_corners, can_collide, scenery_mask

_MOST_LABELS = 6  # of one kind; more would hide the cars


def sketch_test(sketch: Sketch, scene: Scene, test: str, score: Score) -> None:
    """Draw each subject as one test sees it, and link the pairs that it finds or misses."""
    corners = box_corners(scene)
    colours = np.tile(SKY, (len(scene), 1))
    centres, radii = balls_around(corners)
    kinds = (
        (score.true_hits, COLLIDING, "true hit"),
        (score.false_alarms, ORANGE, "false alarm"),
        (score.misses, PINK, "miss"),
    )
    links = []
    for found, colour, name in kinds:
        pairs = np.array(sorted(found), np.int64).reshape(-1, 2)
        colours[pairs] = colour
        links.append((centres[pairs], colour))
        if len(pairs) <= _MOST_LABELS:
            sketch.labels += [Label(centres[pair].mean(axis=0), name, colour, 1.2) for pair in pairs]
    shown = can_collide(scene) & ~scenery_mask(scene)
    if test == CENTRES:
        sketch.add_capsules(
            np.column_stack([centres, centres, radii])[shown], colours[shown], fill=0.1, outline=2
        )
    elif test == BOXES:
        sketch.add_boxes(aligned_corners(corners[shown]), colours[shown], 2)
    else:
        sketch_colliders(sketch, scene, colours, np.full(len(scene), 0.3), np.full(len(scene), 2.0))
    for ends, colour in links:
        sketch.add_strokes(ends[:, 0], ends[:, 1], colour, 4)
        sketch.add_dots(ends, colour, 9)
