"""The separating-axis test of two boxes (Gottschalk, Lin and Manocha, "OBBTree", 1996).

Two boxes are apart exactly if they are so along a face's normal, or the cross product of an edge of each.
Where they overlap, the least overlap along those 15 directions is the depth. A segment is a box with no
girth.
"""

import math

from gabarites.geometry.vectors import absolute, cross, dot, scaled
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.types import Quaternion, Vector

Axes = tuple[Vector, Vector, Vector]


@inlined
def axes_of(turn: Quaternion) -> Axes:
    x, y, z, w = turn
    return (
        (1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + z * w), 2.0 * (x * z - y * w)),
        (2.0 * (x * y - z * w), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + x * w)),
        (2.0 * (x * z + y * w), 2.0 * (y * z - x * w), 1.0 - 2.0 * (x * x + y * y)),
    )


@inlined
def in_frame(axes: Axes, v: Vector) -> Vector:
    return dot(axes[0], v), dot(axes[1], v), dot(axes[2], v)


@subroutine
def widest_gap(centre: Vector, axes: Axes, other_half: Vector, half: Vector) -> tuple[float, Vector]:
    """From a box on the origin and the frame's axes, to another: the gap, and the unit direction of it."""
    widest, normal = -math.inf, (1.0, 0.0, 0.0)
    for index in range(15):
        k = index % 3
        axis = 1.0 * (k == 0), 1.0 * (k == 1), 1.0 * (k == 2)
        if index >= 3:
            axis = axes[k] if index < 6 else cross(axis, axes[index // 3 - 2])
        square, ahead = dot(axis, axis), dot(axis, centre)
        gap = abs(ahead) - dot(absolute(axis), half) - dot(absolute(in_frame(axes, axis)), other_half)
        # Squared with its sign, to spare a root. A face keeps a tie, since its normal is the more exact.
        if square > 1e-18 and gap * abs(gap) > widest * abs(widest) * square:
            size = math.sqrt(square)
            if gap / size > widest + 1e-13:
                widest, normal = gap / size, scaled(axis, (-1.0 if ahead < 0.0 else 1.0) / size)
    return widest, normal
