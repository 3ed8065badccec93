"""Lets a cell of one table name another table, which then costs nothing to the kernels that never read it.

Whoever writes the address must keep that table alive.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from gabarites.kernels.types import Floats


def address_of(table: Floats) -> float:
    """In units of its own cells, so that a float holds it exactly."""
    return float(table.ctypes.data // table.itemsize)


@intrinsic(prefer_literal=True)
def table_at(_: Any, address: Any, columns: Any) -> Any:
    """Of a constant width. It does not know its length."""
    kind, width = types.Array(types.float64, 2, "C"), columns.literal_value

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        array, whole = context.make_array(kind)(context, builder), cgutils.intp_t
        data = builder.inttoptr(builder.mul(builder.fptosi(values[0], whole), whole(8)), array.data.type)
        populate_array(array, data, [whole(0), whole(width)], [whole(8 * width), whole(8)], 8, None)
        return array._getvalue()  # noqa: SLF001 (numba's way to finish a structure)

    return kind(types.float64, columns), generate
