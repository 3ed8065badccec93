"""Pairs of pieces of any kind. It is compiled only for a scene that has a box or a hull."""

import math

from gabarites.collision.piece_sets import gaps_to, posed_four
from gabarites.collision.tables import (
    BOX,
    CORE,
    CORE_CENTRE,
    CORE_HALF,
    CORE_TURN,
    RADIUS,
    Pose,
    Shapes,
    corner_rows,
    piece_rows,
)
from gabarites.collision.touches import Touch, relative_pose
from gabarites.geometry.boxes import axes_of, widest_gap
from gabarites.geometry.convex import TOUCHING, Cores, depth_inside, distance_apart
from gabarites.geometry.patches import patch_middle
from gabarites.geometry.vectors import add, compose, greater, quaternion_at, rotate, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import Job, kernel
from gabarites.kernels.simd import LANES, lane
from gabarites.kernels.types import Vector


@inlined
def _cores(shapes: Shapes, a: int, b: int, b_in_a: Pose) -> Cores:
    return Cores(
        shapes.corners, corner_rows(shapes, a), corner_rows(shapes, b), b_in_a[0], axes_of(b_in_a[1])
    )


@kernel(Job.SOLIDS)
def _polytopes_gap(shapes: Shapes, a: int, b: int, b_in_a: Pose, guess: Vector) -> tuple[float, Vector]:
    cores = _cores(shapes, a, b, b_in_a)
    gap, normal = distance_apart(cores, guess)
    return (gap, normal) if gap > TOUCHING else depth_inside(cores)


@kernel(Job.SOLIDS)
def cores_gap(shapes: Shapes, a: int, b: int, b_in_a: Pose, enough: float) -> tuple[float, Vector]:
    """The signed distance and its direction, in the first's frame; or any gap that is more than `enough`."""
    pieces = shapes.pieces
    frame = vector_at(pieces, a, CORE_CENTRE), quaternion_at(pieces, a, CORE_TURN)
    centre = add(b_in_a[0], rotate(b_in_a[1], vector_at(pieces, b, CORE_CENTRE)))
    centre, turn = relative_pose(frame, (centre, compose(quaternion_at(pieces, b, CORE_TURN), b_in_a[1])))
    halves = vector_at(pieces, b, CORE_HALF), vector_at(pieces, a, CORE_HALF)
    gap, normal = widest_gap(centre, axes_of(turn), halves[0], halves[1])
    normal = rotate(frame[1], normal)
    if gap > enough or (gap <= TOUCHING and greater(pieces[a, CORE], pieces[b, CORE]) <= BOX):
        return gap, normal
    return _polytopes_gap(shapes, a, b, b_in_a, normal)


@kernel(Job.SOLIDS)
def touch_along(
    shapes: Shapes, a: int, b: int, pose: Pose, b_in_a: Pose, gap: float, normal: Vector
) -> Touch:
    """Completes an answer of `cores_gap` with the middle of the patch, in the world."""
    point = add(pose[0], rotate(pose[1], patch_middle(_cores(shapes, a, b, b_in_a), normal)))
    return Touch(
        gap, rotate(pose[1], normal), point, shapes.pieces[a, RADIUS], shapes.pieces[b, RADIUS], (a, b)
    )


@kernel(Job.SOLIDS)
def solids_touch(
    shapes: Shapes, first: int, second: int, pose: Pose, b_in_a: Pose, likely: tuple[int, int]
) -> Touch:
    """The deepest or closest pair of pieces. The answer for a `likely` pair rules most others out."""
    (a_start, a_end), (b_start, b_end) = piece_rows(shapes, first), piece_rows(shapes, second)
    radii, closest = shapes.pieces, likely
    gap, normal = cores_gap(shapes, likely[0], likely[1], b_in_a, math.inf)
    least = gap - radii[likely[0], RADIUS] - radii[likely[1], RADIUS]
    for base in range(b_start, b_end if (a_end - a_start) * (b_end - b_start) > 1 else b_start, LANES):
        four = posed_four(shapes, base, b_end, b_in_a)
        for a in range(a_start, a_end):
            bounds = gaps_to(shapes, a, four)
            for b in range(base, min(base + LANES, b_end)):
                if lane(bounds, b - base) < least and (a != likely[0] or b != likely[1]):
                    both = radii[a, RADIUS] + radii[b, RADIUS]
                    found, direction = cores_gap(shapes, a, b, b_in_a, least + both)
                    if found - both < least:
                        least, gap, normal, closest = found - both, found, direction, (a, b)
    return touch_along(shapes, closest[0], closest[1], pose, b_in_a, gap, normal)
