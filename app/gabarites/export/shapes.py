"""A piece as engines describe it: a primitive with a name, a position and a rotation."""

import math
import warnings
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from gabarites.export.text import distinct
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, axes_along, core_box, kind_of
from gabarites.geometry.surfaces import surface_of
from gabarites.kernels.types import Floats, Ints
from gabarites.loading.model import piece_colour

# All in metres.
_SHORTEST_CAPSULE = 1e-9  # a shorter segment has no direction to speak of
_LEAST_SIZE = 1e-6  # engines refuse a size of 0
_THINNEST_HULL = 1e-3  # and a hull with no volume

_OPACITY = 0.4


class Shape(NamedTuple):
    """A piece and its local frame. A capsule lies along that frame's Z, and a hull keeps the mesh's frame."""

    name: str
    piece: Piece
    centre: Floats
    rotation: Floats  # a matrix whose columns are the frame's axes
    length: float = 0.0  # between the centres of a capsule's caps; exactly 0 for a sphere
    rgba: tuple[float, ...] = ()  # the sRGB colour that the viewer gives it, and an opacity
    number: int = 0  # its row among the model's pieces

    @classmethod
    def of(cls, name: str, piece: Piece) -> "Shape":
        """Describe a piece, thickening one that is too thin for an engine."""
        match piece:
            case Capsule(a, b, radius):
                solid = Capsule(a, b, max(float(radius), _LEAST_SIZE))
                length = math.dist(a, b)
                if length <= _SHORTEST_CAPSULE:
                    return cls(name, solid, (a + b) / 2, axes_along(np.zeros(3)).T)
                return cls(name, solid, (a + b) / 2, axes_along(b - a).T, length)
            case Box(center, axes, size):
                return cls(name, Box(center, axes, np.maximum(size, _LEAST_SIZE)), center, axes.T)
            case Hull(vertices):
                box, _ = core_box(piece)
                for axis in box.axes[box.size < _THINNEST_HULL]:
                    vertices = np.vstack([vertices + side * _THINNEST_HULL * axis for side in (-0.5, 0.5)])
                return cls(name, Hull(vertices), np.zeros(3), np.eye(3))

    @property
    def roll_pitch_yaw(self) -> Floats:
        return roll_pitch_yaw(self.rotation)

    @property
    def rotation_along_y(self) -> Floats:
        """Return the rotation for a format whose capsules lie along Y."""
        return self.rotation[:, [1, 2, 0]] if isinstance(self.piece, Capsule) else self.rotation

    @property
    def mesh(self) -> tuple[Floats, Ints]:
        """Return the distinct vertices of a box or a hull, in its local frame, and its triangles."""
        surface = surface_of(self.piece)
        vertices, corners = np.unique(surface.vertices, axis=0, return_inverse=True)
        return (vertices - self.centre) @ self.rotation, corners.ravel()[surface.faces]


def roll_pitch_yaw(rotation: Floats) -> Floats:
    """Return a rotation matrix as turns about the fixed X, then Y, then Z, in radians."""
    # At a pitch of a quarter turn, roll and yaw are one, and any split between them is right.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return Rotation.from_matrix(rotation).as_euler("xyz")


def shapes_of(
    pieces: Sequence[Piece], names: Sequence[str], reserved: Iterable[str] = ()
) -> tuple[Shape, ...]:
    """Return a shape for each piece, under its given name as far as every format and file system allows.

    `names` may be empty, or too few. `reserved` are those of other things that the export holds.
    """
    named = zip(pieces, chain(names, repeat("")))
    wanted = (given or f"{kind_of(piece)}_{row}" for row, (piece, given) in enumerate(named))
    shapes = map(Shape.of, distinct(wanted, ("mesh", "mesh_materials", *reserved)), pieces)
    return tuple(
        shape._replace(rgba=(*np.round(piece_colour(row), 3).tolist(), _OPACITY), number=row)
        for row, shape in enumerate(shapes)
    )
