"""What the decoders of FBX, COLLADA and 3DS hand back from the child process.

Names are bytes, since their code page is unknown.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray


class Image(NamedTuple):
    """A texture: the path that the file gives, its bytes if it is embedded, and how it is laid."""

    name: bytes
    content: bytes = b""
    uv_transform: Sequence[Sequence[float]] = ((1, 0, 0), (0, 1, 0))
    repeats: tuple[bool, bool] = (True, True)


class Phong(NamedTuple):
    """A material. `image_names` has the path of each of its image files, drawn or not."""

    name: bytes = b""
    diffuse: Sequence[float] = (0.8, 0.8, 0.8)
    opacity: float = 1.0
    specular: Sequence[float] = (0.25, 0.25, 0.25)
    specular_strength: float = 0.4
    shininess: float = 32.0
    colour_image: Image | None = None
    mask_image: Image | None = None
    image_names: Sequence[bytes] = ()


class Attribute(NamedTuple):
    """Values of one kind, such as normals, and which of them each corner of each polygon has."""

    values: NDArray[Any]
    indices: NDArray[Any]


class Polygons(NamedTuple):
    """An FBX mesh. The arrays of `starts`, `sizes` and `material_slots` have a row for each polygon."""

    starts: NDArray[Any]
    sizes: NDArray[Any]
    material_slots: NDArray[Any]
    positions: Attribute
    normals: Attribute | None
    uvs: Attribute | None
    colours: Attribute | None


class FbxNode(NamedTuple):
    """A node that has a mesh. `matrix` takes the mesh to the world, and `materials` fills its slots."""

    name: bytes
    matrix: NDArray[Any]
    mesh: int
    materials: list[int]
    is_hidden: bool
    row: int  # in `FbxScene.hierarchy`


class FbxScene(NamedTuple):
    """An FBX file, turned to Y up and metres. `up` and `unit` are what it declared."""

    nodes: list[FbxNode]
    meshes: dict[int, Polygons]
    materials: list[Phong]
    up: str | None
    unit: float
    has_nurbs: bool
    hierarchy: list[tuple[bytes, int | None, NDArray[Any]]]  # each node's name, parent and pose in the world


class AssimpNode(NamedTuple):
    """A node, with its parent's place in the list of nodes (or -1) and its transform to that parent."""

    name: bytes
    parent: int
    matrix: NDArray[Any]
    meshes: list[int]


class Triangles(NamedTuple):
    """A mesh of one material, as assimp gives it. The optional arrays have a row for each vertex."""

    name: bytes
    material: int
    vertices: Any
    faces: NDArray[Any]
    normals: NDArray[Any] | None
    uvs: NDArray[Any] | None
    colours: NDArray[Any] | None


class AssimpScene(NamedTuple):
    """A COLLADA or 3DS file, turned to Y up and metres. Parents come before their children."""

    nodes: list[AssimpNode]
    meshes: list[Triangles]
    materials: list[Phong]
