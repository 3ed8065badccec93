"""The answer to `check_collisions`, and the filter that leaves out the pairs which subjects ignore."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.kernels.types import Floats, Indices, Ints, Mask
from gabarites.scene.storage.state import NO_PAIRS, SceneState
from gabarites.scene.storage.store import Store


@dataclass(eq=False, slots=True)
class Contacts:
    """The deepest contact of each colliding pair. Subjects are counted in the order of `scene.subjects`."""

    pairs: Ints  # (K, 2), i < j, sorted
    depth: Floats  # (K,) metres; negative for a near miss
    normal: Floats  # (K, 3) unit, from i to j
    point: Floats  # (K, 3) halfway between the two surfaces
    pieces: Indices  # (K, 2) which of each subject's `pieces`; -1 for a mesh
    _links: Ints | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def links(self) -> Ints:
        """Which of each subject's `model.links` touch, (K, 2). It is 0 for a rigid subject."""
        return np.zeros_like(self.pairs) if self._links is None else self._links


def wanted_contacts(state: SceneState, columns: Sequence[NDArray[Any]], exact: bool) -> Contacts:
    """Return a contact kernel's columns as `Contacts`, without the pairs that their subjects ignore."""
    if state.may_filter or state.store.has_joints:
        ignored = PairFilter(state, exact).ignored_rows(columns[0])
        if ignored:
            columns = [np.delete(column, ignored, axis=0) for column in columns]
    pairs, pieces, depth, normal, point = columns
    if exact:  # meshes have no inside, and so no depth
        depth = np.minimum(depth, 0.0)
    contacts = Contacts(pairs, depth, normal, point, pieces)
    return _by_subject(state.store, contacts) if state.store.has_joints else contacts


def _by_subject(store: Store, contacts: Contacts) -> Contacts:
    """Return the deepest contact of each pair of subjects, from the contacts of their bodies."""
    assert store.rigging
    if not (store.rigging.has_links and len(contacts)):
        return contacts
    pairs, links, is_swapped = subject_pairs(store, contacts.pairs)
    pieces = pieces_of_subjects(store, contacts.pairs, contacts.pieces)
    pieces[is_swapped] = pieces[is_swapped, ::-1]
    contacts.normal[is_swapped] *= -1
    keys = pairs.dot((store.count, 1))
    order = np.lexsort((-contacts.depth, keys))
    rows = order[np.diff(keys[order], prepend=-1) > 0]
    return Contacts(
        pairs[rows],
        contacts.depth[rows],
        contacts.normal[rows],
        contacts.point[rows],
        pieces[rows],
        links[rows],
    )


def subject_pairs(store: Store, pairs: Ints) -> tuple[Ints, Ints, Mask]:
    """Return the subjects and the links of pairs of bodies, lower subject first, and which were swapped."""
    assert store.rigging
    is_swapped = np.greater(*store.rigging.owners[pairs].T)
    pairs = np.where(is_swapped[:, None], pairs[:, ::-1], pairs)
    return store.rigging.owners[pairs], store.rigging.links[pairs], is_swapped


def pieces_of_subjects(store: Store, bodies: Ints, pieces: NDArray[Any]) -> NDArray[Any]:
    """Return which of their subjects' pieces these pieces of bodies are. A mesh's stays -1."""
    starts, rows = store.piece_rows
    return np.where(pieces < 0, pieces, rows[starts[store.bodies.shape[bodies]] + np.maximum(pieces, 0)])


class PairFilter:
    """Says which pairs of bodies to leave out: those of one rig, and those that an `ignore_collision` names.

    Unless it is `exact`, it also leaves out links that have no pieces. It lives for one call on a scene, and
    asks about each pair once.
    """

    def __init__(self, state: SceneState, exact: bool = False) -> None:
        self._exact = exact
        self._state = state
        self._answers: dict[tuple[int, int], bool] = {}
        self._is_needed = state.may_filter or state.store.has_joints

    def ignored_rows(self, pairs: Ints) -> list[int]:
        """Return the rows of (K, 2) pairs that are to be left out."""
        return self.are_ignored(pairs).nonzero()[0].tolist() if self._is_needed else []

    def are_ignored(self, pairs: Ints) -> Mask:
        """Return whether each of (K, 2) pairs is to be left out."""
        state = self._state
        rigging = state.store.rigging
        is_ignored = np.equal(*rigging.leaders.take(pairs).T) if rigging else np.zeros(len(pairs), bool)
        if rigging and state.store.ghosts is not None and not self._exact:
            is_ignored |= state.store.ghosts[pairs].any(axis=1)
        if state.may_filter:
            state.refuse_inside("ignore_collision", "look for collisions")
            subjects = np.sort(state.store.subjects_of(pairs), axis=1)
            rows = np.flatnonzero(state.store["filters"][subjects].any(axis=1) & ~is_ignored)
            with state.running("ignore_collision"):
                is_ignored[rows] = [self._ignores(i, j) for i, j in subjects[rows].tolist()]
        return is_ignored

    def ignored_rigs(self, pairs: Ints) -> list[int]:
        """Return the rows of pairs of leaders between whose rigs any pair of bodies is to be left out."""
        rigging = self._state.store.rigging
        if not (rigging and self._state.may_filter):
            return []
        bodies, rows = rigging.by_rig.pairs_between(pairs)
        return np.unique(rows[self.are_ignored(self._state.store.subjects_of(bodies))]).tolist()

    def split(self, pairs: Ints) -> tuple[Ints, Ints, Mask | None]:
        """Return the pairs to keep and those to leave out, and which were kept, or None if all were."""
        if self._is_needed and len(pairs) and (is_ignored := self.are_ignored(pairs)).any():
            is_kept = ~is_ignored
            return pairs.compress(is_kept, axis=0), pairs.compress(is_ignored, axis=0), is_kept
        return pairs, NO_PAIRS, None

    def _ignores(self, i: int, j: int) -> bool:
        if (i, j) not in self._answers:
            first, second = self._state.handles[i], self._state.handles[j]
            self._answers[i, j] = bool(first.ignore_collision(second) or second.ignore_collision(first))
        return self._answers[i, j]
