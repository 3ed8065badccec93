"""Keeps a scene in another process like this one, at a cost that a program can pay at every step.

What seldom changes is a `Roster`, which many moments share. A moment adds the columns that differ from it.
"""

import copy
import io
import itertools
import pickle
from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats, Ints
from gabarites.motion.rigs.joints import VALUE
from gabarites.scene.forms import ShapeSource
from gabarites.scene.scene import Scene, on_show, shown_for_now, state_of
from gabarites.scene.storage.rigging import Rigging
from gabarites.scene.storage.state import NO_PAIRS
from gabarites.scene.storage.store import Store
from gabarites.scene.subject import SceneSubj, attach

_BYTES_A_NAME = 80  # as Python holds a short one
_BYTES_A_SHAPE = 8
_ID_BITS = 32
_INVERSE = np.array([-1.0, -1, -1, 1])  # times a quaternion


class PackedShape:
    """A shape that is pickled already, so that another thread may send it while the program uses it.

    It is sent once, and is unpickled as the shape itself.
    """

    def __init__(self, source: ShapeSource) -> None:
        self._pickled = pickle.dumps(source, pickle.HIGHEST_PROTOCOL)

    def __reduce__(self) -> tuple[Any, ...]:
        pickled = self._pickled
        del self._pickled  # or a large place would be held twice
        return pickle.loads, (pickled,)


@dataclass(frozen=True, eq=False)
class Roster:
    """A scene's subjects and shapes, as they stay until one comes, goes, is renamed or is hitched."""

    store: bytes  # pickled, with the index of each shape in its place
    shapes: tuple[Any, ...]  # packed in the program, and the shapes themselves once they are sent
    names: tuple[str, ...]
    columns: dict[str, bytes]  # of the ids and the poses, so that these can be read without the store
    table: tuple[float, float] | None

    @property
    def nbytes(self) -> int:
        """The memory that it takes, without the shapes themselves."""
        columns = sum(map(len, self.columns.values()))
        return len(self.store) + columns + _BYTES_A_NAME * len(self.names) + _BYTES_A_SHAPE * len(self.shapes)

    def unpacked(self) -> Store:
        """Return its store. This is for the process to which it was sent."""
        unpickler = pickle.Unpickler(io.BytesIO(self.store))
        unpickler.persistent_load = self.shapes.__getitem__  # type: ignore[method-assign]
        store: Store = unpickler.load()
        return store


class Moment(NamedTuple):
    """A scene at one moment: its roster, and the columns that have changed since that was made."""

    roster: Roster
    changes: dict[str, bytes]
    joints: bytes = b""  # the value and the tilt of each

    @property
    def ids(self) -> Ints:
        """The number that each subject has for life. They rise."""
        return np.frombuffer(self.roster.columns["ids"], np.int64)

    @property
    def positions(self) -> Floats:
        """The subjects' positions, (N, 3)."""
        return self._column("positions").reshape(-1, 3)

    @property
    def rotations(self) -> Floats:
        """The subjects' quaternions, (N, 4)."""
        return self._column("rotations").reshape(-1, 4)

    @property
    def nbytes(self) -> int:
        """The memory that it takes beside its roster."""
        return sum(map(len, self.changes.values())) + len(self.joints)

    def row_of(self, identity: int) -> int | None:
        """Return the row of the subject with this id, or None if it is not there."""
        ids = self.ids
        row = int(ids.searchsorted(identity))
        return row if row < len(ids) and ids[row] == identity else None

    def _column(self, name: str) -> NDArray[Any]:
        return np.frombuffer(self.changes.get(name) or self.roster.columns[name])


class _StorePickler(pickle.Pickler):
    """Pickles a store with the index of each shape in place of the shape."""

    def __init__(self, file: io.BytesIO, sources: list[ShapeSource]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._indices = {id(source): index for index, source in enumerate(sources)}

    def persistent_id(self, obj: Any) -> int | None:
        return self._indices.get(id(obj))


class _BodyPoses(NamedTuple):
    """Where every subject and link was at one moment."""

    moment: Moment
    rigging: Rigging | None
    positions: Floats
    rotations: Floats

    def pose_of(self, identity: int, link: int) -> tuple[Floats, Floats] | None:
        """Return the position and rotation of a subject's link, or None if there was no such link."""
        row = self.moment.row_of(identity)
        if row is None:
            return None
        bodies = self.rigging.by_subject[row] if self.rigging else [row]
        return (self.positions[bodies[link]], self.rotations[bodies[link]]) if link < len(bodies) else None


class Original:
    """Reads the moments of a program's scene, and never changes it."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._state = state_of(scene)
        self._packed: WeakKeyDictionary[ShapeSource, PackedShape] = WeakKeyDictionary()
        self._in_contact = self._state.in_contact
        self._last_impact = self._state.impacts[-1] if self._state.impacts else None
        self._last_poses: deque[_BodyPoses] = deque(maxlen=2)
        self._renew_roster()

    def moment(self) -> Moment:
        """Return the scene as it is now."""
        if self._outline() != self._outlined:
            self._renew_roster()
        store = self._state.store
        changes = {name: now for name, was in self._columns if (now := store[name].tobytes()) != was}
        joints = store.joints.rows[:, VALUE:].tobytes() if store.has_joints else b""
        moment = Moment(self._roster, changes, joints)
        _, positions, rotations, _, _ = store.bodies
        self._last_poses.append(_BodyPoses(moment, store.rigging, positions.copy(), rotations.copy()))
        return moment

    def move_of(self, point: Floats, identity: int, link: int) -> Floats:
        """Return how a point that is fixed to a subject's link has moved between the last two moments."""
        before, now = (poses.pose_of(identity, link) for poses in self._last_poses)
        if before is None or now is None:
            return np.zeros(3)
        local = rotated(now[1] * _INVERSE, point - now[0])
        return point - before[0] - rotated(before[1], local)

    def colliding(self) -> Ints:
        """Return the rows of the pairs that collide now."""
        with shown_for_now(self.scene):
            return self.scene.check_collisions().pairs

    def in_contact(self) -> Ints:
        """Return the rows of the pairs that a step holds just apart, unless they may have moved since."""
        state = self._state
        is_stale = state.was_edited and state.in_contact is self._in_contact
        self._in_contact = state.in_contact
        return NO_PAIRS if is_stale else state.in_contact

    def new_impacts(self) -> list[tuple[Ints, Floats, Floats]]:
        """Return the ids, points and speeds of the new contacts, for each step since the last call."""
        kept = self._state.impacts
        if not kept or kept[-1] is self._last_impact:
            return []
        fresh = list(itertools.takewhile(lambda each: each is not self._last_impact, reversed(kept)))
        self._last_impact = kept[-1]
        return fresh[::-1]

    def _outline(self) -> tuple[object, ...]:
        """Return a value that stays equal for as long as the roster holds."""
        state = self._state
        keys, rows = state.store.joints
        joints = keys.tobytes() + rows[:, :VALUE].tobytes() if len(keys) else b""
        return state.subjects, state.renames, state.store.sources, state.bounds, joints

    def _renew_roster(self) -> None:
        store = self._state.store
        sources = store.sources
        for source in sources:
            if source not in self._packed:
                self._packed[source] = PackedShape(source)
        pickled = io.BytesIO()
        _StorePickler(pickled, sources).dump(copy.copy(store))  # a copy has no spare rows
        self._outlined = self._outline()
        self._columns = [(name, store[name].tobytes()) for name in store.column_names]
        self._roster = Roster(
            pickled.getvalue(),
            tuple(self._packed[source] for source in sources),
            tuple(subject.name for subject in self.scene.subjects),
            {name: data for name, data in self._columns if name in ("ids", "positions", "rotations")},
            self.scene.table,
        )


def pair_keys(ids: Ints) -> Ints:
    """Return one number for each of (K, 2) pairs of ids, of which the first is the lesser."""
    return ids[:, 0] << _ID_BITS | ids[:, 1]


class _Reflection(SceneSubj):
    """A subject of a mirror."""

    identity: int
    mirror: "Mirror"

    def ignore_collision(self, other: SceneSubj) -> bool:
        # The program's own rule cannot be sent, but its answers can.
        assert isinstance(other, _Reflection)
        return pair_keys(np.sort([[self.identity, other.identity]]))[0] not in self.mirror.touching


class Mirror:
    """A scene that shows the moments of a program's. A subject that comes back has the handle that it had."""

    def __init__(self, ground: bool) -> None:
        self.scene = on_show(Scene(ground=ground))
        self.touching: Ints = np.empty(0, np.int64)  # the keys of the pairs that the program found touching
        self._handles: WeakValueDictionary[int, _Reflection] = WeakValueDictionary()
        self._roster: Roster | None = None
        self._store = Store()
        self._subjects: tuple[SceneSubj, ...] = ()

    def show(self, moment: Moment, touching: Ints) -> None:
        """Make the scene as it was at a moment."""
        state = state_of(self.scene)
        roster = moment.roster
        if roster is not self._roster:
            self._roster = roster
            self._store = roster.unpacked()
            self._store.is_on_show = True
            self._subjects = tuple(map(self._handle, moment.ids.tolist(), roster.names))
            state.set_table(roster.table)
        store = copy.copy(self._store)
        for name, data in moment.changes.items():
            column = store[name]
            column[:] = np.frombuffer(data, column.dtype).reshape(column.shape)
        if moment.joints:  # the links are placed by them, when they are first asked for
            store.joints.rows[:, VALUE:] = np.frombuffer(moment.joints).reshape(len(store.joints.rows), -1)
        self.touching = touching
        state.may_filter = bool(store["filters"].any())
        state.restore(store, self._subjects, NO_PAIRS)

    def subject(self, identity: int) -> SceneSubj:
        """Return the subject with this id, which must be in the scene."""
        return self._handles[identity]

    def id_of(self, subject: SceneSubj) -> int:
        """Return the id of one of its subjects."""
        assert isinstance(subject, _Reflection)
        return subject.identity

    def _handle(self, identity: int, name: str) -> SceneSubj:
        handle = self._handles.get(identity)
        if handle is None:
            handle = _Reflection()
            handle.identity = identity
            handle.mirror = self
            attach(handle, state_of(self.scene), identity)
            self._handles[identity] = handle
        handle.name = name
        return handle
