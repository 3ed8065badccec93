"""Reads and writes four rows of a table at once, as vectors whose parts are lanes."""

from typing import Any

from numpy.typing import NDArray

from gabarites.kernels.compiling import inlined, signed, unsigned
from gabarites.kernels.simd import LANES, FourRows, lane, put_two_columns, two_columns
from gabarites.kernels.types import Floats, Ints, Quaternion, Vector


@inlined
def rows_from(first: int, count: int) -> FourRows:
    """Past the end of `count` rows, the last one comes again."""
    return first, min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


@inlined
def packed_rows(rows: FourRows, keep: int, kept: int) -> tuple[FourRows, int]:
    """Where to write lanes so that those with a bit in `keep` follow `kept` others; and the new count."""
    second = kept + (keep & (rows[1] > rows[0]))
    third = second + (keep >> 1 & (rows[2] > rows[1]))
    fourth = third + (keep >> 2 & (rows[3] > rows[2]))
    return (kept, second, third, fourth), fourth + (keep >> 3)


@inlined
def looked_up(values: NDArray[Any], rows: FourRows) -> FourRows:
    a, b, c, d = unsigned(rows[0]), unsigned(rows[1]), unsigned(rows[2]), unsigned(rows[3])
    return signed(values[a]), signed(values[b]), signed(values[c]), signed(values[d])


@inlined
def column_of(table: Ints, rows: FourRows, column: int) -> FourRows:
    a, b, c, d = unsigned(rows[0]), unsigned(rows[1]), unsigned(rows[2]), unsigned(rows[3])
    return table[a, column], table[b, column], table[c, column], table[d, column]


@inlined
def vectors_at(table: Floats, rows: FourRows, column: int) -> Vector:
    x, y = two_columns(table, rows, column)
    return x, y, two_columns(table, rows, column + 1)[1]


@inlined
def quaternions_at(table: Floats, rows: FourRows) -> Quaternion:
    (x, y), (z, w) = two_columns(table, rows, 0), two_columns(table, rows, 2)
    return x, y, z, w


@inlined
def two_vectors_at(table: Floats, rows: FourRows) -> tuple[Vector, Vector]:
    a, b, c = two_columns(table, rows, 0), two_columns(table, rows, 2), two_columns(table, rows, 4)
    return (a[0], a[1], b[0]), (b[1], c[0], c[1])


@inlined
def capsules_at(table: Floats, rows: FourRows) -> tuple[Vector, Vector, float]:
    first, second = two_vectors_at(table, rows)
    return first, second, two_columns(table, rows, 5)[1]


@inlined
def put_pairs(
    pairs: Ints, values: Floats, rows: FourRows, firsts: FourRows, seconds: FourRows, value: float
) -> None:
    for k in range(LANES):
        row = unsigned(rows[k])
        pairs[row, 0], pairs[row, 1], values[row] = firsts[k], seconds[k], lane(value, k)


@inlined
def put_quaternions(table: Floats, rows: FourRows, q: Quaternion) -> None:
    put_two_columns(table, rows, 0, q[0], q[1])
    put_two_columns(table, rows, 2, q[2], q[3])


@inlined
def put_vectors(table: Floats, rows: FourRows, v: Vector) -> None:
    put_two_columns(table, rows, 0, v[0], v[1])
    put_two_columns(table, rows, 1, v[1], v[2])


@inlined
def put_two_vectors(table: Floats, rows: FourRows, a: Vector, b: Vector) -> None:
    put_two_columns(table, rows, 0, a[0], a[1])
    put_two_columns(table, rows, 2, a[2], b[0])
    put_two_columns(table, rows, 4, b[1], b[2])
