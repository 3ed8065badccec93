"""When two moving subjects first touch, by conservative advancement of each pair of convex pieces."""

import math
from typing import NamedTuple

from gabarites.collision.layout import REACH, Bodies, Pose, Shapes, pieces, pose_of, posed_segment
from gabarites.collision.narrow_phase import Touch, clearance, pieces_touch, relative_pose
from gabarites.compiling import inlined, subroutine
from gabarites.geometry.segments import squared_distance
from gabarites.geometry.vectors import Floats, Vector, along, dot, length, scaled, subtract, turned, vector_at

_ARRIVED = 1e-9  # metres
# The bound on a turn is loose, so a turning pair may step this far past it and then come back.
_TURN_SLACK = 5e-4
_MOST_ADVANCES = 2000


class Path(NamedTuple):
    """A subject's motion from the time `since`, when it had `pose`."""

    shape: int
    pose: Pose
    since: float
    velocity: Vector
    spin: Vector


@inlined
def path_of(bodies: Bodies, motion: Floats, i: int) -> Path:
    """`motion` holds each subject's velocity, spin, and the time at which it had its pose."""
    return Path(
        bodies.shape[i], pose_of(bodies, i), motion[i, 6], vector_at(motion, i, 0), vector_at(motion, i, 3)
    )


@inlined
def pose_at(path: Path, time: float) -> Pose:
    elapsed = time - path.since
    return along(path.pose[0], path.velocity, elapsed), turned(path.pose[1], scaled(path.spin, elapsed))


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
def _capsule_gap(shapes: Shapes, a: int, b: int, b_in_a: Pose) -> float:
    capsules, (q, v) = shapes.capsules, posed_segment(shapes, b, b_in_a)
    squared = squared_distance(subtract(q, vector_at(capsules, a, 0)), vector_at(capsules, a, 3), v)
    return math.sqrt(squared) - (capsules[a, 6] + capsules[b, 6])


@subroutine
def _touch_at(shapes: Shapes, first: Path, a: int, second: Path, b: int, time: float) -> Touch:
    return pieces_touch(shapes, first.shape, a, pose_at(first, time), second.shape, b, pose_at(second, time))


@subroutine
def _pieces_meet(
    shapes: Shapes, first: Path, a: int, second: Path, b: int, start: float, end: float, sink: float
) -> tuple[float, Touch]:
    swings = swing(shapes, first) + swing(shapes, second)
    slack = max(_TURN_SLACK, 2 * swings * (end - start) / _MOST_ADVANCES) if swings > 0.0 else 0.0
    time, touch = start, _touch_at(shapes, first, a, second, b, start)
    goal = min(clearance(touch), 0.0) - sink if sink > 0.0 and clearance(touch) <= _ARRIVED else 0.0
    before, gap_before = start, 0.0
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


@subroutine
def first_impact(
    shapes: Shapes, first: Path, second: Path, start: float, end: float, sink: float
) -> tuple[float, Touch]:
    """The time and the touch; an infinite time if there is none by `end`.

    With a `sink`, pieces that touch at the start count only once they are that much deeper.
    """
    (a_start, a_end), (b_start, b_end) = pieces(shapes, first.shape), pieces(shapes, second.shape)
    earliest, found = math.inf, Touch(math.inf, (1.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0.0, 0.0)
    pose = relative_pose(pose_at(first, start), pose_at(second, start))
    travel = most_travel(shapes, first, second, end - start) + _ARRIVED
    for a in range(a_start, a_end):
        for b in range(b_start, b_end):
            if min(a, b) >= 0 and _capsule_gap(shapes, a, b, pose) > travel:
                continue
            time, touch = _pieces_meet(shapes, first, a, second, b, start, min(end, earliest), sink)
            if time < earliest or (time == earliest and clearance(touch) < clearance(found)):
                earliest, found = time, touch
    return earliest, found
