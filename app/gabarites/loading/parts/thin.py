"""Finds mirrors, aerials and the like by their shape, whatever parts they belong to."""

import numpy as np

from gabarites.fitting.measure.surface import surface_points
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.kernels.types import Floats, Indices, Mask
from gabarites.late_imports import imported

_VOXEL, _MARGIN = 1 / 160, 2  # of a length; and how many of them a thin thing must stand out by
_THIN = 0.1  # of the mean of width and height
_MOST_SURFACE = 0.012  # of the whole: anything larger, such as a fork or a wing, is part of the vehicle
_LARGEST_FACE = 1.5e-3


def thin_faces(vertices: Floats, faces: Indices) -> Mask:
    """Those on small things that stand out where a cube cannot follow inside the body. Y is up."""
    ndimage, corners = imported("scipy.ndimage"), vertices[faces]
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    size = (high - low) / (high - low).max()
    points = ((vertices - (low + high) / 2) / (high - low).max()).clip(-size / 2, size / 2)

    def cells(places: Floats) -> tuple[np.ndarray, ...]:
        return tuple(np.moveaxis(((places + size / 2) / _VOXEL + 0.5).astype(np.int64), -1, 0))

    surface = np.zeros(np.array(cells(size / 2)) + 1, bool)
    surface[cells(surface_points(points, faces.astype(np.int64), _VOXEL / 2))] = True
    # Between two mirrors lies air, so a voxel is solid only if surface brackets it along two axes.
    counts = (np.cumsum(surface, axis, np.int16) for axis in range(3))
    solid = (
        sum(
            ((each > 0) & (each - surface < each.max(axis, keepdims=True))) * 1
            for axis, each in enumerate(counts)
        )
        >= 2
    )
    side = 2 * round(_THIN * size[:2].mean() / _VOXEL / 2) + 1
    body = ndimage.maximum_filter(ndimage.minimum_filter(solid, side, mode="constant"), side, mode="constant")
    labels = ndimage.label(surface & ~ndimage.maximum_filter(body, 2 * _MARGIN + 1), np.ones((3, 3, 3)))[0]
    is_small = np.bincount(labels.ravel()) < _MOST_SURFACE * surface.sum()
    is_small[0] = is_small[labels[:, :2]] = False  # what it stands on stays
    thin = ndimage.maximum_filter(is_small[labels], 2 * _MARGIN + 1) & ~body
    found = thin[cells(points[faces])].any(axis=1) & (
        face_normals_and_areas(points, faces)[1] < _LARGEST_FACE
    )
    return found & ~found.all()
