"""When two moving subjects first touch, by conservative advancement of each pair of convex pieces."""

import math

from gabarites.collision.bvh.nodes import OBB, items_of, triangle_at
from gabarites.collision.bvh.traversal import (
    STACK_COLUMNS,
    STACK_ROWS,
    Ground,
    next_leaf,
    obb_gaps,
    start_traversal,
)
from gabarites.collision.narrow_phase.capsules import gaps_to, posed_four
from gabarites.collision.narrow_phase.contact import (
    Contact,
    clearance,
    contact_point,
    no_contact,
    relative_pose,
    reversed_contact,
)
from gabarites.collision.narrow_phase.mesh_pairs import top_of, tree_of
from gabarites.collision.narrow_phase.meshes import GROUND, ground_under, has_ground, triangle_touch
from gabarites.collision.narrow_phase.shapes import pieces_touch
from gabarites.collision.tables import (
    CORE_CENTRE,
    CORE_TURN,
    RADIUS,
    REACH,
    ROUNDING,
    Pose,
    Shapes,
    is_scenery,
    piece_rows,
    posed_box,
)
from gabarites.geometry.vectors import absolute, add, dot, in_frame, inverse, length, rotate, scaled, subtract
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, bits_of
from gabarites.kernels.stack import stack_floats
from gabarites.kernels.types import Vector
from gabarites.motion.paths import Path, pose_at

_ARRIVED = 1e-9  # metres
# The bound on a turn is loose, so a turning pair may step this far past it and then come back.
_TURN_SLACK = 5e-4
_MOST_ADVANCES = 2000
LEAST_SINK = 1e-6
_UP = 0.0, 1.0, 0.0


@inlined
def swing(shapes: Shapes, path: Path) -> float:
    """The most speed that its spin gives any point of a subject's core."""
    return length(path.spin) * shapes.rows[path.shape, REACH]


@inlined
def most_travel(shapes: Shapes, first: Path, second: Path, duration: float) -> float:
    """The most that the clearance of a pair can change."""
    speed = length(subtract(second.velocity, first.velocity))
    return (speed + swing(shapes, first) + swing(shapes, second)) * duration


@inlined
def most_closing(shapes: Shapes, first: Path, second: Path, normal: Vector) -> float:
    """The plane between two convex pieces cannot be crossed faster than this."""
    return (
        swing(shapes, first) + swing(shapes, second) + dot(subtract(first.velocity, second.velocity), normal)
    )


@inlined
def _sinking(shapes: Shapes, scenery: Path, mover: Path) -> float:
    """How fast the plane of a model's wheels comes down on the ground of scenery."""
    if not has_ground(shapes, scenery.shape, mover.shape):
        return 0.0
    return max(-mover.velocity[1] * rotate(mover.pose[1], (0.0, 1.0, 0.0))[1], 0.0)


@inlined
def may_land(shapes: Shapes, first: Path, second: Path) -> bool:
    """Ground counts in no clearance, yet nothing may go down through it."""
    return _sinking(shapes, first, second) + _sinking(shapes, second, first) > 0.0


@subroutine
def _within(shapes: Shapes, a: int, first_b: int, end_b: int, b_in_a: Pose, travel: float) -> int:
    """A bit for each of four pieces that may be this near to piece `a`."""
    return bits_of(gaps_to(shapes, a, posed_four(shapes, first_b, end_b, b_in_a)) <= travel)


@subroutine
def _touch_at(shapes: Shapes, first: Path, a: int, second: Path, b: int, time: float) -> Contact:
    """If the first is scenery, `a` is one of its triangles."""
    if is_scenery(shapes, first.shape):
        return triangle_touch(shapes, first.shape, a, first.pose, b, pose_at(second, time))
    return pieces_touch(shapes, a, pose_at(first, time), b, pose_at(second, time))


@subroutine
def _conservative_advancement(
    shapes: Shapes,
    first: Path,
    a: int,
    second: Path,
    b: int,
    touch: Contact,
    start: float,
    end: float,
    sinks: tuple[float, float],
) -> tuple[float, Contact]:
    """By Mirtich's conservative advancement ("Impulse-based Dynamic Simulation of Rigid Body Systems", 1996).

    Two convex pieces a gap g apart along the normal n have a slab between them, which thins no faster than
    c = (v1 - v2).n + |w1| R1 + |w2| R2, where R is the reach from a subject's origin. So nothing touches
    before g / c, and time can leap that far and look again. With no spin this is Newton's method on a convex
    function. With spin, c stays above 0 while pieces slide past, so each leap is let overshoot by a slack,
    and a leap that ends inside is taken back along the secant.
    """
    swings = swing(shapes, first) + swing(shapes, second)
    slack = max(_TURN_SLACK, 2 * swings * (end - start) / _MOST_ADVANCES) if swings > 0.0 else 0.0
    goal = (
        min(clearance(touch), 0.0) - sinks[0]
        if sinks[0] > 0.0 and clearance(touch) <= _ARRIVED
        else -sinks[1]
    )
    time, before, gap_before = start, start, 0.0
    for _ in range(_MOST_ADVANCES):
        gap = clearance(touch) - goal
        if gap <= _ARRIVED:
            break
        closing = most_closing(shapes, first, second, touch.normal)
        if closing <= 0.0 or time + (gap - _ARRIVED) / closing > end or time == end:
            return math.inf, touch
        before, gap_before, time = time, gap, min(time + (gap + slack) / closing, end)
        touch = _touch_at(shapes, first, a, second, b, time)
    if clearance(touch) - goal < -_ARRIVED and time > start:
        time = before + (time - before) * gap_before / (gap_before - (clearance(touch) - goal))
        touch = _touch_at(shapes, first, a, second, b, time)
    return time, touch


@inlined
def _earlier(
    shapes: Shapes,
    first: Path,
    a: int,
    second: Path,
    b: int,
    during: tuple[float, float],
    sinks: tuple[float, float],
    so_far: tuple[float, Contact],
) -> tuple[float, Contact]:
    """The impact of these two pieces, or the one so far. Of two at once, the deeper."""
    (start, end), (earliest, found) = during, so_far
    touch = _touch_at(shapes, first, a, second, b, start)
    time, touch = _conservative_advancement(
        shapes, first, a, second, b, touch, start, min(end, earliest), sinks
    )
    if time < earliest or (time == earliest < math.inf and clearance(touch) < clearance(found)):
        return time, touch
    return earliest, found


@kernel(KernelGroup.SCENERY)
def _impact_on_scenery(
    shapes: Shapes, scenery: Path, mover: Path, start: float, end: float, sinks: tuple[float, float]
) -> tuple[float, Contact]:
    """Each piece is tried against the triangles near a box round its whole path.

    One that is ground counts from when the wheels have come down to its top, and then only holds them up.
    """
    (nodes, corners), walk = tree_of(shapes, scenery.shape), stack_floats(STACK_ROWS, STACK_COLUMNS)
    pose = relative_pose(scenery.pose, pose_at(mover, start))
    halfway = rotate(inverse(scenery.pose[1]), scaled(mover.velocity, (end - start) / 2))
    ground, sinking = ground_under(shapes, scenery.shape, mover.shape, pose), _sinking(shapes, scenery, mover)
    wheels = ground.level - GROUND
    lowest = Ground(ground.up, wheels - sinking * (end - start)) if sinking > 0.0 else ground
    found, (first, last) = (math.inf, no_contact(_UP, mover.pose[0])), piece_rows(shapes, mover.shape)
    for piece in range(first, last):
        centre, axes, half = posed_box(shapes.pieces, piece, CORE_CENTRE, CORE_TURN, pose)
        probe = OBB(add(centre, halfway), axes, add(half, absolute(in_frame(axes, halfway)))), lowest
        reach = shapes.pieces[piece, RADIUS] + swing(shapes, mover) * (end - start) + ROUNDING
        size = start_traversal(walk)
        while size:
            leaf, size = next_leaf(nodes, walk, size, obb_gaps, probe, reach)
            begin, stop = items_of(leaf)
            for triangle in range(begin, stop if leaf else begin):
                top = top_of(ground, triangle_at(corners, triangle))
                if top >= ground.level:
                    found = _earlier(shapes, scenery, triangle, mover, piece, (start, end), sinks, found)
                elif top >= lowest.level:
                    during = start + max(wheels - top, 0.0) / sinking, end
                    time, touch = _earlier(shapes, scenery, triangle, mover, piece, during, (0.0, 0.0), found)
                    found = (time, no_contact(_UP, contact_point(touch))) if time < found[0] else found
    return found


@kernel(KernelGroup.WALLS)
def time_of_impact(
    shapes: Shapes,
    first: Path,
    second: Path,
    at_start: Contact,
    start: float,
    end: float,
    sinks: tuple[float, float],
) -> tuple[float, Contact]:
    """The time and the touch; an infinite time if there is none by `end`.

    Pieces that touch at the start count only once they are deeper by the first of the `sinks`, if it is
    above 0. The others count once they are as deep as the second.
    """
    if is_scenery(shapes, first.shape):
        return _impact_on_scenery(shapes, first, second, start, end, sinks)
    if is_scenery(shapes, second.shape):
        time, touch = _impact_on_scenery(shapes, second, first, start, end, sinks)
        return time, reversed_contact(touch)
    (a_start, a_end), (b_start, b_end) = piece_rows(shapes, first.shape), piece_rows(shapes, second.shape)
    if (a_end - a_start) * (b_end - b_start) == 1:
        return _conservative_advancement(shapes, first, a_start, second, b_start, at_start, start, end, sinks)
    earliest, found = math.inf, at_start
    pose = relative_pose(pose_at(first, start), pose_at(second, start))
    travel = most_travel(shapes, first, second, end - start) + _ARRIVED
    for a in range(a_start, a_end):
        near = 0
        for b in range(b_start, b_end):
            bit = (b - b_start) % LANES
            near = near if bit else _within(shapes, a, b, b_end, pose, travel)
            if near >> bit & 1:
                earliest, found = _earlier(
                    shapes, first, a, second, b, (start, end), sinks, (earliest, found)
                )
    return earliest, found
