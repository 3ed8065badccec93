"""Adds a model's meshes to a glTF tree.

trimesh would split a mesh by material, and drop its clear coat, its samplers and its vertex colours.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.errors import plain
from gabarites.export.visuals.meshes import Visual, png_of
from gabarites.formats.gltf.data import Json
from gabarites.formats.material import Material, Pixels, to_linear

# OpenGL's constants, which glTF uses.
_UNSIGNED_INT = 5125
_FLOAT = 5126
_NEAREST = 9728
_LINEAR = 9729
_REPEAT = 10497
_CLAMP_TO_EDGE = 33071

_CLEARCOAT = "KHR_materials_clearcoat"


class MeshWriter:
    """Adds meshes to the tree that trimesh is exporting. `buffers` holds its buffer views, in order."""

    def __init__(self, tree: Json, buffers: dict[Any, bytes], images: Mapping[str, Pixels]) -> None:
        self._tree = tree
        self._buffers = buffers
        self._images = images
        self._image_indices: dict[str, int] = {}

    def add(self, name: str, visuals: Sequence[Visual]) -> int:
        """Add one mesh with a primitive for each visual, and return its index."""
        if any(visual.pbr.coat for visual in visuals):
            self._tree["extensionsUsed"] = [_CLEARCOAT]
        return self._append("meshes", {"name": name, "primitives": list(map(self._primitive, visuals))})

    def _primitive(self, visual: Visual) -> Json:
        job = visual.job
        attributes = {"POSITION": self._accessor(job.vertices), "NORMAL": self._accessor(job.normals)}
        if job.uvs is not None:
            attributes["TEXCOORD_0"] = self._accessor(job.uvs * (1, -1) + (0, 1))  # glTF's v runs down
        if job.colours is not None:
            attributes["COLOR_0"] = self._accessor(to_linear(job.colours))
        textures = {use: self._texture(file, job.material) for use, file in visual.images.items()}
        material = self._append("materials", _material(visual, textures))
        return {"attributes": attributes, "indices": self._accessor(job.faces.ravel()), "material": material}

    def _texture(self, file: str, material: Material) -> Json:
        """Add a texture, and return a reference to it. Each image is stored once."""
        if file not in self._image_indices:
            image = {"bufferView": self._view(png_of(self._images[file])), "mimeType": "image/png"}
            self._image_indices[file] = self._append("images", image)
        across, down = (_REPEAT if repeats else _CLAMP_TO_EDGE for repeats in material.repeats)
        sampler = {
            "wrapS": across,
            "wrapT": down,
            "magFilter": _NEAREST if material.is_pixelated else _LINEAR,
        }
        texture = {"source": self._image_indices[file], "sampler": self._append("samplers", sampler)}
        return {"index": self._append("textures", texture)}

    def _accessor(self, rows: NDArray[Any]) -> int:
        """Store a flat array of indices or a table of vectors, and return its accessor's index."""
        rows = rows.astype("<u4" if rows.ndim == 1 else "<f4")
        entry: Json = {"bufferView": self._view(rows.tobytes()), "count": len(rows)}
        if rows.ndim == 1:
            entry |= {"componentType": _UNSIGNED_INT, "type": "SCALAR"}
        else:
            entry |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
            entry |= {"componentType": _FLOAT, "type": f"VEC{rows.shape[1]}"}
        # At this stage trimesh keeps accessors, like buffers, in an ordered dict whose keys mean nothing.
        accessors = self._tree.setdefault("accessors", {})
        accessors[object()] = entry
        return len(accessors) - 1

    def _view(self, content: bytes) -> int:
        """Store bytes, padded to a multiple of four, and return their buffer view's index."""
        self._buffers[object()] = content + bytes(-len(content) % 4)
        return len(self._buffers) - 1

    def _append(self, key: str, entry: Json) -> int:
        """Add an entry to one of the tree's lists, and return its index."""
        entries = self._tree.setdefault(key, [])
        entries.append(entry)
        return len(entries) - 1


def _material(visual: Visual, textures: Mapping[str, Json]) -> Json:
    """Return a visual's glTF material. `textures` has a reference to each of its images, by use."""
    material = visual.job.material
    pbr = visual.pbr
    metallic_roughness = {
        "baseColorFactor": [*material.base_colour, material.opacity],
        "roughnessFactor": pbr.roughness,
        "metallicFactor": pbr.metallic,
        "baseColorTexture": textures.get("colour"),
        "metallicRoughnessTexture": textures.get("surface"),
    }
    coat = {"clearcoatFactor": pbr.coat, "clearcoatRoughnessFactor": pbr.coat_roughness}
    entry = {
        "name": plain(material.name),
        "pbrMetallicRoughness": _without_none(metallic_roughness),
        "emissiveFactor": np.minimum(pbr.glow, 1).tolist(),
        "alphaMode": "BLEND" if material.transparent else "OPAQUE",
        "doubleSided": True,
        "normalTexture": {**textures["normal"], "scale": pbr.relief} if "normal" in textures else None,
        "occlusionTexture": textures.get("surface") if "occlusion" in pbr.maps else None,
        "emissiveTexture": textures.get("glow"),
        "extensions": {_CLEARCOAT: coat} if pbr.coat else None,
    }
    return _without_none(entry)


def _without_none(entry: Json) -> Json:
    return {key: value for key, value in entry.items() if value is not None}
