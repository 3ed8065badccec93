"""From the axes of all subjects to their contacts: boxes, broad phase, early reject, narrow phase."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.collision.broad_phase import overlapping_pairs, sort_pairs
from gabarites.collision.layout import (
    BOX_HALF,
    CAPSULE_COUNT,
    LAYER,
    MASK,
    ROUNDING,
    Bodies,
    Shapes,
    are_single,
    has_boxes,
    is_box,
    may_collide,
    pose_of,
)
from gabarites.collision.narrow_phase import (
    Touch,
    box_pose,
    clearance,
    contact_point,
    shapes_touch,
)
from gabarites.collision.threads import most_rows_alone, share_out
from gabarites.compiling import inlined, kernel, steady_kernel, subroutine, unsigned
from gabarites.geometry.gabarites import fill_gabarites
from gabarites.geometry.lanes import LANES, Rows, bits_of, choose, prefetch
from gabarites.geometry.row_lanes import (
    capsules_at,
    column_of,
    packed_rows,
    put_pairs,
    put_two_vectors,
    put_vectors,
    rows_from,
)
from gabarites.geometry.segments import are_parallel, closest_fractions, plain_normal
from gabarites.geometry.vectors import (
    Floats,
    Ints,
    absolute,
    add,
    along,
    length,
    put_vector,
    rotate,
    scaled,
    subtract,
    vector_at,
)

# In place of a depth: the contact of the axes will not do.
_NEEDS_CARE = math.inf
# With more subjects than the first, their axes are fetched this many pairs before they are needed.
_FIT_THE_CACHE, _AHEAD = 4096, 32


@kernel
def boxes_around(shapes: Shapes, bodies: Bodies, axes: Floats, margin: float) -> Floats:
    """World-aligned boxes, as low and high corners, that overlap if the subjects come within the margin."""
    boxes, pad = np.empty((len(axes), 6)), margin / 2 + ROUNDING
    for first in range(0, len(axes), LANES):
        rows = rows_from(first, len(axes))
        start, run, radius = capsules_at(axes, rows)
        middle, reach = along(start, run, 0.5), radius + pad
        half = along((reach, reach, reach), absolute(run), 0.5)
        put_two_vectors(boxes, rows, subtract(middle, half), add(middle, half))
    for i in range(len(axes) if has_boxes(shapes) else 0):
        if is_box(shapes, bodies.shape[i]):
            centre, turn = box_pose(shapes, bodies.shape[i], pose_of(bodies, i))
            x, y, z = vector_at(shapes.rows, bodies.shape[i], BOX_HALF)
            a, b, c = rotate(turn, (x, 0.0, 0.0)), rotate(turn, (0.0, y, 0.0)), rotate(turn, (0.0, 0.0, z))
            extent = add(add(absolute(a), absolute(b)), add(absolute(c), (pad, pad, pad)))
            put_vector(boxes, i, 0, subtract(centre, extent))
            put_vector(boxes, i, 3, add(centre, extent))
    return boxes


@kernel
def world_axes(shapes: Shapes, bodies: Bodies) -> Floats:
    return fill_gabarites(shapes.rows, bodies.shape, bodies.positions, bodies.rotations)


@inlined
def axes_touches(axes: Floats, firsts: Rows, seconds: Rows) -> tuple[Touch, bool]:
    """Of four pairs, in lanes; and whether the axes are parallel, which takes more care than this."""
    (p, u, first_radius), (q, v, second_radius) = capsules_at(axes, firsts), capsules_at(axes, seconds)
    offset = subtract(q, p)
    s, t = closest_fractions(offset, u, v)
    between = subtract(along(offset, v, t), scaled(u, s))
    normal, fails = plain_normal(between, u, v)
    touch = Touch(length(between), normal, along(p, u, s), first_radius, second_radius)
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
                prefetch(axes, coming, 0)
                prefetch(axes, coming, 6)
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
        shared *= shapes.rows[shape, CAPSULE_COUNT] == 1
    for i in range(len(bodies.shape)):
        shared &= bodies.traits[i, LAYER] & bodies.traits[i, MASK]
    return shared != 0


@kernel
def _measure(
    shapes: Shapes,
    bodies: Bodies,
    axes: Floats,
    margin: float,
    pairs: Ints,
    depths: Floats,
    normals: Floats,
    points: Floats,
) -> int:
    """Moves the pairs that come within the margin to the front, with their contacts, and counts them."""
    near, any_needs_care = _measure_axes(axes, margin, pairs, depths, normals, points)
    if not any_needs_care and _all_plain(shapes, bodies):
        return near
    kept = 0
    for k in range(near):
        i, j = unsigned(pairs[k, 0]), unsigned(pairs[k, 1])
        if not may_collide(shapes, bodies, i, j):
            continue
        first, second = bodies.shape[i], bodies.shape[j]
        depth, normal, point = depths[k], vector_at(normals, k, 0), vector_at(points, k, 0)
        if depth == _NEEDS_CARE or not are_single(shapes, first, second):
            touch = shapes_touch(shapes, first, pose_of(bodies, i), second, pose_of(bodies, j))
            depth, normal, point = 0.0 - clearance(touch), touch.normal, contact_point(touch)
        row = unsigned(kept)
        pairs[row, 0], pairs[row, 1], depths[row] = i, j, depth
        put_vector(normals, row, 0, normal)
        put_vector(points, row, 0, point)
        kept += depth >= -margin
    return kept


@steady_kernel
def _contacts_if_few(
    shapes: Shapes, bodies: Bodies, margin: float, most: float
) -> tuple[bool, tuple[Ints, Floats, Floats, Floats]]:
    """If more than `most` boxes overlap: False, with their sorted pairs and room for the contacts."""
    axes = world_axes(shapes, bodies)
    pairs = sort_pairs(overlapping_pairs(boxes_around(shapes, bodies, axes, margin)), len(axes))
    # One block, as large as the frame's other arrays together; the spare part is never touched. glibc
    # keeps twice its largest freed block, so a big frame is spared thousands of page faults.
    count, room = len(pairs), np.empty(7 * len(pairs) + 12 * len(axes))
    depths, normals = room[:count], room[count : 4 * count].reshape(count, 3)
    points = room[4 * count : 7 * count].reshape(count, 3)
    kept = _measure(shapes, bodies, axes, margin, pairs, depths, normals, points) if count <= most else count
    return count <= most, (pairs[:kept], depths[:kept], normals[:kept], points[:kept])


def find_contacts(shapes: Shapes, bodies: Bodies, margin: float) -> Sequence[NDArray[Any]]:
    """The sorted pairs, depths, normals and points of all subjects that come within the margin."""
    work_a_pair = (len(shapes.capsules) / (len(shapes.rows) or 1)) ** 2
    are_measured, columns = _contacts_if_few(shapes, bodies, margin, most_rows_alone(work_a_pair))
    if are_measured:
        return columns
    return share_out(_measure, (shapes, bodies, world_axes(shapes, bodies), margin), columns, work_a_pair)


@kernel
def closest_approach(shapes: Shapes, bodies: Bodies, i: int, j: int) -> Touch:
    return shapes_touch(shapes, bodies.shape[i], pose_of(bodies, i), bodies.shape[j], pose_of(bodies, j))
