"""Shares a row-by-row kernel among threads, where the work is large enough to pay for starting them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

# Segment distances that a thread must have to do: about a millisecond's worth.
_WORTH_A_THREAD = 100_000

most_threads: int = numba.config.NUMBA_NUM_THREADS


def _run(
    kernel: Callable[..., int], common: Sequence[Any], share: Sequence[NDArray[Any]]
) -> list[NDArray[Any]]:
    kept = kernel(*common, *share)
    return [column[:kept] for column in share]


def share_out(
    kernel: Callable[..., int], common: Sequence[Any], columns: Sequence[NDArray[Any]], work_a_row: float
) -> list[NDArray[Any]]:
    """The kernel moves the rows that it keeps to the front, and counts them. Gives those rows.

    Each row is computed alone, so the result does not depend on the thread count.
    """
    rows = len(columns[0])

    if most_threads < 2 or rows * work_a_row < 2 * _WORTH_A_THREAD:
        return _run(kernel, common, columns)
    threads = min(most_threads, int(rows * work_a_row / _WORTH_A_THREAD))
    cuts = [rows * share // threads for share in range(threads + 1)]
    shares = [[column[start:end] for column in columns] for start, end in pairwise(cuts)]
    # A pool for each call, because one that is kept would hang in a forked process.
    with ThreadPoolExecutor(threads) as pool:
        return [np.concatenate(parts) for parts in zip(*pool.map(partial(_run, kernel, common), shares))]
