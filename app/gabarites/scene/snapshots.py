"""A scene as it was, for undo, for scrubbing, and for work on another thread."""

from dataclasses import dataclass

from gabarites.geometry.vectors import Ints
from gabarites.scene.scene import Scene
from gabarites.scene.store import Store
from gabarites.scene.subject import SceneSubj


@dataclass(frozen=True, eq=False)
class Snapshot:
    store: Store
    subjects: tuple[SceneSubj, ...]
    in_contact: Ints

    @classmethod
    def of(cls, scene: Scene) -> "Snapshot":
        return cls(scene._store.copy(), scene.subjects, scene._in_contact)

    def restore(self, scene: Scene) -> None:
        """The handles of that time work again, and later ones go stale."""
        if scene.subjects is not self.subjects:
            for subject in scene.subjects:
                subject._scene = None
            for subject in self.subjects:
                subject._scene = scene
        scene._subjects, scene._listed = list(self.subjects), self.subjects
        scene._store, scene._in_contact = self.store.copy(), self.in_contact


def twin_of(scene: Scene) -> Scene:
    """The same shapes, poses and layers. It has no handles, and so no rules of its own."""
    twin = Scene(scene.table)
    twin._store = scene._store.copy()
    twin._store["filters"][:] = twin._store["reacts"][:] = False
    return twin
