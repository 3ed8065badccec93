"""Finds the world-aligned boxes that overlap.

Boxes are grouped by size, and each group is counting-sorted into a grid of cells as large as its largest.
A cell's key is linear in its coordinates, modulo a table that grows with the group and not with space.
So three cells along X are one run of memory, and neighbouring rows lie at fixed offsets.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gabarites.collision.tables import LAYER, MASK
from gabarites.errors import GabaritesError
from gabarites.geometry.vectors import clamp, greater, lesser, subtract, vector_at
from gabarites.kernels.compiling import inlined, signed, subroutine, unsigned
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, as_lanes, lane
from gabarites.kernels.simd_boxes import (
    BOX_LANES,
    AlignedBox,
    BoxColumns,
    column_at,
    layer_bits,
    list_hits,
    overlap_bits,
    put_column,
    rounded,
)
from gabarites.kernels.simd_rows import looked_up, rows_from, two_vectors_at, vectors_at
from gabarites.kernels.types import Floats, Floats2, Ints, Ints2, Vector

MOST_PAIRS = 20_000_000
_TOO_MANY = (
    f"over {MOST_PAIRS:,} pairs of subjects are near each other; spread them out, or part them by layers"
)
# A group holds the boxes down to this share of its largest.
_GROUP_SPREAD = 0.4
# Shares of the table between rows: powers of the plastic number, whose multiples spread most evenly in 2D.
_STRIDE_Y, _STRIDE_Z = 0.7548776662, 0.5698402910
# In a table this large, the nine rows round a cell never run into each other.
_SMALLEST_TABLE = 128

Members = NDArray[np.uint32]
Pairs = Annotated[NDArray[np.uint32], 2]  # a column each


class _Cells(NamedTuple):
    per_metre: float
    stride_y: int
    stride_z: int
    mask: int
    lowest_layer: int
    highest_layer: int


class _Grid(NamedTuple):
    """In key order. The first three keys come again after the last, so that no run wraps round."""

    columns: BoxColumns
    members: Members  # the caller's row of each column
    starts: Members  # of each key's run
    layers: Ints  # each column's layer over its mask; empty if no layers keep any pair apart
    traits: Ints


@inlined
def _floored(coordinate: float, per_metre: float) -> float:
    # The offset keeps things that rest on y = 0 from straddling two layers.
    return math.floor(clamp(coordinate * per_metre + 0.37, -1e18, 1e18))


@inlined
def _cell(coordinate: float, per_metre: float) -> int:
    return int(lane(_floored(as_lanes(coordinate), per_metre), 0))


@inlined
def _cell_of(cells: _Cells, boxes: Floats, i: int) -> tuple[int, int, int]:
    x, y, z = vector_at(boxes, i, 0)
    return _cell(x, cells.per_metre), _cell(y, cells.per_metre), _cell(z, cells.per_metre)


@inlined
def _key(cells: _Cells, x: int, y: int, z: int) -> int:
    return (x + (y & cells.mask) * cells.stride_y + (z & cells.mask) * cells.stride_z) & cells.mask


@inlined
def _longest(sides: Vector) -> float:
    return greater(greater(sides[0], sides[1]), greater(sides[2], 1e-3))


@inlined
def _test_run(grid: _Grid, start: int, end: int, i: int, box: AlignedBox, pairs: Pairs, found: int) -> int:
    """Pairs `i` with the slots that it overlaps, which `_name_members` then turns into rows."""
    while True:
        bits = overlap_bits(grid.columns, start, box) & ((1 << min(end - start, BOX_LANES)) - 1)
        if len(grid.layers):
            bits &= layer_bits(grid.layers, start, grid.traits[i, LAYER], grid.traits[i, MASK])
        found += list_hits(pairs, min(found, pairs.shape[1] - BOX_LANES), i, start, bits)
        start += BOX_LANES
        if start >= end:
            return found


@subroutine
def _name_members(grid: _Grid, pairs: Pairs, start: int, end: int) -> None:
    for index in range(start, end):
        pairs[1, unsigned(index)] = grid.members[pairs[1, unsigned(index)]]


@inlined
def _start_of(grid: _Grid, key: int) -> int:
    return signed(grid.starts[unsigned(key)])


@inlined
def _test_row(grid: _Grid, key: int, i: int, box: AlignedBox, pairs: Pairs, found: int) -> int:
    """Three cells, from this key on."""
    return _test_run(grid, _start_of(grid, key), _start_of(grid, key + 3), i, box, pairs, found)


@subroutine
def _sort_into(grid: _Grid, cells: _Cells, boxes: Floats, group: Members, keys: Members) -> None:
    """Leaves each member's key in `keys`, by its row."""
    (columns, members, starts, layers, traits), table, size = grid, cells.mask + 1, len(group)
    for first in range(0, size, LANES):
        rows = looked_up(group, rows_from(first, size))
        x, y, z = vectors_at(boxes, rows, 0)
        x, y, z = _floored(x, cells.per_metre), _floored(y, cells.per_metre), _floored(z, cells.per_metre)
        for k in range(LANES):
            keys[unsigned(rows[k])] = _key(cells, int(lane(x, k)), int(lane(y, k)), int(lane(z, k)))
    for index in range(size):  # a loop of its own: it would stall behind the long sum for a key
        starts[keys[group[unsigned(index)]]] += 1
    total = 0
    for cell in range(table):
        total += starts[cell]
        starts[cell] = total
    for index in range(size):
        i = group[index]
        key = keys[i]
        starts[key] = slot = starts[key] - np.uint32(1)
        members[slot] = i
    for cell in range(3):
        starts[table + cell] = starts[cell] + size
    for slot in range(starts[2]):
        members[size + slot] = members[slot]
    for slot in range(starts[table + 2]):
        put_column(columns, slot, rounded(boxes, members[slot]))
    for slot in range(starts[table + 2] if len(layers) else 0):
        layers[0, slot], layers[1, slot] = traits[members[slot], LAYER], traits[members[slot], MASK]


@subroutine
def _pairs_within(grid: _Grid, cells: _Cells, size: int, keys: Members, pairs: Pairs, found: int) -> int:
    """Each box looks at half of its neighbours; the other half look at it."""
    y, z = cells.stride_y, cells.stride_z
    for slot in range(size):
        i, box = grid.members[slot], column_at(grid.columns, slot)
        key = keys[i]
        if found > MOST_PAIRS:
            break
        found = _test_run(grid, slot + 1, _start_of(grid, key + 2), i, box, pairs, found)
        found = _test_row(grid, (key + z - 1) & cells.mask, i, box, pairs, found)
        if cells.lowest_layer < cells.highest_layer:
            for row in range(-1, 2):
                found = _test_row(grid, (key + y + row * z - 1) & cells.mask, i, box, pairs, found)
    return found


@subroutine
def _pairs_with_smaller(
    grid: _Grid, cells: _Cells, boxes: Floats, smaller: Members, pairs: Pairs, found: int
) -> int:
    for index in range(len(smaller)):
        i = smaller[index]
        box, (x, y, z) = rounded(boxes, i), _cell_of(cells, boxes, i)
        for row_y in range(max(y - 1, cells.lowest_layer), min(y + 1, cells.highest_layer) + 1):
            for row_z in range(z - 1, z + 2):
                found = _test_row(grid, _key(cells, x - 1, row_y, row_z), i, box, pairs, found)
    return found


@subroutine
def _take_largest(boxes: Floats, waiting: Members) -> tuple[int, _Cells]:
    """Moves the group of largest boxes to the end. Gives how many are left before it, and its cells."""
    smallest, largest, bottom, top, left = math.inf, 0.0, math.inf, -math.inf, 0
    least, most = (as_lanes(math.inf), as_lanes(math.inf)), (as_lanes(0.0), as_lanes(-math.inf))
    for first in range(0, len(waiting), LANES):
        low, high = two_vectors_at(boxes, looked_up(waiting, rows_from(first, len(waiting))))
        size = _longest(subtract(high, low))
        least = lesser(size, least[0]), lesser(low[1], least[1])
        most = greater(size, most[0]), greater(low[1], most[1])
    for k in range(LANES):
        smallest, bottom = lesser(lane(least[0], k), smallest), lesser(lane(least[1], k), bottom)
        largest, top = greater(lane(most[0], k), largest), greater(lane(most[1], k), top)
    for index in range(len(waiting) if smallest < _GROUP_SPREAD * largest else 0):
        i = waiting[index]
        if _longest(subtract(vector_at(boxes, i, 3), vector_at(boxes, i, 0))) < _GROUP_SPREAD * largest:
            waiting[index], waiting[left] = waiting[left], i
            left += 1
    scale, table = (1 - 1e-6) / largest, _SMALLEST_TABLE
    while table < 2 * (len(waiting) - left):
        table *= 2
    strides = int(table * _STRIDE_Y) | 1, int(table * _STRIDE_Z) | 1
    return left, _Cells(scale, strides[0], strides[1], table - 1, _cell(bottom, scale), _cell(top, scale))


@kernel(KernelGroup.COLLIDE, allocates=True)
def overlapping_pairs(boxes: Floats2, traits: Ints2) -> Ints2:
    """Each pair of (N, 6) low and high corners that overlap or touch, as rows i < j in rising order.

    Those that their layers keep apart are left out before they take any room.
    """
    waiting, keys = np.empty(len(boxes), np.uint32), np.empty(len(boxes), np.uint32)
    room, shared = 4 * len(boxes) + 64, -1
    for i in range(len(boxes)):
        shared &= traits[i, LAYER] & traits[i, MASK]
    while True:
        pairs = np.empty((2, room + BOX_LANES), np.uint32)
        for i in range(len(boxes)):
            waiting[i] = i
        found, count = 0, len(boxes)
        while count > 1:
            left, cells = _take_largest(boxes, waiting[:count])
            slots = 2 * (count - left) + BOX_LANES
            columns, members = np.empty((6, slots), np.float32), np.empty(slots, np.uint32)
            layers = np.empty((0 if shared else 2, slots), np.int64)
            grid = _Grid(columns, members, np.zeros(cells.mask + 4, np.uint32), layers, traits)
            _sort_into(grid, cells, boxes, waiting[left:count], keys)
            before, found = found, _pairs_within(grid, cells, count - left, keys, pairs, found)
            found = _pairs_with_smaller(grid, cells, boxes, waiting[:left], pairs, found)
            _name_members(grid, pairs, before, min(found, room))
            count = left
        if found > MOST_PAIRS:
            raise GabaritesError(_TOO_MANY)
        if found < room:
            return _sorted(pairs, found, len(boxes))
        room = found + 1  # all were counted, though not all were written


@kernel(KernelGroup.COLLIDE, allocates=True)
def _sorted(pairs: Pairs, count: int, subjects: int) -> Ints2:
    """A counting sort on each subject of a pair."""
    ordered, by_second = np.empty((count, 2), np.int64), np.empty((count, 2), np.uint32)
    ends = np.zeros((subjects, 2), np.uint32)
    for k in range(count):
        ends[min(pairs[0, k], pairs[1, k]), 0] += 1
        ends[max(pairs[0, k], pairs[1, k]), 1] += 1
    firsts = seconds = 0
    for i in range(subjects):
        firsts, seconds = firsts + ends[i, 0], seconds + ends[i, 1]
        ends[i, 0], ends[i, 1] = firsts, seconds
    # Each run fills from its end: the first pass leaves j falling, and the second turns that round.
    for k in range(count):
        i, j = min(pairs[0, k], pairs[1, k]), max(pairs[0, k], pairs[1, k])
        slot = unsigned(count - ends[j, 1])
        by_second[slot, 0], by_second[slot, 1] = i, j
        ends[j, 1] -= 1
    for row in range(count):
        i, j = by_second[row, 0], by_second[row, 1]
        slot = unsigned(ends[i, 0] - 1)
        ordered[slot, 0], ordered[slot, 1], ends[i, 0] = i, j, slot
    return ordered
