"""The kernel behind `Scene.set_poses`."""

from gabarites.geometry.checks import LARGEST
from gabarites.geometry.vectors import greater, normalised, put_quaternion, quaternion_at
from gabarites.kernels.compiling import unsigned
from gabarites.kernels.memory import as_one_row
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats2

_LEAST_SQUARED_NORM = 1e-24  # a shorter quaternion has no direction to normalise
_UNIT_TOLERANCE = 1e-14  # a quaternion this near unit length is stored bit for bit


@kernel(KernelGroup.COLLIDE)
def store_poses(positions: Floats2, rotations: Floats2, to_positions: Floats2, to_rotations: Floats2) -> bool:
    """Copy poses into the store, normalising quaternions. If any is bad, write nothing and return False."""
    if positions.shape != to_positions.shape or rotations.shape != to_rotations.shape:
        return False
    # These loops vectorise because they read each table as one long row, and count instead of branching.
    count = len(positions)
    coordinates = as_one_row(positions)
    to_coordinates = as_one_row(to_positions)
    turns = as_one_row(rotations)
    to_turns = as_one_row(to_rotations)
    faults = 0
    not_unit = 0
    for k in range(3 * count):
        faults += not abs(coordinates[0, unsigned(k)]) <= LARGEST
    for i in range(count):
        x, y, z, w = quaternion_at(turns, 0, 4 * i)
        square = x * x + y * y + z * z + w * w
        largest = greater(greater(abs(x), abs(y)), greater(abs(z), abs(w)))
        faults += not (square >= _LEAST_SQUARED_NORM) & (largest <= LARGEST)
        not_unit += not abs(square - 1) < _UNIT_TOLERANCE
    if faults:
        return False
    for k in range(3 * count):
        to_coordinates[0, unsigned(k)] = coordinates[0, unsigned(k)]
    for k in range(4 * count):
        to_turns[0, unsigned(k)] = turns[0, unsigned(k)]
    if not_unit:
        for i in range(count):
            x, y, z, w = quaternion_at(rotations, i, 0)
            if not abs(x * x + y * y + z * z + w * w - 1) < _UNIT_TOLERANCE:
                put_quaternion(to_rotations, i, normalised((x, y, z, w)))
    return True
