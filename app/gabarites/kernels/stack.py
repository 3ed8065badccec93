"""Room for a subroutine to work in, since it may not allocate."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


def _table_of(element: Any) -> Any:
    @intrinsic(prefer_literal=True)
    def table(_: Any, rows: Any, columns: Any) -> Any:
        """Of a constant size, not cleared, and gone when the function that asks for it returns."""
        kind, height, width = types.Array(element, 2, "C"), rows.literal_value, columns.literal_value

        def generate(context: Any, builder: Any, *_: Any) -> Any:
            array, item = context.make_array(kind)(context, builder), context.get_data_type(element)
            data, size = cgutils.alloca_once(builder, item, height * width), context.get_abi_sizeof(item)
            shape, strides = (map(cgutils.intp_t, each) for each in ((height, width), (width * size, size)))
            populate_array(array, data, list(shape), list(strides), size, None)
            return array._getvalue()  # noqa: SLF001 (numba's way to finish a structure)

        return kind(rows, columns), generate

    return table


stack_floats, stack_ints = _table_of(types.float64), _table_of(types.int64)
