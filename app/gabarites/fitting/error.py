"""Measures contact error: how far the first touch of two colliders lies from that of their meshes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from gabarites.fitting.approaches import (
    OBSTACLES,
    TRUTH,
    WORST,
    Views,
    outermost,
    planned_rotations,
    surface_points,
)
from gabarites.fitting.first_touch import first_touches
from gabarites.fitting.piece_table import PieceTable, furthest_outside, table_of
from gabarites.fitting.unit_mesh import unit_mesh
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Box, Hull, Piece
from gabarites.kernels.types import Floats

# The mesh is seen at this many attitudes on the ground, and this many turned freely.
_HEADINGS = 44
_TUMBLES = 56
_PIXELS = 385  # across a depth map; its touches are then within 0.06% of a length of FCL's
_COPY_APPROACHES = 2000
_OBSTACLE_APPROACHES = 400
_SEED = 1000  # not the fit's: these approaches are new to it
_POINT_SPACING = 1 / 160  # of a length, between the points that are tried for sticking out
_MOST_HULL_POINTS = 100_000  # a denser mesh is thinned: a round one would keep qhull busy for long

# A collider is poor if its mean error is this many times a baseline's...
_TIMES_THE_BOX = 1.05
_TIMES_THE_HULL = 2
# ...and also over this share of the model's length, below which nobody would notice.
_NOTICEABLE_BESIDE_THE_BOX = 0.005
_NOTICEABLE_BESIDE_THE_HULL = 0.025


@dataclass(frozen=True)
class ContactError:
    """A collider's errors in metres, over all approaches.

    Each approach has either a gap or a penetration, and counts as 0 for the other.
    """

    mean: float
    p95: float
    gap_mean: float  # the colliders touch while the meshes are still apart
    gap_p95: float
    penetration_mean: float  # the meshes touch before the colliders do
    penetration_p95: float
    stick_out: float  # the furthest that the mesh reaches out of the collider
    # The mean error against each obstacle. The figures above are against a copy.
    wall: float
    kerb: float
    post: float
    rod: float


class ErrorGauge:
    """Finds once where a mesh touches its copy and street furniture. Measuring is then quick."""

    def __init__(self, vertices: Floats, faces: ArrayLike) -> None:
        mesh = unit_mesh(vertices, faces)
        self._mesh = mesh
        random = np.random.default_rng(_SEED)
        rotations = planned_rotations(random, _HEADINGS, _TUMBLES)
        views = Views(mesh.vertices, mesh.faces, rotations, _HEADINGS, _PIXELS)
        self.approaches = views.copies(random, _COPY_APPROACHES)
        self._obstacles = [views.obstacles(random, kind, _OBSTACLE_APPROACHES) for kind in OBSTACLES]

    def mean(self, pieces: Sequence[Piece]) -> float:
        """Return only the mean error of some pieces, which are given in the mesh's frame."""
        touches = first_touches(table_of(self._mesh.to_units(pieces)), self.approaches)
        return self._mesh.length * float(np.abs(touches - self.approaches.rows[:, TRUTH]).mean())

    def measure(self, gabarites: Gabarites) -> ContactError:
        """Return the contact error of gabarites that are given in the mesh's frame."""
        table = table_of(self._mesh.to_units(gabarites.pieces))
        return self._error(table, furthest_outside(table, self._points))

    @cached_property
    def box(self) -> ContactError:
        """Return the contact error of the mesh's oriented box."""
        return self._error(table_of([Box(np.zeros(3), np.eye(3), self._mesh.size)]), None)

    @cached_property
    def hull(self) -> ContactError:
        """Return the contact error of the mesh's convex hull."""
        points = self._mesh.vertices
        if len(points) > _MOST_HULL_POINTS:
            points = outermost(points, _POINT_SPACING)
        # Jogging the points lets flat meshes through; it needs four of them to start from.
        points = np.vstack([points, points[:1].repeat(3, axis=0)])
        hull = Hull(points[ConvexHull(points, qhull_options="QJ").vertices])
        return self._error(table_of([hull]), None)

    @cached_property
    def _points(self) -> Floats:
        """Return the points of the mesh that are tried for sticking out."""
        vertices = self._mesh.vertices
        return np.vstack([vertices, surface_points(vertices, self._mesh.faces, _POINT_SPACING)])

    def _error(self, table: PieceTable, stick_out: float | None) -> ContactError:
        """Return the contact error of some pieces. `stick_out` is None if they are known to hold the mesh."""
        # Pieces that hold the mesh cannot touch late: that would only be the grain of the depth maps.
        least = 0.0 if stick_out is None else -np.inf
        early, *obstacles = (
            np.maximum(first_touches(table, each) - each.rows[:, TRUTH], least)
            for each in (self.approaches, *self._obstacles)
        )
        gaps = np.maximum(early, 0)
        penetrations = np.maximum(-early, 0)
        figures = []
        for errors in (np.abs(early), gaps, penetrations):
            figures += [errors.mean(), np.percentile(errors, 95)]
        figures.append(stick_out or 0.0)
        for errors in obstacles:
            figures.append(np.abs(errors).clip(0, WORST).sum() / max(len(errors), 1))
        return ContactError(*(self._mesh.length * float(figure) for figure in figures))


def fault_of(own: ContactError, box: ContactError, hull: ContactError, length: float) -> str | None:
    """Return a sentence that says why a collider is poor beside the model's box or hull, or else None."""
    if own.mean > max(_TIMES_THE_BOX * box.mean, _NOTICEABLE_BESIDE_THE_BOX * length):
        return f"It is worse than a plain box: {100 * own.mean:.0f} cm against {100 * box.mean:.0f}."
    if own.mean > max(_TIMES_THE_HULL * hull.mean, _NOTICEABLE_BESIDE_THE_HULL * length):
        return f"It is far worse than one hull: {100 * own.mean:.0f} cm against {100 * hull.mean:.0f}."
    return None
