"""The time of impact of two moving subjects, by conservative advancement of each pair of convex pieces."""

import math
from typing import NamedTuple

from gabarites.collision.bvh.nodes import OBB, items_of, triangle_at
from gabarites.collision.bvh.traversal import STACK_COLUMNS, STACK_ROWS, next_leaf, obb_gaps, start_traversal
from gabarites.collision.narrow_phase.contact import (
    Contact,
    clearance,
    contact_at,
    posed_contact,
    reversed_contact,
)
from gabarites.collision.narrow_phase.floor import DEEPEST_WHEEL, LEVEL, OBSTACLES, floor_under, is_floor
from gabarites.collision.narrow_phase.seams import is_in_the_plane, is_on_a_seam, triangle_contact
from gabarites.collision.narrow_phase.shapes import gaps_to, pieces_contact, posed_four
from gabarites.collision.queries.rays import ray_to_shape
from gabarites.collision.tables import (
    CORE_CENTRE,
    CORE_TURN,
    NO_TURN,
    RADIUS,
    REACH,
    ROUNDING,
    UP,
    ZERO,
    Pose,
    Shapes,
    bvh_of,
    centre_of,
    is_scenery,
    piece_rows,
    posed_box,
    relative_pose,
    tread_of,
    wheel_count,
)
from gabarites.geometry.vectors import (
    absolute,
    add,
    along,
    dot,
    in_frame,
    inverse,
    length,
    rotate,
    scaled,
    subtract,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.memory import stack_floats
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, lane
from gabarites.kernels.types import Vector
from gabarites.motion.ccd.paths import Path, pose_at
from gabarites.motion.tolerances import WHEEL_SINK

_ARRIVED = 1e-9  # metres
# The bound on a turn is loose, so a turning pair may step this many metres past it and then come back.
_TURN_SLACK = 5e-4
_MOST_ADVANCES = 2000


class Impact(NamedTuple):
    """The time of impact, which is infinite if there is none, and the contact at that time."""

    time: float
    contact: Contact


class Span(NamedTuple):
    """The time in which an impact is looked for, and what counts as one."""

    start: float
    end: float
    sink: float  # if it is above 0, pieces that touch at the start count once they are this much deeper


@inlined
def _swing(shapes: Shapes, path: Path) -> float:
    """Return the most speed that its spin gives any point of a subject's cores."""
    return length(path.spin) * shapes.rows[path.shape, REACH]


@inlined
def most_travel(shapes: Shapes, first: Path, second: Path, duration: float) -> float:
    """Return the most that the clearance of a pair can change in this time."""
    speed = length(subtract(second.velocity, first.velocity))
    return (speed + _swing(shapes, first) + _swing(shapes, second)) * duration


@inlined
def most_closing(shapes: Shapes, first: Path, second: Path, normal: Vector) -> float:
    """Return the most speed at which a pair can close along a normal."""
    swings = _swing(shapes, first) + _swing(shapes, second)
    return swings + dot(subtract(first.velocity, second.velocity), normal)


@subroutine
def _contact_at_time(shapes: Shapes, first: Path, a: int, second: Path, b: int, time: float) -> Contact:
    """Return the contact of pieces a and b. If the first path is scenery's, `a` is one of its triangles."""
    if not is_scenery(shapes, first.shape):
        return pieces_contact(shapes, a, pose_at(first, time), b, pose_at(second, time), math.inf, True)
    pose = relative_pose(first.pose, pose_at(second, time))
    centre = centre_of(shapes, second.shape, pose)
    return posed_contact(first.pose, triangle_contact(shapes, first.shape, a, b, pose, centre, math.inf))


@subroutine
def _conservative_advancement(
    shapes: Shapes, first: Path, a: int, second: Path, b: int, contact: Contact, span: Span
) -> Impact:
    """Return the impact of two convex pieces, which have this contact at the start of the span.

    The method is Mirtich's ("Impulse-based Dynamic Simulation of Rigid Body Systems", 1996). Two pieces a
    gap g apart along the normal n have a slab between them, which thins no faster than
    c = (v1 - v2).n + |w1| R1 + |w2| R2, where R is the reach from a subject's origin. So nothing touches
    before g / c, and time can leap that far and look again. With no spin this is Newton's method on a convex
    function. With spin, c stays above 0 while pieces slide past, so each leap is let overshoot by a slack,
    and a leap that ends inside is taken back along the secant.
    """
    start, end, sink = span
    swings = _swing(shapes, first) + _swing(shapes, second)
    slack = max(_TURN_SLACK, 2 * swings * (end - start) / _MOST_ADVANCES) if swings > 0.0 else 0.0
    goal = 0.0
    if sink > 0.0 and clearance(contact) <= _ARRIVED:
        goal = min(clearance(contact), 0.0) - sink
    time = start
    time_before = start
    gap_before = 0.0
    for _ in range(_MOST_ADVANCES):
        gap = clearance(contact) - goal
        if gap <= _ARRIVED:
            break
        closing = most_closing(shapes, first, second, contact.normal)
        if closing <= 0.0 or time + (gap - _ARRIVED) / closing > end or time == end:
            return Impact(math.inf, contact)
        time_before = time
        gap_before = gap
        time = min(time + (gap + slack) / closing, end)
        contact = _contact_at_time(shapes, first, a, second, b, time)
    gap = clearance(contact) - goal
    if gap < -_ARRIVED and time > start:
        time = time_before + (time - time_before) * gap_before / (gap_before - gap)
        contact = _contact_at_time(shapes, first, a, second, b, time)
    return Impact(time, contact)


@inlined
def _impact_by(
    shapes: Shapes, first: Path, a: int, second: Path, b: int, span: Span, latest: float
) -> Impact:
    """Return the impact of two pieces, if it comes no later than `latest`."""
    contact = _contact_at_time(shapes, first, a, second, b, span.start)
    shortened = Span(span.start, min(span.end, latest), span.sink)
    return _conservative_advancement(shapes, first, a, second, b, contact, shortened)


@inlined
def _comes_first(impact: Impact, other: Impact) -> bool:
    """Return whether an impact is earlier than another or, at the same time, deeper."""
    if impact.time == other.time < math.inf:
        return clearance(impact.contact) < clearance(other.contact)
    return impact.time < other.time


@inlined
def _is_with_a_seam(shapes: Shapes, scenery: Path, mover: Path, span: Span, impact: Impact) -> bool:
    """Return whether a piece that was in the plane of a face from the start has only met its next tile."""
    triangle, piece = impact.contact.pieces
    before = relative_pose(scenery.pose, pose_at(mover, span.start))
    if not is_in_the_plane(shapes, scenery.shape, triangle, piece, before):
        return False
    world = relative_pose(scenery.pose, Pose(ZERO, NO_TURN))
    return is_on_a_seam(shapes, scenery.shape, posed_contact(world, impact.contact))


@kernel(KernelGroup.SCENERY)
def _impact_on_scenery(shapes: Shapes, scenery: Path, mover: Path, span: Span) -> Impact:
    """Return the first impact with an obstacle. Each piece is tried on the triangles near its whole path."""
    nodes, corners = bvh_of(shapes, scenery.shape)
    floor = floor_under(
        shapes, scenery.shape, scenery.pose, mover.shape, pose_at(mover, span.start), OBSTACLES
    )
    duration = span.end - span.start
    halfway = rotate(inverse(scenery.pose.rotation), scaled(mover.velocity, duration / 2))
    earliest = Impact(math.inf, contact_at(UP, mover.pose.position))
    stack = stack_floats(STACK_ROWS, STACK_COLUMNS)
    first, end = piece_rows(shapes, mover.shape)
    for piece in range(first, end):
        centre, axes, half = posed_box(shapes.pieces, piece, CORE_CENTRE, CORE_TURN, floor.pose)
        swept_box = OBB(add(centre, halfway), axes, add(half, absolute(in_frame(axes, halfway))))
        reach = shapes.pieces[piece, RADIUS] + _swing(shapes, mover) * duration + ROUNDING
        size = start_traversal(stack)
        while size:
            leaf, size = next_leaf(nodes, stack, size, obb_gaps, (swept_box, floor.ground), reach)
            if not leaf:
                break
            start, stop = items_of(leaf)
            for triangle in range(start, stop):
                if is_floor(shapes, floor, triangle_at(corners, triangle)):
                    continue
                impact = _impact_by(shapes, scenery, triangle, mover, piece, span, earliest.time)
                if _comes_first(impact, earliest) and not _is_with_a_seam(
                    shapes, scenery, mover, span, impact
                ):
                    earliest = impact
    return earliest


@kernel(KernelGroup.SCENERY)
def impact_on_floor(shapes: Shapes, scenery: Path, mover: Path, start: float, end: float) -> Impact:
    """Return when a wheel comes down on the floor, or has run as far into a slope as it may.

    The normal is the floor's. Each wheel is a ray along its way, from a little above its tread.
    """
    sink = 0.0 if dot(mover.velocity, UP) < 0.0 else WHEEL_SINK
    earliest = Impact(math.inf, contact_at(UP, mover.pose.position))
    first_pose, last_pose = pose_at(mover, start), pose_at(mover, end)
    for wheel in range(wheel_count(shapes, mover.shape)):
        first = along(tread_of(shapes, mover.shape, wheel, first_pose), UP, sink)
        last = along(tread_of(shapes, mover.shape, wheel, last_pose), UP, sink)
        origin = along(first, UP, DEEPEST_WHEEL - sink)
        reach = length(subtract(last, origin))
        direction = scaled(subtract(last, origin), 1.0 / reach)
        distance, normal = ray_to_shape(shapes, scenery.shape, scenery.pose, origin, direction, reach)
        closing = dot(subtract(first, last), normal)
        if distance < math.inf and dot(normal, UP) >= LEVEL and closing > _ARRIVED:
            point = along(origin, direction, distance)
            time = start + (end - start) * max(dot(subtract(first, point), normal), 0.0) / closing
            if time < earliest.time:
                earliest = Impact(time, contact_at(normal, point))
    return earliest


@kernel(KernelGroup.STEP)
def time_of_impact(shapes: Shapes, first: Path, second: Path, at_start: Contact, span: Span) -> Impact:
    """Return the first impact of two subjects in a span, at whose start they have this contact."""
    if is_scenery(shapes, first.shape):
        return _impact_on_scenery(shapes, first, second, span)
    if is_scenery(shapes, second.shape):
        time, contact = _impact_on_scenery(shapes, second, first, span)
        return Impact(time, reversed_contact(contact))
    a_start, a_end = piece_rows(shapes, first.shape)
    b_start, b_end = piece_rows(shapes, second.shape)
    if (a_end - a_start) * (b_end - b_start) == 1:
        return _conservative_advancement(shapes, first, a_start, second, b_start, at_start, span)
    earliest = Impact(math.inf, at_start)
    b_in_a = relative_pose(pose_at(first, span.start), pose_at(second, span.start))
    travel = most_travel(shapes, first, second, span.end - span.start) + _ARRIVED
    for base in range(b_start, b_end, LANES):
        four = posed_four(shapes, base, b_end, b_in_a)
        for a in range(a_start, a_end):
            bounds = gaps_to(shapes, a, four)
            for b in range(base, min(base + LANES, b_end)):
                if lane(bounds, b - base) <= travel:
                    impact = _impact_by(shapes, first, a, second, b, span, earliest.time)
                    if _comes_first(impact, earliest):
                        earliest = impact
    return earliest
