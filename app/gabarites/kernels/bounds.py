"""The checked mode, in which a kernel raises IndexError for an index that is out of bounds.

It is for tests, and is chosen by setting GABARITES_CHECK_BOUNDS=1. numba checks ordinary indexing. The
intrinsics, which compute addresses by themselves, call `check_cells`.
"""

import os
from typing import Any

from llvmlite import ir
from numba.core import cgutils

CHECKS_BOUNDS = os.environ.get("GABARITES_CHECK_BOUNDS", "0") not in ("", "0")


def check_cells(context: Any, builder: Any, table: Any, row: Any, column: Any, count: int) -> None:
    """In the checked mode, emit a test that a row of a table has `count` cells from this column on."""
    if not CHECKS_BOUNDS:
        return
    height, width = cgutils.unpack_tuple(builder, table.shape)
    last_column = builder.add(column, column.type(count - 1))
    cgutils.do_boundscheck(context, builder, row, height)
    cgutils.do_boundscheck(context, builder, column, width)
    cgutils.do_boundscheck(context, builder, last_column, width)


def print_frame(builder: Any, name: str) -> None:
    """Emit code that prints a line of a traceback, since compiled code has none of its own."""
    cgutils.printf(builder, f"  raised in {name}\n")
    flush_type = ir.FunctionType(cgutils.int32_t, [cgutils.voidptr_t])
    flush = cgutils.get_or_insert_function(builder.module, flush_type, "fflush")
    builder.call(flush, [cgutils.voidptr_t(None)])
