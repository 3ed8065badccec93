"""A model that is saved again in other units or on other axes stays as its scene and settings had it."""

import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gabarites import GabaritesError, ModelLoader, Scene
from gabarites.files import Permit
from gabarites.loading.options import LoadOptions
from gabarites.loading.sidecar import save_sidecar
from gabarites.scene.io.library import Library
from loading.vehicles import CAR, box, write_obj
from oracles import capsule_rows
from stage import capsules_of

SIZE = (1.85, 1.4, 4.4)
EDIT = np.array([[0.1, 0.7, -1.3, 0.2, 0.6, 1.4, 0.81]])
TURNS = Rotation.create_group("O").as_matrix().round()
Z_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
WITH_RACK = {**CAR, "rack": box((-0.5, 1.4, -1), (0.5, 1.6, 0.2))}
AXLE = [{"center": [x, 33, 140], "radius": 33, "width": 25} for x in (80, -80)]
MOVES = {
    "metres": lambda points: points / 100,
    "millimetres": lambda points: points * 10,
    "inches": lambda points: (points / 2.54).round(3),
    "feet": lambda points: (points / 30.48).round(4),
    "z up": lambda points: points @ Z_UP,
    "turned round": lambda points: points * (-1, 1, -1),
    "all at once": lambda points: points @ TURNS[17] / 100 + (3, 4, 5),
}


@pytest.fixture
def path(tmp_path):
    """Give the path of a car in centimetres."""
    return write_obj(tmp_path / "car.obj", CAR, lambda points: 100 * points)


def resave(path, move, parts=CAR):
    write_obj(path, parts, lambda points: move(100 * points))


def edited(path):
    loader = ModelLoader(fit="classic", units="cm", up="y", forward="-z", wheels=AXLE)
    return loader.load_model_standard(path).with_pieces(capsules_of(EDIT))


def saved_scene(model):
    scene = Scene()
    scene.add(model)
    scene.save(model.path.with_name("scene.toml"))
    return model.path.with_name("scene.toml")


def model_in(scene):
    return Scene.load(scene).subjects[0].model


def as_version_3(stored):
    stored.write_text(re.sub("landmarks.*\n", "", stored.read_text()).replace("version = 4", "version = 3"))


def assert_alike(model, before):
    np.testing.assert_allclose(model.draw_jobs[0].vertices, before.draw_jobs[0].vertices, atol=1e-3)
    np.testing.assert_allclose(capsule_rows(model.gabarites), capsule_rows(before.gabarites), atol=1e-3)
    for wheel, old in zip(model.wheels, before.wheels, strict=True):
        np.testing.assert_allclose([*wheel.center, wheel.radius], [*old.center, old.radius], atol=1e-3)


@pytest.mark.parametrize("move", MOVES)
def test_a_scene_opens_with_the_same_car(path, move):
    before = ModelLoader(fit="classic").load_model_standard(path)
    scene = saved_scene(before)
    resave(path, MOVES[move])
    assert_alike(model_in(scene), before)
    assert any("since the scene was saved" in warning for warning in model_in(scene).warnings)


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("store", ["sidecar", "scene", "both"])
def test_options_wheels_and_edited_pieces_follow_the_mesh_and_are_saved_so(path, move, store):
    before = edited(path)
    if store != "scene":
        save_sidecar(before, Permit(), None)
    scene = saved_scene(before) if store != "sidecar" else None
    resave(path, MOVES[move])
    after = model_in(scene) if scene else ModelLoader().load_model_standard(path)
    assert_alike(after, before)
    if scene:
        Scene.load(scene).save(scene)
        assert_alike(model_in(scene), before)


def test_reloading_follows_the_mesh(path):
    before = edited(path)
    save_sidecar(before, Permit(), None)
    library = Library()
    model = library.load(path, LoadOptions())
    resave(path, MOVES["all at once"])
    assert_alike(library.reload(model), before)


def test_an_option_that_was_corrected_by_hand_is_not_moved_again(path):
    sidecar = save_sidecar(ModelLoader(up="y", units="cm").load_model_standard(path), Permit(), None)
    resave(path, lambda points: points @ Z_UP / 100)
    text = sidecar.read_text().replace('\nup = "y"', '\nup = "z"').replace('\nunits = "cm"', '\nunits = "m"')
    sidecar.write_text(text)
    np.testing.assert_allclose(ModelLoader().load_model_standard(path).gabarites.box.size, SIZE)


@pytest.mark.parametrize("move", ["metres", "millimetres", "inches", "z up"])
@pytest.mark.parametrize("is_old", [False, True])
def test_a_car_that_was_edited_as_well_keeps_its_size_and_stays_upright(path, move, is_old):
    scene = saved_scene(ModelLoader().load_model_standard(path))
    if is_old:
        as_version_3(scene)
    resave(path, MOVES[move], WITH_RACK)
    np.testing.assert_allclose(model_in(scene).gabarites.box.size, (1.85, 1.6, 4.4), atol=1e-3)


def test_the_pieces_of_an_older_sidecar_follow_a_change_of_unit(path):
    before = edited(path)
    as_version_3(save_sidecar(before, Permit(), None))
    resave(path, MOVES["metres"])
    assert_alike(ModelLoader().load_model_standard(path), before)


def test_an_edit_alone_moves_nothing(path):
    save_sidecar(edited(path), Permit(), None)
    resave(path, lambda points: points, WITH_RACK)
    model = ModelLoader().load_model_standard(path)
    np.testing.assert_allclose(capsule_rows(model.gabarites), EDIT, atol=1e-9)
    assert "has changed since" in model.warnings[0]


def test_a_car_that_was_made_a_little_larger_is_larger(path):
    scene = saved_scene(ModelLoader().load_model_standard(path))
    resave(path, lambda points: 1.1 * points)
    assert model_in(scene).gabarites.box.size[2] == pytest.approx(4.84)


def test_a_change_of_unit_may_mend_an_absurd_size(path):
    crate = {"crate": box((0, 0, 0), (1, 1, 1.2))}
    resave(path, lambda points: points, crate)
    scene = saved_scene(ModelLoader().load_model_standard(path))
    resave(path, MOVES["metres"], crate)
    assert model_in(scene).gabarites.box.size.max() == pytest.approx(1.2)


def test_bad_landmarks_are_named(path):
    scene = saved_scene(ModelLoader().load_model_standard(path))
    scene.write_text(re.sub("landmarks.*", "landmarks = { low = [0, 0, 0] }", scene.read_text()))
    with pytest.raises(GabaritesError, match=r"landmarks.*deleted whole"):
        Scene.load(scene)
