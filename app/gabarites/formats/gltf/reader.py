"""Reads GLB and glTF 2.0, as the file stands before any animation."""

import json
import re
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.finder import Finder
from gabarites.formats.gltf import nodes
from gabarites.formats.gltf.data import DRACO, MESHOPT, Data, Json, at
from gabarites.formats.gltf.materials import Materials
from gabarites.formats.images.textures import Textures
from gabarites.formats.material import to_srgb
from gabarites.formats.mesh import Convention, ReadingLog
from gabarites.formats.surfaces import Surface, check_indices, placed_surface
from gabarites.kernels.types import Floats, Ints

_TRIANGLES, _STRIP = 4, 5  # and 6 is a fan
# Those that are read, or that can only change how a surface is lit.
_KNOWN = re.compile(
    "|".join(
        [
            DRACO,
            *MESHOPT,
            *nodes.EXTENSIONS,
            "KHR_mesh_quantization",
            r"(KHR|EXT)_(materials|texture|lights)_\w+",
        ]
    )
)


def read_gltf(path: Path, log: ReadingLog) -> list[Surface]:
    tree, packed = _unpacked(path)
    if not str(tree.get("asset", {}).get("version", "2")).startswith("2"):
        raise GabaritesError(f"{path}: only glTF 2.0 is read; export it again as that")
    for extension in tree.get("extensionsRequired", []):
        if not _KNOWN.fullmatch(extension):
            log.warn(
                f"{path.name}: it requires the extension {extension}, which is not read, so it may look wrong"
            )
    finder, placed = Finder(path), nodes.placed_nodes(tree)
    data = Data(path, tree, packed, finder, log)
    materials = Materials(path, tree, data, Textures(finder, log))
    shown = [
        (tree["nodes"][index], place)
        for index, place in placed.items()
        if place.is_shown and "mesh" in tree["nodes"][index]
    ]
    primitives = cache(partial(_primitives, tree))
    triangles = cache(lambda mesh: sum(_triangle_count(tree, each) for each in primitives(mesh)))
    count = sum(triangles(node["mesh"]) * nodes.instance_count(tree, node) for node, _ in shown)
    limits.check_count(path, count, limits.TRIANGLES, "triangles")

    surfaces = []
    for node, place in shown:
        joints = _joint_matrices(at(tree["skins"], node["skin"]), placed, data) if "skin" in node else None
        weights = node.get("weights", tree["meshes"][node["mesh"]].get("weights", []))
        for primitive in primitives(node["mesh"]):
            surface, used = _surface(path, primitive, data, materials, weights)
            is_invisible = materials.is_invisible(primitive)
            surface = surface._replace(part=(place.name or "default") + " (invisible)" * is_invisible)
            if place.is_helper or is_invisible:
                log.helpers.add(surface.part)
            if joints is not None and "JOINTS_0" in primitive["attributes"]:
                surfaces.append(_skinned(surface, primitive["attributes"], used, joints, data))
            else:
                surfaces.append(placed_surface(surface, place.matrix @ nodes.instances_of(node, data)))
    materials.note_all_images()
    log.convention = Convention(is_in_metres=True, is_y_up=True, faces_z=True)
    return surfaces


def _unpacked(path: Path) -> tuple[Json, bytes]:
    """The JSON, and a GLB's binary chunk."""
    content = path.read_bytes()
    if not content.startswith(b"glTF"):
        return json.loads(content), b""
    if content[4] == 1:
        return {"asset": {"version": "1.0"}}, b""
    end = 20 + int.from_bytes(content[12:16], "little")
    return json.loads(content[20:end].rstrip(b"\0")), content[end + 8 :]


def _primitives(tree: Json, mesh: int) -> list[Json]:
    return [
        each
        for each in at(tree["meshes"], mesh)["primitives"]
        if each.get("mode", _TRIANGLES) >= _TRIANGLES
        and "POSITION" in each["attributes"]
        and _triangle_count(tree, each)
    ]


def _triangle_count(tree: Json, primitive: Json) -> int:
    corners = at(tree["accessors"], primitive.get("indices", primitive["attributes"]["POSITION"]))["count"]
    return max(corners // 3 if primitive.get("mode", _TRIANGLES) == _TRIANGLES else corners - 2, 0)


def _surface(
    path: Path, primitive: Json, data: Data, materials: Materials, weights: Sequence[float]
) -> tuple[Surface, Ints]:
    """Of the vertices that its triangles use, and which those are."""
    attributes, mode = primitive["attributes"], primitive.get("mode", _TRIANGLES)
    count = len(data.stored(attributes["POSITION"]))
    corners = data.stored(primitive["indices"])[:, 0] if "indices" in primitive else np.arange(count)
    check_indices(path, corners, count)
    used, corners = np.unique(corners, return_inverse=True)
    if mode == _TRIANGLES:
        faces = corners[: len(corners) // 3 * 3].reshape(-1, 3)
    else:
        faces = np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
        if mode == _STRIP:
            faces[1::2] = faces[1::2, ::-1]
        else:
            faces[:, 0] = corners[0]

    def morphed(name: str) -> Floats | None:
        targets = [
            (weight, each[name])
            for weight, each in zip(weights, primitive.get("targets", []))
            if weight and name in each
        ]
        return (
            sum(
                (weight * data.rows(index, used) for weight, index in targets),
                data.rows(attributes[name], used),
            )
            if name in attributes
            else None
        )

    vertices, normals, uvs, colours = map(
        morphed, ("POSITION", "NORMAL", materials.uv_set(primitive), "COLOR_0")
    )
    assert vertices is not None
    uvs = None if uvs is None else uvs * (1, -1) + (0, 1)
    colours = None if colours is None else to_srgb(colours[:, :3])
    return Surface("", materials.of(primitive), vertices, faces.astype(np.int32), normals, uvs, colours), used


def _joint_matrices(skin: Json, placed: dict[int, nodes.Placed], data: Data) -> Floats:
    matrices = np.array([placed[joint].matrix for joint in skin["joints"]])
    if "inverseBindMatrices" not in skin:
        return matrices
    return matrices @ data.rows(skin["inverseBindMatrices"], slice(len(matrices))).reshape(
        -1, 4, 4
    ).transpose(0, 2, 1)


def _skinned(surface: Surface, attributes: Json, used: Ints, joints: Floats, data: Data) -> Surface:
    """Its joints place it in the world, and its own node does not."""
    blend, total, layer = np.zeros((len(used), 4, 4)), np.zeros(len(used)), 0
    while f"JOINTS_{layer}" in attributes:
        which, weights = (
            data.stored(attributes[f"JOINTS_{layer}"])[used],
            data.rows(attributes[f"WEIGHTS_{layer}"], used),
        )
        for joint, weight in zip(which.T, weights.T):
            blend += weight[:, None, None] * joints[np.where(weight > 0, joint, 0)]
        total, layer = total + weights.sum(axis=1), layer + 1
    blend = np.where(total[:, None, None] > 0, blend / total[:, None, None], joints[0])
    vertices = np.einsum("nij,nj->ni", blend[:, :3, :3], surface.vertices) + blend[:, :3, 3]
    normals = None if surface.normals is None else np.einsum("nij,nj->ni", blend[:, :3, :3], surface.normals)
    return surface._replace(vertices=vertices, normals=normals)
