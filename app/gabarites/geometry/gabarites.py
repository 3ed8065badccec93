"""Gabarites: an object's outline for collision purposes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarites.compiling import kernel
from gabarites.errors import GabaritesError
from gabarites.geometry.checks import finite, not_negative, shaped
from gabarites.geometry.lanes import LANES, put_two_columns
from gabarites.geometry.row_lanes import (
    capsules_at,
    looked_up,
    put_two_vectors,
    quaternions_at,
    rows_from,
    vectors_at,
)
from gabarites.geometry.transforms import rotation_matrix
from gabarites.geometry.vectors import (
    Floats,
    Ints,
    add,
    rotate,
    subtract,
)


class Capsule(NamedTuple):
    """The centres of the two caps, and the radius."""

    a: Floats
    b: Floats
    radius: float


class Box(NamedTuple):
    """An oriented box. The rows of `axes` are its unit axes, and `size` is its full extent along each."""

    center: Floats
    axes: Floats
    size: Floats


@dataclass(frozen=True, eq=False)
class Gabarites:
    """A set of capsules, or one solid box. Make one with `from_capsules` or `from_box`.

    `array` holds a row (ax, ay, az, bx, by, bz, radius) for each capsule, and none for a solid box.
    `box` is the oriented box of the object, on its principal axes.
    """

    array: Floats
    box: Box

    def __post_init__(self) -> None:
        # Scenes keep copies of these, so a later edit would be silently ignored.
        for array in (self.array, *self.box):
            array.flags.writeable = False

    @classmethod
    def from_capsules(
        cls, capsules: Iterable[tuple[ArrayLike, ArrayLike, float]], *, box: Box | None = None
    ) -> Gabarites:
        """From (a, b, radius) triples. `box` is that of the object they stand for; by default, their own."""
        if not isinstance(capsules, Iterable):
            raise GabaritesError(f"capsules must be a list of (a, b, radius), not {type(capsules).__name__}")
        rows = []
        for index, capsule in enumerate(capsules):
            try:
                a, b, radius = capsule
            except (TypeError, ValueError) as error:
                raise GabaritesError(f"capsule {index} must be (a, b, radius): {error}") from error
            ends = finite(f"capsule {index}: a", a, 3), finite(f"capsule {index}: b", b, 3)
            rows.append([*ends[0], *ends[1], not_negative(f"capsule {index}: radius", radius)])
        if not rows:
            raise GabaritesError("gabarites need at least one capsule")
        array = np.array(rows)
        return cls(array, box or _box_around(array))

    @classmethod
    def from_box(cls, size: ArrayLike, *, center: ArrayLike = (0, 0, 0)) -> Gabarites:
        """A solid box with these full extents along X, Y and Z."""
        box = Box(finite("center", center, 3).copy(), np.eye(3), not_negative("size", size, 3).copy())
        return cls(np.empty((0, 7)), box)

    @property
    def capsules(self) -> tuple[Capsule, ...]:
        return tuple(Capsule(row[:3], row[3:6], float(row[6])) for row in self.array)

    @cached_property
    def axis(self) -> Capsule:
        """The capsule along the longest principal axis that holds the whole shape: the early reject."""
        if len(self.array) == 1:
            return self.capsules[0]
        return _capsule_around(*self._balls(), self.box.axes[self.box.size.argmax()])

    def _balls(self) -> tuple[Floats, Floats]:
        """Centres and radii of balls whose convex hull is the shape's."""
        if len(self.array):
            return self.array[:, :6].reshape(-1, 3), self.array[:, 6].repeat(2)
        signs = np.array(list(np.ndindex(2, 2, 2))) - 0.5
        return self.box.center + (signs * self.box.size) @ self.box.axes, np.zeros(8)

    def _placed(self, position: Floats, rotation: Floats) -> Gabarites:
        turn = rotation_matrix(rotation).T
        ends = (self.array[:, :6].reshape(-1, 3) @ turn + position).reshape(-1, 6)
        box = Box(self.box.center @ turn + position, self.box.axes @ turn, self.box.size)
        return Gabarites(np.column_stack([ends, self.array[:, 6]]), box)

    @staticmethod
    def fill_gabarites(axes: Floats, shapes: Ints, positions: Floats, rotations: Floats) -> Floats:
        """Every subject's axis in the world, as rows of start (3), vector to the end (3) and radius.

        `axes` holds one capsule row for each distinct shape, and `shapes` names each subject's row.
        """
        axes, rows = shaped("axes", axes, None, None), shaped("shapes", shapes, None).astype(np.int64)
        if axes.shape[1] < 7 or ((rows < 0) | (rows >= len(axes))).any():
            raise GabaritesError("axes must be rows of a, b and radius, and each of shapes must name one")
        poses = shaped("positions", positions, len(rows), 3), shaped("rotations", rotations, len(rows), 4)
        return fill_gabarites(axes, rows, *poses)


@kernel
def fill_gabarites(axes: Floats, shapes: Ints, positions: Floats, rotations: Floats) -> Floats:
    """The work of the method of this name, with no checks, for the kernels of a frame."""
    world = np.empty((len(shapes), 7))
    for first in range(0, len(shapes), LANES):
        rows = rows_from(first, len(shapes))
        (a, b, radius), rotation = capsules_at(axes, looked_up(shapes, rows)), quaternions_at(rotations, rows)
        run = rotate(rotation, subtract(b, a))
        put_two_vectors(world, rows, add(vectors_at(positions, rows, 0), rotate(rotation, a)), run)
        put_two_columns(world, rows, 5, run[2], radius)
    return world


def _box_around(capsules: Floats) -> Box:
    """On the capsules' own principal axes, or on the frame's where those are as tight."""
    centres, radii = capsules[:, :6].reshape(-1, 3), capsules[:, 6:].repeat(2, axis=0)
    spread = centres - centres.mean(axis=0)
    boxes = []
    for axes in (np.eye(3), np.linalg.eigh(spread.T @ spread)[1].T):
        axes[0] *= np.sign(np.linalg.det(axes))
        low, high = (centres @ axes.T - radii).min(axis=0), (centres @ axes.T + radii).max(axis=0)
        boxes.append(Box((low + high) / 2 @ axes, axes, high - low))
    return boxes[int(boxes[1].size.sum() < 0.99 * boxes[0].size.sum())]


def _capsule_around(centres: Floats, radii: Floats, direction: Floats) -> Capsule:
    lengthwise = centres @ direction
    across = centres - np.outer(lengthwise, direction)
    middle = ((across - radii[:, None]).min(axis=0) + (across + radii[:, None]).max(axis=0)) / 2
    middle -= direction * (middle @ direction)
    off_axis = np.linalg.norm(across - middle, axis=1)
    radius = float((off_axis + radii).max()) * (1 + 1e-9) + 1e-9  # rounding must never reject a true hit
    overhang = np.sqrt(np.maximum((radius - radii) ** 2 - off_axis**2, 0)) * (1 - 1e-6)
    start, end = sorted([(lengthwise + overhang).min(), (lengthwise - overhang).max()])
    return Capsule(middle + start * direction, middle + end * direction, radius)
