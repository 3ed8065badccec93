"""Finds the colliding pairs of a scene, in three stages.

The broad phase pairs the subjects whose boxes overlap. The early reject drops the pairs whose principal-axis
capsules are apart. The narrow phase then tests the pieces, unless those capsules are all that they have.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.collision.broad_phase import overlapping_pairs
from gabarites.collision.narrow_phase.contact import Contact, clearance, contact_point
from gabarites.collision.narrow_phase.shapes import approach_within, contact_within
from gabarites.collision.tables import (
    BOUND_CENTRE,
    BOUND_RADIUS,
    BOX_TURN,
    FIRST_PIECE,
    LAYER,
    MASK,
    ROUNDING,
    START,
    Bodies,
    Pose,
    Shapes,
    are_single,
    has_solids,
    is_single,
    may_collide,
    piece_rows,
    pose_of,
    posed_box,
)
from gabarites.collision.threads import MOST_WORK_ALONE, share_out
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.segments import are_parallel, closest_fractions, plain_normal
from gabarites.geometry.vectors import (
    absolute,
    add,
    along,
    from_frame,
    length,
    put_vector,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.registry import KernelGroup, kernel, unnamed
from gabarites.kernels.simd import (
    FIT_THE_CACHE,
    LANES,
    PREFETCH_AHEAD,
    FourRows,
    bits_of,
    capsules_at,
    choose,
    column_of,
    lane,
    packed_rows,
    prefetch,
    put_pairs,
    put_two_vectors,
    put_vectors,
    rows_from,
)
from gabarites.kernels.types import Floats, Floats1, Floats2, Indices2, Ints, Ints1, Ints2

# The depth that marks a pair whose contact the SIMD test cannot give: parallel axes, or a borderline gap.
_NEEDS_CARE = math.inf
_ALL_LAYERS = -1

# glibc keeps twice its largest freed block of under 32 MB, and hands the rest back. Freeing one that was
# never touched spares every large frame and step thousands of page faults.
np.empty(31 << 20, np.uint8)


@kernel(KernelGroup.COLLIDE, allocates=True)
def boxes_around(shapes: Shapes, bodies: Bodies, axes: Floats2, margin: float) -> Floats2:
    """Return each subject's AABB, as low and high corners. Those of subjects within the margin meet."""
    boxes = np.empty((len(axes), 6))
    pad = margin / 2 + ROUNDING
    for first in range(0, len(axes), LANES):
        rows = rows_from(first, len(axes))
        start, run, radius = capsules_at(axes, rows)
        middle = along(start, run, 0.5)
        reach = radius + pad
        half = along((reach, reach, reach), absolute(run), 0.5)
        put_two_vectors(boxes, rows, subtract(middle, half), add(middle, half))

    any_solids = False
    for shape in range(len(shapes.rows)):
        any_solids |= has_solids(shapes, shape)
    if not any_solids:
        return boxes
    for i in range(len(axes)):
        shape = bodies.shape[unsigned(i)]
        if has_solids(shapes, shape):  # a capsule round a wall would be as wide as the wall is high
            centre, (x, y, z), half = posed_box(
                shapes.rows, shape, BOUND_CENTRE, BOX_TURN, pose_of(bodies, i)
            )
            extent = add(from_frame((absolute(x), absolute(y), absolute(z)), half), (pad, pad, pad))
            put_vector(boxes, i, 0, subtract(centre, extent))
            put_vector(boxes, i, 3, add(centre, extent))
    return boxes


@inlined
def four_axes_contacts(axes: Floats, firsts: FourRows, seconds: FourRows) -> tuple[Contact, bool]:
    """Return, in lanes, the contacts of four pairs of principal-axis capsules, and which are unreliable.

    The gap is always right. The point and the normal are not where the axes are parallel.
    """
    p, u, first_radius = capsules_at(axes, firsts)
    q, v, second_radius = capsules_at(axes, seconds)
    offset = subtract(q, p)
    s, t = closest_fractions(offset, u, v)
    between = subtract(along(offset, v, t), scaled(u, s))
    normal, fails = plain_normal(between, u, v)
    contact = Contact(length(between), normal, along(p, u, s), first_radius, second_radius, (0, 0))
    return contact, fails | are_parallel(u, v)


@subroutine
def _early_reject(
    axes: Floats, margin: float, pairs: Ints, depths: Floats, normals: Floats, points: Floats
) -> tuple[int, bool]:
    """Move the pairs whose principal-axis capsules are within the margin to the front, with those contacts.

    Return how many there are, and whether any is marked `_NEEDS_CARE`.
    """
    kept = 0
    marked = 0
    for first in range(0, len(pairs), LANES):
        if len(axes) > FIT_THE_CACHE and first + PREFETCH_AHEAD < len(pairs):
            for side in range(2):
                coming = column_of(pairs, rows_from(first + PREFETCH_AHEAD, len(pairs)), side)
                prefetch(axes, coming, START)
                prefetch(axes, coming, BOUND_RADIUS)
        rows = rows_from(first, len(pairs))
        firsts, seconds = column_of(pairs, rows, 0), column_of(pairs, rows, 1)
        contact, is_unreliable = four_axes_contacts(axes, firsts, seconds)
        depth = 0.0 - clearance(contact)
        near = bits_of(depth >= -margin - ROUNDING)
        needs_care = is_unreliable | (depth < -margin)
        marked |= near & bits_of(needs_care)
        targets, kept = packed_rows(rows, near, kept)
        put_vectors(normals, targets, contact.normal)
        put_vectors(points, targets, contact_point(contact))
        put_pairs(pairs, depths, targets, firsts, seconds, choose(needs_care, _NEEDS_CARE, depth))
    return kept, marked != 0


@subroutine
def _all_plain(shapes: Shapes, bodies: Bodies) -> bool:
    """Return whether every subject is a single capsule, and all share a layer."""
    for shape in range(len(shapes.rows)):
        if not is_single(shapes, shape):
            return False
    shared = _ALL_LAYERS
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
    """Move the pairs that come within the margin to the front, with their contacts, and count them."""
    near, any_needs_care = _early_reject(axes, margin, pairs, depths, normals, points)
    for k in range(near):
        pieces[unsigned(k), 0] = pieces[unsigned(k), 1] = 0
    if not any_needs_care and _all_plain(shapes, bodies):
        return near
    kept = 0
    for k in range(near):
        i, j = unsigned(pairs[k, 0]), unsigned(pairs[k, 1])
        if not may_collide(shapes, bodies, i, j):
            continue
        first, second = bodies.shape[i], bodies.shape[j]
        depth = depths[k]
        normal = vector_at(normals, k, 0)
        point = vector_at(points, k, 0)
        a, b = 0, 0
        if depth == _NEEDS_CARE or not are_single(shapes, first, second):
            within = margin + ROUNDING
            contact = contact_within(shapes, first, pose_of(bodies, i), second, pose_of(bodies, j), within)
            depth = 0.0 - clearance(contact)
            normal = contact.normal
            point = contact_point(contact)
            a, b = contact.pieces
            a -= piece_rows(shapes, first)[0]
            b -= piece_rows(shapes, second)[0]
        # The row is written either way, and kept by counting it, which spares a branch that is hard to guess.
        row = unsigned(kept)
        pairs[row, 0], pairs[row, 1] = i, j
        pieces[row, 0], pieces[row, 1] = a, b
        depths[row] = depth
        put_vector(normals, row, 0, normal)
        put_vector(points, row, 0, point)
        kept += depth >= -margin
    return kept


@kernel(KernelGroup.COLLIDE, allocates=True)
def _contacts_if_few(
    shapes: Shapes, bodies: Bodies, axes: Floats2, margin: float, most_work: float
) -> tuple[float, Ints2, Indices2, Floats1, Floats2, Floats2]:
    """Return the work that is left, in segment distances, and the columns of `find_contacts`.

    A small scene is finished in this one call. For more than `most_work`, the columns hold only the pairs
    of the broad phase, so that threads can share out the rest.
    """
    pairs = overlapping_pairs(boxes_around(shapes, bodies, axes, margin), bodies.traits)
    count = len(pairs)
    pieces_a_shape = (len(shapes.pieces) - 1) / max(len(shapes.rows), 1)
    work = count * pieces_a_shape**2
    normals = np.empty((count, 3))
    points = np.empty((count, 3))
    pieces = np.empty((count, 2), np.int32)
    depths = np.empty(count)
    if work <= most_work:
        count = _measure(shapes, bodies, axes, margin, pairs, pieces, depths, normals, points)
        work = 0.0
    return work, pairs[:count], pieces[:count], depths[:count], normals[:count], points[:count]


def world_axes(shapes: Shapes, bodies: Bodies) -> Floats:
    """Return each subject's principal-axis capsule in the world."""
    return Gabarites.fill_gabarites(shapes.rows, bodies.shape, bodies.positions, bodies.rotations)


def find_contacts(shapes: Shapes, bodies: Bodies, margin: float) -> Sequence[NDArray[Any]]:
    """Return the sorted pairs that come within the margin, and their pieces, depths, normals and points."""
    axes = world_axes(shapes, bodies)
    found = _contacts_if_few(unnamed(shapes), unnamed(bodies), axes, margin, MOST_WORK_ALONE)
    work_left = found[0]
    columns = found[1:]
    if work_left:
        return share_out(_measure, (shapes, bodies, axes, margin), columns, work_left)
    return columns


@kernel(KernelGroup.QUERY)
def _subjects_near(shapes: Shapes, bodies: Bodies, axes: Floats2, i: int, margin: float, rows: Ints1) -> int:
    """Write the rows of the subjects that pass the early reject with subject i, and count them."""
    count = 0
    for first in range(0, len(axes), LANES):
        contacts, _ = four_axes_contacts(axes, (i, i, i, i), rows_from(first, len(axes)))
        gaps = clearance(contacts)
        for j in range(first, min(first + LANES, len(axes))):
            if lane(gaps, j - first) <= margin + ROUNDING and j != i and may_collide(shapes, bodies, i, j):
                rows[count] = j
                count += 1
    return count


def contacts_of(shapes: Shapes, bodies: Bodies, i: int, margin: float) -> Sequence[NDArray[Any]]:
    """Return those rows of `find_contacts` that have subject i, without finding the others."""
    axes = world_axes(shapes, bodies)
    rows = np.empty(len(bodies.shape), np.int64)
    tables = unnamed(shapes), unnamed(bodies)
    count = _subjects_near(*tables, axes, i, margin, rows)
    pairs = np.empty((count, 2), np.int64)
    pairs[:, 0] = i
    pairs[:, 1] = rows[:count]
    pairs.sort()
    pieces = np.empty_like(pairs, np.int32)
    columns = pairs, pieces, np.empty(count), np.empty((count, 3)), np.empty((count, 3))
    return share_out(_measure, (*tables, axes, margin), columns, 0)


def pose_in_row(bodies: Bodies, i: int) -> Pose:
    """Return a subject's pose as a kernel takes it. It is `pose_of` for plain Python."""
    return Pose(tuple(bodies.positions[i].tolist()), tuple(bodies.rotations[i].tolist()))


def closest_approach(shapes: Shapes, bodies: Bodies, i: int, j: int) -> Contact:
    """Return the contact of two subjects at any distance, with its pieces counted from each shape's first."""
    first, second = bodies.shape.item(i), bodies.shape.item(j)
    contact = approach_within(
        shapes, first, pose_in_row(bodies, i), second, pose_in_row(bodies, j), math.inf, True
    )
    a, b = contact.pieces
    pieces = a - int(shapes.rows[first, FIRST_PIECE]), b - int(shapes.rows[second, FIRST_PIECE])
    return contact._replace(pieces=pieces)
