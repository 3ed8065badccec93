import base64
import json
import random
import struct

import numpy as np
import pytest
import trimesh
from PIL import Image

from gabarites import GabaritesError
from gabarites.formats.folders import passed_over
from gabarites.formats.reading import read_model
from gabarites.geometry.mesh.sampling import face_normals_and_areas


@pytest.mark.parametrize(
    ("suffix", "form"), [("glb", "glb"), ("stl", "stl"), ("stl", "stl_ascii"), ("ply", "ply")]
)
def test_whole_files_read_and_mutated_ones_give_a_mesh_or_our_error(tmp_path, suffix, form):
    path = tmp_path / f"box.{suffix}"
    trimesh.creation.box((1, 2, 4)).export(path, file_type=form)
    mesh = read_model(path).mesh
    assert np.ptp(mesh.vertices, axis=0).tolist() == [1, 2, 4]
    assert face_normals_and_areas(mesh.vertices, mesh.faces)[1].sum() == 28
    rng, original = random.Random(0), path.read_bytes()
    for _ in range(100):
        at = rng.randrange(len(original))
        path.write_bytes(
            original[:at] + rng.choice([b"9", b"\xff", b"\0"]) + original[at + rng.choice([1, 1, 999]) :]
        )
        try:
            mesh = read_model(path).mesh
        except GabaritesError as error:
            assert path.name in str(error)
        else:
            assert np.isfinite(mesh.vertices[mesh.faces]).all()


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_with_mixed_polygons_and_colours(tmp_path, form):
    rows = [("fffBBB", (x, y, 0, 255, 0, 51)) for x, y in [(0, 0), (2, 1), (4, 0), (2, 3), (4, 3)]]
    rows += [("Biii", (3, 2, 4, 3)), ("Biiii", (4, 0, 1, 2, 3))]
    header = f"ply\nformat {form} 1.0\nelement vertex 5\n"
    header += "".join(
        f"property {each}\n"
        for each in ("float x", "float y", "float z", "uchar red", "uchar green", "uchar blue")
    )
    header += "element face 2\nproperty list uchar int vertex_indices\nend_header\n"
    order = ">" if "big" in form else "<"
    body = [
        (" ".join(map(str, row)) + "\n").encode() if form == "ascii" else struct.pack(order + codes, *row)
        for codes, row in rows
    ]
    (tmp_path / "a.ply").write_bytes(header.encode() + b"".join(body))
    mesh = read_model(tmp_path / "a.ply").mesh
    assert face_normals_and_areas(mesh.vertices, mesh.faces)[1].sum() == 7
    np.testing.assert_allclose(mesh.colours, [[1, 0, 0.2]] * 5)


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


def test_what_cannot_be_read_says_what_to_do(tmp_path):
    with pytest.raises(GabaritesError, match=r"cannot find car\.bin"):
        read_model(gltf(tmp_path, buffers=[{"uri": "car.bin"}]))
    (tmp_path / "car.max").write_text("scene")
    with pytest.raises(GabaritesError, match="export it as OBJ"):
        read_model(tmp_path / "car.max")
    assert "car.max" in passed_over([tmp_path])[0]
