import random

import numpy as np
import pytest
import trimesh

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


def test_a_format_that_is_not_read_says_what_to_do(tmp_path):
    (tmp_path / "car.max").write_text("scene")
    with pytest.raises(GabaritesError, match="export it as OBJ"):
        read_model(tmp_path / "car.max")
    assert "car.max" in passed_over([tmp_path])[0]
