"""The least gap and the first touch (time of impact) of two convex parts on a pair of legs.

It is branch and bound on time. GJK gives the gap and the normal at each end of a span. Along a fixed normal,
the separation of two sets of corners in straight motion is a least of linear functions, so it is concave, and
stays above the line between its two ends. The higher of the two normals' lines, less the sagitta of the
turning, is therefore a lower bound on the gap for the whole span. A span whose bound could matter is halved,
or, if it ends in a touch, cut where the earlier line foretells that.

The bound is exact for a shape that slides along a face, so a long wall costs no more than a short one.
"""

import math
from typing import NamedTuple

from gabarites.collision.sweeps.legs import LegPair, pose_along
from gabarites.collision.tables import relative_pose
from gabarites.geometry.convex.gjk import gjk_distance
from gabarites.geometry.convex.support import TOUCHING, Cores, difference_support
from gabarites.geometry.vectors import axes_of, dot, inverse, put_vector, rotate, scaled, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.memory import stack_floats
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Quaternion, Vector

TOLERANCE = 5e-4  # metres by which the least gap that is found may be above the true one
# A span is not halved once the shapes move less than this many metres in it, which places the first touch.
RESOLUTION = 2e-5
_SHORTEST_SPAN = 2.0**-48  # nor when its ends could hardly be told apart
_MOST_GUESSES = 6  # at where the first touch is. A grazing touch defeats them, and is found by halving

_FIRST_GUESS = 0.8, 0.0, 0.6  # at the normal; any unit vector will do
# The stack of the samples that lie ahead, which gains a row each time a span is cut.
_STACK_ROWS = 50 + _MOST_GUESSES
_AT, _GAP, _NORMAL = 0, 1, 2
_STACK_COLUMNS = 5


class Convex(NamedTuple):
    """A piece or a triangle: a range of rows in a table of corners, and a radius around their hull."""

    corners: Floats2
    rows: tuple[int, int]
    radius: float


class LeastGap(NamedTuple):
    """The least gap so far, and where it is. Once the shapes touch, it is the earliest touch so far."""

    gap: float
    at: float  # a fraction of the legs; infinite while `gap` is only the limit of the search


class _Sample(NamedTuple):
    at: float
    gap: float
    normal: Vector  # in the world, from the first part to the second


@inlined
def gap_to_beat(best: LeastGap, touch: float) -> float:
    """Return the gap at or above which a lower bound rules its span out. It never rules out a touch."""
    return max(best.gap - TOLERANCE, touch + 2 * TOUCHING)


@inlined
def deadline(best: LeastGap, touch: float) -> float:
    """Return the fraction from which on nothing matters, which is that of the earliest touch so far."""
    return best.at if best.gap <= touch else math.inf


@inlined
def _touches(pair: LegPair, gap: float) -> bool:
    return gap <= pair.touch + TOUCHING


@inlined
def _improved(best: LeastGap, pair: LegPair, sample: _Sample) -> LeastGap:
    if _touches(pair, sample.gap):
        return LeastGap(pair.touch, min(sample.at, deadline(best, pair.touch)))
    return LeastGap(sample.gap, sample.at) if sample.gap < best.gap - TOUCHING else best


@subroutine
def _cores_at(pair: LegPair, a: Convex, b: Convex, at: float) -> tuple[Cores, Quaternion]:
    """Return the two cores at a fraction, in the frame of the first, and that frame's rotation."""
    frame = pose_along(pair.first, at)
    shift, turn = relative_pose(frame, pose_along(pair.second, at))
    return Cores(a.corners, a.rows, b.corners, b.rows, shift, axes_of(turn)), frame.rotation


@subroutine
def _sample_at(pair: LegPair, a: Convex, b: Convex, at: float, guess: Vector) -> _Sample:
    cores, rotation = _cores_at(pair, a, b, at)
    distance, normal = gjk_distance(cores, rotate(inverse(rotation), guess))
    return _Sample(at, distance - (a.radius + b.radius), rotate(rotation, normal))


@subroutine
def _separation(pair: LegPair, a: Convex, b: Convex, at: float, normal: Vector) -> float:
    """Return the gap along one direction at a fraction, which is never more than the true gap."""
    cores, rotation = _cores_at(pair, a, b, at)
    local = rotate(inverse(rotation), normal)
    return dot(difference_support(cores, scaled(local, -1.0)), local) - (a.radius + b.radius)


@inlined
def _lower_bound(pair: LegPair, a: Convex, b: Convex, early: _Sample, late: _Sample) -> float:
    """Return a gap that the parts do not come under between two samples."""
    bound = min(early.gap, late.gap)
    early_line_end = _separation(pair, a, b, late.at, early.normal)
    late_line_start = _separation(pair, a, b, early.at, late.normal)
    lead_at_start = early.gap - late_line_start
    lead_at_end = late.gap - early_line_end
    if lead_at_start > 0.0 and lead_at_end > 0.0:
        crossing = lead_at_start / (lead_at_start + lead_at_end)
        bound = min(bound, early.gap + (early_line_end - early.gap) * crossing)
    return bound - pair.sagitta * (late.at - early.at) ** 2


@subroutine
def _share_before_touch(pair: LegPair, a: Convex, b: Convex, early: _Sample, late: _Sample) -> float:
    """Return where to cut a span that ends in a touch: just before that, or once it is near, just after."""
    span = late.at - early.at
    room = early.gap - pair.touch
    fall = early.gap - _separation(pair, a, b, late.at, early.normal)
    if fall <= room:
        return 0.5
    share = room / fall
    # It stops short by enough for the bound to clear the first part.
    share -= 2 * pair.sagitta * (share * span) ** 2 / fall
    resolution = RESOLUTION / (pair.travel * span)
    return max(share - resolution / 4, 0.75 * resolution)


@inlined
def _put_sample(stack: Floats, row: int, sample: _Sample) -> None:
    stack[row, _AT] = sample.at
    stack[row, _GAP] = sample.gap
    put_vector(stack, row, _NORMAL, sample.normal)


@kernel(KernelGroup.SWEEPS)
def sweep_convex(pair: LegPair, a: Convex, b: Convex, start: float, end: float, best: LeastGap) -> LeastGap:
    """Return `best`, improved by part `a` of the first shape and `b` of the second between two fractions."""
    if start >= deadline(best, pair.touch):
        return best
    end = min(end, deadline(best, pair.touch))
    early = _sample_at(pair, a, b, start, _FIRST_GUESS)
    best = _improved(best, pair, early)
    if _touches(pair, early.gap):
        return best
    # Most pairs are ruled out by the first normal alone.
    bound = min(early.gap, _separation(pair, a, b, end, early.normal)) - pair.sagitta * (end - start) ** 2
    if bound >= gap_to_beat(best, pair.touch):
        return best

    stack = stack_floats(_STACK_ROWS, _STACK_COLUMNS)
    size = 0
    guesses_left = _MOST_GUESSES
    late = _sample_at(pair, a, b, end, early.normal)
    while True:
        best = _improved(best, pair, late)
        bound = _lower_bound(pair, a, b, early, late)
        span = late.at - early.at
        is_long = pair.travel * span > RESOLUTION and span > _SHORTEST_SPAN
        if is_long and bound < gap_to_beat(best, pair.touch):
            share = 0.5
            if guesses_left and _touches(pair, late.gap):
                guesses_left -= 1
                share = _share_before_touch(pair, a, b, early, late)
            _put_sample(stack, size, late)
            size += 1
            late = _sample_at(pair, a, b, early.at + span * share, early.normal)
        elif _touches(pair, bound):  # also where something with no thickness crosses between the samples
            return LeastGap(pair.touch, late.at)
        elif size:
            size -= 1
            early = late
            late = _Sample(stack[size, _AT], stack[size, _GAP], vector_at(stack, size, _NORMAL))
        else:
            return best
