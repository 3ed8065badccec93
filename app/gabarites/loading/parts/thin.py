"""Finds mirrors, aerials and the like by their shape, whatever parts they belong to."""

import numpy as np

from gabarites.fitting.approaches import surface_points
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.kernels.types import Floats, Indices, Mask
from gabarites.late_imports import imported

_VOXEL = 1 / 160  # of the model's length
_MARGIN = 2  # voxels by which a thin thing must stand out from the body
_THIN = 0.1  # of the mean of width and height
_MOST_SURFACE = 0.012  # of the whole: anything larger, such as a fork or a wing, is part of the vehicle
_LARGEST_FACE = 1.5e-3  # of the length squared: a larger triangle belongs to a panel
_GROUND_LAYERS = 2  # of voxels: what the model stands on is never thin


def thin_faces(vertices: Floats, faces: Indices) -> Mask:
    """Mark the triangles of small things that stand out from the body. Y is up.

    The body is the morphological opening of the voxelised mesh: all that a cube can reach from inside.
    """
    ndimage = imported("scipy.ndimage")
    corners = vertices[faces]
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    size = (high - low) / (high - low).max()
    points = ((vertices - (low + high) / 2) / (high - low).max()).clip(-size / 2, size / 2)

    def voxels_at(places: Floats) -> tuple[np.ndarray, ...]:
        return tuple(np.moveaxis(((places + size / 2) / _VOXEL + 0.5).astype(np.int64), -1, 0))

    surface = np.zeros(np.array(voxels_at(size / 2)) + 1, bool)
    surface[voxels_at(surface_points(points, faces.astype(np.int64), _VOXEL / 2))] = True
    cube = 2 * round(_THIN * size[:2].mean() / _VOXEL / 2) + 1
    eroded = ndimage.minimum_filter(_solid_within(surface), cube, mode="constant")
    body = ndimage.maximum_filter(eroded, cube, mode="constant")

    proud = surface & ~ndimage.maximum_filter(body, 2 * _MARGIN + 1)
    labels = ndimage.label(proud, np.ones((3, 3, 3)))[0]
    is_small = np.bincount(labels.ravel()) < _MOST_SURFACE * surface.sum()
    is_small[0] = False  # the background
    is_small[labels[:, :_GROUND_LAYERS]] = False
    thin = ndimage.maximum_filter(is_small[labels], 2 * _MARGIN + 1) & ~body

    areas = face_normals_and_areas(points, faces)[1]
    found = thin[voxels_at(points[faces])].any(axis=1) & (areas < _LARGEST_FACE)
    return np.zeros_like(found) if found.all() else found


def _solid_within(surface: Mask) -> Mask:
    """Mark the voxels that surface brackets along two axes. One will not do: air lies between two mirrors."""
    brackets = np.zeros(surface.shape, np.int8)
    for axis in range(3):
        passed = np.cumsum(surface, axis, np.int16)
        brackets += (passed > 0) & (passed - surface < passed.max(axis, keepdims=True))
    return brackets >= 2
