"""Asks the subjects that have an `ignore_collision` of their own which pairs to leave out."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from gabarites.geometry.vectors import Ints

if TYPE_CHECKING:
    from gabarites.scene.scene import Scene


@contextmanager
def running_hook(scene: Scene, hook: str) -> Iterator[None]:
    outer, scene._running_hook = scene._running_hook, hook
    try:
        yield
    finally:
        scene._running_hook = outer


class PairFilter:
    """Lives for one call on a scene, and asks about each pair once."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._any_filter = np.count_nonzero(scene._store["filters"]) > 0
        self._answers: dict[tuple[int, int], bool] = {}

    def ignored_rows(self, pairs: Ints) -> list[int]:
        if not self._any_filter:
            return []
        scene, filters = self._scene, self._scene._store["filters"]
        scene._refuse_inside("ignore_collision", "look for collisions")
        rows = np.flatnonzero(filters[pairs].any(axis=1))
        with running_hook(scene, "ignore_collision"):
            return [row for row, (i, j) in zip(rows.tolist(), pairs[rows].tolist()) if self._ignores(i, j)]

    def wanted(self, pairs: Ints) -> Ints:
        ignored = self.ignored_rows(pairs)
        return np.delete(pairs, ignored, axis=0) if ignored else pairs

    def ignored_so_far(self) -> Ints:
        pairs = [pair for pair, ignored in self._answers.items() if ignored]
        return np.array(pairs, np.int64) if pairs else np.empty((0, 2), np.int64)

    def _ignores(self, i: int, j: int) -> bool:
        if (i, j) not in self._answers:
            first, second = self._scene._subjects[i], self._scene._subjects[j]
            self._answers[i, j] = bool(first.ignore_collision(second) or second.ignore_collision(first))
        return self._answers[i, j]
