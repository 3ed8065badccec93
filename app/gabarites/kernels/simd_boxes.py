"""Tests one axis-aligned box (AABB) against eight at once, in single precision.

The hits are listed with no branch, since none could be predicted.
"""

from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gabarites.kernels.bounds import check_cells
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.simd import repeated
from gabarites.kernels.types import Floats, Singles

BOX_LANES = 8

BoxColumns = Annotated[Singles, 2]  # (6, N) low and high corners, with BOX_LANES columns to spare
AlignedBox = tuple[np.float32, ...]  # the low corner, then the high corner

_FLOATS = ir.VectorType(ir.FloatType(), BOX_LANES)
_BYTES = ir.VectorType(ir.IntType(8), BOX_LANES)
_INDICES = ir.VectorType(ir.IntType(32), BOX_LANES)
_WORDS = ir.VectorType(ir.IntType(64), BOX_LANES)
# For each pattern of eight bits, the numbers of the lanes, with those that are set first.
_SET_LANES = np.argsort(~np.arange(2**BOX_LANES)[:, None] >> np.arange(BOX_LANES) & 1, kind="stable")


@inlined
def rounded(boxes: Floats, i: int) -> AlignedBox:
    """Return a row of boxes in single precision. Rounding keeps order, so it never loses an overlap."""
    return (
        np.float32(boxes[i, 0]),
        np.float32(boxes[i, 1]),
        np.float32(boxes[i, 2]),
        np.float32(boxes[i, 3]),
        np.float32(boxes[i, 4]),
        np.float32(boxes[i, 5]),
    )


@inlined
def column_at(columns: BoxColumns, k: int) -> AlignedBox:
    """Return the box in column k."""
    return columns[0, k], columns[1, k], columns[2, k], columns[3, k], columns[4, k], columns[5, k]


@inlined
def put_column(columns: BoxColumns, k: int, box: AlignedBox) -> None:
    """Write a box to column k."""
    columns[0, k], columns[1, k], columns[2, k], columns[3, k], columns[4, k], columns[5, k] = box


@subroutine
def fill_columns(columns: BoxColumns, boxes: Floats) -> None:
    """Write rows of boxes as columns. The spare columns at the end are made to overlap nothing."""
    for k in range(len(boxes)):
        put_column(columns, k, rounded(boxes, k))
    for k in range(len(boxes), columns.shape[1]):
        columns[0, k] = np.nan


def _lanes_at(context: Any, builder: Any, table: Any, row: int, column: Any, kind: Any) -> Any:
    """Emit a pointer to eight cells of a row, from this column on."""
    width = builder.extract_value(table.shape, 1)
    check_cells(context, builder, table, width.type(row), column, BOX_LANES)
    offset = builder.add(builder.mul(width, width.type(row)), column)
    return builder.bitcast(builder.gep(table.data, [offset]), kind.as_pointer())


def _as_bits(builder: Any, bools: Any) -> Any:
    """Emit eight boolean lanes as an integer whose bit k is lane k."""
    return builder.zext(builder.bitcast(bools, ir.IntType(BOX_LANES)), ir.IntType(64))


@intrinsic
def overlap_bits(typing: Any, columns: Any, first: Any, box: Any) -> Any:
    """Return eight bits, of which bit k says whether `box` overlaps the box in column `first + k`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, first, box = values
        table = context.make_array(signature.args[0])(context, builder, array)
        overlaps = None
        for row in range(6):
            # Their low corner is held against our high one, and their high corner against our low one.
            theirs = builder.load(_lanes_at(context, builder, table, row, first, _FLOATS), align=4)
            ours = repeated(builder, builder.extract_value(box, (row + 3) % 6), BOX_LANES)
            holds = builder.fcmp_ordered("<=" if row < 3 else ">=", theirs, ours)
            overlaps = holds if overlaps is None else builder.and_(overlaps, holds)
        return _as_bits(builder, overlaps)

    return types.int64(columns, types.int64, box), generate


@intrinsic
def list_hits(typing: Any, hits: Any, at: Any, owner: Any, first: Any, bits: Any) -> Any:
    """Write the pair (`owner`, `first + k`) for each bit k that is set, and return how many there are.

    `hits` is a uint32 table with a column for each pair. Eight columns from `at` on are overwritten, however
    few bits are set.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, at, owner, first, bits = values
        table = context.make_array(signature.args[0])(context, builder, array)
        patterns = context.insert_const_bytes(builder.module, _SET_LANES.astype(np.uint8).tobytes(), "lanes")
        pattern = builder.gep(builder.bitcast(patterns, _BYTES.as_pointer()), [bits])
        set_lanes = builder.zext(builder.load(pattern, align=1), _INDICES)
        owners = repeated(builder, owner, BOX_LANES)
        others = builder.add(repeated(builder, first, BOX_LANES), set_lanes)
        builder.store(owners, _lanes_at(context, builder, table, 0, at, _INDICES), align=4)
        builder.store(others, _lanes_at(context, builder, table, 1, at, _INDICES), align=4)
        return builder.ctpop(bits)

    return types.int64(hits, types.int64, types.uint32, types.uint32, types.int64), generate


@intrinsic
def layer_bits(typing: Any, layers: Any, first: Any, layer: Any, mask: Any) -> Any:
    """Return eight bits, of which bit k says whether column `first + k` may meet this layer and mask.

    `layers` is an int64 table whose first row holds layers, and whose second holds masks.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, first, layer, mask = values
        table = context.make_array(signature.args[0])(context, builder, array)

        def shares_a_bit(row: int, ours: Any) -> Any:
            theirs = builder.load(_lanes_at(context, builder, table, row, first, _WORDS), align=8)
            shared = builder.and_(theirs, repeated(builder, ours, BOX_LANES))
            return builder.icmp_unsigned("!=", shared, _WORDS(None))

        return _as_bits(builder, builder.and_(shares_a_bit(1, layer), shares_a_bit(0, mask)))

    return types.int64(layers, types.int64, types.int64, types.int64), generate
