"""Clears a whole scene: iterates the solver, shakes loose what it cannot part, and knows when to give up."""

import math
from typing import NamedTuple

import numpy as np

from gabarites.collision.queries.contacts import find_contacts
from gabarites.collision.tables import (
    AXIS_RADIUS,
    BOX_HALF,
    REACTION,
    SENSOR,
    STATIC,
    Bodies,
    Shapes,
    has_walls,
    with_own_poses,
)
from gabarites.kernels.types import Floats, Ints
from gabarites.motion.bounds import Bounds
from gabarites.motion.solver.iterations import iterate, overhangs
from gabarites.motion.walls.collide_and_slide import slide_all
from gabarites.motion.walls.depenetration import free_stuck
from gabarites.motion.walls.lists import NO_WALLS, IgnoredRows, walls_near

_NEIGHBOURS = 0.4  # of the usual radius: pairs this near are listed for the solver
_ITERATIONS_A_LIST = 16
_MOST_ITERATIONS = 10_000
_PROGRESS = 0.95  # the overlap must fall to this share of its least to count as shrinking
_PATIENCE = 400  # iterations without progress before giving up, or as many as came before
_ITERATIONS_A_HOP = 32  # without progress
# After this many such iterations the last few hop, wherever they are: a wall may hold up a queue from afar.
_LONG_STALL = 160
_FEW = 12
_LEGS = 3  # of a hop, so that it can go round a corner
_BESIDE = 0.1  # metres: an overlapping subject this near a static one may be wedged
_COST_OF_MOVING = 0.2  # the overlap that a metre of movement must undo to be kept in a scene that cannot fit
_HEAP = 24  # a subject that overlaps this many others is in a heap, which iterations would spread too slowly


class Outcome(NamedTuple):
    """How a resolve ended."""

    is_clear: bool
    iterations: int
    depth: float  # of the deepest overlap or overhang that is left


class Problem(NamedTuple):
    """The subjects to be pulled apart, whose poses are changed in place, and the rules for that."""

    shapes: Shapes
    bodies: Bodies
    bounds: Bounds
    ignored_rows: IgnoredRows


def separate(problem: Problem) -> Outcome:
    """Pull all overlapping subjects apart, keep them on the table, and take them out of walls."""
    _spread_heaps(problem)
    is_settled, iterations = _iterate_until_settled(problem)
    if is_settled and not has_walls(problem.bodies):
        return Outcome(True, iterations, 0.0)
    pairs, depths = overlaps(problem)
    overhang = overhangs(problem.shapes, problem.bodies, problem.bounds).max(initial=0)
    return Outcome(not len(pairs) and not overhang, iterations, float(depths.max(initial=overhang)))


def overlaps(problem: Problem, margin: float = 0.0) -> tuple[Ints, Floats]:
    """Return the pairs that ought to be apart and are within the margin, with their depths."""
    pairs, _, depths, _, _ = find_contacts(problem.shapes, problem.bodies, margin)
    counts = (problem.bodies.traits[pairs, REACTION] != SENSOR).all(axis=1)
    counts[problem.ignored_rows(pairs)] = False
    return pairs[counts], depths[counts]


def put_back(bodies: Bodies, earlier: Bodies) -> None:
    """Give the subjects the poses that they had earlier."""
    bodies.positions[:] = earlier.positions
    bodies.rotations[:] = earlier.rotations


def _iterate_until_settled(problem: Problem) -> tuple[bool, int]:
    """Return whether the solver came to rest, and its iterations.

    If the overlap has long stopped shrinking, go back to the poses that were best for their movement.
    """
    shapes, bodies, bounds, ignored_rows = problem
    radii = shapes.rows[bodies.shape, AXIS_RADIUS]
    margin = _NEIGHBOURS * float(np.median(radii)) if len(radii) else 0.0
    any_static = has_walls(bodies)
    start = with_own_poses(bodies)
    best = start
    best_cost = math.inf
    least = math.inf
    least_at = 0
    hops = 0
    hopped_at = 0
    done = 0
    while True:
        pairs, _, depths, _, _ = find_contacts(shapes, bodies, margin)
        depths[ignored_rows(pairs)] = -math.inf
        walls = walls_near(shapes, bodies, ignored_rows) if any_static else NO_WALLS
        most = min(2 + done // 2, _ITERATIONS_A_LIST)  # at first, subjects soon outrun their lists
        iterations, total, any_stuck = iterate(
            shapes, bodies, pairs, -depths, any_static, walls, bounds, done, most
        )
        if any_stuck and free_stuck(shapes, bodies, bounds, ignored_rows):
            iterations += 1
        if iterations == 0:
            return True, done
        done += iterations
        if 0 < total < _PROGRESS * least:
            least = total
            least_at = done
            cost = total + _COST_OF_MOVING * np.abs(bodies.positions - start.positions).sum()
            if cost < best_cost:
                best_cost = cost
                best = with_own_poses(bodies)
        if done >= min(least_at + max(_PATIENCE, least_at), _MOST_ITERATIONS):
            put_back(bodies, best)
            return False, done
        if total > 0 and done >= max(least_at, hopped_at) + _ITERATIONS_A_HOP:
            hops += 1
            hopped_at = done
            _shake_loose(problem, hops, is_long_stall=done - least_at >= _LONG_STALL)


def _scatter(problem: Problem, rows: Ints, radii: Floats, seed: int) -> None:
    """Move each of these subjects towards a random point of a disc or ball around it, as walls allow."""
    shapes, bodies, bounds, ignored_rows = problem
    random = np.random.default_rng(seed)
    directions = random.normal(size=(len(rows), 3))
    if bounds.is_planar:
        directions[:, 1] = 0
    distances = np.zeros(len(bodies.shape))
    distances[rows] = radii * random.random(len(rows)) ** (1 / 2 if bounds.is_planar else 1 / 3)
    before = with_own_poses(bodies)
    bodies.positions[rows] += directions * (distances[rows] / np.linalg.norm(directions, axis=1))[:, None]
    if has_walls(bodies):
        # One that left the table could come back on the other side of a wall.
        limits = np.array([bounds.half_width, math.inf, bounds.half_depth])
        bodies.positions[rows] = np.clip(bodies.positions[rows], -limits, limits)
        distances = np.linalg.norm(bodies.positions - before.positions, axis=1)
        slide_all(
            shapes, before, bodies, walls_near(shapes, before, ignored_rows, distances), bounds.is_planar
        )


def _spread_heaps(problem: Problem) -> None:
    """Give each member of a heap the room that it and those it overlaps would fill with their boxes."""
    shapes, bodies, bounds, _ = problem
    all_pairs, *_ = find_contacts(shapes, bodies, 0.0)
    if np.bincount(all_pairs.ravel()).max(initial=0) < _HEAP:  # this spares most scenes their filters
        return
    pairs, _ = overlaps(problem)
    pairs = pairs[~bodies.traits[pairs, STATIC].any(axis=1)]
    in_heap = np.bincount(pairs.ravel()) >= _HEAP
    # Both must be crowded: a bus on top of many bicycles is no heap.
    counts = np.bincount(pairs[in_heap[pairs].all(axis=1)].ravel())
    rows = np.flatnonzero(counts >= _HEAP // 2)
    sides = np.sort(2 * shapes.rows[bodies.shape[rows], BOX_HALF : BOX_HALF + 3], axis=1)
    if bounds.is_planar:
        radii = np.sqrt(counts[rows] * sides[:, 1] * sides[:, 2] / math.pi)
    else:
        radii = np.cbrt(counts[rows] * sides.prod(axis=1) * 3 / (4 * math.pi))
    _scatter(problem, rows, radii, 0)


def _shake_loose(problem: Problem, hop: int, is_long_stall: bool) -> None:
    """Move subjects whose pushes cancel each other.

    A nudge buckles a straight queue. Those beside a wall also hop, further each time, to find more room.
    """
    shapes, bodies, bounds, _ = problem
    is_static = bodies.traits[:, STATIC] != 0
    pairs, depths = overlaps(problem, _BESIDE)
    deepest = overhangs(shapes, bodies, bounds)
    np.maximum.at(deepest, pairs, depths[:, None])
    rows = np.flatnonzero((deepest > 0) & ~is_static)
    _scatter(problem, rows, deepest[rows] / 2, hop)
    if not (is_long_stall and len(rows) <= _FEW and is_static.any()):
        rows = np.intersect1d(rows, pairs[is_static[pairs].any(axis=1)])
    if len(rows):
        radii = hop * (shapes.rows[bodies.shape[rows], AXIS_RADIUS] + deepest[rows])
        for leg in range(_LEGS):
            _scatter(problem, rows, radii, hop * _LEGS + leg)
