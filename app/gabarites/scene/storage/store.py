"""The arrays that hold a scene's subjects and their shapes."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.collision.ground import has_own_ground
from gabarites.collision.queries.subject_tree import TreeCache
from gabarites.collision.tables import DRIVEN, IS_SCENERY, Bodies, Shapes
from gabarites.geometry.checks import switch
from gabarites.kernels.registry import prepare, unnamed
from gabarites.kernels.types import Ints, Mask
from gabarites.loading.model import Model, require_whole
from gabarites.motion.rigs.joints import TRAIL, VALUE, place_members, shared_traits
from gabarites.scene.forms import (
    Form,
    ShapeSource,
    body_shapes_of,
    check_shape,
    form_for,
    joints_of,
    piece_rows_of,
    roots_first,
)
from gabarites.scene.kernel_groups import contents_of, groups_for_moving
from gabarites.scene.storage.rigging import (
    LINK,
    NO_JOINTS,
    PARENT_SUBJECT,
    SUBJECT,
    Hitch,
    JointTable,
    Rigging,
    hitch_table,
    keep_values,
    links_table,
)
from gabarites.scene.storage.shape_tables import shapes_of_bodies

# The value of each column for a new subject.
_DEFAULTS: dict[str, NDArray[Any]] = {
    "ids": np.array(0),
    "shape": np.array(0),
    "positions": np.zeros(3),
    "rotations": np.array([0.0, 0, 0, 1]),
    "traits": np.array([1, -1, 0, 0, 0, 0]),  # layer, mask, static, reaction, kinematic, driven
    "masses": np.array(1.0),
    "velocities": np.zeros(3),
    "spins": np.zeros(3),
    "controls": np.zeros(2),  # the speed and steering of a driven subject
    "restitutions": np.array(0.5),
    "paints": np.full(3, -1.0),  # negative: the model's own colour
    "reacts": np.array(False),  # has a process_collision of its own
    "filters": np.array(False),  # has an ignore_collision of its own
}
# The store's cached properties: those that a change in the count of subjects outdates, and those that a
# change in the set of shapes does.
_BODIES = ("rigging", "bodies", "intent", "nobody", "ghosts")
_VIEWS = ("_views", *_BODIES)
_TABLES = (
    *_BODIES,
    "body_shapes",
    "piece_rows",
    "_whole",
    "_last_trial",
    "_in_forms",
    "_trees",
    "_with_extra_shape",
    "shapes",
    "moving_shapes",
)


@dataclass
class _Shape:
    """A distinct shape, and the count of the subjects that have it."""

    source: ShapeSource
    users: int = 0


class Store:
    """The subjects of a scene, as columns: `store[column]` has a row for each, in the order added.

    Ids rise and are never used again. The links of jointed models are bodies too, and have rows after the
    subjects', which are written whenever `rigging` is worked out.
    """

    def __init__(self) -> None:
        self.count = 0
        self.may_drive = False  # whether any subject has been driven
        self.is_on_show = False  # the viewer shows even a model of which a part is missing
        self.moving_form = Form.PIECES
        self.joints = NO_JOINTS
        self.has_joints = False
        self._link_count = 0
        self._next_id = 0
        self._columns = {name: np.empty((0, *like.shape), like.dtype) for name, like in _DEFAULTS.items()}
        self._shapes: list[_Shape] = []
        self._shape_of: dict[ShapeSource, int] = {}

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._views[column]

    def __getstate__(self) -> dict[str, Any]:
        # Copies of views would not follow the columns, and another process has its own kernels and BVHs.
        return {name: value for name, value in vars(self).items() if name not in (*_VIEWS, *_TABLES)}

    def __copy__(self) -> "Store":
        """Return a store with its own columns. The shapes' tables are shared, since they never change."""
        twin = Store.__new__(Store)
        vars(twin).update(
            self.__getstate__(),
            _columns={
                name: column[: self.count + self._link_count].copy() for name, column in self._columns.items()
            },
            joints=self.joints._replace(rows=self.joints.rows.copy()),
            _shapes=[copy.copy(shape) for shape in self._shapes],
            _shape_of=dict(self._shape_of),
            _in_forms=self._in_forms,
        )
        return twin

    @property
    def column_names(self) -> list[str]:
        """The names of all the columns."""
        return list(self._columns)

    @property
    def nbytes(self) -> int:
        """The memory that the subjects' rows take, with their links and joints."""
        rows = self.count + self._link_count
        return sum(column[:rows].nbytes for column in self._columns.values()) + self.joints.rows.nbytes

    @cached_property
    def _views(self) -> dict[str, NDArray[Any]]:
        return {name: column[: self.count] for name, column in self._columns.items()}

    def _resize(self, count: int) -> None:
        self.count = count
        self._forget(*_VIEWS)

    @cached_property
    def bodies(self) -> Bodies:
        """The columns that the kernels read, as views."""
        return Bodies(*map(self.with_links, Bodies._fields))

    @cached_property
    def intent(self) -> Any:
        """The bodies' velocities, spins and restitutions, as the kernels take an `Intent`."""
        return tuple(map(self.with_links, ("velocities", "spins", "restitutions")))

    def with_links(self, column: str) -> NDArray[Any]:
        """Return a view of a column that has a row for each body."""
        return self[column] if self.rigging is None else self._columns[column][: len(self.rigging.owners)]

    @cached_property
    def rigging(self) -> Rigging | None:
        """How the bodies hang together, or None in a scene with no joints."""
        if not self.has_joints:
            return None
        counts = np.array([len(joints_of(source)) for source in self.sources])
        rigging = Rigging(self.joints, self["ids"], counts[self["shape"]])
        links = slice(self.count, len(rigging.owners))
        for column in self._columns.values():
            column[links] = column[rigging.owners[links]]
        before_links = len(counts) - 1 + counts.cumsum() - counts
        self._columns["shape"][links] = before_links[self._columns["shape"][links]] + rigging.links[links]
        bodies = tuple(self._columns[column][: links.stop] for column in Bodies._fields)
        place_members(unnamed(bodies), unnamed(rigging.rigs), 0, len(rigging.rigs.leaders))
        return rigging

    def place_members(self, row: int | None = None) -> None:
        """Put the members of all rigs, or of one subject's, where their joints hold them."""
        if self.rigging and (rigs := self.rigging.rigs_of(row)):
            place_members(unnamed(self.bodies), unnamed(self.rigging.rigs), rigs.start, rigs.stop)

    def moving_bodies(self) -> Bodies:
        """Return the bodies with the traits and masses that each rig shares as it moves."""
        if self.rigging is None:
            return self.bodies
        traits, masses = shared_traits(unnamed(self.bodies), unnamed(self.rigging.rigs))
        return self.bodies._replace(traits=traits, masses=masses)

    def subjects_of(self, bodies: Ints) -> Ints:
        """Return the row of each body's subject. A row of -1 stays as it is."""
        if self.rigging is None or not self.rigging.has_links:
            return bodies
        return np.where(bodies < 0, bodies, self.rigging.owners[bodies])

    def bodies_of(self, row: int) -> list[int]:
        """Return the rows of a subject's bodies, in the order of its links."""
        return [row] if self.rigging is None else self.rigging.by_subject[row].tolist()

    def bodies_in_rig_of(self, row: int) -> list[int]:
        """Return the rows of a subject's bodies, and of those of all that are hitched together with it."""
        return [row] if self.rigging is None else self.rigging.by_rig[self.rigging.leaders[row]].tolist()

    def add_joints(self, more: JointTable) -> None:
        """Add joints to the table."""
        self._set_joints(self.joints.plus(more))

    def drop_joints(self, is_dropped: Mask) -> None:
        """Remove the marked joints. A trailer that this unhitches comes to rest."""
        keys = self.joints.keys[is_dropped]
        freed = self["ids"].searchsorted(keys[keys[:, LINK] == 0, SUBJECT])
        self["velocities"][freed] = self["spins"][freed] = 0
        self._set_joints(self.joints.without(is_dropped))

    def _set_joints(self, joints: JointTable) -> None:
        self.joints = joints
        self.has_joints = bool(len(joints.keys))
        self._link_count = int(np.count_nonzero(joints.keys[:, LINK]))
        self._make_room(self.count)
        self._forget(*_VIEWS)

    def _make_room(self, count: int) -> None:
        """Let the columns hold this many subjects, and the links after them."""
        if count + self._link_count > len(self._columns["ids"]):
            size = max(count + self._link_count, (self.count + self._link_count) * 3 // 2)
            for name, default in _DEFAULTS.items():
                grown = np.empty((size, *default.shape), default.dtype)
                grown[: self.count] = self[name]
                self._columns[name] = grown

    @cached_property
    def body_shapes(self) -> list[ShapeSource]:
        """The rigid shapes of the bodies, which `bodies.shape` indexes."""
        return body_shapes_of(self.sources)

    @cached_property
    def piece_rows(self) -> tuple[Ints, Ints]:
        """The start of each body shape's run, and the runs: which of its model's pieces its own are."""
        runs = [run or [-1] for run in roots_first(list(map(piece_rows_of, self.sources)))]
        return np.cumsum([0, *map(len, runs)]), np.concatenate(runs)

    @cached_property
    def ghosts(self) -> Mask | None:
        """Which bodies are links with no pieces, which only an exact query sees; or None if none is.

        A root or a trailer is no ghost, as it must find the floor. It collides as a point at its joint.
        """
        if not (self.rigging and self.rigging.has_links):
            return None
        starts, rows = self.piece_rows
        joints = self.rigging.joints
        is_ghost = (rows[starts[self.bodies.shape]] < 0) & (self.rigging.links > 0)
        is_ghost &= self.joints.rows[joints, TRAIL] == 0
        return is_ghost if is_ghost.any() else None

    def and_ghosts(self, is_skipped: Mask, exact: bool) -> Mask:
        """Return a mask of the bodies that a query is to skip, with those that it cannot see."""
        return is_skipped if exact or self.ghosts is None else is_skipped | self.ghosts

    @property
    def scenery_rows(self) -> Ints:
        """The rows of the subjects that are scenery."""
        return np.flatnonzero(self.shapes.rows[self["shape"], IS_SCENERY])

    @cached_property
    def _in_forms(self) -> dict[Form, Shapes]:
        return {}

    def shapes_in(self, form: Form) -> Shapes:
        """Return the tables of all shapes in a form, ready to be given to the kernels."""
        if form not in self._in_forms:
            self._in_forms[form] = shapes_of_bodies(self.sources, form)
        return self._in_forms[form]

    @cached_property
    def _with_extra_shape(self) -> dict[tuple[ShapeSource, Form], Shapes]:
        return {}

    def shapes_with(self, source: ShapeSource, form: Form) -> tuple[Shapes, int]:
        """Return the tables of all shapes and of one that need be no subject's, and that one's index."""
        if source in self._shape_of and not joints_of(source):
            return self.shapes_in(form), self._shape_of[source]
        shapes = self._with_extra_shape.get((source, form))
        if shapes is None:  # only the last is kept, so that short-lived shapes leave nothing
            shapes = shapes_of_bodies(self.sources, form, [source])
            self._with_extra_shape.clear()
            self._with_extra_shape[source, form] = shapes
        return shapes, len(shapes.rows) - 1

    @cached_property
    def _trees(self) -> dict[Form, TreeCache]:
        return {}

    def trees_in(self, form: Form) -> TreeCache:
        """Return what keeps the BVH over the subjects, with their shapes in a form."""
        if form not in self._trees:
            self._trees[form] = TreeCache(self.shapes_in(form))
        return self._trees[form]

    @cached_property
    def _last_trial(self) -> list[Any]:
        return [None, None, None]

    def trial_of(self, source: ShapeSource, exact: bool) -> tuple[Shapes, int, TreeCache]:
        """Check a shape that is to be tried among the subjects, and return `shapes_with` and `trees_in`.

        A planner asks about one shape again and again, so the last answer is kept.
        """
        last_source, last_exact, trial = self._last_trial
        if source is not last_source or exact is not last_exact or trial is None:
            check_shape(source, "a trial pose")
            form = form_for(exact)
            self.require_whole(exact)
            if not self.is_on_show:
                require_whole([source], exact)
            trial = *self.shapes_with(source, form), self.trees_in(form)
            self._last_trial[:] = source, exact, trial
        return trial

    @cached_property
    def nobody(self) -> Mask:
        """A mask that marks no body."""
        return np.zeros(len(self.bodies.shape), bool)

    @cached_property
    def shapes(self) -> Shapes:
        """The tables of all shapes in the form in which they move, which is usually their pieces."""
        return self.shapes_in(self.moving_form)

    def move_as(self, form: Form) -> None:
        """Choose the form in which shapes move."""
        if form is not self.moving_form:
            self.moving_form = form
            self._forget("shapes", "moving_shapes")

    @cached_property
    def moving_shapes(self) -> Shapes:
        """The same as `shapes`, once the kernels that move subjects among them are loaded too."""
        prepare(*groups_for_moving(contents_of(self.sources, self.moving_form)))
        return self.shapes

    @property
    def has_floor(self) -> bool:
        """Whether scenery brings its own ground. If not, the plane y = 0 is floor too."""
        return has_own_ground(unnamed(self.shapes), unnamed(self.bodies))

    @cached_property
    def _whole(self) -> set[bool]:
        """The values of `exact` for which no shape has been found to lack a part."""
        return set()

    def require_whole(self, exact: bool = False) -> None:
        """Raise if a query would rest on a model of which a part could not be read."""
        if not (switch("exact", exact) in self._whole or self.is_on_show):
            require_whole(self.sources, exact)
            self._whole.add(exact)

    def end_driving(self, rows: int | slice) -> None:
        """Stop driving those of these subjects that are driven, and stop the spin that steering gave them."""
        if self.may_drive:
            self["spins"][rows] *= 1 - self["traits"][rows, DRIVEN, None]
            self["traits"][rows, DRIVEN] = False

    def _forget(self, *names: str) -> None:
        """Drop cached properties, so that they are worked out again."""
        for name in names:
            vars(self).pop(name, None)

    @property
    def sources(self) -> list[ShapeSource]:
        """The distinct shapes, which the `shape` column indexes."""
        return [shape.source for shape in self._shapes]

    def source_of(self, row: int) -> ShapeSource:
        """Return the shape of the subject in a row."""
        return self._shapes[self["shape"][row]].source

    def row_of(self, identity: int) -> int:
        """Return the row of the subject with this id, or where it would be if it has gone."""
        return int(self["ids"].searchsorted(identity))

    def append(self, source: ShapeSource, count: int) -> slice:
        """Add subjects of one shape with default values, and return their rows."""
        shape = self._acquire(source, count)
        rows = slice(self.count, self.count + count)
        self._make_room(rows.stop)
        for name, default in _DEFAULTS.items():
            self._columns[name][rows] = default
        self._resize(rows.stop)
        self["shape"][rows] = shape
        self["ids"][rows] = np.arange(self._next_id, self._next_id + count)
        self._next_id += count
        if isinstance(source, Model) and joints_of(source):
            self.add_joints(links_table(source, self["ids"][rows]))
        return rows

    def delete(self, row: int) -> None:
        """Remove a subject, and move the later ones up a row."""
        shape = self["shape"][row]
        if self.has_joints:
            self.drop_joints((self.joints.keys[:, [SUBJECT, PARENT_SUBJECT]] == self["ids"][row]).any(axis=1))
        for column in self._columns.values():
            column[row : self.count - 1] = column[row + 1 : self.count]
        self._resize(self.count - 1)
        self._release(shape, 1)

    def set_source(self, row: int, source: ShapeSource) -> None:
        """Give one subject another shape."""
        self._replace_source(np.array([row]), source)

    def swap_source(self, old: ShapeSource, new: ShapeSource) -> None:
        """Give the new shape to every subject that has the old one."""
        if old in self._shape_of and new is not old:
            self._replace_source(np.flatnonzero(self["shape"] == self._shape_of[old]), new)

    def _replace_source(self, rows: Ints, new: ShapeSource) -> None:
        """Give subjects of one shape another. They keep their hitches, and their joints' values by name."""
        old = self.source_of(rows[0])
        before = self["shape"][rows[0]]
        self["shape"][rows] = self._acquire(new, len(rows))
        self._release(before, len(rows))
        if not (self.has_joints or joints_of(new)):
            return
        ids = self["ids"][rows]
        keys = self.joints.keys
        is_own = np.isin(keys[:, SUBJECT], ids) & (keys[:, LINK] > 0)
        joints = self.joints.without(is_own)
        for joint in np.flatnonzero(np.isin(joints.keys[:, [SUBJECT, PARENT_SUBJECT]], ids).any(axis=1)):
            pair = tuple(joints.keys[joint, [SUBJECT, PARENT_SUBJECT]])
            trailer, tractor = (self.source_of(self.row_of(identity)) for identity in pair)
            hitch = hitch_table(pair, trailer, tractor, Hitch.in_row(joints.rows[joint]))
            joints.keys[joint] = hitch.keys
            joints.rows[joint, :VALUE] = hitch.rows[:, :VALUE]
        if isinstance(new, Model) and joints_of(new):
            links = links_table(new, ids)
            own = self.joints.without(~is_own)
            keep_values(old, own.rows[np.lexsort(own.keys[:, [LINK, SUBJECT]].T)], new, links.rows)
            joints = joints.plus(links)
        self._set_joints(joints)
        self.place_members()

    def _acquire(self, source: ShapeSource, users: int) -> int:
        """Count more users of a shape, and return its index."""
        if source not in self._shape_of:
            self._shapes.append(_Shape(source))
            self._shape_of[source] = len(self._shapes) - 1
            self._forget(*_TABLES)
        self._shapes[self._shape_of[source]].users += users
        return self._shape_of[source]

    def _release(self, shape: int, users: int) -> None:
        """Count fewer users of a shape, and drop it at none, so that short-lived subjects leave nothing."""
        self._shapes[shape].users -= users
        if not self._shapes[shape].users:
            del self._shape_of[self._shapes[shape].source]
            last = self._shapes.pop()
            if shape < len(self._shapes):  # the last shape fills the hole
                self._shapes[shape] = last
                self._shape_of[last.source] = shape
                self["shape"][self["shape"] == len(self._shapes)] = shape
            self._forget(*_TABLES)
