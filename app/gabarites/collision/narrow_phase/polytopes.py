"""Contacts of pieces of any kind, by SAT, GJK and EPA. It is compiled only for boxes, hulls and meshes."""

import math

from gabarites.collision.narrow_phase.contact import Contact, posed_contact
from gabarites.collision.tables import (
    BOX,
    CORE,
    CORE_CENTRE,
    CORE_HALF,
    CORE_SLACK,
    CORE_TURN,
    RADIUS,
    Pose,
    Shapes,
    corner_rows,
    piece_rows,
    posed_point,
    relative_pose,
)
from gabarites.geometry.convex.epa import epa_penetration
from gabarites.geometry.convex.gjk import gjk_within
from gabarites.geometry.convex.manifold import manifold_centre
from gabarites.geometry.convex.sat import sat_separation
from gabarites.geometry.convex.support import TOUCHING, Cores
from gabarites.geometry.vectors import (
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
from gabarites.kernels.memory import stack_floats
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, as_lanes, lane
from gabarites.kernels.types import Floats, Vector

# The table of intervals has a row for each of a block of pieces: four low ends, and then four high ends.
_BLOCK = 16
_LOW, _HIGH = 0, LANES
_INTERVAL_COLUMNS = 2 * LANES


@inlined
def _cores(shapes: Shapes, a: int, b: int, b_in_a: Pose) -> Cores:
    corners = shapes.corners
    turn = axes_of(b_in_a.rotation)
    return Cores(corners, corner_rows(shapes, a), corners, corner_rows(shapes, b), b_in_a.position, turn)


@inlined
def _radii(shapes: Shapes, a: int, b: int) -> float:
    return shapes.pieces[unsigned(a), RADIUS] + shapes.pieces[unsigned(b), RADIUS]


@kernel(KernelGroup.SOLIDS)
def polytopes_gap(cores: Cores, guess: Vector, within: float, wants_depth: bool) -> tuple[float, Vector]:
    """Return the distance of two cores and its normal. If they meet it is 0, or minus the depth if wanted."""
    gap, normal = gjk_within(cores, guess, math.inf if wants_depth else greater(within, TOUCHING))
    if gap > TOUCHING:
        return gap, normal
    return epa_penetration(cores) if wants_depth else (0.0, normal)


@kernel(KernelGroup.SOLIDS)
def polytopes_point(cores: Cores, normal: Vector) -> Vector:
    """Return the middle of the contact manifold. As a kernel, it is compiled once for all its callers."""
    return manifold_centre(cores, normal)


@kernel(KernelGroup.SOLIDS)
def cores_gap(
    shapes: Shapes, a: int, b: int, b_in_a: Pose, within: float, wants_depth: bool
) -> tuple[float, Vector]:
    """Return the signed distance of two pieces' cores, and its normal in the frame of the first's shape.

    A distance above `within` may be only a lower bound. SAT on the cores' boxes settles most pairs, and
    is exact for boxes that overlap.
    """
    pieces = shapes.pieces
    a_box = Pose(vector_at(pieces, a, CORE_CENTRE), quaternion_at(pieces, a, CORE_TURN))
    b_box = Pose(
        posed_point(b_in_a, vector_at(pieces, b, CORE_CENTRE)),
        compose(quaternion_at(pieces, b, CORE_TURN), b_in_a.rotation),
    )
    centre, turn = relative_pose(a_box, b_box)
    b_half = vector_at(pieces, b, CORE_HALF)
    gap, normal = sat_separation(centre, axes_of(turn), b_half, vector_at(pieces, a, CORE_HALF))
    normal = rotate(a_box.rotation, normal)
    if gap > within or (gap <= TOUCHING and greater(pieces[a, CORE], pieces[b, CORE]) <= BOX):
        return gap, normal
    if not wants_depth and gap + pieces[a, CORE_SLACK] + pieces[b, CORE_SLACK] < 0.0:
        return 0.0, normal  # the boxes overlap by more than they are too large
    return polytopes_gap(_cores(shapes, a, b, b_in_a), normal, within, wants_depth)


@inlined
def _interval(shapes: Shapes, piece: int, lines: Vector) -> tuple[float, float]:
    """Return, in lanes, the two ends of a piece's projection on each of four unit directions."""
    low = as_lanes(math.inf)
    high = as_lanes(-math.inf)
    first, end = corner_rows(shapes, piece)
    for row in range(unsigned(first), unsigned(end)):
        reach = dot(lines, vector_at(shapes.corners, row, 0))
        low = lesser(reach, low)
        high = greater(reach, high)
    return low - shapes.pieces[piece, RADIUS], high + shapes.pieces[piece, RADIUS]


@inlined
def _widest_gap(intervals: Floats, row: int, low: float, high: float) -> float:
    """Return the widest of the four gaps between the intervals of a row and these, which are in lanes."""
    ahead = low - as_lanes(quaternion_at(intervals, row, _HIGH))
    behind = as_lanes(quaternion_at(intervals, row, _LOW)) - high
    gaps = greater(ahead, behind)
    return greater(greater(lane(gaps, 0), lane(gaps, 1)), greater(lane(gaps, 2), lane(gaps, 3)))


@inlined
def _closest_pieces(
    shapes: Shapes, first: int, second: int, b_in_a: Pose, best: Contact, least: float, wants_depth: bool
) -> Contact:
    """Return the contact of the two pieces whose gap is furthest under `least`, or else `best`.

    Most pairs are ruled out by their projections on the normal of `best`, and on the first shape's axes.
    """
    a_start, a_end = piece_rows(shapes, first)
    b_start, b_end = piece_rows(shapes, second)
    tried = best.pieces
    x, y, z = best.normal
    lines = as_lanes((1.0, 0.0, 0.0, x)), as_lanes((0.0, 1.0, 0.0, y)), as_lanes((0.0, 0.0, 1.0, z))
    lines_in_b = rotate(inverse(b_in_a.rotation), lines)
    shifts = dot(lines, b_in_a.position)
    intervals = stack_floats(_BLOCK, _INTERVAL_COLUMNS)
    for block in range(a_start, a_end, _BLOCK):
        block_end = min(block + _BLOCK, a_end)
        for a in range(block, block_end):
            low, high = _interval(shapes, a, lines)
            for k in range(LANES):
                intervals[a - block, _LOW + k] = lane(low - shifts, k)
                intervals[a - block, _HIGH + k] = lane(high - shifts, k)
        for b in range(b_start, b_end):
            low, high = _interval(shapes, b, lines_in_b)
            for a in range(block, block_end):
                if _widest_gap(intervals, a - block, low, high) < least and (a, b) != tried:
                    radii = _radii(shapes, a, b)
                    gap, normal = cores_gap(shapes, a, b, b_in_a, least + radii, wants_depth)
                    if gap - radii < least:
                        least = gap - radii
                        best = Contact(gap, normal, best.on_first, 0.0, 0.0, (a, b))
                        if least <= 0.0 and not wants_depth:
                            return best
    return best


@kernel(KernelGroup.SOLIDS)
def solids_contact(
    shapes: Shapes,
    first: int,
    second: int,
    pose: Pose,
    b_in_a: Pose,
    likely: tuple[int, int],
    within: float,
    wants_depth: bool,
) -> Contact:
    """Return the contact of the deepest or closest pieces of two shapes, as `approach_within` describes.

    `pose` is the first shape's. The `likely` pieces are tried first, and alone if `first` is -1.
    """
    a, b = likely
    radii = _radii(shapes, a, b)
    gap, normal = cores_gap(shapes, a, b, b_in_a, within + radii, wants_depth)
    if first >= 0 and (wants_depth or gap > radii):
        best = Contact(gap, normal, b_in_a.position, 0.0, 0.0, likely)
        best = _closest_pieces(shapes, first, second, b_in_a, best, lesser(gap - radii, within), wants_depth)
        gap = best.distance
        normal = best.normal
        a, b = best.pieces
    point = b_in_a.position
    if wants_depth and gap - _radii(shapes, a, b) <= within:
        point = polytopes_point(_cores(shapes, a, b, b_in_a), normal)
    contact = Contact(gap, normal, point, shapes.pieces[a, RADIUS], shapes.pieces[b, RADIUS], (a, b))
    return posed_contact(pose, contact)
