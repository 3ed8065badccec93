"""Builds a scene's tree of nodes, with its instanced scenes put in and its overrides applied."""

import re
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gabarites.formats.descriptions import values
from gabarites.formats.descriptions.assembly import Assembly
from gabarites.formats.descriptions.godot.syntax import Call, Section, parse_sections
from gabarites.formats.descriptions.values import DescriptionError
from gabarites.formats.gltf.reader import GltfNode, read_gltf_nodes
from gabarites.formats.mesh import ReadingLog
from gabarites.formats.meshing.solids import Solid, transformed
from gabarites.formats.meshing.surfaces import Surface, refusing_damage

# The endings of a node's name by which Godot's importer gives it a collision shape, or drops it.
_IMPORT_HINT = re.compile(r"(?i)[-_$]((?:conv)?col(?:only)?|noimp|rigid|vehicle|wheel)(?=[._\d]*$)")
_ROOT_SCALE = re.compile(rb"(?m)^nodes/root_scale=([\d.e+-]+)")


@dataclass(eq=False)
class Resource:
    """A resource that a scene holds, or one in the file `uri`. `folder` is that of the file that gives it."""

    type: str
    folder: Path
    properties: dict[str, Any] = field(default_factory=dict)
    uri: str | None = None


@dataclass(eq=False)
class Node:
    """A node. If it was imported from a model, `transform` is a matrix, and `mesh` and `shape` are solids."""

    name: str
    type: str
    properties: dict[str, Any] = field(default_factory=dict)
    children: dict[str, "Node"] = field(default_factory=dict)
    is_imported: bool = False
    has_known_pivot: bool = True

    def add(self, child: "Node") -> None:
        """Add a child, even if another has its name."""
        key = child.name if child.name not in self.children else f"{child.name}@{len(self.children)}"
        self.children[key] = child


class Scenes:
    """Reads the scenes and text resources of one description."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._resources = assembly.resources
        self._resolved: dict[Path, list[Section]] = {}

    def tree_of(self, path: Path, depth: int = 0) -> Node:
        """Return a fresh tree of the scene in a .tscn file."""
        root = None
        with values.blaming(path):
            for section in self._sections(path, depth):
                if section.heading == "node":
                    root = self._apply(section, root, depth)
            if root is None:
                raise DescriptionError("it has no nodes")
        return root

    def loaded(self, resource: Resource) -> Resource | None:
        """Return a resource with its properties, from its .tres file if need be, or warn and return None."""
        if resource.uri is None:
            return resource
        if not resource.uri.lower().endswith(".tres"):
            self._resources.warn(f"{resource.uri} is left out, as it is binary; save it as .tres")
            return None
        file = self._resources.needed(resource.uri, resource.folder)
        if file is None:
            return None
        heading, *sections = self._sections(file, 0)
        properties = next((each.properties for each in sections if each.heading == "resource"), {})
        return Resource(heading.fields.get("type", resource.type), file.parent, properties)

    def _sections(self, path: Path, depth: int) -> list[Section]:
        """Return a file's sections, with resources in place of the references to them."""
        sections = self._resources.included(path, parse_sections, depth)
        if path not in self._resolved:
            self._resolved[path] = _resolved(sections, path.parent)
        return self._resolved[path]

    def _apply(self, section: Section, root: Node | None, depth: int) -> Node:
        """Add a section's node to a tree, or change the instanced node that it names. Return the root."""
        self._assembly.count()
        fields = section.fields
        name = str(fields.get("name", "node"))
        parent = None if root is None else _descend(root, str(fields.get("parent", ".")))
        if parent is not None and "type" not in fields and "instance" not in fields:
            node = _descend(parent, name)
        else:
            instance = fields.get("instance")
            instanced = self._instance(instance, depth + 1) if isinstance(instance, Resource) else None
            node = instanced or Node(name, str(fields.get("type", "Node3D")))
            node.name = name
            if parent is not None:
                parent.add(node)
        properties = dict(section.properties)
        if not node.has_known_pivot and properties.pop("transform", None) is not None:
            self._resources.warn(
                f"{name} is drawn where its own file puts it, and not where the scene moves it"
            )
        node.properties.update(properties)
        return root or node

    def _instance(self, scene: Resource, depth: int) -> Node | None:
        """Return the tree of an instanced scene or model, or None if its file is missing."""
        file = self._resources.needed(scene.uri or "a built-in scene", scene.folder)
        if file is None:
            return None
        if file.suffix.lower() == ".tscn":
            return self.tree_of(file, depth)
        root = self._gltf_tree(file) if file.suffix.lower() in (".glb", ".gltf") else self._flat_tree(scene)
        settings = self._resources.find(f"{file.name}.import", file.parent)
        settings_text = self._resources.included(settings, Path.read_bytes, 0) if settings else b""
        scale = _ROOT_SCALE.search(settings_text)
        if scale:
            _scale_below(root, float(scale[1]))
        return root

    def _gltf_tree(self, file: Path) -> Node:
        """Return the tree of nodes that Godot's importer makes of a glTF."""
        root = Node(file.stem, "Node3D", is_imported=True)
        read = self._resources.model(file, _gltf_nodes)
        made: dict[int | None, tuple[Node, Any]] = {None: (root, np.eye(4))}
        for each in read[0] if read else ():
            self._assembly.count()
            parent, parent_matrix = made.get(each.parent, made[None])
            to_local: Any = np.linalg.pinv(each.matrix)
            node = _imported(each.name, transformed(Solid(each.surfaces), to_local))
            node.properties["transform"] = np.linalg.pinv(parent_matrix) @ each.matrix
            if each.collider is not None:
                node.properties["shape"] = transformed(each.collider, to_local)
            parent.add(node)
            made[each.number] = node, each.matrix
        return root

    def _flat_tree(self, scene: Resource) -> Node:
        """Return a model that is not a glTF as a node for each of its parts."""
        root = Node("model", "Node3D", is_imported=True)
        solid = self._resources.mesh(scene.uri or "", scene.folder, obeys_up_axis=True)
        parts: dict[str, list[Surface]] = {}
        for surface in solid.surfaces if solid else ():
            parts.setdefault(surface.part, []).append(surface)
        self._assembly.count(len(parts))
        for name, surfaces in parts.items():
            node = _imported(name, Solid(surfaces))
            node.has_known_pivot = False
            root.add(node)
        return root


def _gltf_nodes(path: Path, log: ReadingLog) -> list[GltfNode]:
    with refusing_damage(path):
        return read_gltf_nodes(path, log)


def _imported(name: str, solid: Solid) -> Node:
    """Return the node that Godot's importer makes of a mesh, by the hint that ends its name."""
    match = _IMPORT_HINT.search(name)
    hint = match[1].lower() if match else ""
    node = Node(_IMPORT_HINT.sub("", name), "MeshInstance3D", is_imported=True)
    if solid.surfaces and hint != "noimp" and not hint.endswith("only"):
        node.properties["mesh"] = solid
    if solid.surfaces and ("col" in hint or hint == "rigid"):
        node.properties["shape"] = solid._replace(is_convex=hint.startswith("conv") or hint == "rigid")
    return node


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
            else:
                node.properties[key] = values.pose(scale * value[:3, 3], value[:3, :3])


def _descend(node: Node, route: str) -> Node:
    """Return the node at a path. One that is not there, since its scene is missing, is made empty."""
    for name in route.split("/"):
        # The importer puts a Skeleton3D between a rig and its meshes.
        if name == "." or (name == "Skeleton3D" and node.is_imported and name not in node.children):
            continue
        child = node.children.get(name) or _imported_below(node, name)
        if child is None:
            child = Node(name, "Node3D")
            node.add(child)
        node = child
    return node


def _imported_below(node: Node, name: str) -> Node | None:
    """Return the nearest imported node that Godot would give this name, whatever it does with punctuation."""
    wanted = _letters(name)
    waiting = deque(node.children.values() if node.is_imported else ())
    while waiting:
        child = waiting.popleft()
        if child.is_imported and _letters(child.name) == wanted:
            return child
        waiting += child.children.values()
    return None


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)


def _resolved(sections: list[Section], folder: Path) -> list[Section]:
    """Return sections with each SubResource and ExtResource replaced by its resource, or else by None."""
    known: dict[tuple[str, str], Resource] = {}

    def resolve(value: Any) -> Any:
        if isinstance(value, Call) and value.name in ("SubResource", "ExtResource"):
            return known.get((value.name, str(value.arguments[0])))
        if isinstance(value, dict):
            return {key: resolve(item) for key, item in value.items()}
        return [resolve(item) for item in value] if isinstance(value, list) else value

    resolved = []
    for heading, fields, properties in sections:
        section = Section(heading, resolve(fields), resolve(properties))
        kind = str(fields.get("type", ""))
        if heading == "ext_resource":
            known["ExtResource", str(fields["id"])] = Resource(
                kind, folder, uri=str(fields.get("path") or fields["uid"])
            )
        elif heading == "sub_resource":
            known["SubResource", str(fields["id"])] = Resource(kind, folder, section.properties)
        resolved.append(section)
    return resolved
