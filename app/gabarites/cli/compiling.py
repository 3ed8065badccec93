"""Works out which kernels a command will need, so that a first run can compile them side by side."""

import argparse
import contextlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gabarites.cli.output import note
from gabarites.kernels.registry import Kernel, KernelGroup, all_kernels, imported_kernels, on_miss
from gabarites.kernels.workers import Workers

_FITTING_VERBS = ("fit", "export", "audit")
_SCENE_VERBS = ("check", "resolve", "render")


@contextmanager
def compiling_ahead(arguments: argparse.Namespace) -> Iterator[None]:
    """Compile the command's kernels in worker processes while the block runs it."""
    if arguments.verb == "view":  # the window has workers of its own
        yield
        return
    kernels = imported_kernels(_groups_for(arguments))
    with _explaining_the_wait(), contextlib.closing(Workers(kernels, takes_part=True)):
        yield


def compile_all() -> None:
    """Compile every kernel into the cache."""
    kernels = all_kernels()
    with _explaining_the_wait(), contextlib.closing(Workers(kernels, takes_part=True)):
        for each in kernels:
            each.prepare()


def _groups_for(arguments: argparse.Namespace) -> set[KernelGroup]:
    """Return the kernel groups that a command is known to need before it has read its files."""
    groups = {KernelGroup.LOAD}
    searches = arguments.fit == "snug" or (arguments.pieces or 1) > 1 or arguments.shapes in ("mixed", "hull")
    if searches or arguments.verb in _FITTING_VERBS:
        groups.add(KernelGroup.FIT)
    if arguments.verb in _SCENE_VERBS:
        groups |= _scene_groups(arguments)
    return groups


def _scene_groups(arguments: argparse.Namespace) -> set[KernelGroup]:
    # Imported here, so that the verbs without a scene do not wait for its modules.
    from gabarites.scene.kernel_groups import Contents, groups_to_run

    given = vars(arguments)
    has_scenery = bool(given.get("scenery"))
    contents = Contents(meshes=has_scenery or bool(given.get("exact") or given.get("pair")))
    return groups_to_run(contents, resolves=arguments.verb != "check", steps=bool(given.get("demo")))


@contextmanager
def _explaining_the_wait() -> Iterator[None]:
    """Tell a person at a terminal, once, if a kernel has to be compiled during the block."""
    has_said = False

    def say_once(_: Kernel) -> None:
        nonlocal has_said
        if not has_said and sys.stderr.isatty():
            note("compiling kernels; this happens once")
        has_said = True

    on_miss.append(say_once)
    try:
        yield
    finally:
        on_miss.remove(say_once)
