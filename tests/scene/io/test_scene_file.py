from pathlib import Path

import numpy as np
import pytest

from gabarites import GabaritesError
from gabarites.assets import MODELS
from gabarites.files import Permit
from gabarites.loading.options import LoadOptions
from gabarites.scene.io.scene_file import (
    SceneFile,
    SubjectEntry,
    read_scene_file,
    unless_a_scene,
    write_scene_file,
)

SAMPLE = Path(__file__).parents[2] / "fixtures/scene.toml"
SUBJECT = '[[subject]]\nmodel = "car.obj"\n'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "scene.toml").write_bytes(text.encode(encoding))
        return read_scene_file(tmp_path / "scene.toml")

    return read


def test_the_version_1_sample_is_written_back_as_it_is(tmp_path):
    scene = read_scene_file(SAMPLE)
    assert scene.subjects[0].model == MODELS / "sedan.obj"
    assert scene.subjects[1].options == LoadOptions("snug", 4, exclude=("mirror*",))
    write_scene_file(tmp_path / "copy.toml", scene, Permit(), unless_a_scene)
    assert (tmp_path / "copy.toml").read_text() == SAMPLE.read_text().replace("version = 1", "version = 4")


def test_any_pose_and_name_round_trips_exactly(tmp_path):
    rng = np.random.default_rng(0)
    turns = rng.normal(size=(20, 4))
    model = tmp_path.resolve() / "cars" / "täxi.obj"
    scene = SceneFile(
        None,
        tuple(
            SubjectEntry(
                f'"{i}"\n\\\x1b', model, None, tuple(rng.normal(size=3)), tuple(turn / np.linalg.norm(turn))
            )
            for i, turn in enumerate(turns)
        ),
    )
    write_scene_file(tmp_path / "scenes/a.toml", scene, Permit(), unless_a_scene)
    assert read_scene_file(tmp_path / "scenes/a.toml") == scene
    assert '"../cars/täxi.obj"' in (tmp_path / "scenes/a.toml").read_text("utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_typed_on_windows(read, tmp_path, encoding):
    paths = [
        r'"cars\truck.obj"',
        r'"cars\\truck.obj"',
        r"'cars\truck.obj'",
        r'"cars\sedan.obj"',
        r'"cars\uaz.obj"',
    ]
    subjects = read("".join(f"[[subject]]\r\nmodel = {path}\r\n" for path in paths), encoding).subjects
    assert [entry.name for entry in subjects] == ["truck", "truck-2", "truck-3", "sedan", "uaz"]
    assert {entry.model.parent for entry in subjects} == {tmp_path.resolve() / "cars"}


def test_no_break_spaces_are_spaces_outside_quotes(read):
    assert read(SUBJECT + 'name\u00a0=\u00a0"a\u00a0b"').subjects[0].name == "a\u00a0b"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 99\nnovelty = 1", "version 99 is newer"),
        (SUBJECT + "postion = [0, 0, 0]", "'postion'; did you mean position"),
        (SUBJECT + "position = [0, nan, 0]", "subject 1: position must be a list of 3"),
        (SUBJECT + 'static = "yes"', "static must be true or false"),
        (SUBJECT + "capsules = true", "subject 1: capsules must"),
        (SUBJECT + "rotation = [0, 0, 0, 0]", "zero quaternion"),
        (SUBJECT + "yaw = 1\nrotation = [0, 0, 0, 1]", "either yaw or rotation"),
        ((SUBJECT + 'name = "a"\n') * 2, "2 subjects have the name 'a'"),
        ("[[subject]]", "either model or box"),
        ("[table]\nsize = [0, 3]", "above 0"),
        ("", "empty"),
        ("version = = 1", "line 1"),
    ],
)
def test_faults_are_named(read, text, cause):
    with pytest.raises(GabaritesError, match=cause):
        read(text)
