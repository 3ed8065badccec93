import base64
import json
import struct

import pytest
from PIL import Image

from gabarites import GabaritesError
from gabarites.formats.reading import read_model


def gltf(tmp_path, **changes):
    data = struct.pack("<9f6H", 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 65535, 0, 0, 65535)
    attributes = {"POSITION": 0, "TEXCOORD_0": 1}
    tree = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "data:;base64," + base64.b64encode(data).decode(), "byteLength": 48}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
            {
                "bufferView": 0,
                "byteOffset": 36,
                "componentType": 5123,
                "count": 3,
                "type": "VEC2",
                "normalized": True,
            },
        ],
        "meshes": [{"primitives": [{"attributes": attributes, "material": index} for index in (0, 1)]}],
        "materials": [
            {"name": "paint", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}},
            {
                "name": "glass",
                "alphaMode": "BLEND",
                "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 1, 0.3]},
            },
        ],
        "textures": [{"source": 0}],
        "images": [{"uri": "my%20skin.png"}],
        "nodes": [
            {"name": "door", "translation": [10, 0, 0], "children": [1]},
            {"name": "Object_4", "mesh": 0, "scale": [2, 2, 2]},
            {"name": "wheel", "mesh": 0},
        ],
    }
    (tmp_path / "car.gltf").write_text(json.dumps(tree | changes))
    return tmp_path / "car.gltf"


def test_gltf_nodes_parts_and_materials(tmp_path):
    assert "skin.png" in read_model(gltf(tmp_path)).warnings[0]
    Image.new("RGB", (2, 2)).save(tmp_path / "my skin.png")
    mesh = read_model(gltf(tmp_path)).mesh
    assert sorted(mesh.part_names) == ["door", "wheel"]
    door = mesh.vertices[mesh.faces[mesh.face_parts == mesh.part_names.index("door")]]
    assert door.tolist() == [[[10, 0, 0], [12, 0, 0], [10, 2, 0]]] * 2
    assert mesh.uvs[mesh.face_uvs[0]].tolist() == [[0, 1], [1, 1], [0, 0]]
    paint, glass = mesh.materials
    assert (paint.texture.name, glass.opacity, glass.base_colour) == ("my skin.png", 0.3, (0, 0, 1))


def test_a_missing_buffer_is_named(tmp_path):
    with pytest.raises(GabaritesError, match=r"cannot find car\.bin"):
        read_model(gltf(tmp_path, buffers=[{"uri": "car.bin"}]))
