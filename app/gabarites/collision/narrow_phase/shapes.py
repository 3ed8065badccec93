"""The narrow phase's entry: the exact contact of two posed shapes or pieces, of whatever kind.

Capsules take the closed-form segment distance here. Boxes and hulls go on to `polytopes`, and triangles to
`meshes`. Pieces are first tried four at a time by their bounding capsules, which gives a lower bound.
"""

import math
from typing import NamedTuple

from gabarites.collision.narrow_phase.contact import Contact, clearance
from gabarites.collision.narrow_phase.floor import OBSTACLES
from gabarites.collision.narrow_phase.meshes import mesh_contact
from gabarites.collision.narrow_phase.polytopes import solids_contact
from gabarites.collision.tables import (
    AXIS_A,
    AXIS_B,
    AXIS_RADIUS,
    BOUND_RADIUS,
    CORE,
    FIRST_PIECE,
    RADIUS,
    RUN,
    SEGMENT,
    START,
    Bodies,
    Pose,
    Shapes,
    are_single,
    corner_rows,
    has_solids,
    is_mesh,
    piece_rows,
    pose_of,
    posed_point,
    posed_segment,
    relative_pose,
)
from gabarites.geometry.convex.support import support_point
from gabarites.geometry.segments import closest_points, separating_normal, squared_distance
from gabarites.geometry.vectors import (
    add,
    along,
    clamp,
    dot,
    inverse,
    length,
    lesser,
    rotate,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, as_lanes, capsules_at, choose, lane, rows_from
from gabarites.kernels.types import Vector

_NO_SHAPE = -1


class FourCapsules(NamedTuple):
    """Four capsules, in SIMD lanes."""

    start: Vector
    run: Vector  # from the start of the axis to its end
    radius: float


@inlined
def posed_four(shapes: Shapes, first: int, end: int, pose: Pose) -> FourCapsules:
    """Return the bounding capsules of four pieces from `first` on. The last is repeated to fill the lanes."""
    start, run, radius = capsules_at(shapes.pieces, rows_from(first, end))
    return FourCapsules(posed_point(pose, start), rotate(pose.rotation, run), radius)


@inlined
def gaps_to(shapes: Shapes, piece: int, four: FourCapsules) -> float:
    """Return, in lanes, the gaps from a piece's bounding capsule to four that are in its shape's frame."""
    offset = subtract(four.start, vector_at(shapes.pieces, piece, START))
    distance = math.sqrt(squared_distance(offset, vector_at(shapes.pieces, piece, RUN), four.run))
    return distance - (shapes.pieces[unsigned(piece), BOUND_RADIUS] + four.radius)


@subroutine
def closest_capsules(shapes: Shapes, first: int, second: int, second_in_first: Pose) -> tuple[int, int]:
    """Return the piece of each shape whose bounding capsules are closest, or overlap most."""
    a_start, a_end = piece_rows(shapes, first)
    b_start, b_end = piece_rows(shapes, second)
    least = math.inf
    closest = a_start, b_start
    for base in range(b_start, b_end, LANES):
        four = posed_four(shapes, base, b_end, second_in_first)
        best = as_lanes(math.inf)
        partners = as_lanes(a_start)
        for a in range(a_start, a_end):
            gaps = gaps_to(shapes, a, four)
            partners = choose(gaps < best, a, partners)
            best = lesser(gaps, best)
        for k in range(min(LANES, b_end - base)):
            if lane(best, k) < least:
                least = lane(best, k)
                closest = int(lane(partners, k)), base + k
    return closest


@inlined
def _capsules_contact(
    p: Vector, u: Vector, q: Vector, v: Vector, radii: tuple[float, float], pieces: tuple[int, int]
) -> Contact:
    """Return the contact of two capsules, whose axes run from p to p + u and from q to q + v."""
    on_first, on_second = closest_points(subtract(q, p), u, v)
    between = subtract(on_second, on_first)
    distance = length(between)
    normal = separating_normal(between, distance, u, v)
    first_radius, second_radius = radii
    return Contact(distance, normal, add(p, on_first), first_radius, second_radius, pieces)


@subroutine
def pieces_contact(
    shapes: Shapes, a: int, a_pose: Pose, b: int, b_pose: Pose, within: float, wants_depth: bool
) -> Contact:
    """Return the contact of two pieces, as `approach_within` describes."""
    pieces = shapes.pieces
    if (pieces[unsigned(a), CORE] != SEGMENT) | (pieces[unsigned(b), CORE] != SEGMENT):
        b_in_a = relative_pose(a_pose, b_pose)
        return solids_contact(shapes, _NO_SHAPE, _NO_SHAPE, a_pose, b_in_a, (a, b), within, wants_depth)
    p, u = posed_segment(shapes, a, a_pose)
    q, v = posed_segment(shapes, b, b_pose)
    return _capsules_contact(p, u, q, v, (pieces[unsigned(a), RADIUS], pieces[unsigned(b), RADIUS]), (a, b))


@kernel(KernelGroup.COLLIDE)
def approach_within(
    shapes: Shapes, first: int, a: Pose, second: int, b: Pose, within: float, wants_depth: bool
) -> Contact:
    """Return the deepest contact of two shapes, or their closest approach.

    If the gap is over `within`, the contact says no more than that. Without `wants_depth` it gives only the
    gap, which in an overlap is any number up to 0: the depth and the point cost the most to find.
    """
    if is_mesh(shapes, first) | is_mesh(shapes, second):
        return mesh_contact(shapes, first, a, second, b, within, wants_depth, OBSTACLES)
    a_piece, a_end = piece_rows(shapes, first)
    b_piece, b_end = piece_rows(shapes, second)
    if (a_end - a_piece) * (b_end - b_piece) > 1:
        b_in_a = relative_pose(a, b)
        a_piece, b_piece = closest_capsules(shapes, first, second, b_in_a)
        if has_solids(shapes, first) | has_solids(shapes, second):
            return solids_contact(shapes, first, second, a, b_in_a, (a_piece, b_piece), within, wants_depth)
    return pieces_contact(shapes, a_piece, a, b_piece, b, within, wants_depth)


@inlined
def contact_within(shapes: Shapes, first: int, a: Pose, second: int, b: Pose, within: float) -> Contact:
    """Return the whole contact of two shapes, unless their gap is over `within`."""
    return approach_within(shapes, first, a, second, b, within, True)


@inlined
def gap_within(shapes: Shapes, first: int, a: Pose, second: int, b: Pose, within: float) -> float:
    """Return the gap between two shapes: 0 if they touch, and `within` if they are no nearer than that."""
    return clamp(clearance(approach_within(shapes, first, a, second, b, within, False)), 0.0, within)


@inlined
def _posed_axis(shapes: Shapes, shape: int, pose: Pose) -> tuple[Vector, Vector]:
    start = vector_at(shapes.rows, shape, AXIS_A)
    run = subtract(vector_at(shapes.rows, shape, AXIS_B), start)
    return posed_point(pose, start), rotate(pose.rotation, run)


@inlined
def axes_contact(shapes: Shapes, first: int, a: Pose, second: int, b: Pose) -> Contact:
    """Return the contact of two shapes' principal-axis capsules, which are never further apart than they."""
    rows = shapes.rows
    one, other = unsigned(first), unsigned(second)
    p, u = _posed_axis(shapes, one, a)
    q, v = _posed_axis(shapes, other, b)
    pieces = int(rows[one, FIRST_PIECE]), int(rows[other, FIRST_PIECE])
    return _capsules_contact(p, u, q, v, (rows[one, AXIS_RADIUS], rows[other, AXIS_RADIUS]), pieces)


@inlined
def bodies_contact(shapes: Shapes, bodies: Bodies, i: int, j: int, within: float) -> Contact:
    """Return `contact_within` for two subjects. It suits hot loops: two single capsules need no call."""
    first, second = bodies.shape[unsigned(i)], bodies.shape[unsigned(j)]
    if are_single(shapes, first, second):
        return axes_contact(shapes, first, pose_of(bodies, i), second, pose_of(bodies, j))
    return contact_within(shapes, first, pose_of(bodies, i), second, pose_of(bodies, j), within)


@inlined
def piece_support(shapes: Shapes, piece: int, direction: Vector) -> Vector:
    """Return the point of a piece's surface that is furthest along a unit direction of its shape's frame."""
    corner = support_point(shapes.corners, corner_rows(shapes, piece), direction)
    return along(corner, direction, shapes.pieces[unsigned(piece), RADIUS])


@subroutine
def shape_support(shapes: Shapes, shape: int, pose: Pose, direction: Vector) -> Vector:
    """Return the point of a posed shape that is furthest along a unit direction."""
    local = rotate(inverse(pose.rotation), direction)
    furthest = -math.inf
    point = local
    first, end = piece_rows(shapes, shape)
    for piece in range(first, end):
        tip = piece_support(shapes, piece, local)
        if dot(tip, local) > furthest:
            furthest = dot(tip, local)
            point = tip
    return posed_point(pose, point)


@inlined
def separation_along(shapes: Shapes, first: int, a: Pose, second: int, b: Pose, direction: Vector) -> float:
    """Return the gap from one shape's projection on a unit direction to the other's, negative if none."""
    behind = shape_support(shapes, second, b, scaled(direction, -1.0))
    return dot(subtract(behind, shape_support(shapes, first, a, direction)), direction)
