"""Changes to a scene that the viewer needs, and the public API does not offer."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from gabarites.collision.tables import KINEMATIC
from gabarites.kernels.types import Floats
from gabarites.scene.forms import Form, ShapeSource
from gabarites.scene.scene import Scene, state_of
from gabarites.scene.subject import SceneSubj


def swap_source(scene: Scene, old: ShapeSource, new: ShapeSource) -> None:
    """Give the new shape to every subject that has the old one."""
    state_of(scene).store.swap_source(old, new)


def set_source(subject: SceneSubj, source: ShapeSource) -> None:
    """Give one subject another shape."""
    state_of(subject.scene).store.set_source(subject.index, source)


def paint_from(scene: Scene, first: int, paints: Floats) -> None:
    """Paint the subjects from this row to the last."""
    state_of(scene).store["paints"][first:] = paints


@contextmanager
def kinematic(subjects: Iterable[SceneSubj]) -> Iterator[None]:
    """Make subjects kinematic for the length of the block, as while a person holds them.

    They push all others aside and ignore their own velocities, but static subjects and the table's edge
    still stop them. Their mass and `static` stay as they are.
    """
    held = list(subjects)
    _set_kinematic(held, True)
    try:
        yield
    finally:
        _set_kinematic(held, False)


def _set_kinematic(subjects: list[SceneSubj], is_kinematic: bool) -> None:
    for subject in subjects:
        if subject.alive:  # a reaction may have removed it
            state_of(subject.scene).store["traits"][subject.index, KINEMATIC] = is_kinematic


@contextmanager
def colliding_by_hulls(scene: Scene, is_wanted: bool) -> Iterator[None]:
    """Move every model as its convex hull, for the length of the block.

    This is how cars move while the meshes are collided: only convex pieces can be swept along a path, and a
    hull is the tightest one that keeps the mesh from touching.
    """
    store = state_of(scene).store
    store.move_as(Form.HULL if is_wanted else Form.PIECES)
    try:
        yield
    finally:
        store.move_as(Form.PIECES)
