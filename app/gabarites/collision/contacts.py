"""From the axes of all subjects to their contacts: boxes, broad phase, early reject, narrow phase."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.collision.broad_phase import overlapping_pairs, sort_pairs
from gabarites.collision.layout import (
    BOX_HALF,
    CAPSULE_COUNT,
    LAYER,
    MASK,
    Bodies,
    Shapes,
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
from gabarites.collision.threads import share_out
from gabarites.compiling import inlined, kernel, subroutine, unsigned
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.segments import AXES_MEET, are_parallel, closest_fractions
from gabarites.geometry.vectors import (
    Floats,
    Ints,
    Vector,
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

# Rejects are this much more generous than the exact test, so that rounding never loses a touch.
_ROUNDING = 1e-6
# The pairs in a block, and where each of its vectors starts.
_BLOCK = 120
_START, _U, _OFFSET, _V, _RADII, _NORMAL, _POINT, _FOUND, _FIELDS = range(0, 25, 3)


@kernel
def boxes_around(shapes: Shapes, bodies: Bodies, axes: Floats, margin: float) -> Floats:
    """World-aligned boxes, as low and high corners, that overlap if the subjects come within the margin."""
    boxes, pad = np.empty((len(axes), 6)), margin / 2 + _ROUNDING
    for i in range(len(axes)):
        if is_box(shapes, bodies.shape[i]):
            middle, turn = box_pose(shapes, bodies.shape[i], pose_of(bodies, i))
            x, y, z = vector_at(shapes.rows, bodies.shape[i], BOX_HALF)
            a, b, c = rotate(turn, (x, 0.0, 0.0)), rotate(turn, (0.0, y, 0.0)), rotate(turn, (0.0, 0.0, z))
            half = add(add(absolute(a), absolute(b)), add(absolute(c), (pad, pad, pad)))
        else:
            start, run, reach = vector_at(axes, i, 0), vector_at(axes, i, 3), axes[i, 6] + pad
            middle = along(start, run, 0.5)
            half = along((reach, reach, reach), absolute(run), 0.5)
        put_vector(boxes, i, 0, subtract(middle, half))
        put_vector(boxes, i, 3, add(middle, half))
    return boxes


def world_axes(shapes: Shapes, bodies: Bodies) -> Floats:
    return Gabarites.fill_gabarites(shapes.rows, bodies.shape, bodies.positions, bodies.rotations)


@inlined
def _from_block(block: Floats, field: int, k: int) -> Vector:
    return block[field * _BLOCK + k], block[(field + 1) * _BLOCK + k], block[(field + 2) * _BLOCK + k]


@inlined
def _to_block(block: Floats, field: int, k: int, v: Vector) -> None:
    block[field * _BLOCK + k], block[(field + 1) * _BLOCK + k], block[(field + 2) * _BLOCK + k] = v


@subroutine
def _touch_axes(axes: Floats, pairs: Ints, block: Floats) -> None:
    """The contacts of the principal-axis capsules. They are gathered field by field, so that it vectorises.

    _FOUND holds the depth, and whether the axes are parallel or meet, which takes more care than this.
    """
    for k in range(len(pairs)):
        i, j = unsigned(pairs[k, 0]), unsigned(pairs[k, 1])
        p, u, q, v = (
            vector_at(axes, i, 0),
            vector_at(axes, i, 3),
            vector_at(axes, j, 0),
            vector_at(axes, j, 3),
        )
        block[_RADII * _BLOCK + k], block[(_RADII + 1) * _BLOCK + k] = axes[i, 6], axes[j, 6]
        _to_block(block, _START, k, p)
        _to_block(block, _U, k, u)
        _to_block(block, _OFFSET, k, subtract(q, p))
        _to_block(block, _V, k, v)
    for k in range(min(len(pairs), _BLOCK)):
        offset, u, v = _from_block(block, _OFFSET, k), _from_block(block, _U, k), _from_block(block, _V, k)
        (s, t), radii = closest_fractions(offset, u, v), _from_block(block, _RADII, k)
        between = subtract(along(offset, v, t), scaled(u, s))
        distance, on_first = length(between), along(_from_block(block, _START, k), u, s)
        touch = Touch(distance, scaled(between, 1.0 / distance), on_first, radii[0], radii[1])
        _to_block(block, _NORMAL, k, touch.normal)
        _to_block(block, _POINT, k, contact_point(touch))
        block[_FOUND * _BLOCK + k] = 0.0 - clearance(touch)
        block[(_FOUND + 1) * _BLOCK + k] = 1.0 if are_parallel(u, v) | (distance <= AXES_MEET) else 0.0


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
    block, kept = np.empty(_FIELDS * _BLOCK), 0
    # Between two single capsules on the first layer, the contact of the axes is the whole answer.
    is_plain = np.empty(len(axes), np.bool_)
    for i in range(len(axes)):
        is_single = shapes.rows[unsigned(bodies.shape[i]), CAPSULE_COUNT] == 1
        is_plain[i] = is_single & bodies.traits[i, LAYER] & bodies.traits[i, MASK]
    for start in range(0, len(pairs), _BLOCK):
        some = pairs[start : start + _BLOCK]
        _touch_axes(axes, some, block)
        for k in range(len(some)):
            i, j, (depth, needs_care, _) = some[k, 0], some[k, 1], _from_block(block, _FOUND, k)
            normal, point = _from_block(block, _NORMAL, k), _from_block(block, _POINT, k)
            if not (is_plain[unsigned(i)] & is_plain[unsigned(j)] & (needs_care == 0.0)):
                # The early reject: the principal-axis capsules hold their shapes.
                if depth < -margin - _ROUNDING or not may_collide(shapes, bodies, i, j):
                    continue
                touch = shapes_touch(
                    shapes, bodies.shape[i], pose_of(bodies, i), bodies.shape[j], pose_of(bodies, j)
                )
                depth, normal, point = 0.0 - clearance(touch), touch.normal, contact_point(touch)
            row = unsigned(kept)
            pairs[row, 0], pairs[row, 1], depths[row] = i, j, depth
            put_vector(normals, row, 0, normal)
            put_vector(points, row, 0, point)
            kept += depth >= -margin
    return kept


@kernel
def _candidates(
    shapes: Shapes, bodies: Bodies, axes: Floats, margin: float
) -> tuple[Ints, Floats, Floats, Floats]:
    """The sorted pairs whose boxes overlap, and room for their contacts."""
    pairs = sort_pairs(overlapping_pairs(boxes_around(shapes, bodies, axes, margin)), len(axes))
    # One block, as large as the frame's other arrays together; the spare part is never touched. glibc
    # keeps twice its largest freed block, so a big frame is spared thousands of page faults.
    count, room = len(pairs), np.empty(7 * len(pairs) + 12 * len(axes))
    return (
        pairs,
        room[:count],
        room[count : 4 * count].reshape(count, 3),
        room[4 * count : 7 * count].reshape(count, 3),
    )


def find_contacts(shapes: Shapes, bodies: Bodies, margin: float) -> list[NDArray[Any]]:
    """The sorted pairs, depths, normals and points of all subjects that come within the margin."""
    common = shapes, bodies, world_axes(shapes, bodies), margin
    capsules_a_shape = len(shapes.capsules) / (len(shapes.rows) or 1)
    return share_out(_measure, common, _candidates(*common), capsules_a_shape * capsules_a_shape)


@kernel
def closest_approach(shapes: Shapes, bodies: Bodies, i: int, j: int) -> Touch:
    return shapes_touch(shapes, bodies.shape[i], pose_of(bodies, i), bodies.shape[j], pose_of(bodies, j))
