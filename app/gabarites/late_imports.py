"""Cuts the cost of imports. Slow libraries that only some work needs are imported on first use."""

import atexit
import gc
import threading
from importlib import import_module
from typing import Any

_lock = threading.Lock()
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def imported(name: str) -> Any:
    """Import a module and return it.

    Imports are made one at a time: two threads that enter a package by different modules can each find it
    half made.
    """
    with _lock:
        return import_module(name)


def collect_garbage_seldom() -> None:
    """Make the garbage collector run seldom, and not at exit. Only a process of our own may call this.

    Imports and numba make many objects that last, and searching them is a fifth of a short command.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
