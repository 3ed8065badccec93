"""What the benchmarks of the core share."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from statistics import median

from gabarites.collision import threads


@contextmanager
def on_threads(count: int) -> Iterator[None]:
    before, threads.most_threads = threads.most_threads, count
    try:
        yield
    finally:
        threads.most_threads = before


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def interleaved(jobs: Mapping[str, Callable[[], object]], budget: float = 0.3) -> dict[str, float]:
    """The median seconds of each job. They take turns in three rounds, so that drift touches all alike."""
    repeats = {name: math.ceil(budget / 3 / seconds(job)) for name, job in jobs.items()}
    samples: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(3):
        for name, job in jobs.items():
            samples[name] += [seconds(job) for _ in range(repeats[name])]
    return {name: median(times) for name, times in samples.items()}


def milliseconds(duration: float, ours: float | None = None) -> str:
    """With how many times `ours` it is."""
    text = f"{duration * 1e3:,.0f}" if duration >= 0.1 else f"{duration * 1e3:.3g}"
    return text if ours is None else f"{text} ({duration / ours:.1f}x)"


def print_table(title: str, heads: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in (heads, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    print(f"\n{title}")
    for first, *rest in cells:
        print(first.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(rest, widths[1:])), sep="  ")
