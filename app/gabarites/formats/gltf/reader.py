"""Reads GLB and glTF 2.0, as the file stands before any animation."""

import json
import re
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.finder import Finder
from gabarites.formats.gltf import nodes
from gabarites.formats.gltf.data import DRACO, MESHOPT, TRIANGLE_STRIP, TRIANGLES, Data, Json, at
from gabarites.formats.gltf.materials import Materials
from gabarites.formats.material import to_srgb
from gabarites.formats.mesh import Convention, Gltf, Node, ReadingLog, UnreadPart
from gabarites.formats.solids import Solid, collision_shape, transformed
from gabarites.formats.surfaces import Surface, check_indices, placed_surface, refusing_damage
from gabarites.formats.textures import Textures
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
PIECE_MATERIAL = "gabarites"  # what our exports paint their pieces with
# A GLB has a header, and then chunks that each begin with their length and their type.
_VERSION_AT = 4
_HEADER_BYTES = 12
_CHUNK_HEADER_BYTES = 8


class GltfNode(NamedTuple):
    """A node of the scene. Its matrix, its surfaces and its collider are all in the world."""

    number: int
    parent: int | None
    name: str
    matrix: Floats
    surfaces: list[Surface]
    collider: Solid | None
    mesh_name: str


def read_gltf(path: Path, log: ReadingLog) -> list[Surface]:
    """Return a surface for each primitive of each node that is shown, and log the nodes and their shapes."""
    scene, gltf = _read(path, log)
    rows = {node.number: row for row, node in enumerate(scene)}
    if all(node.parent is None or node.parent in rows for node in scene):  # as the format demands
        log.gltf = gltf
    for node in scene:
        name = str(gltf.tree["nodes"][node.number].get("name", node.mesh_name))
        log.nodes.append(Node(name, None if node.parent is None else rows.get(node.parent), node.matrix))
    for node in scene:
        if node.collider is not None:
            try:
                log.collision_shapes.append(collision_shape(node.name, node.collider))
            except GabaritesError as error:
                _leave_out_shape(path, log, node.name, error)
    return [surface._replace(node=row) for row, node in enumerate(scene) for surface in node.surfaces]


def _leave_out_shape(path: Path, log: ReadingLog, name: str, error: Exception) -> None:
    log.warn(f"{path.name}: the physics shape of {name!r} is left out ({error})")
    cause = f"the physics shape of {name!r} in {path.name} cannot be read ({error})"
    log.unread.append(UnreadPart(cause, is_drawn=False, collides=True))


def read_gltf_nodes(path: Path, log: ReadingLog) -> list[GltfNode]:
    """Return the nodes of a file's scene, parents first."""
    with refusing_damage(path):
        return _read(path, log)[0]


def _read(path: Path, log: ReadingLog) -> tuple[list[GltfNode], Gltf]:
    tree, packed = _unpacked(path)
    if not str(tree.get("asset", {}).get("version", "2")).startswith("2"):
        raise GabaritesError(f"{path}: only glTF 2.0 is read; export it again as that")
    unknown = [
        extension for extension in tree.get("extensionsRequired", []) if not _KNOWN.fullmatch(extension)
    ]
    for extension in unknown:
        log.warn(
            f"{path.name}: it requires the extension {extension}, which is not read, so it may look wrong"
        )
    log.convention = Convention(is_in_metres=True, is_y_up=True, faces_z=True)
    try:
        return _Reader(path, tree, packed, log).scene()
    except (LookupError, ValueError, TypeError) as error:
        if not unknown:
            raise
        raise GabaritesError(
            f"{path}: it requires the extension {unknown[0]}, which is not read; export it without that"
        ) from error


class _Reader:
    """Reads the meshes and colliders of one glTF's nodes."""

    def __init__(self, path: Path, tree: Json, packed: bytes, log: ReadingLog) -> None:
        finder = Finder(path)
        self._path = path
        self._tree = tree
        self._log = log
        self._placed = nodes.placed_nodes(tree)
        self._data = Data(path, tree, packed, finder, log)
        self._materials = Materials(path, tree, self._data, Textures(finder, log))
        self._primitives = cache(partial(_primitives, tree))
        self._triangles_in = cache(
            lambda mesh: sum(_triangle_count(tree, each) for each in self._primitives(mesh))
        )
        self._triangles = 0

    def scene(self) -> tuple[list[GltfNode], Gltf]:
        """Return the nodes that are in the scene, and the file itself."""
        entries = self._tree.get("nodes", [])
        in_scene = {number: place for number, place in self._placed.items() if place.is_in_scene}
        drawn = {number for number, place in in_scene.items() if place.is_shown and "mesh" in entries[number]}
        self._count(
            sum(
                self._triangles_in(entries[number]["mesh"])
                * nodes.instance_count(self._tree, entries[number])
                for number in drawn
            )
        )
        found = []
        for number, place in in_scene.items():
            surfaces = self._surfaces(entries[number], place) if number in drawn else []
            name = str(entries[number].get("name") or place.name or f"node {number}")
            collider = self._collider(name, entries[number], place)
            mesh = at(self._tree["meshes"], entries[number]["mesh"]) if number in drawn else {}
            mesh_name = str(mesh.get("name", ""))
            found.append(GltfNode(number, place.parent, name, place.matrix, surfaces, collider, mesh_name))
        self._log.helpers |= _pictures_of_colliders(found)
        data = self._data
        primitives = partial(_primitives_with_triangles, self._tree, data)
        images = self._materials.all_images()
        return found, Gltf(self._tree, list(in_scene), images, data.stored, data.rows, primitives)

    def _count(self, triangles: int) -> None:
        self._triangles += triangles
        limits.check_count(self._path, self._triangles, limits.TRIANGLES, "triangles")

    def _surfaces(self, node: Json, place: nodes.Placed) -> list[Surface]:
        """Return a node's primitives, placed in the world."""
        tree = self._tree
        data = self._data
        joints = (
            _joint_matrices(at(tree["skins"], node["skin"]), self._placed, data) if "skin" in node else None
        )
        weights = node.get("weights", tree["meshes"][node["mesh"]].get("weights", []))
        surfaces = []
        for primitive in self._primitives(node["mesh"]):
            surface, used = _surface(self._path, primitive, data, self._materials, weights)
            is_invisible = self._materials.is_invisible(primitive)
            name = place.name or "default"
            surface = surface._replace(part=f"{name} (invisible)" if is_invisible else name)
            if place.is_helper or is_invisible:
                self._log.helpers.add(surface.part)
            if place.is_helper:
                self._log.collider_parts.add(surface.part)
            if joints is not None and "JOINTS_0" in primitive["attributes"]:
                surfaces.append(_skinned(surface, primitive["attributes"], used, joints, data))
            else:
                surfaces.append(placed_surface(surface, place.matrix @ nodes.instances_of(node, data)))
        return surfaces

    def _collider(self, name: str, node: Json, place: nodes.Placed) -> Solid | None:
        """Return a node's physics shape in the world. One that is malformed does not stop the model."""
        try:
            solid = nodes.collider_of(self._tree, node, self._solid_of_mesh, self._solid_of_node)
            return transformed(solid, place.matrix) if solid and solid.surfaces else None
        except (LookupError, ValueError, TypeError, AttributeError) as error:
            _leave_out_shape(self._path, self._log, name, error)
            return None

    def _solid_of_mesh(self, mesh: int) -> Solid:
        self._count(self._triangles_in(mesh))
        return Solid(
            [
                _surface(self._path, each, self._data, self._materials, [])[0]
                for each in self._primitives(mesh)
            ]
        )

    def _solid_of_node(self, number: int) -> Solid:
        """Return the meshes of a node and of all below it, in that node's frame."""
        to_local = np.linalg.pinv(self._placed[number].matrix)
        surfaces: list[Surface] = []
        waiting = [number]
        while waiting:
            below = waiting.pop()
            node = self._tree["nodes"][below]
            waiting += node.get("children", [])
            if "mesh" in node:
                surfaces += transformed(
                    self._solid_of_mesh(node["mesh"]), to_local @ self._placed[below].matrix
                ).surfaces
        return Solid(surfaces)


def _pictures_of_colliders(scene: list[GltfNode]) -> set[str]:
    """Return the parts that only picture their node's physics shape, as those of our own exports do."""
    surfaces = (surface for node in scene if node.collider for surface in node.surfaces)
    return {surface.part for surface in surfaces if surface.material.name == PIECE_MATERIAL}


def _unpacked(path: Path) -> tuple[Json, bytes]:
    """Return the file's JSON, and its binary chunk if it is a GLB."""
    content = path.read_bytes()
    if not content.startswith(b"glTF"):
        return json.loads(content), b""
    version = content[_VERSION_AT]
    if version == 1:
        return {"asset": {"version": "1.0"}}, b""
    json_start = _HEADER_BYTES + _CHUNK_HEADER_BYTES
    json_end = json_start + int.from_bytes(content[_HEADER_BYTES : _HEADER_BYTES + 4], "little")
    return json.loads(content[json_start:json_end].rstrip(b"\0")), content[json_end + _CHUNK_HEADER_BYTES :]


def _primitives(tree: Json, mesh: int) -> list[Json]:
    """Return those primitives of a mesh that have triangles."""
    return [
        each
        for each in at(tree["meshes"], mesh)["primitives"]
        if each.get("mode", TRIANGLES) >= TRIANGLES
        and "POSITION" in each["attributes"]
        and _triangle_count(tree, each)
    ]


def _primitives_with_triangles(tree: Json, data: Data, mesh: int) -> list[tuple[Json, Ints]]:
    return [(each, _triangles(each, data)) for each in _primitives(tree, mesh)]


def _triangle_count(tree: Json, primitive: Json) -> int:
    corners = at(tree["accessors"], primitive.get("indices", primitive["attributes"]["POSITION"]))["count"]
    return max(corners // 3 if primitive.get("mode", TRIANGLES) == TRIANGLES else corners - 2, 0)


def _triangles(primitive: Json, data: Data) -> Ints:
    """Return a primitive's triangles as rows of three indices, whether it is a list, a strip or a fan."""
    mode = primitive.get("mode", TRIANGLES)
    if "indices" in primitive:
        corners = data.stored(primitive["indices"])[:, 0]
    else:
        corners = np.arange(len(data.stored(primitive["attributes"]["POSITION"])))
    if mode == TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    faces = np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
    if mode == TRIANGLE_STRIP:
        faces[1::2] = faces[1::2, ::-1]
    else:  # a fan
        faces[:, 0] = corners[0]
    return faces


def _surface(
    path: Path, primitive: Json, data: Data, materials: Materials, weights: Sequence[float]
) -> tuple[Surface, Ints]:
    """Return a primitive as a surface, and the indices of the vertices that its triangles use."""
    attributes = primitive["attributes"]
    triangles = _triangles(primitive, data)
    check_indices(path, triangles, len(data.stored(attributes["POSITION"])))
    used, corners = np.unique(triangles, return_inverse=True)
    faces = corners.reshape(-1, 3)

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
