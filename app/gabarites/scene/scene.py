"""`Scene`: a set of subjects, and what can be done with them together."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gabarites.collision.queries.contacts import find_contacts
from gabarites.collision.tables import STATIC, Bodies, with_own_poses
from gabarites.errors import GabaritesError
from gabarites.files import Objection, Permit
from gabarites.geometry.checks import amount, finite, path_of, switch, unit_quaternions
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.transforms import yaw_rotations
from gabarites.kernels.types import Floats, Mask
from gabarites.late_imports import imported
from gabarites.loading.model import Loaded
from gabarites.loading.options import LoadOptions
from gabarites.motion.solver.mesh_resolve import separate_meshes
from gabarites.motion.solver.resolving import Problem, separate
from gabarites.scene.contacts import Contacts, PairFilter, wanted_contacts
from gabarites.scene.forms import Form, check_shape, form_for
from gabarites.scene.io.documents import Record, read_scene, write_scene
from gabarites.scene.io.library import Library
from gabarites.scene.io.scene_file import unless_a_scene
from gabarites.scene.queries.floors import stand
from gabarites.scene.queries.results import Closest, Found, RayHit, Resolution, StepEvents, Stood, Swept
from gabarites.scene.queries.spatial import (
    check_one_way,
    closest_of,
    collides,
    first_hit,
    nearest_along_rays,
    nearest_on_path,
    nearest_to_poses,
    points_in_plan,
    poses_given,
    poses_in_plan,
    zero_heading,
)
from gabarites.scene.rigs import resolve_rigs, trailing
from gabarites.scene.stepping import step_scene
from gabarites.scene.storage.poses import store_poses
from gabarites.scene.storage.state import HOOK_COLUMNS, SceneState
from gabarites.scene.subject import SceneSubj, attach, check_static, checked_paint

Skipped = SceneSubj | int | Iterable[SceneSubj | int] | None


class Scene:
    """A set of subjects on a table of this width (X) and depth (Z), centred on the origin; or in space.

    With `ground` there are no edges, but subjects slide and yaw as on a table.
    Where a query is `exact`, each model is its mesh, not its gabarites.
    """

    def __init__(self, table: ArrayLike | None = None, *, ground: bool = False) -> None:
        self._state = SceneState(self)
        self._state.has_ground = switch("ground", ground)
        self.table = table

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Scene:
        """Return the scene that a scene file describes."""
        return open_scene(path_of("path", path), LoadOptions(), Library())

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the scene to a scene file, which holds all but the subjects' own functions.

        Only `force` replaces a file of another kind.
        """
        save_scene(self, path_of("path", path), Library(), Permit(force=switch("force", force)))

    def __len__(self) -> int:
        return self._state.store.count

    def _repr_png_(self) -> bytes | None:
        """Return the picture by which a notebook shows the scene."""
        return imported("gabarites.the_app").notebook_picture(self)  # drawing is in the layers above

    @property
    def table(self) -> tuple[float, float] | None:
        """The table's width and depth, or None if there are no edges."""
        return self._state.table

    @table.setter
    def table(self, size: ArrayLike | None) -> None:
        self._state.set_table(size)

    @property
    def ground(self) -> bool:
        """Whether subjects keep to a plane even when there is no table."""
        return self._state.has_ground

    @property
    def subjects(self) -> tuple[SceneSubj, ...]:
        """The subjects in the order added, which is the order of every array."""
        return self._state.subjects

    @property
    def positions(self) -> Floats:
        """A copy of the subjects' positions, (N, 3)."""
        return self._state.store["positions"].copy()

    @property
    def rotations(self) -> Floats:
        """A copy of the subjects' quaternions, (N, 4)."""
        return self._state.store["rotations"].copy()

    @property
    def velocities(self) -> Floats:
        """A copy of the subjects' velocities, (N, 3)."""
        return self._state.store["velocities"].copy()

    @property
    def angular_velocities(self) -> Floats:
        """A copy of the subjects' angular velocities, (N, 3)."""
        return self._state.store["spins"].copy()

    def add(
        self,
        shape: Loaded | Gabarites,
        position: ArrayLike = (0, 0, 0),
        yaw: float | None = None,
        *,
        rotation: ArrayLike | None = None,
        static: bool = False,
        name: str | None = None,
        paint: ArrayLike | None = None,
        kind: type[SceneSubj] = SceneSubj,
    ) -> SceneSubj:
        """Add one subject, turned by `yaw` in degrees or by a quaternion. `kind` is its handle's class."""
        if yaw is not None and rotation is not None:
            raise GabaritesError("give yaw or rotation, not both")
        if rotation is None:
            rotation = yaw_rotations(finite("yaw", 0 if yaw is None else yaw))
        positions = finite("position", position, 3)[None]
        rotations = unit_quaternions("rotation", rotation, 4)[None]
        colour = checked_paint("paint", paint)
        (subject,) = self.add_many(shape, positions, rotations, static=static, kind=kind)
        self._state.store["paints"][-1] = colour
        if name is not None:
            subject.name = name
        return subject

    def add_many(
        self,
        shape: Loaded | Gabarites,
        positions: ArrayLike,
        rotations: ArrayLike | None = None,
        *,
        static: bool = False,
        kind: type[SceneSubj] = SceneSubj,
    ) -> list[SceneSubj]:
        """Add subjects of one shape at (N, 3) positions, with (N, 4) rotations."""
        self._state.refuse_inside("ignore_collision", "add a subject")
        check_shape(shape, "a subject")
        check_static(shape, switch("static", static))
        if not (isinstance(kind, type) and issubclass(kind, SceneSubj)):
            raise GabaritesError(f"kind must be a subclass of SceneSubj, not {kind!r}")
        positions = finite("positions", positions, None, 3)
        if rotations is not None:
            rotations = unit_quaternions("rotations", rotations, len(positions), 4)
        added = [kind() for _ in positions]
        if not added:
            return added
        store = self._state.store
        rows = store.append(shape, len(added))
        store["positions"][rows] = positions
        if rotations is not None:
            store["rotations"][rows] = rotations
        store["traits"][rows, STATIC] = static
        for hook in HOOK_COLUMNS:
            if getattr(kind, hook) is not getattr(SceneSubj, hook):
                self._state.mark_hook(hook, rows)
        for subject, identity in zip(added, store["ids"][rows].tolist()):
            attach(subject, self._state, identity)
        self._state.add(added)
        return added

    def remove(self, subject: SceneSubj | int) -> None:
        """Remove a subject. Later ones move up a row, and its contacts are forgotten with no `ended` event.

        Inside a reaction the subject stops being `alive` at once, but keeps its row, and may be removed
        again, until both subjects of the pair have reacted.
        """
        self._state.refuse_inside("ignore_collision", "remove a subject")
        self._state.remove(self._row_of(subject))

    def set_poses(
        self,
        positions: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        *,
        plan: ArrayLike | None = None,
    ) -> None:
        """Set the (N, 3) positions and (N, 4) rotations of all subjects. Quaternions are normalised.

        Or give `plan`, (N, 3) rows of x, y and heading in radians. Each subject then keeps its height.
        A trailer stays on its hitch. It takes the rotation of its row if that row is new, and else follows.
        """
        self._state.was_edited = True
        store = self._state.store
        if store.has_joints:
            with trailing(store):
                self._store_poses(
                    Bodies(*(store[name] for name in Bodies._fields)), positions, rotations, plan
                )
        else:
            self._store_poses(store.bodies, positions, rotations, plan)

    def _store_poses(self, bodies: Bodies, positions: Any, rotations: Any, plan: ArrayLike | None) -> None:
        """Check the arguments of `set_poses`, and write them to the subjects' rows."""
        if plan is not None:
            check_one_way(positions, rotations, plan)
            zeros = np.array([zero_heading(source) for source in self._state.store.sources])
            positions, rotations = poses_in_plan(plan, zeros[bodies.shape], len(self))
            positions[:, 1] = bodies.positions[:, 1]
        if isinstance(positions, np.ndarray) and isinstance(rotations, np.ndarray):
            try:
                if store_poses(positions, rotations, bodies.positions, bodies.rotations):
                    return
            except (TypeError, ValueError):
                pass
        # Anything but good float64 arrays is converted, or its fault is named.
        positions = finite("positions", positions, len(self), 3)
        rotations = unit_quaternions("rotations", rotations, len(self), 4)
        bodies.positions[:] = positions
        bodies.rotations[:] = rotations

    def set_velocities(self, velocities: ArrayLike, angular_velocities: ArrayLike | None = None) -> None:
        """Set the (N, 3) velocities of all subjects in metres a second, and their spins in radians.

        No subject is driven after that.
        """
        store = self._state.store
        velocities = finite("velocities", velocities, len(self), 3)
        if angular_velocities is not None:
            angular_velocities = finite("angular_velocities", angular_velocities, len(self), 3)
        store.end_driving(slice(None))
        store["velocities"][:] = velocities
        if angular_velocities is not None:
            store["spins"][:] = angular_velocities

    def check_collisions(self, margin: float = 0.0, exact: bool = False) -> Contacts:
        """Return the colliding pairs and, with a margin in metres, the near misses. Touching counts."""
        store = self._state.store
        shapes = store.shapes if exact is False else store.shapes_in(form_for(exact))
        store.require_whole(exact)
        columns = find_contacts(shapes, store.bodies, amount("margin", margin))
        return wanted_contacts(self._state, columns, exact)

    def resolve(self, exact: bool = False) -> Resolution:
        """Pull overlapping subjects just apart with little movement, and keep them on the table."""
        state = self._state
        store = state.store
        state.refuse_inside("ignore_collision", "resolve")
        store.require_whole(exact)
        if store.has_joints:
            return Resolution(*resolve_rigs(state, exact))
        moved = with_own_poses(store.bodies)  # a filter may raise halfway
        problem = Problem(store.moving_shapes, moved, state.bounds, PairFilter(state).ignored_rows)
        if exact:
            on_meshes = problem._replace(shapes=store.shapes_in(Form.MESH))
            result = separate_meshes(on_meshes, store.shapes_in(Form.HULL))
        else:
            result = separate(problem)
        store["positions"][:] = moved.positions
        store["rotations"][:] = moved.rotations
        return Resolution(*result)

    def step(self, dt: float) -> StepEvents:
        """Move subjects by their velocities for `dt` seconds, collide them on the way, and react."""
        for hook in HOOK_COLUMNS:
            self._state.refuse_inside(hook, "step")
        self._state.store.require_whole()
        return step_scene(self._state, amount("dt", dt))

    def stand(
        self,
        model: Loaded,
        positions: ArrayLike | None = None,
        yaws: ArrayLike | None = None,
        *,
        plan: ArrayLike | None = None,
    ) -> Stood:
        """Return a model's poses with its wheels on the floor at (N, 3) positions and (N,) yaws in degrees.

        Each position's y chooses the storey. Nothing is added to the scene. With `plan` the storey is the
        one at a height of 0, and the positions come back as x, y and height.
        """
        check_one_way(positions, yaws, plan)
        if plan is None:
            return stand(self._state.store, model, positions, yaws)
        positions, rotations = poses_in_plan(plan, zero_heading(model))
        stood = stand(self._state.store, model, positions, np.degrees(2 * np.arctan2(*rotations[:, 1::2].T)))
        return replace(stood, positions=points_in_plan(stood.positions))

    def closest(self, first: SceneSubj | int, second: SceneSubj | int, exact: bool = False) -> Closest:
        """Return the clearance and closest points of any two subjects, whatever the filters say."""
        i, j = self._row_of(first), self._row_of(second)
        if i == j:
            raise GabaritesError(
                f"a pair needs two different subjects, not {self._state.handles[i].name!r} twice"
            )
        self._state.store.require_whole(exact)
        return closest_of(self._state.store, i, j, exact)

    def collides(
        self,
        shape: Loaded | Gabarites,
        positions: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        exact: bool = False,
        skip: Skipped = None,
        *,
        plan: ArrayLike | None = None,
    ) -> Mask:
        """Return whether a shape touches any subject at each of many poses, (N, 3) and (N, 4).

        Or give `plan`, (N, 3) rows of x, y and heading in radians. The subjects of `skip` are left out.
        """
        store = self._state.store
        is_skipped = store.nobody if skip is None else self._mask_of(skip)
        return collides(store, shape, positions, rotations, plan, is_skipped, exact)

    def clearance(
        self,
        shape: Loaded | Gabarites,
        positions: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        max_distance: float = math.inf,
        exact: bool = False,
        skip: Skipped = None,
        *,
        plan: ArrayLike | None = None,
    ) -> Found:
        """Return the nearest subject to a shape at each of many poses, (N, 3) and (N, 4).

        The subjects of `skip` are left out. With `plan`, points and normals come back as x, y and height.
        """
        poses = poses_given(shape, positions, rotations, plan)
        is_skipped = self._mask_of(skip)
        return nearest_to_poses(
            self._state.store, shape, poses, max_distance, is_skipped, exact, plan is not None
        )

    def sweep(
        self,
        shape: Loaded | Gabarites,
        positions: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        exact: bool = False,
        skip: Skipped = None,
        *,
        plan: ArrayLike | None = None,
    ) -> Swept:
        """Return the least gap, or the first touch, of a shape that moves along a path, (N, 3) and (N, 4).

        Between two poses it moves in a straight line, and turns evenly by the short way. The subjects stand
        still, and those of `skip` are left out.
        """
        poses = poses_given(shape, positions, rotations, plan)
        return nearest_on_path(self._state.store, shape, poses, self._mask_of(skip), exact)

    def cast_rays(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: float = math.inf,
        exact: bool = False,
        skip: Skipped = None,
    ) -> Found:
        """Return the first subject on each of (N, 3) rays, leaving out those of `skip`."""
        is_skipped = self._mask_of(skip)
        self._state.store.require_whole(exact)
        return nearest_along_rays(self._state.store, origins, directions, max_distance, is_skipped, exact)

    def cast_ray(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        max_distance: float = math.inf,
        *,
        skip: SceneSubj | int | None = None,
        exact: bool = False,
    ) -> RayHit | None:
        """Return the first subject on a ray, leaving out `skip`, or None if there is none."""
        is_skipped = self._mask_of(None if skip is None else self._row_of(skip))
        self._state.store.require_whole(exact)
        return first_hit(self._state, origin, direction, max_distance, is_skipped, exact)

    def _mask_of(self, skip: Skipped) -> Mask:
        """Return whether each body is of one of the given subjects."""
        if skip is None:
            return self._state.store.nobody
        mask = np.zeros(len(self), bool)
        given: Any = skip.tolist() if isinstance(skip, np.ndarray) else skip
        is_many = isinstance(given, Iterable) and not isinstance(given, str)
        skipped = list(given) if is_many else [given]
        if any(isinstance(each, bool) for each in skipped):
            raise GabaritesError(
                "skip takes subjects or rows, not a mask; np.flatnonzero gives a mask's rows"
            )
        mask[list(map(self._row_of, skipped))] = True
        rigging = self._state.store.rigging
        return mask[rigging.owners] if rigging else mask

    def _row_of(self, subject: SceneSubj | int) -> int:
        """Return the row of a subject that is given by its handle or its row, if it is in this scene."""
        if isinstance(subject, SceneSubj):
            if subject.scene is not self:
                raise GabaritesError(f"subject {subject.name!r} belongs to another scene")
            return subject.index
        if not isinstance(subject, int | np.integer) or not 0 <= subject < len(self):
            raise GabaritesError(f"{subject!r} is not a subject, nor a row of this scene's {len(self)}")
        return int(subject)


def state_of(scene: Scene) -> SceneState:
    """Return the state behind a scene. It is for the modules of this folder, which serve all others."""
    return scene._state  # noqa: SLF001 (an attribute for this would be public)


def on_show(scene: Scene) -> Scene:
    """Let the viewer query a scene even if a part of a model is missing, and return the scene."""
    state_of(scene).store.is_on_show = True
    return scene


@contextmanager
def shown_for_now(scene: Scene) -> Iterator[Scene]:
    """Put a scene `on_show` for the length of the block, so that the program's own queries stay strict."""
    store = state_of(scene).store
    was_on_show = store.is_on_show
    try:
        yield on_show(scene)
    finally:
        store.is_on_show = was_on_show


def open_scene(path: Path, flags: LoadOptions, library: Library) -> Scene:
    """Return the scene in a scene file. `flags` overrule what it says about its models."""
    scene = Scene()
    read_scene(state_of(scene), path, flags, library)
    return scene


def save_scene(
    scene: Scene, path: Path, library: Library, permit: Permit, objection: Objection = unless_a_scene
) -> None:
    """Write a scene file. `objection` says why an existing file should not be replaced, if it should not."""
    write_scene(state_of(scene), path, library, permit, objection)


def record_of(scene: Scene) -> Record:
    """Return what the scene's file said beyond its subjects, such as its camera. It is empty with no file."""
    return state_of(scene).record or Record()


def set_record(scene: Scene, record: Record) -> None:
    """Replace what the next save will write beyond the scene's subjects."""
    state_of(scene).record = record
