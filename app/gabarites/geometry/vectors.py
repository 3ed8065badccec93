"""Vectors and quaternions as tuples, which compiled code keeps in registers.

A function with no branch also takes tuples whose parts are SIMD lanes.
"""

import math

from gabarites.kernels.compiling import inlined, unsigned
from gabarites.kernels.simd import choose
from gabarites.kernels.types import Floats, Quaternion, Vector

# A turn of up to this many radians needs no sine or cosine: four terms of their series are exact.
SLIGHT_TURN = 0.06

Axes = tuple[Vector, Vector, Vector]  # a frame's three unit axes, as seen from outside it


@inlined
def vector_at(rows: Floats, row: int, column: int) -> Vector:
    """Return the three numbers of a table's row from this column on."""
    at = unsigned(row)
    return rows[at, column], rows[at, column + 1], rows[at, column + 2]


@inlined
def quaternion_at(rows: Floats, row: int, column: int) -> Quaternion:
    """Return the four numbers of a table's row from this column on."""
    at = unsigned(row)
    return rows[at, column], rows[at, column + 1], rows[at, column + 2], rows[at, column + 3]


@inlined
def put_vector(rows: Floats, row: int, column: int, v: Vector) -> None:
    """Write a vector to a table's row, from this column on."""
    at = unsigned(row)
    rows[at, column], rows[at, column + 1], rows[at, column + 2] = v


@inlined
def put_quaternion(rows: Floats, row: int, q: Quaternion) -> None:
    """Write a quaternion to the start of a table's row."""
    at = unsigned(row)
    rows[at, 0], rows[at, 1], rows[at, 2], rows[at, 3] = q


@inlined
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def along(start: Vector, direction: Vector, amount: float) -> Vector:
    """Return `start + direction * amount`."""
    return (
        start[0] + direction[0] * amount,
        start[1] + direction[1] * amount,
        start[2] + direction[2] * amount,
    )


@inlined
def flattened(a: Vector, planar: bool) -> Vector:
    """Return a vector without its Y part if `planar`, and else as it is."""
    return a[0], choose(planar, 0.0, a[1]), a[2]


@inlined
def absolute(a: Vector) -> Vector:
    """Return the absolute value of each part of a vector."""
    return abs(a[0]), abs(a[1]), abs(a[2])


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def length(a: Vector) -> float:
    return math.sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2])


@inlined
def lesser(a: float, b: float) -> float:
    """Return the smaller number, or `b` if `a` is NaN. It is one instruction, where `min` takes several."""
    return choose(a < b, a, b)


@inlined
def greater(a: float, b: float) -> float:
    """Return the larger number, or `b` if `a` is NaN."""
    return choose(a > b, a, b)


@inlined
def either(condition: bool, a: Vector, b: Vector) -> Vector:
    """Return the vector `a if condition else b`, lane by lane."""
    return choose(condition, a[0], b[0]), choose(condition, a[1], b[1]), choose(condition, a[2], b[2])


@inlined
def clamp(value: float, low: float, high: float) -> float:
    """Return the nearest number to `value` from `low` to `high`. NaN gives `low`."""
    return lesser(greater(value, low), high)


@inlined
def rotate(q: Quaternion, v: Vector) -> Vector:
    """Return a vector turned by a unit quaternion."""
    axis = q[0], q[1], q[2]
    twice = scaled(cross(axis, v), 2.0)
    return add(along(v, twice, q[3]), cross(axis, twice))


@inlined
def inverse(q: Quaternion) -> Quaternion:
    """Return the rotation that undoes a unit quaternion."""
    return -q[0], -q[1], -q[2], q[3]


@inlined
def compose(first: Quaternion, then: Quaternion) -> Quaternion:
    """Return the rotation that turns by `first`, and after that by `then`."""
    a = then[0], then[1], then[2]
    b = first[0], first[1], first[2]
    v = add(along(scaled(b, then[3]), a, first[3]), cross(a, b))
    return v[0], v[1], v[2], then[3] * first[3] - dot(a, b)


@inlined
def _turned_by(q: Quaternion, part: Vector, cosine: float) -> Quaternion:
    """Return `q` followed by the rotation with this vector part and scalar part, kept at unit length."""
    x, y, z, w = compose(q, (part[0], part[1], part[2], cosine))
    unit = 1.5 - 0.5 * (x * x + y * y + z * z + w * w)  # one Newton step keeps rounding from building up
    unit = choose(dot(part, part) > 0.0, unit, 1.0)
    return x * unit, y * unit, z * unit, w * unit


@inlined
def slightly_turned(q: Quaternion, turn: Vector) -> Quaternion:
    """Return `turned(q, turn)` by series, with no branch. Up to SLIGHT_TURN it is exact to the last bit."""
    square = dot(turn, turn) / 4  # of half the angle
    sine = 0.5 + square * (-1 / 12 + square * (1 / 240 - square * (1 / 10080)))
    cosine = 1.0 + square * (-1 / 2 + square * (1 / 24 - square * (1 / 720)))
    return _turned_by(q, scaled(turn, sine), cosine)


@inlined
def turned(q: Quaternion, turn: Vector) -> Quaternion:
    """Return `q` followed by a turn about the world axis `turn`, through its length in radians."""
    if dot(turn, turn) == 0.0:
        return q
    if dot(turn, turn) < SLIGHT_TURN**2:
        return slightly_turned(q, turn)
    angle = length(turn)
    return _turned_by(q, scaled(turn, math.sin(angle / 2) / angle), math.cos(angle / 2))


@inlined
def normalised(q: Quaternion) -> Quaternion:
    """Return a quaternion scaled to unit length."""
    unit = 1.0 / math.sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3])
    return q[0] * unit, q[1] * unit, q[2] * unit, q[3] * unit


@inlined
def axes_of(turn: Quaternion) -> Axes:
    """Return the X, Y and Z axes as a unit quaternion turns them."""
    x, y, z, w = turn
    return (
        (1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + z * w), 2.0 * (x * z - y * w)),
        (2.0 * (x * y - z * w), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + x * w)),
        (2.0 * (x * z + y * w), 2.0 * (y * z - x * w), 1.0 - 2.0 * (x * x + y * y)),
    )


@inlined
def in_frame(axes: Axes, v: Vector) -> Vector:
    """Return a vector's coordinates along these axes."""
    return dot(axes[0], v), dot(axes[1], v), dot(axes[2], v)


@inlined
def from_frame(axes: Axes, v: Vector) -> Vector:
    """Return the vector that has these coordinates along these axes."""
    return along(along(scaled(axes[0], v[0]), axes[1], v[1]), axes[2], v[2])
