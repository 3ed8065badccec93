"""SDF 1.8, for Gazebo: a model, and the model.config that names it."""

from xml.etree.ElementTree import Element, SubElement

import numpy as np

from gabarites.export.asset import BASE_LINK, Asset, Files
from gabarites.export.rigid_body import Mass
from gabarites.export.shapes import Shape
from gabarites.export.text import number, numbers
from gabarites.export.writers.obj import hull_name, mesh_name, obj_files, wheel_name
from gabarites.export.writers.xml import (
    TYRE_RPY,
    XmlJoint,
    add_ackermann_plugin,
    document,
    fill,
    inertia_terms,
    joints_of,
    link_name,
    markers_of,
    root_of,
)
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.kernels.types import Floats

_VERSION = "1.8"  # the first with capsules


def sdf_files(asset: Asset) -> Files:
    """Write a model's folder for Gazebo."""
    root = root_of("sdf", asset.note, version=_VERSION)
    model = SubElement(root, "model", name=_allowed_name(asset.name))
    lift = asset.lift if asset.mass else 0
    is_jointed = len(asset.links) > 1
    fill(model, static=str(not (asset.mass or is_jointed)).lower(), pose=numbers([0, 0, lift, 0, 0, 0]))
    elements = {BASE_LINK: SubElement(model, "link", name=BASE_LINK)}
    if mass := asset.sprung_mass(asset.links[0]):
        _add_inertial(elements[BASE_LINK], mass)
    elif is_jointed:
        fill(SubElement(model, "joint", name="fixed-to-world", type="fixed"), parent="world", child=BASE_LINK)
    places = {BASE_LINK: np.zeros(3)}
    for link in asset.links:
        for joint in joints_of(asset, link):
            places[joint.link] = places[joint.parent] + joint.offset
            elements[joint.link] = _add_link(model, asset, joint, places[joint.link])
            _add_joint(model, joint)
        element = elements[link_name(link)]
        if file := mesh_name(asset, link):
            _add_geometry(SubElement(element, "visual", name="mesh"), "mesh", uri=file)
        for shape in link.shapes:
            _add_collision(element, asset, shape)
    for name, link, position, angles in markers_of(asset):
        frame = SubElement(model, "frame", name=name, attached_to=link_name(link))
        fill(frame, pose=numbers([*position, *angles]))
    if asset.vehicle:
        add_ackermann_plugin(model, asset.vehicle)
    config = fill(Element("model"), name=asset.name, version="1.0", description=asset.note)
    SubElement(config, "sdf", version=_VERSION).text = "model.sdf"
    return Files(document(root), {"model.config": document(config), **obj_files(asset)})


def _allowed_name(name: str) -> str:
    """Change a name that SDF keeps for itself: "world", any with ::, and those like __this__."""
    name = name.replace("::", "_")
    return f"{name} model" if name == "world" or name.endswith("__") else name


def _add_link(model: Element, asset: Asset, joint: XmlJoint, place: Floats) -> Element:
    """Add the link that a joint moves, and return it. A wheel gets its mesh and its tyre."""
    link = fill(SubElement(model, "link", name=joint.link), pose=numbers([*place, 0, 0, 0]))
    _add_inertial(link, joint.mass)
    if wheel := joint.wheel:
        _add_geometry(SubElement(link, "visual", name="mesh"), "mesh", uri=wheel_name(asset, wheel))
        tyre = fill(SubElement(link, "collision", name="tyre"), pose=numbers([0, 0, 0, *TYRE_RPY]))
        _add_geometry(tyre, "cylinder", radius=number(wheel.radius), length=number(wheel.width))
    return link


def _add_joint(model: Element, joint: XmlJoint) -> None:
    # A revolute joint with no limits is continuous.
    kind = "prismatic" if joint.kind == "prismatic" else "revolute"
    element = SubElement(model, "joint", name=joint.name, type=kind)
    axis = fill(SubElement(fill(element, parent=joint.parent, child=joint.link), "axis"), xyz=joint.axis)
    limit = fill(SubElement(axis, "limit"), effort=number(joint.effort))
    if joint.travel:
        lower, upper = map(number, joint.travel)
        fill(limit, lower=lower, upper=upper)
    spring = dict(zip(("spring_reference", "spring_stiffness"), joint.spring or ()))
    if joint.dynamics:
        fill(SubElement(axis, "dynamics"), **joint.dynamics, **spring)


def _add_inertial(link: Element, mass: Mass) -> None:
    inertial = SubElement(link, "inertial")
    fill(inertial, pose=numbers([*mass.centre, 0, 0, 0]), mass=number(mass.kilograms))
    fill(SubElement(inertial, "inertia"), **inertia_terms(mass))


def _add_collision(link: Element, asset: Asset, shape: Shape) -> None:
    collision = SubElement(link, "collision", name=shape.name)
    fill(collision, pose=numbers([*shape.centre, *shape.roll_pitch_yaw]))
    match shape.piece:
        case Capsule(radius=radius) if shape.length:
            _add_geometry(collision, "capsule", radius=number(radius), length=number(shape.length))
        case Capsule(radius=radius):
            _add_geometry(collision, "sphere", radius=number(radius))
        case Box(size=size):
            _add_geometry(collision, "box", size=numbers(size))
        case Hull():
            _add_geometry(collision, "mesh", uri=hull_name(asset, shape))


def _add_geometry(parent: Element, kind: str, **fields: str) -> None:
    fill(SubElement(SubElement(parent, "geometry"), kind), **fields)
