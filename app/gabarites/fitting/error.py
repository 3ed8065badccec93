"""Contact error: how far the first touch of two colliders lies from the first touch of their meshes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from gabarites.errors import GabaritesError
from gabarites.fitting.approaches import Approaches, plan_approaches
from gabarites.fitting.capsule_touches import first_touches, signed_distances
from gabarites.fitting.depth_maps import DepthMaps
from gabarites.fitting.fit import MOST_CAPSULES, Fitter
from gabarites.fitting.surface import outermost, surface_points
from gabarites.fitting.unit_mesh import unit_mesh
from gabarites.geometry.checks import not_negative
from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.types import Floats, Ints

_HEADINGS, _TUMBLES, _APPROACHES, _PIXELS = 40, 56, 2000, 385
_SEED = 1000  # not the fit's: these approaches are new to it
_POINT_SPACING = 1 / 160
_MOST_HULL_POINTS = 100_000  # a denser mesh is thinned: a round one would keep qhull busy for long


@dataclass(frozen=True)
class ContactError:
    """In metres, over all approaches. Each has a gap or a penetration, and 0 of the other."""

    mean: float
    p95: float
    gap_mean: float  # the colliders touch while the meshes are still apart
    gap_p95: float
    penetration_mean: float  # the meshes touch before the colliders do
    penetration_p95: float
    stick_out: float  # the furthest that the mesh reaches out of the collider


class ErrorGauge:
    """Finds once where a mesh touches its copy, on the ground and turned freely. Measuring is then quick."""

    def __init__(self, vertices: Floats, faces: ArrayLike) -> None:
        self._mesh = mesh = unit_mesh(vertices, faces)
        turns, attitudes = plan_approaches(np.random.default_rng(_SEED), _HEADINGS, _TUMBLES, _APPROACHES)
        touches = _mesh_touches(mesh.vertices, mesh.faces, turns, attitudes)
        self.approaches = Approaches(turns, attitudes, np.zeros((_APPROACHES, 2)), touches)
        self._points = np.vstack([mesh.vertices, surface_points(mesh.vertices, mesh.faces, _POINT_SPACING)])

    def measure(self, gabarites: Gabarites) -> ContactError:
        """Of capsules in the mesh's frame."""
        if not len(gabarites.array):
            raise GabaritesError("contact error is measured for capsules, and these gabarites are a box")
        capsules = self._mesh.to_units(gabarites)
        stick_out = max(float(signed_distances(capsules, self._points).max()), 0.0)
        return self._error(first_touches(capsules, self.approaches), stick_out)

    @cached_property
    def box(self) -> ContactError:
        """Of the mesh's oriented box."""
        return self._of_hull((np.array(list(np.ndindex(2, 2, 2))) - 0.5) * self._mesh.size)

    @cached_property
    def hull(self) -> ContactError:
        """Of the mesh's convex hull."""
        vertices = self._mesh.vertices
        return self._of_hull(
            outermost(vertices, _POINT_SPACING) if len(vertices) > _MOST_HULL_POINTS else vertices
        )

    def _of_hull(self, points: Floats) -> ContactError:
        # Jogging the points lets flat meshes through; it needs four of them to start from.
        points = np.vstack([points, points[:1].repeat(3, axis=0)])
        used, corners = np.unique(ConvexHull(points, qhull_options="QJ").simplices, return_inverse=True)
        turns, attitudes, _, touches = self.approaches
        found = _mesh_touches(points[used], corners.reshape(-1, 3).astype(np.int64), turns, attitudes)
        # A hull holds the mesh, so a later touch is only the grain of the maps.
        return self._error(np.maximum(found, touches), 0.0)

    def _error(self, touches: Floats, stick_out: float) -> ContactError:
        early = (touches - self.approaches.touches) * self._mesh.length
        kinds = np.abs(early), np.maximum(early, 0), np.maximum(-early, 0)
        both, gap, penetration = (
            (float(errors.mean()), float(np.percentile(errors, 95))) for errors in kinds
        )
        return ContactError(*both, *gap, *penetration, stick_out * self._mesh.length)


def _mesh_touches(vertices: Floats, faces: Ints, turns: Floats, attitudes: Ints) -> Floats:
    return DepthMaps.draw(vertices, faces, turns, _PIXELS).first_touches(attitudes, np.zeros_like(attitudes))


def fewest_capsules(
    vertices: Floats, faces: ArrayLike, fit: str, tolerance_metres: float, gauge: ErrorGauge
) -> tuple[Gabarites, int, bool]:
    """The fit with the fewest capsules whose mean error is within the tolerance, or else the truest.

    Also returns the count that was asked of the fit, and whether the tolerance was met.
    """
    tolerance = float(not_negative("the tolerance", tolerance_metres))
    fitter, tried = Fitter(vertices, faces, fit), []
    for count in range(1, MOST_CAPSULES + 1):
        gabarites = fitter.gabarites(count)
        error = gauge.measure(gabarites).mean
        if error <= tolerance:
            return gabarites, count, True
        tried.append((error, count, gabarites))
    _, count, gabarites = min(tried)
    return gabarites, count, False
