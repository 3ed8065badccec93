"""Calls assimp, for COLLADA and 3DS. It runs through `isolation`."""

import codecs
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.formats.decoding.decoded import AssimpNode, AssimpScene, Image, Phong, Triangles

_STEPS = ("Triangulate", "SortByPType", "JoinIdenticalVertices", "GlobalScale", "ValidateDataStructure")
# assimp's kinds of texture.
_DIFFUSE = 1
_OPACITY = 8


def decode_with_assimp(path: str) -> AssimpScene:
    """Read a file, and return its nodes, meshes and materials."""
    import assimp_py

    # The binding decodes names as strict UTF-8. This process is its alone, so their bytes can be kept.
    codecs.register_error("strict", codecs.lookup_error("surrogateescape"))
    try:
        scene = assimp_py.import_file(path, sum(getattr(assimp_py, f"Process_{step}") for step in _STEPS))
    except RuntimeError as error:  # its message begins with the path, which may be that of a temporary copy
        raise RuntimeError(str(error).rpartition(f"{path}':")[2]) from error
    codecs.register_error("strict", codecs.strict_errors)
    nodes: list[AssimpNode] = []
    waiting: list[tuple[Any, int]] = [(scene.root_node, -1)]
    while waiting:
        node, parent = waiting.pop()
        waiting += [(child, len(nodes)) for child in reversed(node.children)]
        nodes.append(
            AssimpNode(_raw(node.name), parent, np.array(node.transformation), list(node.mesh_indices))
        )
    return AssimpScene(nodes, list(map(_triangles, scene.meshes)), list(map(_phong, scene.materials)))


def _raw(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def _triangles(mesh: Any) -> Triangles:
    """Copy one of assimp's meshes into plain arrays."""

    def rows(values: Any, columns: int) -> NDArray[Any] | None:
        return np.array(values).reshape(mesh.num_vertices, -1)[:, :columns] if values else None

    are_triangles = mesh.num_indices == 3 * mesh.num_faces  # else they are lines or points
    return Triangles(
        name=_raw(mesh.name),
        material=mesh.material_index,
        vertices=rows(mesh.vertices, 3),
        faces=np.array(mesh.indices if are_triangles else [], np.int32).reshape(-1, 3),
        normals=rows(mesh.normals, 3),
        uvs=rows(mesh.texcoords and mesh.texcoords[0], 2),
        colours=rows(mesh.colors and mesh.colors[0], 3),
    )


def _phong(entry: dict[str, Any]) -> Phong:
    """Convert one of assimp's materials, which is a dictionary of its properties."""
    usual = Phong()
    names = {kind: [_raw(name) for name in each if name] for kind, each in entry.get("TEXTURES", {}).items()}

    def numbers(key: str, default: Any) -> list[float]:
        return np.resize(entry.get(key, default), 3).tolist()

    def image(kind: int) -> Image | None:
        return Image(names[kind][0]) if names.get(kind) else None

    return Phong(
        name=_raw(str(entry.get("NAME") or "")),
        diffuse=numbers("COLOR_DIFFUSE", usual.diffuse),
        opacity=numbers("OPACITY", usual.opacity)[0],
        specular=numbers("COLOR_SPECULAR", usual.specular),
        specular_strength=numbers("SHININESS_STRENGTH", usual.specular_strength)[0],
        shininess=numbers("SHININESS", usual.shininess)[0],
        colour_image=image(_DIFFUSE),
        mask_image=image(_OPACITY),
        image_names=[name for each in names.values() for name in each],
    )
