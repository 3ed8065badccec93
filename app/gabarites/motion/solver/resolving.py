"""Clears a whole scene: runs the sweeps, frees what they cannot, and knows when to give up."""

import math

import numpy as np

from gabarites.collision.queries.contacts import find_contacts
from gabarites.collision.tables import (
    AXIS_RADIUS,
    BOX_HALF,
    REACTION,
    SENSOR,
    STATIC,
    Bodies,
    Edges,
    Shapes,
    with_own_poses,
)
from gabarites.kernels.types import Floats, Ints
from gabarites.motion.solver.collide_and_slide import IgnoredRows, held_by_walls
from gabarites.motion.solver.iterations import iterate

_SWEEPS_A_LIST = 16
_MOST_SWEEPS, _PATIENCE = 10_000, 400
_SWEEPS_A_HOP, _LANDINGS = 32, 8  # sweeps without progress before a hop, and the places it may try
# After this many such sweeps the last few hop, wherever they are: a wall may hold up a queue from afar.
_LONG_STALL, _FEW = 160, 12
_LEGS = 3  # of a hop, so that it can go round a corner
_BESIDE = 0.1  # metres: an overlapping subject this near a static one may be wedged
_COST_OF_MOVING = 0.2  # the overlap that a metre of movement must undo to be kept in a scene that cannot fit
# A subject that overlaps this many others is in a heap, which sweeps alone would spread far too slowly.
_HEAP = 24


def overlaps(
    shapes: Shapes, bodies: Bodies, ignored_rows: IgnoredRows, margin: float = 0.0
) -> tuple[Ints, Floats]:
    """The pairs that ought to be apart and are not, with their depths."""
    pairs, _, depth, _, _ = find_contacts(shapes, bodies, margin)
    counts = (bodies.traits[pairs, REACTION] != SENSOR).all(axis=1)
    counts[ignored_rows(pairs)] = False
    return pairs[counts], depth[counts]


def _scatter(bodies: Bodies, rows: Ints, radii: Floats, planar: bool, seed: int) -> None:
    """Moves each subject to a random point of a disc or ball around it."""
    random = np.random.default_rng(seed)
    directions = random.normal(size=(len(rows), 3)) * (1, not planar, 1)
    distances = radii * random.random(len(rows)) ** (1 / 2 if planar else 1 / 3)
    bodies.positions[rows] += directions * (distances / np.linalg.norm(directions, axis=1))[:, None]


def _put_back(bodies: Bodies, earlier: Bodies, rows: Ints | slice) -> None:
    bodies.positions[rows], bodies.rotations[rows] = earlier.positions[rows], earlier.rotations[rows]


def _spread_heaps(shapes: Shapes, bodies: Bodies, edges: Edges, ignored_rows: IgnoredRows) -> None:
    """Gives each member of a heap the room that it and those it overlaps would fill with their boxes."""
    if np.bincount(find_contacts(shapes, bodies, 0.0)[0].ravel()).max(initial=0) < _HEAP:
        return
    pairs, _ = overlaps(shapes, bodies, ignored_rows)
    pairs = pairs[~bodies.traits[pairs, STATIC].any(axis=1)]
    in_heap = np.bincount(pairs.ravel()) >= _HEAP
    # Both must be crowded: a bus on top of many bicycles is no heap.
    counts = np.bincount(pairs[in_heap[pairs].all(axis=1)].ravel())
    rows = np.flatnonzero(counts >= _HEAP // 2)
    sides = np.sort(2 * shapes.rows[bodies.shape[rows], BOX_HALF : BOX_HALF + 3], axis=1)
    if planar := edges[0] < math.inf:
        radii = np.sqrt(counts[rows] * sides[:, 1] * sides[:, 2] / math.pi)
    else:
        radii = np.cbrt(counts[rows] * sides.prod(axis=1) * 3 / (4 * math.pi))
    with held_by_walls(shapes, bodies, edges, ignored_rows):
        _scatter(bodies, rows, radii, planar, 0)


def overhangs(shapes: Shapes, bodies: Bodies, edges: Edges) -> Floats:
    """How far each subject must move to be on the table."""
    moved = with_own_poses(bodies)
    iterate(shapes, moved, np.empty((0, 2), np.int64), np.empty(0), edges, 0, 1)
    return np.linalg.norm(moved.positions - bodies.positions, axis=1)


def _free_wedged(
    shapes: Shapes,
    bodies: Bodies,
    start: Bodies,
    edges: Edges,
    ignored_rows: IgnoredRows,
    hop: int,
    stalled: int,
) -> None:
    """Pushes can cancel.

    A nudge buckles a straight queue, and ever longer hops wander out from between walls.

    Every other hop sets off from the subject's first pose: one that was put inside an obstacle may have left
    it by the wrong side.
    """
    planar, is_static = edges[0] < math.inf, bodies.traits[:, STATIC] != 0
    pairs, depth = overlaps(shapes, bodies, ignored_rows, _BESIDE)
    deepest = overhangs(shapes, bodies, edges)
    np.maximum.at(deepest, pairs, depth[:, None])
    rows = np.flatnonzero((deepest > 0) & ~is_static)
    with held_by_walls(shapes, bodies, edges, ignored_rows):
        _scatter(bodies, rows, deepest[rows] / 2, planar, hop)
    if stalled < _LONG_STALL or len(rows) > _FEW or not is_static.any():
        rows = np.intersect1d(rows, pairs[is_static[pairs].any(axis=1)])
    limits = edges[0], math.inf, edges[1]
    for attempt in range(_LANDINGS):
        if not len(rows):
            return
        before, radii = with_own_poses(bodies), shapes.rows[bodies.shape[rows], AXIS_RADIUS]
        if attempt % 2 != hop % 2:
            _put_back(bodies, start, rows)
        for leg in range(_LEGS):
            with held_by_walls(shapes, bodies, edges, ignored_rows, frees=False):
                _scatter(
                    bodies,
                    rows,
                    hop * (radii + deepest[rows]),
                    planar,
                    (hop * _LANDINGS + attempt) * _LEGS + leg,
                )
                bodies.positions[rows] = np.clip(bodies.positions[rows], np.negative(limits), limits)
        pairs, _ = overlaps(shapes, bodies, ignored_rows)
        rows = rows[
            (overhangs(shapes, bodies, edges)[rows] > 0) | np.isin(rows, pairs[is_static[pairs].any(axis=1)])
        ]
        _put_back(bodies, before, rows)


def _sweep_until_clear(
    shapes: Shapes, bodies: Bodies, edges: Edges, ignored_rows: IgnoredRows
) -> tuple[bool, int]:
    """If the overlap has long stopped shrinking, goes back to the poses that were best for their movement."""
    margin = 0.4 * float(np.median(shapes.rows[bodies.shape, AXIS_RADIUS])) if len(bodies.shape) else 0.0
    done = hops = hopped_at = least_at = 0
    least = best_cost = math.inf
    start = best = with_own_poses(bodies)
    while True:
        pairs, _, depth, _, _ = find_contacts(shapes, bodies, margin)
        if ignored := ignored_rows(pairs):
            depth[ignored] = -math.inf
        # Early on, subjects outrun their lists within a sweep or two.
        with held_by_walls(shapes, bodies, edges, ignored_rows):
            sweeps, total, _ = iterate(
                shapes, bodies, pairs, -depth, edges, done, min(2 + done // 2, _SWEEPS_A_LIST)
            )
        if sweeps == 0:
            return True, done
        done += sweeps
        if 0 < total < 0.95 * least:
            least, least_at = total, done
            cost = total + _COST_OF_MOVING * np.abs(bodies.positions - start.positions).sum()
            if cost < best_cost:
                best_cost, best = cost, with_own_poses(bodies)
        if done >= min(least_at + max(_PATIENCE, least_at), _MOST_SWEEPS):
            _put_back(bodies, best, slice(None))
            return False, done
        if total > 0 and done >= max(least_at, hopped_at) + _SWEEPS_A_HOP:
            hops, hopped_at = hops + 1, done
            _free_wedged(shapes, bodies, start, edges, ignored_rows, hops, done - least_at)


def separate(
    shapes: Shapes, bodies: Bodies, edges: Edges, ignored_rows: IgnoredRows
) -> tuple[bool, int, float]:
    """Gives whether the scene is clear, the number of sweeps, and the deepest overlap or overhang left."""
    _spread_heaps(shapes, bodies, edges, ignored_rows)
    cleared, sweeps = _sweep_until_clear(shapes, bodies, edges, ignored_rows)
    if cleared and bodies.traits[:, STATIC].sum() < 2:
        return True, sweeps, 0.0
    pairs, depth = overlaps(shapes, bodies, ignored_rows)
    overhang = iterate(shapes, with_own_poses(bodies), pairs[:0], depth[:0], edges, 0, 1)[2]
    return not len(pairs) and not overhang, sweeps, float(depth.max(initial=overhang))
