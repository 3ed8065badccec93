"""Copies of a scene, for undo, for scrubbing, and for work on another thread."""

import copy
from dataclasses import dataclass

from gabarites.kernels.types import Ints
from gabarites.scene.scene import Scene, state_of
from gabarites.scene.storage.store import Store
from gabarites.scene.subject import SceneSubj


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The subjects of a scene as they were at one moment."""

    store: Store
    subjects: tuple[SceneSubj, ...]
    in_contact: Ints

    @classmethod
    def of(cls, scene: Scene) -> "Snapshot":
        """Return a snapshot of the scene as it is now."""
        state = state_of(scene)
        return cls(copy.copy(state.store), state.subjects, state.in_contact)

    def restore(self, scene: Scene) -> None:
        """Put the scene back as it was. The handles of that time work again, and later ones go stale."""
        state_of(scene).restore(copy.copy(self.store), self.subjects, self.in_contact)


def snapshot_bytes(scene: Scene) -> int:
    """Return the memory that a snapshot of the scene would take."""
    return state_of(scene).store.nbytes


def twin_of(scene: Scene) -> Scene:
    """Return a scene with the same shapes, poses and layers, but no handles and so no users' rules."""
    twin = Scene(scene.table, ground=scene.ground)
    store = copy.copy(state_of(scene).store)
    store["filters"][:] = False
    store["reacts"][:] = False
    state_of(twin).store = store
    return twin
