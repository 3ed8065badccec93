"""Tests one box against eight at once, and lists the hits with no branch, since none could be predicted."""

from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.simd import repeated
from gabarites.kernels.types import Floats, Singles

BOX_LANES = 8

BoxColumns = Annotated[Singles, 2]  # (6, N) low and high corners, with BOX_LANES columns to spare
AlignedBox = tuple[np.float32, ...]

_FLOATS, _ROWS = ir.VectorType(ir.FloatType(), BOX_LANES), ir.VectorType(ir.IntType(32), BOX_LANES)
_WORDS = ir.VectorType(ir.IntType(64), BOX_LANES)
# For each pattern of bits, the lanes that are set come first.
_SET_LANES = np.argsort(~np.arange(2**BOX_LANES)[:, None] >> np.arange(BOX_LANES) & 1, kind="stable")


@inlined
def rounded(boxes: Floats, i: int) -> AlignedBox:
    """Rounding keeps order, so it can add an overlap but never lose one."""
    x, y, z = np.float32(boxes[i, 0]), np.float32(boxes[i, 1]), np.float32(boxes[i, 2])
    return x, y, z, np.float32(boxes[i, 3]), np.float32(boxes[i, 4]), np.float32(boxes[i, 5])


@inlined
def column_at(columns: BoxColumns, k: int) -> AlignedBox:
    return columns[0, k], columns[1, k], columns[2, k], columns[3, k], columns[4, k], columns[5, k]


@inlined
def put_column(columns: BoxColumns, k: int, box: AlignedBox) -> None:
    columns[0, k], columns[1, k], columns[2, k], columns[3, k], columns[4, k], columns[5, k] = box


@subroutine
def fill_columns(columns: BoxColumns, boxes: Floats) -> None:
    """The spare columns at the end overlap nothing."""
    for k in range(len(boxes)):
        put_column(columns, k, rounded(boxes, k))
    for k in range(len(boxes), columns.shape[1]):
        columns[0, k] = np.nan


def _lanes_at(builder: Any, table: Any, row: int, column: Any, kind: Any) -> Any:
    width = builder.extract_value(table.shape, 1)
    offset = builder.add(builder.mul(width, width.type(row)), column)
    return builder.bitcast(builder.gep(table.data, [offset]), kind.as_pointer())


@intrinsic
def overlap_bits(_: Any, columns: Any, first: Any, box: Any) -> Any:
    """Bit k says whether `box` overlaps column `first + k`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        table, overlaps = context.make_array(signature.args[0])(context, builder, values[0]), None
        for row in range(6):
            theirs = builder.load(_lanes_at(builder, table, row, values[1], _FLOATS), align=4)
            ours = repeated(builder, builder.extract_value(values[2], (row + 3) % 6), BOX_LANES)
            holds = builder.fcmp_ordered("<=" if row < 3 else ">=", theirs, ours)
            overlaps = holds if overlaps is None else builder.and_(overlaps, holds)
        return builder.zext(builder.bitcast(overlaps, ir.IntType(BOX_LANES)), ir.IntType(64))

    return types.int64(columns, types.int64, box), generate


@intrinsic
def list_hits(_: Any, hits: Any, at: Any, owner: Any, first: Any, bits: Any) -> Any:
    """Writes `owner` over `first + k` for each bit k, and counts them. Spoils eight columns of uint32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        table = context.make_array(signature.args[0])(context, builder, values[0])
        patterns = context.insert_const_bytes(builder.module, _SET_LANES.astype(np.uint8).tobytes(), "lanes")
        patterns = builder.bitcast(patterns, ir.VectorType(ir.IntType(8), BOX_LANES).as_pointer())
        lanes = builder.zext(builder.load(builder.gep(patterns, [values[4]]), align=1), _ROWS)
        owners, firsts = (repeated(builder, value, BOX_LANES) for value in values[2:4])
        for row, found in enumerate((owners, builder.add(firsts, lanes))):
            builder.store(found, _lanes_at(builder, table, row, values[1], _ROWS), align=4)
        return builder.ctpop(values[4])

    return types.int64(hits, types.int64, types.uint32, types.uint32, types.int64), generate


@intrinsic
def layer_bits(_: Any, layers: Any, first: Any, layer: Any, mask: Any) -> Any:
    """Bit k says whether column `first + k`, a layer over a mask, may meet one with this layer and mask."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        table = context.make_array(signature.args[0])(context, builder, values[0])
        theirs = (builder.load(_lanes_at(builder, table, row, values[1], _WORDS), align=8) for row in (1, 0))
        shared = (
            builder.and_(each, repeated(builder, own, BOX_LANES)) for each, own in zip(theirs, values[2:])
        )
        meets = builder.and_(*(builder.icmp_unsigned("!=", each, _WORDS(None)) for each in shared))
        return builder.zext(builder.bitcast(meets, ir.IntType(BOX_LANES)), ir.IntType(64))

    return types.int64(layers, types.int64, types.int64, types.int64), generate
