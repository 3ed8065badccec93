"""Compiles kernels ahead of their use, in other processes, which leave their work in the cache.

Each thread of a `ThreadPoolExecutor` hands its kernels to one process. A `ProcessPoolExecutor` would not do:
its processes run the user's script again, and import from the current folder.
"""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import cached_property
from importlib import import_module
from queue import SimpleQueue

from gabarites.kernels.registry import Kernel, KernelGroup, on_miss
from gabarites.late_imports import collect_garbage_seldom

_MOST_WORKERS = 4  # each holds its own numba, and translates the common subroutines again
_LONGEST_NAME = 1024  # bytes


def cores() -> int:
    """Return how many processor cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A pool of processes that compile, in order, those of the given kernels that the cache lacks.

    It starts at the first cache miss, and must be closed. If `takes_part`, this process compiles too,
    whenever it would otherwise wait for a worker.
    """

    def __init__(self, kernels: Iterable[Kernel], takes_part: bool) -> None:
        self._kernels = list(kernels)
        self._takes_part = takes_part
        size = min(cores() - takes_part, _MOST_WORKERS)
        self._is_open = size > 0
        self._pool = ThreadPoolExecutor(max(size, 1), initializer=self._start_worker)
        self._jobs: dict[Kernel, Future[None]] = {}
        self._processes: dict[int, subprocess.Popen[bytes]] = {}  # by the thread that feeds each
        self._lock = threading.Lock()
        on_miss.append(self._wait_for)

    @cached_property
    def _missing(self) -> list[Kernel]:
        """The kernels that the cache lacked at the first miss."""
        return [each for each in self._kernels if each.file.path and not (each.is_ready or each.file.read())]

    @property
    def progress(self) -> float | None:
        """Return the share of the missing kernels that is compiled, or None if none is left."""
        jobs = list(self._jobs.values())
        done = sum(job.done() and not job.cancelled() for job in jobs)
        return done / len(self._missing) if jobs and done < len(self._missing) else None

    def load_behind(self) -> None:
        """Prepare every kernel on a background thread, which quitting does not wait for."""

        def load() -> None:
            for kernel in self._kernels:
                if not kernel.is_ready and kernel.file.read() is None:
                    self._wait_for(kernel)
                if self._is_open:
                    kernel.prepare()
            self._stop()

        threading.Thread(target=load, daemon=True).start()

    def close(self) -> None:
        """Stop the workers, even in the middle of a compile."""
        on_miss.remove(self._wait_for)
        self._stop()

    def _stop(self) -> None:
        with self._lock:
            self._is_open = False
            self._pool.shutdown(wait=False, cancel_futures=True)
            for process in self._processes.values():
                with process:
                    process.kill()

    def _wait_for(self, kernel: Kernel) -> None:
        """Wait until a kernel is in the cache, or is left for the caller to compile."""
        with self._lock:
            if not self._is_open or kernel not in self._missing:
                return
            for each in self._to_queue_for(kernel):
                if each not in self._jobs or self._jobs[each].cancel():
                    self._jobs[each] = self._pool.submit(self._compile, each)
        if self._takes_part:
            if self._jobs[kernel].cancel():
                return
            for other in self._missing:
                if not (self._jobs[kernel].done() or self._jobs[other].done()) and self._jobs[other].cancel():
                    other.build()
        while self._is_open:
            with self._lock:
                job = self._jobs[kernel]
            with contextlib.suppress(CancelledError):  # it has been given another place in the queue
                return job.result()

    def _to_queue_for(self, needed: Kernel) -> list[Kernel]:
        """Return the kernels to put at the end of the queue, in order, when this one is waited for."""
        if self._takes_part:  # this process starts on the first kernels by itself
            return [] if self._jobs else self._missing[::-1]
        others = [each for each in self._missing if each is not needed]
        if needed.group is KernelGroup.LOAD:  # the rest can wait, which leaves cores for reading the cars
            others = [each for each in others if each.group is KernelGroup.LOAD or each in self._jobs]
        return [needed, *others]

    def _start_worker(self) -> None:
        """Start this thread's process, and wait until it is ready."""
        with contextlib.suppress(OSError, ValueError):  # a closed pipe raises the second
            with self._lock:
                if not self._is_open:
                    return
                process = self._processes[threading.get_ident()] = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                )
            assert process.stdout
            process.stdout.readline()

    def _compile(self, kernel: Kernel) -> None:
        """Have this thread's process compile a kernel. If that fails, whoever needs it compiles it."""
        with contextlib.suppress(KeyError, OSError, ValueError):
            process = self._processes[threading.get_ident()]
            assert process.stdin and process.stdout
            process.stdin.write(f"{kernel.name}\n".encode())
            process.stdout.readline()


def _serve() -> None:
    """Be a worker: compile each kernel that a line of standard input names, and answer with an empty line."""
    collect_garbage_seldom()
    names: SimpleQueue[str] = SimpleQueue()
    # On Windows, a library that looks at standard input as it loads would wait for our read to end.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def listen() -> None:
        while name := os.read(pipe, _LONGEST_NAME):
            names.put(name.decode().strip())
        os._exit(0)  # the pipe closes however the parent ends, even in the middle of a compile

    threading.Thread(target=listen, daemon=True).start()
    while True:
        print(flush=True)
        module, name = names.get().split(":")
        getattr(import_module(module), name).build()


if __name__ == "__main__":
    _serve()
