"""Makes the nodes that Godot's importer makes of a model file, by its .import file and its nodes' names."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from gabarites.formats.descriptions import values
from gabarites.formats.descriptions.assembly import Assembly
from gabarites.formats.descriptions.godot.shapes import Properties, primitive, size, vector
from gabarites.formats.descriptions.godot.syntax import Call, Node, parse_import_settings
from gabarites.formats.gltf.reader import read_gltf_nodes
from gabarites.formats.solids import Solid, transformed
from gabarites.formats.surfaces import Surface
from gabarites.geometry.arrays import affine
from gabarites.kernels.types import Floats

# The endings of a name by which the importer changes a node, or drops it. After a $ they may stand anywhere.
_HINT = re.compile(
    r"(?i)(?:(\$)|[-_])((?:conv)?col(?:only)?|noimp|occ(?:only)?|navmesh|rigid|vehicle|wheel)(?(1)|(?=[._\d\s]*$))"
)
_NOT_IN_A_NAME = re.compile(r'[.:@/"%]')
_WRAPPERS = {"vehicle": "VehicleBody3D", "wheel": "VehicleWheel3D"}
# The choices of `physics/body_type` and `physics/shape_type`, by their numbers.
_BODIES = {0: "StaticBody3D", 1: "RigidBody3D", 2: "Area3D"}
_SIMPLE_CONVEX = 1
_PRIMITIVES = {3: "BoxShape3D", 4: "SphereShape3D", 5: "CylinderShape3D", 6: "CapsuleShape3D"}


class Importer:
    """Imports the model files of one description."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._resources = assembly.resources

    def mesh(self, file: Path) -> Solid:
        """Return a file as one mesh. An OBJ's settings may scale and move it."""
        settings = self._settings(file)
        scale = vector(settings, "scale_mesh", 1, 1, 1)
        matrix = affine(vector(settings, "offset_mesh", 0, 0, 0), np.diag(scale))
        return transformed(self._resources.mesh(str(file), file.parent, obeys_up_axis=True), matrix)

    def scene(self, file: Path) -> Node:
        """Return a file as a fresh tree of nodes."""
        settings = self._settings(file)
        root = self._gltf_tree(file) if file.suffix.lower() in (".glb", ".gltf") else self._flat_tree(file)
        root.type = str(settings.get("nodes/root_type") or root.type)
        scale = size(settings, "nodes/root_scale", 1)
        if not settings.get("nodes/apply_root_scale", True):
            root.properties["transform"] = values.scaling(scale)
            scale = 1
        if scale != 1:
            _scale_below(root, scale)
        if settings.get("nodes/use_name_suffixes", True):
            _apply_hints(root, settings.get("nodes/use_node_type_suffixes", True))
        _apply_node_settings(root, "PATH:", settings.get("_subresources", {}).get("nodes", {}), scale)
        return root

    def _settings(self, file: Path) -> Properties:
        beside = file.with_name(f"{file.name}.import")
        return self._resources.included(beside, parse_import_settings, 0) if beside.is_file() else {}

    def _gltf_tree(self, file: Path) -> Node:
        """Return a glTF's nodes as they are in its file."""
        root = Node(file.stem, "Node3D", is_imported=True)
        nodes, log = self._resources.model(file, read_gltf_nodes)
        for part in log.unread:
            self._assembly.leave_out(*part)
        made: dict[int | None, tuple[Node, Any]] = {None: (root, np.eye(4))}
        for each in nodes:
            self._assembly.count()
            parent, parent_matrix = made.get(each.parent, made[None])
            to_local: Any = np.linalg.pinv(each.matrix)
            node = _mesh_node(each.name, transformed(Solid(each.surfaces), to_local))
            node.properties["transform"] = np.linalg.pinv(parent_matrix) @ each.matrix
            node.properties["mesh_name"] = each.mesh_name
            if each.collider is not None:
                node.add(_body("StaticBody3D", node, transformed(each.collider, to_local)))
            parent.add(node)
            made[each.number] = node, each.matrix
        return root

    def _flat_tree(self, file: Path) -> Node:
        """Return a model that is not a glTF as a node for each of its parts."""
        root = Node("model", "Node3D", is_imported=True)
        parts: dict[str, list[Surface]] = {}
        for surface in self.mesh(file).surfaces:
            parts.setdefault(surface.part, []).append(surface)
        self._assembly.count(len(parts))
        for name, surfaces in parts.items():
            node = _mesh_node(name, Solid(surfaces))
            node.has_known_pivot = False
            root.add(node)
        return root


def _mesh_node(name: str, solid: Solid) -> Node:
    if not solid.surfaces:
        return Node(name, "Node3D", is_imported=True)
    return Node(name, "MeshInstance3D", {"mesh": solid, "transform": np.eye(4)}, is_imported=True)


def _shape(source: Node, solid: Solid | None, matrix: Floats | None = None) -> Node:
    """Return a collision shape that is made for a node."""
    properties = {"shape": solid, "transform": np.eye(4) if matrix is None else matrix}
    return Node("CollisionShape3D", "CollisionShape3D", properties, is_imported=True, label=source.name)


def _body(kind: str, source: Node, solid: Solid | None, matrix: Floats | None = None) -> Node:
    """Return a body with one collision shape."""
    body = Node(kind, kind, is_imported=True)
    body.add(_shape(source, solid, matrix))
    return body


def _wrap(node: Node, kind: str) -> None:
    """Turn a node into one of another type, with its mesh as a child of the same name."""
    node.type = kind
    if "mesh" in node.properties:
        node.add(_mesh_node(node.name, node.properties.pop("mesh")))


def _hint_of(name: str) -> str:
    match = _HINT.search(name)
    return match[2].lower() if match else ""


def _apply_hints(parent: Node, changes_types: bool) -> None:
    """Change the nodes below one as the endings of their names ask."""
    children = list(parent.children.values())
    parent.children.clear()
    for node in children:
        hint = _hint_of(node.name)
        if hint == "noimp" or (changes_types and hint == "occonly" and "mesh" in node.properties):
            continue
        _apply_hints(node, changes_types)
        if changes_types:
            _change_type(node, hint)
        parent.add(node)


def _change_type(node: Node, hint: str) -> None:
    """Give a node the body, the shape or the type that its hint asks for, or else its mesh's."""
    mesh = node.properties.get("mesh")
    if hint in _WRAPPERS:
        node.name = _HINT.sub("", node.name)
        _wrap(node, _WRAPPERS[hint])
        return
    if mesh is None:
        return
    node.name = _HINT.sub("", node.name)
    mesh_hint = _hint_of(node.properties.get("mesh_name", ""))
    if not hint and mesh_hint in ("col", "convcol"):
        hint = mesh_hint
    solid = mesh._replace(is_convex=hint.startswith("conv") or hint == "rigid")
    match hint:
        case "col" | "convcol":
            node.add(_body("StaticBody3D", node, solid))
        case "colonly" | "convcolonly":
            node.type = "StaticBody3D"
            node.add(_shape(node, solid))
        case "rigid":
            _wrap(node, "RigidBody3D")
            node.add(_shape(node, solid))
        case "navmesh":
            node.type = "NavigationRegion3D"


def _apply_node_settings(parent: Node, path: str, settings: Properties, scale: float) -> None:
    """Apply what the Advanced Import Settings say of each node below one, whose own path is given."""
    for key, node in list(parent.children.items()):
        own_path = path + _NOT_IN_A_NAME.sub("_", node.name)
        own = settings.get(own_path, {})
        if own.get("import/skip_import"):
            del parent.children[key]
            continue
        _apply_node_settings(node, f"{own_path}/", settings, scale)
        if node.type != "MeshInstance3D":
            continue
        for name in ("layers", "cast_shadow", "visibility_range_begin"):
            if f"mesh_instance/{name}" in own:
                node.properties[name] = own[f"mesh_instance/{name}"]
        if own.get("generate/physics"):
            _generate_physics(node, own, scale)


def _generate_physics(node: Node, settings: Properties, scale: float) -> None:
    """Give a mesh the body and the shape that its settings ask for."""
    kind = settings.get("physics/shape_type")
    solid = node.properties["mesh"]._replace(is_convex=kind == _SIMPLE_CONVEX)
    matrix = np.eye(4)
    if kind in _PRIMITIVES:
        sizes = {
            "size": Call("Vector3", (scale * vector(settings, "primitive/size", 2, 2, 2)).tolist()),
            "radius": scale * size(settings, "primitive/radius", 1),
            "height": scale * size(settings, "primitive/height", 1),
        }
        solid = primitive(_PRIMITIVES[kind], sizes)
        x, y, z = np.radians(vector(settings, "primitive/rotation", 0, 0, 0))
        position = scale * vector(settings, "primitive/position", 0, 0, 0)
        matrix = affine(position, values.euler_rotation("yxz", (y, x, z)))
    body = _BODIES[settings.get("physics/body_type", 0)]
    if body == "StaticBody3D":
        node.add(_body(body, node, solid, matrix))
    elif body == "RigidBody3D":
        _wrap(node, body)
        node.properties["transform"][:3, 3] *= scale  # Godot scales this body's position a second time
        node.add(_shape(node, solid, matrix))
    else:
        node.type = body


def _scale_below(root: Node, scale: float) -> None:
    """Apply an import's root scale as Godot does: to the meshes and to the positions of the nodes."""
    matrix = values.scaling(scale)
    waiting = list(root.children.values())
    while waiting:
        node = waiting.pop()
        waiting += node.children.values()
        for key, value in node.properties.items():
            if isinstance(value, Solid):
                node.properties[key] = transformed(value, matrix)
            elif key == "transform":
                node.properties[key] = affine(scale * value[:3, 3], value[:3, :3])
