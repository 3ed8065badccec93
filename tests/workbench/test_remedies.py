"""The warnings that loading really gives, as the window reads them."""

import pytest
import trimesh

from gabarites import ModelLoader
from gabarites.assets import MODELS
from gabarites.loading.refitting import revised
from gabarites.workbench.remedies import Topic, read_warning, remarks_on

SEDAN = (MODELS / "sedan.obj").read_text().replace("mtllib", "# mtllib").replace("usemtl", "# usemtl")
BALL = trimesh.creation.icosphere().export(file_type="obj")
GROUND = "o it's; a floor\nv -30 0 -30\nv 30 0 -30\nv 30 0 30\nv -30 0 30\nf -1 -2 -3 -4\n"
STRAY = "o lost bolt\nv 0 1 60\nv 0.1 1 60\nv 0 1.1 60\nv 0 1 60.1\nf -1 -2 -3\nf -1 -2 -4\nf -1 -3 -4\n"


def remarks_for(path):
    model = ModelLoader().load_model_standard(path)
    remarks = remarks_on(model)
    assert remarks and not any("--" in remark.text for remark in remarks)
    return model, remarks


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
    model, remarks = remarks_for(tmp_path / "car.obj")
    (remark,) = (each for each in remarks if each.remedy)
    assert remark.remedy.label == label and not remark.is_routine
    mended = revised(model, remark.remedy.change(model._info.options))
    assert [each.excluded for each in model._info.parts if each.name == part] == [not ends_excluded]
    assert [each.excluded for each in mended._info.parts if each.name == part] == [ends_excluded]


def test_a_guessed_size_is_routine_and_a_ball_is_no_vehicle(tmp_path):
    trimesh.load(MODELS / "sedan.obj", force="mesh").apply_scale(7).export(tmp_path / "big.stl")
    trimesh.creation.icosphere(radius=40).export(tmp_path / "ball.stl")
    assert [(each.topic, each.is_routine) for each in remarks_for(tmp_path / "big.stl")[1]] == [
        (Topic.SIZE, True)
    ]
    assert [each.topic for each in remarks_for(tmp_path / "ball.stl")[1]] == [Topic.NO_VEHICLE]


def test_a_message_with_no_flag_is_left_whole():
    text = "car.obj: paint.png is missing; it is drawn grey"
    assert read_warning(text) == (text, Topic.OTHER, None)


def test_a_collider_that_is_left_out_says_how_to_use_it(tmp_path):
    (tmp_path / "car.obj").write_text(SEDAN + STRAY.replace("lost bolt", "UCX_body_01"))
    model, remarks = remarks_for(tmp_path / "car.obj")
    (warning,) = model.warnings
    assert "--fit own" in warning and read_warning(warning).is_routine
    assert [each.remedy.label for each in remarks] == ["Use its own collider"]
