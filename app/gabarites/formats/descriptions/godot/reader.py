"""Adds the meshes and collision shapes of a Godot scene to an assembly."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gabarites.formats.descriptions import values
from gabarites.formats.descriptions.assembly import Assembly, painted
from gabarites.formats.descriptions.godot.shapes import Properties, array_surface, primitive, size, vector
from gabarites.formats.descriptions.godot.tree import Node, Resource, Scenes
from gabarites.formats.descriptions.values import NO_IMAGE
from gabarites.formats.folders import MESH_SUFFIXES
from gabarites.formats.material import Material
from gabarites.formats.meshing.solids import Solid
from gabarites.kernels.types import Floats

# Godot's defaults, which a scene leaves out.
_GRAVITY = 9.8
_SUSPENSION_STIFFNESS = 5.88  # for each kilogram of the vehicle
_WHEEL_REST_LENGTH = 0.15

_SHADOWS_ONLY = 3  # of GeometryInstance3D.cast_shadow
_MATERIALS = ("StandardMaterial3D", "ORMMaterial3D")


class _Parent(NamedTuple):
    """A node, with the transform to the world and the visibility that its children inherit."""

    node: Node
    matrix: Floats
    is_visible: bool


def add_godot_scene(assembly: Assembly, path: Path) -> None:
    """Add a scene's visible meshes and its enabled collision shapes, but for those of an Area3D."""
    scenes = Scenes(assembly)
    reader = _Reader(assembly, scenes)
    waiting = [(scenes.tree_of(path), _Parent(Node("", "Node"), np.eye(4), True))]
    while waiting:
        node, parent = waiting.pop()
        matrix = _local_matrix(node.properties)
        if node.type == "VehicleWheel3D":
            matrix = matrix @ values.pose((0, -_suspension_length(node, parent.node), 0))
        if node.type != "Node" and not node.properties.get("top_level"):  # a plain Node passes on no pose
            matrix = parent.matrix @ matrix
        is_visible = parent.is_visible and bool(node.properties.get("visible", True))
        if is_visible:
            reader.add_visual(node, parent.node, matrix)
        if parent.node.type != "Area3D" and not node.properties.get("disabled"):
            reader.add_collider(node, parent.node, matrix)
        waiting += [(child, _Parent(node, matrix, is_visible)) for child in reversed(node.children.values())]


def _local_matrix(properties: Properties) -> Floats:
    """Return a node's transform to its parent. The editor writes it whole, and people type its parts."""
    matrix = properties.get("transform")
    if not isinstance(matrix, np.ndarray):
        given = vector(properties, "transform", *np.eye(4, 3).flat)
        matrix = values.pose(given[9:], given[:9].reshape(3, 3))
    # A node in 2D has properties of the same names.
    properties = {
        name: value for name, value in properties.items() if getattr(value, "name", "") == "Vector3"
    }
    turn = matrix[:3, :3]
    if "rotation" in properties or "rotation_degrees" in properties:
        x, y, z = vector(properties, "rotation", *np.radians(vector(properties, "rotation_degrees", 0, 0, 0)))
        turn = values.euler_turn("yxz", (y, x, z))
    return values.pose(
        vector(properties, "position", *matrix[:3, 3]), turn * vector(properties, "scale", 1, 1, 1)
    )


def _suspension_length(wheel: Node, vehicle: Node) -> float:
    """Return how far a wheel's hub hangs below its node while the vehicle stands on level ground."""
    count = sum(child.type == "VehicleWheel3D" for child in vehicle.children.values())
    stiffness = count * size(wheel.properties, "suspension_stiffness", _SUSPENSION_STIFFNESS)
    if not stiffness:
        return 0
    return max(size(wheel.properties, "wheel_rest_length", _WHEEL_REST_LENGTH) - _GRAVITY / stiffness, 0)


class _Reader:
    """Makes solids and materials of a scene's resources, each once."""

    def __init__(self, assembly: Assembly, scenes: Scenes) -> None:
        self._assembly = assembly
        self._resources = assembly.resources
        self._scenes = scenes
        self._solids: dict[Resource, Solid | None] = {}
        self._materials: dict[Resource, Material | None] = {}

    def add_visual(self, node: Node, parent: Node, matrix: Floats) -> None:
        """Draw a node's mesh, if it has one."""
        properties = node.properties
        solid = self._solid(properties.get("mesh")) if node.type == "MeshInstance3D" else self._csg(node)
        if solid is None or properties.get("cast_shadow") == _SHADOWS_ONLY:
            return
        surfaces = []
        for slot, surface in enumerate(solid.surfaces):
            names = "material_override", f"surface_material_override/{slot}", "material"
            material = next(filter(None, (self._material(properties.get(name)) for name in names)), None)
            surfaces.append(surface._replace(material=material or surface.material))
        # A node that still has the name of its class is better known by its parent's.
        name = parent.name if node.name.startswith(node.type) and parent.name else node.name
        self._assembly.add_visual(name, Solid(surfaces), matrix)

    def add_collider(self, node: Node, parent: Node, matrix: Floats) -> None:
        """Add a node's collision shape, if it has one."""
        if node.type == "CollisionShape3D" or node.is_imported:
            solid = self._solid(node.properties.get("shape"))
        elif node.type == "CollisionPolygon3D":
            solid = primitive(node.type, node.properties)
        else:
            has_collision = node.properties.get("use_collision") or parent.properties.get("use_collision")
            solid = self._csg(node) if has_collision else None
        if solid is not None:
            self._assembly.add_collider(parent.name, node.name, solid, matrix)

    def _csg(self, node: Node) -> Solid | None:
        """Return the solid that a CSG node adds to its parent's, or None if it is no such node."""
        if not node.type.startswith("CSG") or node.type == "CSGCombiner3D":
            return None
        if node.properties.get("operation"):
            self._resources.warn(f"{node.name} is not cut out of its parent: only CSG unions are read")
            return None
        return self._solid(node.properties.get("mesh")) or self._primitive(node.type, node.properties)

    def _solid(self, value: Any) -> Solid | None:
        """Return the solid of a mesh or shape property, or None if it is empty or cannot be read."""
        if not isinstance(value, Resource):
            return value if isinstance(value, Solid) else None
        if value not in self._solids:
            self._solids[value] = self._read_solid(value)
        return self._solids[value]

    def _read_solid(self, reference: Resource) -> Solid | None:
        """Read a mesh file, a primitive or an ArrayMesh as a solid."""
        if reference.uri and reference.uri.lower().endswith(MESH_SUFFIXES):
            return self._resources.mesh(reference.uri, reference.folder, obeys_up_axis=True)
        resource = self._scenes.loaded(reference)
        if resource is None:
            return None
        if resource.type != "ArrayMesh":
            solid = self._primitive(resource.type, resource.properties)
            return solid and painted(solid, self._material(resource.properties.get("material")))
        surfaces = []
        for entry in resource.properties.get("_surfaces", []):
            surface = array_surface(entry)
            surfaces.append(
                surface._replace(material=self._material(entry.get("material")) or surface.material)
            )
        return Solid(surfaces)

    def _primitive(self, kind: str, properties: Properties) -> Solid | None:
        solid = primitive(kind, properties)
        if solid is None:
            self._resources.warn(f"a {kind} is empty, or not a shape that is read, so it is left out")
        return solid

    def _material(self, value: Any) -> Material | None:
        """Return the material of a property, or None if it is empty, missing or a shader."""
        if not isinstance(value, Resource):
            return None
        if value not in self._materials:
            resource = self._scenes.loaded(value)
            self._materials[value] = (
                self._standard(resource) if resource and resource.type in _MATERIALS else None
            )
        return self._materials[value]

    def _standard(self, resource: Resource) -> Material:
        """Convert a StandardMaterial3D or an ORMMaterial3D."""
        properties = resource.properties
        rgba = vector(properties, "albedo_color", 1, 1, 1, 1)
        texture = properties.get("albedo_texture")
        image = NO_IMAGE
        if isinstance(texture, Resource) and texture.uri:
            image = self._resources.image(texture.uri, texture.folder)
        name = str(properties.get("resource_name", "material"))
        return values.paint(name, rgba if properties.get("transparency") else rgba[:3], image)
