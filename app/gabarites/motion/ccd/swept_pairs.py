"""Before a step: each subject's path, and the pairs that it may bring together."""

import numpy as np

from gabarites.collision.broad_phase.grid import overlapping_pairs
from gabarites.collision.narrow_phase.contact import clearance
from gabarites.collision.queries.contacts import axes_touches, boxes_around
from gabarites.collision.tables import KINEMATIC, REACH, ROUNDING, STATIC, Bodies, Shapes, may_collide
from gabarites.geometry.gabarites import fill_gabarites
from gabarites.geometry.vectors import absolute, add, dot, greater, length, lesser, scaled, subtract
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, FourRows, as_lanes, bits_of, put_two_columns, two_columns
from gabarites.kernels.simd_rows import (
    column_of,
    looked_up,
    packed_rows,
    put_pairs,
    put_two_vectors,
    rows_from,
    two_vectors_at,
    vectors_at,
)
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints, Ints2
from gabarites.motion.ccd.responses import Intent
from gabarites.motion.paths import MOTION_COLUMNS, SINCE

# Pairs this near are handed on to be pushed apart, since a push can close such a gap.
_NEIGHBOURS = 0.1


@inlined
def _reaches(shapes: Shapes, bodies: Bodies, rows: FourRows) -> float:
    return two_columns(shapes.rows, looked_up(bodies.shape, rows), REACH)[0]


@subroutine
def _set_off(
    shapes: Shapes, bodies: Bodies, drive: Intent, motion: Floats, boxes: Floats, duration: float
) -> None:
    """Fills in the motion, and stretches each box along it."""
    for first in range(0, len(boxes), LANES):
        rows = rows_from(first, len(boxes))
        moves = 1.0 - greater(
            as_lanes(column_of(bodies.traits, rows, STATIC)),
            as_lanes(column_of(bodies.traits, rows, KINEMATIC)),
        )
        velocity = scaled(vectors_at(drive.velocities, rows, 0), moves)
        spin = scaled(vectors_at(drive.spins, rows, 0), moves)
        put_two_vectors(motion, rows, velocity, spin)
        put_two_columns(motion, rows, SINCE, as_lanes(0.0), as_lanes(0.0))
        pad = lesser(length(spin) * duration, 2.0) * _reaches(shapes, bodies, rows)
        halfway, (low, high) = scaled(velocity, duration / 2), two_vectors_at(boxes, rows)
        growth = add(absolute(halfway), (pad, pad, pad))
        put_two_vectors(boxes, rows, subtract(add(low, halfway), growth), add(add(high, halfway), growth))


@subroutine
def _keep_near(
    shapes: Shapes, bodies: Bodies, motion: Floats, axes: Floats, pairs: Ints, gaps: Floats, duration: float
) -> int:
    """A gap is the least at any time in the step, going by the plane between the principal-axis capsules."""
    kept = 0
    for first in range(0, len(pairs), LANES):
        rows = rows_from(first, len(pairs))
        firsts, seconds = column_of(pairs, rows, 0), column_of(pairs, rows, 1)
        touch = axes_touches(axes, firsts, seconds)[0]
        (a, a_spin), (b, b_spin) = two_vectors_at(motion, firsts), two_vectors_at(motion, seconds)
        a_swing = length(a_spin) * _reaches(shapes, bodies, firsts)
        b_swing = length(b_spin) * _reaches(shapes, bodies, seconds)
        closing = a_swing + b_swing + dot(subtract(a, b), touch.normal)
        gap = clearance(touch) - greater(closing * duration, 0.0) - ROUNDING
        targets, kept = packed_rows(rows, bits_of(gap <= _NEIGHBOURS), kept)
        put_pairs(pairs, gaps, targets, firsts, seconds, gap)
    return kept


@kernel(KernelGroup.STEP, allocates=True)
def plan_step(
    shapes: Shapes, bodies: Bodies, drive: Intent, duration: float
) -> tuple[Floats2, Floats2, Ints2, Floats1]:
    """Gives the subjects' motion, the boxes round their paths, the near pairs, and the least gap of each."""
    axes = fill_gabarites(shapes.rows, bodies.shape, bodies.positions, bodies.rotations)
    motion, boxes = np.empty((len(axes), MOTION_COLUMNS)), boxes_around(shapes, bodies, axes, _NEIGHBOURS)
    _set_off(shapes, bodies, drive, motion, boxes, duration)
    pairs = overlapping_pairs(boxes, bodies.traits)
    gaps, kept = np.empty(len(pairs)), 0
    for row in range(_keep_near(shapes, bodies, motion, axes, pairs, gaps, duration)):
        i, j = pairs[row, 0], pairs[row, 1]
        pairs[kept, 0], pairs[kept, 1], gaps[kept] = i, j, gaps[row]
        kept += may_collide(shapes, bodies, i, j)
    return motion, boxes, pairs[:kept], gaps[:kept]
