"""From the axes of all subjects to their contacts: boxes, broad phase, early reject, narrow phase."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.collision.broad_phase.grid import overlapping_pairs
from gabarites.collision.narrow_phase.contact import Contact, clearance, contact_point
from gabarites.collision.narrow_phase.shapes import touch_within
from gabarites.collision.tables import (
    BOUND_CENTRE,
    BOUND_HALF,
    BOUND_RADIUS,
    FIRST_PIECE,
    LAYER,
    MASK,
    ROUNDING,
    START,
    Bodies,
    Shapes,
    are_single,
    box_turn,
    has_solids,
    is_single,
    may_collide,
    piece_rows,
    pose_of,
)
from gabarites.collision.threads import MOST_WORK_ALONE, share_out
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.segments import are_parallel, closest_fractions, plain_normal
from gabarites.geometry.vectors import (
    absolute,
    add,
    along,
    axes_of,
    length,
    put_vector,
    rotate,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.registry import KernelGroup, kernel, unnamed
from gabarites.kernels.simd import LANES, FourRows, bits_of, choose, lane, prefetch
from gabarites.kernels.simd_rows import (
    capsules_at,
    column_of,
    packed_rows,
    put_pairs,
    put_two_vectors,
    put_vectors,
    rows_from,
)
from gabarites.kernels.types import Floats, Floats1, Floats2, Indices2, Ints, Ints1, Ints2

# In place of a depth: the contact of the axes will not do.
_NEEDS_CARE = math.inf
# With more subjects than the first, their axes are fetched this many pairs before they are needed.
_FIT_THE_CACHE, _AHEAD = 4096, 32
_MOST_KEPT = 1_390_000  # vectors in 32 MB: glibc hands any larger block straight back


@kernel(KernelGroup.COLLIDE, allocates=True)
def boxes_around(shapes: Shapes, bodies: Bodies, axes: Floats2, margin: float) -> Floats2:
    """World-aligned boxes, as low and high corners, that overlap if the subjects come within the margin."""
    boxes, pad, any_solids = np.empty((len(axes), 6)), margin / 2 + ROUNDING, False
    for first in range(0, len(axes), LANES):
        rows = rows_from(first, len(axes))
        start, run, radius = capsules_at(axes, rows)
        middle, reach = along(start, run, 0.5), radius + pad
        half = along((reach, reach, reach), absolute(run), 0.5)
        put_two_vectors(boxes, rows, subtract(middle, half), add(middle, half))
    for shape in range(len(shapes.rows)):
        any_solids |= has_solids(shapes, shape)
    for i in range(len(axes) if any_solids else 0):
        shape, pose = bodies.shape[unsigned(i)], pose_of(bodies, i)
        if has_solids(shapes, shape):  # a capsule round a wall would be as wide as the wall is high
            centre = add(pose[0], rotate(pose[1], vector_at(shapes.rows, shape, BOUND_CENTRE)))
            (a, b, c), (x, y, z) = (
                axes_of(box_turn(shapes, shape, pose)),
                vector_at(shapes.rows, shape, BOUND_HALF),
            )
            extent = along(along(along((pad, pad, pad), absolute(a), x), absolute(b), y), absolute(c), z)
            put_vector(boxes, i, 0, subtract(centre, extent))
            put_vector(boxes, i, 3, add(centre, extent))
    return boxes


@inlined
def axes_touches(axes: Floats, firsts: FourRows, seconds: FourRows) -> tuple[Contact, bool]:
    """Of four pairs, in lanes; and whether the axes are parallel, which takes more care than this."""
    (p, u, first_radius), (q, v, second_radius) = capsules_at(axes, firsts), capsules_at(axes, seconds)
    offset = subtract(q, p)
    s, t = closest_fractions(offset, u, v)
    between = subtract(along(offset, v, t), scaled(u, s))
    normal, fails = plain_normal(between, u, v)
    touch = Contact(length(between), normal, along(p, u, s), first_radius, second_radius, (0, 0))
    return touch, fails | are_parallel(u, v)


@subroutine
def _measure_axes(
    axes: Floats, margin: float, pairs: Ints, depths: Floats, normals: Floats, points: Floats
) -> tuple[int, bool]:
    """The early reject: the principal-axis capsules hold their shapes. Also says if any pair needs care."""
    kept = doubts = 0
    for first in range(0, len(pairs), LANES):
        if len(axes) > _FIT_THE_CACHE and first + _AHEAD < len(pairs):
            for side in range(2):
                coming = column_of(pairs, rows_from(first + _AHEAD, len(pairs)), side)
                prefetch(axes, coming, START)
                prefetch(axes, coming, BOUND_RADIUS)
        rows = rows_from(first, len(pairs))
        firsts, seconds = column_of(pairs, rows, 0), column_of(pairs, rows, 1)
        touch, is_awkward = axes_touches(axes, firsts, seconds)
        depth = 0.0 - clearance(touch)
        near, needs_care = bits_of(depth >= -margin - ROUNDING), is_awkward | (depth < -margin)
        targets, kept = packed_rows(rows, near, kept)
        depth, doubts = choose(needs_care, _NEEDS_CARE, depth), doubts | near & bits_of(needs_care)
        put_vectors(normals, targets, touch.normal)
        put_vectors(points, targets, contact_point(touch))
        put_pairs(pairs, depths, targets, firsts, seconds, depth)
    return kept, doubts != 0


@subroutine
def _all_plain(shapes: Shapes, bodies: Bodies) -> bool:
    """Whether all are single capsules, and share a layer."""
    shared = -1
    for shape in range(len(shapes.rows)):
        shared *= is_single(shapes, shape)
    for i in range(len(bodies.shape)):
        shared &= bodies.traits[i, LAYER] & bodies.traits[i, MASK]
    return shared != 0


@kernel(KernelGroup.COLLIDE)
def _measure(
    shapes: Shapes,
    bodies: Bodies,
    axes: Floats2,
    margin: float,
    pairs: Ints2,
    pieces: Indices2,
    depths: Floats1,
    normals: Floats2,
    points: Floats2,
) -> int:
    """Moves the pairs that come within the margin to the front, with their contacts, and counts them."""
    near, any_needs_care = _measure_axes(axes, margin, pairs, depths, normals, points)
    for k in range(near):
        pieces[unsigned(k), 0] = pieces[unsigned(k), 1] = 0
    if not any_needs_care and _all_plain(shapes, bodies):
        return near
    kept = 0
    for k in range(near):
        i, j, row = unsigned(pairs[k, 0]), unsigned(pairs[k, 1]), unsigned(kept)
        if not may_collide(shapes, bodies, i, j):
            continue
        first, second, a, b = bodies.shape[i], bodies.shape[j], 0, 0
        depth, normal, point = depths[k], vector_at(normals, k, 0), vector_at(points, k, 0)
        if depth == _NEEDS_CARE or not are_single(shapes, first, second):
            touch = touch_within(
                shapes, first, pose_of(bodies, i), second, pose_of(bodies, j), margin + ROUNDING
            )
            depth, normal, point = 0.0 - clearance(touch), touch.normal, contact_point(touch)
            a, b = (
                touch.pieces[0] - piece_rows(shapes, first)[0],
                touch.pieces[1] - piece_rows(shapes, second)[0],
            )
        pairs[row, 0], pairs[row, 1], pieces[row, 0], pieces[row, 1], depths[row] = i, j, a, b, depth
        put_vector(normals, row, 0, normal)
        put_vector(points, row, 0, point)
        kept += depth >= -margin
    return kept


@kernel(KernelGroup.COLLIDE, allocates=True)
def _contacts_if_few(
    shapes: Shapes, bodies: Bodies, axes: Floats2, margin: float, most_work: float
) -> tuple[float, Ints2, Indices2, Floats1, Floats2, Floats2]:
    """0 and the contacts; or, for more work, how much, the near pairs, and room for their contacts."""
    pairs = overlapping_pairs(boxes_around(shapes, bodies, axes, margin), bodies.traits)
    count, work = len(pairs), len(pairs) * ((len(shapes.pieces) - 1) / max(len(shapes.rows), 1)) ** 2
    # The spare part of `normals` is never touched. It makes this block as large as the frame's other arrays
    # together: glibc keeps twice its largest freed block, so a big frame is spared thousands of page faults.
    normals, points = (
        np.empty((max(count, min(3 * count + 5 * len(axes), _MOST_KEPT)), 3)),
        np.empty((count, 3)),
    )
    pieces, depths = np.empty((count, 2), np.int32), np.empty(count)
    if work <= most_work:
        count, work = _measure(shapes, bodies, axes, margin, pairs, pieces, depths, normals, points), 0.0
    return work, pairs[:count], pieces[:count], depths[:count], normals[:count], points[:count]


def world_axes(shapes: Shapes, bodies: Bodies) -> Floats:
    return Gabarites.fill_gabarites(shapes.rows, bodies.shape, bodies.positions, bodies.rotations)


def find_contacts(shapes: Shapes, bodies: Bodies, margin: float) -> Sequence[NDArray[Any]]:
    """The sorted pairs that come within the margin; their pieces, depths, normals and points."""
    axes = Gabarites.fill_gabarites(shapes.rows, bodies.shape, bodies.positions, bodies.rotations)
    found = _contacts_if_few(unnamed(shapes), unnamed(bodies), axes, margin, MOST_WORK_ALONE)
    return share_out(_measure, (shapes, bodies, axes, margin), found[1:], found[0]) if found[0] else found[1:]


@kernel(KernelGroup.QUERY)
def _subjects_near(shapes: Shapes, bodies: Bodies, axes: Floats2, i: int, margin: float, rows: Ints1) -> int:
    """Lists those that may collide with subject i, and whose axes come within the margin of its own."""
    count = 0
    for first in range(0, len(axes), LANES):
        gaps = clearance(axes_touches(axes, (i, i, i, i), rows_from(first, len(axes)))[0])
        for j in range(first, min(first + LANES, len(axes))):
            if lane(gaps, j - first) <= margin + ROUNDING and j != i and may_collide(shapes, bodies, i, j):
                rows[count] = j
                count += 1
    return count


def contacts_of(shapes: Shapes, bodies: Bodies, i: int, margin: float) -> Sequence[NDArray[Any]]:
    """The rows of `find_contacts` that have subject i."""
    axes, rows = world_axes(shapes, bodies), np.empty(len(bodies.shape), np.int64)
    count = _subjects_near(shapes, bodies, axes, i, margin, rows)
    pairs = np.column_stack([np.minimum(rows[:count], i), np.maximum(rows[:count], i)])
    columns = (
        pairs,
        np.empty_like(pairs, np.int32),
        np.empty(count),
        np.empty((count, 3)),
        np.empty((count, 3)),
    )
    return share_out(_measure, (shapes, bodies, axes, margin), columns, 0)


def closest_approach(shapes: Shapes, bodies: Bodies, i: int, j: int) -> Contact:
    """With its pieces counted from each shape's first."""
    first, second = bodies.shape[[i, j]].tolist()
    a, b = ((tuple(bodies.positions[k].tolist()), tuple(bodies.rotations[k].tolist())) for k in (i, j))
    touch = touch_within(shapes, first, a, second, b, np.inf)
    starts = shapes.rows[first, FIRST_PIECE], shapes.rows[second, FIRST_PIECE]
    return touch._replace(pieces=(touch.pieces[0] - int(starts[0]), touch.pieces[1] - int(starts[1])))
