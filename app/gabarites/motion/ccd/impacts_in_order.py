"""Moves all subjects through one time step, taking their touches in order of time.

A slow pair is only noted, and pushed apart afterwards. A fast pair could pass right through in that time,
so its paths are changed at the moment of impact, and what lies ahead of them is looked at anew.
"""

import math
from typing import NamedTuple

import numpy as np

from gabarites.collision.narrow_phase.contact import Contact, clearance, contact_point, no_contact
from gabarites.collision.narrow_phase.shapes import axes_touch, room_between, shapes_touch
from gabarites.collision.tables import (
    ROUNDING,
    STATIC,
    THICKNESS,
    Bodies,
    Edges,
    Shapes,
    are_single,
    are_solid,
    may_collide,
    one_is_static,
    outer_reach,
)
from gabarites.geometry.vectors import along, put_vector, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd_boxes import BOX_LANES, BoxColumns, column_at, fill_columns, overlap_bits
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints, Ints2, Vector
from gabarites.motion.ccd.responses import (
    Intent,
    block,
    block_at_edge,
    bounce,
    bounce_off_edges,
    closing_speed,
    room_ahead,
)
from gabarites.motion.ccd.time_of_impact import (
    LEAST_SINK,
    may_land,
    most_closing,
    most_travel,
    time_of_impact,
)
from gabarites.motion.paths import TURNS, VELOCITY, Path, move_all_to, move_to, path_of, pose_at

# Columns of an event.
TIME, FIRST, SECOND, SPEED, NORMAL, POINT, _TURNS, _BLOCKS = 0, 1, 2, 3, 4, 7, 10, 11
_COLUMNS = 12
# A pair that moves this share of its thickness in a step is fast.
_FAST = 0.4
# A pair that pushes have left overlapping by this share of its thickness is jammed, and may close no further.
# So is any pair with a static subject: nothing sinks into a wall, and so nothing catches on its seams.
_JAMMED = 0.05


class _Step(NamedTuple):
    shapes: Shapes
    bodies: Bodies
    motion: Floats
    boxes: BoxColumns  # round each subject's path
    queue: Floats  # a binary heap of events, by time
    end: float
    edges: Edges


@inlined
def _turns(step: _Step, i: int, j: int) -> float:
    """Grows when either path changes, which shows an event to be out of date."""
    return step.motion[i, TURNS] + step.motion[j, TURNS]


@inlined
def _swap(rows: Floats, a: int, b: int) -> None:
    for column in range(_COLUMNS):
        rows[a, column], rows[b, column] = rows[b, column], rows[a, column]


@subroutine
def _enqueue(step: _Step, size: int, time: float, i: int, j: int, touch: Contact, blocks: bool) -> int:
    """The last row of a full queue is written over; the caller sees that, and starts again with more room."""
    queue, row = step.queue, min(size, len(step.queue) - 1)
    queue[row, TIME], queue[row, FIRST], queue[row, SECOND] = time, i, j
    queue[row, _TURNS], queue[row, _BLOCKS] = _turns(step, i, j), blocks
    put_vector(queue, row, NORMAL, touch.normal)
    put_vector(queue, row, POINT, contact_point(touch))
    size = row + 1
    while row > 0 and queue[row, TIME] < queue[(row - 1) // 2, TIME]:
        _swap(queue, row, (row - 1) // 2)
        row = (row - 1) // 2
    return size


@subroutine
def _dequeue(queue: Floats, size: int) -> None:
    """Moves the earliest event to row `size`, the first beyond the heap."""
    _swap(queue, size, 0)
    row, child = 0, 1
    while child < size:
        child += child + 1 < size and queue[child + 1, TIME] < queue[child, TIME]
        if queue[row, TIME] <= queue[child, TIME]:
            break
        _swap(queue, row, child)
        row, child = child, 2 * child + 1


@inlined
def _stay_apart(step: _Step, first: Path, second: Path, room: float, normal: Vector, now: float) -> bool:
    """Whether a slab this thick between the two is still there at the end of the step."""
    return room > ROUNDING + max(most_closing(step.shapes, first, second, normal), 0.0) * (step.end - now)


@subroutine
def _foresee(step: _Step, size: int, i: int, j: int, now: float) -> int:
    """Queues the next touch of a pair, if it has one in this step."""
    shapes = step.shapes
    first, second = path_of(step.bodies, step.motion, i), path_of(step.bodies, step.motion, j)
    travel = most_travel(shapes, first, second, step.end - now)
    a, b = pose_at(first, now), pose_at(second, now)
    touch = axes_touch(shapes, first.shape, a, second.shape, b)
    if _stay_apart(step, first, second, clearance(touch), touch.normal, now):
        return size
    if not are_single(shapes, first.shape, second.shape):
        touch = shapes_touch(shapes, first.shape, a, second.shape, b)
        room = room_between(shapes, first.shape, a, second.shape, b, touch.normal)
        is_far = clearance(touch) > travel and not may_land(shapes, first, second)
        if is_far or _stay_apart(step, first, second, room, touch.normal, now):
            return size
    thickness = shapes.rows[first.shape, THICKNESS] + shapes.rows[second.shape, THICKNESS]
    is_jammed = (clearance(touch) < -_JAMMED * thickness or one_is_static(step.bodies, i, j)) and travel > 0.0
    is_fast = are_solid(step.bodies, i, j) and (travel > _FAST * thickness or is_jammed)
    if clearance(touch) <= 0.0:
        size = _enqueue(step, size, now, i, j, touch, False)
        if not is_fast:
            return size
    sink = max(0.0 if is_jammed else min(0.02 * thickness, 5e-3), LEAST_SINK) if is_fast else 0.0
    time, touch = time_of_impact(shapes, first, second, touch, now, step.end, (sink, 0.0))
    return _enqueue(step, size, time, i, j, touch, is_fast) if time < math.inf else size


@subroutine
def _foresee_edge(step: _Step, size: int, i: int) -> int:
    """A fast subject that left the table could go round a wall. Its event pairs it with itself."""
    path = path_of(step.bodies, step.motion, i)
    for axis in (0, 2):
        speed = path.velocity[axis]
        if abs(speed) * step.end > _FAST * step.shapes.rows[path.shape, THICKNESS]:
            room = room_ahead(step.shapes, path.shape, path.pose, axis, speed, step.edges)
            time = path.since + max(room, 0.0) / abs(speed)
            if time < step.end and are_solid(step.bodies, i, i):
                touch = no_contact((1.0 * (axis == 0), 0.0, 1.0 * (axis == 2)), path.pose[0])
                size = _enqueue(step, size, time, i, i, touch, True)
    return size


@subroutine
def _look_ahead(step: _Step, size: int, i: int, now: float, ignored: Ints) -> int:
    """For a subject on a new path, which may leave the neighbours that the broad phase gave it."""
    shapes, bodies, boxes = step.shapes, step.bodies, step.boxes
    reach = outer_reach(shapes, bodies.shape[i])
    for k in range(3):
        run = step.motion[i, VELOCITY + k] * (step.end - now)
        boxes[k, i] = bodies.positions[i, k] + min(run, 0.0) - reach
        boxes[k + 3, i] = bodies.positions[i, k] + max(run, 0.0) + reach
    box = column_at(boxes, i)
    for start in range(0, len(bodies.shape), BOX_LANES):
        bits = overlap_bits(boxes, start, box)
        for j in range(start, start + BOX_LANES if bits else start):
            if bits >> (j - start) & 1 and j != i and may_collide(shapes, bodies, i, j):
                first, second = min(i, j), max(i, j)
                if not _is_listed(ignored, first, second):
                    size = _foresee(step, size, first, second, now)
    return _foresee_edge(step, size, i)


@inlined
def _is_listed(pairs: Ints, i: int, j: int) -> bool:
    for row in range(len(pairs)):  # noqa: SIM110 (numba compiles no generators)
        if pairs[row, 0] == i and pairs[row, 1] == j:
            return True
    return False


@kernel(KernelGroup.STEP, allocates=True)
def advance(
    shapes: Shapes,
    bodies: Bodies,
    drive: Intent,
    motion: Floats2,
    boxes: Floats2,
    pairs: Ints2,
    gaps: Floats1,
    ignored: Ints2,
    duration: float,
    room: int,
) -> tuple[Floats2, bool]:
    """Gives the events in order of time, and whether `room` was enough for them."""
    columns, has_columns = np.empty((6, len(boxes) + BOX_LANES), np.float32), False
    step = _Step(shapes, bodies, motion, columns, np.empty((room, _COLUMNS)), duration, drive.edges)
    queue, events = step.queue, np.empty((room, _COLUMNS))
    size = count = 0
    for row in range(len(pairs)):
        if gaps[row] <= 0.0:
            size = _foresee(step, size, pairs[row, 0], pairs[row, 1], 0.0)
    for i in range(len(boxes) if drive.edges[0] < math.inf else 0):
        reach = outer_reach(shapes, bodies.shape[i])
        x, _, z = along(vector_at(bodies.positions, i, 0), vector_at(motion, i, VELOCITY), duration)
        if abs(x) + reach > drive.edges[0] or abs(z) + reach > drive.edges[1]:
            size = _foresee_edge(step, size, i)
    while size > 0:
        if size == room or count == room:
            return events, False
        size -= 1
        _dequeue(queue, size)
        time, i, j = queue[size, TIME], int(queue[size, FIRST]), int(queue[size, SECOND])
        if queue[size, _TURNS] != _turns(step, i, j):
            continue
        if queue[size, _BLOCKS] and not has_columns:  # most steps have no fast pair
            fill_columns(columns, boxes)
            has_columns = True
        normal, point = vector_at(queue, size, NORMAL), vector_at(queue, size, POINT)
        if i == j:
            move_to(bodies, motion, i, time)
            block_at_edge(bodies, drive, motion, i, 0 if normal[0] else 2)
            size = _look_ahead(step, size, i, time, ignored)
            continue
        for column in range(_COLUMNS):
            events[count, column] = queue[size, column]
        events[count, SPEED] = max(closing_speed(bodies, motion, i, j, time, point, normal), 0.0)
        count += 1
        restitution = bounce(bodies, drive, i, j, normal)
        if queue[size, _BLOCKS]:
            for moved in (i, j):
                move_to(bodies, motion, moved, time)
            block(bodies, motion, i, j, point, normal, restitution, drive.edges[0] < math.inf, duration)
            for moved in (i, j):
                if not bodies.traits[moved, STATIC]:
                    size = _look_ahead(step, size, moved, time, ignored)
    move_all_to(bodies, motion, duration)
    for row in range(len(pairs)):
        if _turns(step, pairs[row, 0], pairs[row, 1]):
            gaps[row] = 0.0  # it held for paths that have changed
    if drive.edges[0] < math.inf:
        bounce_off_edges(shapes, bodies, drive)
    return events[:count], True
