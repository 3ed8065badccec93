"""The broad phase: finds the pairs of axis-aligned boxes that overlap, with a hashed uniform grid.

Boxes are grouped by size, and each group is counting-sorted into a grid whose cells are as large as its
largest box. A cell's key is linear in its coordinates, modulo a table that grows with the group and not with
space. So three cells along X are one run of memory, and the neighbouring runs lie at fixed offsets.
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
from gabarites.kernels.simd import (
    FIT_THE_CACHE,
    LANES,
    PREFETCH_AHEAD,
    as_lanes,
    lane,
    looked_up,
    prefetch,
    rows_from,
    two_vectors_at,
    vectors_at,
)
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
from gabarites.kernels.types import Floats, Floats2, Ints, Ints2, Vector

MOST_PAIRS = 20_000_000
_TOO_MANY = (
    f"over {MOST_PAIRS:,} pairs of subjects are near each other; spread them out, or part them by layers"
)
_LOW, _HIGH = 0, 3  # the columns of a box's corners
# A group holds the boxes down to this share of its largest.
_GROUP_SPREAD = 0.4
_SMALLEST_CELL = 1e-3  # metres
_CELL_SLACK = 1e-6  # cells are this share too large, so that rounding lets no box reach over two
# The grid is shifted by this share of a cell, so that things which rest on y = 0 do not lie in two levels.
_GRID_SHIFT = 0.37
_LAST_CELL = 1e18  # coordinates stop here, which an int64 still holds
# A step along Y or Z moves a key by this share of the table. They are powers of the plastic number, whose
# multiples spread most evenly in two dimensions.
_STRIDE_Y, _STRIDE_Z = 0.7548776662, 0.5698402910
# In a table this large, the nine runs around a cell never overlap.
_SMALLEST_TABLE = 128
_RUN = 3  # cells

Rows = NDArray[np.uint32]
Pairs = Annotated[NDArray[np.uint32], 2]  # a column for each pair


class _Cells(NamedTuple):
    """How space is divided and hashed for one group. A level is a cell's coordinate along Y."""

    per_metre: float
    stride_y: int
    stride_z: int
    key_mask: int  # one less than the table's size, which is a power of two
    lowest_level: int
    highest_level: int


class _Grid(NamedTuple):
    """The boxes of one group, in slots that are sorted by key.

    The slots of the first three keys come again after the last, so that no run has to wrap around.
    """

    boxes: BoxColumns
    rows: Rows  # the caller's row of the box in each slot
    keys: Rows  # the key of each slot
    starts: Rows  # the first slot of each key
    layers: Ints  # each slot's layer and mask; empty if layers keep no pair apart
    traits: Ints  # by the caller's row


@inlined
def _floored(coordinate: float, per_metre: float) -> float:
    """Return, in lanes, the cell coordinates of four world coordinates."""
    return math.floor(clamp(coordinate * per_metre + _GRID_SHIFT, -_LAST_CELL, _LAST_CELL))


@inlined
def _cell(coordinate: float, per_metre: float) -> int:
    """Return one cell coordinate. It goes through lanes so that it is rounded exactly as those are."""
    return int(lane(_floored(as_lanes(coordinate), per_metre), 0))


@inlined
def _key(cells: _Cells, x: int, y: int, z: int) -> int:
    """Return the hash of a cell's coordinates."""
    mask = cells.key_mask
    return (x + (y & mask) * cells.stride_y + (z & mask) * cells.stride_z) & mask


@inlined
def _longest(sides: Vector) -> float:
    return greater(greater(sides[0], sides[1]), greater(sides[2], _SMALLEST_CELL))


@inlined
def _test_slots(grid: _Grid, start: int, end: int, i: int, box: AlignedBox, pairs: Pairs, found: int) -> int:
    """Pair row `i` with each slot of a range that its box overlaps, and return the new count of pairs.

    Pairs that there is no room for are counted but not kept.
    """
    while True:
        in_range = (1 << min(end - start, BOX_LANES)) - 1
        bits = overlap_bits(grid.boxes, start, box) & in_range
        if len(grid.layers):
            bits &= layer_bits(grid.layers, start, grid.traits[i, LAYER], grid.traits[i, MASK])
        found += list_hits(pairs, min(found, pairs.shape[1] - BOX_LANES), i, start, bits)
        start += BOX_LANES
        if start >= end:
            return found


@subroutine
def _slots_to_rows(grid: _Grid, pairs: Pairs, start: int, end: int) -> None:
    """Replace the slot, which is the second of each of a range of pairs, with its row."""
    for index in range(start, end):
        pairs[1, unsigned(index)] = grid.rows[pairs[1, unsigned(index)]]


@inlined
def _first_slot(grid: _Grid, key: int) -> int:
    return signed(grid.starts[unsigned(key)])


@inlined
def _test_run(grid: _Grid, key: int, i: int, box: AlignedBox, pairs: Pairs, found: int) -> int:
    """Do `_test_slots` for the three cells from this key on."""
    return _test_slots(grid, _first_slot(grid, key), _first_slot(grid, key + _RUN), i, box, pairs, found)


@inlined
def _find_keys(cells: _Cells, boxes: Floats, group: Rows, keys: Rows) -> None:
    """Write to `keys`, by row, the key of the cell that holds each box's low corner."""
    for first in range(0, len(group), LANES):
        rows = looked_up(group, rows_from(first, len(group)))
        low = vectors_at(boxes, rows, _LOW)
        x = _floored(low[0], cells.per_metre)
        y = _floored(low[1], cells.per_metre)
        z = _floored(low[2], cells.per_metre)
        for k in range(LANES):
            keys[unsigned(rows[k])] = _key(cells, int(lane(x, k)), int(lane(y, k)), int(lane(z, k)))


@subroutine
def _fill_grid(grid: _Grid, cells: _Cells, boxes: Floats, group: Rows, keys: Rows) -> None:
    """Counting-sort a group into an empty grid, and write each box's key to `keys`."""
    starts = grid.starts
    table_size = cells.key_mask + 1
    size = len(group)
    _find_keys(cells, boxes, group, keys)
    for index in range(size):  # in the loop that finds the keys, this would stall behind each
        starts[keys[group[unsigned(index)]]] += 1
    total = 0
    for key in range(table_size):
        total += starts[key]
        starts[key] = total
    for index in range(size):  # each key's slots fill from their end
        i = group[index]
        slot = starts[keys[i]] - np.uint32(1)
        starts[keys[i]] = slot
        grid.rows[slot] = i
        grid.keys[slot] = keys[i]

    for key in range(_RUN):
        starts[table_size + key] = starts[key] + size
    for slot in range(starts[_RUN - 1]):
        grid.rows[size + slot] = grid.rows[slot]

    slot_count = starts[table_size + _RUN - 1]
    for slot in range(slot_count):
        if size > FIT_THE_CACHE and slot % LANES == 0 and slot + PREFETCH_AHEAD < slot_count:
            coming = looked_up(grid.rows, rows_from(slot + PREFETCH_AHEAD, slot_count))
            prefetch(boxes, coming, _LOW)
            prefetch(boxes, coming, _HIGH + 2)  # a row may straddle two cache lines
        put_column(grid.boxes, slot, rounded(boxes, grid.rows[slot]))
    if len(grid.layers):
        for slot in range(slot_count):
            grid.layers[0, slot] = grid.traits[grid.rows[slot], LAYER]
            grid.layers[1, slot] = grid.traits[grid.rows[slot], MASK]


@subroutine
def _pairs_within(grid: _Grid, cells: _Cells, size: int, pairs: Pairs, found: int) -> int:
    """List the overlaps inside a group, and return the new count of pairs.

    Each box looks at half of the cells around it, since the boxes in the other half look at it.
    """
    y, z = cells.stride_y, cells.stride_z
    for slot in range(size):
        i = grid.rows[slot]
        box = column_at(grid.boxes, slot)
        key = grid.keys[slot]
        if found > MOST_PAIRS:
            break
        found = _test_slots(grid, slot + 1, _first_slot(grid, key + 2), i, box, pairs, found)
        found = _test_run(grid, (key + z - 1) & cells.key_mask, i, box, pairs, found)
        if cells.lowest_level < cells.highest_level:
            for step in range(-1, 2):
                found = _test_run(grid, (key + y + step * z - 1) & cells.key_mask, i, box, pairs, found)
    return found


@subroutine
def _pairs_with_smaller(
    grid: _Grid, cells: _Cells, boxes: Floats, smaller: Rows, pairs: Pairs, found: int
) -> int:
    """List the overlaps between a group and all the smaller boxes, and return the new count of pairs."""
    for index in range(len(smaller)):
        i = smaller[index]
        box = rounded(boxes, i)
        low = vector_at(boxes, i, _LOW)
        x = _cell(low[0], cells.per_metre)
        y = _cell(low[1], cells.per_metre)
        z = _cell(low[2], cells.per_metre)
        for level in range(max(y - 1, cells.lowest_level), min(y + 1, cells.highest_level) + 1):
            for depth in range(z - 1, z + 2):
                found = _test_run(grid, _key(cells, x - 1, level, depth), i, box, pairs, found)
    return found


@inlined
def _least_lane(lanes: float) -> float:
    return lesser(lesser(lane(lanes, 0), lane(lanes, 1)), lesser(lane(lanes, 2), lane(lanes, 3)))


@inlined
def _greatest_lane(lanes: float) -> float:
    return greater(greater(lane(lanes, 0), lane(lanes, 1)), greater(lane(lanes, 2), lane(lanes, 3)))


@subroutine
def _take_largest(boxes: Floats, waiting: Rows) -> tuple[int, _Cells]:
    """Move the group of the largest boxes to the end. Return how many are left before it, and its cells."""
    least_sizes = least_heights = as_lanes(math.inf)
    greatest_sizes = greatest_heights = as_lanes(-math.inf)
    for first in range(0, len(waiting), LANES):
        low, high = two_vectors_at(boxes, looked_up(waiting, rows_from(first, len(waiting))))
        sizes = _longest(subtract(high, low))
        least_sizes = lesser(sizes, least_sizes)
        greatest_sizes = greater(sizes, greatest_sizes)
        least_heights = lesser(low[1], least_heights)
        greatest_heights = greater(low[1], greatest_heights)
    largest = _greatest_lane(greatest_sizes)

    left = 0
    if _least_lane(least_sizes) < _GROUP_SPREAD * largest:
        for index in range(len(waiting)):
            i = waiting[index]
            size = _longest(subtract(vector_at(boxes, i, _HIGH), vector_at(boxes, i, _LOW)))
            if size < _GROUP_SPREAD * largest:
                waiting[index], waiting[left] = waiting[left], i
                left += 1

    table_size = _SMALLEST_TABLE
    while table_size < 2 * (len(waiting) - left):
        table_size *= 2
    per_metre = (1 - _CELL_SLACK) / largest
    cells = _Cells(
        per_metre,
        int(table_size * _STRIDE_Y) | 1,  # an odd stride reaches every key
        int(table_size * _STRIDE_Z) | 1,
        table_size - 1,
        _cell(_least_lane(least_heights), per_metre),
        _cell(_greatest_lane(greatest_heights), per_metre),
    )
    return left, cells


@subroutine
def _any_may_meet(traits: Ints, rows: Rows) -> bool:
    """Return whether any of these rows is on a layer that any of their masks has."""
    layers = 0
    masks = 0
    for index in range(len(rows)):
        layers |= traits[rows[index], LAYER]
        masks |= traits[rows[index], MASK]
    return (layers & masks) != 0


@kernel(KernelGroup.COLLIDE, allocates=True)
def overlapping_pairs(boxes: Floats2, traits: Ints2) -> Ints2:
    """Return the pairs of boxes that overlap or touch, as rows i < j in rising order.

    `boxes` holds (N, 6) low and high corners. Pairs that their layers keep apart take no room.
    """
    waiting = np.empty(len(boxes), np.uint32)
    keys = np.empty(len(boxes), np.uint32)
    shared_layers = -1
    for i in range(len(boxes)):
        shared_layers &= traits[i, LAYER] & traits[i, MASK]
    room = 4 * len(boxes) + 64  # enough for all but a dense crowd, which takes a second pass
    while True:
        pairs = np.empty((2, room + BOX_LANES), np.uint32)
        for i in range(len(boxes)):
            waiting[i] = i
        found = 0
        count = len(boxes)
        while count > 1 and (shared_layers or _any_may_meet(traits, waiting[:count])):
            left, cells = _take_largest(boxes, waiting[:count])
            slots = 2 * (count - left) + BOX_LANES
            grid = _Grid(
                np.empty((6, slots), np.float32),
                np.empty(slots, np.uint32),
                np.empty(slots, np.uint32),
                np.zeros(cells.key_mask + 1 + _RUN, np.uint32),
                np.empty((0 if shared_layers else 2, slots), np.int64),
                traits,
            )
            _fill_grid(grid, cells, boxes, waiting[left:count], keys)
            before = found
            found = _pairs_within(grid, cells, count - left, pairs, found)
            found = _pairs_with_smaller(grid, cells, boxes, waiting[:left], pairs, found)
            _slots_to_rows(grid, pairs, before, min(found, room))
            count = left
        if found > MOST_PAIRS:
            raise GabaritesError(_TOO_MANY)
        if found < room:
            return _sorted(pairs, found, len(boxes))
        room = found + 1


@inlined
def _ordered_pair(pairs: Pairs, k: int) -> tuple[int, int]:
    return min(pairs[0, k], pairs[1, k]), max(pairs[0, k], pairs[1, k])


@kernel(KernelGroup.COLLIDE, allocates=True)
def _sorted(pairs: Pairs, count: int, subjects: int) -> Ints2:
    """Return the pairs as rows i < j in rising order, by a counting sort on j and then one on i."""
    ordered = np.empty((count, 2), np.int64)
    by_second = np.empty((count, 2), np.uint32)
    # For each subject: where the pairs end that have it as i, and as j.
    ends = np.zeros((subjects, 2), np.uint32)
    for k in range(count):
        i, j = _ordered_pair(pairs, k)
        ends[i, 0] += 1
        ends[j, 1] += 1
    firsts = seconds = 0
    for subject in range(subjects):
        firsts += ends[subject, 0]
        seconds += ends[subject, 1]
        ends[subject, 0], ends[subject, 1] = firsts, seconds
    # The first pass leaves j falling. The second fills each run from its end, which turns that around.
    for k in range(count):
        i, j = _ordered_pair(pairs, k)
        slot = unsigned(count - ends[j, 1])
        by_second[slot, 0], by_second[slot, 1] = i, j
        ends[j, 1] -= 1
    for row in range(count):
        i, j = by_second[row, 0], by_second[row, 1]
        slot = unsigned(ends[i, 0] - 1)
        ordered[slot, 0], ordered[slot, 1] = i, j
        ends[i, 0] = slot
    return ordered
