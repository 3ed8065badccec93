"""Edits of a model's capsule rows, which keep them mirrored about x = 0 if asked to."""

import numpy as np

from gabarites.fitting.mirrored_sets import MIRROR, OTHER_END
from gabarites.kernels.types import Floats

_SAME = 5e-3  # metres
_THINNEST = 0.01


def _twin_of(rows: Floats, index: int) -> tuple[int, bool] | None:
    """The capsule that is this one's mirror image, perhaps itself, and whether its ends are swapped."""
    image = rows[index] * MIRROR
    misses = np.abs(np.stack([rows, rows[:, OTHER_END]], axis=1) - image).max(axis=2)
    if misses[index].min() < _SAME:
        return index, bool(misses[index, 0] >= _SAME)
    twin, swapped = divmod(int(misses.argmin()), 2)
    return (twin, bool(swapped)) if misses.min() < _SAME else None


def with_row(rows: Floats, index: int, row: Floats, mirrored: bool) -> Floats:
    edited, twin = rows.copy(), _twin_of(rows, index) if mirrored else None
    edited[index] = *row[:6], max(row[6], _THINNEST)
    if twin is None:
        return edited
    other, swapped = twin
    image = (edited[index] * MIRROR)[OTHER_END if swapped else slice(None)]
    if other != index:
        edited[other] = image
    elif not swapped:
        edited[index, [0, 3]] = 0  # it lies in the mirror plane
    else:
        # It lies across the plane, and the end that was not moved follows the other.
        still = slice(3, 6) if (row[3:6] == rows[index, 3:6]).all() else slice(0, 3)
        edited[index, still] = image[still]
    return edited


def with_new(rows: Floats, size: Floats, mirrored: bool) -> Floats:
    """Along the side of a model of this size, and along its other side too if mirrored."""
    radius = max(size[:2].min() / 5, _THINNEST)
    x, y, z = size[0] / 2 - radius, size[1] / 2, size[2] / 4
    row = np.array([x, y, -z, x, y, z, radius])
    return np.vstack([rows, row * MIRROR, row] if mirrored else [rows, row])


def without(rows: Floats, index: int, mirrored: bool) -> Floats:
    twin = _twin_of(rows, index) if mirrored else None
    return np.delete(rows, [index, twin[0]] if twin else index, axis=0)
