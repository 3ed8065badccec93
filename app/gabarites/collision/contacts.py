"""From the axes of all subjects to their contacts: boxes, broad phase, early reject, narrow phase."""

import numpy as np

from gabarites.collision.broad_phase import overlapping_pairs, sort_pairs
from gabarites.collision.layout import (
    BOX_HALF,
    CAPSULE_COUNT,
    Bodies,
    Pairs,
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
    segments_touch,
    shapes_touch,
)
from gabarites.collision.threads import share_out
from gabarites.compiling import inlined, kernel
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.segments import squared_distance
from gabarites.geometry.vectors import Floats, Ints, put_vector, rotate, subtract, vector_at

# Rejects are this much more generous than the exact test, so that rounding never loses a touch.
_ROUNDING = 1e-6


@kernel
def boxes_around(shapes: Shapes, bodies: Bodies, axes: Floats, margin: float) -> Floats:
    """World-aligned boxes, as low and high corners, that overlap if the subjects come within the margin."""
    boxes, pad = np.empty((len(axes), 6)), margin / 2 + _ROUNDING
    for i in range(len(axes)):
        if is_box(shapes, bodies.shape[i]):
            centre, turn = box_pose(shapes, bodies.shape[i], pose_of(bodies, i))
            x, y, z = vector_at(shapes.rows, bodies.shape[i], BOX_HALF)
            a, b, c = rotate(turn, (x, 0.0, 0.0)), rotate(turn, (0.0, y, 0.0)), rotate(turn, (0.0, 0.0, z))
            for k in range(3):
                half = abs(a[k]) + abs(b[k]) + abs(c[k]) + pad
                boxes[i, k], boxes[i, k + 3] = centre[k] - half, centre[k] + half
        else:
            for k in range(3):
                boxes[i, k] = axes[i, k] + min(axes[i, k + 3], 0.0) - (axes[i, 6] + pad)
                boxes[i, k + 3] = axes[i, k] + max(axes[i, k + 3], 0.0) + (axes[i, 6] + pad)
    return boxes


@inlined
def _axes_within(axes: Floats, i: int, j: int, margin: float) -> bool:
    offset = subtract(vector_at(axes, j, 0), vector_at(axes, i, 0))
    limit = axes[i, 6] + axes[j, 6] + margin + _ROUNDING
    return squared_distance(offset, vector_at(axes, i, 3), vector_at(axes, j, 3)) <= limit * limit


@kernel
def _reject_early(shapes: Shapes, bodies: Bodies, axes: Floats, pairs: Pairs, margin: float) -> int:
    """Moves the pairs whose principal-axis capsules come within the margin to the front, and counts them."""
    near = np.empty(len(pairs), np.bool_)
    for row in range(len(pairs)):
        near[row] = _axes_within(axes, pairs[row, 0], pairs[row, 1], margin)
    kept = 0
    for row in range(len(pairs)):
        i, j = pairs[row, 0], pairs[row, 1]
        pairs[kept, 0], pairs[kept, 1] = i, j
        kept += near[row] & may_collide(shapes, bodies, i, j)
    return kept


def world_axes(shapes: Shapes, bodies: Bodies) -> Floats:
    return Gabarites.fill_gabarites(shapes.rows, bodies.shape, bodies.positions, bodies.rotations)


def near_pairs(shapes: Shapes, bodies: Bodies, axes: Floats, margin: float) -> Ints:
    """Sorted rows i < j that include every pair within the margin."""
    pairs = overlapping_pairs(boxes_around(shapes, bodies, axes, margin))
    return sort_pairs(pairs[: _reject_early(shapes, bodies, axes, pairs, margin)], len(axes))


@kernel
def _measure(
    shapes: Shapes, bodies: Bodies, axes: Floats, pairs: Ints, depth: Floats, normal: Floats, point: Floats
) -> None:
    for row in range(len(pairs)):
        i, j = pairs[row, 0], pairs[row, 1]
        first, second = bodies.shape[i], bodies.shape[j]
        if shapes.rows[first, CAPSULE_COUNT] * shapes.rows[second, CAPSULE_COUNT] == 1:
            p, u = vector_at(axes, i, 0), vector_at(axes, i, 3)
            touch = segments_touch(p, u, axes[i, 6], vector_at(axes, j, 0), vector_at(axes, j, 3), axes[j, 6])
        else:
            touch = shapes_touch(shapes, first, pose_of(bodies, i), second, pose_of(bodies, j))
        depth[row] = 0.0 - clearance(touch)
        put_vector(normal, row, 0, touch.normal)
        put_vector(point, row, 0, contact_point(touch))


@kernel
def _keep_within(pairs: Ints, depth: Floats, normal: Floats, point: Floats, margin: float) -> int:
    kept = 0
    for row in range(len(pairs)):
        if depth[row] >= -margin:
            if kept < row:
                pairs[kept, 0], pairs[kept, 1], depth[kept] = pairs[row, 0], pairs[row, 1], depth[row]
                put_vector(normal, kept, 0, vector_at(normal, row, 0))
                put_vector(point, kept, 0, vector_at(point, row, 0))
            kept += 1
    return kept


def find_contacts(shapes: Shapes, bodies: Bodies, margin: float) -> tuple[Ints, Floats, Floats, Floats]:
    """The pairs, depths, normals and points of all subjects that come within the margin."""
    axes = world_axes(shapes, bodies)
    pairs = near_pairs(shapes, bodies, axes, margin)
    depth, normal, point = np.empty(len(pairs)), np.empty((len(pairs), 3)), np.empty((len(pairs), 3))
    capsules_a_shape = len(shapes.capsules) / max(len(shapes.rows), 1)
    share_out(_measure, (shapes, bodies, axes), (pairs, depth, normal, point), capsules_a_shape**2)
    kept = _keep_within(pairs, depth, normal, point, margin)
    return pairs[:kept], depth[:kept], normal[:kept], point[:kept]


@kernel
def closest_approach(shapes: Shapes, bodies: Bodies, i: int, j: int) -> Touch:
    return shapes_touch(shapes, bodies.shape[i], pose_of(bodies, i), bodies.shape[j], pose_of(bodies, j))
