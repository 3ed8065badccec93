"""The arrays that hold a scene's subjects and their shapes."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.collision.ground import has_own_ground
from gabarites.collision.queries.subject_tree import TreeCache
from gabarites.collision.tables import DRIVEN, Bodies, Shapes
from gabarites.geometry.checks import switch
from gabarites.kernels.registry import prepare, unnamed
from gabarites.kernels.types import Mask
from gabarites.loading.model import require_whole
from gabarites.scene.forms import Form, ShapeSource, check_shape, form_for
from gabarites.scene.kernel_groups import contents_of, groups_for_moving
from gabarites.scene.storage.shape_tables import shapes_of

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
_VIEWS = ("_views", "nobody", "bodies")
_TABLES = ("_whole", "_last_trial", "_in_forms", "_trees", "_with_extra_shape", "shapes", "moving_shapes")


@dataclass
class _Shape:
    """A distinct shape, and the count of the subjects that have it."""

    source: ShapeSource
    users: int = 0


class Store:
    """The subjects of a scene, as columns: `store[column]` has a row for each, in the order added.

    Ids rise and are never used again.
    """

    def __init__(self) -> None:
        self.count = 0
        self.may_drive = False  # whether any subject has been driven
        self.is_on_show = False  # the viewer shows even a model of which a part is missing
        self._next_id = 0
        self._moving_form = Form.PIECES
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
            _columns={name: self[name].copy() for name in self._columns},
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
        """The memory that the subjects' rows take."""
        return sum(self[name].nbytes for name in self._columns)

    @cached_property
    def _views(self) -> dict[str, NDArray[Any]]:
        return {name: column[: self.count] for name, column in self._columns.items()}

    def _resize(self, count: int) -> None:
        self.count = count
        self._forget(*_VIEWS)

    @cached_property
    def bodies(self) -> Bodies:
        """The columns that the kernels read, as views."""
        return Bodies(*(self[column] for column in Bodies._fields))

    @cached_property
    def _in_forms(self) -> dict[Form, Shapes]:
        return {}

    def shapes_in(self, form: Form) -> Shapes:
        """Return the tables of all shapes in a form, ready to be given to the kernels."""
        if form not in self._in_forms:
            self._in_forms[form] = shapes_of(self.sources, form)
        return self._in_forms[form]

    @cached_property
    def _with_extra_shape(self) -> dict[tuple[ShapeSource, Form], Shapes]:
        return {}

    def shapes_with(self, source: ShapeSource, form: Form) -> tuple[Shapes, int]:
        """Return the tables of all shapes and of one that need be no subject's, and that one's index."""
        if source in self._shape_of:
            return self.shapes_in(form), self._shape_of[source]
        shapes = self._with_extra_shape.get((source, form))
        if shapes is None:  # only the last is kept, so that short-lived shapes leave nothing
            shapes = shapes_of([*self.sources, source], form)
            self._with_extra_shape.clear()
            self._with_extra_shape[source, form] = shapes
        return shapes, len(self._shapes)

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
        """A mask that marks no subject."""
        return np.zeros(self.count, bool)

    @cached_property
    def shapes(self) -> Shapes:
        """The tables of all shapes in the form in which they move, which is usually their pieces."""
        return self.shapes_in(self._moving_form)

    def move_as(self, form: Form) -> None:
        """Choose the form in which shapes move."""
        if form is not self._moving_form:
            self._moving_form = form
            self._forget("shapes", "moving_shapes")

    @cached_property
    def moving_shapes(self) -> Shapes:
        """The same as `shapes`, once the kernels that move subjects among them are loaded too."""
        prepare(*groups_for_moving(contents_of(self.sources, self._moving_form)))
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
        for name, default in _DEFAULTS.items():
            if rows.stop > len(self._columns[name]):
                grown = np.empty((max(rows.stop, self.count * 3 // 2), *default.shape), default.dtype)
                grown[: self.count] = self[name]
                self._columns[name] = grown
            self._columns[name][rows] = default
        self._resize(rows.stop)
        self["shape"][rows] = shape
        self["ids"][rows] = np.arange(self._next_id, self._next_id + count)
        self._next_id += count
        return rows

    def delete(self, row: int) -> None:
        """Remove a subject, and move the later ones up a row."""
        shape = self["shape"][row]
        for column in self._columns.values():
            column[row : self.count - 1] = column[row + 1 : self.count]
        self._resize(self.count - 1)
        self._release(shape, 1)

    def set_source(self, row: int, source: ShapeSource) -> None:
        """Give one subject another shape."""
        before = self["shape"][row]
        self["shape"][row] = self._acquire(source, 1)
        self._release(before, 1)

    def swap_source(self, old: ShapeSource, new: ShapeSource) -> None:
        """Give the new shape to every subject that has the old one."""
        if old in self._shape_of and new is not old:
            before = self._shape_of[old]
            users = self._shapes[before].users
            self["shape"][self["shape"] == before] = self._acquire(new, users)
            self._release(before, users)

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
