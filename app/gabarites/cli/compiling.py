"""Which kernels a command will need, so that a first run can compile them side by side."""

import argparse
import contextlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from gabarites.cli.output import note
from gabarites.kernels.registry import KernelGroup, all_kernels, imported_kernels, on_miss
from gabarites.kernels.workers import Workers

_JOBS = {
    "inspect": [KernelGroup.LOAD],
    "fit": [KernelGroup.LOAD, KernelGroup.FIT],
    "export": [KernelGroup.LOAD, KernelGroup.FIT],
    "check": [KernelGroup.LOAD, KernelGroup.COLLIDE],
    "resolve": [KernelGroup.LOAD, KernelGroup.COLLIDE, KernelGroup.RESOLVE],
    "render": [KernelGroup.LOAD, KernelGroup.COLLIDE, KernelGroup.RESOLVE],
}


@contextmanager
def compiling_ahead(arguments: argparse.Namespace) -> Iterator[None]:
    """The window has workers of its own."""
    if arguments.verb not in _JOBS:
        yield
        return
    jobs = list(_JOBS[arguments.verb])
    if arguments.fit == "snug" or (arguments.capsules or 1) > 1 or arguments.shapes in ("mixed", "hull"):
        jobs.append(KernelGroup.FIT)
    if (
        getattr(arguments, "exact", False)
        or getattr(arguments, "pair", None)
        or getattr(arguments, "scenery", None)
    ):
        jobs += [KernelGroup.SOLIDS, KernelGroup.MESHES]
    if getattr(arguments, "demo", None):
        jobs += [KernelGroup.SOLIDS, KernelGroup.WALLS, KernelGroup.STEP]
    with _explained(), contextlib.closing(Workers(imported_kernels(jobs), takes_part=True)):
        yield


def compile_all() -> None:
    kernels = all_kernels()
    with _explained(), contextlib.closing(Workers(kernels, takes_part=True)):
        for each in kernels:
            each.prepare()


@contextmanager
def _explained() -> Iterator[None]:
    say_once = cache(lambda: note("compiling kernels; this happens once"))
    on_miss.append(listener := lambda _: say_once() if sys.stderr.isatty() else None)
    try:
        yield
    finally:
        on_miss.remove(listener)
