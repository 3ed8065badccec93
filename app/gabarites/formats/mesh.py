"""What every reader gives: a mesh in the file's own coordinates, and a log of what else it found."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gabarites.formats.material import Material
from gabarites.geometry.mesh.sampling import stray_lines
from gabarites.geometry.mesh.topology import connected_components, distinct_rows
from gabarites.geometry.pieces import Piece
from gabarites.kernels.types import Floats, Indices, Ints, Mask, Singles

# Values of `Mesh.face_smoothing`, beside the numbers of an OBJ's smoothing groups.
FLAT = 0
NO_SMOOTHING_GROUP = -1
_FAINTEST = 0.05  # of opacity
# For each up axis, the rows are where the file's X, Y and Z go.
_TURNS_TO_Y_UP: dict[str | None, Any] = {
    "x": ((0, 1, 0), (-1, 0, 0), (0, 0, 1)),
    "z": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
}


class Convention(NamedTuple):
    """What a file or its format says of the mesh's frame. It is evidence, since exporters get it wrong.

    The first four fields describe the mesh as the reader gives it. `declared_up` and `declared_unit` say
    what a DAE, FBX or 3DS file declared, which the reader has already applied to bring it to Y up and metres.
    """

    is_in_metres: bool = False
    is_y_up: bool = False
    faces_z: bool = False
    is_z_up: bool = False
    declared_up: str | None = None  # an axis as `--up` takes it, such as "z"
    declared_unit: float | None = None  # metres per unit

    @property
    def declared_turn(self) -> Floats:
        """Return the rotation that the reader applied for `declared_up`. It multiplies rows of points."""
        return np.array(_TURNS_TO_Y_UP.get(self.declared_up, np.eye(3)), np.float64)


class CollisionShape(NamedTuple):
    """A collision shape that a file brings, in the same coordinates as its mesh.

    A sphere is a capsule whose ends coincide. Where the file gives triangles, which may be concave or in
    several islands, `piece` is the hull of their vertices and `faces` indexes those vertices.
    """

    name: str
    piece: Piece
    faces: Indices | None = None
    link: int = 0  # see `FileJoint`


class FileJoint(NamedTuple):
    """A hinge or a slide of a description, in the same coordinates as its mesh.

    Link 0 is all that no joint moves, and joint i moves link i + 1. Values are in degrees or metres.
    """

    name: str
    link: str  # the name of the link that it moves
    parent: int  # the link that it is mounted on, which comes before its own
    kind: str  # "hinge", "slide", or "ball", of which only the turn about `axis` is kept
    origin: Floats
    axis: Floats
    limits: tuple[float, float]
    value: float  # at which the mesh is drawn


class UnreadPart(NamedTuple):
    """Something of a model that could not be read, and whether the mesh or the collider may lack it."""

    cause: str
    is_drawn: bool
    collides: bool


class IgnoredShape(NamedTuple):
    """A collision shape that a file has and its engine does not use. `reason` ends a sentence about it."""

    name: str
    reason: str


class Node(NamedTuple):
    """A node of a file's hierarchy. One with no triangles and no children is a marker, such as a seat."""

    name: str
    parent: int | None  # the row of an earlier node
    matrix: Floats  # from its own frame to the mesh's coordinates


@dataclass(frozen=True, eq=False)
class Mesh:
    """A triangle mesh with its parts and materials. Every vertex is finite and used.

    Arrays named `face_...` have a row for each triangle.
    `face_uvs` and `face_normals` index `uvs` and `normals` for each corner, with -1 where it has none.
    """

    vertices: Floats
    faces: Indices
    part_names: tuple[str, ...]
    face_parts: Indices
    materials: tuple[Material, ...]
    face_materials: Indices
    face_smoothing: Indices
    uvs: Singles
    face_uvs: Indices
    normals: Singles
    face_normals: Indices
    colours: Singles | None  # sRGB for each vertex; NaN where it has none
    # Other names for a part: its spellings in other code pages, or a COLLADA node's name beside its id.
    part_aliases: dict[str, list[str]] = field(default_factory=dict)
    face_links: Indices | None = None  # only in a description that has joints
    nodes: tuple[Node, ...] = ()  # empty if the format has no hierarchy
    face_nodes: Indices | None = None

    @cached_property
    def digest(self) -> str:
        """Return a hash of the vertices and faces. A change of materials leaves it as it is."""
        # Adding zero turns -0.0 into 0.0, whose bytes differ.
        digest = hashlib.sha256(np.ascontiguousarray(self.vertices + 0.0, "<f8").data)
        digest.update(np.ascontiguousarray(self.faces, "<i4").data)
        return digest.hexdigest()[:32]

    @cached_property
    def welded_faces(self) -> Indices:
        """Return the faces, with one vertex standing for all the vertices at the same place."""
        numbers, firsts = distinct_rows(self.vertices + 0.0)
        return firsts[numbers][self.faces]

    @cached_property
    def islands(self) -> Indices:
        """Return each triangle's connected component. They are numbered in the order of the file."""
        return connected_components(self.welded_faces)

    @cached_property
    def is_stray_line(self) -> Mask:
        """Mark the triangles that have no area, and lie off the surface of those that have."""
        return stray_lines(self.vertices, self.welded_faces)

    @property
    def is_visible(self) -> Mask:
        """Mark the triangles whose material can be seen, if only faintly."""
        return np.array([material.opacity > _FAINTEST for material in self.materials])[self.face_materials]


class Gltf(NamedTuple):
    """A glTF as its file has it, from which an export copies what a `Mesh` does not hold."""

    tree: dict[str, Any]
    numbers: list[int]  # in the file, of each of `Mesh.nodes`
    images: dict[int, Path | bytes]  # those that were found, by their indices
    stored: Callable[[int], NDArray[Any]]  # gives an accessor's rows, unpacked but in their own type
    floats: Callable[[int, Any], Floats]  # gives the chosen ones as floats
    # Gives each primitive of a mesh with its triangles, in the order in which a `Mesh` has them.
    primitives: Callable[[int], list[tuple[dict[str, Any], Ints]]]


@dataclass
class ReadingLog:
    """What a reader gathers beside the mesh, such as its warnings and the files that it used."""

    warnings: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    convention: Convention = field(default_factory=Convention)
    helpers: set[str] = field(default_factory=set)  # the parts that the file marks as not to be seen
    collider_parts: set[str] = field(default_factory=set)  # those helpers that it marks as collision shapes
    collision_shapes: list[CollisionShape] = field(default_factory=list)
    unread: list[UnreadPart] = field(default_factory=list)
    ignored_shapes: list[IgnoredShape] = field(default_factory=list)
    is_description: bool = False
    joints: list[FileJoint] = field(default_factory=list)
    root_link: str = ""
    part_aliases: dict[str, list[str]] = field(default_factory=dict)  # for `Mesh.part_aliases`
    nodes: list[Node] = field(default_factory=list)  # for `Mesh.nodes`
    gltf: Gltf | None = None

    def warn(self, message: str) -> None:
        """Add a warning, unless the same one has been given."""
        if message not in self.warnings:
            self.warnings.append(message)
