"""Works on many files at once, and hands the results back in order."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from gabarites.errors import GabaritesError

Result = TypeVar("Result")

# A model takes many times its file's size in memory, so large ones wait for each other.
_MOST_BYTES_IN_HAND = 200_000_000


def on_all_cores(
    work: Callable[[Path], Result], paths: Sequence[Path]
) -> Generator[Future[Result], None, None]:
    """Yield the future of `work(path)` for each path, in order.

    The work runs only a little ahead of the caller, so memory does not grow with the number of files.
    Threads will do, since the kernels release the GIL, and they share one compiled copy of them.
    """
    threads = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    in_hand: deque[Future[Result]] = deque()
    sizes: deque[int] = deque()  # of the files in hand
    pool = ThreadPoolExecutor(threads)
    try:
        for path in paths:
            size = _size(path)
            while in_hand and (len(in_hand) >= 2 * threads or size + sum(sizes) > _MOST_BYTES_IN_HAND):
                sizes.popleft()
                yield in_hand.popleft()
            in_hand.append(pool.submit(work, path))
            sizes.append(size)
        while in_hand:
            yield in_hand.popleft()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    """Put a file's path before any error in the block that does not name it, since it is one of many."""
    try:
        yield
    except GabaritesError as error:
        if path.name in str(error):
            raise
        raise GabaritesError(f"{path}: {error}") from error


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0  # the work will say what is wrong
