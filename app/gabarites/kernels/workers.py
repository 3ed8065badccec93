"""Compiles kernels ahead of their use, in other processes, which leave their work in the cache."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterable
from importlib import import_module
from queue import SimpleQueue

from gabarites.kernels.registry import Kernel, KernelGroup, on_miss

_MOST_WORKERS = 4  # each holds its own numba, and translates the common subroutines again
_LONGEST_NAME = 1024  # bytes


def cores() -> int:
    """Return how many processor cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A pool of processes that compile, in order, those of the given kernels that the cache lacks.

    It starts at the first cache miss, and works until it is closed. If `takes_part`, this process compiles
    too, whenever it would otherwise wait for a worker.
    """

    def __init__(self, kernels: Iterable[Kernel], takes_part: bool) -> None:
        self._kernels = list(kernels)
        self._takes_part = takes_part
        self._waiting: list[Kernel] = []
        self._compiling: set[Kernel] = set()
        self._changed = threading.Condition()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._missing = 0
        self._live_workers = 0
        self._has_begun = False
        self._is_closed = False
        # Until the cars are read, only the kernels that read them are compiled, which leaves cores for that.
        self._only_loading = not takes_part
        on_miss.append(self._wait_for)

    @property
    def progress(self) -> float | None:
        """Return the share of the missing kernels that is compiled, or None if none is left."""
        left = len(self._waiting) + len(self._compiling)
        return 1 - left / self._missing if left else None

    def load_behind(self) -> None:
        """Prepare every kernel on a background thread, which quitting does not wait for."""

        def load() -> None:
            for kernel in self._kernels:
                if not kernel.is_ready and kernel.file.read() is None:
                    self._wait_for(kernel)
                if not self._is_closed:
                    kernel.prepare()

        threading.Thread(target=load, daemon=True).start()

    def close(self) -> None:
        """Stop the workers, even in the middle of a compile."""
        on_miss.remove(self._wait_for)
        with self._changed:
            self._has_begun = True
            self._is_closed = True
            self._waiting.clear()
            self._changed.notify_all()
        for process in self._processes:
            process.kill()
            process.wait()

    def _begin(self) -> None:
        """List the kernels that the cache lacks, and start as many workers as are of use."""
        self._has_begun = True
        self._waiting = [
            each for each in self._kernels if each.file.path and not (each.is_ready or each.file.read())
        ]
        self._missing = len(self._waiting)
        compilers = min(cores(), self._missing)
        if self._takes_part:
            compilers -= 1  # this process is one of them
        for _ in range(min(compilers, _MOST_WORKERS)):
            process = _start_worker()
            if process:
                self._processes.append(process)
                self._live_workers += 1
                threading.Thread(target=self._feed, args=(process,), daemon=True).start()

    def _wait_for(self, kernel: Kernel) -> None:
        """Wait until a kernel is in the cache, or is left for the caller to compile."""
        while True:
            with self._changed:
                if not self._has_begun:
                    self._begin()
                if kernel.group is not KernelGroup.LOAD:
                    self._only_loading = False
                    self._changed.notify_all()
                if kernel in self._waiting:
                    self._waiting.remove(kernel)
                    if self._takes_part or not self._live_workers:
                        return
                    self._waiting.insert(0, kernel)
                elif kernel not in self._compiling:
                    return
                if not (self._takes_part and self._waiting):
                    self._changed.wait()
                    continue
                other = self._waiting.pop(0)
                self._compiling.add(other)
            try:
                other.build()
            finally:
                self._finish(other)

    def _finish(self, kernel: Kernel) -> None:
        with self._changed:
            self._compiling.remove(kernel)
            self._changed.notify_all()

    def _may_take(self) -> bool:
        """Return whether a worker may go on, either to the next kernel or to its end."""
        if not (self._only_loading and self._waiting):
            return True
        return self._waiting[0].group is KernelGroup.LOAD

    def _take(self) -> Kernel | None:
        """Return the next kernel for a worker to compile, or None if there are no more."""
        with self._changed:
            self._changed.wait_for(self._may_take)
            if not self._waiting:
                return None
            # A process that takes part starts on the first kernels by itself, so workers start on the last.
            kernel = self._waiting.pop(-1 if self._takes_part else 0)
            self._compiling.add(kernel)
            return kernel

    def _feed(self, process: subprocess.Popen[bytes]) -> None:
        """Send kernels to one worker, each when it has finished the last, until it or the work ends."""
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError), process.stdin, process.stdout:
            is_alive = process.stdout.readline()
            while is_alive and (kernel := self._take()):
                try:
                    process.stdin.write(f"{kernel.name}\n".encode())
                    is_alive = process.stdout.readline()
                finally:
                    self._finish(kernel)
        with self._changed:
            self._live_workers -= 1
            self._changed.notify_all()


def _start_worker() -> subprocess.Popen[bytes] | None:
    """Start a worker process, or return None if that cannot be done.

    A worker that fails says nothing: its kernel is then compiled by whoever needs it.
    """
    paths = os.pathsep.join(filter(None, sys.path))
    with contextlib.suppress(OSError):
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": paths},
        )
    return None


def _serve() -> None:
    """Be a worker: compile each kernel that a line of standard input names, and answer with an empty line."""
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
