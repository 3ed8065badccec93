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

_MOST_WORKERS = 4  # each holds its own numba, and translates the common helpers again


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """From the first miss until it is closed, works through the kernels that the cache lacks, in order.

    If `takes_part`, this process compiles too, whenever it would otherwise wait for a worker.
    """

    def __init__(self, kernels: Iterable[Kernel], takes_part: bool) -> None:
        self._kernels, self._takes_part = list(kernels), takes_part
        self._waiting: list[Kernel] = []
        self._in_hand: set[Kernel] = set()
        self._change, self._processes = threading.Condition(), list[subprocess.Popen[bytes]]()
        self._missing = self._serving = 0
        self._has_begun = self._is_closed = False
        # Until the cars are read, their reading should have the cores to itself.
        self._holds_back = not takes_part
        on_miss.append(self._await)

    @property
    def progress(self) -> float | None:
        """From 0 to 1, while it is at work."""
        left = len(self._waiting) + len(self._in_hand)
        return 1 - left / self._missing if left else None

    def load_behind(self) -> None:
        """Has every kernel made ready on another thread, which quitting does not wait for."""

        def load() -> None:
            for kernel in self._kernels:
                if not kernel.is_ready and kernel.file.read() is None:
                    self._await(kernel)
                if not self._is_closed:
                    kernel.prepare()

        threading.Thread(target=load, daemon=True).start()

    def close(self) -> None:
        on_miss.remove(self._await)
        with self._change:
            self._has_begun = self._is_closed = True
            self._waiting.clear()
            self._change.notify_all()
        for process in self._processes:
            process.kill()
            process.wait()

    def _begin(self) -> None:
        self._has_begun = True
        self._waiting = [
            each for each in self._kernels if each.file.path and not (each.is_ready or each.file.read())
        ]
        self._missing = len(self._waiting)
        for _ in range(min(cores() - self._takes_part, self._missing - self._takes_part, _MOST_WORKERS)):
            if process := _start():
                self._processes.append(process)
                self._serving += 1
                threading.Thread(target=self._feed, args=(process,), daemon=True).start()

    def _await(self, kernel: Kernel) -> None:
        """Returns when the kernel is in the cache, or is left for the caller to compile."""
        while True:
            with self._change:
                if not self._has_begun:
                    self._begin()
                if kernel.job is not KernelGroup.LOAD:
                    self._holds_back = False
                    self._change.notify_all()
                if kernel in self._waiting:
                    self._waiting.remove(kernel)
                    if self._takes_part or not self._serving:
                        return
                    self._waiting.insert(0, kernel)
                elif kernel not in self._in_hand:
                    return
                if not (self._takes_part and self._waiting):
                    self._change.wait()
                    continue
                self._in_hand.add(other := self._waiting.pop(0))
            try:
                other.build()
            finally:
                self._finish(other)

    def _finish(self, kernel: Kernel) -> None:
        with self._change:
            self._in_hand.remove(kernel)
            self._change.notify_all()

    def _take(self) -> Kernel | None:
        with self._change:
            self._change.wait_for(
                lambda: not (self._holds_back and self._waiting) or self._waiting[0].job is KernelGroup.LOAD
            )
            if not self._waiting:
                return None
            # A process that takes part starts on the first kernels by itself, so workers start on the last.
            self._in_hand.add(kernel := self._waiting.pop(-1 if self._takes_part else 0))
            return kernel

    def _feed(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError), process.stdin, process.stdout:
            is_alive = process.stdout.readline()
            while is_alive and (kernel := self._take()):
                try:
                    process.stdin.write(f"{kernel.name}\n".encode())
                    is_alive = process.stdout.readline()
                finally:
                    self._finish(kernel)
        with self._change:
            self._serving -= 1
            self._change.notify_all()


def _start() -> subprocess.Popen[bytes] | None:
    """A worker that fails says nothing: its kernel is then compiled by whoever needs it."""
    pipe, paths = subprocess.PIPE, os.pathsep.join(filter(None, sys.path))
    with contextlib.suppress(OSError):
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            bufsize=0,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": paths},
        )
    return None


def _serve() -> None:
    """Compiles each kernel that a line names, and answers with a line."""
    names: SimpleQueue[str] = SimpleQueue()
    # On Windows, a library that looks at standard input as it loads would wait for our read to end.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def listen() -> None:
        while name := os.read(pipe, 1024):
            names.put(name.decode().strip())
        os._exit(0)  # the pipe closes however the parent ends, even in the middle of a compile

    threading.Thread(target=listen, daemon=True).start()
    while True:
        print(flush=True)
        module, name = names.get().split(":")
        getattr(import_module(module), name).build()


if __name__ == "__main__":
    _serve()
