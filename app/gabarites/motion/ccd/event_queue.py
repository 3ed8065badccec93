"""The queue of a step's impacts: a binary heap by time, in the rows of a table."""

from gabarites.collision.narrow_phase.contact import contact_point
from gabarites.geometry.vectors import put_vector
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.types import Floats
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
