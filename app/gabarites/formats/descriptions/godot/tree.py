"""Builds a scene's tree of nodes, with its instanced scenes put in and its overrides applied."""

import re
from collections import deque
from pathlib import Path
from typing import Any

from gabarites.formats.descriptions import values
from gabarites.formats.descriptions.assembly import Assembly
from gabarites.formats.descriptions.godot.importing import Importer
from gabarites.formats.descriptions.godot.syntax import MISSING, Call, Node, Resource, Section, parse_sections
from gabarites.formats.descriptions.godot.uids import Uids
from gabarites.formats.descriptions.values import DescriptionError, Unreadable
from gabarites.formats.solids import Solid


class Scenes:
    """Reads the scenes and text resources of one description."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._resources = assembly.resources
        self._importer = Importer(assembly)
        self._uids = Uids(assembly.resources.locator)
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

    def file_of(self, resource: Resource) -> Path:
        """Return the file of an external resource. Its uid counts before its path, which may be stale."""
        uri = resource.uri or "a built-in scene"
        moved = self._uids.moved_file(resource.uid, uri, resource.folder) if resource.uid else None
        return self._resources.needed(str(moved or uri), resource.folder)

    def mesh(self, resource: Resource) -> Solid:
        """Return the mesh that Godot imports from a model file."""
        return self._importer.mesh(self.file_of(resource))

    def loaded(self, resource: Resource) -> Resource:
        """Return a resource with its properties, from its .tres file if need be."""
        if resource.uri is None:
            return resource
        file = self.file_of(resource)
        if file.suffix.lower() != ".tres":
            raise Unreadable(f"{resource.uri} is binary, and not saved as .tres")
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
            node = instanced or Node(name, str(fields.get("type", MISSING)))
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

    def _instance(self, scene: Resource, depth: int) -> Node:
        """Return the tree of an instanced scene or model, or an empty node if that cannot be read."""
        try:
            file = self.file_of(scene)
            if file.suffix.lower() == ".tscn":
                return self.tree_of(file, depth)
            return self._importer.scene(file)
        except Unreadable as error:
            return Node("", MISSING, unread=str(error))


def _descend(node: Node, route: str) -> Node:
    """Return the node at a path. One that is not there, since its scene is missing, is made empty."""
    for name in route.split("/"):
        # The importer puts a Skeleton3D between a rig and its meshes.
        if name == "." or (name == "Skeleton3D" and node.is_imported and name not in node.children):
            continue
        child = node.children.get(name) or _imported_below(node, name)
        if child is None:
            child = Node(name, MISSING)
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
                kind, folder, uri=str(fields.get("path") or fields["uid"]), uid=fields.get("uid")
            )
        elif heading == "sub_resource":
            known["SubResource", str(fields["id"])] = Resource(kind, folder, section.properties)
        resolved.append(section)
    return resolved
