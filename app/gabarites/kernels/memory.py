"""Gives compiled code tables that it need not allocate: on the stack, by address, or as a view.

An address lets a cell of one table point to another, which then costs nothing to kernels that never read it.
Whoever writes the address must keep that table alive.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gabarites.kernels.bounds import CHECKS_BOUNDS
from gabarites.kernels.types import Floats, Ints

_CELL_BYTES = 8
# To check bounds, an address leads to a header that holds the table's true address and its length.
_headers: dict[tuple[int, int], Ints] = {}


def _stack_table_of(element: Any) -> Any:
    """Return the intrinsic that makes scratch tables of this type of number."""

    @intrinsic(prefer_literal=True)
    def stack_table(typing: Any, rows: Any, columns: Any) -> Any:
        """Return an uncleared table of a constant size, which lasts until the calling function returns."""
        array_type = types.Array(element, 2, "C")
        height, width = rows.literal_value, columns.literal_value

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            cell_type = context.get_data_type(element)
            cell_bytes = context.get_abi_sizeof(cell_type)
            array = context.make_array(array_type)(context, builder)
            context.populate_array(
                array,
                data=cgutils.alloca_once(builder, cell_type, height * width),
                shape=[cgutils.intp_t(height), cgutils.intp_t(width)],
                strides=[cgutils.intp_t(width * cell_bytes), cgutils.intp_t(cell_bytes)],
                itemsize=cell_bytes,
                meminfo=None,
            )
            return array._getvalue()  # noqa: SLF001 (numba's way to finish a structure)

        return array_type(rows, columns), generate

    return stack_table


stack_floats = _stack_table_of(types.float64)
stack_ints = _stack_table_of(types.int64)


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
        context.populate_array(
            array,
            data=builder.inttoptr(start, array.data.type),
            shape=[height, integer(width)],
            strides=[integer(_CELL_BYTES * width), integer(_CELL_BYTES)],
            itemsize=_CELL_BYTES,
            meminfo=None,
        )
        return array._getvalue()  # noqa: SLF001 (numba's way to finish a structure)

    return array_type(types.float64, columns), generate


@intrinsic
def as_one_row(typing: Any, table: Any) -> Any:
    """Return a view of a C-ordered table that has all its cells in row 0."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(table)(context, builder, values[0])
        view.shape = cgutils.pack_array(builder, [cgutils.intp_t(1), view.nitems])
        if context.enable_nrt:
            context.nrt.incref(builder, table, values[0])
        return view._getvalue()  # noqa: SLF001 (numba's way to finish a structure)

    return (table(table), generate) if table.ndim == 2 and table.layout == "C" else None
