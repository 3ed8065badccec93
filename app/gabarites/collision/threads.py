"""Shares a row-by-row kernel among threads, where the work is large enough to pay for starting them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numba
from numpy.typing import NDArray

# Segment distances that a thread must have to do: about a millisecond's worth.
_WORTH_A_THREAD = 100_000

most_threads: int = numba.config.NUMBA_NUM_THREADS


def share_out(
    kernel: Callable[..., None], common: Sequence[Any], columns: Sequence[NDArray[Any]], work_a_row: float
) -> None:
    """Each row is computed alone and written in place, so the result does not depend on the thread count."""
    rows = len(columns[0])
    threads = min(most_threads, int(rows * work_a_row / _WORTH_A_THREAD))
    if threads < 2:
        kernel(*common, *columns)
        return
    cuts = [rows * share // threads for share in range(threads + 1)]
    shares = [[column[start:end] for column in columns] for start, end in pairwise(cuts)]
    # A pool for each call, because one that is kept would hang in a forked process.
    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(kernel, *common, *share) for share in shares[1:]]
        kernel(*common, *shares[0])
        for other in others:
            other.result()
