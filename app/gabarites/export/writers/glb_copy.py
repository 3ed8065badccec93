"""Copies a drawing from the glTF that the model was read from, so that nothing of it is lost in translation.

Nodes, extras, materials, skins, morph targets, animations, lights and cameras stay as the file has them.
Whatever is compressed in a way that the target cannot read is unpacked.
"""

import contextlib
from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.export.drawings import Drawing, DrawnNode
from gabarites.export.visuals import png_of, suffix_of
from gabarites.export.writers.glb_document import Document
from gabarites.formats.gltf.data import Json, at
from gabarites.formats.gltf.nodes import INSTANCING
from gabarites.formats.mesh import Gltf, Node
from gabarites.formats.textures import content_of, decode
from gabarites.kernels.types import Mask

# The extensions that only some engines read.
WEBP = "EXT_texture_webp"
KTX2 = "KHR_texture_basisu"
QUANTIZATION = "KHR_mesh_quantization"
SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"

_IMAGE_EXTENSIONS = {".webp": WEBP, ".ktx2": KTX2}
_LIGHTS = "KHR_lights_punctual"
_QUANTIZABLE = ("POSITION", "NORMAL", "TANGENT", "TEXCOORD")
_NODE_KEYS = ("name", "matrix", "translation", "rotation", "scale", "extras")


def can_copy(gltf: Gltf, drawing: Drawing, reads: Collection[str]) -> bool:
    """Return whether a copy would look right in an engine that reads these extensions."""
    if SPECULAR_GLOSSINESS in gltf.tree.get("extensionsUsed", ()) and SPECULAR_GLOSSINESS not in reads:
        return False
    sources = [node.source for node in drawing.nodes if node.source is not None]
    numbers = {gltf.numbers[source] for source in sources}
    drawn = [_entry_of(gltf, node) for node in drawing.nodes if node.source is not None and node.visuals]
    bones = {bone for each in drawn if "skin" in each for bone in gltf.tree["skins"][each["skin"]]["joints"]}
    has_instances = any(INSTANCING in each.get("extensions", {}) for each in drawn)
    return len(sources) == len(drawing.nodes) and bones <= numbers and not has_instances


def _entry_of(gltf: Gltf, node: DrawnNode) -> Json:
    assert node.source is not None
    return gltf.tree["nodes"][gltf.numbers[node.source]]


class Copier:
    """Copies from one glTF into a document. What several nodes share is copied once."""

    def __init__(self, document: Document, gltf: Gltf, nodes: tuple[Node, ...], reads: Collection[str]):
        self._document = document
        self._gltf = gltf
        self._tree = gltf.tree
        self._nodes = nodes
        self._reads = reads
        self._mesh = cache(self._copy_mesh)
        self._attribute = cache(self._copy_attribute)
        self._material = cache(self._copy_material)
        self._texture = cache(self._copy_texture)
        self._image = cache(self._copy_image)
        self._table = cache(self._copy_table)
        self._entry = cache(lambda key, index: document.add(key, at(gltf.tree[key], index)))
        document.tree["asset"] |= _chosen(gltf.tree.get("asset", {}), "copyright", "extras")

    def add(self, drawing: Drawing, parent: int | None) -> None:
        """Add a drawing. Its nodes keep their own transforms, under one that stands them up."""
        copies: dict[int, int] = {}  # by the file's numbers
        holders: dict[int | None, int] = {}  # by the rows of the nodes that they stand in for
        numbers = self._gltf.numbers
        for node in drawing.nodes:
            assert node.source is not None
            above = self._nodes[node.source].parent
            holder = None if above is None else copies.get(numbers[above])
            if holder is None:
                if above not in holders:
                    matrix = drawing.from_file @ (np.eye(4) if above is None else self._nodes[above].matrix)
                    holders[above] = self._document.node({"name": "model"}, parent, matrix)
                holder = holders[above]
            copies[numbers[node.source]] = self._document.node(self._node(node), holder)
        self._add_skins(copies)
        for animation in self._tree.get("animations", []):
            self._add_animation(animation, copies)

    def _node(self, node: DrawnNode) -> Json:
        given = _entry_of(self._gltf, node)
        entry = _chosen(given, *_NODE_KEYS)
        if node.visuals:
            entry |= _chosen(given, "weights")
            entry["mesh"] = self._mesh(given["mesh"], node.triangles.tobytes())
        if "camera" in given:
            entry["camera"] = self._entry("cameras", given["camera"])
        if _LIGHTS in given.get("extensions", {}):
            entry["extensions"] = _chosen(given["extensions"], _LIGHTS)
            self._document.tree.setdefault("extensions", {})[_LIGHTS] = self._tree["extensions"][_LIGHTS]
        return entry

    def _copy_mesh(self, index: int, marks: bytes) -> int:
        """Copy those triangles of a mesh that are marked, with only the vertices that they use."""
        is_kept: Mask = np.frombuffer(marks, bool)
        primitives = []
        for given, faces in self._gltf.primitives(index):
            used, corners = np.unique(faces[is_kept[: len(faces)]], return_inverse=True)
            is_kept = is_kept[len(faces) :]
            if not len(used):
                continue
            rows = used.astype(np.int64).tobytes()
            attributes, *targets = (
                {name: self._attribute(name, each[name], rows) for name in each}
                for each in (given["attributes"], *given.get("targets", []))
            )
            entry = {"attributes": attributes, "indices": self._document.indices(corners)}
            if targets:
                entry["targets"] = targets
            if "material" in given:
                entry["material"] = self._material(given["material"])
            primitives.append(entry | _chosen(given, "extras"))
        entry = _chosen(self._tree["meshes"][index], "name", "weights", "extras")
        return self._document.add("meshes", entry | {"primitives": primitives})

    def _copy_attribute(self, name: str, index: int, rows: bytes) -> int:
        used = np.frombuffer(rows, np.int64)
        values = self._gltf.stored(index)[used]
        if values.dtype.kind != "f" and name.startswith(_QUANTIZABLE):
            if QUANTIZATION in self._reads:
                self._document.required.add(QUANTIZATION)
            else:
                values = self._gltf.floats(index, used)
        is_normalized = values.dtype.kind != "f" and self._tree["accessors"][index].get("normalized", False)
        return self._document.accessor(values, is_normalized)

    def _copy_table(self, index: int) -> int:
        return self._document.accessor(self._gltf.floats(index, slice(None)), is_attribute=False)

    def _copy_material(self, index: int) -> int:
        given = self._tree["materials"][index]
        entry = self._with_textures(given)
        # A factor that only scaled a lost image would make the whole surface glow, or shine as metal.
        if "emissiveTexture" in given.keys() - entry.keys():
            entry.pop("emissiveFactor", None)
        old, new = (each.get("pbrMetallicRoughness", {}) for each in (given, entry))
        if "metallicRoughnessTexture" in old.keys() - new.keys():
            new["metallicFactor"] = 0
        return self._document.add("materials", entry)

    def _with_textures(self, given: Json) -> Json:
        """Copy a material, or a block of one, and its textures. Those that cannot be had are left out."""
        entry = {}
        for key, value in given.items():
            if not isinstance(value, dict) or key == "extras":
                entry[key] = value
            elif not key.endswith("Texture"):
                entry[key] = self._with_textures(value)
            elif (index := self._texture(value["index"])) is not None:
                entry[key] = value | {"index": index}
        return entry

    def _copy_texture(self, index: int) -> int | None:
        """Copy a texture with the first of its images that the target reads. A plain one comes last."""
        given = at(self._tree["textures"], index)
        choices = (*given.get("extensions", {}).values(), given)
        image = next(filter(None, (self._image(each.get("source")) for each in choices)), None)
        if image is None:
            return None
        source, extension = image
        entry = _chosen(given, "name")
        if "sampler" in given:
            entry["sampler"] = self._entry("samplers", given["sampler"])
        if extension:
            self._document.required.add(extension)
        entry |= {"extensions": {extension: {"source": source}}} if extension else {"source": source}
        return self._document.add("textures", entry)

    def _copy_image(self, index: int | None) -> tuple[int, str | None] | None:
        """Copy an image, and return its index and the extension that it needs; or None if it is lost."""
        if index is None or index not in self._gltf.images:
            return None
        with contextlib.suppress(GabaritesError):  # loading has warned of it
            content = content_of(self._gltf.images[index])
            suffix = suffix_of(content)
            extension = _IMAGE_EXTENSIONS.get(suffix)
            if not suffix or (extension and extension not in self._reads):
                content = png_of(decode(content, ""))
                suffix = ".png"
                extension = None
            name = str(self._tree["images"][index].get("name", ""))
            return self._document.image(content, suffix, name), extension
        return None

    def _add_skins(self, copies: dict[int, int]) -> None:
        @cache
        def skin(index: int) -> int:
            given = self._tree["skins"][index]
            entry = _chosen(given, "name", "extras") | {"joints": [copies[each] for each in given["joints"]]}
            if "inverseBindMatrices" in given:
                entry["inverseBindMatrices"] = self._table(given["inverseBindMatrices"])
            return self._document.add("skins", entry)

        for number, index in copies.items():
            node = self._document.tree["nodes"][index]
            if "mesh" in node and "skin" in self._tree["nodes"][number]:
                node["skin"] = skin(self._tree["nodes"][number]["skin"])

    def _add_animation(self, given: Json, copies: dict[int, int]) -> None:
        """Copy those channels of an animation that move the copied nodes."""
        channels: list[Json] = []
        samplers = []
        for channel in given["channels"]:
            node = copies.get(channel["target"].get("node"))
            path = channel["target"]["path"]
            if node is not None and (path != "weights" or "mesh" in self._document.tree["nodes"][node]):
                sampler = at(given["samplers"], channel["sampler"])
                samplers.append(sampler | {key: self._table(sampler[key]) for key in ("input", "output")})
                channels.append({"sampler": len(channels), "target": {"node": node, "path": path}})
        if channels:
            entry = _chosen(given, "name", "extras")
            self._document.add("animations", entry | {"channels": channels, "samplers": samplers})


def _chosen(entry: Json, *keys: str) -> dict[str, Any]:
    return {key: entry[key] for key in keys if key in entry}
