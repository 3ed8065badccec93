"""A scene as it was, for undo, for scrubbing, and for work on another thread."""

import copy
from dataclasses import dataclass

from gabarites.kernels.types import Ints
from gabarites.scene.scene import Scene, state_of
from gabarites.scene.store import Store
from gabarites.scene.subject import SceneSubj


@dataclass(frozen=True, eq=False)
class Snapshot:
    store: Store
    subjects: tuple[SceneSubj, ...]
    in_contact: Ints

    @classmethod
    def of(cls, scene: Scene) -> "Snapshot":
        state = state_of(scene)
        return cls(copy.copy(state.store), state.subjects, state.in_contact)

    def restore(self, scene: Scene) -> None:
        """The handles of that time work again, and later ones go stale."""
        state_of(scene).restore(copy.copy(self.store), self.subjects, self.in_contact)


def snapshot_bytes(scene: Scene) -> int:
    return state_of(scene).store.nbytes


def twin_of(scene: Scene) -> Scene:
    """The same shapes, poses and layers. It has no handles, and so no rules of its own."""
    twin = Scene(scene.table, ground=scene.ground)
    store = state_of(twin).store = copy.copy(state_of(scene).store)
    store["filters"][:] = store["reacts"][:] = False
    return twin
