import json

import numpy as np
import pytest
import trimesh
import yourdfpy

from formats.writers import write_3ds, write_dae
from gabarites import ModelLoader
from gabarites.cli.main import main

BOX = trimesh.creation.box(bounds=[(0, 0, 0), (2, 1, 4)])


@pytest.fixture
def dae(tmp_path):
    """A box in centimetres, with Z up."""
    return write_dae(tmp_path / "car.dae", np.array(BOX.vertices), np.array(BOX.faces))


def test_inspect_says_what_the_file_declares(dae, capsys):
    assert main(["inspect", str(dae)]) == 0
    assert "declares up z and 0.01 m a unit" in capsys.readouterr().out
    main(["inspect", str(dae), "--json"])
    assert json.loads(capsys.readouterr().out)["declared"] == {"up": "z", "metres_per_unit": 0.01}


@pytest.mark.parametrize(("up", "units", "count"), [("z", "cm", 2), ("y", "m", 0)])
def test_flags_that_repeat_it_are_warned_of(dae, up, units, count):
    model = ModelLoader(fit="classic", up=up, units=units).load_model_standard(dae)
    assert sum("twice" in warning for warning in model.warnings) == count


@pytest.mark.parametrize(("name", "write"), [("car.dae", write_dae), ("car.3ds", write_3ds)])
def test_a_urdf_has_its_pieces_on_the_axes_that_the_mesh_is_written_on(tmp_path, name, write):
    path = write(tmp_path / name, np.array(BOX.vertices), np.array(BOX.faces))
    flags = ["--shapes", "box", "--pieces", "1", "--fit", "enclose", "--units", "m", "--up", "y"]
    assert main(["fit", str(path), *flags, "--format", "urdf", "-o", str(tmp_path)]) == 0
    robot = yourdfpy.URDF.load(
        tmp_path / "car.urdf", build_collision_scene_graph=True, load_collision_meshes=True
    )
    np.testing.assert_allclose(robot.collision_scene.bounds, [(0, -4, 0), (2, 0, 1)], atol=0.02)
