"""The calls to other projects' decoders.

Each runs through `isolation`, and gives only arrays and plain values.
"""

import codecs
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.formats import limits

# A node's name, its parent's place in the list or -1, its matrix, and its meshes.
Node = tuple[str, int, NDArray[Any], list[int]]


def draco(streams: Sequence[bytes]) -> list[tuple[NDArray[Any], dict[int, NDArray[Any]]]]:
    """Decode Draco streams. Return the triangles of each, and its attributes by their ids."""
    import DracoPy

    decoded = []
    triangles = 0
    for mesh in map(DracoPy.decode, streams):
        triangles += len(mesh.faces)
        limits.check_count("compressed geometry", triangles, limits.TRIANGLES, "triangles")
        decoded.append((mesh.faces, {each["unique_id"]: each["data"] for each in mesh.attributes}))
    return decoded


def meshopt(views: Sequence[tuple[bytes, int, int, str, str]]) -> list[bytes]:
    """Decode meshopt buffer views, each given as its bytes, count, stride, mode and filter."""
    import meshopt

    return [meshopt.decode_gltf_buffer(*view).tobytes() for view in views]


def assimp(path: str) -> tuple[list[Node], list[dict[str, Any]], list[dict[str, Any]]]:
    """Its nodes, parents first; its meshes; and its materials."""
    import assimp_py

    # The binding decodes names as strict UTF-8. This process is its alone, so their bytes can be kept.
    codecs.register_error("strict", codecs.lookup_error("surrogateescape"))
    steps = ("Triangulate", "SortByPType", "JoinIdenticalVertices", "GlobalScale", "ValidateDataStructure")
    scene = assimp_py.import_file(path, sum(getattr(assimp_py, f"Process_{step}") for step in steps))
    codecs.register_error("strict", codecs.strict_errors)
    nodes: list[Node] = []
    waiting: list[tuple[Any, int]] = [(scene.root_node, -1)]
    while waiting:
        node, parent = waiting.pop()
        waiting += [(child, len(nodes)) for child in reversed(node.children)]
        nodes.append((node.name, parent, np.array(node.transformation), list(node.mesh_indices)))
    return nodes, list(map(_arrays_of, scene.meshes)), list(scene.materials)


def _arrays_of(mesh: Any) -> dict[str, Any]:
    def rows(values: Any, columns: int) -> NDArray[Any] | None:
        return np.array(values).reshape(mesh.num_vertices, -1)[:, :columns] if values else None

    are_triangles = mesh.num_indices == 3 * mesh.num_faces  # else they are lines or points
    return {
        "name": mesh.name,
        "material": mesh.material_index,
        "faces": np.array(mesh.indices if are_triangles else [], np.int32).reshape(-1, 3),
        "vertices": rows(mesh.vertices, 3),
        "normals": rows(mesh.normals, 3),
        "uvs": rows(mesh.texcoords and mesh.texcoords[0], 2),
        "colours": rows(mesh.colors and mesh.colors[0], 3),
    }
