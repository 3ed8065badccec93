"""Scene: all subjects, and what can be done with them together."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from gabarites.collision.contacts import closest_approach, find_contacts, world_axes
from gabarites.collision.layout import STATIC, Edges, with_own_poses
from gabarites.collision.rays import cast_ray
from gabarites.collision.resolving import separate
from gabarites.errors import GabaritesError
from gabarites.geometry.checks import amount, finite, shaped, unit_quaternions
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.transforms import yaw_rotations
from gabarites.geometry.vectors import Floats, Ints
from gabarites.loading.model import Model
from gabarites.scene.filtering import PairFilter
from gabarites.scene.results import Closest, Contacts, RayHit, Resolution, StepEvents
from gabarites.scene.stepping import step_scene
from gabarites.scene.store import Store, store_poses
from gabarites.scene.subject import HOOK_COLUMNS, SceneSubj, checked_paint


class Scene:
    """Subjects on a table of this width (X) and depth (Z), centred on the origin; with None, in space."""

    def __init__(self, table: ArrayLike | None = None) -> None:
        self.table = table
        self._store = Store()
        self._subjects: list[SceneSubj] = []
        self._listed: tuple[SceneSubj, ...] | None = None
        self._in_contact: Ints = np.empty((0, 2), np.int64)
        self._running_hook: str | None = None
        self._leaving: list[SceneSubj] | None = None  # while a pair's reactions run

    def __len__(self) -> int:
        return self._store.count

    @property
    def table(self) -> tuple[float, float] | None:
        return self._table

    @table.setter
    def table(self, size: ArrayLike | None) -> None:
        sides = None if size is None else finite("table", size, 2)
        if sides is not None and sides.min() <= 0:
            raise GabaritesError(f"table must have a width and a depth above 0, not {sides.tolist()}")
        self._table = None if sides is None else (float(sides[0]), float(sides[1]))

    @property
    def subjects(self) -> tuple[SceneSubj, ...]:
        """In the order added, which is the order of every array."""
        if self._listed is None:
            self._listed = tuple(self._subjects)
        return self._listed

    @property
    def positions(self) -> Floats:
        """A copy, (N, 3)."""
        return self._store["positions"].copy()

    @property
    def rotations(self) -> Floats:
        """A copy, (N, 4)."""
        return self._store["rotations"].copy()

    @property
    def velocities(self) -> Floats:
        """A copy, (N, 3)."""
        return self._store["velocities"].copy()

    @property
    def angular_velocities(self) -> Floats:
        """A copy, (N, 3)."""
        return self._store["spins"].copy()

    def add(
        self,
        shape: Model | Gabarites,
        position: ArrayLike = (0, 0, 0),
        yaw: float | None = None,
        *,
        rotation: ArrayLike | None = None,
        static: bool = False,
        name: str | None = None,
        paint: ArrayLike | None = None,
        kind: type[SceneSubj] = SceneSubj,
    ) -> SceneSubj:
        """Adds one subject, turned by `yaw` in degrees or a quaternion. `kind` is its handle's class."""
        if yaw is not None and rotation is not None:
            raise GabaritesError("give yaw or rotation, not both")
        if rotation is None:
            rotation = yaw_rotations(finite("yaw", 0 if yaw is None else yaw))
        pose = finite("position", position, 3)[None], unit_quaternions("rotation", rotation, 4)[None]
        colour = checked_paint("paint", paint)
        (subject,) = self.add_many(shape, *pose, static=static, kind=kind)
        self._store["paints"][-1] = colour
        if name is not None:
            subject.name = name
        return subject

    def add_many(
        self,
        shape: Model | Gabarites,
        positions: ArrayLike,
        rotations: ArrayLike | None = None,
        *,
        static: bool = False,
        kind: type[SceneSubj] = SceneSubj,
    ) -> list[SceneSubj]:
        """Adds subjects of one shape at (N, 3) positions, with (N, 4) rotations."""
        self._refuse_inside("ignore_collision", "add a subject")
        if not isinstance(shape, Model | Gabarites):
            raise GabaritesError(f"a subject needs a Model or Gabarites, not {type(shape).__name__}")
        if not (isinstance(kind, type) and issubclass(kind, SceneSubj)):
            raise GabaritesError(f"kind must be a subclass of SceneSubj, not {kind!r}")
        positions = finite("positions", positions, None, 3)
        turns = (
            (0, 0, 0, 1) if rotations is None else unit_quaternions("rotations", rotations, len(positions), 4)
        )
        added = [kind() for _ in positions]
        if not added:
            return added
        store = self._store
        rows = store.append(shape, len(added))
        store["positions"][rows], store["rotations"][rows] = positions, turns
        store["traits"][rows, STATIC] = bool(static)
        for hook, column in HOOK_COLUMNS.items():
            store[column][rows] = getattr(kind, hook) is not getattr(SceneSubj, hook)
        for subject, identity in zip(added, store["ids"][rows].tolist()):
            subject._scene, subject._id = self, identity
        self._subjects += added
        self._listed = None
        return added

    def remove(self, subject: SceneSubj | int) -> None:
        """Later subjects move up a row. The subject's contacts are forgotten, with no `ended` event.

        Inside a reaction the subject stops being `alive` at once, but keeps its row, and may be removed
        again, until both subjects of the pair have reacted.
        """
        self._refuse_inside("ignore_collision", "remove a subject")
        row = self._row_of(subject)
        if self._leaving is not None:
            self._leaving.append(self._subjects[row])
            return
        self._store.delete(row)
        self._subjects.pop(row)._scene = None
        self._listed = None
        others = self._in_contact[(self._in_contact != row).all(axis=1)]
        self._in_contact = others - (others > row)

    def set_poses(self, positions: ArrayLike, rotations: ArrayLike) -> None:
        """Of every subject: (N, 3) and (N, 4). Quaternions are normalised."""
        bodies, count = self._store.bodies, self._store.count
        positions, rotations = (
            shaped("positions", positions, count, 3),
            shaped("rotations", rotations, count, 4),
        )
        if not store_poses(positions, rotations, bodies.positions, bodies.rotations):
            # The slower checks name the fault.
            finite("positions", positions, count, 3)
            unit_quaternions("rotations", rotations, count, 4)

    def set_velocities(self, velocities: ArrayLike, angular_velocities: ArrayLike | None = None) -> None:
        """Of every subject: (N, 3) in metres a second, and (N, 3) in radians a second."""
        linear = finite("velocities", velocities, len(self), 3)
        if angular_velocities is not None:
            self._store["spins"][:] = finite("angular_velocities", angular_velocities, len(self), 3)
        self._store["velocities"][:] = linear

    def check_collisions(self, margin: float = 0.0) -> Contacts:
        """The colliding pairs; with a margin in metres, the near misses too. Touching counts."""
        margin = amount("margin", margin)
        pairs, depth, normal, point = find_contacts(self._store.shapes, self._store.bodies, margin)
        ignored = PairFilter(self).ignored_rows(pairs)
        if ignored:
            kept = np.delete(np.arange(len(pairs)), ignored)
            return Contacts(pairs[kept], depth[kept], normal[kept], point[kept])
        return Contacts(pairs, depth, normal, point)

    def resolve(self) -> Resolution:
        """Pulls overlapping subjects a hair apart with little movement, and keeps them on the table."""
        self._refuse_inside("ignore_collision", "resolve")
        bodies = self._store.bodies
        moved = with_own_poses(bodies)  # a filter may raise halfway
        result = separate(self._store.shapes, moved, self._edges, PairFilter(self).ignored_rows)
        bodies.positions[:], bodies.rotations[:] = moved.positions, moved.rotations
        return Resolution(*result)

    def step(self, dt: float) -> StepEvents:
        """Moves subjects by their velocities for `dt` seconds, collides them on the way, and reacts."""
        for hook in HOOK_COLUMNS:
            self._refuse_inside(hook, "step")
        return step_scene(self, amount("dt", dt))

    def closest(self, first: SceneSubj | int, second: SceneSubj | int) -> Closest:
        """The clearance and closest points of any two subjects, whatever the filters say."""
        i, j = self._row_of(first), self._row_of(second)
        if i == j:
            raise GabaritesError(f"a pair needs two different subjects, not {self._subjects[i].name!r} twice")
        distance, normal, on_first, a, b = closest_approach(self._store.shapes, self._store.bodies, i, j)
        points = on_first + np.outer([0, distance, a, distance - b], normal)
        return Closest(distance - (a + b), distance, (a, b), points[:2], points[2:], np.array(normal))

    def cast_ray(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        max_distance: float = math.inf,
        *,
        skip: SceneSubj | int | None = None,
    ) -> RayHit | None:
        """The first gabarites on a ray, leaving out those of `skip`."""
        origin, direction = finite("origin", origin, 3), finite("direction", direction, 3)
        if shaped("max_distance", max_distance) != math.inf:
            max_distance = amount("max_distance", max_distance)
        if not np.linalg.norm(direction):
            raise GabaritesError("direction must not be zero")
        direction = direction / np.linalg.norm(direction)
        shapes, bodies, skipped = (
            self._store.shapes,
            self._store.bodies,
            -1 if skip is None else self._row_of(skip),
        )
        row, distance, normal = cast_ray(
            shapes, bodies, world_axes(shapes, bodies), origin, direction, skipped
        )
        if row < 0 or distance > max_distance:
            return None
        return RayHit(self._subjects[row], distance, origin + distance * direction, np.array(normal))

    @property
    def _edges(self) -> Edges:
        return (self._table[0] / 2, self._table[1] / 2) if self._table else (math.inf, math.inf)

    def _row_of(self, subject: SceneSubj | int) -> int:
        if isinstance(subject, SceneSubj):
            if subject.scene is not self:
                raise GabaritesError(f"subject {subject.name!r} belongs to another scene")
            return subject.index
        if not isinstance(subject, int | np.integer) or not 0 <= subject < len(self):
            raise GabaritesError(f"{subject!r} is not a subject, nor a row of this scene's {len(self)}")
        return int(subject)

    def _refuse_inside(self, hook: str, doing: str) -> None:
        if self._running_hook == hook:
            raise GabaritesError(f"cannot {doing} from inside {hook}")
