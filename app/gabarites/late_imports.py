"""Imports, on first use, the libraries that are slow to import and that only some work needs."""

import threading
from importlib import import_module
from typing import Any

_lock = threading.Lock()


def imported(name: str) -> Any:
    """Import a module and return it.

    Imports are made one at a time: two threads that enter a package by different modules can each find it
    half made.
    """
    with _lock:
        return import_module(name)
