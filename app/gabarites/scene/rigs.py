"""Hitches trailers, poses joints, carries the members of rigs along, and resolves each rig as one."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from gabarites.collision.tables import Shapes, with_own_poses
from gabarites.errors import GabaritesError
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, Scenery
from gabarites.motion.rigs.joints import TILT, VALUE
from gabarites.motion.rigs.trailing import follow_leaders, stand_members
from gabarites.motion.rigs.welding import welded, with_welded
from gabarites.motion.solver.mesh_resolve import separate_meshes
from gabarites.motion.solver.resolving import Outcome, Problem, overlaps, separate
from gabarites.motion.standing import Place
from gabarites.motion.walls.depenetration import free_stuck
from gabarites.motion.walls.lists import NO_WALLS
from gabarites.scene.contacts import PairFilter
from gabarites.scene.forms import Form, joints_of
from gabarites.scene.storage.rigging import LINK, PARENT_SUBJECT, SUBJECT, Hitch, hitch_table
from gabarites.scene.storage.state import SceneState
from gabarites.scene.storage.store import Store
from gabarites.vehicle.hitches import Kingpin, hitch_for, kingpin_of

_ON_THE_GROUND = 0.01  # metres from the plane y = 0
_NO_TILT = 1e-9
_NO_SHAPES = Shapes(*np.empty((3, 0, 0)))


@lru_cache(8)
def judged_kingpin(trailer: Model) -> Kingpin | None:
    """Return the kingpin that a model's mesh suggests, or None if it does not look like a trailer."""
    return kingpin_of(trailer.mesh.triangles[0], trailer.wheels)


@lru_cache(32)
def judged_hitch(trailer: Model, tractor: Model) -> Floats | None:
    """Return the point at which a vehicle's mesh would take a trailer, or None if it could not tow it."""
    kingpin = judged_kingpin(trailer)
    return hitch_for(kingpin, tractor.mesh.triangles[0], tractor.wheels) if kingpin else None


def hitch_of(store: Store, row: int) -> tuple[int, Hitch] | None:
    """Return the row of the subject to which this one is hitched, and the hitch; or None."""
    joint = _hitch_row(store, row)
    if joint is None:
        return None
    return store.row_of(store.joints.keys[joint, PARENT_SUBJECT]), Hitch.in_row(store.joints.rows[joint])


def _hitch_row(store: Store, row: int) -> int | None:
    if not store.has_joints:
        return None
    keys = store.joints.keys
    found = np.flatnonzero((keys[:, SUBJECT] == store["ids"][row]) & (keys[:, LINK] == 0))
    return int(found[0]) if len(found) else None


def unhitch(store: Store, row: int) -> None:
    """Free a subject from its hitch, if it has one. It stays where it is, at rest."""
    joint = _hitch_row(store, row)
    if joint is not None:
        store.drop_joints(np.arange(len(store.joints.keys)) == joint)


def hitch(state: SceneState, trailer: int, tractor: int, where: Hitch) -> None:
    """Hitch the subject in one row to that in another, and bring its kingpin to the hitch."""
    store = state.store
    for row in trailer, tractor:
        if isinstance(store.source_of(row), Scenery):
            raise GabaritesError(f"subject {state.handles[row].name!r} is scenery, which takes no hitch")
    ahead: tuple[int, object] | None = tractor, None
    while ahead:
        if ahead[0] == trailer:
            towed = "itself" if trailer == tractor else f"{state.handles[tractor].name!r}, which it tows"
            raise GabaritesError(f"subject {state.handles[trailer].name!r} cannot be hitched to {towed}")
        ahead = hitch_of(store, ahead[0])
    unhitch(store, trailer)
    store.end_driving(trailer)
    ids = store["ids"][trailer], store["ids"][tractor]
    stands = _has_scenery(store) or bool(abs(store["positions"][trailer, 1]) < _ON_THE_GROUND)
    before = with_own_poses(store.bodies)
    store.add_joints(hitch_table(ids, store.source_of(trailer), store.source_of(tractor), where))
    assert store.rigging
    store.bodies.positions[:], store.bodies.rotations[:] = before.positions, before.rotations
    before.positions[trailer] = np.nan  # so that it counts as moved, and keeps its rotation
    (rig,) = store.rigging.rigs_of(trailer)
    follow_leaders(_place(store, stands), before, store.rigging.rigs, rig, rig + 1, stands)
    state.was_edited = True


def _has_scenery(store: Store) -> bool:
    return any(isinstance(source, Scenery) for source in store.sources)


def _place(store: Store, stands: bool) -> Place:
    """Return where trailers look for floor. If they are not to stand, no shapes need be made ready."""
    if not stands:
        return Place(_NO_SHAPES, store.bodies, NO_WALLS, False)
    rows = store.scenery_rows
    return Place(store.shapes, store.bodies, np.column_stack([rows, rows]), store.has_floor)


def carry(store: Store, row: int) -> None:
    """Put the members of a subject's rig where their joints hold them, and on scenery's floor."""
    if store.rigging and _has_scenery(store) and store.rigging.has_trailer(row):
        (rig,) = store.rigging.rigs_of(row)
        stand_members(_place(store, True), store.rigging.rigs, rig, rig + 1)
    else:
        store.place_members(row)


@contextmanager
def trailing(store: Store, row: int | None = None) -> Iterator[None]:
    """Make the members of all rigs, or of one subject's, follow the poses that are set in the block."""
    rigging = store.rigging
    if not (rigging and (rigs := rigging.rigs_of(row))):
        yield
        return
    before = with_own_poses(store.bodies)
    yield
    stands = _has_scenery(store)
    follow_leaders(_place(store, stands), before, rigging.rigs, rigs.start, rigs.stop, stands)


def set_column(store: Store, row: int, column: str, values: Floats) -> None:
    """Set a subject's row of a column, in a scene that has joints.

    A new position moves its whole rig. A new rotation turns all behind it, and swings a trailer on its hitch.
    """
    assert store.rigging
    leader = store.rigging.leaders[row]
    if column == "positions" and leader != row:
        values = store[column][leader] + values - store[column][row]
        row = leader
    if column == "rotations" and leader != row:
        with trailing(store, row):
            store[column][row] = values
        return
    store.with_links(column)[store.rigging.by_subject[row] if column == "traits" else row] = values
    if column in ("positions", "rotations"):
        carry(store, row)


def _joint_rows(store: Store, row: int) -> list[int]:
    """Return the rows of a subject's own joints in the joint table, in the order of its model's."""
    return store.rigging.joints[store.rigging.by_subject[row][1:]].tolist() if store.rigging else []


def joint_values(store: Store, row: int) -> dict[str, float]:
    """Return the value of each of a subject's joints, by name."""
    moves = store.joints.rows[_joint_rows(store, row), VALUE].tolist()
    return {
        joint.name: joint.held(joint.rest + move)
        for joint, move in zip(joints_of(store.source_of(row)), moves)
    }


def set_joint(store: Store, row: int, number: int, value: float) -> None:
    """Pose one of a subject's joints, within its limits."""
    joint = joints_of(store.source_of(row))[number]
    store.joints.rows[_joint_rows(store, row)[number], VALUE] = joint.held(value) - joint.rest
    carry(store, row)


def joint_tilts(store: Store, row: int) -> dict[str, Floats]:
    """Return, by name, the quaternion by which the floor tilts each link of a subject that it does tilt."""
    tilts = store.joints.rows[_joint_rows(store, row), TILT : TILT + 4]
    return {
        joint.name: tilt
        for joint, tilt in zip(joints_of(store.source_of(row)), tilts)
        if np.abs(tilt[:3]).max() > _NO_TILT
    }


def set_tilt(store: Store, row: int, number: int, tilt: Floats) -> None:
    """Tilt one of a subject's joints by a quaternion, as `joint_tilts` gave it."""
    store.joints.rows[_joint_rows(store, row)[number], TILT : TILT + 4] = tilt
    store.place_members(row)


def as_one(state: SceneState, form: Form, among: Shapes) -> Problem:
    """Return a copy of the bodies with each rig as one rigid shape, which is made of its shapes in a form.

    The other subjects keep the shapes that they have `among` these tables.
    """
    store = state.store
    assert store.rigging
    more, bodies = welded(store.shapes_in(form), with_own_poses(store.moving_bodies()), store.rigging.rigs)
    return Problem(with_welded(among, more), bodies, state.bounds, PairFilter(state).ignored_rigs)


def _take_poses(store: Store, problem: Problem) -> None:
    """Give the subjects the poses of `as_one`'s bodies, and carry the members along."""
    store.bodies.positions[:] = problem.bodies.positions
    store.bodies.rotations[:] = problem.bodies.rotations
    store.place_members()


def resolve_rigs(state: SceneState, exact: bool) -> Outcome:
    """Pull the subjects of a scene that has joints apart. If `exact`, each body of a rig is its hull."""
    store = state.store
    shapes = store.moving_shapes
    if exact:
        shapes = store.shapes_in(Form.MESH)
        problem = as_one(state, Form.HULL, shapes)
        outcome = separate_meshes(problem, as_one(state, Form.HULL, store.shapes_in(Form.HULL)).shapes)
    else:
        problem = as_one(state, store.moving_form, shapes)
        outcome = separate(problem)
    _take_poses(store, problem)
    if not state.may_filter:
        return outcome
    # A rule of one body has spared its whole rig, so others of its bodies may still overlap.
    pairs, depths = overlaps(
        Problem(shapes, store.bodies, state.bounds, PairFilter(state, exact).ignored_rows)
    )
    depth = float(depths.max(initial=outcome.depth))
    return Outcome(outcome.is_clear and not len(pairs), outcome.iterations, depth)


def free_stuck_rigs(state: SceneState) -> None:
    """Do as `free_stuck` does, in a scene that has joints."""
    problem = as_one(state, state.store.moving_form, state.store.moving_shapes)
    if free_stuck(*problem):
        _take_poses(state.store, problem)
