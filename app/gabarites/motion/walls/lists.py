"""Lists the walls that each subject may reach, so that the broad phase runs once for many moves.

A list is an array of (subject, wall) rows, sorted by subject. It holds for as long as no subject's origin
strays further than its leash from where it was.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from gabarites.collision.broad_phase import overlapping_pairs
from gabarites.collision.queries.contacts import boxes_around
from gabarites.collision.tables import (
    LAYER,
    MASK,
    STATIC,
    Bodies,
    Shapes,
    are_solid,
    is_scenery,
    may_collide,
    outer_reach,
)
from gabarites.geometry.gabarites import fill_gabarites
from gabarites.kernels.registry import KernelGroup, kernel, prepare, unnamed
from gabarites.kernels.types import Floats, Floats1, Ints, Ints1, Ints2

# Given pairs of subjects, it returns the rows that are to be left out.
IgnoredRows = Callable[[Ints], list[int]]

SUBJECT, WALL = 0, 1  # the columns of a list
NO_WALLS = np.empty((0, 2), np.int64)
_NO_EXTRA = np.empty(0)
_MOVING_LAYER, _STATIC_LAYER = 1, 2


def walls_near(shapes: Shapes, bodies: Bodies, ignored_rows: IgnoredRows, extra: Floats = _NO_EXTRA) -> Ints:
    """Return the list of walls. A subject's leash is its outer reach, and its entry in `extra` if given."""
    _prepare_once()
    walls = _walls_near(unnamed(shapes), unnamed(bodies), extra)
    ignored = ignored_rows(walls)
    return np.delete(walls, ignored, axis=0) if ignored else walls


@cache
def _prepare_once() -> None:
    prepare(KernelGroup.WALLS)


@kernel(KernelGroup.WALLS, allocates=True)
def _walls_near(shapes: Shapes, bodies: Bodies, extra: Floats1) -> Ints2:
    axes = fill_gabarites(shapes.rows, bodies.shape, bodies.positions, bodies.rotations)
    boxes = boxes_around(shapes, bodies, axes, 0.0)
    layers = np.empty((len(boxes), 2), np.int64)  # on which walls meet only the others
    for i in range(len(boxes)):
        if bodies.traits[i, STATIC]:
            layers[i, LAYER], layers[i, MASK] = _STATIC_LAYER, _MOVING_LAYER
            continue
        layers[i, LAYER], layers[i, MASK] = _MOVING_LAYER, _STATIC_LAYER
        radius = 2 * outer_reach(shapes, bodies.shape[i]) + (extra[i] if len(extra) else 0.0)
        for axis in range(3):
            boxes[i, axis] = bodies.positions[i, axis] - radius
            boxes[i, axis + 3] = bodies.positions[i, axis] + radius

    pairs = overlapping_pairs(boxes, layers)
    kept = 0
    for row in range(len(pairs)):
        i, j = pairs[row, 0], pairs[row, 1]
        if bodies.traits[i, STATIC]:
            i, j = j, i
        # Scenery is floor even to a subject that does not collide with it.
        if is_scenery(shapes, bodies.shape[j]) or (
            are_solid(bodies, i, j) and may_collide(shapes, bodies, i, j)
        ):
            pairs[kept, SUBJECT], pairs[kept, WALL] = i, j
            kept += 1
    pairs = pairs[:kept]
    places = first_rows(pairs, len(boxes))
    walls = np.empty((len(pairs), 2), np.int64)
    for row in range(len(pairs)):
        i = pairs[row, SUBJECT]
        walls[places[i], SUBJECT], walls[places[i], WALL] = i, pairs[row, WALL]
        places[i] += 1
    return walls


@kernel(KernelGroup.RESOLVE, allocates=True)
def first_rows(pairs: Ints2, subjects: int) -> Ints1:
    """Return the row at which each subject's pairs start once they are sorted, and then their number."""
    starts = np.zeros(subjects + 1, np.int64)
    for row in range(len(pairs)):
        starts[pairs[row, SUBJECT] + 1] += 1
    for i in range(subjects):
        starts[i + 1] += starts[i]
    return starts
