"""Adds to an assembly what a Godot scene draws and collides with, once the game runs."""

import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gabarites.formats.descriptions import values
from gabarites.formats.descriptions.assembly import Assembly, painted
from gabarites.formats.descriptions.godot.shapes import Properties, array_surface, primitive, size, vector
from gabarites.formats.descriptions.godot.syntax import MISSING, Call, Node, Resource
from gabarites.formats.descriptions.godot.tree import Scenes
from gabarites.formats.descriptions.values import NO_IMAGE, Unreadable
from gabarites.formats.folders import MESH_SUFFIXES
from gabarites.formats.material import Material
from gabarites.formats.solids import Solid
from gabarites.geometry.arrays import affine
from gabarites.kernels.types import Floats

# Godot's defaults, which a scene leaves out.
_GRAVITY = 9.8
_SUSPENSION_STIFFNESS = 5.88  # for each kilogram of the vehicle
_WHEEL_REST_LENGTH = 0.15
_VEHICLE_MASS = 40.0

_SHADOWS_ONLY = 3  # of GeometryInstance3D.cast_shadow
_DISABLED = 4  # of Node.process_mode
_MATERIALS = ("StandardMaterial3D", "ORMMaterial3D")
_SHAPES = ("CollisionShape3D", "CollisionPolygon3D")
_SIMULATED = ("RigidBody3D", "VehicleBody3D")
_JOINTS = ("HingeJoint3D", "SliderJoint3D")
_NO_SOLIDS = ("WorldBoundaryShape3D", "SeparationRayShape3D", "TextMesh", "PointMesh", "ImmediateMesh")
_CAMERAS = ("Camera3D", "XRCamera3D")
_SCALED = 1e-3  # how far from a pure rotation a basis may be, since files round it
# A missing scene could hold anything, but one with such a name holds nothing solid.
_NOT_SOLID = re.compile(r"(?<![A-Za-z])(?i:g?ui|hud|menu|audio|sounds?)(?![a-z])")


class _Placed(NamedTuple):
    """A node in the running scene, with what it inherits and passes on."""

    node: Node
    parent: "_Placed | None"
    matrix: Floats  # to the world
    is_visible: bool = True
    is_on_camera: bool = False  # so it is a lens effect or a display, and no part of the vehicle
    is_processed: bool = True
    csg_root: Node | None = None  # the CSG node whose mesh it is a part of


def add_godot_scene(assembly: Assembly, path: Path) -> None:
    """Add a scene's visible meshes and the shapes that its bodies collide by."""
    scenes = Scenes(assembly)
    root = _placed(assembly, scenes.tree_of(path), _Placed(Node("", MISSING), None, np.eye(4)))
    reader = _Reader(assembly, scenes, _add_joints(assembly, root))
    waiting = [root]
    while waiting:
        placed = waiting.pop()
        if reader.add(placed):
            waiting += _children_of(assembly, placed)


def _add_joints(assembly: Assembly, root: _Placed) -> dict[Node, int]:
    """Add the hinges and sliders as a tree from the first body, and return the link of each that they reach.

    Any joint that would close a loop is left out.
    """
    bodies = []
    neighbours = defaultdict[Node | None, list[tuple[Node | None, _Placed, int]]](list)
    waiting = [root]
    while waiting:
        placed = waiting.pop()
        if placed.node.type in _JOINTS:
            first, second = (
                _node_at(placed, placed.node.properties.get(end)) for end in ("node_a", "node_b")
            )
            neighbours[first].append((second, placed, 1))
            neighbours[second].append((first, placed, -1))
        elif placed.node.is_body:
            bodies.append(placed.node)
        waiting += _children_of(assembly, placed)
    links: dict[Node, int] = {}
    for start in (body for body in bodies if body in neighbours and body not in links):
        assembly.name_root(start.name, 0)
        links[start] = 0
        reached = [start]
        for body in reached:
            for other, joint, way in neighbours[body]:
                if other is not None and other not in links:
                    links[other] = links[body]
                    with assembly.reading_joint(joint.node.name):
                        links[other] = _add_joint(assembly, joint, other.name, links[body], way)
                    reached.append(other)
    return links


def _add_joint(assembly: Assembly, joint: _Placed, link: str, parent: int, way: int) -> int:
    """Add a joint, and return the number of the link that it moves. A `way` of -1 reverses it."""
    properties = joint.node.properties
    if joint.node.type == "SliderJoint3D":
        kind, axis = "slide", way * np.array([1.0, 0, 0])
        (low,) = vector(properties, "linear_limit/lower_distance", -1)
        (high,) = vector(properties, "linear_limit/upper_distance", 1)
    else:  # its angle runs clockwise about Z
        kind, axis = "hinge", way * np.array([0, 0, 1.0])
        (low,) = -vector(properties, "angular_limit/upper", math.pi / 2)
        (high,) = -vector(properties, "angular_limit/lower", -math.pi / 2)
    is_limited = low <= high and (kind == "slide" or properties.get("angular_limit/enable"))
    limits = (low, high) if is_limited else (-math.inf, math.inf)
    return assembly.add_joint(joint.node.name, link, parent, kind, joint.matrix, axis, limits)


def _node_at(start: _Placed, path: Any) -> Node | None:
    """Return the node at a NodePath from another, or None if there is none."""
    names = str(path.arguments[0]).split("/") if isinstance(path, Call) and path.arguments else [""]
    place = start
    for name in names:
        if name == ".." and place.parent:
            place = place.parent
        elif name in place.node.children:
            place = _Placed(place.node.children[name], place, place.matrix)
        elif name != ".":
            return None
    return place.node


def _children_of(assembly: Assembly, placed: _Placed) -> list[_Placed]:
    """Place a node's children, with the last one first."""
    return [_placed(assembly, child, placed) for child in reversed(placed.node.children.values())]


def _placed(assembly: Assembly, node: Node, parent: _Placed) -> _Placed:
    """Place a node under its parent."""
    properties = node.properties
    is_on_camera = parent.is_on_camera or node.type in _CAMERAS
    mode = properties.get("process_mode")
    is_processed = mode != _DISABLED if mode else parent.is_processed
    if not node.is_3d:  # it passes on neither a pose nor visibility
        return _Placed(node, parent, np.eye(4), True, is_on_camera, is_processed)
    with assembly.reading(f"the node {node.name!r}"):
        matrix = _local_matrix(properties)
        if node.type == "VehicleWheel3D" and parent.node.type == "VehicleBody3D":
            matrix = _unscaled(matrix) @ affine((0, -_suspension_length(node, parent), 0))
    if not properties.get("top_level"):
        matrix = parent.matrix @ matrix
    if node.type in _SIMULATED and is_processed and not properties.get("freeze"):
        scaled, matrix = matrix, _unscaled(matrix)
        if np.abs(scaled - matrix).max() > _SCALED:
            assembly.resources.warn(f"{node.name} is scaled, which Godot undoes once it simulates the body")
    is_visible = parent.is_visible and bool(properties.get("visible", True))
    csg_root = (parent.csg_root or node) if node.type.startswith("CSG") else None
    return _Placed(node, parent, matrix, is_visible, is_on_camera, is_processed, csg_root)


def _unscaled(matrix: Floats) -> Floats:
    """Return a transform with its axes made orthonormal, from X to Z."""
    axes, stretch = np.linalg.qr(matrix[:3, :3])
    return affine(matrix[:3, 3], axes * np.where(np.diag(stretch) < 0, -1, 1))


def _is_drawn(placed: _Placed) -> bool:
    """Return whether a node's mesh is seen from close by, as a part of the model."""
    properties = (placed.csg_root or placed.node).properties
    return (
        placed.is_visible
        and not placed.is_on_camera
        and properties.get("cast_shadow") != _SHADOWS_ONLY
        and properties.get("layers") != 0
        and not properties.get("visibility_range_begin")  # or it is a coarser level of detail
    )


def _why_ignored(shape: Node, body: _Placed) -> str | None:
    """Return why a shape node under this parent collides with nothing, or None if it does collide."""
    properties = body.node.properties
    if not body.node.is_body:
        return f"its parent {body.node.name!r} is a {body.node.type}, and only a body's own children collide"
    if shape.properties.get("disabled"):
        return "it is disabled"
    if not shape.properties.get("shape" if shape.type == "CollisionShape3D" else "polygon"):
        return "it has been given no shape"
    if properties.get("collision_layer") == 0 and properties.get("collision_mask") == 0:
        return f"its body {body.node.name!r} has no collision layer and no mask"
    if not body.is_processed and not properties.get("disable_mode"):
        return f"the process mode of its body {body.node.name!r} is Disabled"
    return None


def _local_matrix(properties: Properties) -> Floats:
    """Return a node's transform to its parent. The editor writes it whole, and people type its parts."""
    matrix = properties.get("transform")
    if not isinstance(matrix, np.ndarray):
        given = vector(properties, "transform", *np.eye(4, 3).flat)
        matrix = affine(given[9:], given[:9].reshape(3, 3))
    # A node in 2D has properties of the same names.
    properties = {
        name: value for name, value in properties.items() if getattr(value, "name", "") == "Vector3"
    }
    turn = matrix[:3, :3]
    if "rotation" in properties or "rotation_degrees" in properties:
        x, y, z = vector(properties, "rotation", *np.radians(vector(properties, "rotation_degrees", 0, 0, 0)))
        turn = values.euler_rotation("yxz", (y, x, z))
    return affine(vector(properties, "position", *matrix[:3, 3]), turn * vector(properties, "scale", 1, 1, 1))


def _suspension_length(wheel: Node, vehicle: _Placed) -> float:
    """Return how far a wheel's hub hangs below its node while the vehicle stands on level ground."""
    beside = list(vehicle.parent.node.children.values()) if vehicle.parent else []
    is_jointed = any(node.type in _JOINTS for node in beside)  # then the bodies bear each other's weight
    kilograms = 0.0
    stiffness = 0.0
    for body in (node for node in beside if node.type in _SIMULATED) if is_jointed else [vehicle.node]:
        mass = size(body.properties, "mass", _VEHICLE_MASS if body.type == "VehicleBody3D" else 1)
        springs = (child.properties for child in body.children.values() if child.type == "VehicleWheel3D")
        stiffness += mass * sum(size(each, "suspension_stiffness", _SUSPENSION_STIFFNESS) for each in springs)
        kilograms += mass
    if not stiffness:
        return 0
    sag = _GRAVITY * kilograms / stiffness
    return max(size(wheel.properties, "wheel_rest_length", _WHEEL_REST_LENGTH) - sag, 0)


def _primitive(kind: str, properties: Properties) -> Solid:
    solid = primitive(kind, properties)
    if solid is None:
        raise Unreadable(f"a {kind} is empty, or not a shape that is read")
    return solid


class _Reader:
    """Makes solids and materials of a scene's resources, each once."""

    def __init__(self, assembly: Assembly, scenes: Scenes, links: dict[Node, int]) -> None:
        self._assembly = assembly
        self._links = links
        self._resources = assembly.resources
        self._scenes = scenes
        self._solids: dict[Resource, Solid] = {}
        self._materials: dict[Resource, Material | None] = {}

    def add(self, placed: _Placed) -> bool:
        """Add what a node draws and collides by. Return whether its children belong to the model."""
        node = placed.node
        properties = node.properties
        if node.unread:
            matters = not placed.is_on_camera and not _NOT_SOLID.search(node.name)
            self._assembly.leave_out(node.unread, is_drawn=matters, collides=matters)
        elif node.type in _SHAPES:
            self._add_shape(placed)
        elif placed.csg_root:
            return self._add_csg(placed, placed.csg_root)
        elif node.type == "GridMap" or (node.type == "MultiMeshInstance3D" and _is_drawn(placed)):
            self._assembly.leave_out(
                f"the {node.type} {node.name!r} is not read", collides=node.type == "GridMap"
            )
        elif node.type == "MeshInstance3D" and properties.get("mesh") and _is_drawn(placed):
            with self._assembly.reading(f"the node {node.name!r}", collides=False):
                self._draw(placed, self._solid(properties["mesh"]))
        return not properties.get("own_world_3d")

    def _link(self, placed: _Placed | None) -> int:
        """Return the number of the link that a node moves with: that of the nearest jointed body above it."""
        while placed and placed.node not in self._links:
            placed = placed.parent
        return self._links[placed.node] if placed else 0

    def _add_shape(self, placed: _Placed) -> None:
        """Add a CollisionShape3D or a CollisionPolygon3D, or log why Godot ignores it."""
        node = placed.node
        body = placed.parent
        assert body
        if body.node.type == "Area3D":  # which senses, and stops nothing
            return
        if reason := _why_ignored(node, body):
            self._assembly.ignore_shape(node.label or node.name, reason)
            return
        with self._assembly.reading(f"the node {node.name!r}", is_drawn=False):
            is_polygon = node.type == "CollisionPolygon3D"
            solid = (
                _primitive(node.type, node.properties)
                if is_polygon
                else self._solid(node.properties["shape"])
            )
            # A body takes the shape's local transform, even if that is top_level.
            matrix = body.matrix @ _local_matrix(node.properties)
            self._assembly.add_collider(
                body.node.name, node.label or node.name, solid, matrix, self._link(body)
            )

    def _add_csg(self, placed: _Placed, root: Node) -> bool:
        """Add a CSG node, whose root decides whether it collides. Return whether its children count."""
        node = placed.node
        properties = node.properties
        assert placed.parent
        collides = bool(root.properties.get("use_collision"))
        if properties.get("use_collision") and not collides:
            self._assembly.ignore_shape(node.name, f"its CSG root {root.name!r} does not use collision")
        if node is not root and not properties.get("visible", True):
            return False
        if node is not root and properties.get("operation"):
            cause = f"only CSG unions are read, and {node.name!r} is none"
            self._assembly.leave_out(cause, _is_drawn(placed), collides)
            return False
        if node.type == "CSGCombiner3D" or (node.type == "CSGMesh3D" and not properties.get("mesh")):
            return True
        with self._assembly.reading(f"the node {node.name!r}", _is_drawn(placed), collides):
            is_mesh = node.type == "CSGMesh3D"
            solid = self._solid(properties["mesh"]) if is_mesh else _primitive(node.type, properties)
            if _is_drawn(placed):
                self._draw(placed, solid)
            if collides:
                self._assembly.add_collider(
                    placed.parent.node.name, node.name, solid, placed.matrix, self._link(placed)
                )
        return True

    def _draw(self, placed: _Placed, solid: Solid) -> None:
        """Draw a node's solid, in the materials that the node gives it."""
        assert placed.parent
        node = placed.node
        parent = placed.parent.node
        properties = node.properties
        surfaces = []
        for slot, surface in enumerate(solid.surfaces):
            names = "material_override", f"surface_material_override/{slot}", "material"
            material = next(filter(None, (self._material(properties.get(name)) for name in names)), None)
            surfaces.append(surface._replace(material=material or surface.material))
        # A node that still has the name of its class is better known by its parent's.
        name = parent.name if node.name.startswith(node.type) and parent.name else node.name
        self._assembly.add_visual(name, Solid(surfaces), placed.matrix, self._link(placed))

    def _solid(self, value: Resource | Solid) -> Solid:
        """Return the solid of a mesh or shape property."""
        if isinstance(value, Solid):
            return value
        if value not in self._solids:
            self._solids[value] = self._read_solid(value)
        return self._solids[value]

    def _read_solid(self, reference: Resource) -> Solid:
        """Read a mesh file, a primitive or an ArrayMesh as a solid."""
        if reference.uri and self._scenes.file_of(reference).suffix.lower() in MESH_SUFFIXES:
            return self._scenes.mesh(reference)
        resource = self._scenes.loaded(reference)
        if resource.type in _NO_SOLIDS:
            self._resources.warn(f"a {resource.type} is no solid, so it is left out")
            return Solid([])
        if resource.type != "ArrayMesh":
            solid = _primitive(resource.type, resource.properties)
            return painted(solid, self._material(resource.properties.get("material")))
        surfaces = []
        for entry in resource.properties.get("_surfaces", []):
            surface = array_surface(entry)
            surfaces.append(
                surface._replace(material=self._material(entry.get("material")) or surface.material)
            )
        return Solid(surfaces)

    def _material(self, value: Any) -> Material | None:
        """Return the material of a property, or None if it is empty, missing or a shader."""
        if not isinstance(value, Resource):
            return None
        if value not in self._materials:
            self._materials[value] = None
            with self._assembly.reading(is_drawn=False, collides=False):
                resource = self._scenes.loaded(value)
                if resource.type in _MATERIALS:
                    self._materials[value] = self._standard(resource)
        return self._materials[value]

    def _standard(self, resource: Resource) -> Material:
        """Convert a StandardMaterial3D or an ORMMaterial3D."""
        properties = resource.properties
        rgba = vector(properties, "albedo_color", 1, 1, 1, 1)
        texture = properties.get("albedo_texture")
        image = NO_IMAGE
        if isinstance(texture, Resource) and texture.uri:
            with self._assembly.reading(is_drawn=False, collides=False):
                image = self._resources.image(str(self._scenes.file_of(texture)), texture.folder)
        name = str(properties.get("resource_name", "material"))
        return values.paint(name, rgba if properties.get("transparency") else rgba[:3], image)
