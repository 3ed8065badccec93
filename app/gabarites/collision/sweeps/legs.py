"""Legs, which are the parts of a path between one pose and the next, and bounds on motion along them.

A place on a leg is a fraction, from 0 at its start to 1 at its end.
"""

import math
from typing import NamedTuple

from gabarites.collision.bvh.nodes import OBB
from gabarites.collision.tables import REACH, ZERO, Pose, Shapes
from gabarites.geometry.vectors import (
    Axes,
    absolute,
    add,
    along,
    compose,
    dot,
    from_frame,
    greater,
    in_frame,
    inverse,
    length,
    lesser,
    scaled,
    subtract,
    turned,
)
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.simd import as_lanes, choose
from gabarites.kernels.types import Vector

Ends = tuple[OBB, OBB]  # a box at the start of a span, and at its end


class Leg(NamedTuple):
    """A shape whose origin moves in a straight line while it turns evenly about a fixed axis."""

    shape: int
    start: Pose
    shift: Vector
    turn: Vector  # the world axis, times the angle in radians


class LegPair(NamedTuple):
    """Two legs that are travelled in the same time, and the gap at or below which their shapes touch."""

    first: Leg
    second: Leg
    touch: float
    travel: float  # the most that any point of one shape moves against any point of the other
    sagitta: float  # the most that such a motion strays from a straight line


@inlined
def leg_between(shape: int, start: Pose, end: Pose) -> Leg:
    """Return the leg from one pose to another, which turns the short way."""
    x, y, z, w = compose(inverse(start.rotation), end.rotation)
    sine = length((x, y, z))  # of half the angle
    angle = math.copysign(2 * math.atan2(sine, abs(w)), w)
    turn = scaled((x, y, z), angle / sine if sine > 0.0 else 0.0)
    return Leg(shape, start, subtract(end.position, start.position), turn)


@inlined
def at_rest(shape: int, pose: Pose) -> Leg:
    """Return the leg of a shape that keeps its pose."""
    return Leg(shape, pose, ZERO, ZERO)


@subroutine
def pose_along(leg: Leg, fraction: float) -> Pose:
    """Return the pose at a fraction of a leg."""
    position, rotation = leg.start
    return Pose(along(position, leg.shift, fraction), turned(rotation, scaled(leg.turn, fraction)))


@inlined
def _reach(shapes: Shapes, leg: Leg) -> float:
    return shapes.rows[unsigned(leg.shape), REACH]


@inlined
def sagitta_of(shapes: Shapes, leg: Leg) -> float:
    """Return the most that a corner of a shape strays from even motion between its ends on a leg.

    A point whose acceleration is at most a strays by at most a t^2 / 8, and here a is its centripetal one.
    """
    return _reach(shapes, leg) * dot(leg.turn, leg.turn) / 8


@inlined
def pair_of(shapes: Shapes, first: Leg, second: Leg, touch: float) -> LegPair:
    """Return two legs with the bounds on their motion."""
    swing = _reach(shapes, first) * length(first.turn) + _reach(shapes, second) * length(second.turn)
    travel = length(subtract(second.shift, first.shift)) + swing
    return LegPair(first, second, touch, travel, sagitta_of(shapes, first) + sagitta_of(shapes, second))


@inlined
def _extents(axes: Axes, box: OBB) -> Vector:
    """Return how far a box reaches from its centre along each of three axes."""
    x, y, z = box.axes
    cosines = absolute(in_frame(axes, x)), absolute(in_frame(axes, y)), absolute(in_frame(axes, z))
    return from_frame(cosines, box.half)


@inlined
def _offsets_and_extents(axes: Axes, four: OBB, box: OBB) -> tuple[Vector, Vector]:
    return in_frame(axes, subtract(box.centre, four.centre)), add(_extents(axes, four), _extents(axes, box))


@inlined
def _gaps_on_axes(axes: Axes, four: Ends, box: Ends) -> float:
    """Return the distance that the gaps add up to which stay open from start to end along these axes."""
    first_offsets, first_extents = _offsets_and_extents(axes, four[0], box[0])
    last_offsets, last_extents = _offsets_and_extents(axes, four[1], box[1])
    widest = as_lanes(-math.inf)
    square = as_lanes(0.0)
    for k in range(3):
        ahead = lesser(first_offsets[k] - first_extents[k], last_offsets[k] - last_extents[k])
        behind = 0.0 - greater(first_offsets[k] + first_extents[k], last_offsets[k] + last_extents[k])
        gap = greater(ahead, behind)
        widest = greater(gap, widest)
        square = square + choose(gap > 0.0, gap * gap, 0.0)
    return choose(widest > 0.0, math.sqrt(square), widest)


@subroutine
def swept_obb_gaps(four: Ends, box: Ends) -> float:
    """Return, in lanes, a lower bound on the gap from each of four boxes to another while all move.

    It holds if every point moves evenly in a straight line, so the caller subtracts the sagitta of a turn.
    """
    return greater(_gaps_on_axes(four[0].axes, four, box), _gaps_on_axes(box[0].axes, four, box))
