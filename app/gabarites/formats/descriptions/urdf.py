"""Reads URDF 1.0 and 1.1."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from gabarites.formats import solids
from gabarites.formats.descriptions import values
from gabarites.formats.descriptions.assembly import Assembly, painted
from gabarites.formats.descriptions.values import NO_IMAGE, DescriptionError, Unreadable
from gabarites.formats.material import WHITE, Material
from gabarites.formats.solids import Z_TO_Y, Solid
from gabarites.formats.xml import LINE
from gabarites.geometry.arrays import affine, bounds_of
from gabarites.kernels.types import Floats

_MOVING = {"revolute": "hinge", "continuous": "hinge", "prismatic": "slide"}
_DECIMALS = 5  # of a metre, to which a sphere must match the end of a cylinder
_CLEARLY_BETTER = 2  # times nearer to the collision shapes, for a glTF to be taken as Z up


class _Shape(NamedTuple):
    """A `<visual>` or a `<collision>` that has been read. `matrix` places its solid in its link."""

    element: Element
    geometry: Element
    solid: Solid
    matrix: Floats

    @property
    def name(self) -> str:
        return self.element.get("name", "")

    @property
    def is_gltf(self) -> bool:
        return self.geometry.get("filename", "").lower().endswith((".glb", ".gltf"))

    def placed(self, gltf_turn: Floats) -> Floats:
        """Return its transform to its link. A glTF is first given this turn, and then its scale."""
        return self.matrix @ gltf_turn if self.is_gltf else self.matrix


class _Placement(NamedTuple):
    """A link's transform to the root link, with every joint at zero, and its number in the assembly."""

    matrix: Floats
    moves_with: int


class _Link(NamedTuple):
    """A link that has been read."""

    name: str
    placement: _Placement
    visuals: list[_Shape]
    collisions: list[_Shape]


def add_urdf(assembly: Assembly, path: Path, robot: Element) -> None:
    """Add the visuals and collision shapes of each of a robot's links."""
    materials = _Materials(assembly, path, robot)
    links = [_read_link(assembly, path, link, place) for link, place in _placed_links(assembly, robot)]
    turn = _gltf_turn(assembly, links)
    for name, (matrix, moves_with), visuals, collisions in links:
        if visuals or collisions:
            assembly.name_root(name, moves_with)
        for shape in visuals:
            part = f"{name}/{shape.name}" if shape.name and len(visuals) > 1 else name
            with assembly.reading(_place(shape.element, name)):
                solid = painted(shape.solid, materials.of(shape.element))
                assembly.add_visual(part, solid, matrix @ shape.placed(turn), moves_with)
        for shape in _with_capsules(collisions):
            assembly.add_collider(name, shape.name, shape.solid, matrix @ shape.placed(turn), moves_with)


def _read_link(assembly: Assembly, path: Path, link: Element, placement: _Placement) -> _Link:
    assembly.count(1 + len(link))
    read = _Link(link.attrib["name"], placement, [], [])
    for tag, shapes in (("visual", read.visuals), ("collision", read.collisions)):
        for element in link.iterfind(tag):
            geometry = element.find("geometry/*")
            place = _place(element if geometry is None else geometry, read.name)
            with assembly.reading(place, is_drawn=tag == "visual", collides=tag == "collision"):
                if geometry is None:
                    raise DescriptionError(f"a <{tag}> has no geometry")
                scale = _numbers(geometry if geometry.tag == "mesh" else None, "scale", "1", 3, 1)
                solid = _solid(assembly, path, geometry)
                shapes.append(_Shape(element, geometry, solid, _origin(element) @ values.scaling(scale)))
    for stray in link.iterfind("*//collision"):
        assembly.ignore_shape(stray.get("name") or read.name, "it is not a direct child of its <link>")
    for extra in (each for shape in read.collisions for each in shape.element.findall("geometry/*")[1:]):
        assembly.ignore_shape(f"{read.name}/{extra.tag}", "only the first shape of a <collision> is used")
    return read


def _place(element: Element, link: str) -> str:
    return f"{element.get(LINE)}, in the link {link!r}"


def _gltf_turn(assembly: Assembly, links: list[_Link]) -> Floats:
    """Return the turn that stands the robot's glTF meshes up, as RViz and Drake do.

    Other tools turn nothing, so some robots have glTF files with Z up. Their collision shapes show that.
    """

    def bounds(shapes: list[_Shape], turn: Floats) -> Floats:
        placed = (solids.transformed(shape.solid, shape.placed(turn)) for shape in shapes)
        return bounds_of(np.vstack([surface.vertices for solid in placed for surface in solid.surfaces]))

    telling = [
        link
        for link in links
        if {shape.is_gltf for shape in link.collisions} == {False}
        and any(shape.is_gltf for shape in link.visuals)
    ]
    turned, unturned = (
        sum(np.abs(bounds(link.visuals, turn) - bounds(link.collisions, turn)).sum() for link in telling)
        for turn in (Z_TO_Y.T, np.eye(4))
    )
    if _CLEARLY_BETTER * unturned >= turned:
        return Z_TO_Y.T
    assembly.resources.warn("its glTF meshes are taken as Z up, as its collision shapes say; RViz takes Y up")
    return np.eye(4)


def _placed_links(assembly: Assembly, robot: Element) -> list[tuple[Element, _Placement]]:
    """Add the joints, and return each link, in the file's order, with its placement."""
    links = {_attribute(link, "name"): link for link in robot.iterfind("link")}
    children = defaultdict[str, list[tuple[str, Element]]](list)
    parents: dict[str, str] = {}
    for joint in robot.iterfind("joint"):
        parent, child = (_joined_link(joint, end, links) for end in ("parent", "child"))
        if child in parents:
            raise DescriptionError(f"the link {child!r} is the child of two joints")
        parents[child] = parent
        children[parent].append((child, joint))
    placed = {name: _Placement(np.eye(4), 0) for name in links if name not in parents}
    waiting = list(placed)
    for parent in waiting:
        for child, joint in children[parent]:
            with assembly.reading(f"{joint.get(LINE)}, in the joint {joint.get('name')!r}"):
                frame = placed[parent].matrix @ _origin(joint)
                moves_with = _add_joint(assembly, joint, child, placed[parent].moves_with, frame)
                placed[child] = _Placement(frame @ _mimic_offset(joint), moves_with)
            waiting.append(child)
    for name in links.keys() - placed.keys():
        raise DescriptionError(f"its joints make a loop, through or above the link {name!r}")
    return [(link, placed[name]) for name, link in links.items()]


def _add_joint(assembly: Assembly, joint: Element, child: str, parent: int, frame: Floats) -> int:
    """Add a joint if it is a hinge or a slide, and return the number of the link that its child is in."""
    name = joint.get("name", "")
    kind = joint.get("type")
    if kind in _MOVING:
        with assembly.reading_joint(name):
            limit = joint.find("limit")
            limits = -math.inf, math.inf
            if kind != "continuous" and limit is not None:
                limits = _limit(limit, "lower"), _limit(limit, "upper")
            (value,) = _numbers(joint.find("mimic"), "offset", "0", 1)
            return assembly.add_joint(name, child, parent, _MOVING[kind], frame, _axis(joint), limits, value)
    return parent


def _limit(limit: Element, end: str) -> float:
    return values.limit(f"<limit {end}>", limit.get(end, "").strip() or "0")


def _axis(joint: Element) -> Floats:
    return values.unit("a joint's axis", _numbers(joint.find("axis"), "xyz", "1 0 0", 3))


def _joined_link(joint: Element, end: str, links: dict[str, Element]) -> str:
    element = joint.find(end)
    name = "" if element is None else element.get("link", "")
    if name not in links:
        raise DescriptionError(f"the {end} of the joint {joint.get('name')!r} is {name!r}, which is no link")
    return name


def _mimic_offset(joint: Element) -> Floats:
    """Return the motion of a joint that follows another with an offset, while that other is at zero."""
    mimic = joint.find("mimic[@offset]")
    if mimic is None or joint.get("type") not in _MOVING:
        return np.eye(4)
    (offset,) = _numbers(mimic, "offset", "0", 1)
    axis = _axis(joint)
    if joint.get("type") == "prismatic":
        return affine(offset * axis)
    return affine(linear=values.axis_rotation(axis, offset))


def _origin(parent: Element) -> Floats:
    origin = parent.find("origin")
    if origin is not None and "quat_xyzw" in origin.attrib:
        turn = values.quaternion_rotation(_numbers(origin, "quat_xyzw", "", 4))
    else:
        turn = values.euler_rotation("XYZ", _numbers(origin, "rpy", "0 0 0", 3))
    return affine(_numbers(origin, "xyz", "0 0 0", 3), turn)


def _with_capsules(shapes: list[_Shape]) -> Iterator[_Shape]:
    """Yield a link's shapes, with a capsule for each cylinder that has a sphere on both ends.

    That is how a capsule is written in URDF 1.0, which has none.
    """

    def ball(shape: _Shape, along: float) -> tuple[float, ...]:
        centre = shape.matrix @ (0, 0, along, 1)
        return tuple(np.round([*centre[:3], _size(shape.geometry, "radius")], _DECIMALS))

    spheres = {ball(shape, 0) for shape in shapes if shape.geometry.tag == "sphere"}
    caps = set()
    joined = []
    for shape in shapes:
        if shape.geometry.tag == "cylinder":
            ends = {ball(shape, side * _size(shape.geometry, "length")) for side in (-0.5, 0.5)}
            if ends <= spheres:
                caps |= ends
                radius, length = (_size(shape.geometry, name) for name in ("radius", "length"))
                shape = shape._replace(solid=solids.capsule(radius, length))
        joined.append(shape)
    return (shape for shape in joined if shape.geometry.tag != "sphere" or ball(shape, 0) not in caps)


def _solid(assembly: Assembly, path: Path, geometry: Element) -> Solid:
    """Return the solid that a geometry stands for."""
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
            return assembly.resources.mesh(_attribute(geometry, "filename"), path.parent)
    raise Unreadable(f"a <{geometry.tag}> is not a shape that is read")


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
