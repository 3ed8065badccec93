"""The broad phase of a step: sets each subject on its path, and finds the pairs that may meet on theirs."""

import numpy as np

from gabarites.collision.broad_phase import overlapping_pairs
from gabarites.collision.narrow_phase.contact import clearance
from gabarites.collision.narrow_phase.floor import has_only_floor_near
from gabarites.collision.queries.contacts import boxes_around, four_axes_contacts
from gabarites.collision.tables import (
    KINEMATIC,
    REACH,
    ROUNDING,
    STATIC,
    Bodies,
    Shapes,
    is_scenery,
    may_collide,
    pose_of,
)
from gabarites.geometry.gabarites import fill_gabarites
from gabarites.geometry.vectors import absolute, add, dot, greater, length, lesser, scaled, subtract
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import (
    LANES,
    FourRows,
    as_lanes,
    bits_of,
    column_of,
    looked_up,
    packed_rows,
    put_pairs,
    put_two_columns,
    put_two_vectors,
    rows_from,
    two_columns,
    two_vectors_at,
    vectors_at,
)
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints, Ints2
from gabarites.motion.ccd.paths import MOTION_COLUMNS, SINCE, path_of
from gabarites.motion.ccd.responses import Intent
from gabarites.motion.ccd.time_of_impact import most_travel

_NEIGHBOURS = 0.1  # metres: pairs this near are handed on to the solver, since a push can close such a gap
_LONGEST_CHORD = 2.0  # of a turn of any angle, in radii


@inlined
def _reaches(shapes: Shapes, bodies: Bodies, rows: FourRows) -> float:
    reach, _ = two_columns(shapes.rows, looked_up(bodies.shape, rows), REACH)
    return reach


@subroutine
def _set_off(
    shapes: Shapes, bodies: Bodies, intent: Intent, motion: Floats, boxes: Floats, duration: float
) -> None:
    """Fill in the table of motion, and stretch each subject's box along its path."""
    for first in range(0, len(boxes), LANES):
        rows = rows_from(first, len(boxes))
        is_static = as_lanes(column_of(bodies.traits, rows, STATIC))
        is_kinematic = as_lanes(column_of(bodies.traits, rows, KINEMATIC))
        moves = 1.0 - greater(is_static, is_kinematic)
        velocity = scaled(vectors_at(intent.velocities, rows, 0), moves)
        spin = scaled(vectors_at(intent.spins, rows, 0), moves)
        put_two_vectors(motion, rows, velocity, spin)
        put_two_columns(motion, rows, SINCE, as_lanes(0.0), as_lanes(0.0))  # and CHANGES
        swing = lesser(length(spin) * duration, _LONGEST_CHORD) * _reaches(shapes, bodies, rows)
        halfway = scaled(velocity, duration / 2)
        growth = add(absolute(halfway), (swing, swing, swing))
        low, high = two_vectors_at(boxes, rows)
        put_two_vectors(boxes, rows, subtract(add(low, halfway), growth), add(add(high, halfway), growth))


@subroutine
def _keep_near(
    shapes: Shapes, bodies: Bodies, motion: Floats, axes: Floats, pairs: Ints, gaps: Floats, duration: float
) -> int:
    """Move the pairs that may come near to the front, with their gaps, and count them.

    A gap is a lower bound for the whole step, from the plane between the two principal-axis capsules.
    """
    kept = 0
    for first in range(0, len(pairs), LANES):
        rows = rows_from(first, len(pairs))
        firsts, seconds = column_of(pairs, rows, 0), column_of(pairs, rows, 1)
        contact, _ = four_axes_contacts(axes, firsts, seconds)
        a_velocity, a_spin = two_vectors_at(motion, firsts)
        b_velocity, b_spin = two_vectors_at(motion, seconds)
        a_swing = length(a_spin) * _reaches(shapes, bodies, firsts)
        b_swing = length(b_spin) * _reaches(shapes, bodies, seconds)
        closing = a_swing + b_swing + dot(subtract(a_velocity, b_velocity), contact.normal)
        gap = clearance(contact) - greater(closing * duration, 0.0) - ROUNDING
        targets, kept = packed_rows(rows, bits_of(gap <= _NEIGHBOURS), kept)
        put_pairs(pairs, gaps, targets, firsts, seconds, gap)
    return kept


@kernel(KernelGroup.SCENERY)
def _part_from_level_floor(
    shapes: Shapes, bodies: Bodies, motion: Floats2, pairs: Ints2, gaps: Floats1, duration: float
) -> None:
    """Give a gap to each pair of scenery and a vehicle that only rolls over its floor in this step."""
    for row in range(len(pairs)):
        place, i = pairs[row, 0], pairs[row, 1]
        if not is_scenery(shapes, bodies.shape[place]):
            place, i = i, place
        if not is_scenery(shapes, bodies.shape[place]):
            continue
        path = path_of(bodies, motion, i)
        if path.velocity[1] < 0.0 or path.spin[0] or path.spin[2]:
            continue
        reach = _NEIGHBOURS + most_travel(shapes, path_of(bodies, motion, place), path, duration)
        if has_only_floor_near(
            shapes, bodies.shape[place], pose_of(bodies, place), path.shape, path.pose, reach
        ):
            gaps[row] = _NEIGHBOURS


@kernel(KernelGroup.STEP, allocates=True)
def plan_step(
    shapes: Shapes, bodies: Bodies, intent: Intent, duration: float
) -> tuple[Floats2, Floats2, Ints2, Floats1]:
    """Return the table of motion, the boxes round the paths, the near pairs, and the least gap of each."""
    axes = fill_gabarites(shapes.rows, bodies.shape, bodies.positions, bodies.rotations)
    motion = np.empty((len(axes), MOTION_COLUMNS))
    boxes = boxes_around(shapes, bodies, axes, _NEIGHBOURS)
    _set_off(shapes, bodies, intent, motion, boxes, duration)
    pairs = overlapping_pairs(boxes, bodies.traits)
    gaps = np.empty(len(pairs))
    kept = 0
    for row in range(_keep_near(shapes, bodies, motion, axes, pairs, gaps, duration)):
        i, j = pairs[row, 0], pairs[row, 1]
        if may_collide(shapes, bodies, i, j):
            pairs[kept, 0], pairs[kept, 1] = i, j
            gaps[kept] = gaps[row]
            kept += 1
    for shape in range(len(shapes.rows)):
        if is_scenery(shapes, shape):
            _part_from_level_floor(shapes, bodies, motion, pairs[:kept], gaps, duration)
            break
    return motion, boxes, pairs[:kept], gaps[:kept]


@kernel(KernelGroup.STEP, allocates=True)
def with_pairs_met(pairs: Ints2, gaps: Floats1, met: Ints2, subjects: int) -> tuple[Ints2, Floats1]:
    """Return the pairs and their gaps, and after them each pair that has met but is not among them."""
    all_pairs = np.empty((len(pairs) + len(met), 2), np.int64)
    all_gaps = np.zeros(len(all_pairs))
    # The rows that begin with one subject form a linked list.
    last_rows = np.full(subjects, -1)
    earlier_rows = np.empty(len(all_pairs), np.int64)
    count = 0
    for row in range(len(all_pairs)):
        if row < len(pairs):
            i, j = pairs[row, 0], pairs[row, 1]
            all_gaps[row] = gaps[row]
        else:
            i, j = met[row - len(pairs), 0], met[row - len(pairs), 1]
            listed = last_rows[i]
            while listed >= 0 and all_pairs[listed, 1] != j:
                listed = earlier_rows[listed]
            if listed >= 0:
                continue
        all_pairs[count, 0], all_pairs[count, 1] = i, j
        earlier_rows[count] = last_rows[i]
        last_rows[i] = count
        count += 1
    return all_pairs[:count], all_gaps[:count]
