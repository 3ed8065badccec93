"""The three cheap collision tests, each held against the meshes."""

from dataclasses import dataclass

import numpy as np

from gabarites.scene.scene import Scene
from gabarites.scene.view import aligned_boxes, balls_around, box_corners, scenery_mask

CENTRES, BOXES, AXES = TESTS = ("Centre distance", "World-aligned boxes", "Axis distance")

Pair = tuple[int, int]


@dataclass(frozen=True)
class Score:
    true_hits: frozenset[Pair]
    false_alarms: frozenset[Pair]
    misses: frozenset[Pair]


def compare_tests(scene: Scene) -> dict[str, Score]:
    """Over the pairs that their layers let collide."""
    corners = box_corners(scene)
    (centres, radii), boxes = balls_around(corners), aligned_boxes(corners)
    # No two balls can touch while their gabarites are further apart than this. Scenery's is left out.
    near = scene.check_collisions(margin=2 * radii[~scenery_mask(scene)].max(initial=0))
    i, j = near.pairs.T
    claims = {
        CENTRES: np.linalg.norm(centres[i] - centres[j], axis=1) <= radii[i] + radii[j],
        BOXES: ((boxes[i, :3] <= boxes[j, 3:]) & (boxes[j, :3] <= boxes[i, 3:])).all(axis=1),
        AXES: near.depth >= 0,
    }
    truth = frozenset((i, j) for i, j in scene.check_collisions(exact=True).pairs.tolist())
    hits = {test: frozenset((i, j) for i, j in near.pairs[rows].tolist()) for test, rows in claims.items()}
    return {test: Score(found & truth, found - truth, truth - found) for test, found in hits.items()}
