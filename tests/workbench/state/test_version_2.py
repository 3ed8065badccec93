import shutil
from pathlib import Path

import numpy as np

from gabarites import Scene
from gabarites.files import Permit
from gabarites.geometry.pieces import kind_of
from gabarites.loading.sidecar import save_sidecar
from loading.vehicles import CAR, write_obj


def test_stored_files_open_whole_and_are_written_back_alike(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "fixtures/version_2", tmp_path, dirs_exist_ok=True)
    write_obj(tmp_path / "car.obj", CAR)
    models = [each.model for each in Scene.load(tmp_path / "scene.toml").subjects]
    kinds = [list(map(kind_of, model.gabarites.pieces)) for model in models]
    assert kinds == [["capsule", "box", "hull"], ["box"], ["box"]]
    sizes = [model.gabarites.boxes[0].size for model in models]
    np.testing.assert_allclose(sizes, [(1.8, 0.6, 4.4), (1.85, 1.4, 4.4), (1, 1, 3)], atol=0.06)
    text = save_sidecar(models[0], Permit(force=True), None).read_text()
    assert "version = 4" in text and "pieces = 3" in text
    again = Scene.load(tmp_path / "scene.toml").subjects[0].model
    assert again.settings.gives_same(models[0].settings)
