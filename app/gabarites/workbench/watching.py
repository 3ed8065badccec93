"""Notices when a model's files change."""

import time
from collections.abc import Iterable
from pathlib import Path

from gabarites.loading.model import Model

_INTERVAL = 0.4  # seconds

Stamp = tuple[int, int] | None


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


class Watcher:
    def __init__(self) -> None:
        self._known: dict[Path, Stamp] = {}
        self._last_seen: dict[Path, Stamp] = {}
        self._due = 0.0

    def changed(self, models: Iterable[Model]) -> list[Model]:
        """A file counts once it has looked the same twice, so that one still being written is left alone."""
        if time.monotonic() < self._due:
            return []
        self._due, models = time.monotonic() + _INTERVAL, list(models)
        seen = {path: _stamp(path) for model in models for path in model._info.source.files}
        self._known = {path: self._known.get(path, stamp) for path, stamp in seen.items()}
        settled = {
            path: stamp for path, stamp in seen.items() if stamp and stamp == self._last_seen.get(path)
        }
        changed = {path for path, stamp in settled.items() if stamp != self._known[path]}
        self._known, self._last_seen = self._known | settled, seen
        return [model for model in models if changed.intersection(model._info.source.files)]
