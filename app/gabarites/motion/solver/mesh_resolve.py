"""Resolves to the triangle.

Meshes are surfaces, so a touch says nothing of how deep it is, or of the way out.

So their convex hulls are pulled apart, which leaves nothing interlocked. Then each subject goes back towards
where it was, in steps that are shorter than its gap, until its paint is next to another's.
"""

import numpy as np

from gabarites.collision.broad_phase.grid import overlapping_pairs
from gabarites.collision.narrow_phase.gaps import gap_within
from gabarites.collision.queries.contacts import boxes_around, world_axes
from gabarites.collision.tables import (
    REACH,
    ROUNDING,
    Bodies,
    Edges,
    Pose,
    Shapes,
    are_solid,
    may_collide,
    outer_reach,
    pose_of,
    with_own_poses,
)
from gabarites.geometry.vectors import length, put_quaternion, put_vector
from gabarites.kernels.compiling import subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Ints, Ints2
from gabarites.motion.ccd.responses import room_ahead
from gabarites.motion.ccd.time_of_impact import swing
from gabarites.motion.paths import move_between, pose_at
from gabarites.motion.solver.collide_and_slide import IgnoredRows
from gabarites.motion.solver.resolving import overhangs, overlaps, separate
from gabarites.motion.tolerances import SKIN

_BESIDE = 0.006  # metres between meshes, at which a subject stops
_MOST_STEPS, _MOST_ROUNDS = 400, 30


def separate_meshes(
    meshes: Shapes, hulls: Shapes, bodies: Bodies, edges: Edges, ignored_rows: IgnoredRows
) -> tuple[bool, int, float]:
    """As `separate`. Where meshes are left touching, the depth is that of their hulls."""
    start = with_own_poses(bodies)
    sweeps = _part_hulls(meshes, hulls, bodies, start, edges, ignored_rows)
    turns = np.linalg.norm(bodies.rotations - start.rotations, axis=1)
    moves = (
        np.linalg.norm(bodies.positions - start.positions, axis=1)
        + 2 * turns * meshes.rows[bodies.shape, REACH]
    )
    boxes = boxes_around(meshes, bodies, world_axes(meshes, bodies), _BESIDE) + np.outer(
        moves, (-1, -1, -1, 1, 1, 1)
    )
    pairs = overlapping_pairs(boxes, bodies.traits)
    pairs = np.delete(pairs, ignored_rows(pairs), axis=0)
    # Each is also paired with itself, so that one with no neighbours is not left out.
    pairs = np.vstack([pairs, pairs[:, ::-1], np.arange(len(moves)).repeat(2).reshape(-1, 2)])
    pairs = pairs[moves[pairs[:, 0]] > 0]
    pairs = pairs[pairs[:, 0].argsort(kind="stable")]
    for _ in range(_MOST_ROUNDS):
        if _go_back(meshes, hulls, bodies, start, pairs, edges) < _BESIDE / 4:
            break
    touching, (near, depths) = (
        overlaps(meshes, bodies, ignored_rows)[0],
        overlaps(hulls, bodies, ignored_rows),
    )
    overhang = float(overhangs(hulls, bodies, edges).max(initial=0))
    depth = depths[np.isin(_keys(near), _keys(touching))].max(initial=overhang)
    return not len(touching) and not overhang, sweeps, float(depth)


def _keys(pairs: Ints) -> Ints:
    return pairs[:, 0] << 32 | pairs[:, 1]


def _part_hulls(
    meshes: Shapes, hulls: Shapes, bodies: Bodies, start: Bodies, edges: Edges, ignored_rows: IgnoredRows
) -> int:
    """Two whose hulls overlap but whose meshes do not are left alone, unless a third moves one of them."""
    near, sweeps = overlaps(hulls, bodies, ignored_rows)[0], 0
    spared = near[~np.isin(_keys(near), _keys(overlaps(meshes, bodies, ignored_rows)[0]))]

    def also_spared(pairs: Ints) -> list[int]:
        return sorted({*ignored_rows(pairs), *np.flatnonzero(np.isin(_keys(pairs), _keys(spared))).tolist()})

    while True:
        sweeps += separate(hulls, bodies, edges, also_spared)[1]
        is_disturbed = (bodies.positions != start.positions).any(axis=1)[spared].any(axis=1)
        if not is_disturbed.any():
            return sweeps
        spared = spared[~is_disturbed]
        bodies.positions[:], bodies.rotations[:] = start.positions, start.rotations


@subroutine
def _room(
    meshes: Shapes, hulls: Shapes, bodies: Bodies, pairs: Ints, pose: Pose, edges: Edges, most: float
) -> float:
    """To the nearest of a subject's neighbours, or to the table's edge."""
    shape = bodies.shape[pairs[0, 0]]
    for row in range(len(pairs)):
        i, j = pairs[row, 0], pairs[row, 1]
        if i != j and are_solid(bodies, i, j) and may_collide(meshes, bodies, i, j):
            most = gap_within(meshes, shape, pose, bodies.shape[j], pose_of(bodies, j), most)
    for side in range(4):
        axis, sign = 2 * (side // 2), 1.0 if side % 2 else -1.0
        if sign * pose[0][axis] + outer_reach(hulls, shape) + most > edges[axis // 2]:
            most = min(most, room_ahead(hulls, shape, pose, axis, sign, edges))
    return most


@kernel(KernelGroup.BATCHES)
def _go_back(
    meshes: Shapes, hulls: Shapes, bodies: Bodies, start: Bodies, pairs: Ints2, edges: Edges
) -> float:
    """`pairs` are sorted by the subject that is to move. Gives the furthest that any went."""
    first, furthest = 0, 0.0
    for end in range(1, len(pairs) + 1):
        i = pairs[first, 0]
        if end < len(pairs) and pairs[end, 0] == i:
            continue
        neighbours, move, first = pairs[first:end], move_between(bodies, start, i), end
        way, time = length(move.velocity) + swing(meshes, move), 0.0
        room = _room(meshes, hulls, bodies, neighbours, move.pose, edges, way + _BESIDE) if way > 0.0 else 0.0
        for _ in range(_MOST_STEPS if room > 0.0 else 0):
            later = min(time + (room - min(room / 5, _BESIDE / 2)) / way, 1.0)
            left = _room(meshes, hulls, bodies, neighbours, pose_at(move, later), edges, 2 * room + _BESIDE)
            if room <= _BESIDE and left < room - ROUNDING and (later < 1.0 or left < SKIN):
                break
            time, room = later, left
            if time == 1.0:
                break
        position, rotation = pose_of(start, i) if time == 1.0 else pose_at(move, time)
        put_vector(bodies.positions, i, 0, position)
        put_quaternion(bodies.rotations, i, rotation)
        furthest = max(furthest, time * way)
    return furthest
