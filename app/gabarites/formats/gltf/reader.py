"""Reads GLB and glTF. trimesh decodes the geometry and the nodes; files and materials are found here."""

import base64
import io
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.finder import Finder
from gabarites.formats.gltf.materials import Json, Materials
from gabarites.formats.material import to_srgb
from gabarites.formats.mesh import ReadingLog
from gabarites.formats.surfaces import Surface
from gabarites.formats.textures import Textures
from gabarites.kernels.types import Floats

_TRIANGLES, _FAN = 4, 6
_UNREAD = re.compile("draco|meshopt|gpu_instancing")


def read_gltf(path: Path, log: ReadingLog) -> list[Surface]:
    from trimesh.exchange.gltf import load_gltf  # slow to import

    tree, packed = _unpacked(path)
    _check_supported(path, tree, log)
    finder = Finder(path)
    buffers = [_buffer(path, entry.get("uri"), packed, finder, log) for entry in tree.get("buffers", [])]
    materials = Materials(path, tree, buffers, Textures(finder, log))
    meshes = [
        [primitive for primitive in mesh["primitives"] if primitive.get("mode", _TRIANGLES) >= _TRIANGLES]
        for mesh in tree.get("meshes", [])
    ]
    loaded = load_gltf(
        io.BytesIO(json.dumps(_geometry_only(tree, meshes, materials)).encode()),
        resolver={str(index): content for index, content in enumerate(buffers)},
        skip_materials=True,
    )
    shapes = loaded["geometry"]
    primitives = dict(zip(shapes, (primitive for mesh in meshes for primitive in mesh)))
    count = sum(len(shapes[edge["geometry"]]["faces"]) for edge in loaded["graph"] if "geometry" in edge)
    limits.check_count(path, count, limits.TRIANGLES, "triangles")

    surfaces = []
    placed = {loaded["base_frame"]: (np.eye(4), "")}
    for edge in loaded["graph"]:  # parents come first
        matrix, name = placed[edge["frame_from"]]
        matrix, name = matrix @ edge["matrix"], _name(tree, edge["frame_to"], name)
        placed[edge["frame_to"]] = matrix, name
        if "geometry" in edge:
            shape, primitive = shapes[edge["geometry"]], primitives[edge["geometry"]]
            extras = shape.get("vertex_attributes", {})
            normals, uvs, colours = shape.get("vertex_normals"), extras.get("_uv"), extras.get("_colour")
            whole = not tree["accessors"][primitive["attributes"]["POSITION"]].get("normalized")
            points = shape["vertices"] if whole else _fractions(shape["vertices"])
            surfaces.append(
                Surface(
                    part=name or "default",
                    material=materials.of(primitive),
                    vertices=points @ matrix[:3, :3].T + matrix[:3, 3],
                    faces=shape["faces"].astype(np.int32),
                    normals=None if normals is None else normals @ np.linalg.pinv(matrix[:3, :3]),
                    uvs=None if uvs is None else _fractions(uvs) * (1, -1) + (0, 1),
                    colours=None if colours is None else to_srgb(_fractions(colours)[:, :3]),
                )
            )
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


def _check_supported(path: Path, tree: Json, log: ReadingLog) -> None:
    if not str(tree.get("asset", {}).get("version", "2")).startswith("2"):
        raise GabaritesError(f"{path}: only glTF 2.0 is read; export it again as that")
    for extension in filter(_UNREAD.search, tree.get("extensionsUsed", [])):
        if extension in tree.get("extensionsRequired", []) or "instancing" in extension:
            raise GabaritesError(
                f"{path}: {extension} is not read; export it with no compression or instancing"
            )
    for accessor in tree.get("accessors", []):
        limits.check_count(path, accessor["count"], limits.VERTICES, "values in one accessor")
    for primitive in (primitive for mesh in tree.get("meshes", []) for primitive in mesh["primitives"]):
        if (
            primitive.get("mode") == _FAN
            or "sparse" in tree["accessors"][primitive["attributes"]["POSITION"]]
        ):
            raise GabaritesError(
                f"{path}: triangle fans and sparse positions are not read; export plain triangles"
            )
    if tree.get("skins"):
        log.warn(f"{path.name}: its skeleton is ignored, so skinned parts are read as they were modelled")


def _buffer(path: Path, uri: str | None, packed: bytes, finder: Finder, log: ReadingLog) -> bytes:
    if uri is None:
        return packed
    if uri.startswith("data:"):
        return base64.b64decode(uri.partition(",")[2])
    file = finder.find([uri], finder.folder)
    if file is None:
        raise GabaritesError(f"{path}: cannot find {uri}, which holds its geometry")
    limits.check_readable(file, limits.MODEL_BYTES)
    log.files.append(file)
    return file.read_bytes()


def _geometry_only(tree: Json, meshes: list[list[Json]], materials: Materials) -> Json:
    """What trimesh is shown. Nodes are named by number, since it renames those that share a name."""

    def bare(primitive: Json) -> Json:
        # It passes on attributes that start with an underscore untouched.
        names = {
            "POSITION": "POSITION",
            "NORMAL": "NORMAL",
            "COLOR_0": "_colour",
            materials.uv_set(primitive): "_uv",
        }
        attributes = {names[name]: index for name, index in primitive["attributes"].items() if name in names}
        return _only(primitive, "indices", "mode") | {"attributes": attributes}

    nodes = tree.get("nodes", [])
    children = {child for node in nodes for child in node.get("children", [])}
    return _only(tree, "accessors", "bufferViews", "scene") | {
        "buffers": [{"uri": str(index)} for index in range(len(tree.get("buffers", [])))],
        "meshes": [{"primitives": list(map(bare, mesh))} for mesh in meshes],
        "nodes": [
            _only(node, "children", "mesh", "matrix", "translation", "rotation", "scale") for node in nodes
        ],
        "scenes": tree.get("scenes") or [{"nodes": sorted(set(range(len(nodes))) - children)}],
    }


def _only(entry: Json, *keys: str) -> Json:
    return {key: entry[key] for key in keys if key in entry}


def _name(tree: Json, frame: str, inherited: str) -> str:
    """The node's name, else its mesh's, else its parent's. Asset sites call every leaf Object_7 or so."""
    if not frame.isdigit():  # one of a node's several primitives
        return inherited
    node = tree["nodes"][int(frame)]
    given = [node.get("name"), tree["meshes"][node["mesh"]].get("name") if "mesh" in node else None]
    names = [str(name) for name in given if name]
    return next(
        (name for name in names if not re.fullmatch(r"Object_\d+", name)), inherited or "".join(names[:1])
    )


def _fractions(values: Any) -> Floats:
    return values / np.iinfo(values.dtype).max if values.dtype.kind in "iu" else values.astype(np.float64)
