"""The warnings that loading really gives, as the window shows them."""

import pytest
import trimesh

from gabarites import ModelLoader
from gabarites.assets import MODELS
from gabarites.loading.model_loader import revised
from gabarites.loading.warnings import LoadWarning, Topic
from gabarites.workbench.warnings import fixed, sentence_of, warnings_to_show

SEDAN = (MODELS / "sedan.obj").read_text().replace("mtllib", "# mtllib").replace("usemtl", "# usemtl")
BALL = trimesh.creation.icosphere().export(file_type="obj")
GROUND = "o it's; a floor\nv -30 0 -30\nv 30 0 -30\nv 30 0 30\nv -30 0 30\nf -1 -2 -3 -4\n"
STRAY = "o lost bolt\nv 0 1 60\nv 0.1 1 60\nv 0 1.1 60\nv 0 1 60.1\nf -1 -2 -3\nf -1 -2 -4\nf -1 -3 -4\n"


def warnings_for(path):
    model = ModelLoader().load_model_standard(path)
    warnings = warnings_to_show(model)
    assert warnings and not any("--" in sentence_of(warning, model) for warning in warnings)
    return model, warnings


@pytest.mark.parametrize(
    ("text", "label", "part", "ends_excluded"),
    [
        (SEDAN + GROUND, "Bring it back", "it's; a floor", False),
        (SEDAN + STRAY, "Bring it back", "lost bolt", False),
        (BALL + STRAY, "Leave it out", "lost bolt", True),
    ],
    ids=["ground", "stray of a car", "stray of a ball"],
)
def test_a_button_does_what_the_flag_would(text, label, part, ends_excluded, tmp_path):
    (tmp_path / "car.obj").write_text(text)
    model, warnings = warnings_for(tmp_path / "car.obj")
    (warning,) = (each for each in warnings if each.fix)
    assert warning.fix.label == label and not warning.is_routine
    mended = revised(model, fixed(warning.fix, model.options))
    assert [each.excluded for each in model.parts if each.name == part] == [not ends_excluded]
    assert [each.excluded for each in mended.parts if each.name == part] == [ends_excluded]


def test_a_guessed_size_is_routine_and_a_ball_is_no_vehicle(tmp_path):
    trimesh.load(MODELS / "sedan.obj", force="mesh").apply_scale(7).export(tmp_path / "big.stl")
    trimesh.creation.icosphere(radius=40).export(tmp_path / "ball.stl")
    assert [(each.topic, each.is_routine) for each in warnings_for(tmp_path / "big.stl")[1]] == [
        (Topic.SIZE, True)
    ]
    assert [each.topic for each in warnings_for(tmp_path / "ball.stl")[1]] == [Topic.NO_VEHICLE]


def test_a_message_with_no_flag_is_left_whole():
    warning = LoadWarning("sedan.obj: paint.png is missing; it is drawn grey")
    sedan = ModelLoader().load_model_standard("builtin:sedan.obj")
    assert (sentence_of(warning, sedan), warning.fix) == ("Paint.png is missing; it is drawn grey.", None)


def test_a_car_that_was_turned_can_be_turned_back(tmp_path):
    sedan = trimesh.load(MODELS / "sedan.obj", force="mesh")
    sedan.copy().apply_transform(trimesh.transformations.rotation_matrix(-1.5708, (1, 0, 0))).export(
        tmp_path / "z.glb"
    )
    sedan.apply_transform(trimesh.transformations.rotation_matrix(0.2, (0, 1, 0))).export(
        tmp_path / "askew.stl"
    )
    toppled = ModelLoader().load_model_standard(tmp_path / "z.glb")
    askew = ModelLoader(up="y", forward="z").load_model_standard(tmp_path / "askew.stl")
    for model, label in (toppled, "Turn it back"), (askew, "Keep the axes as given"):
        (fix,) = (each.fix for each in warnings_to_show(model) if each.fix and each.fix.label == label)
        mended = revised(model, fixed(fix, model.options))
        assert mended.stance.up[1] == pytest.approx(1, abs=0.02)
        assert not any(each.fix == fix for each in warnings_to_show(mended))


def test_a_collider_that_is_left_out_says_how_to_use_it(tmp_path):
    (tmp_path / "car.obj").write_text(SEDAN + STRAY.replace("lost bolt", "UCX_body_01"))
    model, warnings = warnings_for(tmp_path / "car.obj")
    (warning,) = model.warnings
    assert "--fit own" in warning and model.load_warnings[0].is_routine
    assert [each.fix.label for each in warnings] == ["Use its own collider"]
