"""All that a scene holds. `Scene` and `SceneSubj` are its two public faces, and it knows neither."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gabarites.collision.tables import ENDLESS, Edges
from gabarites.errors import GabaritesError
from gabarites.geometry.checks import finite
from gabarites.kernels.types import Ints
from gabarites.scene.store import Store

HOOK_COLUMNS = {"process_collision": "reacts", "ignore_collision": "filters"}


class SceneState:
    """`owner` is the Scene, and `handles` are its subjects, in the order of the store's rows."""

    def __init__(self, owner: Any) -> None:
        self.owner, self.store = owner, Store()
        self.handles: list[Any] = []
        self.edges: Edges = (math.inf, math.inf)
        self.has_ground = False  # with no table
        self.record: Any = None  # what its file said beyond this, if it has one
        self.in_contact: Ints = np.empty((0, 2), np.int64)
        self.leaving: list[Any] | None = None  # while a pair's reactions run
        self.may_filter = False  # whether any subject has had an `ignore_collision` of its own
        self._listed: tuple[Any, ...] | None = None
        self._running_hook: str | None = None

    @property
    def subjects(self) -> tuple[Any, ...]:
        """The same tuple until a subject comes or goes."""
        if self._listed is None:
            self._listed = tuple(self.handles)
        return self._listed

    @property
    def table(self) -> tuple[float, float] | None:
        return (2 * self.edges[0], 2 * self.edges[1]) if self.edges < ENDLESS else None

    def set_table(self, size: ArrayLike | None) -> None:
        if size is None:
            self.edges = ENDLESS if self.has_ground else (math.inf, math.inf)
            return
        width, depth = finite("table", size, 2).tolist()
        if min(width, depth) <= 0:
            raise GabaritesError(f"table must have a width and a depth above 0, not {[width, depth]}")
        self.edges = width / 2, depth / 2

    def add(self, handles: Sequence[Any]) -> None:
        self.handles += handles
        self._listed = None

    def remove(self, row: int) -> None:
        if self.leaving is not None:
            self.leaving.append(self.handles[row])
            return
        self.store.delete(row)
        del self.handles[row]
        self._listed = None
        others = self.in_contact[(self.in_contact != row).all(axis=1)]
        self.in_contact = others - (others > row)

    def restore(self, store: Store, subjects: tuple[Any, ...], in_contact: Ints) -> None:
        self.store, self.handles, self._listed, self.in_contact = store, list(subjects), subjects, in_contact

    def mark_hook(self, hook: str, rows: int | slice) -> None:
        """These subjects have a function of their own by this name."""
        self.store[HOOK_COLUMNS[hook]][rows] = True
        self.may_filter |= hook == "ignore_collision"

    @contextmanager
    def running(self, hook: str) -> Iterator[None]:
        outer, self._running_hook = self._running_hook, hook
        try:
            yield
        finally:
            self._running_hook = outer

    def refuse_inside(self, hook: str, doing: str) -> None:
        if self._running_hook == hook:
            raise GabaritesError(f"cannot {doing} from inside {hook}")
