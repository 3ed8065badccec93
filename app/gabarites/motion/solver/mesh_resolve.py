"""Pulls subjects apart until their meshes, rather than their pieces, are just clear.

Meshes are surfaces, so a contact says nothing of how deep it is, or of the way out. So their convex hulls are
pulled apart, which leaves nothing interlocked. Then each subject goes back towards where it was, by
conservative advancement, until its paint is next to another's.
"""

import numpy as np

from gabarites.collision.broad_phase import overlapping_pairs
from gabarites.collision.narrow_phase.shapes import gap_within
from gabarites.collision.queries.contacts import boxes_around, world_axes
from gabarites.collision.sweeps.legs import leg_between, pose_along
from gabarites.collision.tables import (
    REACH,
    ROUNDING,
    Bodies,
    Pose,
    Shapes,
    are_solid,
    may_collide,
    pose_of,
    put_pose,
    with_own_poses,
)
from gabarites.kernels.compiling import subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Ints, Ints2
from gabarites.motion.bounds import OUTWARDS, Bounds, room_to_edge
from gabarites.motion.solver.iterations import overhangs
from gabarites.motion.solver.resolving import Outcome, Problem, overlaps, put_back, separate
from gabarites.motion.tolerances import SKIN
from gabarites.motion.walls.collide_and_slide import travel_along
from gabarites.motion.walls.lists import first_rows

_BESIDE = 0.006  # metres between meshes, at which a subject stops
_SETTLED = _BESIDE / 4  # a round that moves no subject further than this is the last
_KEPT_BACK = 0.2  # of its room, so that no step ends in a contact
_MOST_STEPS = 400
_MOST_ROUNDS = 30  # one subject's going back may make room for another's


def separate_meshes(on_meshes: Problem, hulls: Shapes) -> Outcome:
    """Do as `separate` does, for meshes. Where two are left touching, the depth is that of their hulls."""
    meshes, bodies, bounds, _ = on_meshes
    on_hulls = on_meshes._replace(shapes=hulls)
    start = with_own_poses(bodies)
    iterations = _separate_hulls(on_meshes, on_hulls, start)
    neighbours = _neighbours_on_the_way(on_meshes, start)
    for _ in range(_MOST_ROUNDS):
        if _go_back(meshes, hulls, bodies, start, neighbours, bounds) < _SETTLED:
            break
    touching, _ = overlaps(on_meshes)
    near, depths = overlaps(on_hulls)
    overhang = float(overhangs(hulls, bodies, bounds).max(initial=0))
    depth = depths[_are_among(near, touching)].max(initial=overhang)
    return Outcome(not len(touching) and not overhang, iterations, float(depth))


def _are_among(pairs: Ints, others: Ints) -> Ints:
    """Return the rows of the pairs that are also among the others."""
    return np.flatnonzero(np.isin(pairs[:, 0] << 32 | pairs[:, 1], others[:, 0] << 32 | others[:, 1]))


def _separate_hulls(on_meshes: Problem, on_hulls: Problem, start: Bodies) -> int:
    """Pull the hulls apart, and return the iterations.

    Two whose hulls overlap but whose meshes do not are left alone, unless a third moves one of them.
    """
    bodies = on_hulls.bodies
    near, _ = overlaps(on_hulls)
    touching, _ = overlaps(on_meshes)
    spared = np.delete(near, _are_among(near, touching), axis=0)

    def ignored_or_spared(pairs: Ints) -> list[int]:
        return sorted({*on_hulls.ignored_rows(pairs), *_are_among(np.sort(pairs, axis=1), spared).tolist()})

    iterations = 0
    while True:
        iterations += separate(on_hulls._replace(ignored_rows=ignored_or_spared)).iterations
        has_moved = (bodies.positions != start.positions).any(axis=1)
        is_disturbed = has_moved[spared].any(axis=1)
        if not is_disturbed.any():
            return iterations
        spared = spared[~is_disturbed]
        put_back(bodies, start)


def _neighbours_on_the_way(problem: Problem, start: Bodies) -> Ints:
    """Return the pairs of a subject and another that it may meet on its way back, sorted by the first."""
    meshes, bodies, _, ignored_rows = problem
    angles = 2 * np.linalg.norm(bodies.rotations - start.rotations, axis=1)
    travels = np.linalg.norm(bodies.positions - start.positions, axis=1)
    travels += angles * meshes.rows[bodies.shape, REACH]
    boxes = boxes_around(meshes, bodies, world_axes(meshes, bodies), _BESIDE)
    boxes += np.outer(travels, (-1, -1, -1, 1, 1, 1))
    pairs = overlapping_pairs(boxes, bodies.traits)
    pairs = np.delete(pairs, ignored_rows(pairs), axis=0)
    pairs = np.vstack([pairs, pairs[:, ::-1]])
    return pairs[pairs[:, 0].argsort(kind="stable")]


@subroutine
def _room(
    meshes: Shapes,
    hulls: Shapes,
    bodies: Bodies,
    pairs: Ints,
    i: int,
    pose: Pose,
    bounds: Bounds,
    most: float,
) -> float:
    """Return the gap from subject i at a pose to its nearest neighbour or edge, or `most` if that is less."""
    shape = bodies.shape[i]
    for row in range(len(pairs)):
        j = pairs[row, 1]
        if are_solid(bodies, i, j) and may_collide(meshes, bodies, i, j):
            most = gap_within(meshes, shape, pose, bodies.shape[j], pose_of(bodies, j), most)
    for outward in OUTWARDS:
        room, _ = room_to_edge(hulls, shape, pose, outward, bounds, most)
        most = min(most, room)
    return most


@kernel(KernelGroup.BATCHES, allocates=True)
def _go_back(
    meshes: Shapes, hulls: Shapes, bodies: Bodies, start: Bodies, neighbours: Ints2, bounds: Bounds
) -> float:
    """Move each subject towards its starting pose until it is beside another. Return the longest move."""
    starts = first_rows(neighbours, len(bodies.shape))
    longest = 0.0
    for i in range(len(bodies.shape)):
        if pose_of(bodies, i) == pose_of(start, i):
            continue
        pairs = neighbours[starts[i] : starts[i + 1]]
        leg = leg_between(bodies.shape[i], pose_of(bodies, i), pose_of(start, i))
        travel = travel_along(meshes, leg)
        room = _room(meshes, hulls, bodies, pairs, i, leg.start, bounds, travel + _BESIDE)
        done = 0.0
        for _ in range(_MOST_STEPS):
            if room <= 0.0 or done == 1.0:
                break
            step = room - min(_KEPT_BACK * room, _BESIDE / 2)
            ahead = min(done + step / travel, 1.0)
            left = _room(meshes, hulls, bodies, pairs, i, pose_along(leg, ahead), bounds, 2 * room + _BESIDE)
            is_closing = room <= _BESIDE and left < room - ROUNDING
            if is_closing and (ahead < 1.0 or left < SKIN):
                break
            done = ahead
            room = left
        put_pose(bodies, i, pose_of(start, i) if done == 1.0 else pose_along(leg, done))
        longest = max(longest, done * travel)
    return longest
