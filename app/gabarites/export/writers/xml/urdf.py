"""URDF, for ROS: a link with a collision for each piece."""

from xml.etree.ElementTree import Element, SubElement

import numpy as np

from gabarites.export.asset import Asset, Files
from gabarites.export.physics.mass import Mass
from gabarites.export.shapes import Shape
from gabarites.export.text import number, numbers
from gabarites.export.writers.obj import hull_name, mesh_name, obj_files
from gabarites.export.writers.xml.elements import document, inertia_terms, root_of
from gabarites.geometry.pieces import Box, Capsule, Hull

# Gazebo drops a link that has no mass, even one that is fixed.
_TOKEN_MASS = Mass(1.0, np.zeros(3), np.ones(3))


def urdf_files(asset: Asset) -> Files:
    """Write the URDF file and its meshes.

    Only version 1.1 has capsules, and few readers know it. So a folder for an engine is in version 1.0,
    where a capsule is a cylinder and two spheres.
    """
    root = root_of("robot", asset.note, name=asset.name, version="1.1" if asset.is_collider_alone else "1.0")
    link = SubElement(root, "link", name="base_link")
    if not asset.is_collider_alone:
        _add_inertial(link, asset.mass or _TOKEN_MASS)
        _add_visual(link, mesh_name(asset))
        if not asset.mass:
            SubElement(root, "link", name="world")
            _add_joint(root, "fixed_to_world", "fixed", "world", "base_link")
    for shape in asset.shapes:
        _add_shape(link, asset, shape)
    return Files(document(root), obj_files(asset))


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
