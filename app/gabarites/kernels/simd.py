"""SIMD lanes: several floats that compiled code treats as one, so that a formula serves many rows at a time.

LLVM will not vectorise a loop over rows that are picked by index, so the hot loops do it by hand. Lanes hold
four doubles, and *wide* lanes sixteen singles. The arithmetic operators, comparisons, `abs`, `math.sqrt` and
`math.floor` work lane by lane. Lanes are annotated as `float`, or as `bool` if they come of a comparison.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from gabarites.kernels.bounds import check_cells
from gabarites.kernels.compiling import inlined, signed, unsigned
from gabarites.kernels.types import Floats, Ints, Quaternion, Singles, Vector

LANES = 4
WIDE_LANES = 16
WideTable = Annotated[Singles, 2]  # each row is wide lanes
FourRows = tuple[int, int, int, int]
FIT_THE_CACHE = 4096  # rows; those of a longer table are worth a `prefetch`
PREFETCH_AHEAD = 32  # rows

# A product and a sum may be rounded as one, so a lane can differ from a float in its last bit.
_MAY_FUSE = ("contract",)
_INDEX = ir.IntType(32)
_CACHE_LINE = 64  # bytes
_TWO_DOUBLES = ir.VectorType(ir.DoubleType(), 2)
# The arguments of llvm.prefetch after the address: for reading, into every level of the cache, as data.
_PREFETCH_HINTS = (_INDEX(0), _INDEX(3), _INDEX(1))


class _Lanes(types.Type):
    """The numba type of several numbers, or several booleans, in one register."""

    def __init__(self, number: Any, element: Any, count: int) -> None:
        super().__init__(f"{count} lanes of {number}")
        self.number = number
        self.vector = ir.VectorType(element, count)


_FLOATS = _Lanes(types.float64, ir.DoubleType(), LANES)
_WIDE_FLOATS = _Lanes(types.float32, ir.FloatType(), WIDE_LANES)
_BOOLS_OF = {
    each: _Lanes(types.boolean, ir.IntType(1), each.vector.count) for each in (_FLOATS, _WIDE_FLOATS)
}
_FLOATS_OF = {bools: floats for floats, bools in _BOOLS_OF.items()}
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _shuffled(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    """Emit a vector of the chosen lanes of two others, whose lanes are numbered on from the first's."""
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(order))(order))


def repeated(builder: Any, value: Any, count: int) -> Any:
    """Emit a vector with this value in each of `count` lanes."""
    alone = builder.insert_element(ir.VectorType(value.type, count)(None), value, _INDEX(0))
    return _shuffled(builder, alone, alone, [0] * count)


def _converted(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    """Emit a value as another type. Four numbers become lanes, and one number fills all the lanes."""
    if isinstance(given, types.UniTuple):
        lanes = wanted.vector(None)
        for k, number in enumerate(cgutils.unpack_tuple(builder, value)):
            double = context.cast(builder, number, given.dtype, wanted.number)
            lanes = builder.insert_element(lanes, double, _INDEX(k))
        return lanes
    if isinstance(wanted, _Lanes) and given != wanted:
        return repeated(builder, context.cast(builder, value, given, wanted.number), wanted.vector.count)
    return context.cast(builder, value, given, wanted)


def _lanes_among(kinds: Any) -> _Lanes | None:
    return next((kind for kind in kinds if isinstance(kind, _Lanes)), None)


def _define_binary(function: Any, results: dict[Any, _Lanes], emit: Callable[..., Any]) -> None:
    """Teach numba an operator between lanes, or lanes and a number, given its result for each kind."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = _lanes_among(signature.args)
        left = _converted(context, builder, values[0], signature.args[0], operands)
        right = _converted(context, builder, values[1], signature.args[1], operands)
        return emit(builder, left, right)

    type_callable(function)(lambda _: lambda a, b: results.get(_lanes_among((a, b))))
    for kinds in (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes):
        lower_builtin(function, *kinds)(lower)


def _define_unary(function: Any, results: dict[Any, _Lanes], emit: Callable[..., Any]) -> None:
    """Teach numba a function of lanes, given its result for each kind of lanes."""
    type_callable(function)(lambda _: lambda a: results.get(a))
    lower_builtin(function, _Lanes)(lambda context, builder, signature, values: emit(builder, *values))


def _calling(llvm_name: str) -> Callable[..., Any]:
    def emit(builder: Any, lanes: Any) -> Any:
        kind = lanes.type
        name = f"llvm.{llvm_name}.v{kind.count}{kind.element.intrinsic_name}"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), name)
        return builder.call(function, [lanes])

    return emit


def _comparing(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


_SAME_FLOATS = {each: each for each in _BOOLS_OF}
_SAME_BOOLS = {each: each for each in _FLOATS_OF}
_define_binary(operator.add, _SAME_FLOATS, partial(ir.IRBuilder.fadd, flags=_MAY_FUSE))
_define_binary(operator.sub, _SAME_FLOATS, partial(ir.IRBuilder.fsub, flags=_MAY_FUSE))
_define_binary(operator.mul, _SAME_FLOATS, partial(ir.IRBuilder.fmul, flags=_MAY_FUSE))
_define_binary(operator.truediv, _SAME_FLOATS, ir.IRBuilder.fdiv)
_define_binary(operator.eq, _BOOLS_OF, _comparing("=="))
_define_binary(operator.lt, _BOOLS_OF, _comparing("<"))
_define_binary(operator.le, _BOOLS_OF, _comparing("<="))
_define_binary(operator.gt, _BOOLS_OF, _comparing(">"))
_define_binary(operator.ge, _BOOLS_OF, _comparing(">="))
_define_binary(operator.or_, _SAME_BOOLS, ir.IRBuilder.or_)
_define_binary(operator.and_, _SAME_BOOLS, ir.IRBuilder.and_)
_define_unary(operator.invert, _SAME_BOOLS, ir.IRBuilder.not_)
_define_unary(math.sqrt, _SAME_FLOATS, _calling("sqrt"))
_define_unary(abs, _SAME_FLOATS, _calling("fabs"))
_define_unary(math.floor, _SAME_FLOATS, _calling("floor"))


@intrinsic
def choose(typing: Any, condition: Any, a: Any, b: Any) -> Any:
    """Return `a if condition else b` with no branch, for numbers or lane by lane."""
    result = _FLOATS_OF.get(condition) or typing.unify_types(a, b)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if_true = _converted(context, builder, values[1], signature.args[1], result)
        if_false = _converted(context, builder, values[2], signature.args[2], result)
        return builder.select(values[0], if_true, if_false)

    return result(condition, a, b), generate


def _maker_of(kind: _Lanes) -> Any:
    """Return the intrinsic that makes this kind of lanes."""

    @intrinsic
    def make(typing: Any, numbers: Any) -> Any:
        """Return lanes that hold a tuple of numbers, or one number in them all."""

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return _converted(context, builder, values[0], signature.args[0], kind)

        return kind(numbers), generate

    return make


as_lanes = _maker_of(_FLOATS)
as_wide_lanes = _maker_of(_WIDE_FLOATS)


@intrinsic
def bits_of(typing: Any, bools: Any) -> Any:
    """Return boolean lanes as an integer whose bit k is lane k."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(bools.vector.count)), ir.IntType(64))

    return types.int64(bools), generate


def wide_table(rows: int) -> WideTable:
    """Return a table of zeros, each of whose rows is one line of the processor's cache."""
    cells = np.zeros((rows + 1) * WIDE_LANES, np.float32)
    first = -cells.ctypes.data % _CACHE_LINE // cells.itemsize
    return cells[first : first + rows * WIDE_LANES].reshape(rows, WIDE_LANES)


def _wide_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Emit a pointer to a row of a wide table, for an intrinsic that starts with (table, row)."""
    table = context.make_array(signature.args[0])(context, builder, values[0])
    check_cells(context, builder, table, values[1], cgutils.intp_t(0), WIDE_LANES)
    return builder.gep(builder.bitcast(table.data, _WIDE_FLOATS.vector.as_pointer()), [values[1]])


@intrinsic
def wide_at(typing: Any, table: Any, row: Any) -> Any:
    """Return a row of a wide table, as lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_wide_pointer(context, builder, signature, values), align=4)

    return _WIDE_FLOATS(table, types.int64), generate


@intrinsic
def put_wide(typing: Any, table: Any, row: Any, lanes: Any) -> Any:
    """Write lanes to a row of a wide table."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _wide_pointer(context, builder, signature, values), align=4)

    return types.none(table, types.int64, _WIDE_FLOATS), generate


def _pointers(context: Any, builder: Any, signature: Any, values: Any, is_checked: bool = True) -> list[Any]:
    """Emit a pointer to a column of each row, for an intrinsic that starts with (table, rows, column)."""
    kind = signature.args[0]
    table = context.make_array(kind)(context, builder, values[0])
    rows = cgutils.unpack_tuple(builder, values[1])
    column = values[2]
    if is_checked:
        for row in rows:
            check_cells(context, builder, table, row, column, 2)
    return [cgutils.get_item_pointer(context, builder, kind, table, [row, column]) for row in rows]


@intrinsic
def two_columns(typing: Any, table: Any, rows: Any, column: Any) -> Any:
    """Return this column of four rows of a float64 table, and the next column, each as lanes.

    Two columns cost no more to transpose than one.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = _pointers(context, builder, signature, values)
        twos = [builder.load(builder.bitcast(at, _TWO_DOUBLES.as_pointer()), align=8) for at in pointers]
        even = _shuffled(builder, twos[0], twos[2], [0, 1, 2, 3])
        odd = _shuffled(builder, twos[1], twos[3], [0, 1, 2, 3])
        columns = [_shuffled(builder, even, odd, order) for order in ([0, 4, 2, 6], [1, 5, 3, 7])]
        return context.make_tuple(builder, signature.return_type, columns)

    if table.dtype != types.float64 or table.layout != "C":
        return None
    return types.UniTuple(_FLOATS, 2)(table, rows, types.int64), generate


@intrinsic
def put_two_columns(typing: Any, table: Any, rows: Any, column: Any, first: Any, second: Any) -> Any:
    """Write lanes to this column of four rows, and to the next. Of a repeated row, the later lane stays."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for lane, at in enumerate(_pointers(context, builder, signature, values)):
            two = _shuffled(builder, values[3], values[4], [lane, LANES + lane])
            builder.store(two, builder.bitcast(at, _TWO_DOUBLES.as_pointer()), align=8)

    if table.dtype != types.float64 or table.layout != "C":
        return None
    return types.none(table, rows, types.int64, _FLOATS, _FLOATS), generate


@intrinsic
def prefetch(typing: Any, table: Any, rows: Any, column: Any) -> Any:
    """Start bringing a column of each of four rows into the processor's cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for at in _pointers(context, builder, signature, values, is_checked=False):
            builder.call(function, [builder.bitcast(at, cgutils.voidptr_t), *_PREFETCH_HINTS])

    return types.none(table, rows, types.int64), generate


@intrinsic
def lane(typing: Any, lanes: Any, index: Any) -> Any:
    """Return the number in one lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float64(_FLOATS, types.int64), generate


@inlined
def rows_from(first: int, count: int) -> FourRows:
    """Return four rows in sequence from `first`. Past the end of `count` rows, the last is repeated."""
    return first, min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


@inlined
def packed_rows(rows: FourRows, keep: int, kept: int) -> tuple[FourRows, int]:
    """Return the rows to write four lanes to, so that the kept ones follow `kept` others, and the new count.

    Bit k of `keep` keeps lane k. A lane that only repeats the row before it is not counted again.
    """
    second = kept + (keep & (rows[1] > rows[0]))
    third = second + (keep >> 1 & (rows[2] > rows[1]))
    fourth = third + (keep >> 2 & (rows[3] > rows[2]))
    return (kept, second, third, fourth), fourth + (keep >> 3)


@inlined
def looked_up(values: NDArray[Any], rows: FourRows) -> FourRows:
    """Return the integers at four places of a one-dimensional array."""
    a, b, c, d = unsigned(rows[0]), unsigned(rows[1]), unsigned(rows[2]), unsigned(rows[3])
    return signed(values[a]), signed(values[b]), signed(values[c]), signed(values[d])


@inlined
def column_of(table: Ints, rows: FourRows, column: int) -> FourRows:
    """Return one column of four rows of a table of integers."""
    a, b, c, d = unsigned(rows[0]), unsigned(rows[1]), unsigned(rows[2]), unsigned(rows[3])
    return table[a, column], table[b, column], table[c, column], table[d, column]


@inlined
def vectors_at(table: Floats, rows: FourRows, column: int) -> Vector:
    """Return the vector that starts at this column of four rows."""
    x, y = two_columns(table, rows, column)
    _, z = two_columns(table, rows, column + 1)
    return x, y, z


@inlined
def quaternions_at(table: Floats, rows: FourRows) -> Quaternion:
    """Return the quaternion in the first four columns of four rows."""
    x, y = two_columns(table, rows, 0)
    z, w = two_columns(table, rows, 2)
    return x, y, z, w


@inlined
def two_vectors_at(table: Floats, rows: FourRows) -> tuple[Vector, Vector]:
    """Return the two vectors in the first six columns of four rows."""
    ax, ay = two_columns(table, rows, 0)
    az, bx = two_columns(table, rows, 2)
    by, bz = two_columns(table, rows, 4)
    return (ax, ay, az), (bx, by, bz)


@inlined
def capsules_at(table: Floats, rows: FourRows) -> tuple[Vector, Vector, float]:
    """Return the two vectors and the radius in the first seven columns of four rows."""
    first, second = two_vectors_at(table, rows)
    _, radius = two_columns(table, rows, 5)
    return first, second, radius


@inlined
def put_pairs(
    pairs: Ints, values: Floats, rows: FourRows, firsts: FourRows, seconds: FourRows, value: float
) -> None:
    """Write four pairs of indices to these rows of `pairs`, and the lanes of `value` to those of `values`."""
    for k in range(LANES):
        row = unsigned(rows[k])
        pairs[row, 0], pairs[row, 1] = firsts[k], seconds[k]
        values[row] = lane(value, k)


@inlined
def put_quaternions(table: Floats, rows: FourRows, q: Quaternion) -> None:
    """Write a quaternion to the first four columns of four rows."""
    put_two_columns(table, rows, 0, q[0], q[1])
    put_two_columns(table, rows, 2, q[2], q[3])


@inlined
def put_vectors(table: Floats, rows: FourRows, v: Vector) -> None:
    """Write a vector to the first three columns of four rows."""
    put_two_columns(table, rows, 0, v[0], v[1])
    put_two_columns(table, rows, 1, v[1], v[2])


@inlined
def put_two_vectors(table: Floats, rows: FourRows, a: Vector, b: Vector) -> None:
    """Write two vectors to the first six columns of four rows."""
    put_two_columns(table, rows, 0, a[0], a[1])
    put_two_columns(table, rows, 2, a[2], b[0])
    put_two_columns(table, rows, 4, b[1], b[2])


@inlined
def wide_vector_at(table: WideTable, row: int) -> Vector:
    """Return the vector in three rows of a wide table, from this one on."""
    return wide_at(table, row), wide_at(table, row + 1), wide_at(table, row + 2)


@inlined
def put_wide_vector(table: WideTable, row: int, v: Vector) -> None:
    """Write a vector to three rows of a wide table, from this one on."""
    put_wide(table, row, v[0])
    put_wide(table, row + 1, v[1])
    put_wide(table, row + 2, v[2])
