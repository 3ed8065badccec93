"""The arrays that hold a scene's subjects and their shapes."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.collision.tables import Bodies, Shapes
from gabarites.geometry.checks import LARGEST
from gabarites.geometry.vectors import greater, normalised, put_quaternion, quaternion_at
from gabarites.kernels.compiling import unsigned
from gabarites.kernels.registry import KernelGroup, kernel, prepare
from gabarites.kernels.types import Floats2
from gabarites.loading.model import is_scenery
from gabarites.scene.forms import Form, ShapeSource, shapes_of

# The value of each column for a new subject.
_DEFAULTS: dict[str, NDArray[Any]] = {
    "ids": np.array(0),
    "shape": np.array(0),
    "positions": np.zeros(3),
    "rotations": np.array([0.0, 0, 0, 1]),
    "traits": np.array([1, -1, 0, 0, 0]),
    "masses": np.array(1.0),
    "velocities": np.zeros(3),
    "spins": np.zeros(3),
    "restitutions": np.array(0.5),
    "paints": np.full(3, -1.0),  # negative: the model's own colour
    "reacts": np.array(False),  # has a process_collision of its own
    "filters": np.array(False),  # has an ignore_collision of its own
}
_VIEWS, _TABLES = ("_views", "bodies"), ("_in_forms", "shapes", "moving_shapes")


@dataclass
class _Shape:
    source: ShapeSource
    users: int = 0


class Store:
    """`store[column]` has a row for each subject, in the order added. Ids rise and are never used again."""

    def __init__(self) -> None:
        self.count = 0
        self._next_id = 0
        self._columns = {name: np.empty((0, *like.shape), like.dtype) for name, like in _DEFAULTS.items()}
        self._shapes: list[_Shape] = []
        self._shape_of: dict[ShapeSource, int] = {}

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._views[column]

    def __getstate__(self) -> dict[str, Any]:
        # Copies of views would not follow the columns, and another process has its own kernels and trees.
        return {name: value for name, value in vars(self).items() if name not in (*_VIEWS, *_TABLES)}

    def __copy__(self) -> "Store":
        """With its own columns. The shapes' tables are shared, since they never change."""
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
    def nbytes(self) -> int:
        return sum(self[name].nbytes for name in self._columns)

    @cached_property
    def _views(self) -> dict[str, NDArray[Any]]:
        return {name: column[: self.count] for name, column in self._columns.items()}

    def _resize(self, count: int) -> None:
        self.count = count
        self._forget(*_VIEWS)

    @cached_property
    def bodies(self) -> Bodies:
        return Bodies(*(self[column] for column in Bodies._fields))

    @cached_property
    def _in_forms(self) -> dict[Form, Shapes]:
        return {}

    def shapes_in(self, form: Form) -> Shapes:
        if form not in self._in_forms:
            self._in_forms[form] = shapes_of(self.sources, form)
        return self._in_forms[form]

    @cached_property
    def shapes(self) -> Shapes:
        return self.shapes_in(Form.PIECES)

    @cached_property
    def moving_shapes(self) -> Shapes:
        """`shapes`, once what is needed to move among them has been brought in too."""
        if any(map(is_scenery, self.sources)):
            prepare(KernelGroup.SCENERY)
        return self.shapes

    def _forget(self, *names: str) -> None:
        for name in names:
            vars(self).pop(name, None)

    @property
    def sources(self) -> list[ShapeSource]:
        """What the `shape` column counts."""
        return [shape.source for shape in self._shapes]

    def source_of(self, row: int) -> ShapeSource:
        return self._shapes[self["shape"][row]].source

    def row_of(self, identity: int) -> int:
        return int(self["ids"].searchsorted(identity))

    def append(self, source: ShapeSource, count: int) -> slice:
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
        shape = self["shape"][row]
        for column in self._columns.values():
            column[row : self.count - 1] = column[row + 1 : self.count]
        self._resize(self.count - 1)
        self._release(shape, 1)

    def set_source(self, row: int, source: ShapeSource) -> None:
        before, self["shape"][row] = self["shape"][row], self._acquire(source, 1)
        self._release(before, 1)

    def swap_source(self, old: ShapeSource, new: ShapeSource) -> None:
        """For every subject that has the old one."""
        if old in self._shape_of and new is not old:
            before = self._shape_of[old]
            users = self._shapes[before].users
            self["shape"][self["shape"] == before] = self._acquire(new, users)
            self._release(before, users)

    def _acquire(self, source: ShapeSource, users: int) -> int:
        if source not in self._shape_of:
            self._shapes.append(_Shape(source))
            self._shape_of[source] = len(self._shapes) - 1
            self._forget(*_TABLES)
        self._shapes[self._shape_of[source]].users += users
        return self._shape_of[source]

    def _release(self, shape: int, users: int) -> None:
        """Forgets a shape that is out of use, so that a stream of short-lived subjects leaves nothing."""
        self._shapes[shape].users -= users
        if not self._shapes[shape].users:
            del self._shape_of[self._shapes[shape].source]
            last = self._shapes.pop()
            if shape < len(self._shapes):
                self._shapes[shape], self._shape_of[last.source] = last, shape
                self["shape"][self["shape"] == len(self._shapes)] = shape
            self._forget(*_TABLES)


@kernel(KernelGroup.COLLIDE)
def store_poses(positions: Floats2, rotations: Floats2, to_positions: Floats2, to_rotations: Floats2) -> bool:
    """Writes nothing, and gives False, if any pose is bad."""
    if positions.shape != to_positions.shape or rotations.shape != to_rotations.shape:
        return False
    # Each table is read as one long row, since such loops vectorise.
    faults = to_mend = 0
    for k in range(3 * len(positions)):
        faults += not abs(positions[0, unsigned(k)]) <= LARGEST
    for i in range(len(positions)):
        x, y, z, w = quaternion_at(rotations, 0, 4 * i)
        square, largest = (
            x * x + y * y + z * z + w * w,
            greater(greater(abs(x), abs(y)), greater(abs(z), abs(w))),
        )
        faults += not (square >= 1e-24) & (largest <= LARGEST)
        to_mend += not abs(square - 1) < 1e-14
    if faults:
        return False
    for k in range(3 * len(positions)):
        to_positions[0, unsigned(k)] = positions[0, unsigned(k)]
    for k in range(4 * len(positions)):
        to_rotations[0, unsigned(k)] = rotations[0, unsigned(k)]
    for i in range(len(positions) if to_mend else 0):
        x, y, z, w = rotation = quaternion_at(rotations, i, 0)
        if not abs(x * x + y * y + z * z + w * w - 1) < 1e-14:
            put_quaternion(to_rotations, i, normalised(rotation))
    return True
