"""A saved scene opens as it was saved, whatever would be guessed or found today."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from gabarites import GabaritesError, ModelLoader, Scene
from gabarites.loading import model_loader
from gabarites.loading.model_loader import revised
from gabarites.loading.options import LoadOptions
from loading.vehicles import CAR, VEHICLES, write_obj

SAMPLE = Path(__file__).parents[2] / "fixtures/version_3/scene.toml"
NEWEST_SAMPLE = Path(__file__).parents[2] / "fixtures/version_4/scene.toml"


@pytest.fixture
def stored(tmp_path):
    write_obj(tmp_path / "car.obj", CAR)
    return Path(shutil.copy(SAMPLE, tmp_path))


def car_in(path):
    return Scene.load(path).subjects[0].model


@pytest.mark.parametrize("sample", [SAMPLE, NEWEST_SAMPLE])
def test_a_sample_opens_whole_and_is_written_back_in_the_newest_version(stored, sample):
    shutil.copy(sample, stored)
    scene = Scene.load(stored)
    car, post = scene.subjects
    assert scene.closest(car, post).clearance == pytest.approx(6 - 0.125 - 4.5)
    np.testing.assert_allclose(car.model.gabarites.box.size, (3.7, 2.8, 8.8))
    np.testing.assert_allclose(car.model.gabarites.box.center, (0, 1.4, 0.5))
    np.testing.assert_allclose(post.gabarites_on_load.box.size, (0.5, 2, 0.5))
    assert "8.80 m is a guess" in car.model.warnings[0]
    assert "forward -z, as when the scene was saved" in car.model.stance.assumed
    scene.save(stored)
    assert stored.read_text() == NEWEST_SAMPLE.read_text()


def test_a_saved_scene_opens_with_no_search_and_the_same_words(tmp_path, monkeypatch):
    write_obj(tmp_path / "car.obj", {name: (100 * points, faces) for name, (points, faces) in CAR.items()})
    model = ModelLoader().load_model_standard(tmp_path / "car.obj")
    scene = Scene()
    scene.add(model)
    scene.save(tmp_path / "scene.toml")
    monkeypatch.delattr(model_loader, "fit_gabarites")
    again = car_in(tmp_path / "scene.toml")
    np.testing.assert_equal(again.gabarites.pieces, model.gabarites.pieces)
    assert again.warnings == model.warnings
    assert "centimetres" in again.stance.assumed


def test_a_changed_mesh_keeps_its_axes_and_scale_and_is_fitted_again(stored):
    stored.write_text(stored.read_text().replace("snug", "enclose").replace("pieces = 2", "pieces = 1"))
    write_obj(stored.with_name("car.obj"), VEHICLES["double_decker"])
    bus = car_in(stored)
    np.testing.assert_array_equal(bus.stance.forward, (0, 0, -1))
    np.testing.assert_allclose(bus.gabarites.boxes[0].size, (5, 8.6, 20), atol=1e-3)


def test_a_correction_sets_aside_only_the_pin_that_it_bears_on(stored):
    car = car_in(stored)
    turned = revised(car, LoadOptions(forward="z")).stance
    assert (turned.forward[2], turned.metres_per_unit) == (1, 2)
    scaled = revised(car, LoadOptions(units="m")).stance
    assert (scaled.forward[2], scaled.metres_per_unit) == (-1, 1)
    bare = revised(car, LoadOptions(exclude=("wheel*",))).stance
    assert (bare.forward[2], bare.metres_per_unit) == (-1, 2)


@pytest.mark.parametrize(
    ("typed", "instead", "words"),
    [
        ("[[-1.0, 0.0, 0.0]", "[[1.0, 0.0, 0.0]", "three unit rows"),
        ("metres_per_unit = 2.0", "metres_per_unit = 0", "above 0"),
        ("metres_per_unit = 2.0", "", "delete the whole table"),
        ("size = [0.5, 2.0, 0.5]", "", "needs center, axes and size"),
    ],
)
def test_a_bad_table_is_named(stored, typed, instead, words):
    stored.write_text(stored.read_text().replace(typed, instead))
    with pytest.raises(GabaritesError, match=words):
        Scene.load(stored)


def test_tables_that_nothing_uses_are_kept_with_their_comments(stored):
    spare = '\n[[settings]]  # for later\nname = "long"\nlength = 5.555\n'
    stored.write_text(stored.read_text() + spare)
    scene = Scene.load(stored)
    scene.remove(1)
    scene.save(stored)
    assert spare in stored.read_text()
    assert '[[shape]]  # measured on site\nname = "post"' in stored.read_text()


def test_bare_gabarites_keep_their_box(tmp_path):
    gabarites = ModelLoader().load_model_standard("builtin:sedan.obj").gabarites
    scene = Scene()
    scene.add(gabarites)
    scene.save(tmp_path / "scene.toml")
    np.testing.assert_equal(
        Scene.load(tmp_path / "scene.toml").subjects[0].gabarites_on_load.box, gabarites.box
    )
