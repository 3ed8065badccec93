"""Lets a cell of one table point to another table, which then costs nothing to kernels that never read it.

Whoever writes the address must keep that table alive.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from gabarites.kernels.bounds import CHECKS_BOUNDS
from gabarites.kernels.types import Floats, Ints

_CELL_BYTES = 8
# To check bounds, an address leads to a header that holds the table's true address and its length.
_headers: dict[tuple[int, int], Ints] = {}


def address_of(table: Floats) -> float:
    """Return the address of a table, counted in 8-byte cells so that a float holds it exactly."""
    address = table.ctypes.data
    if CHECKS_BOUNDS:
        header = (address, len(table))
        address = _headers.setdefault(header, np.array(header, np.int64)).ctypes.data
    return float(address // _CELL_BYTES)


@intrinsic(prefer_literal=True)
def table_at(typing: Any, address: Any, columns: Any) -> Any:
    """Return the float64 table that `address_of` gave this address for.

    `columns` must be a constant. The table does not know its length, so do not ask for that.
    """
    array_type = types.Array(types.float64, 2, "C")
    width = columns.literal_value
    integer = cgutils.intp_t

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.mul(builder.fptosi(values[0], integer), integer(_CELL_BYTES))
        height = integer(0)
        if CHECKS_BOUNDS:
            header = builder.inttoptr(start, integer.as_pointer())
            start = builder.load(header)
            height = builder.load(builder.gep(header, [integer(1)]))
        array = context.make_array(array_type)(context, builder)
        populate_array(
            array,
            data=builder.inttoptr(start, array.data.type),
            shape=[height, integer(width)],
            strides=[integer(_CELL_BYTES * width), integer(_CELL_BYTES)],
            itemsize=_CELL_BYTES,
            meminfo=None,
        )
        return array._getvalue()  # noqa: SLF001 (numba's way to finish a structure)

    return array_type(types.float64, columns), generate
