"""Makes the coarse copy of a mesh that a search works on, and finds its mirror plane."""

import numpy as np

from gabarites.fitting.depth_maps import DepthMaps
from gabarites.kernels.types import Floats, Ints
from gabarites.late_imports import imported

_GRID = 320  # cells along the mesh's length
_ROUNDING = 0.4871  # not a half: modellers' round numbers would land on the very boundaries
# A mesh is symmetric if this share of its side view is, to within this share of its length.
_SYMMETRIC_SHARE = 0.8
_SYMMETRIC_WITHIN = 0.006
# Also, at most this area of its other outlines, in square lengths, is further than this from their image.
_MOST_ODD_AREA = 0.004
_IMAGE_WITHIN = 0.03
_PIXELS = 161


def coarsened(vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    """Weld a unit mesh on a grid, and keep each triangle once.

    This thins a dense mesh, and forgets its rounding and the order of its triangles.
    """
    cells = (np.sign(vertices) * np.floor(np.abs(vertices) * _GRID + _ROUNDING)).astype(np.int64)
    shape = (_GRID + 3,) * 3
    keys, welded = np.unique(np.ravel_multi_index(tuple(cells.T + shape[0] // 2), shape), return_inverse=True)
    corners = np.sort(welded[faces], axis=1)
    corners = corners[np.lexsort(corners.T[::-1])]
    wanted = corners[:, 0] != corners[:, 2]
    wanted[1:] &= (corners[1:] != corners[:-1]).any(axis=1)
    points = (np.column_stack(np.unravel_index(keys, shape)) - shape[0] // 2) / _GRID
    return points, np.ascontiguousarray(corners[wanted], np.int64)


def mirror_plane(vertices: Floats, faces: Ints) -> float | None:
    """Return the X about which a unit mesh is symmetric, but for a mirror or an aerial, or else None."""
    # From the side, from the front and from above. In the last two, the mesh's X runs along a map's rows.
    views = np.eye(3)[[(0, 1, 2), (2, 1, 0), (1, 2, 0)]]
    midpoints = DepthMaps.draw(vertices, faces, views[:1], _PIXELS).midpoints(0)
    plane = float(np.median(midpoints))
    if (np.abs(midpoints - plane) < _SYMMETRIC_WITHIN).mean() < _SYMMETRIC_SHARE:
        return None
    # An open door is a thin line from the side, so it shows only in the other outlines.
    maps = DepthMaps.draw(vertices - (plane, 0, 0), faces, views[1:], _PIXELS)
    dilated = imported("scipy.ndimage").binary_dilation
    for outline in maps.depths[:, 0] > 0:
        near_the_image = dilated(outline[:, ::-1], iterations=round(_IMAGE_WITHIN / maps.pixel))
        if (outline & ~near_the_image).sum() * maps.pixel**2 > _MOST_ODD_AREA:
            return None
    return plane if abs(plane) > 1 / _GRID else 0.0
