import numpy as np
import pytest

from gabarites import ModelLoader, Scene
from gabarites.fitting.error import ErrorGauge
from gabarites.fitting.faults import faults_of
from gabarites.scene.audit import culprit_of, scene_of, worst_gap
from gabarites.scene.verdicts import explain
from loading.vehicles import box, write_obj

BODY = box((-0.9, 0, -2), (0.9, 1, 2))
NOSE = box((-0.5, 0.2, 1.5), (0.5, 0.6, 2.5))  # half a metre proud
LOAD = {"fit": "own", "up": "y", "forward": "z", "units": "m"}


def faults(tmp_path, parts):
    model = ModelLoader(**LOAD).load_model_standard(write_obj(tmp_path / "car.obj", parts))
    mesh = model.fitted_triangles
    return model, faults_of(*mesh, ErrorGauge(*mesh).approaches, model.gabarites)


def test_the_proud_piece_is_blamed_and_the_point_that_sticks_out_is_found(tmp_path):
    aerial = box((0.5, 1, -1), (0.52, 1.3, -0.98))
    model, found = faults(tmp_path, {"body": BODY, "aerial": aerial, "UBX_body": BODY, "UBX_nose": NOSE})
    assert found.proud == pytest.approx([0, 0.5], abs=0.03)
    assert found.stick_out == pytest.approx(0.3)
    assert found.stick_out_point == pytest.approx([0.51, 1.3, -0.99], abs=0.011)

    worst = worst_gap(model, found)
    assert worst.stop.is_on_ground
    assert model.piece_names[worst.stop.piece] == "UBX_nose"
    assert 0.5 < worst.gap < 1.01
    scene = scene_of(model, worst.stop)
    assert scene.positions[:, 1] == pytest.approx(0, abs=1e-9)
    pair = explain(*scene.subjects)
    assert 0 < pair.closest.clearance < 0.002
    assert pair.heading.startswith("Stops ")
    assert pair.verdict == "clear"
    assert "UBX_nose" in pair.piece_names


def test_of_two_pieces_that_meet_the_proud_one_is_the_culprit(tmp_path):
    path = write_obj(tmp_path / "car.obj", {"body": BODY, "UBX_body": BODY, "UBX_nose": NOSE})
    model = ModelLoader(**LOAD).load_model_standard(path)
    scene = Scene()
    struck = scene.add(model)
    striking = scene.add(model, (-3.5, 0, 0), 80)
    for pair in (explain(struck, striking), explain(striking, struck)):
        assert sorted(pair.piece_names) == ["UBX_body", "UBX_nose"]
        assert culprit_of(pair, [model]) == (model, 1)


def test_a_piece_on_the_roof_is_found_by_tumbling(tmp_path):
    dome = box((-0.3, 0.5, -0.3), (0.3, 1.4, 0.3))
    model, found = faults(tmp_path, {"body": BODY, "UBX_body": BODY, "UBX_dome": dome})
    worst = worst_gap(model, found)
    assert not worst.stop.is_on_ground
    assert model.piece_names[worst.stop.piece] == "UBX_dome"
    assert 0 < scene_of(model, worst.stop).closest(0, 1).clearance < 0.002


def test_a_true_collider_has_no_worst(tmp_path):
    model, found = faults(tmp_path, {"body": BODY, "UBX_body": BODY})
    assert worst_gap(model, found) is None
    scene = Scene()
    pair = explain(scene.add(model), scene.add(model, np.array([1.801, 0, 0])))
    assert pair.heading == "Clear"


def test_unnamed_pieces_that_stop_early_are_said_to_meet():
    car = ModelLoader().load_model_standard("builtin:sedan.obj")
    scene = Scene(ground=True)
    first = scene.add(car)
    second = scene.add(car, (1, 0, 0))
    scene.resolve()
    assert explain(first, second).sentence.startswith("The colliders meet while the meshes are still")
