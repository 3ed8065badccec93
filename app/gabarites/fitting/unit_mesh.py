"""Checks a mesh, and scales it into the frame that fitting works in: centred, and one unit long."""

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
    """A mesh with no unused vertices, whose box is centred on the origin and has a longest side of 1."""

    vertices: Floats
    faces: Ints
    box: Box  # in metres, where the mesh stood

    @property
    def length(self) -> float:
        """Return the mesh's longest side in metres, which is the size of one unit."""
        return float(self.box.size.max())

    @property
    def size(self) -> Floats:
        """Return the sides of the mesh's box, in units."""
        return self.box.size / self.length

    def to_metres(self, pieces: Iterable[Piece]) -> Gabarites:
        """Return gabarites of these pieces, moved back to where the mesh stood."""
        placed = [moved(piece, np.eye(3), self.box.center, self.length) for piece in pieces]
        return Gabarites.from_pieces(placed, box=self.box)

    def to_units(self, pieces: Iterable[Piece]) -> list[Piece]:
        """Return these pieces, which are given in metres, in the unit frame."""
        return [moved(piece, np.eye(3), -self.box.center / self.length, 1 / self.length) for piece in pieces]


def unit_mesh(vertices: ArrayLike, faces: ArrayLike) -> UnitMesh:
    """Return a mesh in the unit frame, or raise an error that says why it cannot be fitted."""
    points = finite("vertices", vertices, None, 3)
    corners = np.asarray(faces)
    if corners.size == 0:
        raise GabaritesError("the mesh has no triangles to fit")
    if corners.ndim != 2 or corners.shape[1] != 3 or corners.dtype.kind not in "iu":
        raise GabaritesError(
            f"faces must be whole numbers of shape (N, 3), not {corners.dtype} {corners.shape}"
        )
    if corners.min() < 0 or corners.max() >= len(points):
        raise GabaritesError(f"faces must name vertices 0 to {len(points) - 1}")
    used, corners = keep_used(corners, len(points))
    points = points[used]
    corners = np.array(corners, np.int64, order="C")
    low, high = points.min(axis=0), points.max(axis=0)
    box = Box((low + high) / 2, np.eye(3), high - low)
    if box.size.max() < 1e-100:
        raise GabaritesError("the mesh has no size: all its vertices are at one point")
    return UnitMesh((points - box.center) / box.size.max(), corners, box)
