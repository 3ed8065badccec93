"""Tests one box against eight at once. LLVM will not vectorise a loop as short as a run of cells."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 8

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_LANE_ZERO = ir.Constant(ir.VectorType(ir.IntType(32), LANES), [0] * LANES)


@intrinsic
def overlap_bits(_: Any, columns: Any, first: Any, box: Any) -> Any:
    """Bit k says whether `box` overlaps column `first + k` of (6, N) float32 low and high corners."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        width, overlaps = builder.extract_value(array.shape, 1), None
        for row in range(6):
            offset = builder.add(builder.mul(width, width.type(row)), arguments[1])
            theirs = builder.load(
                builder.bitcast(builder.gep(array.data, [offset]), _FLOATS.as_pointer()), align=4
            )
            ours = builder.insert_element(
                _FLOATS(None), builder.extract_value(arguments[2], (row + 3) % 6), ir.IntType(32)(0)
            )
            holds = builder.fcmp_ordered(
                "<=" if row < 3 else ">=", theirs, builder.shuffle_vector(ours, ours, _LANE_ZERO)
            )
            overlaps = holds if overlaps is None else builder.and_(overlaps, holds)
        return builder.zext(builder.bitcast(overlaps, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(columns, types.int64, box), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate
