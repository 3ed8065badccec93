"""Measures how nearly a mesh is its own mirror image, and finds the plane of that symmetry."""

import numpy as np
from scipy.spatial import KDTree

from gabarites.geometry.mesh.sampling import Samples, thinned
from gabarites.kernels.types import Floats

_PROBES = 500  # points that are mirrored to try a plane
_MISS = 0.012  # of the mesh's size: a point this far from the surface has no mirror image
# An image is held against the planes of this many samples, if they are within this many times `_MISS`.
_NEIGHBOURS = 3
_SEARCH_RADIUS = 2.5
_OFFSET_DECIMALS = 3  # planes whose offsets agree to this many decimals of the size are tried only once

# The plane is refined by iterative closest points (ICP).
_MOST_ICP_STEPS = 15
_CONVERGED = 1 - 1e-14  # as the cosine of a step
_INLIER = 1.5  # pairs within this many times the median distance are fitted
_ROUNDING = 1e-9  # of the size; it keeps the pairs of an exact mirror, whose median distance is 0
_SAME_PLANE = 0.9  # as a cosine: a fit that swings further has found some other plane, and is not taken
_DOUBT_PER_RESIDUAL = 10  # radians, for a median distance as large as the mesh


class Mirrors:
    """Tries mirror planes on one mesh. A plane is a unit normal and its offset from the origin."""

    def __init__(self, vertices: Floats, samples: Samples) -> None:
        self._vertices = vertices
        self._samples = samples
        self._vertex_tree = KDTree(vertices, balanced_tree=False)
        self._sample_tree = KDTree(samples.points, balanced_tree=False)
        self._centre = samples.points.mean(axis=0)
        self._size = 2 * np.linalg.norm(vertices - self._centre, axis=1).max()
        self._symmetries: dict[tuple[float, ...], float] = {}  # by normal

    def symmetry(self, normal: Floats) -> float:
        """Return the share of the surface, 0 to 1, that is mirrored across a plane with this normal."""
        key = tuple(normal.tolist())
        if key not in self._symmetries:
            self._symmetries[key] = self._best_share_mirrored(normal)
        return self._symmetries[key]

    def _best_share_mirrored(self, normal: Floats) -> float:
        heights = self._vertices @ normal
        _, fitted_offset, _ = self._refit(normal)
        offsets = float(self._centre @ normal), (heights.min() + heights.max()) / 2, fitted_offset
        distinct = {round(offset / self._size, _OFFSET_DECIMALS): offset for offset in offsets}
        return max(self._share_mirrored(normal, offset) for offset in distinct.values())

    def _share_mirrored(self, normal: Floats, offset: float) -> float:
        """Return the share of the surface that has a mirror image across exactly this plane."""
        images = _mirrored(thinned(self._samples.points, _PROBES), normal, offset)
        radius = _SEARCH_RADIUS * _MISS * self._size
        apart, nearest = self._sample_tree.query(images, _NEIGHBOURS, distance_upper_bound=radius)
        nearest = np.where(np.isfinite(apart), nearest, 0)
        found = self._samples.points[nearest]
        facing = self._samples.normals[nearest]
        # The distance to a sample's plane leaves out the gaps between samples.
        heights = ((images[:, None] - found) * facing).sum(axis=2)
        misses = np.where(np.isfinite(apart), np.abs(heights), np.inf).min(axis=1)
        return float(np.maximum(1 - misses / (_MISS * self._size), 0).mean())

    def refined(self, normal: Floats) -> tuple[Floats, float]:
        """Return the normal of the best mirror plane near this one, and its uncertainty in radians.

        The uncertainty is next to nothing if the vertices pair up exactly.
        """
        offset = None
        for _ in range(_MOST_ICP_STEPS):
            before = normal
            normal, offset, residual = self._refit(normal, offset)
            if abs(normal @ before) > _CONVERGED:
                break
        return normal, _DOUBT_PER_RESIDUAL * residual / self._size

    def _refit(self, normal: Floats, offset: float | None = None) -> tuple[Floats, float, float]:
        """Take one step of ICP, and return the new normal, its offset, and the median distance within pairs.

        Each vertex is paired with the one nearest its image, and a plane is fitted to the closer pairs.
        """
        points = thinned(self._vertices, _PROBES)
        images = _mirrored(points, normal, float(self._centre @ normal) if offset is None else offset)
        apart, nearest = self._vertex_tree.query(images)
        residual = float(np.median(apart))
        close = apart <= _INLIER * residual + _ROUNDING * self._size
        points = points[close]
        partners = self._vertices[nearest[close]]
        middle = (points + partners).mean(axis=0) / 2
        pairing = (points - middle).T @ (partners - middle)
        # Mirrored pairs are opposed along the normal, so it has the lowest eigenvalue.
        fitted = np.linalg.eigh(pairing + pairing.T).eigenvectors[:, 0]
        fitted = fitted * np.sign(fitted @ normal) if abs(fitted @ normal) > _SAME_PLANE else normal
        return fitted, float(middle @ fitted), residual


def _mirrored(points: Floats, normal: Floats, offset: float) -> Floats:
    """Return the images of points across a plane."""
    return points - 2 * np.outer(points @ normal - offset, normal)
