"""The nodes and resources of a Godot scene."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MISSING = "missing scene"  # the type of a node that comes from a scene which could not be read
# The subclasses of Node3D whose names do not end in 3D.
_OTHER_3D_TYPES = (
    "Decal",
    "FogVolume",
    "GridMap",
    "LightmapGI",
    "LightmapProbe",
    "ReflectionProbe",
    "VoxelGI",
)


@dataclass(eq=False)
class Resource:
    """A resource that a scene holds, or one in the file `uri`. `folder` is that of the file that gives it."""

    type: str
    folder: Path
    properties: dict[str, Any] = field(default_factory=dict)
    uri: str | None = None
    uid: str | None = None


@dataclass(eq=False)
class Node:
    """A node. If it was imported from a model, `transform` is a matrix, and `mesh` and `shape` are solids."""

    name: str
    type: str
    properties: dict[str, Any] = field(default_factory=dict)
    children: dict[str, "Node"] = field(default_factory=dict)
    is_imported: bool = False
    has_known_pivot: bool = True
    label: str = ""  # for a shape that the importer made, the name of the mesh that it was made of
    unread: str = ""  # why the scene that it instances could not be read

    @property
    def is_3d(self) -> bool:
        """Whether it has a place in the world."""
        is_named_3d = self.type.endswith("3D") and self.type != "NavigationAgent3D"
        return is_named_3d or self.type in (MISSING, *_OTHER_3D_TYPES)

    @property
    def is_body(self) -> bool:
        """Whether the shapes that are its children collide. A missing scene is taken for a body."""
        is_named_body = self.type.endswith("Body3D") and self.type != "SoftBody3D"
        return is_named_body or self.type in (MISSING, "PhysicalBone3D")

    def add(self, child: "Node") -> None:
        """Add a child, even if another has its name."""
        key = child.name if child.name not in self.children else f"{child.name}@{len(self.children)}"
        self.children[key] = child
