"""The arrays that hold a scene's subjects and their shapes."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.collision.layout import Bodies, Shapes, pack_shapes, shape_row
from gabarites.compiling import kernel
from gabarites.geometry.checks import LARGEST
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.vectors import (
    Floats,
    normalised,
    put_quaternion,
    put_vector,
    quaternion_at,
    vector_at,
)
from gabarites.loading.model import Model

Source = Model | Gabarites

# The value of each column for a new subject.
_DEFAULTS: dict[str, NDArray[Any]] = {
    "ids": np.array(0),
    "shape": np.array(0),
    "positions": np.zeros(3),
    "rotations": np.array([0.0, 0, 0, 1]),
    "traits": np.array([1, -1, 0, 0]),
    "masses": np.array(1.0),
    "velocities": np.zeros(3),
    "spins": np.zeros(3),
    "restitutions": np.array(0.5),
    "paints": np.full(3, -1.0),  # negative: the model's own colour
    "reacts": np.array(False),  # has a process_collision of its own
    "filters": np.array(False),  # has an ignore_collision of its own
}


def gabarites_of(source: Source) -> Gabarites:
    return source if isinstance(source, Gabarites) else source.gabarites


@dataclass
class _Shape:
    source: Source
    row: Floats
    users: int = 0


class Store:
    """`store[column]` has a row for each subject, in the order added. Ids rise and are never used again."""

    def __init__(self) -> None:
        self.count = 0
        self._next_id = 0
        self._columns = {name: np.empty((0, *like.shape), like.dtype) for name, like in _DEFAULTS.items()}
        self._shapes: list[_Shape] = []
        self._shape_of: dict[Source, int] = {}

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.count]

    def __getstate__(self) -> dict[str, Any]:
        # A copy of `bodies` would no longer be a view of the columns.
        return {name: value for name, value in vars(self).items() if name != "bodies"}

    def copy(self) -> "Store":
        twin = copy.copy(self)
        twin._columns = {name: self[name].copy() for name in self._columns}
        twin._shapes, twin._shape_of = [copy.copy(shape) for shape in self._shapes], dict(self._shape_of)
        return twin

    @property
    def nbytes(self) -> int:
        return sum(self[name].nbytes for name in self._columns)

    @cached_property
    def bodies(self) -> Bodies:
        return Bodies(*(self[column] for column in Bodies._fields))

    @cached_property
    def shapes(self) -> Shapes:
        capsule_sets = [gabarites_of(shape.source).array for shape in self._shapes]
        return pack_shapes([shape.row for shape in self._shapes], capsule_sets)

    @property
    def sources(self) -> list[Source]:
        """What the `shape` column counts."""
        return [shape.source for shape in self._shapes]

    def source_of(self, row: int) -> Source:
        return self._shapes[self["shape"][row]].source

    def row_of(self, identity: int) -> int:
        return int(self["ids"].searchsorted(identity))

    def append(self, source: Source, count: int) -> slice:
        shape = self._acquire(source, count)
        rows = slice(self.count, self.count + count)
        for name, default in _DEFAULTS.items():
            if rows.stop > len(self._columns[name]):
                grown = np.empty((max(rows.stop, self.count * 3 // 2), *default.shape), default.dtype)
                grown[: self.count] = self[name]
                self._columns[name] = grown
            self._columns[name][rows] = default
        self.count += count
        self["shape"][rows] = shape
        self["ids"][rows] = np.arange(self._next_id, self._next_id + count)
        self._next_id += count
        vars(self).pop("bodies", None)
        return rows

    def delete(self, row: int) -> None:
        shape = self["shape"][row]
        for column in self._columns.values():
            column[row : self.count - 1] = column[row + 1 : self.count]
        self.count -= 1
        vars(self).pop("bodies", None)
        self._release(shape, 1)

    def swap_source(self, old: Source, new: Source) -> None:
        """For every subject that has the old one."""
        if old in self._shape_of and new is not old:
            before = self._shape_of[old]
            users = self._shapes[before].users
            self["shape"][self["shape"] == before] = self._acquire(new, users)
            self._release(before, users)

    def _acquire(self, source: Source, users: int) -> int:
        if source not in self._shape_of:
            self._shapes.append(_Shape(source, shape_row(gabarites_of(source))))
            self._shape_of[source] = len(self._shapes) - 1
            vars(self).pop("shapes", None)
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
            vars(self).pop("shapes", None)


@kernel
def store_poses(positions: Floats, rotations: Floats, to_positions: Floats, to_rotations: Floats) -> bool:
    """The rules of geometry.checks in one pass. Writes nothing, and gives False, if any pose is bad."""
    usable = True
    for i in range(len(positions)):
        x, y, z, w = quaternion_at(rotations, i)
        usable &= x * x + y * y + z * z + w * w >= 1e-24
        for value in (x, y, z, w, positions[i, 0], positions[i, 1], positions[i, 2]):
            usable &= abs(value) <= LARGEST
    if usable:
        for i in range(len(positions)):
            put_vector(to_positions, i, 0, vector_at(positions, i, 0))
            x, y, z, w = rotation = quaternion_at(rotations, i)
            is_unit = abs(x * x + y * y + z * z + w * w - 1) < 1e-14
            put_quaternion(to_rotations, i, rotation if is_unit else normalised(rotation))
    return usable
