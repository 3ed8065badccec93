"""The narrow phase. It sweeps two agents along their tracks, from each sample of either to the next."""

import math
from typing import NamedTuple

from gabarites.collision.narrow_phase.contact import contact_point
from gabarites.collision.narrow_phase.shapes import contact_within, gap_within
from gabarites.collision.sweeps.legs import Leg, leg_between, pair_of, pose_along
from gabarites.collision.sweeps.pairs import first_within, least_gap
from gabarites.collision.tables import BOUND_CENTRE, BOX_TURN, ROUNDING, Pose, Shapes, outer_reach, posed_box
from gabarites.geometry.convex.support import TOUCHING
from gabarites.geometry.vectors import (
    absolute,
    add,
    along,
    clamp,
    dot,
    in_frame,
    length,
    put_vector,
    scaled,
    subtract,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints1, Ints2, Mask, Mask1, Vector
from gabarites.runs.search.between import next_time, pose_at, position_at, row_before
from gabarites.runs.tracks import Tracks

# The columns of a span: two agents, the time in which they are near, their least gap, and its time.
FIRST, SECOND, START, END, GAP, TIME = range(6)
SPAN_COLUMNS = 6

# A leg gives one span at most, so it is cut into parts too short for a pair to part and meet again in.
_MOST_TURN = 0.1  # radians
_MOST_SHIFT = 2.0  # metres
_MOST_PARTS = 1000
_INSTANT = 1e-3  # seconds, over which a closing speed is measured


class RunTables(NamedTuple):
    """A run as the kernels see it. `shape` gives each agent's row of `shapes`."""

    tracks: Tracks
    shapes: Shapes
    shape: Ints1


@kernel(KernelGroup.SWEEPS)
def find_spans(tables: RunTables, pairs: Ints2, start: float, end: float, near: float, spans: Floats2) -> int:
    """Store the spans in which each pair is within `near` between two times, and return their count.

    It returns -1 if `spans` has too few rows.
    """
    tracks = tables.tracks
    count = 0
    for pair_row in range(len(pairs)):
        a = pairs[pair_row, 0]
        b = pairs[pair_row, 1]
        time, last = _shared_time(tracks, a, b, start, end)
        reach = (
            outer_reach(tables.shapes, tables.shape[a]) + outer_reach(tables.shapes, tables.shape[b]) + near
        )
        row_a = row_before(tracks, a, time)
        row_b = row_before(tracks, b, time)
        while time <= last:
            until = min(next_time(tracks, a, row_a), next_time(tracks, b, row_b), last)
            before = subtract(position_at(tracks, b, row_b, time), position_at(tracks, a, row_a, time))
            after = subtract(position_at(tracks, b, row_b, until), position_at(tracks, a, row_a, until))
            if _nearest_to_origin(before, after) <= reach:
                first = _leg(tables, a, row_a, time, until)
                second = _leg(tables, b, row_b, time, until)
                count = _add_spans(tables.shapes, (a, b), first, second, (time, until), near, spans, count)
                if count < 0:
                    return count
            if until == last:
                break
            time = until
            row_a = _advanced(tracks, a, row_a, time)
            row_b = _advanced(tracks, b, row_b, time)
    return count


@subroutine
def _add_spans(
    shapes: Shapes,
    pair: tuple[int, int],
    first: Leg,
    second: Leg,
    times: tuple[float, float],
    near: float,
    spans: Floats,
    count: int,
) -> int:
    """Lengthen the last span or add new ones for a pair's legs, and return the count of spans, or -1."""
    if _stand_still(first, second) and _is_open(spans, count, pair, times[0]):
        spans[count - 1, END] = times[1]
        return count
    if _boxes_stay_apart(shapes, first, second, near):
        return count
    turn = length(first.turn) + length(second.turn)
    shift = length(subtract(first.shift, second.shift))
    parts = min(1 + int(max(turn / _MOST_TURN, shift / _MOST_SHIFT)), _MOST_PARTS)
    for part in range(parts):
        low = part / parts
        high = (part + 1) / parts
        part_a = first if parts == 1 else _part_of(first, low, high)
        part_b = second if parts == 1 else _part_of(second, low, high)
        stretch = _between(times, low), _between(times, high)
        was_near = _is_open(spans, count, pair, stretch[0])
        entry = 0.0 if was_near else first_within(shapes, part_a, part_b, near)
        if entry > 1.0:
            continue
        began = _between(stretch, entry)
        if not _is_open(spans, count, pair, began):
            if count == len(spans):
                return -1
            spans[count, FIRST] = pair[0]
            spans[count, SECOND] = pair[1]
            spans[count, START] = began
            spans[count, GAP] = near
            spans[count, TIME] = began
            count += 1
        span = count - 1
        from_end = first_within(shapes, _part_of(first, high, low), _part_of(second, high, low), near)
        spans[span, END] = _between(stretch, max(1.0 - from_end, entry))
        if spans[span, GAP] > 0.0:
            gap, fraction = least_gap(shapes, part_a, part_b, spans[span, GAP])
            if fraction <= 1.0:
                spans[span, GAP] = gap
                spans[span, TIME] = _between(stretch, fraction)
                spans[span, END] = max(spans[span, END], spans[span, TIME])
    return count


@subroutine
def _boxes_stay_apart(shapes: Shapes, first: Leg, second: Leg, near: float) -> bool:
    """Return whether a face of either bounding box keeps the two apart, which is far cheaper than a sweep."""
    a = posed_box(shapes.rows, first.shape, BOUND_CENTRE, BOX_TURN, first.start)
    b = posed_box(shapes.rows, second.shape, BOUND_CENTRE, BOX_TURN, second.start)
    swing = outer_reach(shapes, first.shape) * length(first.turn)
    swing += outer_reach(shapes, second.shape) * length(second.turn)
    before = subtract(b.centre, a.centre)
    after = add(before, subtract(second.shift, first.shift))
    for axis in a.axes + b.axes:
        room = near + swing + dot(absolute(in_frame(a.axes, axis)), a.half)
        room += dot(absolute(in_frame(b.axes, axis)), b.half)
        start = dot(before, axis)
        end = dot(after, axis)
        if min(start, end) > room + ROUNDING or max(start, end) < -room - ROUNDING:
            return True
    return False


@kernel(KernelGroup.SWEEPS)
def least_gap_between(tables: RunTables, a: int, b: int, start: float, end: float) -> tuple[float, float]:
    """Return the least gap of two agents between two times, and its time: the first, if they touch.

    The gap is infinite if they are never present together.
    """
    tracks = tables.tracks
    time, last = _shared_time(tracks, a, b, start, end)
    least = math.inf
    when = time
    row_a = row_before(tracks, a, time)
    row_b = row_before(tracks, b, time)
    while time <= last:
        until = min(next_time(tracks, a, row_a), next_time(tracks, b, row_b), last)
        first = _leg(tables, a, row_a, time, until)
        second = _leg(tables, b, row_b, time, until)
        if least == math.inf or not _stand_still(first, second):
            gap, fraction = least_gap(tables.shapes, first, second, least)
            if fraction <= 1.0:
                least = gap
                when = _between((time, until), fraction)
        if until == last or least <= 0.0:
            break
        time = until
        row_a = _advanced(tracks, a, row_a, time)
        row_b = _advanced(tracks, b, row_b, time)
    return least, when


@kernel(KernelGroup.SWEEPS)
def closing_speeds(tables: RunTables, pairs: Ints2, times: Floats1, speeds: Floats1) -> None:
    """Store how fast the gap of each pair was shrinking just before its time, or 0 if it was not."""
    for pair_row in range(len(pairs)):
        a = pairs[pair_row, 0]
        b = pairs[pair_row, 1]
        first, last = _shared_time(tables.tracks, a, b, -math.inf, math.inf)
        earlier = max(times[pair_row] - _INSTANT, first)
        later = min(earlier + _INSTANT, last)
        closed = _gap_at(tables, a, b, earlier) - _gap_at(tables, a, b, later)
        speeds[pair_row] = 0.0
        if closed > 0.0:
            # Where floor becomes an obstacle the gap leaps, but nothing closes faster than it moves.
            leg_a = leg_between(tables.shape[a], _pose_of(tables, a, earlier), _pose_of(tables, a, later))
            leg_b = leg_between(tables.shape[b], _pose_of(tables, b, earlier), _pose_of(tables, b, later))
            speeds[pair_row] = min(closed, pair_of(tables.shapes, leg_a, leg_b, 0.0).travel) / (
                later - earlier
            )


@kernel(KernelGroup.SWEEPS)
def meeting_points(tables: RunTables, pairs: Ints2, times: Floats1, points: Floats2) -> None:
    """Store the point at which each pair touches at its time, or that lies midway between the two."""
    for pair_row in range(len(pairs)):
        a = pairs[pair_row, 0]
        b = pairs[pair_row, 1]
        first = _pose_of(tables, a, times[pair_row])
        second = _pose_of(tables, b, times[pair_row])
        contact = contact_within(tables.shapes, tables.shape[a], first, tables.shape[b], second, math.inf)
        put_vector(points, pair_row, 0, contact_point(contact))


@kernel(KernelGroup.SWEEPS)
def overlaps_at_samples(tables: RunTables, is_logged: Mask1, spans: Floats2, overlaps: Mask1) -> None:
    """Store for each span whether it has a touch, and one that a sample shows."""
    for row in range(len(spans)):
        a = int(spans[row, FIRST])
        b = int(spans[row, SECOND])
        overlaps[row] = spans[row, GAP] <= 0 and _overlap_at_a_sample(
            tables, is_logged, a, b, spans[row, START], spans[row, END]
        )


@subroutine
def _overlap_at_a_sample(
    tables: RunTables, is_logged: Mask, a: int, b: int, start: float, end: float
) -> bool:
    """Return whether two agents touch at a time from `start` to `end` at which either was logged."""
    tracks = tables.tracks
    for agent in a, b:
        for row in range(row_before(tracks, agent, start), row_before(tracks, agent, end) + 1):
            time = tracks.times[row]
            if is_logged[row] and time >= start and _gap_at(tables, a, b, time) <= TOUCHING:
                return True
    return False


@subroutine
def _pose_of(tables: RunTables, agent: int, time: float) -> Pose:
    return pose_at(tables.tracks, agent, row_before(tables.tracks, agent, time), time)


@subroutine
def _gap_at(tables: RunTables, a: int, b: int, time: float) -> float:
    first = _pose_of(tables, a, time)
    second = _pose_of(tables, b, time)
    return gap_within(tables.shapes, tables.shape[a], first, tables.shape[b], second, math.inf)


@inlined
def _shared_time(tracks: Tracks, a: int, b: int, start: float, end: float) -> tuple[float, float]:
    """Return the first and last time from `start` to `end` at which both agents are present."""
    first = max(start, tracks.times[tracks.firsts[a]], tracks.times[tracks.firsts[b]])
    last = min(end, tracks.times[tracks.firsts[a + 1] - 1], tracks.times[tracks.firsts[b + 1] - 1])
    return first, last


@inlined
def _advanced(tracks: Tracks, agent: int, row: int, time: float) -> int:
    """Return the agent's next row if the time has reached it, and otherwise this one."""
    return row + 1 if next_time(tracks, agent, row) <= time else row


@subroutine
def _leg(tables: RunTables, agent: int, row: int, start: float, end: float) -> Leg:
    first = pose_at(tables.tracks, agent, row, start)
    return leg_between(tables.shape[agent], first, pose_at(tables.tracks, agent, row, end))


@subroutine
def _part_of(leg: Leg, start: float, end: float) -> Leg:
    """Return the part of a leg between two fractions, which runs backwards if the second is the lesser."""
    share = end - start
    return Leg(leg.shape, pose_along(leg, start), scaled(leg.shift, share), scaled(leg.turn, share))


@inlined
def _stand_still(first: Leg, second: Leg) -> bool:
    moves = dot(first.shift, first.shift) + dot(second.shift, second.shift)
    return moves + dot(first.turn, first.turn) + dot(second.turn, second.turn) == 0.0


@inlined
def _is_open(spans: Floats, count: int, pair: tuple[int, int], time: float) -> bool:
    """Return whether the last span is this pair's, and lasts until this time."""
    last = count - 1
    return (
        count > 0
        and spans[last, FIRST] == pair[0]
        and spans[last, SECOND] == pair[1]
        and spans[last, END] >= time
    )


@inlined
def _between(ends: tuple[float, float], fraction: float) -> float:
    """Return the time at a fraction of the way between two. At 1 it is exactly the second."""
    return ends[1] if fraction == 1.0 else ends[0] + (ends[1] - ends[0]) * fraction


@inlined
def _nearest_to_origin(start: Vector, end: Vector) -> float:
    """Return the distance from the origin to a segment."""
    run = subtract(end, start)
    squared = dot(run, run)
    fraction = clamp(-dot(start, run) / squared, 0.0, 1.0) if squared > 0.0 else 0.0
    return length(along(start, run, fraction))
