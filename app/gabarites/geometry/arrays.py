"""Small operations on arrays that numpy has no single call for."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gabarites.kernels.types import Floats, Ints


def bounds_of(points: Floats) -> Floats:
    """Return the lowest and the highest corner of the box round some points, as two rows."""
    return np.array([points.min(axis=0), points.max(axis=0)])


def rows_by_label(labels: NDArray[Any], count: int | None = None) -> list[Ints]:
    """Return the rows that have each label in use, from the lowest, or else each label below `count`."""
    order = np.argsort(labels, kind="stable")
    if count is None:
        return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    return np.split(order, np.bincount(labels, minlength=count).cumsum()[:-1])


def affine(position: ArrayLike = (0, 0, 0), linear: ArrayLike | None = None) -> Floats:
    """Return the 4x4 transform that applies a 3x3 matrix and then moves to a position."""
    matrix = np.eye(4)
    matrix[:3, 3] = position
    if linear is not None:
        matrix[:3, :3] = linear
    return matrix
