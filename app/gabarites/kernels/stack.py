"""Scratch tables on the stack, for subroutines, which may not allocate."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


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
            populate_array(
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
