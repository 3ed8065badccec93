"""MJCF and URDF, the XML formats of robot simulators."""

from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

from gabarites.export.collider import Collider, Shape, numbers
from gabarites.geometry.pieces import Box, Capsule, Hull


def mjcf_file(collider: Collider) -> bytes:
    root = Element("mujoco", model=collider.name)
    root.append(Comment(f" {collider.note} "))
    # MuJoCo's names are global, and it keeps "world" for itself.
    name = f"{collider.name}_body" if collider.name == "world" else collider.name
    custom = SubElement(root, "custom")
    SubElement(custom, "text", name=f"{name}_mesh_file", data=collider.mesh_file)
    SubElement(custom, "numeric", name=f"{name}_mesh_scale", data=numbers([collider.mesh_scale]))
    assets = SubElement(root, "asset")
    body = SubElement(SubElement(root, "worldbody"), "body", name=name)
    SubElement(body, "freejoint")
    for shape in collider.shapes:
        geom = SubElement(body, "geom", name=f"{name}_{shape.name}").attrib
        match shape.piece:
            case Capsule(a, b, radius) if shape.length:
                geom.update(type="capsule", fromto=numbers([*a, *b]), size=numbers([radius]))
            case Capsule(radius=radius):
                geom.update(type="sphere", pos=numbers(shape.centre), size=numbers([radius]))
            case Box(center, axes, size):
                geom.update(
                    type="box", pos=numbers(center), xyaxes=numbers(axes[:2].flat), size=numbers(size / 2)
                )
            case Hull(vertices):
                SubElement(assets, "mesh", name=geom["name"], vertex=numbers(vertices.flat))
                geom.update(type="mesh", mesh=geom["name"])
    return _document(root)


def urdf_file(collider: Collider) -> bytes:
    root = Element("robot", name=collider.name, version="1.1")  # 1.0 has no capsule
    root.append(Comment(f" {collider.note} "))
    link = SubElement(root, "link", name="base_link")
    for shape in collider.shapes:
        collision = SubElement(link, "collision", name=shape.name)
        SubElement(collision, "origin", xyz=numbers(shape.centre), rpy=numbers(shape.roll_pitch_yaw))
        geometry = SubElement(collision, "geometry")
        match shape.piece:
            case Capsule(radius=radius) if shape.length:
                SubElement(geometry, "capsule", radius=numbers([radius]), length=numbers([shape.length]))
            case Capsule(radius=radius):
                SubElement(geometry, "sphere", radius=numbers([radius]))
            case Box(size=size):
                SubElement(geometry, "box", size=numbers(size))
            case Hull():
                SubElement(geometry, "mesh", filename=_hull_name(collider, shape))
    return _document(root)


def hull_files(collider: Collider) -> dict[str, bytes]:
    """URDF holds no mesh itself, so each hull is an OBJ beside it."""
    files = {}
    for shape in (shape for shape in collider.shapes if isinstance(shape.piece, Hull)):
        vertices, faces = shape.mesh
        lines = [
            f"# {collider.note}",
            *(f"v {numbers(row)}" for row in vertices),
            *(f"f {numbers(row)}" for row in faces + 1),
        ]
        files[_hull_name(collider, shape)] = "".join(f"{line}\n" for line in lines).encode()
    return files


def _hull_name(collider: Collider, shape: Shape) -> str:
    return f"{collider.stem}.{shape.name}.obj"


def _document(root: Element) -> bytes:
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"
