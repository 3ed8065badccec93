"""Single transforms and camera matrices. This is the one module that knows pyrr's conventions.

Everything here takes and gives column-vector matrices (`matrix @ point`) and (x, y, z, w) quaternions.
"""

import math
import warnings

import numpy as np
from numpy.typing import ArrayLike

from gabarites.kernels.types import Floats

# pyrr's docstrings have stray backslashes, of which Python complains whenever it compiles them.
with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
    from pyrr import matrix33, matrix44, quaternion


def _floats(value: ArrayLike) -> Floats:
    return np.array(value, np.float64)  # pyrr gives zeros for integers


def yaw_rotations(degrees: ArrayLike) -> Floats:
    """Return the quaternions, of shape (..., 4), that turn by these angles about +Y."""
    half = np.radians(_floats(degrees)) / 2
    rotations = np.zeros((*half.shape, 4))
    rotations[..., 1] += np.sin(half)  # adding to zero turns -0.0 into 0.0
    rotations[..., 3] = np.cos(half)
    return rotations


def yaw_of(rotation: ArrayLike) -> float:
    """Return the heading of a rotation's +Z axis, in degrees."""
    x, y, z, w = _floats(rotation).tolist()
    return math.degrees(math.atan2(2 * (x * z + w * y), w * w + z * z - x * x - y * y))


def rotation_matrix(rotation: ArrayLike) -> Floats:
    """Return the 3x3 matrix of a quaternion."""
    # pyrr means this matrix for row vectors, where it turns the wrong way; for columns it is right.
    return matrix33.create_from_quaternion(_floats(rotation))


def rotation_matrices(rotations: Floats) -> Floats:
    """Return the (N, 3, 3) matrices of (N, 4) quaternions."""
    return np.ascontiguousarray(rotated(rotations[:, None], np.eye(3)).transpose(0, 2, 1))


def rotation_of(matrix: ArrayLike) -> Floats:
    """Return the quaternion of a 3x3 or 4x4 matrix."""
    return quaternion.normalize(quaternion.create_from_matrix(_floats(matrix)[:3, :3]))


def rotated(rotations: Floats, vectors: ArrayLike) -> Floats:
    """Return many vectors turned by many quaternions, broadcast together. pyrr would take a call for each."""
    points = _floats(vectors)
    twice = 2 * np.cross(rotations[..., :3], points)
    return points + rotations[..., 3:] * twice + np.cross(rotations[..., :3], twice)


def pose_matrix(position: ArrayLike, rotation: ArrayLike) -> Floats:
    """Return the 4x4 matrix that turns by a rotation and then moves to a position."""
    matrix = matrix44.create_from_translation(_floats(position)).T.copy()
    matrix[:3, :3] = rotation_matrix(rotation)
    return matrix


def look_at(eye: ArrayLike, target: ArrayLike, up: ArrayLike) -> Floats:
    """Return the view matrix of a camera. `up` must not lie along the line of sight."""
    return matrix44.create_look_at(_floats(eye), _floats(target), _floats(up)).T


def perspective(degrees: float, aspect: float, near: float, far: float) -> Floats:
    """Return the perspective projection for a vertical field of view of this many degrees."""
    return matrix44.create_perspective_projection(degrees, aspect, near, far, np.float64).T


def orthographic(half_width: float, half_height: float, near: float, far: float) -> Floats:
    """Return the orthographic projection of a box that is centred on the line of sight."""
    return matrix44.create_orthogonal_projection(
        -half_width, half_width, -half_height, half_height, near, far, np.float64
    ).T
