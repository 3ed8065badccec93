"""What the XML formats share: building elements, and a vehicle's links and joints."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

import numpy as np

from gabarites.export.asset import Asset
from gabarites.export.rigid_body import Mass
from gabarites.export.shapes import roll_pitch_yaw
from gabarites.export.text import distinct, number
from gabarites.export.vehicle import ACCELERATION, GRAVITY, STEERING_LOCK, SprungWheel, Vehicle
from gabarites.kernels.types import Floats

BASE_LINK = "base_link"
TYRE_RPY = (np.pi / 2, 0, 0)  # lays a cylinder, which stands along Z, on the axle

_CARRIER_SHARE = 0.2  # of a wheel's mass, for each link between it and the chassis
_STEERING_SLACK = 0.05  # radians past the angle at full lock
# URDF needs limits. These are far above what driving takes.
_SPEED_LIMIT = 1000.0  # metres or radians a second
_EFFORT_LIMIT = 10.0  # times the load on the wheel, or that times its radius


def root_of(tag: str, note: str, **attributes: str) -> Element:
    """Start a document, with the note as its first comment."""
    root = Element(tag, attributes)
    root.append(Comment(f" {note} "))
    return root


def fill(parent: Element, /, **texts: str) -> Element:
    """Give an element a child that holds each text, and return that same element."""
    for tag, text in texts.items():
        SubElement(parent, tag).text = text
    return parent


def markers_of(asset: Asset) -> Iterator[tuple[str, Floats, Floats]]:
    """Yield the name, position, and roll, pitch and yaw of each marker. No link or joint has such a name."""
    vehicle = asset.vehicle
    joints = [joint for wheel in asset.wheels if vehicle for joint in joints_of(vehicle, wheel)]
    reserved = [BASE_LINK, "world", *(name for joint in joints for name in (joint.name, joint.link))]
    markers = asset.drawing.markers
    # SDF keeps names like __this__ for itself.
    for name, marker in zip(distinct((each.name.strip("_") for each in markers), reserved), markers):
        yield name, marker.pose[:3, 3], roll_pitch_yaw(marker.pose[:3, :3])


def inertia_terms(mass: Mass) -> dict[str, str]:
    """Return the inertia tensor by the names that URDF and SDF give its terms."""
    xx, yy, zz = map(number, mass.inertia)
    return {"ixx": xx, "ixy": "0", "ixz": "0", "iyy": yy, "iyz": "0", "izz": zz}


def document(root: Element) -> bytes:
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"


class Joint(NamedTuple):
    """A joint at a wheel's hub, and the link that it moves. At rest that link has the chassis's axes."""

    name: str
    kind: str  # as URDF calls it
    parent: str
    link: str
    mass: Mass
    axis: str
    effort: float
    travel: tuple[float, float] | None = None
    velocity: float = _SPEED_LIMIT


def joints_of(vehicle: Vehicle, wheel: SprungWheel) -> Iterator[Joint]:
    """Yield the chain from the chassis to a wheel: the suspension, any steering, and the spin."""
    force = _EFFORT_LIMIT * GRAVITY * wheel.share * vehicle.mass.kilograms
    torque = force * wheel.radius
    inertia = np.array([wheel.tilt_inertia, wheel.spin_inertia, wheel.tilt_inertia])
    carrier = Mass(_CARRIER_SHARE * wheel.kilograms, np.zeros(3), _CARRIER_SHARE * inertia)
    kilograms = wheel.kilograms - carrier.kilograms

    parent = f"{wheel.name}_strut"
    travel = (-vehicle.sag, vehicle.bump)
    yield Joint(f"{wheel.name}_suspension", "prismatic", BASE_LINK, parent, carrier, "0 0 1", force, travel)
    if wheel.steers:
        knuckle = f"{wheel.name}_knuckle"
        # Gazebo's plugin moves a side's joints at one speed, so one that stopped early would stay askew.
        limit = vehicle.steering_limit + _STEERING_SLACK
        yield Joint(
            f"{wheel.name}_steering", "revolute", parent, knuckle, carrier, "0 0 1", torque, (-limit, limit)
        )
        parent = knuckle
        kilograms -= carrier.kilograms
    mass = Mass(kilograms, np.zeros(3), inertia)
    yield Joint(f"{wheel.name}_spin", "continuous", parent, wheel.name, mass, "0 1 0", torque)


def add_ackermann_plugin(parent: Element, vehicle: Vehicle) -> None:
    """Add the plugin that drives and steers the model by the messages on /model/NAME/cmd_vel."""
    plugin = SubElement(
        parent,
        "plugin",
        filename="gz-sim-ackermann-steering-system",
        name="gz::sim::systems::AckermannSteering",
    )
    # The plugin knows one size of wheel, and one speed for each side. So it gets the fixed wheels, if any.
    beside = [wheel for wheel in vehicle.wheels if wheel.left]
    driven = [wheel for wheel in beside if not wheel.steers] or beside
    driven = [wheel for wheel in driven if np.isclose(wheel.radius, driven[-1].radius, rtol=0.05)]
    for side, sign in (("left", 1), ("right", -1)):
        for wheel in _on_side(driven, sign):
            fill(plugin, **{f"{side}_joint": f"{wheel.name}_spin"})
        for wheel in _on_side(vehicle.steered, sign):
            fill(plugin, **{f"{side}_steering_joint": f"{wheel.name}_steering"})
    fill(
        plugin,
        wheel_base=number(vehicle.steered[0].ahead),
        wheel_separation=number(_track_of(driven)),
        kingpin_width=number(_track_of(vehicle.steered)),
        wheel_radius=number(driven[-1].radius),
        steering_limit=number(STEERING_LOCK),
        min_acceleration=number(-ACCELERATION),
        max_acceleration=number(ACCELERATION),
    )


def _on_side(wheels: Sequence[SprungWheel], sign: int) -> Sequence[SprungWheel]:
    """Return the wheels on the left (1) or the right (-1). A lone wheel in the middle serves for both."""
    return [wheel for wheel in wheels if np.sign(wheel.left) == sign] or wheels


def _track_of(wheels: Sequence[SprungWheel]) -> float:
    return float(np.ptp([wheel.left for wheel in wheels]))
