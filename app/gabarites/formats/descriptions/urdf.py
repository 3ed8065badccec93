"""Reads URDF 1.0 and 1.1, with every joint at zero."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from gabarites.formats.descriptions import values
from gabarites.formats.descriptions.assembly import Assembly, painted
from gabarites.formats.descriptions.values import NO_IMAGE, DescriptionError
from gabarites.formats.material import WHITE, Material
from gabarites.formats.meshing import solids
from gabarites.formats.meshing.solids import Solid
from gabarites.kernels.types import Floats

_DECIMALS = 5  # of a metre, to which a sphere must match the end of a cylinder


class _Shape(NamedTuple):
    """A `<visual>` or a `<collision>`: its name, its geometry, and its place in its link."""

    name: str
    geometry: Element
    origin: Floats


def add_urdf(assembly: Assembly, path: Path, robot: Element) -> None:
    """Add the visuals and collision shapes of each of a robot's links."""
    materials = _Materials(assembly, path, robot)
    for link, matrix in _placed_links(robot):
        assembly.count(1 + len(link))
        name = link.attrib["name"]
        visuals = link.findall("visual")
        for visual in visuals:
            shape = _shape(name, visual)
            solid = _solid(assembly, path, shape.geometry)
            if solid is not None:
                part = f"{name}/{shape.name}" if shape.name and len(visuals) > 1 else name
                assembly.add_visual(part, painted(solid, materials.of(visual)), matrix @ shape.origin)
        for shape in _with_capsules([_shape(name, each) for each in link.iterfind("collision")]):
            solid = _solid(assembly, path, shape.geometry)
            if solid is not None:
                assembly.add_collider(name, shape.name, solid, matrix @ shape.origin)


def _placed_links(robot: Element) -> list[tuple[Element, Floats]]:
    """Return each link, in the file's order, with its transform to the root link."""
    links = {_attribute(link, "name"): link for link in robot.iterfind("link")}
    children = defaultdict[str, list[tuple[str, Element]]](list)
    parents: dict[str, str] = {}
    for joint in robot.iterfind("joint"):
        parent, child = (_joined_link(joint, end, links) for end in ("parent", "child"))
        if child in parents:
            raise DescriptionError(f"the link {child!r} is the child of two joints")
        parents[child] = parent
        children[parent].append((child, joint))
    placed = {name: np.eye(4) for name in links if name not in parents}
    waiting = list(placed)
    while waiting:
        parent = waiting.pop()
        for child, joint in children[parent]:
            placed[child] = placed[parent] @ _origin(joint) @ _mimic_offset(joint)
            waiting.append(child)
    for name in links.keys() - placed.keys():
        raise DescriptionError(f"its joints make a loop, through or above the link {name!r}")
    return [(link, placed[name]) for name, link in links.items()]


def _joined_link(joint: Element, end: str, links: dict[str, Element]) -> str:
    element = joint.find(end)
    name = "" if element is None else element.get("link", "")
    if name not in links:
        raise DescriptionError(f"the {end} of the joint {joint.get('name')!r} is {name!r}, which is no link")
    return name


def _mimic_offset(joint: Element) -> Floats:
    """Return the motion of a joint that follows another with an offset, while that other is at zero."""
    mimic = joint.find("mimic[@offset]")
    if mimic is None or joint.get("type") not in ("revolute", "continuous", "prismatic"):
        return np.eye(4)
    (offset,) = _numbers(mimic, "offset", "0", 1)
    axis = values.unit("a joint's axis", _numbers(joint.find("axis"), "xyz", "1 0 0", 3))
    if joint.get("type") == "prismatic":
        return values.pose(offset * axis)
    return values.pose(turn=values.axis_turn(axis, offset))


def _origin(parent: Element) -> Floats:
    origin = parent.find("origin")
    if origin is not None and "quat_xyzw" in origin.attrib:
        turn = values.quaternion_turn(_numbers(origin, "quat_xyzw", "", 4))
    else:
        turn = values.euler_turn("XYZ", _numbers(origin, "rpy", "0 0 0", 3))
    return values.pose(_numbers(origin, "xyz", "0 0 0", 3), turn)


def _shape(link: str, element: Element) -> _Shape:
    geometry = element.find("geometry/*")
    if geometry is None:
        raise DescriptionError(f"a <{element.tag}> of the link {link!r} has no geometry")
    return _Shape(element.get("name", ""), geometry, _origin(element))


def _with_capsules(shapes: list[_Shape]) -> Iterator[_Shape]:
    """Yield a link's shapes, with a capsule for each cylinder that has a sphere on both ends.

    That is how a capsule is written in URDF 1.0, which has none.
    """

    def ball(shape: _Shape, along: float) -> tuple[float, ...]:
        centre = shape.origin @ (0, 0, along, 1)
        return tuple(np.round([*centre[:3], _size(shape.geometry, "radius")], _DECIMALS))

    spheres = {ball(shape, 0) for shape in shapes if shape.geometry.tag == "sphere"}
    caps = set()
    joined = []
    for shape in shapes:
        if shape.geometry.tag == "cylinder":
            ends = {ball(shape, side * _size(shape.geometry, "length")) for side in (-0.5, 0.5)}
            if ends <= spheres:
                caps |= ends
                shape = shape._replace(geometry=Element("capsule", shape.geometry.attrib))
        joined.append(shape)
    return (shape for shape in joined if shape.geometry.tag != "sphere" or ball(shape, 0) not in caps)


def _solid(assembly: Assembly, path: Path, geometry: Element) -> Solid | None:
    """Return the solid that a geometry stands for, or warn and return None."""
    match geometry.tag:
        case "box":
            return solids.box(values.sizes("<box size>", _attribute(geometry, "size"), 3))
        case "sphere":
            return solids.capsule(_size(geometry, "radius"), 0)
        case "capsule":
            return solids.capsule(_size(geometry, "radius"), _size(geometry, "length"))
        case "cylinder":
            radius = _size(geometry, "radius")
            return solids.cylinder(radius, radius, _size(geometry, "length"))
        case "mesh":
            scale = values.scaling(_numbers(geometry, "scale", "1", 3, 1))
            solid = assembly.resources.mesh(_attribute(geometry, "filename"), path.parent)
            return solid and solids.transformed(solid, scale)
    assembly.resources.warn(f"a <{geometry.tag}> is not a shape that is read, so it is left out")
    return None


class _Materials:
    """A robot's materials. One may be defined anywhere, and then used by its name alone."""

    def __init__(self, assembly: Assembly, path: Path, robot: Element) -> None:
        self._resources = assembly.resources
        self._folder = path.parent
        defined = [*robot.iterfind("link/visual/material"), *robot.iterfind("material")]
        self._named = {each.get("name"): each for each in defined if len(each)}
        self._made: dict[tuple[str, str, str], Material] = {}

    def of(self, visual: Element) -> Material | None:
        """Return a visual's material, or None if it has none."""
        element = visual.find("material")
        if element is not None and not len(element):
            element = self._named.get(element.get("name"))
        if element is None:
            return None
        name = element.get("name") or "material"
        colour = next((each.attrib["rgba"] for each in element.iterfind("color[@rgba]")), "")
        texture = next((each.attrib["filename"] for each in element.iterfind("texture[@filename]")), "")
        if (name, colour, texture) not in self._made:
            rgba = values.numbers("<color rgba>", colour, 4, 3) if colour else WHITE
            image = self._resources.image(texture, self._folder) if texture else NO_IMAGE
            self._made[name, colour, texture] = values.paint(name, rgba, image)
        return self._made[name, colour, texture]


def _attribute(element: Element, name: str) -> str:
    if name not in element.attrib:
        raise DescriptionError(f"a <{element.tag}> has no {name}")
    return element.attrib[name]


def _numbers(element: Element | None, name: str, default: str, *counts: int) -> Floats:
    if element is None:
        return values.numbers(name, default)
    return values.numbers(f"<{element.tag} {name}>", element.get(name, "").strip() or default, *counts)


def _size(element: Element, name: str) -> float:
    return float(values.sizes(f"<{element.tag} {name}>", _attribute(element, name), 1)[0])
