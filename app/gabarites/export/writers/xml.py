"""What the XML formats share: building elements, and links and joints."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

import numpy as np

from gabarites.export.asset import BASE_LINK, FAR, Asset, Link
from gabarites.export.rigid_body import Mass
from gabarites.export.shapes import roll_pitch_yaw
from gabarites.export.text import distinct, number, numbers
from gabarites.export.vehicle import ACCELERATION, GRAVITY, STEERING_LOCK, SprungWheel, Vehicle
from gabarites.kernels.types import Floats
from gabarites.vehicle.joints import HINGE, UNLIMITED

TYRE_RPY = (np.pi / 2, 0, 0)  # lays a cylinder, which stands along Z, on the axle

_CARRIER_SHARE = 0.2  # of a wheel's mass, for each link between it and the chassis
_STEERING_SLACK = 0.05  # radians past the angle at full lock
# URDF needs a limit. This is far above what driving takes.
_EFFORT_LIMIT = 10.0  # times the load on the wheel, or that times its radius
_HOLD = 2 * GRAVITY  # the acceleration against which friction holds a link's joint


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


def link_name(link: Link) -> str:
    return link.name if link.joint else BASE_LINK


def markers_of(asset: Asset) -> Iterator[tuple[str, Link, Floats, Floats]]:
    """Yield each marker's name, its link, and its position and its roll, pitch and yaw on that.

    No link or joint has such a name.
    """
    joints = [joint for link in asset.links for joint in joints_of(asset, link)]
    reserved = [BASE_LINK, "world", *(name for joint in joints for name in (joint.name, joint.link))]
    markers = [(link, marker) for link in asset.links for marker in link.drawing.markers]
    # SDF keeps names like __this__ for itself.
    for name, (link, marker) in zip(
        distinct((each.name.strip("_") for _, each in markers), reserved), markers
    ):
        yield name, link, marker.pose[:3, 3], roll_pitch_yaw(marker.pose[:3, :3])


def inertia_terms(mass: Mass) -> dict[str, str]:
    """Return the inertia tensor by the names that URDF and SDF give its terms."""
    xx, yy, zz = map(number, mass.inertia)
    return {"ixx": xx, "ixy": "0", "ixz": "0", "iyy": yy, "iyz": "0", "izz": zz}


def document(root: Element) -> bytes:
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"


class XmlJoint(NamedTuple):
    """A joint, and the link that it moves. At rest every link has the asset's axes."""

    name: str
    kind: str  # as URDF calls it
    parent: str
    link: str
    mass: Mass
    axis: str
    effort: float
    travel: tuple[float, float] | None = None
    offset: Floats = np.zeros(3)  # from the origin of its parent
    dynamics: Mapping[str, str] = {}  # its damping or its friction
    spring: tuple[str, str] | None = None  # its reference and its stiffness
    wheel: SprungWheel | None = None  # if its link is one


def joints_of(asset: Asset, link: Link) -> Iterator[XmlJoint]:
    """Yield the joint that moves a link, if it is not the root, and then those of its wheels."""
    if link.joint:
        yield _link_joint(asset, link)
    for wheel in link.wheels:
        assert asset.vehicle
        yield from _wheel_joints(asset.vehicle, wheel, link_name(link))


def _link_joint(asset: Asset, link: Link) -> XmlJoint:
    """Return a link's joint. Friction holds it where it is put, unless the link trails."""
    joint = link.joint
    mass = asset.sprung_mass(link)
    assert joint and mass
    is_hinge = joint.kind == HINGE
    low, high = np.clip(np.radians(joint.limits) if is_hinge else joint.limits, -FAR, FAR)
    is_continuous = is_hinge and joint.limits == UNLIMITED
    return XmlJoint(
        joint.name,
        "continuous" if is_continuous else "revolute" if is_hinge else "prismatic",
        link_name(asset.links[joint.parent]),
        link.name,
        mass,
        numbers(joint.axis),
        effort=_EFFORT_LIMIT * GRAVITY * (link.load.weight if link.load else mass.kilograms),
        travel=None if is_continuous else (low, high),
        offset=link.offset,
        dynamics={"friction": number(_HOLD * link.load.weight)} if link.load else {},
    )


def _wheel_joints(vehicle: Vehicle, wheel: SprungWheel, chassis: str) -> Iterator[XmlJoint]:
    """Yield the chain from a link to a wheel: the suspension, any steering, and the spin."""
    force = _EFFORT_LIMIT * GRAVITY * wheel.share * vehicle.kilograms
    torque = force * wheel.radius
    carrier = Mass(_CARRIER_SHARE * wheel.kilograms, np.zeros(3), _CARRIER_SHARE * wheel.inertia)
    kilograms = wheel.kilograms - carrier.kilograms

    parent = f"{wheel.name}_strut"
    yield XmlJoint(
        f"{wheel.name}_suspension",
        "prismatic",
        chassis,
        parent,
        carrier,
        "0 0 1",
        force,
        travel=(-vehicle.sag, vehicle.bump),
        offset=wheel.hub,
        dynamics={"damping": number(wheel.damper)},
        spring=(number(-vehicle.sag), number(wheel.spring)),
    )
    if wheel.steers:
        knuckle = f"{wheel.name}_knuckle"
        # Gazebo's plugin moves a side's joints at one speed, so one that stopped early would stay askew.
        limit = vehicle.steering_limit + _STEERING_SLACK
        yield XmlJoint(
            f"{wheel.name}_steering", "revolute", parent, knuckle, carrier, "0 0 1", torque, (-limit, limit)
        )
        parent = knuckle
        kilograms -= carrier.kilograms
    mass = Mass(kilograms, np.zeros(3), wheel.inertia)
    yield XmlJoint(f"{wheel.name}_spin", "continuous", parent, wheel.name, mass, "0 1 0", torque, wheel=wheel)


def add_ackermann_plugin(parent: Element, vehicle: Vehicle) -> None:
    """Add the plugin that drives and steers the model by the messages on /model/NAME/cmd_vel."""
    plugin = SubElement(
        parent,
        "plugin",
        filename="gz-sim-ackermann-steering-system",
        name="gz::sim::systems::AckermannSteering",
    )
    # The plugin knows one size of wheel, and one speed for each side. So it gets the fixed wheels, if any.
    beside = [wheel for wheel in vehicle.driven if wheel.left]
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
