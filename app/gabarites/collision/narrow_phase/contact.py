"""The contact: what every query of two shapes or pieces gives, whether they overlap or are apart."""

from typing import NamedTuple

from gabarites.collision.tables import Pose, posed_point
from gabarites.geometry.vectors import along, rotate, scaled
from gabarites.kernels.compiling import inlined
from gabarites.kernels.types import Vector


class Contact(NamedTuple):
    """The closest approach of the cores of two pieces, or their deepest overlap."""

    distance: float  # negative by the depth where one core is inside the other
    normal: Vector  # from the first to the second
    on_first: Vector  # the point of the first core
    first_radius: float
    second_radius: float
    pieces: tuple[int, int]  # their rows


@inlined
def clearance(contact: Contact) -> float:
    """Return the gap between the two surfaces, which is negative in an overlap."""
    return contact.distance - (contact.first_radius + contact.second_radius)


@inlined
def contact_point(contact: Contact) -> Vector:
    """Return the point that lies halfway between the two surfaces."""
    return along(contact.on_first, contact.normal, contact.first_radius + clearance(contact) / 2)


@inlined
def contact_at(normal: Vector, point: Vector) -> Contact:
    """Return a contact of no depth and no pieces."""
    return Contact(0.0, normal, point, 0.0, 0.0, (0, 0))


@inlined
def posed_contact(pose: Pose, contact: Contact) -> Contact:
    """Return in the world a contact that was found in the frame of a pose."""
    distance, normal, on_first, first_radius, second_radius, pieces = contact
    normal = rotate(pose.rotation, normal)
    return Contact(distance, normal, posed_point(pose, on_first), first_radius, second_radius, pieces)


@inlined
def reversed_contact(contact: Contact) -> Contact:
    """Return a contact with its first and second piece swapped."""
    distance, normal, on_first, first_radius, second_radius, (a, b) = contact
    on_second = along(on_first, normal, distance)
    return Contact(distance, scaled(normal, -1.0), on_second, second_radius, first_radius, (b, a))
