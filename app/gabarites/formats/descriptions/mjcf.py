"""Reads MJCF, MuJoCo's format, with its bodies where the file puts them."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from gabarites.formats import solids
from gabarites.formats.descriptions import values
from gabarites.formats.descriptions.assembly import Assembly, painted
from gabarites.formats.descriptions.resources import parse_numbered
from gabarites.formats.descriptions.values import NO_IMAGE, DescriptionError, Unreadable
from gabarites.formats.material import Material
from gabarites.formats.solids import Solid
from gabarites.formats.surfaces import check_indices
from gabarites.formats.xml import LINE
from gabarites.geometry.arrays import affine
from gabarites.kernels.types import Floats

Attributes = dict[str, str]

_ORIENTATIONS = ("quat", "axisangle", "euler", "xyaxes", "zaxis")
_LAST_SHOWN_GROUP = 2  # MuJoCo's viewer hides the higher groups
_USUAL_RGBA = "0.5 0.5 0.5 1"
_PARALLEL = 1e-10  # a smaller sine than this gives no axis to turn about
_UNREAD_ELEMENTS = ("composite", "flexcomp")


class _Body(NamedTuple):
    """The name of a body, and the number in the assembly of the link that it is in."""

    name: str = ""
    moves_with: int = 0


class _Geom(NamedTuple):
    """A geom with its defaults filled in, its body, and the transform of its frame."""

    file: "_File"
    attributes: Attributes
    body: _Body
    matrix: Floats

    @property
    def group(self) -> float:
        return _number(self.attributes, "group", 0)

    @property
    def collides(self) -> bool:
        has_bits = any(_number(self.attributes, name, 1) for name in ("contype", "conaffinity"))
        return has_bits or self.attributes.get("name") in self.file.paired


def add_mjcf(assembly: Assembly, path: Path, root: Element) -> None:
    """Add a model's geoms: those that collide as collision shapes, and those that show as visuals."""
    file = _File(assembly, path, root, 0)
    geoms = list(file.geoms_in(file.world, _Body(), np.eye(4), "main"))
    if file.has_free_body and any(geom.body.name for geom in geoms):
        if any(not geom.body.name and geom.attributes.get("type") != "plane" for geom in geoms):
            assembly.resources.warn(
                "the geoms of its worldbody are left out, as surroundings of the free body"
            )
        geoms = [geom for geom in geoms if geom.body.name]
    # Where a body has meshes for show alone, its colliding geoms of other groups only stand in for those.
    groups_for_show = defaultdict[str, set[float]](set)
    for geom in geoms:
        if "mesh" in geom.attributes and not geom.collides and geom.group <= _LAST_SHOWN_GROUP:
            groups_for_show[geom.body.name].add(geom.group)
    for geom in geoms:
        shown_groups = groups_for_show[geom.body.name]
        is_stand_in = geom.collides and bool(shown_groups) and geom.group not in shown_groups
        is_drawn = geom.group <= _LAST_SHOWN_GROUP and not is_stand_in
        place = f"{geom.attributes.get(LINE)}, in the body {geom.body.name or 'world'!r}"
        if geom.attributes.get("type") != "plane":  # which is the floor
            with values.blaming(geom.file.path), assembly.reading(place, is_drawn, geom.collides):
                _add_geom(assembly, geom, is_drawn)


def _add_geom(assembly: Assembly, geom: _Geom, is_drawn: bool) -> None:
    """Add a geom as a collision shape, a visual or both."""
    solid, matrix = geom.file.shape_of(geom.attributes)
    name = geom.attributes.get("name", "")
    matrix = geom.matrix @ matrix
    body, moves_with = geom.body
    assembly.name_root(body, moves_with)
    if geom.collides:
        # MuJoCo collides a mesh by its convex hull.
        assembly.add_collider(body, name, solid._replace(is_convex=True), matrix, moves_with)
    material = geom.file.material_of(geom.attributes)
    if is_drawn and material.opacity > 0:
        part = "/".join(filter(None, (body, name or geom.attributes.get("mesh")))) or "world"
        is_painted = "rgba" in geom.attributes or "material" in geom.attributes
        assembly.add_visual(part, painted(solid, material, overrides=is_painted), matrix, moves_with)


class _File:
    """One model with its includes put in: its compiler settings, default classes and assets."""

    def __init__(self, assembly: Assembly, path: Path, root: Element, depth: int) -> None:
        self.path = path
        self._assembly = assembly
        self._resources = assembly.resources
        self._depth = depth
        self._homes: dict[Element, Path] = {}  # the folder of the file that each element is written in
        root = self._with_includes(root, path.parent, depth)
        self._compiler = {key: text for each in root.iterfind("compiler") for key, text in each.items()}
        if self._compiler.get("coordinate") == "global":
            raise DescriptionError(
                "its coordinates are global, which is not read; load and save it in MuJoCo 2.3.3"
            )
        self._classes: dict[str, dict[str, Attributes]] = {"main": {}}
        for default in root.iterfind("default"):
            self._add_class(default, "main", "main")
        self._assets = {(each.tag, _asset_name(each)): each for each in root.iterfind("asset/*")}
        self._meshes: dict[str, Solid] = {}
        self._materials: dict[tuple[str, str], Material] = {}
        self.world = Element("worldbody")
        self.world.extend(root.findall("worldbody/*"))
        self.paired = {
            pair.get(end, "") for pair in root.iterfind("contact/pair") for end in ("geom1", "geom2")
        }
        self.has_free_body = any(
            each.tag == "freejoint" or (each.tag == "joint" and each.get("type") == "free")
            for each in root.iter()
        )

    def _with_includes(self, element: Element, home: Path, depth: int) -> Element:
        """Return a copy of an element in which each `<include>` is replaced by what its file holds."""
        self._assembly.count()
        copy = Element(element.tag, element.attrib)
        self._homes[copy] = home
        for child in element:
            if child.tag != "include":
                copy.append(self._with_includes(child, home, depth))
                continue
            with self._assembly.reading():
                file = self._resources.needed(*self._place_of(child.get("file", ""), home))
                root = self._resources.included(file, parse_numbered, depth + 1)
                copy.extend(self._with_includes(root, file.parent, depth + 1))
        return copy

    def _place_of(self, name: str, home: Path) -> tuple[str, Path]:
        """Return a path with the folder that it starts from: the main file's, or else its own file's."""
        return name, self.path.parent if self._resources.locator.find(name, self.path.parent) else home

    def _asset_file(self, asset: Element, attributes: Attributes, folder_setting: str) -> tuple[str, Path]:
        name = attributes["file"].replace("\\", "/")
        if self._compiler.get("strippath") == "true":
            name = PurePosixPath(name).name
        folder = self._compiler.get(folder_setting) or self._compiler.get("assetdir", "")
        return self._place_of(str(PurePosixPath(folder, name)), self._homes[asset])

    def _add_class(self, default: Element, name: str, parent: str) -> None:
        """Record a `<default>` class over the attributes of its parent, and then the classes inside it."""
        own = dict(self._classes[parent])
        for child in default:
            if child.tag != "default":
                own[child.tag] = _merged(own.get(child.tag, {}), child.attrib)
        self._classes[name] = own
        for child in default.iterfind("default"):
            self._add_class(child, child.get("class", ""), name)
        self._classes[default.get("class", name)] = self._classes[name]

    def _attributes(self, element: Element, usual_class: str = "main") -> Attributes:
        """Return an element's attributes over those of its default class."""
        name = element.get("class", usual_class)
        if name not in self._classes:
            raise DescriptionError(f"a <{element.tag}> has the class {name!r}, which no <default> defines")
        return _merged(self._classes[name].get(element.tag, {}), element.attrib)

    def geoms_in(self, parent: Element, body: _Body, matrix: Floats, usual_class: str) -> Iterator[_Geom]:
        """Yield the geoms under an element, whose own frame has the transform `matrix`."""
        usual_class = parent.get("childclass", usual_class)
        for child in parent:
            if child.tag == "geom":
                yield _Geom(self, self._attributes(child, usual_class), body, matrix)
            elif child.tag in ("body", "frame"):
                frame = matrix @ self._pose(child.attrib)
                inner = body if child.tag == "frame" else self._body(child, body, frame, usual_class)
                yield from self.geoms_in(child, inner, frame, usual_class)
            elif child.tag == "replicate":
                for step in self._replicas(child):
                    yield from self.geoms_in(child, body, matrix @ step, usual_class)
            elif child.tag == "attach":
                with self._assembly.reading():
                    yield from self._attached(child, body, matrix)
            elif child.tag in _UNREAD_ELEMENTS:
                self._assembly.leave_out(f"a <{child.tag}> is not read")

    def _body(self, element: Element, parent: _Body, frame: Floats, usual_class: str) -> _Body:
        """Add the joints of a body, each of which is mounted on the one before it."""
        name = element.get("name") or parent.name or "body"
        moves_with = parent.moves_with
        for joint in element.iterfind("joint"):
            called = joint.get("name") or element.get("name") or "joint"
            with self._assembly.reading_joint(called):
                attributes = self._attributes(joint, element.get("childclass", usual_class))
                kind = attributes.get("type", "hinge")
                if kind != "free":
                    # Only the last of several joints moves the body itself.
                    link = element.get("name") if joint is element.findall("joint")[-1] else None
                    place = frame @ affine(_numbers(attributes, "pos", "0 0 0", 3))
                    axis = _numbers(attributes, "axis", "0 0 1", 3)
                    low, high, value = self._travel(kind, attributes)
                    moves_with = self._assembly.add_joint(
                        called, link or called, moves_with, kind, place, axis, (low, high), value
                    )
        return _Body(name, moves_with)

    def _travel(self, kind: str, joint: Attributes) -> list[float]:
        """Return a joint's limits, and its value where the file puts its body, in radians or metres."""
        low, high = _numbers(joint, "range", "0 0", 2)
        if joint.get("limited") == "false" or low == high == 0:
            low, high = -math.inf, math.inf
        travel = np.array([-high if kind == "ball" else low, high, _number(joint, "ref", 0)])
        return list(travel if kind == "slide" else self._radians(travel))

    def _replicas(self, replicate: Element) -> Iterator[Floats]:
        """Yield the transform of each copy that a `<replicate>` makes."""
        attributes = replicate.attrib
        count = max(int(_number(attributes, "count", 1)), 0)
        self._assembly.count(count * len(list(replicate.iter())))
        offset = _numbers(attributes, "offset", "0 0 0", 3)
        angles = self._radians(_numbers(attributes, "euler", "0 0 0", 3))
        position = np.zeros(3)
        for copy in range(count):
            turn = self._euler(copy * angles)
            yield affine(position, turn)
            position = position + turn @ offset

    def _attached(self, attach: Element, body: _Body, matrix: Floats) -> Iterator[_Geom]:
        """Yield the geoms of the other model, or of its one body, that an `<attach>` names."""
        asset = self._asset("model", attach.get("model", ""))
        path = self._resources.needed(*self._place_of(asset.get("file", ""), self._homes[asset]))
        root = self._resources.included(path, parse_numbered, self._depth + 1)
        other = _File(self._assembly, path, root, self._depth + 1)
        self.has_free_body |= other.has_free_body
        kind = "frame" if "frame" in attach.attrib else "body"
        name = attach.get(kind, "world")
        tops = [(other.world, "main")] if name == "world" else _named_below(other.world, kind, name, "main")
        for top, usual_class in tops:
            yield from other.geoms_in(top, body, matrix, usual_class)

    def _asset(self, kind: str, name: str) -> Element:
        if (kind, name) not in self._assets:
            raise DescriptionError(f"it uses the {kind} {name!r}, which is not among its assets")
        return self._assets[kind, name]

    def _radians(self, angles: Floats) -> Floats:
        return angles if self._compiler.get("angle") == "radian" else np.radians(angles)

    def _euler(self, radians: Floats) -> Floats:
        order = self._compiler.get("eulerseq", "xyz")
        if len(order) != 3 or order.strip("xyzXYZ"):
            raise DescriptionError(f"eulerseq should be three of the letters xyzXYZ, not {order!r}")
        return values.euler_rotation(order, radians)

    def _pose(self, attributes: Attributes) -> Floats:
        """Return the transform that `pos` and any of the five ways to give an orientation make."""
        if "euler" in attributes:
            turn = self._euler(self._radians(_numbers(attributes, "euler", "", 3)))
        elif "axisangle" in attributes:
            given = _numbers(attributes, "axisangle", "", 4)
            turn = values.axis_rotation(given[:3], self._radians(given)[3])
        elif "xyaxes" in attributes:
            x, y = _numbers(attributes, "xyaxes", "", 6).reshape(2, 3)
            z = values.unit("the angle between xyaxes", np.cross(x, y))
            x = values.unit("xyaxes", x)
            turn = np.column_stack([x, np.cross(z, x), z])
        elif "zaxis" in attributes:
            turn = _turn_of_z_to(_numbers(attributes, "zaxis", "", 3))
        else:
            turn = _quaternion(attributes, "quat")
        return affine(_numbers(attributes, "pos", "0 0 0", 3), turn)

    def shape_of(self, geom: Attributes) -> tuple[Solid, Floats]:
        """Return a geom's solid, and its transform to its frame."""
        kind = geom.get("type", "sphere")
        size = np.append(values.sizes("size", geom.get("size", "0"), 1, 2, 3), (0, 0))[:3]
        matrix = self._pose(geom)
        if "fromto" in geom and kind != "sphere":
            start, end = _numbers(geom, "fromto", "", 6).reshape(2, 3)
            matrix = affine((start + end) / 2, _turn_of_z_to(start - end))
            half = math.dist(start, end) / 2
            size = np.array([size[0], half if kind in ("capsule", "cylinder") else size[0], half])
        if "mesh" in geom:
            mesh = self._mesh(geom["mesh"])
            if kind in ("mesh", "sdf"):
                return mesh, matrix
            inertia = self._attributes(self._asset("mesh", geom["mesh"])).get("inertia", "legacy")
            size, in_mesh = _fitted_primitive(kind, mesh, inertia, self._compiler.get("fitaabb") == "true")
            size = size * _number(geom, "fitscale", 1)
            matrix = matrix @ in_mesh
        match kind:
            case "sphere":
                return solids.capsule(size[0], 0), matrix
            case "capsule":
                return solids.capsule(size[0], 2 * size[1]), matrix
            case "cylinder":
                return solids.cylinder(size[0], size[0], 2 * size[1]), matrix
            case "ellipsoid":
                return solids.ellipsoid(size), matrix
            case "box":
                return solids.box(2 * size), matrix
        raise Unreadable(f"a geom of the type {kind!r} is not read")

    def _mesh(self, name: str) -> Solid:
        if name not in self._meshes:
            asset = self._asset("mesh", name)
            attributes = self._attributes(asset)
            solid = self._mesh_as_given(name, asset, attributes)
            reference = affine(_numbers(attributes, "refpos", "0 0 0", 3), _quaternion(attributes, "refquat"))
            matrix = values.scaling(_numbers(attributes, "scale", "1 1 1", 3)) @ np.linalg.inv(reference)
            self._meshes[name] = solids.transformed(solid, matrix)
        return self._meshes[name]

    def _mesh_as_given(self, name: str, asset: Element, attributes: Attributes) -> Solid:
        if "file" in attributes:
            return self._resources.mesh(*self._asset_file(asset, attributes, "meshdir"))
        if "vertex" not in attributes:
            raise Unreadable(f"the mesh {name!r} is made by MuJoCo or a plugin")
        vertices = _numbers(attributes, "vertex", "").reshape(-1, 3)
        if "face" not in attributes:
            return solids.hull(vertices)
        faces = _numbers(attributes, "face", "")
        check_indices(self.path, faces, len(vertices))
        return solids.of_triangles(vertices, faces)

    def material_of(self, geom: Attributes) -> Material:
        """Return a geom's material. Its own rgba, if it has one, takes the place of its material's."""
        name = geom.get("material", "")
        key = name, geom.get("rgba", "")
        if key not in self._materials:
            asset = self._assets.get(("material", name), Element("material", rgba=_USUAL_RGBA))
            attributes = self._attributes(asset)
            layers = (layer.get("texture", "") for layer in asset.iterfind("layer[@role='rgb']"))
            texture = self._assets.get(("texture", attributes.get("texture") or next(layers, "")))
            image = NO_IMAGE
            if texture is not None and "file" in texture.attrib:
                image = self._resources.image(*self._asset_file(texture, texture.attrib, "texturedir"))
            rgba = values.numbers("rgba", geom.get("rgba") or attributes.get("rgba", "1 1 1 1"), 4)
            self._materials[key] = values.paint(name or geom.get("rgba", "default"), rgba, image)
        return self._materials[key]


def _named_below(parent: Element, kind: str, name: str, usual_class: str) -> list[tuple[Element, str]]:
    """Return each body or frame of this name, inside a frame of its own, with the class that it inherits."""
    found = []
    for child in parent:
        if child.tag == kind and child.get("name") == name:
            holder = Element("frame")
            holder.append(child)
            found.append((holder, usual_class))
        found += _named_below(child, kind, name, child.get("childclass", usual_class))
    return found


def _merged(defaults: Attributes, own: Attributes) -> Attributes:
    """Return attributes over their defaults. A size that is given in part keeps the rest of the default."""
    merged = defaults | own
    if any(name in own for name in _ORIENTATIONS):  # it replaces the default's, of whatever kind
        merged = {name: text for name, text in merged.items() if name in own or name not in _ORIENTATIONS}
    if "size" in own:
        given = own["size"].split()
        merged["size"] = " ".join(given + defaults.get("size", "").split()[len(given) :])
    return merged


def _asset_name(asset: Element) -> str:
    return asset.get("name") or PurePosixPath(asset.get("file", "").replace("\\", "/")).stem


def _turn_of_z_to(direction: Floats) -> Floats:
    """Return the smallest rotation that takes Z to a direction."""
    direction = values.unit("a zaxis, or the length of a fromto,", direction)
    axis = np.cross((0, 0, 1), direction)
    sine = float(np.linalg.norm(axis))
    return values.axis_rotation(axis if sine > _PARALLEL else (1, 0, 0), math.atan2(sine, direction[2]))


def _quaternion(attributes: Attributes, name: str) -> Floats:
    wxyz = _numbers(attributes, name, "1 0 0 0", 4)
    return values.quaternion_rotation(np.roll(wxyz, -1))


def _numbers(attributes: Attributes, name: str, default: str, *counts: int) -> Floats:
    return values.numbers(name, attributes.get(name, default), *counts)


def _number(attributes: Attributes, name: str, default: float) -> float:
    return float(_numbers(attributes, name, str(default), 1)[0])


def _fitted_primitive(kind: str, mesh: Solid, inertia: str, fits_bounds: bool) -> tuple[Floats, Floats]:
    """Fit a primitive to a mesh as MuJoCo does, and return its `size` and its transform in the mesh's frame.

    It lies on the principal axes of inertia, with Z the longest. It stands for the box of the same inertia
    or, if it `fits_bounds`, for the box round the mesh.
    """
    triangles = _triangles(mesh)
    vertices = triangles.reshape(-1, 3)
    if inertia == "convex":
        triangles = _triangles(solids.hull(vertices))
    centre, covariance = _moments(triangles, inertia)
    variances, axes = np.linalg.eigh(covariance)
    axes[:, 0] *= np.linalg.det(axes)
    x, y, z = half = np.sqrt(3 * variances.clip(0))
    sizes = {
        "sphere": (half.mean(), 0, 0),
        "capsule": ((x + y) / 2, max(z - (x + y) / 4, 0), 0),
        "cylinder": ((x + y) / 2, z, 0),
    }
    if fits_bounds:
        local = (vertices - centre) @ axes
        centre = centre + axes @ (local.min(axis=0) + local.max(axis=0)) / 2
        x, y, z = half = np.ptp(local, axis=0) / 2
        radius = max(x, y)
        sizes = {
            "sphere": (half.max(), 0, 0),
            "capsule": (radius, max(z - radius, 0), 0),
            "cylinder": (radius, z, 0),
        }
    return np.array(sizes.get(kind, half)), affine(centre, axes)


def _triangles(solid: Solid) -> Floats:
    return np.vstack([surface.vertices[surface.faces] for surface in solid.surfaces])


def _moments(triangles: Floats, inertia: str) -> tuple[Floats, Floats]:
    """Return the centre and the covariance of a mesh's mass, by the rule that its `inertia` names."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    middles = triangles.mean(axis=1)

    def masses(apex: Floats) -> Floats:
        """Return each triangle's share of the mass: by its area, or by its tetrahedron with the apex."""
        weights = areas if inertia == "shell" else ((middles - apex) * normals).sum(axis=1)
        weights = weights if inertia == "exact" else np.abs(weights)
        if not weights.sum():
            raise DescriptionError("a primitive cannot be fitted to a mesh that has no volume")
        return weights / weights.sum()

    centre = areas @ middles / (areas.sum() or 1)
    if inertia != "shell":
        centre = masses(centre) @ (0.75 * middles + 0.25 * centre)
    corners = triangles - centre
    corners = np.concatenate([corners, corners.sum(axis=1, keepdims=True)], axis=1)
    products = np.einsum("n,nki,nkj->ij", masses(centre), corners, corners)
    return centre, products / (12 if inertia == "shell" else 20)
