import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from gabarites import ModelLoader
from gabarites.cli.main import main
from gabarites.files import Permit
from gabarites.loading.model_loader import revised
from gabarites.loading.options import LoadOptions
from gabarites.loading.sidecar import save_sidecar, sidecar_path
from loading.vehicles import CAR, write_obj
from oracles import capsule_rows
from stage import capsules_of

EDIT = np.array([[0.1, 0.7, -1.3, 0.2, 0.6, 1.4, 0.81]])


def test_an_edit_is_saved_and_comes_back(car):
    save_sidecar(
        ModelLoader(fit="classic", length=5).load_model_standard(car).with_pieces(capsules_of(EDIT)),
        Permit(),
        None,
    )
    model = ModelLoader().load_model_standard(car)
    np.testing.assert_allclose(capsule_rows(model.gabarites), EDIT, rtol=0, atol=1e-12)
    assert (model.is_edited, model.options.length, model.warnings) == (True, 5, ())
    other = ModelLoader(fit="enclose").load_model_standard(car)
    assert not other.is_edited and "set aside" in other.warnings[0]
    write_obj(car, CAR)
    assert "has changed" in ModelLoader().load_model_standard(car).warnings[0]


def test_the_version_1_sample(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "fixtures/car.gabarites.toml", tmp_path)
    model = ModelLoader().load_model_standard(write_obj(tmp_path / "car.obj", CAR))
    np.testing.assert_allclose(capsule_rows(model.gabarites)[1], [0.3, 0.7, -1.6, 0.3, 0.7, 1.6, 0.55])


def test_models_of_one_name_keep_their_own_settings(car):
    assert (
        save_sidecar(ModelLoader(fit="classic").load_model_standard(car), Permit(), None).name
        == "car.gabarites.toml"
    )
    assert sidecar_path(car.with_suffix(".glb")).name == "car.glb.gabarites.toml"


def test_revising(car):
    model = ModelLoader(fit="classic").load_model_standard(car).with_pieces(capsules_of(EDIT))
    car.unlink()
    flipped = revised(model, LoadOptions("classic", forward="-z"))
    np.testing.assert_allclose(capsule_rows(flipped.gabarites), EDIT * [-1, 1, -1, -1, 1, -1, 1], atol=1e-12)
    refitted = revised(model, LoadOptions("enclose"))
    assert refitted.draw_jobs is model.draw_jobs
    assert (flipped.is_edited, refitted.is_edited) == (True, False)


def test_inspect_goes_on_past_bad_files(car, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    assert (
        main(["inspect", "--json", str(tmp_path / "empty"), str(tmp_path / "gone.obj"), str(tmp_path)]) == 2
    )
    empty, gone, found = map(json.loads, capsys.readouterr().out.splitlines())
    assert "folder" in empty["error"] and "gone.obj" in gone["error"]
    assert (found["file"], found["triangles"], found["metres_per_unit"]) == (str(car), 268, 0.01)


def test_inspect_prints_names_as_plain_text(tmp_path, capsys):
    assert main(["inspect", str(write_obj(tmp_path / "car.obj", {"\x1b[31m[red]": CAR["body"]}))]) == 0
    printed = capsys.readouterr().out
    assert "\\x1b[31m[red]" in printed and "4.40 m long" in printed


def test_settings_are_found_with_their_suffix_in_any_letter_case(tmp_path):
    write_obj(tmp_path / "car[1].obj", CAR)
    (tmp_path / "car[1].gabarites.TOML").write_text("length = 3.0")
    model = ModelLoader().load_model_standard(tmp_path / "car[1].obj")
    assert model.gabarites.box.size[2] == pytest.approx(3)
