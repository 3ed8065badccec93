"""Reloads a model when its files change."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gabarites.loading.model import Loaded, Model, Scenery
from gabarites.scene.io.library import Library
from gabarites.workbench.notices import Notices
from gabarites.workbench.tasks import Tasks

_INTERVAL = 0.4  # seconds between two looks at the files


class _Stamp(NamedTuple):
    """What tells one state of a file from another."""

    modified_ns: int
    size: int


def _stamp_of(path: Path) -> _Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return _Stamp(status.st_mtime_ns, status.st_size)


class Watcher:
    """Watches the files of the models in use. `swap` is called with the old model and the reloaded one."""

    def __init__(
        self, library: Library, tasks: Tasks, notices: Notices, swap: Callable[[Loaded, Loaded], None]
    ) -> None:
        self._library = library
        self._tasks = tasks
        self._notices = notices
        self._swap = swap
        self._as_loaded: dict[Path, _Stamp | None] = {}
        self._last_seen: dict[Path, _Stamp | None] = {}
        self._next_look = 0.0

    def poll(self, models: Sequence[Model | Scenery]) -> None:
        """Start to reload those of these models whose files have changed."""
        paths = {path for model in models for path in model.files}
        # A new model's files are seen at once, or an early change would pass for how they were loaded.
        if time.monotonic() < self._next_look and paths <= self._last_seen.keys():
            return
        self._next_look = time.monotonic() + _INTERVAL
        changed = self._changed(paths)
        for model in models:
            if changed.intersection(model.files):
                reload = partial(self._library.reload, model)
                self._tasks.submit(f"Reloading {model.path.name}", reload, partial(self._finish, model))

    def _changed(self, paths: set[Path]) -> set[Path]:
        """Return the files that have changed and are no longer being written: they looked alike twice."""
        seen = {path: _stamp_of(path) for path in paths}
        as_loaded = {path: self._as_loaded.get(path, stamp) for path, stamp in seen.items()}
        settled = {
            path: stamp for path, stamp in seen.items() if stamp and stamp == self._last_seen.get(path)
        }
        self._as_loaded = as_loaded | settled
        self._last_seen = seen
        return {path for path, stamp in settled.items() if stamp != as_loaded[path]}

    def _finish(self, old: Loaded, new: Loaded) -> None:
        self._swap(old, new)
        self._notices.add(f"Reloaded {new.path.name}")
        self._notices.warn(new.load_warnings)
