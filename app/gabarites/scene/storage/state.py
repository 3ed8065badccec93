"""The state of a scene, which `Scene` and `SceneSubj` share. It imports neither."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError
from gabarites.geometry.checks import finite
from gabarites.kernels.types import Floats, Ints
from gabarites.motion.bounds import Bounds
from gabarites.scene.storage.store import Store

# The functions that a user may give a subject, and the column that marks those who have one.
HOOK_COLUMNS = {"process_collision": "reacts", "ignore_collision": "filters"}
NO_PAIRS = np.empty((0, 2), np.int64)
_MOST_STEPS_KEPT = 100


class SceneState:
    """All that a scene holds. `owner` is the Scene, and `handles` are its subjects, in the store's order."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner
        self.store = Store()
        self.handles: list[Any] = []
        self.bounds = Bounds(math.inf, math.inf, is_planar=False)
        self.has_ground = False  # whether subjects keep to a plane even when there is no table
        self.record: Any = None  # what its file said beyond this, if it has one
        self.in_contact: Ints = NO_PAIRS  # the pairs that touched in the last step
        # The latest steps in which a contact began: the ids of those pairs, their points and their speeds.
        self.impacts: deque[tuple[Ints, Floats, Floats]] = deque(maxlen=_MOST_STEPS_KEPT)
        self.was_edited = False  # whether a program may have moved any subject since then
        self.leaving: list[Any] | None = None  # removals that wait for a pair's reactions to end
        self.may_filter = False  # whether any subject has had an `ignore_collision` of its own
        self.renames = 0  # how often a subject has been given a name
        self._listed: tuple[Any, ...] | None = None
        self._running_hook: str | None = None

    @property
    def subjects(self) -> tuple[Any, ...]:
        """The handles as a tuple, which is the same object until a subject comes or goes."""
        if self._listed is None:
            self._listed = tuple(self.handles)
        return self._listed

    @property
    def table(self) -> tuple[float, float] | None:
        """The table's width and depth, or None if there are no edges."""
        half_width, half_depth, _ = self.bounds
        return (2 * half_width, 2 * half_depth) if half_width < math.inf else None

    def set_table(self, size: ArrayLike | None) -> None:
        """Set the table's width and depth, or remove its edges with None."""
        if size is None:
            self.bounds = Bounds(math.inf, math.inf, is_planar=self.has_ground)
            return
        width, depth = finite("table", size, 2).tolist()
        if min(width, depth) <= 0:
            raise GabaritesError(f"table must have a width and a depth above 0, not {[width, depth]}")
        self.bounds = Bounds(width / 2, depth / 2, is_planar=True)

    def add(self, handles: Sequence[Any]) -> None:
        """Note the handles of subjects that were just appended to the store."""
        self.handles += handles
        self._listed = None

    def remove(self, row: int) -> None:
        """Remove a subject and its contacts, or put that off while a pair's reactions run."""
        if self.leaving is not None:
            self.leaving.append(self.handles[row])
            return
        self.store.delete(row)
        del self.handles[row]
        self._listed = None
        others = self.in_contact[(self.in_contact != row).all(axis=1)]
        self.in_contact = np.where(others > row, others - 1, others)

    def restore(self, store: Store, subjects: tuple[Any, ...], in_contact: Ints) -> None:
        """Go back to an earlier store, with the handles and contacts of its time."""
        self.store = store
        self.handles = list(subjects)
        self._listed = subjects
        self.in_contact = in_contact

    def mark_hook(self, hook: str, rows: int | slice) -> None:
        """Note that these subjects have a function of their own by this name."""
        self.store[HOOK_COLUMNS[hook]][rows] = True
        if hook == "ignore_collision":
            self.may_filter = True

    @contextmanager
    def running(self, hook: str) -> Iterator[None]:
        """Note that users' functions of this name are being called, for the length of the block."""
        outer = self._running_hook
        self._running_hook = hook
        try:
            yield
        finally:
            self._running_hook = outer

    def refuse_inside(self, hook: str, doing: str) -> None:
        """Raise an error that names what was tried, if it was tried from inside this hook."""
        if self._running_hook == hook:
            raise GabaritesError(f"cannot {doing} from inside {hook}")
