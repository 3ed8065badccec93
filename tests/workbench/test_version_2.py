import shutil
from pathlib import Path

import numpy as np

from gabarites.files import Permit
from gabarites.geometry.pieces import kind_of
from gabarites.loading.model import settings_of
from gabarites.loading.options import LoadOptions
from gabarites.loading.sidecar import save_sidecar
from gabarites.workbench.documents import open_scene
from gabarites.workbench.library import Library
from loading.vehicles import CAR, write_obj


def test_stored_files_open_whole_and_are_written_back_alike(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/version_2", tmp_path, dirs_exist_ok=True)
    write_obj(tmp_path / "car.obj", CAR)
    models = [
        each.model for each in open_scene(tmp_path / "scene.toml", LoadOptions(), Library())[0].subjects
    ]
    kinds = [list(map(kind_of, model.gabarites.pieces)) for model in models]
    assert kinds == [["capsule", "box", "hull"], ["box"], ["box"]]
    sizes = [model.gabarites.boxes[0].size for model in models]
    np.testing.assert_allclose(sizes, [(1.8, 0.6, 4.4), (1.85, 1.4, 4.4), (1, 1, 3)], atol=0.06)
    text = save_sidecar(models[0], Permit(force=True), None).read_text()
    assert "version = 2" in text and "pieces = 3" in text
    again = open_scene(tmp_path / "scene.toml", LoadOptions(), Library())[0].subjects[0].model
    assert settings_of(again).gives_same(settings_of(models[0]))
