import numpy as np
import pytest
from PIL import Image

from formats.writers import Gltf
from gabarites.formats.reading import read_model

TRIANGLE = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0]])


@pytest.fixture
def gltf():
    return Gltf()


@pytest.fixture
def triangles(gltf, tmp_path):
    def triangles():
        mesh = read_model(gltf.save(tmp_path / "a.gltf")).mesh
        return mesh.vertices[mesh.faces]

    return triangles


def plain(gltf, corners=TRIANGLE, **more):
    return {"attributes": {"POSITION": gltf.accessor(corners)}, **more}


def test_a_skin_stands_by_its_joints_and_not_by_its_node(gltf, triangles):
    primitive = plain(gltf)
    primitive["attributes"] |= {
        "JOINTS_0": gltf.accessor(np.zeros((3, 4)), "uint8"),
        "WEIGHTS_0": gltf.accessor([[1, 0, 0, 0]] * 3),
    }
    joint = gltf.add("nodes", {"translation": [0, 0, 5]})
    skin = {"joints": [joint], "inverseBindMatrices": gltf.accessor([np.diag([2, 2, 2, 1])])}
    gltf.node(primitive, skin=gltf.add("skins", skin), scale=[0.01] * 3)
    np.testing.assert_allclose(triangles(), [2 * TRIANGLE + (0, 0, 5)])


def test_a_nodes_morph_weights_overrule_its_meshs(gltf, triangles):
    primitive = plain(gltf, targets=[{"POSITION": gltf.accessor(TRIANGLE)}])
    gltf.node(primitive, {"weights": [0.5]})
    gltf.node(primitive, {"weights": [0.5]}, weights=[2])
    np.testing.assert_allclose(triangles(), [1.5 * TRIANGLE, 3 * TRIANGLE])


def test_instances_are_placed_and_what_is_hidden_or_has_no_positions_is_not(gltf, triangles):
    shifts = {"attributes": {"TRANSLATION": gltf.accessor([[0, 0, 1], [0, 0, 2]])}}
    gltf.node(plain(gltf), extensions={"EXT_mesh_gpu_instancing": shifts}, scale=[3, 3, 3])
    hidden = {"KHR_node_visibility": {"visible": False}}
    gltf.add("nodes", {"children": [gltf.node(plain(gltf))], "extensions": hidden})
    gltf.node({"attributes": {"NORMAL": gltf.accessor(TRIANGLE)}})
    np.testing.assert_allclose(triangles(), [3 * TRIANGLE + (0, 0, z) for z in (3, 6)])


def test_a_sparse_accessor_starts_from_zeros(gltf, triangles):
    positions = gltf.accessor(TRIANGLE, stored=False)
    gltf.tree["accessors"][positions]["sparse"] = {
        "count": 2,
        "indices": {"bufferView": gltf.view(bytes([1, 2])), "componentType": 5121},
        "values": {"bufferView": gltf.view(TRIANGLE[1:].astype("<f4").tobytes())},
    }
    gltf.node({"attributes": {"POSITION": positions}})
    np.testing.assert_allclose(triangles(), [TRIANGLE])


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_face_one_way(gltf, triangles, mode, order):
    gltf.node(plain(gltf, np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])[order], mode=mode))
    a, b, c = triangles().transpose(1, 0, 2)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 1]] * 2


def test_a_mask_is_cut_at_its_cutoff_and_a_sampler_is_kept(gltf, tmp_path):
    Image.fromarray(np.array([[[9, 9, 9, 40], [9, 9, 9, 60]]], "uint8")).save(tmp_path / "skin.png")
    sampler = gltf.add("samplers", {"wrapS": 33071, "magFilter": 9728})
    texture = gltf.add("textures", {"source": gltf.add("images", {"uri": "skin.png"}), "sampler": sampler})
    paint = {"baseColorTexture": {"index": texture}}
    gltf.add("materials", {"alphaMode": "MASK", "alphaCutoff": 0.2, "pbrMetallicRoughness": paint})
    gltf.node(plain(gltf, material=0))
    (material,) = read_model(gltf.save(tmp_path / "a.gltf")).mesh.materials
    assert material.image[0, :, 3].tolist() == [0, 255]
    assert (material.repeats, material.is_pixelated) == ((False, True), True)


def test_an_unknown_required_extension_is_named(gltf, tmp_path):
    gltf.node(plain(gltf))
    assert "ACME_dents" in read_model(gltf.save(tmp_path / "a.gltf", "ACME_dents")).warnings[0]
