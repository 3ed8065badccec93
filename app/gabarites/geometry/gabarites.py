"""Gabarites, which are an object's outline for collision purposes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError
from gabarites.geometry.checks import finite, not_negative, shaped, switch
from gabarites.geometry.outlines import convex_parts, outlines_of
from gabarites.geometry.pieces import (
    Box,
    Capsule,
    Hull,
    Piece,
    box_around,
    capsule_around,
    checked_piece,
    core_of,
    moved,
)
from gabarites.geometry.transforms import rotation_matrix
from gabarites.geometry.vectors import add, rotate, subtract
from gabarites.kernels.compiling import unsigned
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import (
    LANES,
    capsules_at,
    looked_up,
    put_two_columns,
    put_two_vectors,
    quaternions_at,
    rows_from,
    vectors_at,
)
from gabarites.kernels.types import Floats, Floats2, Ints, Ints1

_CAPSULE_COLUMNS = 7  # two points and a radius


@dataclass(frozen=True, eq=False)
class Gabarites:
    """A set of convex pieces. Make one with `from_pieces`, `from_capsules`, `from_box` or `from_polygon`.

    `box` is the oriented box of the object, on its principal axes.
    """

    pieces: tuple[Piece, ...]
    box: Box
    is_in_plan: bool = False  # drawn on a plan's axes, so that at a heading of 0 it is not turned

    def __post_init__(self) -> None:
        # Scenes keep copies of these, so a later edit would be silently ignored.
        for array in self.box:
            array.flags.writeable = False

    @classmethod
    def from_pieces(cls, pieces: Iterable[Piece], *, box: Box | None = None) -> Gabarites:
        """Make gabarites from capsules, boxes and hulls.

        `box` is the oriented box of the object that they stand for. By default it is their own.
        """
        if not isinstance(pieces, Iterable) or isinstance(pieces, Piece):
            raise GabaritesError(
                f"pieces must be a list of Capsule, Box and Hull, not {type(pieces).__name__}"
            )
        checked = [checked_piece(f"piece {index}", piece) for index, piece in enumerate(pieces)]
        return _assembled(checked, box, "piece")

    @classmethod
    def from_capsules(
        cls, capsules: Iterable[tuple[ArrayLike, ArrayLike, float]], *, box: Box | None = None
    ) -> Gabarites:
        """Make gabarites from (a, b, radius) triples.

        `box` is the oriented box of the object that they stand for. By default it is their own.
        """
        if not isinstance(capsules, Iterable):
            raise GabaritesError(f"capsules must be a list of (a, b, radius), not {type(capsules).__name__}")
        pieces = []
        for index, capsule in enumerate(capsules):
            try:
                triple = Capsule._make(capsule)
            except TypeError as error:
                raise GabaritesError(f"capsule {index} must be (a, b, radius): {error}") from error
            pieces.append(checked_piece(f"capsule {index}", triple))
        return _assembled(pieces, box, "capsule")

    @classmethod
    def from_box(cls, size: ArrayLike, *, center: ArrayLike = (0, 0, 0)) -> Gabarites:
        """Make a solid box with these full extents along X, Y and Z."""
        return cls.from_pieces([Box(finite("center", center, 3), np.eye(3), not_negative("size", size, 3))])

    @classmethod
    def from_polygon(cls, outline: ArrayLike | Any, height: float, plan: bool = False) -> Gabarites:
        """Make a solid that rises from y = 0 to this height, on an outline of (N, 2) x and z.

        The outline may be concave, and may be a Shapely polygon. With `plan` it is of a plan's x and y.
        """
        levels = 0.0, float(not_negative("height", height))
        mirror = (1, -1) if switch("plan", plan) else (1, 1)
        parts = [part for corners in outlines_of(outline) for part in convex_parts(corners * mirror)]
        hulls = (Hull(np.vstack([np.insert(part, 1, y, axis=1) for y in levels])) for part in parts)
        return replace(cls.from_pieces(hulls), is_in_plan=bool(plan))

    @property
    def capsules(self) -> tuple[Capsule, ...]:
        """Return the pieces that are capsules."""
        return tuple(piece for piece in self.pieces if isinstance(piece, Capsule))

    @property
    def boxes(self) -> tuple[Box, ...]:
        """Return the pieces that are boxes."""
        return tuple(piece for piece in self.pieces if isinstance(piece, Box))

    @property
    def hulls(self) -> tuple[Hull, ...]:
        """Return the pieces that are convex hulls."""
        return tuple(piece for piece in self.pieces if isinstance(piece, Hull))

    @cached_property
    def axis(self) -> Capsule:
        """Return the capsule along the longest principal axis that holds all the pieces.

        Two subjects whose axis capsules are apart need no test of their pieces.
        """
        if len(self.pieces) == len(self.capsules) == 1:
            return self.capsules[0]
        return capsule_around(*balls_of(self.pieces), self.box)

    @staticmethod
    def fill_gabarites(axes: Floats, shapes: Ints, positions: Floats, rotations: Floats) -> Floats:
        """Return every subject's axis in the world, as rows of start (3), vector to the end (3) and radius.

        `axes` holds a row of a, b and radius for each distinct shape, and `shapes` names each subject's row.
        """
        try:
            world = fill_gabarites(axes, shapes, positions, rotations)
            if len(world):
                return world
        except (TypeError, ValueError):
            pass
        # A frame's own arrays never come this far. Others are converted, or their fault is named.
        axes = shaped("axes", axes, None, None)
        rows = shaped("shapes", shapes, None).astype(np.int64)
        if axes.shape[1] < _CAPSULE_COLUMNS or ((rows < 0) | (rows >= len(axes))).any():
            raise GabaritesError("axes must be rows of a, b and radius, and each of shapes must name one")
        positions = shaped("positions", positions, len(rows), 3)
        rotations = shaped("rotations", rotations, len(rows), 4)
        return fill_gabarites(axes, rows, positions, rotations)


@kernel(KernelGroup.COLLIDE, allocates=True)
def fill_gabarites(axes: Floats2, shapes: Ints1, positions: Floats2, rotations: Floats2) -> Floats2:
    """Place every subject's axis in the world, four at a time. Return no rows if the arrays do not match."""
    is_valid = (len(positions) == len(shapes)) & (len(rotations) == len(shapes))
    is_valid &= (axes.shape[1] >= _CAPSULE_COLUMNS) & (positions.shape[1] == 3) & (rotations.shape[1] == 4)
    for i in range(len(shapes)):
        is_valid &= unsigned(shapes[i]) < unsigned(len(axes))
    world = np.empty((len(shapes) if is_valid else 0, _CAPSULE_COLUMNS))
    for first in range(0, len(world), LANES):
        rows = rows_from(first, len(world))
        a, b, radius = capsules_at(axes, looked_up(shapes, rows))
        rotation = quaternions_at(rotations, rows)
        start = add(vectors_at(positions, rows, 0), rotate(rotation, a))
        run = rotate(rotation, subtract(b, a))
        put_two_vectors(world, rows, start, run)
        put_two_columns(world, rows, 5, run[2], radius)
    return world


def balls_of(pieces: Iterable[Piece]) -> tuple[Floats, Floats]:
    """Return the centres and radii of balls whose convex hull is that of the pieces."""
    corners, radii = zip(*map(core_of, pieces))
    return np.concatenate(corners), np.repeat(radii, [len(each) for each in corners])


def placed(gabarites: Gabarites, position: Floats, rotation: Floats) -> Gabarites:
    """Return gabarites as they lie in the world at this position and rotation."""
    turn = rotation_matrix(rotation).T
    pieces = [moved(piece, turn, position) for piece in gabarites.pieces]
    box = moved(gabarites.box, turn, position)
    return _assembled(pieces, cast(Box, box), "piece")


def _assembled(pieces: Sequence[Piece], box: Box | None, called: str) -> Gabarites:
    """Return gabarites of pieces that have been checked. `called` is the word for one in a message."""
    if not pieces:
        raise GabaritesError(f"gabarites need at least one {called}")
    if not isinstance(box, Box | None):
        raise GabaritesError(f"box must be a Box, not {type(box).__name__}")
    if box is None:
        box = pieces[0] if len(pieces) == 1 and isinstance(pieces[0], Box) else box_around(*balls_of(pieces))
    return Gabarites(tuple(pieces), box)
