"""Sweeps one shape along a path of poses, among subjects that stand still."""

import math

from gabarites.collision.bvh.nodes import OBB
from gabarites.collision.bvh.traversal import STACK_COLUMNS, STACK_ROWS, next_leaf, start_traversal
from gabarites.collision.queries.batches import Obstacles, Poses, pose_in
from gabarites.collision.queries.subject_tree import subject_at
from gabarites.collision.sweeps.convex import LeastGap, deadline, gap_to_beat
from gabarites.collision.sweeps.legs import (
    Ends,
    Leg,
    at_rest,
    leg_between,
    pose_along,
    sagitta_of,
    swept_obb_gaps,
)
from gabarites.collision.sweeps.pairs import least_gap
from gabarites.collision.tables import BOUND_CENTRE, BOX_TURN, ROUNDING, pose_of, posed_box
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.memory import stack_floats
from gabarites.kernels.registry import KernelGroup, kernel


@inlined
def _gaps_to_swept_box(four: OBB, box: Ends) -> float:
    return swept_obb_gaps((four, four), box)


@subroutine
def _sweep_leg(obstacles: Obstacles, leg: Leg, within: float) -> tuple[LeastGap, int]:
    """Return the least gap under `within` on one leg, or its first touch, and that subject's row or -1."""
    shapes, bodies, tree, is_skipped = obstacles
    box = (
        posed_box(shapes.rows, leg.shape, BOUND_CENTRE, BOX_TURN, leg.start),
        posed_box(shapes.rows, leg.shape, BOUND_CENTRE, BOX_TURN, pose_along(leg, 1.0)),
    )
    # The box holds each piece's core with its radius around it, so it is the cores' sagitta that counts.
    slack = sagitta_of(shapes, leg) + ROUNDING
    best = LeastGap(within, math.inf)
    nearest = -1
    stack = stack_floats(STACK_ROWS, STACK_COLUMNS)
    size = start_traversal(stack)
    while size:
        leaf, size = next_leaf(
            tree.nodes, stack, size, _gaps_to_swept_box, box, gap_to_beat(best, 0.0) + slack
        )
        if not leaf:
            break
        i = subject_at(tree, leaf)
        if is_skipped[unsigned(i)]:
            continue
        found = least_gap(shapes, at_rest(bodies.shape[unsigned(i)], pose_of(bodies, i)), leg, best.gap)
        if found.at < deadline(best, 0.0):
            best = found
            nearest = i
    return best, nearest


@kernel(KernelGroup.SWEEPS)
def sweep_path(obstacles: Obstacles, shape: int, poses: Poses) -> tuple[float, float, int]:
    """Return the least gap along a path, its place as a fractional row, and the subject's row.

    In a collision they are those of the first touch. With no obstacle they are infinity, NaN and -1.
    """
    last = len(poses.positions) - 1
    within = math.inf
    result = math.inf, math.nan, -1
    for row in range(max(last, 1)):
        leg = leg_between(shape, pose_in(poses, row), pose_in(poses, min(row + 1, last)))
        found, subject = _sweep_leg(obstacles, leg, within)
        if subject >= 0:
            result = found.gap, min(row + found.at, last), subject
            within = found.gap
            if found.gap == 0.0:
                break
    return result
