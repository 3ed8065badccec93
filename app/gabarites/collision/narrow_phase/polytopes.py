"""Pairs of pieces of any kind. It is compiled only for a scene that has a box or a hull."""

import math

from gabarites.collision.narrow_phase.contact import Contact, relative_pose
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
from gabarites.geometry.convex.epa import epa_penetration
from gabarites.geometry.convex.gjk import gjk_distance
from gabarites.geometry.convex.manifold import manifold_centre
from gabarites.geometry.convex.sat import sat_separation
from gabarites.geometry.convex.support import TOUCHING, Cores
from gabarites.geometry.vectors import (
    add,
    axes_of,
    compose,
    dot,
    greater,
    inverse,
    lesser,
    quaternion_at,
    rotate,
    vector_at,
)
from gabarites.kernels.compiling import inlined, unsigned
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, as_lanes, lane
from gabarites.kernels.stack import stack_floats
from gabarites.kernels.types import Floats, Vector

_BLOCK = 16  # pieces of the first shape whose spans are kept at once
_SPAN_COLUMNS = 2 * LANES


@inlined
def _cores(shapes: Shapes, a: int, b: int, b_in_a: Pose) -> Cores:
    corners = shapes.corners
    return Cores(
        corners, corner_rows(shapes, a), corners, corner_rows(shapes, b), b_in_a[0], axes_of(b_in_a[1])
    )


@kernel(KernelGroup.SOLIDS)
def polytopes_gap(cores: Cores, guess: Vector, wants_depth: bool) -> tuple[float, Vector]:
    """The signed distance, and its direction. Unless the depth is wanted, it is 0 where they meet."""
    gap, normal = gjk_distance(cores, guess)
    return (gap, normal) if gap > TOUCHING else epa_penetration(cores) if wants_depth else (0.0, normal)


@kernel(KernelGroup.SOLIDS)
def patch_of(cores: Cores, normal: Vector) -> Vector:
    return manifold_centre(cores, normal)


@kernel(KernelGroup.SOLIDS)
def cores_gap(
    shapes: Shapes, a: int, b: int, b_in_a: Pose, enough: float, wants_depth: bool
) -> tuple[float, Vector]:
    """The signed distance and its direction, in the first's frame; or any gap that is more than `enough`."""
    pieces = shapes.pieces
    frame = vector_at(pieces, a, CORE_CENTRE), quaternion_at(pieces, a, CORE_TURN)
    centre = add(b_in_a[0], rotate(b_in_a[1], vector_at(pieces, b, CORE_CENTRE)))
    centre, turn = relative_pose(frame, (centre, compose(quaternion_at(pieces, b, CORE_TURN), b_in_a[1])))
    halves = vector_at(pieces, b, CORE_HALF), vector_at(pieces, a, CORE_HALF)
    gap, normal = sat_separation(centre, axes_of(turn), halves[0], halves[1])
    normal = rotate(frame[1], normal)
    if gap > enough or (gap <= TOUCHING and greater(pieces[a, CORE], pieces[b, CORE]) <= BOX):
        return gap, normal
    return polytopes_gap(_cores(shapes, a, b, b_in_a), normal, wants_depth)


@kernel(KernelGroup.SOLIDS)
def touch_along(
    shapes: Shapes, a: int, b: int, pose: Pose, b_in_a: Pose, gap: float, normal: Vector
) -> Contact:
    """Completes an answer of `cores_gap` with the middle of the patch, in the world."""
    point = add(pose[0], rotate(pose[1], patch_of(_cores(shapes, a, b, b_in_a), normal)))
    return Contact(
        gap, rotate(pose[1], normal), point, shapes.pieces[a, RADIUS], shapes.pieces[b, RADIUS], (a, b)
    )


@inlined
def _spans(shapes: Shapes, piece: int, lines: Vector) -> tuple[float, float]:
    """In lanes: how far a piece reaches back and forth along four unit directions."""
    low, high, (first, end) = as_lanes(math.inf), as_lanes(-math.inf), corner_rows(shapes, piece)
    for row in range(unsigned(first), unsigned(end)):
        reach = dot(lines, vector_at(shapes.corners, row, 0))
        low, high = lesser(reach, low), greater(reach, high)
    return low - shapes.pieces[piece, RADIUS], high + shapes.pieces[piece, RADIUS]


@inlined
def _lanes_at(table: Floats, row: int, column: int) -> float:
    return as_lanes(quaternion_at(table, row, column))


@kernel(KernelGroup.SOLIDS)
def solids_touch(
    shapes: Shapes, first: int, second: int, pose: Pose, b_in_a: Pose, likely: tuple[int, int], within: float
) -> Contact:
    """The deepest or closest pair of pieces; or any gap that is more than `within`.

    The answer for a `likely` pair rules most others out: along its normal or an axis.
    """
    (a_start, a_end), (b_start, b_end) = piece_rows(shapes, first), piece_rows(shapes, second)
    radii, closest, spans = shapes.pieces, likely, stack_floats(_BLOCK, _SPAN_COLUMNS)
    both = radii[likely[0], RADIUS] + radii[likely[1], RADIUS]
    gap, normal = cores_gap(shapes, likely[0], likely[1], b_in_a, within + both, True)
    least = lesser(gap - both, within)
    x, y, z = normal
    lines = as_lanes((1.0, 0.0, 0.0, x)), as_lanes((0.0, 1.0, 0.0, y)), as_lanes((0.0, 0.0, 1.0, z))
    lines_in_b, shifts = rotate(inverse(b_in_a[1]), lines), dot(lines, b_in_a[0])
    for block in range(a_start, a_end if (a_end - a_start) * (b_end - b_start) > 1 else a_start, _BLOCK):
        for a in range(block, min(block + _BLOCK, a_end)):
            low, high = _spans(shapes, a, lines)
            for k in range(LANES):
                spans[a - block, k], spans[a - block, LANES + k] = (
                    lane(low - shifts, k),
                    lane(high - shifts, k),
                )
        for b in range(b_start, b_end):
            low, high = _spans(shapes, b, lines_in_b)
            for a in range(block, min(block + _BLOCK, a_end)):
                gaps = greater(
                    low - _lanes_at(spans, a - block, LANES), _lanes_at(spans, a - block, 0) - high
                )
                bound = greater(greater(lane(gaps, 0), lane(gaps, 1)), greater(lane(gaps, 2), lane(gaps, 3)))
                if (bound < least) & ((a != likely[0]) | (b != likely[1])):
                    both = radii[a, RADIUS] + radii[b, RADIUS]
                    found, direction = cores_gap(shapes, a, b, b_in_a, least + both, True)
                    if found - both < least:
                        least, gap, normal, closest = found - both, found, direction, (a, b)
    if least >= within:
        return Contact(gap, normal, pose[0], radii[likely[0], RADIUS], radii[likely[1], RADIUS], likely)
    return touch_along(shapes, closest[0], closest[1], pose, b_in_a, gap, normal)
