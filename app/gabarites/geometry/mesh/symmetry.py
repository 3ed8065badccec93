"""How nearly a mesh is its own mirror image, and about which plane."""

import numpy as np
from scipy.spatial import KDTree

from gabarites.geometry.mesh.sampling import Samples, thinned
from gabarites.kernels.types import Floats

_PROBES = 500
_MISS = 0.012  # of the mesh's size: a point this far from the surface has no mirror image


class Mirrors:
    """Tries mirror planes on one mesh. A plane is a unit normal and its offset from the origin."""

    def __init__(self, vertices: Floats, samples: Samples) -> None:
        self._vertices, self._samples = vertices, samples
        self._vertex_tree = KDTree(vertices, balanced_tree=False)
        self._sample_tree = KDTree(samples.points, balanced_tree=False)
        self._centre = samples.points.mean(axis=0)
        self._size = 2 * np.linalg.norm(vertices - self._centre, axis=1).max()

    def symmetry(self, normal: Floats) -> float:
        """The share of the surface, 0 to 1, that has a mirror image across a plane with this normal."""
        heights = self._vertices @ normal
        offsets = float(self._centre @ normal), (heights.min() + heights.max()) / 2, self._refit(normal)[1]
        distinct = {round(offset / self._size, 3): offset for offset in offsets}
        return max(self._share_mirrored(normal, offset) for offset in distinct.values())

    def _share_mirrored(self, normal: Floats, offset: float) -> float:
        images = _mirrored(thinned(self._samples.points, _PROBES), normal, offset)
        apart, nearest = self._sample_tree.query(images, 3, distance_upper_bound=2.5 * _MISS * self._size)
        nearest = np.where(np.isfinite(apart), nearest, 0)
        found, facing = self._samples.points[nearest], self._samples.normals[nearest]
        # The distance to a sample's plane leaves out the gaps between samples.
        heights = ((images[:, None] - found) * facing).sum(axis=2)
        misses = np.where(np.isfinite(apart), np.abs(heights), np.inf).min(axis=1)
        return float(np.maximum(1 - misses / (_MISS * self._size), 0).mean())

    def refined(self, normal: Floats) -> tuple[Floats, float]:
        """The nearby mirror normal, and its doubt in radians: next to nothing if vertices pair up."""
        offset = None
        for _ in range(15):
            before = normal
            normal, offset, residual = self._refit(normal, offset)
            if abs(normal @ before) > 1 - 1e-14:
                break
        return normal, 10 * residual / self._size

    def _refit(self, normal: Floats, offset: float | None = None) -> tuple[Floats, float, float]:
        """One step of ICP: pairs each vertex with that nearest its image, and fits the closer pairs."""
        points = thinned(self._vertices, _PROBES)
        images = _mirrored(points, normal, float(self._centre @ normal) if offset is None else offset)
        apart, nearest = self._vertex_tree.query(images)
        residual = float(np.median(apart))
        close = apart <= 1.5 * residual + 1e-9 * self._size
        points, partners = points[close], self._vertices[nearest[close]]
        middle = (points + partners).mean(axis=0) / 2
        pairing = (points - middle).T @ (partners - middle)
        fitted = np.linalg.eigh(pairing + pairing.T)[1][:, 0]
        fitted = fitted * np.sign(fitted @ normal) if abs(fitted @ normal) > 0.9 else normal
        return fitted, float(middle @ fitted), residual


def _mirrored(points: Floats, normal: Floats, offset: float) -> Floats:
    return points - 2 * np.outer(points @ normal - offset, normal)
