"""Reads SDF, Gazebo's format: its nested and included models, frames, joints and submeshes."""

import contextlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from PIL import ImageColor

from gabarites.formats import solids
from gabarites.formats.descriptions import values
from gabarites.formats.descriptions.assembly import Assembly, painted
from gabarites.formats.descriptions.resources import parse_numbered
from gabarites.formats.descriptions.values import NO_IMAGE, DescriptionError, Unreadable
from gabarites.formats.material import WHITE, Material
from gabarites.formats.solids import Solid
from gabarites.formats.xml import LINE, parse_xml
from gabarites.geometry.arrays import affine, bounds_of
from gabarites.kernels.types import Floats

_OWN_FRAME = ("", "__model__", "world")
# For each type of joint that moves, the kind of joint that each of its axes becomes.
_AXES = {
    "revolute": {"axis": "hinge"},
    "continuous": {"axis": "hinge"},
    "prismatic": {"axis": "slide"},
    "ball": {"axis": "ball"},
    "universal": {"axis": "hinge", "axis2": "hinge"},
    "revolute2": {"axis": "hinge", "axis2": "hinge"},
}
_AXES_IN_THE_MODEL = ("1.0", "1.2", "1.3", "1.4")  # in later versions an axis is in its joint's frame
_TRUE = ("true", "1")
_STOCK_SURROUNDINGS = ("sun", "ground_plane", "ground plane")  # which most worlds include, and have no solid
# Gazebo's own materials are named for their colours, such as Gazebo/DarkGrey and Gazebo/FlatBlack.
_STOCK_COLOUR = re.compile(r"Gazebo/(?:Flat)?(\w+?)(?:Glow|Bright|Transparent\w*)?")


class _Model:
    """A `<model>` or a `<world>`, with the frames that its poses may be relative to.

    `placement` is the element whose pose places it: an `<include>` that has a pose, or else itself.
    """

    def __init__(
        self, assembly: Assembly, path: Path, element: Element, placement: Element, depth: int, version: str
    ) -> None:
        self.path = path
        self.version = version
        self.element = element
        self.placement = placement
        self.nested: list[tuple[str, _Model]] = []  # with no name if it is merged into this one
        # Before version 1.7 a joint could have a link's name, which then still means the link.
        framed = (each for tag in ("joint", "frame", "link") for each in element.iterfind(tag))
        self._frames = {each.get("name"): each for each in framed}
        self._poses: dict[str, Floats | None] = {}  # None while a pose is being worked out
        assembly.count(1 + len(element))
        for child in element:
            if child.tag == "model":
                self.nested.append(
                    (child.get("name", "model"), _Model(assembly, path, child, child, depth, version))
                )
            elif child.tag == "include":
                self._include(assembly, child, depth + 1)
        self._models = dict(self.nested)

    def _include(self, assembly: Assembly, include: Element, depth: int) -> None:
        """Add the model that an `<include>` names to the nested ones, or warn that it is missing."""
        uri = _text(include, "uri").rstrip("/")
        file = _model_file(assembly, uri, self.path.parent)
        root = assembly.resources.included(file, parse_numbered, depth) if file else Element("sdf")
        element = root.find("model")
        if file is None or element is None:
            matters = uri.rpartition("/")[2].lower() not in _STOCK_SURROUNDINGS
            assembly.leave_out(f"cannot find an SDF model at {uri}", is_drawn=matters, collides=matters)
            return
        placement = element if include.find("pose") is None else include
        with values.blaming(file):
            model = _Model(assembly, file, element, placement, depth, root.get("version", ""))
        name = _text(include, "name") or element.get("name", "model")
        self.nested.append(("" if include.get("merge") in _TRUE else name, model))

    def pose_of(self, element: Element, usual_frame: str = "") -> Floats:
        """Return an element's transform to this model. Its pose is in `usual_frame` if it names none."""
        pose = element.find("pose")
        if pose is None:
            return self.frame(usual_frame)
        # Before version 1.7 the attribute was `frame`, and a name that meant nothing was let pass.
        old_name = pose.get("frame") if pose.get("frame") in self._frames else None
        return self.frame(pose.get("relative_to") or old_name or usual_frame) @ _matrix(pose)

    def pose_of_nested(self, model: "_Model") -> Floats:
        """Return a nested model's transform to this one."""
        anchor = _text(model.placement, "placement_frame") or model.element.get("placement_frame", "")
        return self.pose_of(model.placement) @ np.linalg.inv(model.frame(anchor))

    def frame(self, name: str) -> Floats:
        """Return the transform from a named link, joint, frame or nested model to this model."""
        if name not in self._poses:
            self._poses[name] = None
            self._poses[name] = self._work_out(name)
        matrix = self._poses[name]
        if matrix is None:
            raise DescriptionError(f"the pose of {name!r} is relative to itself")
        return matrix

    def _work_out(self, name: str) -> Floats:
        """Compute the transform that `frame` returns and remembers."""
        if name in self._frames:
            element = self._frames[name]
            usual = _text(element, "child") if element.tag == "joint" else element.get("attached_to", "")
            return self.pose_of(element, usual)
        if name in _OWN_FRAME:
            return np.eye(4)
        scope, _, inner = name.partition("::")
        if scope and scope in self._models:
            return self.pose_of_nested(self._models[scope]) @ self._models[scope].frame(inner)
        for own_name, model in self.nested:
            if not own_name and model.has(scope):
                return self.pose_of_nested(model) @ model.frame(name)
        raise DescriptionError(f"a pose is relative to {name!r}, which is no link, joint, frame or model")

    def link_named(self, name: str) -> "_Link | None":
        """Return the link that a name stands for: itself, or that to which a frame or a model is attached."""
        element = self._frames.get(name)
        if element is not None and element.tag == "link":
            return self, element
        if element is not None:
            return self.link_named(_text(element, "child") or element.get("attached_to", ""))
        if name in ("", "__model__"):
            first = (each.get("name", "") for each in self.element.iterfind("link"))
            canonical = self.element.get("canonical_link") or next(first, "")
            return self.link_named(canonical) if canonical else None
        scope, _, inner = name.partition("::")
        if scope in self._models:
            return self._models[scope].link_named(inner)
        merged = (model for own_name, model in self.nested if not own_name and model.has(scope))
        return next((model.link_named(name) for model in merged), None)

    def has(self, name: str) -> bool:
        """Return whether a name is that of one of this model's frames or nested models."""
        merged = (model for own_name, model in self.nested if not own_name)
        return name in self._frames or name in self._models or any(model.has(name) for model in merged)


_Link = tuple[_Model, Element]


class _Placed(NamedTuple):
    """A model, the prefix of the names in it, and its transform to the file's frame."""

    model: _Model
    prefix: str
    matrix: Floats


def add_sdf(assembly: Assembly, path: Path, root: Element) -> None:
    """Add the model of an SDF file, or all the models of its world."""
    world = root.find("world")
    top = root if world is None else world
    model = _Model(assembly, path, top, top, 0, root.get("version", ""))
    models = [
        each
        for name, nested in model.nested
        for each in _with_nested(
            nested, f"{name}/" if len(model.nested) > 1 else "", model.pose_of_nested(nested)
        )
    ]
    numbers = _add_joints(assembly, [*models, _Placed(model, "", np.eye(4))])
    reader = _Reader(assembly)
    for nested, prefix, matrix in models:
        with values.blaming(nested.path):
            for link in nested.element.iterfind("link"):
                reader.add_link(
                    nested, link, prefix + link.get("name", "link"), matrix, numbers[nested, link]
                )


def _with_nested(model: _Model, prefix: str, matrix: Floats) -> Iterator[_Placed]:
    """Yield a model, and then those in it."""
    yield _Placed(model, prefix, matrix)
    with values.blaming(model.path):
        for name, nested in model.nested:
            inner = f"{prefix}{name}/" if name else prefix
            yield from _with_nested(nested, inner, matrix @ model.pose_of_nested(nested))


def _add_joints(assembly: Assembly, models: list[_Placed]) -> dict[_Link, int]:
    """Add the joints as a tree, and return the number in the assembly of each link.

    SDF allows loops, and a body that is the child of each of its wheels. So the tree grows from the root
    along joints in either direction, and leaves out any that would close a loop.
    """
    names = {
        (model, link): prefix + link.get("name", "link")
        for model, prefix, _ in models
        for link in model.element.iterfind("link")
    }
    neighbours = defaultdict[_Link, list[tuple[_Link, _Placed, Element, int]]](list)
    children = []
    for placed in models:
        for joint in placed.model.element.iterfind("joint"):
            parent, child = (placed.model.link_named(_text(joint, end)) for end in ("parent", "child"))
            if parent and child:
                neighbours[parent].append((child, placed, joint, 1))
                neighbours[child].append((parent, placed, joint, -1))
                children.append(child)
    parents = Counter(children)
    numbers: dict[_Link, int] = {}
    for root in sorted(names, key=lambda link: (parents[link] == 1, -len(neighbours[link]))):
        waiting = [] if root in numbers else [root]
        numbers.setdefault(root, 0)
        for link in waiting:
            for other, placed, joint, way in neighbours[link]:
                if other not in numbers:
                    numbers[other] = _add_joint(assembly, placed, joint, names[other], numbers[link], way)
                    waiting.append(other)
    return numbers


def _add_joint(assembly: Assembly, placed: _Placed, joint: Element, link: str, parent: int, way: int) -> int:
    """Add a joint's axes, and return the number of the link that they move. A `way` of -1 reverses it."""
    model, prefix, matrix = placed
    name = prefix + joint.get("name", "joint")
    axes = list(_AXES.get(joint.get("type", ""), {}).items())[::way]
    with assembly.reading_joint(name):
        for tag, kind in axes:
            frame = model.pose_of(joint, _text(joint, "child"))
            xyz = joint.find(f"{tag}/xyz")
            axis = values.numbers("<xyz>", _text(joint, f"{tag}/xyz") or "0 0 1", 3)
            if model.version in _AXES_IN_THE_MODEL or _text(joint, f"{tag}/use_parent_model_frame") in _TRUE:
                frame = affine(frame[:3, 3])
            elif xyz is not None and xyz.get("expressed_in"):
                frame = affine(frame[:3, 3], model.frame(xyz.attrib["expressed_in"])[:3, :3])
            limits = -math.inf, math.inf
            if joint.get("type") != "continuous":
                low = values.limit("<lower>", _text(joint, f"{tag}/limit/lower") or "-inf")
                limits = low, values.limit("<upper>", _text(joint, f"{tag}/limit/upper") or "inf")
            called = name if tag == "axis" else f"{name}/{tag}"
            moved = link if tag == axes[-1][0] else called
            parent = assembly.add_joint(called, moved, parent, kind, matrix @ frame, way * axis, limits)
    return parent


class _Reader:
    """Adds the visuals and collision shapes of models to an assembly."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._resources = assembly.resources
        self._materials: dict[object, Material] = {}

    def add_link(self, model: _Model, link: Element, name: str, matrix: Floats, moves_with: int) -> None:
        """Add a link of the model whose transform is `matrix`."""
        folder = model.path.parent
        visuals = link.findall("visual")
        self._assembly.count(len(link))
        for element in [*visuals, *link.iterfind("collision")]:
            geometry = element.find("geometry/*")
            if geometry is None or geometry.tag == "empty":
                continue
            own_name = element.get("name", "")
            is_visual = element.tag == "visual"
            if re.fullmatch("(0x)?0+", _text(element, "surface/contact/collide_bitmask")):
                self._assembly.ignore_shape(f"{name}/{own_name}", "its collide_bitmask is 0")
                continue
            is_solid = geometry.tag != "plane"  # which is the floor
            place = f"{geometry.get(LINE)}, in the link {name!r}"
            with self._assembly.reading(place, is_solid and is_visual, is_solid and not is_visual):
                solid = self._solid(geometry, folder)
                placed = matrix @ model.pose_of(element, link.get("name", ""))
                self._assembly.name_root(name, moves_with)
                if not is_visual:
                    self._assembly.add_collider(name, own_name, solid, placed, moves_with)
                elif _size(element, "transparency", 0) < 1:
                    part = f"{name}/{own_name}" if len(visuals) > 1 else name
                    self._assembly.add_visual(part, self._painted(solid, element, folder), placed, moves_with)

    def _solid(self, geometry: Element, folder: Path) -> Solid:
        """Return the solid that a geometry stands for."""
        match geometry.tag:
            case "box":
                return solids.box(values.sizes("<box><size>", _text(geometry, "size") or "1 1 1", 3))
            case "sphere":
                return solids.capsule(_size(geometry, "radius", 1), 0)
            case "capsule":
                return solids.capsule(_size(geometry, "radius", 0.5), _size(geometry, "length", 1))
            case "cylinder":
                radius = _size(geometry, "radius", 1)
                return solids.cylinder(radius, radius, _size(geometry, "length", 1))
            case "cone":
                return solids.cylinder(_size(geometry, "radius", 1), 0, _size(geometry, "length", 1))
            case "ellipsoid":
                return solids.ellipsoid(
                    values.sizes("<ellipsoid><radii>", _text(geometry, "radii") or "1 1 1", 3)
                )
            case "polyline" if len(geometry.findall("point")) >= 3:
                points = [
                    values.numbers("<point>", each.text or "", 2) for each in geometry.iterfind("point")
                ]
                height = _size(geometry, "height", 1)
                return solids.transformed(solids.prism(np.array(points), height), affine((0, 0, height / 2)))
            case "mesh":
                return self._mesh(geometry, folder)
        raise Unreadable(f"a <{geometry.tag}> is not a shape that is read")

    def _mesh(self, mesh: Element, folder: Path) -> Solid:
        matrix = values.scaling(values.numbers("<mesh><scale>", _text(mesh, "scale") or "1", 3, 1))
        part = _text(mesh, "submesh/name").replace("__default__", "")
        solid = self._resources.mesh(_text(mesh, "uri"), folder, part=part or None)
        if part and _text(mesh, "submesh/center").lower() in _TRUE:
            vertices = np.vstack([surface.vertices for surface in solid.surfaces])
            matrix = matrix @ affine(-bounds_of(vertices).mean(axis=0))
        return solids.transformed(solid, matrix)._replace(is_convex=mesh.get("optimization") == "convex_hull")

    def _painted(self, solid: Solid, visual: Element, folder: Path) -> Solid:
        """Return a solid with its visual's material. OGRE's material scripts are not read."""
        name = _text(visual, "material/script/name")
        diffuse = _text(visual, "material/diffuse")
        texture = _text(visual, "material/pbr/*/albedo_map")
        colour = values.numbers("<diffuse>", diffuse, 4, 3) if diffuse else _stock_colour(name)
        if colour is None and not texture:
            return solid
        opacity = 1 - _size(visual, "transparency", 0)
        rgba = np.append(WHITE if colour is None else colour, 1)[:4] * (1, 1, 1, opacity)
        key = name, tuple(rgba), texture, folder
        if key not in self._materials:
            image = self._resources.image(texture, folder) if texture else NO_IMAGE
            self._materials[key] = values.paint(name or visual.get("name", "material"), rgba, image)
        return painted(solid, self._materials[key], overrides=bool(texture))


def _model_file(assembly: Assembly, uri: str, folder: Path) -> Path | None:
    """Return the file that an include means: itself, or the newest that its folder's model.config lists."""
    resources = assembly.resources
    if uri.lower().endswith((".sdf", ".urdf")):
        return resources.locator.find(uri, folder)
    config = resources.locator.find_in_folder(uri, "model.config", folder)
    listed = resources.included(config, parse_xml, 0).findall("sdf") if config else []
    newest = max(
        listed, key=lambda each: [*map(int, re.findall(r"\d{1,9}", each.get("version", "")))], default=None
    )
    name = "" if newest is None else (newest.text or "").strip()
    return resources.locator.find_in_folder(uri, name or "model.sdf", folder)


def _stock_colour(name: str) -> Floats | None:
    match = _STOCK_COLOUR.fullmatch(name)
    with contextlib.suppress(ValueError):
        if match:
            # The web's dark grey is lighter than its grey.
            return np.array(ImageColor.getrgb(match[1].replace("DarkGr", "DimGr"))) / 255
    return None


def _matrix(pose: Element) -> Floats:
    """Return the 4x4 transform of a `<pose>`."""
    text = (pose.text or "").strip()
    if not text:
        return np.eye(4)
    if pose.get("rotation_format") == "quat_xyzw":
        numbers = values.numbers("a <pose> with a quaternion", text, 7)
        return affine(numbers[:3], values.quaternion_rotation(numbers[3:]))
    numbers = values.numbers("a <pose>", text, 6)
    angles = np.radians(numbers[3:]) if pose.get("degrees", "").lower() in _TRUE else numbers[3:]
    return affine(numbers[:3], values.euler_rotation("XYZ", angles))


def _text(element: Element, route: str) -> str:
    return element.findtext(route, "").strip()


def _size(element: Element, tag: str, default: float) -> float:
    return float(values.sizes(f"<{element.tag}><{tag}>", _text(element, tag) or str(default), 1)[0])
