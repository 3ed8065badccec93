"""Gathers and scatters four rows of a table at once, as vectors whose parts are SIMD lanes."""

from typing import Any

from numpy.typing import NDArray

from gabarites.kernels.compiling import inlined, signed, unsigned
from gabarites.kernels.simd import LANES, FourRows, lane, put_two_columns, two_columns
from gabarites.kernels.types import Floats, Ints, Quaternion, Vector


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
