"""Scores the three cheap collision tests against the meshes."""

from dataclasses import dataclass

import numpy as np

from gabarites.scene.scene import Scene
from gabarites.scene.view import aligned_boxes, balls_around, box_corners, scenery_mask

CENTRES = "Centre distance"
BOXES = "World-aligned boxes"
AXES = "Axis distance"
TESTS = (CENTRES, BOXES, AXES)

Pair = tuple[int, int]


@dataclass(frozen=True)
class Score:
    """The pairs that one test gets right, those that it invents, and those that it misses."""

    true_hits: frozenset[Pair]
    false_alarms: frozenset[Pair]
    misses: frozenset[Pair]


def compare_tests(scene: Scene) -> dict[str, Score]:
    """Return each test's score, over the pairs that their layers let collide."""
    corners = box_corners(scene)
    centres, radii = balls_around(corners)
    boxes = aligned_boxes(corners)
    lows, highs = boxes[:, :3], boxes[:, 3:]
    # No two balls can touch while their gabarites are further apart than this. Scenery's is left out.
    near = scene.check_collisions(margin=2 * radii[~scenery_mask(scene)].max(initial=0))
    i, j = near.pairs.T
    claims = {
        CENTRES: np.linalg.norm(centres[i] - centres[j], axis=1) <= radii[i] + radii[j],
        BOXES: ((lows[i] <= highs[j]) & (lows[j] <= highs[i])).all(axis=1),
        AXES: near.depth >= 0,
    }
    truth = frozenset((i, j) for i, j in scene.check_collisions(exact=True).pairs.tolist())
    hits = {test: frozenset((i, j) for i, j in near.pairs[rows].tolist()) for test, rows in claims.items()}
    return {test: Score(found & truth, found - truth, truth - found) for test, found in hits.items()}
