"""Many poses of one shape, or many rays, against all the subjects, which a tree over their boxes narrows
down.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gabarites.collision.bvh.build import build_bvh, items_of
from gabarites.collision.bvh.traversal import (
    WALK_COLUMNS,
    WALK_ROWS,
    cuboid_gaps,
    next_leaf,
    no_ground,
    ray_gaps,
    start_walk,
)
from gabarites.collision.narrow_phase.gaps import gap_within
from gabarites.collision.queries.rays import ray_to_shape
from gabarites.collision.tables import (
    BOUND_CENTRE,
    BOUND_HALF,
    BOX_TURN,
    ROUNDING,
    Bodies,
    Shapes,
    pose_of,
    posed_box,
)
from gabarites.collision.threads import share_out
from gabarites.geometry.pieces import CORNERS
from gabarites.geometry.transforms import rotated
from gabarites.geometry.vectors import quaternion_at, vector_at
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.stack import stack_floats
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints, Ints1

_WORK_OF_A_POSE, _WORK_OF_A_RAY = 200, 30  # in segment distances


class _Targets(NamedTuple):
    shapes: Shapes
    bodies: Bodies
    nodes: Floats2
    rows: Ints1  # the subject of each leaf
    within: float


def _answers(
    work: Callable[..., int],
    shapes: Shapes,
    bodies: Bodies,
    rows: Ints,
    reach: float,
    questions: Sequence[Floats],
    each: float,
    *more: int,
) -> tuple[Floats, Ints]:
    distances, subjects = np.full(len(questions[0]), np.inf), np.full(len(questions[0]), -1)
    if len(rows):
        tree = build_bvh(_corners_of_bounds(shapes, bodies, rows), 1)
        targets = _Targets(shapes, bodies, tree.nodes, rows[tree.order], reach + ROUNDING)
        share_out(work, (targets, *more), (*questions, distances, subjects), each * len(distances))
    is_beyond = (subjects < 0) | (distances > reach)
    distances[is_beyond], subjects[is_beyond] = np.inf, -1
    return distances, subjects


def _corners_of_bounds(shapes: Shapes, bodies: Bodies, rows: Ints) -> Floats:
    own = shapes.rows[:, None]
    corners = rotated(own[..., BOX_TURN : BOX_TURN + 4], 2 * CORNERS * own[..., BOUND_HALF : BOUND_HALF + 3])
    corners += own[..., BOUND_CENTRE : BOUND_CENTRE + 3]
    return bodies.positions[rows, None] + rotated(bodies.rotations[rows, None], corners[bodies.shape[rows]])


def clearances(
    shapes: Shapes, bodies: Bodies, rows: Ints, reach: float, shape: int, positions: Floats, rotations: Floats
) -> tuple[Floats, Ints]:
    """For each pose, the distance to the nearest of these rows within reach, and that row; or inf and -1."""
    return _answers(_try_poses, shapes, bodies, rows, reach, (positions, rotations), _WORK_OF_A_POSE, shape)


def ray_hits(
    shapes: Shapes, bodies: Bodies, rows: Ints, reach: float, origins: Floats, directions: Floats
) -> tuple[Floats, Ints]:
    """The same along unit directions."""
    return _answers(_try_rays, shapes, bodies, rows, reach, (origins, directions), _WORK_OF_A_RAY)


@kernel(KernelGroup.BATCHES)
def _try_poses(
    targets: _Targets, shape: int, positions: Floats2, rotations: Floats2, distances: Floats1, subjects: Ints1
) -> int:
    (shapes, bodies, nodes, rows, within), walk = targets, stack_floats(WALK_ROWS, WALK_COLUMNS)
    for trial in range(len(positions)):
        pose = vector_at(positions, trial, 0), quaternion_at(rotations, trial, 0)
        probe = posed_box(shapes.rows, shape, BOUND_CENTRE, BOX_TURN, pose), no_ground()
        least, size = within, start_walk(walk)
        while size and least > 0.0:
            leaf, size = next_leaf(nodes, walk, size, cuboid_gaps, probe, least)
            if leaf:
                i = rows[items_of(leaf)[0]]
                gap = gap_within(shapes, bodies.shape[i], pose_of(bodies, i), shape, pose, least)
                if gap < least:
                    least, subjects[trial] = gap, i
        distances[trial] = least
    return 0


@kernel(KernelGroup.BATCHES)
def _try_rays(
    targets: _Targets, origins: Floats2, directions: Floats2, distances: Floats1, subjects: Ints1
) -> int:
    (shapes, bodies, nodes, rows, within), walk = targets, stack_floats(WALK_ROWS, WALK_COLUMNS)
    for trial in range(len(origins)):
        origin, direction = vector_at(origins, trial, 0), vector_at(directions, trial, 0)
        least, size = within, start_walk(walk)
        while size:
            leaf, size = next_leaf(nodes, walk, size, ray_gaps, (origin, direction), least)
            if leaf:
                i = rows[items_of(leaf)[0]]
                distance = ray_to_shape(shapes, bodies.shape[i], pose_of(bodies, i), origin, direction)[0]
                if distance < least:
                    least, subjects[trial] = distance, i
        distances[trial] = least
    return 0
