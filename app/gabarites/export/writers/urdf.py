"""URDF, for ROS: links with a collision for each piece, and for a vehicle the links of its wheels."""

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

# Gazebo drops a link that has no mass, even one that is fixed.
_TOKEN_MASS = Mass(1.0, np.zeros(3), np.ones(3))
_SPEED_LIMIT = "1000"  # metres or radians a second, since URDF needs one


def urdf_files(asset: Asset) -> Files:
    """Write the URDF file and its meshes.

    Only version 1.1 has capsules, and few readers know it. So a folder for an engine is in version 1.0,
    where a capsule is a cylinder and two spheres.
    """
    root = root_of("robot", asset.note, name=asset.name, version="1.1" if asset.is_collider_alone else "1.0")
    elements = {BASE_LINK: SubElement(root, "link", name=BASE_LINK)}
    if not asset.is_collider_alone:
        _add_inertial(elements[BASE_LINK], asset.sprung_mass(asset.links[0]) or _TOKEN_MASS)
        if not asset.mass:
            SubElement(root, "link", name="world")
            _add_joint(root, "fixed_to_world", "fixed", "world", BASE_LINK)
    for link in asset.links:
        for joint in joints_of(asset, link):
            elements[joint.link] = _add_link(root, asset, joint)
            _add_moving_joint(root, joint)
        if file := mesh_name(asset, link):
            _add_visual(elements[link_name(link)], file)
        for shape in link.shapes:
            _add_shape(elements[link_name(link)], asset, shape)
    for name, link, position, angles in markers_of(asset):
        SubElement(root, "link", name=name)
        mount = _add_joint(root, f"{name}-mount", "fixed", link_name(link), name)
        SubElement(mount, "origin", xyz=numbers(position), rpy=numbers(angles))
    if asset.vehicle:
        add_ackermann_plugin(SubElement(root, "gazebo"), asset.vehicle)
    return Files(document(root), obj_files(asset))


def _add_link(root: Element, asset: Asset, joint: XmlJoint) -> Element:
    """Add the link that a joint moves, and return it. A wheel gets its mesh and its tyre."""
    link = SubElement(root, "link", name=joint.link)
    _add_inertial(link, joint.mass)
    if wheel := joint.wheel:
        _add_visual(link, wheel_name(asset, wheel))
        tyre = SubElement(link, "collision", name=f"{wheel.name}_tyre")
        SubElement(tyre, "origin", xyz="0 0 0", rpy=numbers(TYRE_RPY))
        geometry = SubElement(tyre, "geometry")
        SubElement(geometry, "cylinder", radius=number(wheel.radius), length=number(wheel.width))
    return link


def _add_moving_joint(root: Element, joint: XmlJoint) -> None:
    element = _add_joint(root, joint.name, joint.kind, joint.parent, joint.link)
    SubElement(element, "origin", xyz=numbers(joint.offset), rpy="0 0 0")
    SubElement(element, "axis", xyz=joint.axis)
    limit = SubElement(element, "limit", effort=number(joint.effort), velocity=_SPEED_LIMIT)
    if joint.travel:
        limit.attrib.update(zip(("lower", "upper"), map(number, joint.travel)))
    if joint.dynamics:
        SubElement(element, "dynamics", dict(joint.dynamics))
    if joint.spring:  # URDF has no springs, so this one is for Gazebo alone
        reference, stiffness = joint.spring
        gazebo = SubElement(root, "gazebo", reference=joint.name)
        fill(gazebo, springReference=reference, springStiffness=stiffness)


def _add_inertial(link: Element, mass: Mass) -> None:
    inertial = SubElement(link, "inertial")
    SubElement(inertial, "origin", xyz=numbers(mass.centre), rpy="0 0 0")
    SubElement(inertial, "mass", value=number(mass.kilograms))
    SubElement(inertial, "inertia", inertia_terms(mass))


def _add_visual(link: Element, file: str) -> None:
    SubElement(SubElement(SubElement(link, "visual"), "geometry"), "mesh", filename=file)


def _add_joint(root: Element, name: str, kind: str, parent: str, child: str) -> Element:
    joint = SubElement(root, "joint", name=name, type=kind)
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    return joint


def _add_shape(link: Element, asset: Asset, shape: Shape) -> None:
    match shape.piece:
        case Capsule(radius=radius) if not shape.length:
            _add_collision(link, shape, "sphere", radius=number(radius))
        case Capsule(radius=radius) if asset.is_collider_alone:
            _add_collision(link, shape, "capsule", radius=number(radius), length=number(shape.length))
        case Capsule(a, b, radius):
            _add_collision(link, shape, "cylinder", radius=number(radius), length=number(shape.length))
            for end, centre in (("a", a), ("b", b)):
                cap = shape._replace(name=f"{shape.name}_{end}", centre=centre)
                _add_collision(link, cap, "sphere", radius=number(radius))
        case Box(size=size):
            _add_collision(link, shape, "box", size=numbers(size))
        case Hull():
            _add_collision(link, shape, "mesh", filename=hull_name(asset, shape))


def _add_collision(link: Element, shape: Shape, kind: str, **fields: str) -> None:
    collision = SubElement(link, "collision", name=shape.name)
    SubElement(collision, "origin", xyz=numbers(shape.centre), rpy=numbers(shape.roll_pitch_yaw))
    SubElement(SubElement(collision, "geometry"), kind, fields)
