"""Shares work among threads, where the work is large enough to pay for starting them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

# Work is counted in segment distances. A thread must have about a millisecond of it.
_WORTH_A_THREAD = 100_000
# Callers hand more work than this to `share_out`, even with one thread, so that the same code always runs.
MOST_WORK_ALONE = 2.0 * _WORTH_A_THREAD

Item = TypeVar("Item")
Result = TypeVar("Result")

most_threads: int = numba.config.NUMBA_NUM_THREADS


def share_out(
    kernel: Callable[..., int], common: Sequence[Any], columns: Sequence[NDArray[Any]], work: float
) -> list[NDArray[Any]]:
    """Run a kernel on slices of the columns, one for each thread, and return the rows that it keeps.

    The kernel is given the `common` arguments and then the slices. It moves the rows that it keeps to the
    front, and returns their count. It computes each row alone, so the count of threads changes no result.
    """
    rows = len(columns[0])
    threads = min(most_threads, round(work / _WORTH_A_THREAD))
    if threads < 2:
        kept = kernel(*common, *columns)
        return [column[:kept] for column in columns]

    def run(start: int, end: int) -> list[NDArray[Any]]:
        kept = kernel(*common, *(column[start:end] for column in columns))
        return [column[start : start + kept] for column in columns]

    cuts = [rows * share // threads for share in range(threads + 1)]
    # A pool for each call, because one that is kept would hang in a forked process.
    with ThreadPoolExecutor(threads) as pool:
        return [np.concatenate(parts) for parts in zip(*pool.map(run, cuts, cuts[1:]))]


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return `work(item)` for each item, computed on several threads.

    The work must spend its time in kernels, and the items must share nothing that changes.
    """
    threads = min(most_threads, len(items))
    if threads < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
