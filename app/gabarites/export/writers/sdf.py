"""SDF 1.8, for Gazebo: a model of one link, and the model.config that names it."""

from xml.etree.ElementTree import Element, SubElement

from gabarites.export.collider import Collider, numbers
from gabarites.export.writers.obj import hull_name, mesh_files
from gabarites.export.writers.urdf import inertia_terms
from gabarites.export.writers.xml import document, root_of
from gabarites.geometry.pieces import Box, Capsule, Hull

_VERSION = "1.8"  # the first with capsules


def sdf_file(collider: Collider) -> bytes:
    root = root_of("sdf", collider.note, version=_VERSION)
    model = SubElement(root, "model", name=_model_name(collider))
    _fill(
        model,
        static="false" if collider.mass else "true",
        pose=numbers([0, 0, collider.lift * bool(collider.mass), 0, 0, 0]),
    )
    link = SubElement(model, "link", name="base_link")
    if mass := collider.mass:
        inertial = _fill(
            SubElement(link, "inertial"),
            pose=numbers([*mass.centre, 0, 0, 0]),
            mass=numbers([mass.kilograms]),
        )
        _fill(SubElement(inertial, "inertia"), **inertia_terms(mass))
    _geometry(SubElement(link, "visual", name="mesh"), "mesh", uri=f"{collider.stem}.obj")
    for shape in collider.shapes:
        collision = _fill(
            SubElement(link, "collision", name=shape.name),
            pose=numbers([*shape.centre, *shape.roll_pitch_yaw]),
        )
        match shape.piece:
            case Capsule(radius=radius) if shape.length:
                _geometry(collision, "capsule", radius=numbers([radius]), length=numbers([shape.length]))
            case Capsule(radius=radius):
                _geometry(collision, "sphere", radius=numbers([radius]))
            case Box(size=size):
                _geometry(collision, "box", size=numbers(size))
            case Hull():
                _geometry(collision, "mesh", uri=hull_name(collider, shape))
    return document(root)


def gazebo_files(collider: Collider) -> dict[str, bytes]:
    config = _fill(Element("model"), name=collider.name, version="1.0", description=collider.note)
    SubElement(config, "sdf", version=_VERSION).text = "model.sdf"
    return {"model.config": document(config), **mesh_files(collider)}


def _model_name(collider: Collider) -> str:
    """SDF keeps "world", :: and names like __this__ for itself."""
    name = collider.name.replace("::", "_")
    return f"{name} model" if name == "world" or name.endswith("__") else name


def _fill(parent: Element, **texts: str) -> Element:
    for tag, text in texts.items():
        SubElement(parent, tag).text = text
    return parent


def _geometry(parent: Element, kind: str, **sizes: str) -> None:
    _fill(SubElement(SubElement(parent, "geometry"), kind), **sizes)
