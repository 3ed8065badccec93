"""What the viewer needs to change and drive a scene, which the public API does not offer."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from gabarites.collision.queries.batches import Poses
from gabarites.collision.tables import DRIVEN, KINEMATIC, STATIC, has_walls
from gabarites.kernels.types import Floats
from gabarites.loading.model import Loaded
from gabarites.motion.driving import STEERING, drag_over_floor
from gabarites.motion.standing import Place
from gabarites.motion.walls.lists import NO_WALLS, SUBJECT, walls_near
from gabarites.scene.contacts import PairFilter
from gabarites.scene.forms import Form, ShapeSource
from gabarites.scene.queries import floors
from gabarites.scene.rigs import hitch_of
from gabarites.scene.scene import Scene, state_of
from gabarites.scene.stepping import drag_rig
from gabarites.scene.subject import SceneSubj, check_vehicle


def swap_source(scene: Scene, old: ShapeSource, new: ShapeSource) -> None:
    """Give the new shape to every subject that has the old one."""
    state_of(scene).store.swap_source(old, new)


def set_source(subject: SceneSubj, source: ShapeSource) -> None:
    """Give one subject another shape."""
    state_of(subject.scene).store.set_source(subject.index, source)


def copy_rigging(copies: Mapping[SceneSubj, SceneSubj]) -> None:
    """Give the copies of subjects the same values of joints, and the same hitches among themselves."""
    for subject, twin in copies.items():
        for name, value in subject.joints.items():
            twin.joints[name] = value
    for subject, twin in copies.items():
        found = hitch_of(state_of(subject.scene).store, subject.index)
        if found and subject.tractor and subject.tractor in copies:
            twin.hitch(copies[subject.tractor], *found[1])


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


def poses_on_floor(scene: Scene, model: Loaded, positions: ArrayLike, yaws: ArrayLike) -> Poses:
    """Return the poses of `Scene.stand`, without the cost of their ground clearances."""
    return floors.poses_on_floor(state_of(scene).store, model, positions, yaws)


def has_own_ground(scene: Scene) -> bool:
    """Return whether the scene's scenery has a floor that takes the place of the plane y = 0."""
    return state_of(scene).store.has_floor


def room_around(scene: Scene, row: int, within: float = math.inf) -> floors.RoomAround:
    """Return the least clearances of the mesh of the subject in a row from the roof, sides and floor."""
    return floors.room_around(state_of(scene).store, row, within)


def collider_clearance(subject: SceneSubj) -> float:
    """Return the gap from the floor to a subject's collider, less the pieces at its wheels."""
    return floors.collider_clearance(state_of(subject.scene).store, subject.index)


def steering_angles(scene: Scene) -> Floats:
    """Return how far each subject steers to the left, in radians, or NaN if it is not driven."""
    store = state_of(scene).store
    return np.where(store["traits"][:, DRIVEN], store["controls"][:, STEERING], np.nan)


def drag_towards(subject: SceneSubj, position: ArrayLike) -> None:
    """Move a model over the floor towards a point of the plan. Walls, kerbs and drops stop it."""
    check_vehicle(subject.model, "be dragged over the floor")
    state = state_of(subject.scene)
    store = state.store
    row = subject.index
    shift = (np.asarray(position, float) - subject.position) * (1, 0, 1)
    state.was_edited = True
    if store.rigging and store.rigging.rigs_of(row):
        drag_rig(state, int(store.rigging.leaders[row]), shift)
        return
    shapes = store.moving_shapes
    traits = store["traits"].copy()
    traits[row, [STATIC, DRIVEN]] = False, True
    bodies = store.bodies._replace(traits=traits)
    walls = NO_WALLS
    if has_walls(bodies):
        leashes = np.zeros(store.count)
        leashes[row] = np.linalg.norm(shift)
        walls = walls_near(shapes, bodies, PairFilter(state).ignored_rows, leashes)
    own_walls = walls[walls[:, SUBJECT] == row]
    drag_over_floor(Place(shapes, bodies, own_walls, store.has_floor), row, tuple(shift))


def carry_to(scene: Scene, positions: Floats, rotations: Floats) -> None:
    """Do as `set_poses` does, but carry each rig rigidly by its leader."""
    state = state_of(scene)
    state.store["positions"][:] = positions
    state.store["rotations"][:] = rotations
    state.store.place_members()
    state.was_edited = True
