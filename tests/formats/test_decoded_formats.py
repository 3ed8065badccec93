import random

import numpy as np
import pytest
import trimesh

from formats.writers import write_3ds, write_dae, write_draco, write_fbx, write_meshopt
from gabarites import GabaritesError, ModelLoader
from gabarites.formats import limits
from gabarites.formats.reading import read_model

BOX = trimesh.creation.box(bounds=[(0, 0, 0), (1, 2, 4)])
VERTICES, FACES = np.array(BOX.vertices), np.array(BOX.faces)
each_format = pytest.mark.parametrize(
    ("name", "write"),
    [
        ("draco.gltf", write_draco),
        ("meshopt.gltf", write_meshopt),
        ("car.dae", write_dae),
        ("car.fbx", write_fbx),
        ("car.3ds", write_3ds),
    ],
)


@each_format
def test_it_comes_in_metres_with_y_up_and_its_parts(tmp_path, name, write):
    mesh = read_model(write(tmp_path / name, VERTICES, FACES)).mesh
    corners = mesh.vertices[mesh.faces].reshape(-1, 3)
    np.testing.assert_allclose([corners.min(axis=0), corners.max(axis=0)], BOX.bounds, atol=1e-4)
    assert (len(mesh.faces), list(mesh.part_names)) == (12, ["body"])


@each_format
def test_mutated_files_give_a_mesh_or_our_error(tmp_path, name, write):
    rng = random.Random(name)

    def spoil(content):
        at = rng.randrange(len(content))
        return content[:at] + rng.choice([b"9", b"\xff", b"\0"]) + content[at + rng.choice([1, 1, 9999]) :]

    for _ in range(10):
        try:
            mesh = read_model(write(tmp_path / name, VERTICES, FACES, spoil)).mesh
        except GabaritesError as error:
            assert name in str(error)
        else:
            assert np.isfinite(mesh.vertices[mesh.faces]).all()


@each_format
def test_the_limit_on_triangles_holds(tmp_path, monkeypatch, name, write):
    monkeypatch.setattr(limits, "TRIANGLES", 11)
    with pytest.raises(GabaritesError, match="12 triangles"):
        read_model(write(tmp_path / name, VERTICES, FACES))


def test_a_few_bytes_that_claim_to_be_gigabytes_are_refused(tmp_path):
    with pytest.raises(GabaritesError, match="limit"):
        read_model(write_meshopt(tmp_path / "a.gltf", VERTICES, FACES, count=2_000_000_000))


def test_a_name_that_is_not_utf_8_does_not_stop_a_file(tmp_path):
    path = write_3ds(tmp_path / "a.3ds", VERTICES, FACES, name="Tür".encode("latin-1"))
    assert list(read_model(path).mesh.part_names) == ["Tür"]


def test_a_trimesh_scene_loads_from_memory():
    scene = trimesh.Scene()
    scene.add_geometry(BOX, "left")
    scene.add_geometry(BOX, "right", transform=trimesh.transformations.translation_matrix((1, 0, 0)))
    loader = ModelLoader(fit="classic", units="m", up="+y", forward="+z")
    np.testing.assert_allclose(loader.load_model_standard(scene).gabarites.box.size, (2, 2, 4))
    np.testing.assert_allclose(loader.load_model_standard(BOX).gabarites.box.size, (1, 2, 4))
