"""Finds the world-aligned boxes that overlap.

Boxes are grouped by size, and each group is counting-sorted into a grid of cells as large as its largest.
A cell's key is linear in its coordinates, modulo a table that grows with the group and not with space.
So three cells along X are one run of memory, and neighbouring rows lie at fixed offsets.
"""

import math
from typing import NamedTuple

import numpy as np

from gabarites.collision.layout import Pairs
from gabarites.compiling import inlined, kernel, subroutine
from gabarites.geometry.vectors import Floats, Ints, Vector, clamp, vector_at

# A group holds the boxes down to this share of its largest.
_GROUP_SPREAD = 0.4
# Shares of the table between rows: powers of the plastic number, whose multiples spread most evenly in 2D.
_STRIDE_Y, _STRIDE_Z = 0.7548776662, 0.5698402910
# In a table this large, the nine rows round a cell never run into each other.
_SMALLEST_TABLE = 128


class _Grid(NamedTuple):
    boxes: Floats  # in key order
    members: Pairs  # the caller's row of each
    starts: Pairs  # of each key's run; goes on for three keys, into a second lap of `boxes`
    cells_per_metre: float
    stride_y: int
    stride_z: int
    mask: int
    lowest_layer: int
    highest_layer: int


@inlined
def _cell(coordinate: float, cells_per_metre: float) -> int:
    # The offset keeps things that rest on y = 0 from straddling two layers.
    return math.floor(clamp(coordinate * cells_per_metre + 0.37, -1e18, 1e18))


@inlined
def _cell_of(grid: _Grid, point: Vector) -> tuple[int, int, int]:
    scale = grid.cells_per_metre
    return _cell(point[0], scale), _cell(point[1], scale), _cell(point[2], scale)


@inlined
def _key(grid: _Grid, x: int, y: int, z: int) -> int:
    return (x + (y & grid.mask) * grid.stride_y + (z & grid.mask) * grid.stride_z) & grid.mask


@inlined
def _size(boxes: Floats, i: int) -> float:
    return max(boxes[i, 3] - boxes[i, 0], boxes[i, 4] - boxes[i, 1], boxes[i, 5] - boxes[i, 2], 1e-3)


@inlined
def _test_run(
    grid: _Grid, start: int, end: int, i: int, low: Vector, high: Vector, pairs: Pairs, found: int
) -> int:
    """Writes every pair and counts only the overlaps, because a branch here is unpredictable."""
    boxes, count, last = grid.boxes, len(grid.members), len(pairs) - 1
    for lapped in range(start, end):
        k = np.uint64(lapped - count if lapped >= count else lapped)
        row = np.uint64(min(found, last))
        pairs[row, 0], pairs[row, 1] = i, grid.members[k]
        found += (
            (boxes[k, 0] <= high[0])
            & (boxes[k, 1] <= high[1])
            & (boxes[k, 2] <= high[2])
            & (boxes[k, 3] >= low[0])
            & (boxes[k, 4] >= low[1])
            & (boxes[k, 5] >= low[2])
        )
    return found


@subroutine
def _sort_into(grid: _Grid, boxes: Floats, group: Pairs, keys: Pairs) -> None:
    starts, table = grid.starts, grid.mask + 1
    for index, i in enumerate(group):
        x, y, z = _cell_of(grid, vector_at(boxes, i, 0))
        keys[index] = _key(grid, x, y, z)
        starts[keys[index]] += 1
    for key in range(1, table):
        starts[key] += starts[key - 1]
    for index, i in enumerate(group):
        starts[keys[index]] -= 1
        grid.members[starts[keys[index]]] = i
    for key in range(3):
        starts[table + key] = starts[key] + len(group)
    for slot, i in enumerate(grid.members):
        for column in range(6):
            grid.boxes[slot, column] = boxes[i, column]


@subroutine
def _pairs_within(grid: _Grid, pairs: Pairs, found: int) -> int:
    """Each box looks at half of its neighbours; the other half look at it."""
    starts = grid.starts
    rows = grid.stride_z, grid.stride_y - grid.stride_z, grid.stride_y, grid.stride_y + grid.stride_z
    for slot, i in enumerate(grid.members):
        low, high = vector_at(grid.boxes, slot, 0), vector_at(grid.boxes, slot, 3)
        x, y, z = _cell_of(grid, low)
        key = _key(grid, x, y, z)
        found = _test_run(grid, slot + 1, starts[key + 2], i, low, high, pairs, found)
        for row in range(1 if grid.lowest_layer == grid.highest_layer else 4):
            first = (key + rows[row] - 1) & grid.mask
            found = _test_run(grid, starts[first], starts[first + 3], i, low, high, pairs, found)
    return found


@subroutine
def _pairs_with_smaller(grid: _Grid, boxes: Floats, smaller: Pairs, pairs: Pairs, found: int) -> int:
    starts = grid.starts
    for i in smaller:
        low, high = vector_at(boxes, i, 0), vector_at(boxes, i, 3)
        x, y, z = _cell_of(grid, low)
        for row_y in range(max(y - 1, grid.lowest_layer), min(y + 1, grid.highest_layer) + 1):
            for row_z in range(z - 1, z + 2):
                first = _key(grid, x - 1, row_y, row_z)
                found = _test_run(grid, starts[first], starts[first + 3], i, low, high, pairs, found)
    return found


@subroutine
def _take_largest(boxes: Floats, waiting: Pairs) -> tuple[int, float, int, int]:
    """Moves the group of largest boxes to the end.

    Gives how many are left before it, and its grid's cells per metre and lowest and highest layer.
    """
    largest, left, bottom, top = 0.0, 0, math.inf, -math.inf
    for i in waiting:
        largest = max(largest, _size(boxes, i))
    for index in range(len(waiting)):
        i = waiting[index]
        if _size(boxes, i) < _GROUP_SPREAD * largest:
            waiting[index], waiting[left] = waiting[left], i
            left += 1
        else:
            bottom, top = min(bottom, boxes[i, 1]), max(top, boxes[i, 1])
    scale = (1 - 1e-6) / largest
    return left, scale, _cell(bottom, scale), _cell(top, scale)


@kernel
def _find_overlaps(boxes: Floats, pairs: Pairs) -> int:
    """Counts all the overlaps, and writes those that there is room for."""
    waiting, keys = np.empty(len(boxes), np.int32), np.empty(len(boxes), np.int32)
    for i in range(len(boxes)):
        waiting[i] = i
    found, count = len(boxes[:0]), len(boxes)  # a literal 0 would compile each callee twice
    while count > 1:
        left, scale, lowest, highest = _take_largest(boxes, waiting[:count])
        size, table = count - left, _SMALLEST_TABLE
        while table < 2 * size:
            table *= 2
        grid = _Grid(
            np.empty((size, 6)),
            np.empty(size, np.int32),
            np.zeros(table + 3, np.int32),
            scale,
            int(table * _STRIDE_Y) | 1,
            int(table * _STRIDE_Z) | 1,
            table - 1,
            lowest,
            highest,
        )
        _sort_into(grid, boxes, waiting[left:count], keys)
        found = _pairs_within(grid, pairs, found)
        found = _pairs_with_smaller(grid, boxes, waiting[:left], pairs, found)
        count = left
    return found


def overlapping_pairs(boxes: Floats) -> Pairs:
    """Each pair of (N, 6) low and high corners that overlap or touch, once, in no useful order."""
    room = 6 * len(boxes) + 64
    while True:
        pairs = np.empty((room, 2), np.int32)
        found = _find_overlaps(boxes, pairs)
        if found < room:
            return pairs[:found]
        room = found + 1


@kernel
def sort_pairs(pairs: Pairs, subjects: int) -> Ints:
    """As rows i < j in rising order: a counting sort on each column."""
    ordered = np.empty((len(pairs), 2), np.int64)
    by_second = np.empty((len(pairs), 2), np.int32)
    starts = np.zeros((subjects + 1, 2), np.int32)
    for row in range(len(pairs)):
        starts[min(pairs[row, 0], pairs[row, 1]) + 1, 0] += 1
        starts[max(pairs[row, 0], pairs[row, 1]) + 1, 1] += 1
    for i in range(subjects):
        starts[i + 1, 0] += starts[i, 0]
        starts[i + 1, 1] += starts[i, 1]
    for row in range(len(pairs)):
        i, j = min(pairs[row, 0], pairs[row, 1]), max(pairs[row, 0], pairs[row, 1])
        by_second[starts[j, 1], 0], by_second[starts[j, 1], 1] = i, j
        starts[j, 1] += 1
    for row in range(len(pairs)):
        i, j = by_second[row, 0], by_second[row, 1]
        ordered[starts[i, 0], 0], ordered[starts[i, 0], 1] = i, j
        starts[i, 0] += 1
    return ordered
