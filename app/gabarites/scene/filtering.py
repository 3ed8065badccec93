"""Asks the subjects that have an `ignore_collision` of their own which pairs to leave out."""

from __future__ import annotations

import numpy as np

from gabarites.kernels.types import Ints
from gabarites.scene.state import SceneState


class PairFilter:
    """Lives for one call on a scene, and asks about each pair once."""

    def __init__(self, state: SceneState) -> None:
        self._state = state
        self._answers: dict[tuple[int, int], bool] = {}

    def ignored_rows(self, pairs: Ints) -> list[int]:
        if not self._state.may_filter:
            return []
        self._state.refuse_inside("ignore_collision", "look for collisions")
        rows = np.flatnonzero(self._state.store["filters"][pairs].any(axis=1))
        with self._state.running("ignore_collision"):
            return [row for row, (i, j) in zip(rows.tolist(), pairs[rows].tolist()) if self._ignores(i, j)]

    def wanted(self, pairs: Ints) -> Ints:
        ignored = self.ignored_rows(pairs)
        return np.delete(pairs, ignored, axis=0) if ignored else pairs

    def ignored_so_far(self) -> Ints:
        pairs = [pair for pair, ignored in self._answers.items() if ignored]
        return np.array(pairs, np.int64) if pairs else np.empty((0, 2), np.int64)

    def _ignores(self, i: int, j: int) -> bool:
        if (i, j) not in self._answers:
            first, second = self._state.handles[i], self._state.handles[j]
            self._answers[i, j] = bool(first.ignore_collision(second) or second.ignore_collision(first))
        return self._answers[i, j]
