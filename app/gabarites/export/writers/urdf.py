"""URDF: one link, with a collision for each piece."""

from xml.etree.ElementTree import Element, SubElement

import numpy as np

from gabarites.export.body import Mass
from gabarites.export.collider import Collider, Shape, numbers
from gabarites.export.writers.obj import hull_name
from gabarites.export.writers.xml import document, root_of
from gabarites.geometry.pieces import Box, Capsule, Hull


def urdf_file(collider: Collider) -> bytes:
    """Only version 1.1 has capsules, and few readers know it.

    So an engine gets a cylinder and two spheres.
    """
    root = root_of("robot", collider.note, name=collider.name, version="1.0" if collider.body else "1.1")
    link = SubElement(root, "link", name="base_link")
    if collider.body:
        # Gazebo drops a link that has no mass, even one that is fixed.
        mass, inertial = collider.mass or Mass(1.0, np.zeros(3), np.ones(3)), SubElement(link, "inertial")
        SubElement(inertial, "origin", xyz=numbers(mass.centre), rpy="0 0 0")
        SubElement(inertial, "mass", value=numbers([mass.kilograms]))
        SubElement(inertial, "inertia", inertia_terms(mass))
        SubElement(
            SubElement(SubElement(link, "visual"), "geometry"), "mesh", filename=f"{collider.stem}.obj"
        )
    if collider.body and not collider.mass:
        SubElement(root, "link", name="world")
        joint = SubElement(root, "joint", name="fixed_to_world", type="fixed")
        SubElement(joint, "parent", link="world")
        SubElement(joint, "child", link="base_link")
    for shape in collider.shapes:
        match shape.piece:
            case Capsule(a, b, radius) if shape.length:
                kind = "cylinder" if collider.body else "capsule"
                _collision(link, shape, kind, radius=numbers([radius]), length=numbers([shape.length]))
                for end, centre in (("a", a), ("b", b)) if collider.body else ():
                    _collision(
                        link,
                        shape._replace(name=f"{shape.name}_{end}", centre=centre),
                        "sphere",
                        radius=numbers([radius]),
                    )
            case Capsule(radius=radius):
                _collision(link, shape, "sphere", radius=numbers([radius]))
            case Box(size=size):
                _collision(link, shape, "box", size=numbers(size))
            case Hull():
                _collision(link, shape, "mesh", filename=hull_name(collider, shape))
    return document(root)


def inertia_terms(mass: Mass) -> dict[str, str]:
    xx, yy, zz = (numbers([each]) for each in mass.inertia)
    return {"ixx": xx, "ixy": "0", "ixz": "0", "iyy": yy, "iyz": "0", "izz": zz}


def _collision(link: Element, shape: Shape, kind: str, **sizes: str) -> None:
    collision = SubElement(link, "collision", name=shape.name)
    SubElement(collision, "origin", xyz=numbers(shape.centre), rpy=numbers(shape.roll_pitch_yaw))
    SubElement(SubElement(collision, "geometry"), kind, sizes)
