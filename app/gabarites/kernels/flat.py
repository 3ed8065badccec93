"""Views a table as one long row, over which a loop vectorises. `reshape` would take a second to compile."""

from typing import Any

from numba.core import cgutils
from numba.extending import intrinsic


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
