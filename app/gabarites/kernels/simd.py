"""Four floats that compiled code treats as one, so that the vector arithmetic serves four rows at a time.

LLVM will not vectorise a loop over rows that are picked by index.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 4
FourRows = tuple[int, int, int, int]

# A product and a sum may be rounded as one, so a lane can differ from a float in its last bit.
_MAY_FUSE = ("contract",)
_INDEX = ir.IntType(32)
_DOUBLES, _TWO_DOUBLES = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(ir.DoubleType(), 2)


class _Lanes(types.Type):
    def __init__(self, name: str, element: Any) -> None:
        super().__init__(name)
        self.element = element


_FLOATS, _TRUTHS = _Lanes("float lanes", ir.DoubleType()), _Lanes("bool lanes", ir.IntType(1))
register_model(_Lanes)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(kind.element, LANES))
)


def _shuffled(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(order))(order))


def repeated(builder: Any, value: Any, count: int) -> Any:
    alone = builder.insert_element(ir.VectorType(value.type, count)(None), value, _INDEX(0))
    return _shuffled(builder, alone, alone, [0] * count)


def _as(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    if isinstance(given, types.UniTuple):
        lanes = _DOUBLES(None)
        for k, number in enumerate(cgutils.unpack_tuple(builder, value)):
            lanes = builder.insert_element(
                lanes, context.cast(builder, number, given.dtype, types.float64), _INDEX(k)
            )
        return lanes
    if wanted == _FLOATS and given != _FLOATS:
        return repeated(builder, context.cast(builder, value, given, types.float64), LANES)
    return context.cast(builder, value, given, wanted)


def _define_binary(function: Any, operands: _Lanes, result: _Lanes, emit: Callable[..., Any]) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(
            builder, *(_as(context, builder, *each, operands) for each in zip(values, signature.args))
        )

    type_callable(function)(lambda _: lambda a, b: result if operands in (a, b) else None)
    for kinds in (operands, operands), (operands, types.Number), (types.Number, operands):
        lower_builtin(function, *kinds)(lower)


def _define_unary(function: Any, llvm_name: str) -> None:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kind, name = ir.FunctionType(_DOUBLES, [_DOUBLES]), f"llvm.{llvm_name}.v{LANES}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    type_callable(function)(lambda _: lambda a: a if a == _FLOATS else None)
    lower_builtin(function, _FLOATS)(lower)


def _comparing(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


_define_binary(operator.add, _FLOATS, _FLOATS, partial(ir.IRBuilder.fadd, flags=_MAY_FUSE))
_define_binary(operator.sub, _FLOATS, _FLOATS, partial(ir.IRBuilder.fsub, flags=_MAY_FUSE))
_define_binary(operator.mul, _FLOATS, _FLOATS, partial(ir.IRBuilder.fmul, flags=_MAY_FUSE))
_define_binary(operator.truediv, _FLOATS, _FLOATS, ir.IRBuilder.fdiv)
_define_binary(operator.lt, _FLOATS, _TRUTHS, _comparing("<"))
_define_binary(operator.le, _FLOATS, _TRUTHS, _comparing("<="))
_define_binary(operator.gt, _FLOATS, _TRUTHS, _comparing(">"))
_define_binary(operator.ge, _FLOATS, _TRUTHS, _comparing(">="))
_define_binary(operator.or_, _TRUTHS, _TRUTHS, ir.IRBuilder.or_)
_define_binary(operator.and_, _TRUTHS, _TRUTHS, ir.IRBuilder.and_)
_define_unary(math.sqrt, "sqrt")
_define_unary(abs, "fabs")
_define_unary(math.floor, "floor")


@intrinsic
def choose(typing: Any, condition: Any, a: Any, b: Any) -> Any:
    """`a if condition else b`, for numbers or lane by lane."""
    result = _FLOATS if condition == _TRUTHS else typing.unify_types(a, b)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = (_as(context, builder, *each, result) for each in zip(values[1:], signature.args[1:]))
        return builder.select(values[0], *options)

    return result(condition, a, b), generate


@intrinsic
def as_lanes(_: Any, numbers: Any) -> Any:
    """Of four numbers, or of one for all."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as(context, builder, values[0], signature.args[0], _FLOATS)

    return _FLOATS(numbers), generate


@intrinsic
def bits_of(_: Any, truths: Any) -> Any:
    """Bit k is lane k."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_TRUTHS), generate


def _pointers(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """To a column of each row, for the arguments (table, rows, column)."""
    kind, rows = signature.args[0], cgutils.unpack_tuple(builder, values[1])
    table = context.make_array(kind)(context, builder, values[0])
    return [cgutils.get_item_pointer(context, builder, kind, table, [row, values[2]]) for row in rows]


@intrinsic
def two_columns(_: Any, table: Any, rows: Any, column: Any) -> Any:
    """Lanes of this column of a float64 table, and of the next. Two cost no more to turn than one."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = _pointers(context, builder, signature, values)
        twos = [builder.load(builder.bitcast(at, _TWO_DOUBLES.as_pointer()), align=8) for at in pointers]
        even, odd = (_shuffled(builder, twos[k], twos[k + 2], [0, 1, 2, 3]) for k in (0, 1))
        columns = [_shuffled(builder, even, odd, order) for order in ([0, 4, 2, 6], [1, 5, 3, 7])]
        return context.make_tuple(builder, signature.return_type, columns)

    if table.dtype != types.float64 or table.layout != "C":
        return None
    return types.UniTuple(_FLOATS, 2)(table, rows, types.int64), generate


@intrinsic
def put_two_columns(_: Any, table: Any, rows: Any, column: Any, first: Any, second: Any) -> Any:
    """Where a row is named twice, the later lane stays."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for lane, at in enumerate(_pointers(context, builder, signature, values)):
            two = _shuffled(builder, values[3], values[4], [lane, LANES + lane])
            builder.store(two, builder.bitcast(at, _TWO_DOUBLES.as_pointer()), align=8)

    if table.dtype != types.float64 or table.layout != "C":
        return None
    return types.none(table, rows, types.int64, _FLOATS, _FLOATS), generate


@intrinsic
def prefetch(_: Any, table: Any, rows: Any, column: Any) -> Any:
    """Starts bringing a column of each row into the cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for at in _pointers(context, builder, signature, values):
            builder.call(function, [builder.bitcast(at, cgutils.voidptr_t), _INDEX(0), _INDEX(3), _INDEX(1)])

    return types.none(table, rows, types.int64), generate


@intrinsic
def lane(_: Any, lanes: Any, index: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float64(_FLOATS, types.int64), generate
