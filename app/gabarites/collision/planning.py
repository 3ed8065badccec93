"""Before a step: each subject's path, and the pairs that it may bring together."""

import numpy as np

from gabarites.collision.broad_phase import overlapping_pairs, sort_pairs
from gabarites.collision.contacts import boxes_around
from gabarites.collision.impacts import most_closing, path_of
from gabarites.collision.layout import REACH, STATIC, Bodies, Shapes, may_collide
from gabarites.collision.responses import Drive
from gabarites.compiling import inlined, kernel, unsigned
from gabarites.geometry.segments import closest_fractions
from gabarites.geometry.vectors import (
    Floats,
    Ints,
    absolute,
    add,
    along,
    greater,
    length,
    lesser,
    put_vector,
    scaled,
    subtract,
    vector_at,
)

# Pairs this near are handed on to be pushed apart, since a push can close such a gap.
_NEIGHBOURS = 0.1
_ROUNDING = 1e-6


@inlined
def _least_gap(
    shapes: Shapes, bodies: Bodies, motion: Floats, axes: Floats, i: int, j: int, duration: float
) -> float:
    """At any time in the step, going by the plane between the principal-axis capsules."""
    offset = subtract(vector_at(axes, j, 0), vector_at(axes, i, 0))
    u, v = vector_at(axes, i, 3), vector_at(axes, j, 3)
    s, t = closest_fractions(offset, u, v)
    between = along(along(offset, v, t), u, -s)
    distance = length(between)
    normal = scaled(between, 1.0 / (distance + 1e-300))
    closing = most_closing(shapes, path_of(bodies, motion, i), path_of(bodies, motion, j), normal)
    return distance - axes[i, 6] - axes[j, 6] - greater(closing * duration, 0.0) - _ROUNDING


@kernel
def plan_step(
    shapes: Shapes, bodies: Bodies, drive: Drive, axes: Floats, duration: float
) -> tuple[Floats, Floats, Ints, Floats]:
    """Gives the subjects' motion, the boxes round their paths, the near pairs, and the least gap of each."""
    motion, boxes = np.zeros((len(axes), 8)), boxes_around(shapes, bodies, axes, _NEIGHBOURS)
    for i in range(len(axes)):
        if not bodies.traits[i, STATIC]:
            velocity, spin = vector_at(drive.velocities, i, 0), vector_at(drive.spins, i, 0)
            pad = lesser(length(spin) * duration, 2.0) * shapes.rows[unsigned(bodies.shape[i]), REACH]
            halfway = scaled(velocity, duration / 2)
            growth = add(absolute(halfway), (pad, pad, pad))
            low, high = add(vector_at(boxes, i, 0), halfway), add(vector_at(boxes, i, 3), halfway)
            put_vector(boxes, i, 0, subtract(low, growth))
            put_vector(boxes, i, 3, add(high, growth))
            put_vector(motion, i, 0, velocity)
            put_vector(motion, i, 3, spin)
    pairs = sort_pairs(overlapping_pairs(boxes), len(axes))
    gaps, kept = np.empty(len(pairs)), 0
    for row in range(len(pairs)):
        i, j = unsigned(pairs[row, 0]), unsigned(pairs[row, 1])
        gap = _least_gap(shapes, bodies, motion, axes, i, j, duration)
        pairs[kept, 0], pairs[kept, 1], gaps[kept] = i, j, gap
        kept += (gap <= _NEIGHBOURS) & may_collide(shapes, bodies, i, j)
    return motion, boxes, pairs[:kept], gaps[:kept]
