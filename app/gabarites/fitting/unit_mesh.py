"""A checked mesh in the frame that fitting works in."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError
from gabarites.geometry.checks import finite
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.mesh.topology import keep_used
from gabarites.geometry.pieces import Box, Piece, moved
from gabarites.kernels.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class UnitMesh:
    """The vertices that faces use, with their box centred on the origin and its longest side 1."""

    vertices: Floats
    faces: Ints
    box: Box  # in metres, where the mesh stood

    @property
    def length(self) -> float:
        """Metres to a unit."""
        return float(self.box.size.max())

    @property
    def size(self) -> Floats:
        return self.box.size / self.length

    def to_metres(self, pieces: Iterable[Piece]) -> Gabarites:
        placed = [moved(piece, np.eye(3), self.box.center, self.length) for piece in pieces]
        return Gabarites.from_pieces(placed, box=self.box)

    def to_units(self, pieces: Iterable[Piece]) -> list[Piece]:
        return [moved(piece, np.eye(3), -self.box.center / self.length, 1 / self.length) for piece in pieces]


def unit_mesh(vertices: ArrayLike, faces: ArrayLike) -> UnitMesh:
    points, corners = finite("vertices", vertices, None, 3), np.asarray(faces)
    if corners.size == 0:
        raise GabaritesError("the mesh has no triangles to fit")
    if corners.ndim != 2 or corners.shape[1] != 3 or corners.dtype.kind not in "iu":
        raise GabaritesError(
            f"faces must be whole numbers of shape (N, 3), not {corners.dtype} {corners.shape}"
        )
    if corners.min() < 0 or corners.max() >= len(points):
        raise GabaritesError(f"faces must name vertices 0 to {len(points) - 1}")
    used, corners = keep_used(corners, len(points))
    points, corners = points[used], np.array(corners, np.int64, order="C")
    low, high = points.min(axis=0), points.max(axis=0)
    box = Box((low + high) / 2, np.eye(3), high - low)
    if box.size.max() < 1e-100:
        raise GabaritesError("the mesh has no size: all its vertices are at one point")
    return UnitMesh((points - box.center) / box.size.max(), corners, box)
