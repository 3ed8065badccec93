"""How a push that misses a subject's centre turns it about Y.

A push p along the unit direction n, at the arm r from the centre, moves a subject by p / m and yaws it by
p t / I, where t = (r x n).y. So the pushed point yields by p (1 / m + t^2 / I). I is taken as m |h|^2 / 3 for
a box of half size h, which is a little more than a solid box has.
"""

from gabarites.collision.tables import BOX_HALF, Pose, Shapes
from gabarites.geometry.vectors import add, clamp, dot, subtract, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.types import Vector

MOST_YAW = 0.25  # radians in one push: the leverage holds only for small turns
_POINT_INERTIA = 1e-12  # keeps a shape of no size from dividing by zero


@inlined
def leverage(shapes: Shapes, shape: int, arm: Vector, direction: Vector) -> tuple[float, float]:
    """Return the yaw that a unit push at this arm gives a unit mass, and how far that carries the point."""
    torque = arm[2] * direction[0] - arm[0] * direction[2]
    half = vector_at(shapes.rows, shape, BOX_HALF)
    yaw = torque * (3.0 / (dot(half, half) + _POINT_INERTIA))
    return yaw, yaw * torque


@inlined
def pushed_pose(pose: Pose, centre: Vector, shift: Vector, yaw: float) -> Pose:
    """Return a pose turned about a centre by `yaw`, or by `MOST_YAW` if that is less, and then shifted."""
    position, rotation = pose
    if yaw != 0.0:
        yaw = clamp(yaw, -MOST_YAW, MOST_YAW)
        # One division gives a point of the unit circle: the sine and cosine of about half the yaw.
        scale = 1.0 / (1.0 + yaw * yaw / 16)
        s, c = yaw / 2 * scale, 2 * scale - 1.0
        x, y, z, w = rotation
        rotation = c * x + s * z, c * y + s * w, c * z - s * x, c * w - s * y
        across, _, ahead = subtract(position, centre)
        sine, versine = 2 * s * c, 2 * s * s
        position = add(position, (sine * ahead - versine * across, 0.0, -sine * across - versine * ahead))
    return Pose(add(position, shift), rotation)
