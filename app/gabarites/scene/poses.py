"""Stores the poses of all subjects, with the rules of geometry.checks in one compiled pass."""

from gabarites.geometry.checks import LARGEST
from gabarites.geometry.vectors import greater, normalised, put_quaternion, quaternion_at
from gabarites.kernels.compiling import unsigned
from gabarites.kernels.registry import Job, kernel
from gabarites.kernels.types import Floats2


@kernel(Job.COLLIDE)
def store_poses(positions: Floats2, rotations: Floats2, to_positions: Floats2, to_rotations: Floats2) -> bool:
    """Writes nothing, and gives False, if any pose is bad."""
    if positions.shape != to_positions.shape or rotations.shape != to_rotations.shape:
        return False
    # Each table is read as one long row, since such loops vectorise.
    faults = to_mend = 0
    for k in range(3 * len(positions)):
        faults += not abs(positions[0, unsigned(k)]) <= LARGEST
    for i in range(len(positions)):
        x, y, z, w = quaternion_at(rotations, 0, 4 * i)
        square, largest = (
            x * x + y * y + z * z + w * w,
            greater(greater(abs(x), abs(y)), greater(abs(z), abs(w))),
        )
        faults += not (square >= 1e-24) & (largest <= LARGEST)
        to_mend += not abs(square - 1) < 1e-14
    if faults:
        return False
    for k in range(3 * len(positions)):
        to_positions[0, unsigned(k)] = positions[0, unsigned(k)]
    for k in range(4 * len(positions)):
        to_rotations[0, unsigned(k)] = rotations[0, unsigned(k)]
    for i in range(len(positions) if to_mend else 0):
        x, y, z, w = rotation = quaternion_at(rotations, i, 0)
        if not abs(x * x + y * y + z * z + w * w - 1) < 1e-14:
            put_quaternion(to_rotations, i, normalised(rotation))
    return True
