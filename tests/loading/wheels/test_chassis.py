import numpy as np
import pytest

from gabarites import GabaritesError, ModelLoader, Scene
from gabarites.files import Permit
from gabarites.geometry.gabarites import balls_of
from gabarites.loading.chassis import stored_wheels
from gabarites.loading.model_loader import revised
from gabarites.loading.options import LoadOptions
from gabarites.loading.sidecar import save_sidecar
from loading.vehicles import CAR, VEHICLES, body_and_wheels, box

WHEEL = {"center": [0.8, 0.3, 1.4], "radius": 0.3, "width": 0.2}


def lowest(model):
    centres, radii = balls_of(model.gabarites.pieces)
    return (centres[:, 1] - radii).min()


def numbers_of(wheels):
    return np.array([(*wheel.center, *wheel[1:]) for wheel in wheels])


def test_a_chassis_fit_keeps_the_ground_clearance_and_the_model_stands_as_before(load):
    parts = CAR | {"axle": box((-0.7, 0.1, -1.35), (0.7, 0.4, -1.25))}
    whole, chassis = (load(parts, fit="enclose", shapes="box", chassis=flag) for flag in (False, True))
    assert (lowest(whole), lowest(chassis)) == pytest.approx((0, 0.2), abs=1e-6)
    assert np.allclose(chassis.gabarites.box.size, whole.gabarites.box.size)
    assert np.array_equal(chassis.draw_jobs[0].vertices, whole.draw_jobs[0].vertices)
    assert np.array_equal(numbers_of(chassis.wheels), numbers_of(whole.wheels))


def test_a_chassis_of_a_body_with_no_wheels_is_not_silent(load):
    assert any("no wheels" in text for text in load(VEHICLES["wheelless"], chassis=True).warnings)


def test_a_chassis_leaves_the_wheels_out_of_a_model_s_own_collider(load):
    shapes = {"UBX_body": box((-0.9, 0.2, -2.2), (0.9, 1, 2.2)), "UCX_wheel": CAR["wheel0"]}
    assert load(CAR | shapes, fit="own").piece_names == ("UBX_body", "UCX_wheel")
    assert load(CAR | shapes, fit="own", chassis=True).piece_names == ("UBX_body",)


def test_corrected_wheels_are_saved_beside_the_model_and_in_a_scene(car, tmp_path):
    model = ModelLoader().load_model_standard(car)
    front = [wheel._replace(radius=0.34, steers=False) for wheel in model.wheels[:2]]
    options = LoadOptions(wheels=stored_wheels(front, model.stance)).over(model.options)
    corrected = revised(model, options)
    assert corrected.gabarites is model.gabarites
    assert [len(jobs) for jobs in body_and_wheels(corrected.mesh)[1]] == [1, 1]

    scene = Scene()
    scene.add(corrected)
    scene.save(tmp_path / "scene.toml")
    in_scene = Scene.load(tmp_path / "scene.toml").subjects[0].model
    assert "version = 4" in save_sidecar(corrected, Permit(), None).read_text()
    for again in (corrected, in_scene, ModelLoader().load_model_standard(car)):
        assert np.allclose(numbers_of(again.wheels), numbers_of(front), atol=1e-5)


def test_wheels_can_be_given_to_a_bare_body_or_taken_from_a_car(load):
    bare = load(VEHICLES["wheelless"], units="m", wheels=[WHEEL])
    assert np.allclose(numbers_of(bare.wheels), [(0.8, 0.1, 1.4, 0.3, 0.2, False)])
    assert load(CAR, wheels=[]).wheels == ()


@pytest.mark.parametrize(
    ("wheels", "cause"),
    [
        ("four", "wheels must be a list"),
        ([{"radius": 1}], "wheel 1 must be given as"),
        ([WHEEL, WHEEL | {"center": [0, 1]}], "center of wheel 2"),
        ([WHEEL | {"radius": 0}], "radius of wheel 1"),
        ([WHEEL | {"width": float("nan")}], "width of wheel 1"),
        ([WHEEL | {"steers": "yes"}], "true or false"),
        ([WHEEL] * 257, "at most 256"),
    ],
)
def test_a_bad_wheel_is_named(wheels, cause):
    with pytest.raises(GabaritesError, match=cause):
        ModelLoader(wheels=wheels)


def test_a_wheel_that_is_moved_keeps_its_triangles(load):
    model = load(CAR, units="m", wheels=[WHEEL | {"center": [0.8, 0.5, 1.45]}])
    (own,) = body_and_wheels(model.mesh)[1]
    assert sum(len(job.faces) for job in own) == 60
