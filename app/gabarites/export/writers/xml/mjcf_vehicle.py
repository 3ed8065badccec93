"""The joints and actuators of a vehicle in MJCF."""

import math
from itertools import combinations
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from gabarites.export.physics.vehicle import ACCELERATION, GRAVITY, STEERING_LOCK, SprungWheel, Vehicle
from gabarites.export.text import number, numbers

COLLISION_GROUP = "3"  # MuJoCo's viewer hides this group of geoms at first

_TOP_SPEED = 50.0  # metres a second, at which the wheels' damping takes all the drive
_STEERING_TIME = 0.1  # seconds that the wheels take to follow the control
_STEERING_GIVE = 0.02  # radians by which they yield to a torque of the vehicle's weight on a wheel's radius
_STEERING_ARMATURE = 20  # times a wheel's own inertia, since MuJoCo's constraints are as stiff as it is large
_LINKAGE_DEGREE = 4  # of the polynomial by which MuJoCo can couple two joints
_LINKAGE_SAMPLES = 21


def add_wheel(chassis: Element, prefix: str, vehicle: Vehicle, wheel: SprungWheel) -> Element:
    """Add a wheel's body, which slides, perhaps steers, and spins; and return it."""
    name = f"{prefix}_{wheel.name}"
    body = SubElement(chassis, "body", name=name, pos=numbers(wheel.hub))
    inertia = numbers([wheel.tilt_inertia, wheel.spin_inertia, wheel.tilt_inertia])
    SubElement(body, "inertial", pos="0 0 0", mass=number(wheel.kilograms), diaginertia=inertia)
    SubElement(
        body,
        "joint",
        name=f"{name}_suspension",
        type="slide",
        axis="0 0 1",
        range=numbers([-vehicle.sag, vehicle.bump]),
        springref=number(-vehicle.sag),
        stiffness=number(wheel.spring),
        damping=number(wheel.damper),
    )
    if wheel.steers:
        SubElement(
            body,
            "joint",
            name=f"{name}_steering",
            axis="0 0 1",
            # Damping the joint, and not the actuator, is stable under the Euler integrator too.
            damping=number(_STEERING_TIME * _steering_gain(vehicle) / len(vehicle.steered)),
            armature=number(_STEERING_ARMATURE * wheel.tilt_inertia),
        )
    drag = wheel.share * _drive_force(vehicle) * wheel.radius**2 / _TOP_SPEED
    SubElement(body, "joint", name=f"{name}_spin", axis="0 1 0", damping=number(drag))
    # An ellipsoid meets the road at one point, so it rolls and steers smoothly, which a cylinder does not.
    size = numbers([wheel.radius, wheel.width / 2, wheel.radius])
    SubElement(body, "geom", name=f"{name}_tyre", type="ellipsoid", size=size, group=COLLISION_GROUP)
    return body


def add_controls(root: Element, prefix: str, vehicle: Vehicle) -> None:
    """Add the actuators `steer` and `drive`, and all that joins them to the wheels."""
    SubElement(root, "option", integrator="implicitfast")
    _add_exclusions(SubElement(root, "contact"), prefix, vehicle)
    _add_linkage(SubElement(root, "equality"), prefix, vehicle)
    tendons = SubElement(root, "tendon")

    # This tendon's length is the steering angle: the wheels' mean, each weighed by how far it turns.
    steering = SubElement(tendons, "fixed", name=f"{prefix}_steering")
    total = sum(wheel.ahead**2 for wheel in vehicle.steered)
    for wheel in vehicle.steered:
        weight = wheel.ahead * vehicle.wheelbase / total
        SubElement(steering, "joint", joint=f"{prefix}_{wheel.name}_steering", coef=number(weight))

    # This one's is the distance that has been rolled, so its force is in newtons at the road.
    rolling = SubElement(tendons, "fixed", name=f"{prefix}_rolling")
    for wheel in vehicle.wheels:
        lever = wheel.share * wheel.radius
        SubElement(rolling, "joint", joint=f"{prefix}_{wheel.name}_spin", coef=number(lever))

    actuators = SubElement(root, "actuator")
    SubElement(
        actuators,
        "position",
        name="steer",
        tendon=f"{prefix}_steering",
        kp=number(_steering_gain(vehicle)),
        ctrlrange=numbers([-STEERING_LOCK, STEERING_LOCK]),
    )
    gear = number(_drive_force(vehicle))
    SubElement(actuators, "motor", name="drive", tendon=f"{prefix}_rolling", gear=gear, ctrlrange="-1 1")


def _add_exclusions(contact: Element, prefix: str, vehicle: Vehicle) -> None:
    """Keep wheels that could touch, as in a tandem, from colliding with each other."""
    for first, second in combinations(vehicle.wheels, 2):
        if math.dist(first.hub, second.hub) < first.radius + second.radius + vehicle.sag:
            SubElement(contact, "exclude", body1=f"{prefix}_{first.name}", body2=f"{prefix}_{second.name}")


def _add_linkage(equality: Element, prefix: str, vehicle: Vehicle) -> None:
    """Make each wheel that steers follow the first, by a polynomial that is fitted to Ackermann's angles."""
    leader, *followers = vehicle.steered
    steerings = np.linspace(-STEERING_LOCK, STEERING_LOCK, _LINKAGE_SAMPLES)
    leading = [vehicle.steering_angle(leader, steering) for steering in steerings]
    for wheel in followers:
        following = [vehicle.steering_angle(wheel, steering) for steering in steerings]
        # With no constant term, straight ahead is exact.
        terms = np.polynomial.polynomial.polyfit(leading, following, range(1, _LINKAGE_DEGREE + 1))
        SubElement(
            equality,
            "joint",
            joint1=f"{prefix}_{wheel.name}_steering",
            joint2=f"{prefix}_{leader.name}_steering",
            polycoef=numbers(np.round(terms, 6)),
        )


def _steering_gain(vehicle: Vehicle) -> float:
    return vehicle.mass.kilograms * GRAVITY * vehicle.steered[0].radius / _STEERING_GIVE


def _drive_force(vehicle: Vehicle) -> float:
    """Return the force at full throttle, which must spin the wheels up as well."""
    spinning = sum(wheel.spin_inertia / wheel.radius**2 for wheel in vehicle.wheels)
    return ACCELERATION * (vehicle.mass.kilograms + spinning)
