"""Tests one ray against sixteen axis-aligned boxes at once, by the slab method, in single precision.

A row of the table of boxes is seven fields of sixteen 32-bit lanes: the low and the high X, then Y, then Z,
and an integer for each box. The table's own type is float64, so that `memory.address_of` can point to it.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gabarites.kernels.bounds import check_cells
from gabarites.kernels.compiling import inlined
from gabarites.kernels.simd import choose, repeated
from gabarites.kernels.types import Vector

SLAB_LANES = 16
INTEGER_FIELD = 6
SLAB_FIELDS = 7
SLAB_COLUMNS = SLAB_FIELDS * SLAB_LANES // 2

_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)
_FLOATS = ir.VectorType(ir.FloatType(), SLAB_LANES)
_MAY_FUSE = ("contract",)
# A smaller part of a direction is raised to this, so that no product with its reciprocal is infinite.
_LEAST_PART = 1e-20

_ThreeSingles = tuple[np.float32, np.float32, np.float32]


class SlabRay(NamedTuple):
    """A ray as the slab test takes it: it reaches a coordinate after `coordinate * scale - offset`."""

    scales: _ThreeSingles
    offsets: _ThreeSingles
    near_fields: tuple[int, int, int]  # for each axis, the field of the side by which it enters a box


@inlined
def reciprocals(direction: Vector) -> Vector:
    """Return one over each part of a direction, or a huge number where the part is zero."""
    x, y, z = direction
    return (
        1.0 / choose(abs(x) < _LEAST_PART, _LEAST_PART, x),
        1.0 / choose(abs(y) < _LEAST_PART, _LEAST_PART, y),
        1.0 / choose(abs(z) < _LEAST_PART, _LEAST_PART, z),
    )


@inlined
def slab_ray(origin: Vector, scales: Vector) -> SlabRay:
    """Return the ray from an origin whose direction has these `reciprocals`."""
    x, y, z = scales
    return SlabRay(
        (np.float32(x), np.float32(y), np.float32(z)),
        (np.float32(x * origin[0]), np.float32(y * origin[1]), np.float32(z * origin[2])),
        (choose(x < 0.0, 1, 0), choose(y < 0.0, 3, 2), choose(z < 0.0, 5, 4)),
    )


@intrinsic
def slab_test(typing: Any, boxes: Any, row: Any, ray: Any, reach: Any, keys: Any) -> Any:
    """Return sixteen bits, of which bit k says whether the ray meets box k of a row within its reach.

    It also writes a key for each box to the first row of the int64 table `keys`. The low half of a key is the
    box's integer. The high half is the bits of the distance at which the ray enters, so keys sort by that.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        boxes = context.make_array(signature.args[0])(context, builder, values[0])
        keys = context.make_array(signature.args[4])(context, builder, values[4])
        row, ray, reach = values[1:4]
        check_cells(context, builder, boxes, row, _INT64(0), SLAB_COLUMNS)
        check_cells(context, builder, keys, _INT64(0), _INT64(0), SLAB_LANES)
        start = builder.gep(boxes.data, [builder.mul(row, _INT64(SLAB_COLUMNS))])
        fields = builder.bitcast(start, _FLOATS.as_pointer())

        def load(field: Any) -> Any:
            return builder.load(builder.gep(fields, [field]), align=4)

        def extreme(symbol: str, a: Any, b: Any) -> Any:
            return builder.select(builder.fcmp_ordered(symbol, a, b), a, b)

        enters = _FLOATS([0.0] * SLAB_LANES)
        leaves = repeated(builder, reach, SLAB_LANES)
        for axis in range(3):
            scale = repeated(builder, builder.extract_value(ray, [0, axis]), SLAB_LANES)
            offset = repeated(builder, builder.extract_value(ray, [1, axis]), SLAB_LANES)
            near_field = builder.extract_value(ray, [2, axis])
            near, far = (
                builder.fsub(builder.fmul(load(field), scale, flags=_MAY_FUSE), offset, flags=_MAY_FUSE)
                for field in (near_field, builder.xor(near_field, _INT64(1)))
            )
            enters = extreme(">", near, enters)
            leaves = extreme("<", far, leaves)

        interleaved = [half + k for k in range(SLAB_LANES) for half in (0, SLAB_LANES)]
        order = ir.VectorType(_INT32, len(interleaved))(interleaved)
        halves = builder.shuffle_vector(load(_INT64(INTEGER_FIELD)), enters, order)
        builder.store(halves, builder.bitcast(keys.data, halves.type.as_pointer()), align=8)
        meets = builder.fcmp_ordered("<=", enters, leaves)
        return builder.zext(builder.bitcast(meets, ir.IntType(SLAB_LANES)), _INT64)

    return types.int64(boxes, types.int64, ray, types.float32, keys), generate


@intrinsic
def distance_in(typing: Any, key: Any) -> Any:
    """Return the distance that a key of `slab_test` holds."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(builder.trunc(builder.lshr(values[0], _INT64(32)), _INT32), ir.FloatType())

    return types.float32(types.int64), generate


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """Return the number of the lowest bit that is set. There must be one."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate
