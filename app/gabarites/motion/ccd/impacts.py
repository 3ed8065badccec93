"""Moves all subjects through one step, taking their impacts in order of time.

A slow pair is only noted, and the solver parts it afterwards. A fast pair could pass right through in that
time, so its paths are changed at the time of impact, and what lies ahead of them is looked at anew.
"""

import math
from typing import NamedTuple

import numpy as np

from gabarites.collision.narrow_phase.contact import clearance, contact_at, reversed_contact
from gabarites.collision.narrow_phase.shapes import axes_contact, contact_within, separation_along
from gabarites.collision.tables import (
    DRIVEN,
    ROUNDING,
    STATIC,
    THICKNESS,
    Bodies,
    Shapes,
    are_single,
    are_solid,
    is_scenery,
    is_sensor,
    may_collide,
    one_is_static,
    outer_reach,
)
from gabarites.geometry.vectors import along, dot, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd_boxes import BOX_LANES, BoxColumns, column_at, fill_columns, overlap_bits
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints, Ints2, Vector
from gabarites.motion.bounds import OUTWARDS, Bounds, has_edges, inner_bounds, room_to_edge, room_within
from gabarites.motion.ccd.events import (
    AT_EDGE,
    CHANGES_THEN,
    EVENT_COLUMNS,
    FAST,
    FIRST,
    KIND,
    NORMAL,
    ON_FLOOR,
    POINT,
    SECOND,
    SLOW,
    SPEED,
    TIME,
    dequeue,
    enqueue,
)
from gabarites.motion.ccd.paths import CHANGES, VELOCITY, Path, move_all_to, move_to, path_of, pose_at
from gabarites.motion.ccd.responses import (
    Intent,
    block,
    block_at_edge,
    bounce,
    bounce_off_edges,
    closing_speed,
)
from gabarites.motion.ccd.time_of_impact import (
    Impact,
    Span,
    impact_on_floor,
    most_closing,
    most_travel,
    time_of_impact,
)

_FAST = 0.4  # a pair that moves this share of its thickness in a step is fast
# A pair that pushes have left overlapping by this share of its thickness is jammed, and may close no further.
# So is any pair with a static subject: nothing sinks into a wall.
_JAMMED = 0.05
# A fast pair that already touches may sink by this share of its thickness, within these limits in metres.
_SINK_SHARE = 0.02
_LEAST_SINK, _MOST_SINK = 1e-6, 5e-3


class _Step(NamedTuple):
    """The state of a step that is under way."""

    shapes: Shapes
    bodies: Bodies
    motion: Floats
    boxes: BoxColumns  # round each subject's path
    queue: Floats
    end: float
    bounds: Bounds


@inlined
def _changes(step: _Step, i: int, j: int) -> float:
    """Return a number that grows when either path changes, which shows an event to be out of date."""
    return step.motion[i, CHANGES] + step.motion[j, CHANGES]


@inlined
def _enqueue_if_any(step: _Step, size: int, impact: Impact, i: int, j: int, kind: int) -> int:
    """Queue an impact if there is one, and return the queue's size."""
    if impact.time == math.inf:
        return size
    return enqueue(step.queue, size, impact, i, j, _changes(step, i, j), kind)


@inlined
def _stay_apart(step: _Step, first: Path, second: Path, room: float, normal: Vector, now: float) -> bool:
    """Return whether a slab this thick between two subjects is still there at the end of the step."""
    return room > ROUNDING + max(most_closing(step.shapes, first, second, normal), 0.0) * (step.end - now)


@subroutine
def _queue_floor_impact(step: _Step, size: int, place: int, i: int, now: float) -> int:
    """Queue the moment when scenery's floor stops a wheel of subject i. A driven one follows the floor."""
    bodies = step.bodies
    if bodies.traits[i, DRIVEN] or bodies.traits[i, STATIC] or not are_solid(bodies, place, i):
        return size
    scenery, mover = path_of(bodies, step.motion, place), path_of(bodies, step.motion, i)
    time, contact = impact_on_floor(step.shapes, scenery, mover, now, step.end)
    if place < i:
        return _enqueue_if_any(step, size, Impact(time, contact), place, i, ON_FLOOR)
    return _enqueue_if_any(step, size, Impact(time, reversed_contact(contact)), i, place, ON_FLOOR)


@subroutine
def _queue_impact(step: _Step, size: int, i: int, j: int, now: float) -> int:
    """Queue the next impact of a pair, if it has one in this step, and return the queue's size."""
    shapes = step.shapes
    first, second = path_of(step.bodies, step.motion, i), path_of(step.bodies, step.motion, j)
    a, b = pose_at(first, now), pose_at(second, now)
    contact = axes_contact(shapes, first.shape, a, second.shape, b)
    if _stay_apart(step, first, second, clearance(contact), contact.normal, now):
        return size
    travel = most_travel(shapes, first, second, step.end - now)
    if not are_single(shapes, first.shape, second.shape):
        if is_scenery(shapes, first.shape):
            size = _queue_floor_impact(step, size, i, j, now)
        elif is_scenery(shapes, second.shape):
            size = _queue_floor_impact(step, size, j, i, now)
        contact = contact_within(shapes, first.shape, a, second.shape, b, travel + ROUNDING)
        if clearance(contact) > travel:
            return size
        room = separation_along(shapes, first.shape, a, second.shape, b, contact.normal)
        if _stay_apart(step, first, second, room, contact.normal, now):
            return size

    thickness = shapes.rows[first.shape, THICKNESS] + shapes.rows[second.shape, THICKNESS]
    is_deep = clearance(contact) < -_JAMMED * thickness
    is_jammed = travel > 0.0 and (is_deep or one_is_static(step.bodies, i, j))
    is_fast = are_solid(step.bodies, i, j) and (is_jammed or travel > _FAST * thickness)
    if clearance(contact) <= 0.0:
        size = _enqueue_if_any(step, size, Impact(now, contact), i, j, SLOW)
        if not is_fast:
            return size
    sink = 0.0
    if is_fast:
        sink = _LEAST_SINK if is_jammed else max(min(_SINK_SHARE * thickness, _MOST_SINK), _LEAST_SINK)
    impact = time_of_impact(shapes, first, second, contact, Span(now, step.end, sink))
    return _enqueue_if_any(step, size, impact, i, j, FAST if is_fast else SLOW)


@subroutine
def _queue_edge_impacts(step: _Step, size: int, i: int) -> int:
    """Queue the moment when a fast subject reaches an edge. Off the table, it could go round a wall."""
    if is_sensor(step.bodies, i):
        return size
    path = path_of(step.bodies, step.motion, i)
    for outward in OUTWARDS:
        speed = dot(path.velocity, outward)
        if speed * step.end > _FAST * step.shapes.rows[path.shape, THICKNESS]:
            room, tip = room_to_edge(
                step.shapes, path.shape, path.pose, outward, step.bounds, speed * step.end
            )
            time = path.since + max(room, 0.0) / speed
            if time < step.end:
                size = _enqueue_if_any(step, size, Impact(time, contact_at(outward, tip)), i, i, AT_EDGE)
    return size


@inlined
def _is_listed(pairs: Ints, i: int, j: int) -> bool:
    for row in range(len(pairs)):  # noqa: SIM110 (numba compiles no generators)
        if pairs[row, 0] == i and pairs[row, 1] == j:
            return True
    return False


@subroutine
def _look_ahead(step: _Step, size: int, i: int, now: float, ignored: Ints) -> int:
    """Queue the impacts of a subject on a new path, which may leave the neighbours that it was given."""
    shapes, bodies, boxes = step.shapes, step.bodies, step.boxes
    reach = outer_reach(shapes, bodies.shape[i])
    for axis in range(3):
        run = step.motion[i, VELOCITY + axis] * (step.end - now)
        boxes[axis, i] = bodies.positions[i, axis] + min(run, 0.0) - reach
        boxes[axis + 3, i] = bodies.positions[i, axis] + max(run, 0.0) + reach
    box = column_at(boxes, i)
    for start in range(0, len(bodies.shape), BOX_LANES):
        bits = overlap_bits(boxes, start, box)
        if not bits:
            continue
        for j in range(start, start + BOX_LANES):
            is_near = (bits >> (j - start)) & 1
            if is_near and j != i and may_collide(shapes, bodies, i, j):
                first, second = min(i, j), max(i, j)
                if not _is_listed(ignored, first, second):
                    size = _queue_impact(step, size, first, second, now)
    return _queue_edge_impacts(step, size, i)


@kernel(KernelGroup.STEP, allocates=True)
def advance(
    shapes: Shapes,
    bodies: Bodies,
    intent: Intent,
    bounds: Bounds,
    motion: Floats2,
    boxes: Floats2,
    pairs: Ints2,
    gaps: Floats1,
    ignored: Ints2,
    duration: float,
    capacity: int,
) -> tuple[Floats2, bool, bool]:
    """Move the subjects as `plan_step` planned.

    Return the events in order of time, whether they fitted in `capacity`, and whether any path changed.
    """
    queue = np.empty((capacity, EVENT_COLUMNS))
    events = np.empty((capacity, EVENT_COLUMNS))
    box_columns = np.empty((6, len(boxes) + BOX_LANES), np.float32)
    any_changed = False  # until a path changes, which in most steps none does, `box_columns` are not needed
    step = _Step(shapes, bodies, motion, box_columns, queue, duration, bounds)
    size = 0
    count = 0
    for row in range(len(pairs)):
        if gaps[row] <= 0.0:
            size = _queue_impact(step, size, pairs[row, 0], pairs[row, 1], 0.0)
    if has_edges(bounds):
        inner = inner_bounds(shapes, bounds)
        for i in range(len(boxes)):
            destination = along(vector_at(bodies.positions, i, 0), vector_at(motion, i, VELOCITY), duration)
            if room_within(inner, destination) < 0.0:
                size = _queue_edge_impacts(step, size, i)

    while size > 0:
        if size == capacity or count == capacity:
            return events, False, False
        size = dequeue(queue, size)
        i, j = int(queue[size, FIRST]), int(queue[size, SECOND])
        if queue[size, CHANGES_THEN] != _changes(step, i, j):
            continue
        time = queue[size, TIME]
        kind = queue[size, KIND]
        normal = vector_at(queue, size, NORMAL)
        point = vector_at(queue, size, POINT)
        if kind != SLOW and not any_changed:
            fill_columns(box_columns, boxes)
            any_changed = True
        if kind == AT_EDGE:
            move_to(bodies, motion, i, time)
            block_at_edge(bodies, intent, motion, i, normal)
            size = _look_ahead(step, size, i, time, ignored)
            continue
        if kind != ON_FLOOR:
            for column in range(EVENT_COLUMNS):
                events[count, column] = queue[size, column]
            events[count, SPEED] = max(closing_speed(bodies, motion, i, j, time, point, normal), 0.0)
            count += 1
        restitution = bounce(bodies, intent, i, j, normal, bounds.is_planar)
        if kind != SLOW:
            move_to(bodies, motion, i, time)
            move_to(bodies, motion, j, time)
            block(bodies, motion, i, j, point, normal, restitution, bounds.is_planar, duration)
            for moved in i, j:
                if not bodies.traits[moved, STATIC]:
                    size = _look_ahead(step, size, moved, time, ignored)

    move_all_to(bodies, motion, duration)
    if any_changed:
        for row in range(len(pairs)):
            if _changes(step, pairs[row, 0], pairs[row, 1]):
                gaps[row] = 0.0  # its bound was for paths that have changed
    if has_edges(bounds):
        bounce_off_edges(shapes, bodies, intent, bounds)
    return events[:count], True, any_changed
