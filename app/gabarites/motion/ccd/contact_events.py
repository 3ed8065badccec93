"""Works out which contacts began and which ended in a step."""

import numpy as np

from gabarites.collision.narrow_phase.contact import clearance
from gabarites.collision.narrow_phase.shapes import bodies_contact
from gabarites.collision.tables import Bodies, Shapes, are_solid, may_collide
from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats1, Ints1, Ints2

# What an impact is to its pair: the start of a contact, part of an older one, or not its first in this step.
BEGAN, LASTS, REPEATS = 1, 0, -1
# Solid subjects stay in contact up to this clearance in metres, or each push apart would end it.
_RESTING = 5e-3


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
