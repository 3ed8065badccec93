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
from gabarites.formats.gltf.data import DRACO, MESHOPT, TRIANGLE_STRIP, TRIANGLES, Data, Json, at
from gabarites.formats.gltf.materials import Materials
from gabarites.formats.images.textures import Textures
from gabarites.formats.material import to_srgb
from gabarites.formats.mesh import Convention, ReadingLog
from gabarites.formats.meshing.surfaces import Surface, check_indices, placed_surface
from gabarites.kernels.types import Floats, Ints

# The extensions that are read, or that can only change how a surface is lit.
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
    """Return a surface for each primitive of each node that is shown."""
    tree, packed = _unpacked(path)
    if not str(tree.get("asset", {}).get("version", "2")).startswith("2"):
        raise GabaritesError(f"{path}: only glTF 2.0 is read; export it again as that")
    for extension in tree.get("extensionsRequired", []):
        if not _KNOWN.fullmatch(extension):
            log.warn(
                f"{path.name}: it requires the extension {extension}, which is not read, so it may look wrong"
            )
    finder = Finder(path)
    placed = nodes.placed_nodes(tree)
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
            name = place.name or "default"
            surface = surface._replace(part=f"{name} (invisible)" if is_invisible else name)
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
    """Return the file's JSON, and its binary chunk if it is a GLB."""
    content = path.read_bytes()
    if not content.startswith(b"glTF"):
        return json.loads(content), b""
    # A GLB has a 12-byte header, and then chunks that each begin with their length and their type.
    version = content[4]
    if version == 1:
        return {"asset": {"version": "1.0"}}, b""
    json_end = 20 + int.from_bytes(content[12:16], "little")
    return json.loads(content[20:json_end].rstrip(b"\0")), content[json_end + 8 :]


def _primitives(tree: Json, mesh: int) -> list[Json]:
    """Return those primitives of a mesh that have triangles."""
    return [
        each
        for each in at(tree["meshes"], mesh)["primitives"]
        if each.get("mode", TRIANGLES) >= TRIANGLES
        and "POSITION" in each["attributes"]
        and _triangle_count(tree, each)
    ]


def _triangle_count(tree: Json, primitive: Json) -> int:
    corners = at(tree["accessors"], primitive.get("indices", primitive["attributes"]["POSITION"]))["count"]
    return max(corners // 3 if primitive.get("mode", TRIANGLES) == TRIANGLES else corners - 2, 0)


def _surface(
    path: Path, primitive: Json, data: Data, materials: Materials, weights: Sequence[float]
) -> tuple[Surface, Ints]:
    """Return a primitive as a surface, and the indices of the vertices that its triangles use."""
    attributes = primitive["attributes"]
    mode = primitive.get("mode", TRIANGLES)
    count = len(data.stored(attributes["POSITION"]))
    corners = data.stored(primitive["indices"])[:, 0] if "indices" in primitive else np.arange(count)
    check_indices(path, corners, count)
    used, corners = np.unique(corners, return_inverse=True)
    if mode == TRIANGLES:
        faces = corners[: len(corners) // 3 * 3].reshape(-1, 3)
    else:
        faces = np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
        if mode == TRIANGLE_STRIP:
            faces[1::2] = faces[1::2, ::-1]
        else:  # a fan
            faces[:, 0] = corners[0]

    def morphed(name: str) -> Floats | None:
        """Return an attribute with its morph targets added at their default weights."""
        if name not in attributes:
            return None
        values = data.rows(attributes[name], used)
        for weight, target in zip(weights, primitive.get("targets", [])):
            if weight and name in target:
                values = values + weight * data.rows(target[name], used)
        return values

    vertices = morphed("POSITION")
    normals = morphed("NORMAL")
    uvs = morphed(materials.uv_set(primitive))
    colours = morphed("COLOR_0")
    assert vertices is not None
    uvs = None if uvs is None else uvs * (1, -1) + (0, 1)
    colours = None if colours is None else to_srgb(colours[:, :3])
    return Surface("", materials.of(primitive), vertices, faces.astype(np.int32), normals, uvs, colours), used


def _joint_matrices(skin: Json, placed: dict[int, nodes.Placed], data: Data) -> Floats:
    """Return, for each joint of a skin, the transform from the bind pose to the world."""
    matrices = np.array([placed[joint].matrix for joint in skin["joints"]])
    if "inverseBindMatrices" not in skin:
        return matrices
    by_columns = data.rows(skin["inverseBindMatrices"], slice(len(matrices))).reshape(-1, 4, 4)
    return matrices @ by_columns.transpose(0, 2, 1)


def _skinned(surface: Surface, attributes: Json, used: Ints, joints: Floats, data: Data) -> Surface:
    """Pose a surface by linear blend skinning. Its joints place it in the world, and its node does not."""
    blend = np.zeros((len(used), 4, 4))
    total = np.zeros(len(used))
    layer = 0
    while f"JOINTS_{layer}" in attributes:
        indices = data.stored(attributes[f"JOINTS_{layer}"])[used]
        weights = data.rows(attributes[f"WEIGHTS_{layer}"], used)
        for joint, weight in zip(indices.T, weights.T):
            blend += weight[:, None, None] * joints[np.where(weight > 0, joint, 0)]
        total += weights.sum(axis=1)
        layer += 1
    blend = np.where(total[:, None, None] > 0, blend / total[:, None, None], joints[0])
    vertices = np.einsum("nij,nj->ni", blend[:, :3, :3], surface.vertices) + blend[:, :3, 3]
    normals = None if surface.normals is None else np.einsum("nij,nj->ni", blend[:, :3, :3], surface.normals)
    return surface._replace(vertices=vertices, normals=normals)
