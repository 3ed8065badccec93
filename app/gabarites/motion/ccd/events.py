"""The events of a step: the queue of its impacts, and which contacts began and ended.

The queue is a binary heap by time, in the rows of a table.
"""

import numpy as np

from gabarites.collision.narrow_phase.contact import clearance, contact_point
from gabarites.collision.narrow_phase.shapes import bodies_contact
from gabarites.collision.tables import Bodies, Shapes, are_solid, may_collide
from gabarites.geometry.vectors import put_vector
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Ints1, Ints2
from gabarites.motion.ccd.time_of_impact import Impact

# Columns of an event.
TIME = 0
FIRST, SECOND = 1, 2  # the subjects
SPEED = 3  # at which they close
NORMAL = 4
POINT = 7
CHANGES_THEN = 10  # how often the two paths had changed when it was queued
KIND = 11
EVENT_COLUMNS = 12
# The kinds of event. All but the first change paths, and only the first two are reported.
SLOW, FAST, ON_FLOOR, AT_EDGE = range(4)

# What an impact is to its pair: the start of a contact, part of an older one, or not its first in this step.
BEGAN, LASTS, REPEATS = 1, 0, -1
# Solid subjects stay in contact up to this clearance in metres, or each push apart would end it.
_RESTING = 5e-3


@inlined
def _swap(queue: Floats, a: int, b: int) -> None:
    for column in range(EVENT_COLUMNS):
        queue[a, column], queue[b, column] = queue[b, column], queue[a, column]


@subroutine
def enqueue(queue: Floats, size: int, impact: Impact, i: int, j: int, changes: float, kind: int) -> int:
    """Add an event, and return the new size.

    The last row of a full queue is written over. The caller sees that, and starts again with more room.
    """
    row = min(size, len(queue) - 1)
    size = row + 1
    queue[row, TIME] = impact.time
    queue[row, FIRST], queue[row, SECOND] = i, j
    queue[row, CHANGES_THEN] = changes
    queue[row, KIND] = kind
    put_vector(queue, row, NORMAL, impact.contact.normal)
    put_vector(queue, row, POINT, contact_point(impact.contact))
    while row > 0 and queue[row, TIME] < queue[(row - 1) // 2, TIME]:
        _swap(queue, row, (row - 1) // 2)
        row = (row - 1) // 2
    return size


@subroutine
def dequeue(queue: Floats, size: int) -> int:
    """Move the earliest event to the first row beyond the heap, and return that row, the new size."""
    size -= 1
    _swap(queue, size, 0)
    row = 0
    child = 1
    while child < size:
        if child + 1 < size and queue[child + 1, TIME] < queue[child, TIME]:
            child += 1
        if queue[row, TIME] <= queue[child, TIME]:
            break
        _swap(queue, row, child)
        row = child
        child = 2 * child + 1
    return size


@inlined
def _still_touch(shapes: Shapes, bodies: Bodies, i: int, j: int) -> tuple[bool, float]:
    """Return whether a contact goes on, and its depth."""
    gap = clearance(bodies_contact(shapes, bodies, i, j, 2 * _RESTING))
    is_near = gap <= (_RESTING if are_solid(bodies, i, j) else 0.0)
    return is_near and may_collide(shapes, bodies, i, j), max(-gap, 0.0)


@kernel(KernelGroup.STEP, allocates=True)
def _sorting_order(pairs: Ints2, subjects: int) -> Ints1:
    """Return the rows of the pairs in sorted order, by a stable radix sort."""
    order = np.empty(len(pairs), np.int64)
    earlier = np.empty(len(pairs), np.int64)
    places = np.empty(subjects + 1, np.int64)
    for row in range(len(pairs)):
        order[row] = row
    for column in 1, 0:
        order, earlier = earlier, order
        for subject in range(subjects + 1):
            places[subject] = 0
        for row in range(len(pairs)):
            places[pairs[row, column] + 1] += 1
        total = 0
        for subject in range(subjects + 1):
            total += places[subject]
            places[subject] = total
        for place in range(len(earlier)):
            row = int(earlier[place])
            order[places[pairs[row, column]]] = row
            places[pairs[row, column]] += 1
    return order


@kernel(KernelGroup.STEP, allocates=True)
def split_contacts(shapes: Shapes, bodies: Bodies, before: Ints2) -> tuple[Ints2, Ints2]:
    """Return those of the pairs that are still in contact, and those that have been parted."""
    no_impacts = np.empty((0, 2), np.int64)
    lasting, ended, _, _ = track_contacts(shapes, bodies, before, no_impacts)
    return lasting, ended


@kernel(KernelGroup.STEP, allocates=True)
def track_contacts(
    shapes: Shapes, bodies: Bodies, before: Ints2, touched: Ints2
) -> tuple[Ints2, Ints2, Ints1, Floats1]:
    """Merge the sorted pairs that were in contact before a step with the pairs of its impacts.

    Return the pairs in contact now and those whose contact ended; and for each
    impact, its status (such as `BEGAN`) and the pair's depth now.
    """
    order = _sorting_order(touched, len(bodies.shape))
    lasting = np.empty((len(before) + len(touched), 2), np.int64)
    ended = np.empty((len(before) + len(touched), 2), np.int64)
    statuses = np.empty(len(touched), np.int64)
    depths = np.zeros(len(touched))
    old, new = 0, 0  # the next row of `before`, and of `order`
    lasting_count = 0
    ended_count = 0
    while old < len(before) or new < len(order):
        past_the_last = len(bodies.shape), 0
        old_pair = (before[old, 0], before[old, 1]) if old < len(before) else past_the_last
        new_pair = (touched[order[new], 0], touched[order[new], 1]) if new < len(order) else past_the_last
        if new_pair < old_pair:
            i, j = new_pair
            status = BEGAN
        else:
            i, j = old_pair
            status = LASTS
            old += 1
        goes_on, depth = _still_touch(shapes, bodies, i, j)
        while new < len(order) and touched[order[new], 0] == i and touched[order[new], 1] == j:
            statuses[order[new]] = status
            depths[order[new]] = depth
            status = REPEATS
            new += 1
        if goes_on:
            lasting[lasting_count, 0], lasting[lasting_count, 1] = i, j
            lasting_count += 1
        else:
            ended[ended_count, 0], ended[ended_count, 1] = i, j
            ended_count += 1
    return lasting[:lasting_count], ended[:ended_count], statuses, depths
