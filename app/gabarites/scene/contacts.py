"""The answer to `check_collisions`, and the filter that leaves out the pairs which subjects ignore."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.kernels.types import Floats, Indices, Ints
from gabarites.scene.storage.state import NO_PAIRS, SceneState


@dataclass(eq=False, slots=True)
class Contacts:
    """The deepest contact of each colliding pair. Subjects are counted in the order of `scene.subjects`."""

    pairs: Ints  # (K, 2), i < j, sorted
    depth: Floats  # (K,) metres; negative for a near miss
    normal: Floats  # (K, 3) unit, from i to j
    point: Floats  # (K, 3) halfway between the two surfaces
    pieces: Indices  # (K, 2) which of each subject's `pieces`; -1 for a mesh

    def __len__(self) -> int:
        return len(self.pairs)


def wanted_contacts(state: SceneState, columns: Sequence[NDArray[Any]], exact: bool) -> Contacts:
    """Return a contact kernel's columns as `Contacts`, without the pairs that their subjects ignore."""
    if state.may_filter:
        ignored = PairFilter(state).ignored_rows(columns[0])
        if ignored:
            columns = [np.delete(column, ignored, axis=0) for column in columns]
    pairs, pieces, depth, normal, point = columns
    if exact:  # meshes have no inside, and so no depth
        depth = np.minimum(depth, 0.0)
    return Contacts(pairs, depth, normal, point, pieces)


class PairFilter:
    """Asks the subjects that have an `ignore_collision` of their own which pairs to leave out.

    It lives for one call on a scene, and asks about each pair once.
    """

    def __init__(self, state: SceneState) -> None:
        self._state = state
        self._answers: dict[tuple[int, int], bool] = {}

    def ignored_rows(self, pairs: Ints) -> list[int]:
        """Return the rows of (K, 2) pairs that either subject ignores."""
        if not self._state.may_filter:
            return []
        self._state.refuse_inside("ignore_collision", "look for collisions")
        rows = np.flatnonzero(self._state.store["filters"][pairs].any(axis=1))
        with self._state.running("ignore_collision"):
            return [row for row, (i, j) in zip(rows.tolist(), pairs[rows].tolist()) if self._ignores(i, j)]

    def wanted(self, pairs: Ints) -> Ints:
        """Return the pairs that neither subject ignores."""
        ignored = self.ignored_rows(pairs)
        return np.delete(pairs, ignored, axis=0) if ignored else pairs

    def ignored_so_far(self) -> Ints:
        """Return every pair that this filter has been told to ignore."""
        pairs = [pair for pair, ignored in self._answers.items() if ignored]
        return np.array(pairs, np.int64) if pairs else NO_PAIRS

    def _ignores(self, i: int, j: int) -> bool:
        if (i, j) not in self._answers:
            first, second = self._state.handles[i], self._state.handles[j]
            self._answers[i, j] = bool(first.ignore_collision(second) or second.ignore_collision(first))
        return self._answers[i, j]
