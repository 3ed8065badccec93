"""Adds a model to a glTF tree, as one mesh. trimesh would split it, and drop its coat, samplers and vertex
colours.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.errors import plain
from gabarites.export.body import Body
from gabarites.export.visuals import Visual, png_of
from gabarites.formats.gltf.data import Json
from gabarites.formats.material import to_linear

_FLOAT, _UNSIGNED = 5126, 5125
_REPEAT, _CLAMP, _NEAREST, _LINEAR = 10497, 33071, 9728, 9729
_COAT = "KHR_materials_clearcoat"


def add_model(tree: Json, buffers: dict[Any, bytes], name: str, body: Body) -> int:
    """`buffers` are the contents of the buffer views, in order. Gives the mesh's index."""

    def listed(key: str, entry: Json) -> int:
        entries = tree.setdefault(key, {} if key == "accessors" else [])
        entries.update({object(): entry}) if key == "accessors" else entries.append(entry)
        return len(entries) - 1

    def view(content: bytes) -> int:
        buffers[object()] = content + bytes(-len(content) % 4)
        return len(buffers) - 1

    def accessor(rows: NDArray[Any]) -> int:
        rows = rows.astype("<f4" if rows.ndim > 1 else "<u4")
        entry = {"bufferView": view(rows.tobytes()), "count": len(rows)}
        if rows.ndim == 1:
            return listed("accessors", entry | {"componentType": _UNSIGNED, "type": "SCALAR"})
        bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return listed("accessors", entry | bounds | {"componentType": _FLOAT, "type": f"VEC{rows.shape[1]}"})

    @cache
    def image(file: str) -> int:
        return listed("images", {"bufferView": view(png_of(body.images[file])), "mimeType": "image/png"})

    def primitive(look: Visual) -> Json:
        job, (across, down) = look.job, (_REPEAT if each else _CLAMP for each in look.job.material.repeats)
        attributes = {"POSITION": accessor(job.vertices), "NORMAL": accessor(job.normals)}
        attributes |= {} if job.uvs is None else {"TEXCOORD_0": accessor(job.uvs * (1, -1) + (0, 1))}
        attributes |= {} if job.colours is None else {"COLOR_0": accessor(to_linear(job.colours))}
        sampler = {
            "wrapS": across,
            "wrapT": down,
            "magFilter": _NEAREST if job.material.is_pixelated else _LINEAR,
        }
        textures = {
            use: {
                "index": listed("textures", {"source": image(file), "sampler": listed("samplers", sampler)})
            }
            for use, file in look.images.items()
        }
        material = listed("materials", _material(look, textures))
        return {"attributes": attributes, "indices": accessor(job.faces.ravel()), "material": material}

    if any(look.finish.coat for look in body.looks):
        tree["extensionsUsed"] = [_COAT]
    return listed("meshes", {"name": name, "primitives": list(map(primitive, body.looks))})


def _material(look: Visual, textures: Mapping[str, Json]) -> Json:
    material, finish = look.job.material, look.finish
    metal = {
        "baseColorFactor": [*material.base_colour, material.opacity],
        "roughnessFactor": finish.roughness,
        "metallicFactor": finish.metallic,
        "baseColorTexture": textures.get("colour"),
        "metallicRoughnessTexture": textures.get("surface"),
    }
    coat = {"clearcoatFactor": finish.coat, "clearcoatRoughnessFactor": finish.coat_roughness}
    entry = {
        "name": plain(material.name),
        "pbrMetallicRoughness": {key: value for key, value in metal.items() if value is not None},
        "emissiveFactor": np.minimum(finish.glow, 1).tolist(),
        "alphaMode": "BLEND" if material.transparent else "OPAQUE",
        "doubleSided": True,
        "normalTexture": textures.get("normal") and {**textures["normal"], "scale": finish.relief},
        "occlusionTexture": textures.get("surface") if "occlusion" in finish.maps else None,
        "emissiveTexture": textures.get("glow"),
        "extensions": {_COAT: coat} if finish.coat else None,
    }
    return {key: value for key, value in entry.items() if value is not None}
