"""MJCF and URDF, the XML formats of robot simulators."""

from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

from gabarites.export.collider import Collider, numbers
from gabarites.loading.model import Model


def mjcf_file(model: Model) -> bytes:
    collider = Collider.of(model)
    root = Element("mujoco", model=collider.name)
    root.append(Comment(f" {collider.note} "))
    # MuJoCo's names are global, and it keeps "world" for itself.
    name = f"{collider.name}_body" if collider.name == "world" else collider.name
    custom = SubElement(root, "custom")
    SubElement(custom, "text", name=f"{name}_mesh_file", data=collider.mesh_file)
    SubElement(custom, "numeric", name=f"{name}_mesh_scale", data=numbers([collider.mesh_scale]))
    body = SubElement(SubElement(root, "worldbody"), "body", name=name)
    SubElement(body, "freejoint")
    for shape in collider.shapes:
        if shape.length:
            place = {"type": "capsule", "fromto": numbers([*shape.a, *shape.b])}
        else:
            place = {"type": "sphere", "pos": numbers(shape.centre)}
        SubElement(body, "geom", {"name": f"{name}_{shape.name}", **place, "size": numbers([shape.radius])})
    return _document(root)


def urdf_file(model: Model) -> bytes:
    collider = Collider.of(model)
    root = Element("robot", name=collider.name, version="1.1")  # 1.0 has no capsule
    root.append(Comment(f" {collider.note} "))
    link = SubElement(root, "link", name="base_link")
    for shape in collider.shapes:
        collision = SubElement(link, "collision", name=shape.name)
        SubElement(collision, "origin", xyz=numbers(shape.centre), rpy=numbers([0, *shape.pitch_and_yaw]))
        geometry, radius = SubElement(collision, "geometry"), numbers([shape.radius])
        if shape.length:
            SubElement(geometry, "capsule", radius=radius, length=numbers([shape.length]))
        else:
            SubElement(geometry, "sphere", radius=radius)
    return _document(root)


def _document(root: Element) -> bytes:
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"
