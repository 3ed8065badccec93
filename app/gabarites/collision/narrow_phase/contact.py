"""What every query of two shapes or pieces gives."""

from typing import NamedTuple

from gabarites.collision.tables import Pose
from gabarites.geometry.vectors import along, compose, inverse, rotate, scaled, subtract
from gabarites.kernels.compiling import inlined
from gabarites.kernels.types import Vector


class Contact(NamedTuple):
    """Between the cores of two pieces."""

    distance: float  # negative by the depth where one core is inside the other
    normal: Vector  # from the first to the second
    on_first: Vector
    first_radius: float
    second_radius: float
    pieces: tuple[int, int]  # their rows


@inlined
def clearance(touch: Contact) -> float:
    return touch.distance - (touch.first_radius + touch.second_radius)


@inlined
def contact_point(touch: Contact) -> Vector:
    """Halfway between the two surfaces."""
    return along(touch.on_first, touch.normal, touch.first_radius + clearance(touch) / 2)


@inlined
def no_contact(normal: Vector, point: Vector) -> Contact:
    return Contact(0.0, normal, point, 0.0, 0.0, (0, 0))


@inlined
def relative_pose(frame: Pose, pose: Pose) -> Pose:
    back = inverse(frame[1])
    return rotate(back, subtract(pose[0], frame[0])), compose(pose[1], back)


@inlined
def reversed_contact(touch: Contact) -> Contact:
    distance, normal, on_first, first_radius, second_radius, (a, b) = touch
    return Contact(
        distance, scaled(normal, -1.0), along(on_first, normal, distance), second_radius, first_radius, (b, a)
    )
