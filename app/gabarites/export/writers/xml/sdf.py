"""SDF 1.8, for Gazebo: a model, and the model.config that names it."""

from xml.etree.ElementTree import Element, SubElement

from gabarites.export.asset import Asset, Files
from gabarites.export.physics.mass import Mass
from gabarites.export.shapes import Shape
from gabarites.export.text import number, numbers
from gabarites.export.writers.obj import hull_name, mesh_name, obj_files
from gabarites.export.writers.xml.elements import document, fill, inertia_terms, root_of
from gabarites.geometry.pieces import Box, Capsule, Hull

_VERSION = "1.8"  # the first with capsules


def sdf_files(asset: Asset) -> Files:
    """Write a model's folder for Gazebo."""
    root = root_of("sdf", asset.note, version=_VERSION)
    model = SubElement(root, "model", name=_allowed_name(asset.name))
    lift = asset.lift if asset.mass else 0
    fill(model, static="false" if asset.mass else "true", pose=numbers([0, 0, lift, 0, 0, 0]))
    link = SubElement(model, "link", name="base_link")
    if asset.mass:
        _add_inertial(link, asset.mass)
    _add_geometry(SubElement(link, "visual", name="mesh"), "mesh", uri=mesh_name(asset))
    for shape in asset.shapes:
        _add_collision(link, asset, shape)
    config = fill(Element("model"), name=asset.name, version="1.0", description=asset.note)
    SubElement(config, "sdf", version=_VERSION).text = "model.sdf"
    return Files(document(root), {"model.config": document(config), **obj_files(asset)})


def _allowed_name(name: str) -> str:
    """Change a name that SDF keeps for itself: "world", any with ::, and those like __this__."""
    name = name.replace("::", "_")
    return f"{name} model" if name == "world" or name.endswith("__") else name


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
