"""`Scene.save` and `Scene.load`, and scenery from files."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh

import stage
from gabarites import Gabarites, GabaritesError, ModelLoader, Scene
from gabarites.geometry.pieces import fields_of
from gabarites.scene.io.scene_file import TRAITS

PARK = "builtin:demo/car_park.obj"


def described(scene):
    names = "name", "position", "rotation", "static", "paint", *TRAITS
    return [
        (
            *(np.asarray(getattr(each, name)).tolist() for name in names),
            list(map(fields_of, each.gabarites_on_load.pieces)),
        )
        for each in scene.subjects
    ]


def test_everything_comes_back(tmp_path):
    scene, kerb = (
        Scene(ground=True),
        Gabarites.from_polygon([(0, 0), (4, 0), (4, 1), (1, 1), (1, 3), (0, 3)], 0.15),
    )
    scene.add(ModelLoader(units="ft").load_scenery(PARK), (0, 1, 0), 20, static=True, name='the "park"')
    car = scene.add(
        ModelLoader(shapes="box").load_model_standard("builtin:van.obj"), name="van", paint=(1, 0, 0)
    )
    car.velocity, car.mass, car.reaction, car.mask, car.layer = (1, 0, 0.1), 900, "bounce", 6, 2**62
    for number, shape in enumerate(
        (kerb, kerb, stage.car(8), Gabarites.from_box((1, 2, 3), center=(0, 1, 0)))
    ):
        scene.add(shape, (number / 3, 0, 9), 33.3, name=f"bare {number}")
    scene.save(tmp_path / "scene.toml")
    again = Scene.load(str(tmp_path / "scene.toml"))
    assert described(again) == described(scene) and again.ground and again.table is None
    assert again.closest(0, 1).clearance == scene.closest(0, 1).clearance
    text = (tmp_path / "scene.toml").read_text()
    assert text.startswith("version = 4") and text.count("[[shape]]") == 3
    (tmp_path / "scene.toml").write_text(f"# mine\n{text}")
    Scene.load(tmp_path / "scene.toml").save(tmp_path / "scene.toml")
    assert (tmp_path / "scene.toml").read_text() == f"# mine\n{text}"


def test_a_save_writes_the_newest_version_and_spares_other_files(tmp_path):
    scene, path = Scene((9, 9)), tmp_path / "notes.toml"
    scene.add(Gabarites.from_box((1, 1, 1)))
    path.write_text("[project]\n")
    with pytest.raises(GabaritesError, match="not a scene file"):
        scene.save(path)
    assert path.read_text() == "[project]\n"
    scene.save(path, force=True)
    assert path.read_text().startswith("version = 4") and Scene.load(path).table == (9, 9)


def test_the_stored_sample_of_version_2_opens(tmp_path):
    shutil.copy(Path(__file__).parents[2] / "fixtures/version_2/places.toml", tmp_path)
    scene = Scene.load(tmp_path / "places.toml")
    park, kerb, car = scene.subjects
    assert scene.ground and park.static and (car.mass, car.reaction, car.velocity[2]) == (1200, "bounce", -2)
    assert (
        scene.closest(park, car).clearance == pytest.approx(2.25, abs=0.01)
        and len(kerb.gabarites_on_load.hulls) == 1
    )


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (f'scenery = "{PARK}"\nstatic = false', "is scenery, which must be static"),
        (f'scenery = "{PARK}"\nfit = "snug"', "fit is for a model, not scenery"),
        (f'scenery = "{PARK}"\nmodel = "a.obj"', "give either model or scenery"),
        ('shape = "kerb"', "no ..shape.. has the name 'kerb'"),
        ("box = [1, 1, 1]\nmass = 0", "mass must be above 0"),
        ('box = [1, 1, 1]\nvelocity = "fast"', "velocity must be"),
    ],
)
def test_bad_subjects(tmp_path, keys, cause):
    (tmp_path / "scene.toml").write_text(f"version = 2\n[[subject]]\n{keys}\n")
    with pytest.raises(GabaritesError, match=cause):
        Scene.load(tmp_path / "scene.toml")


def test_scenery_keeps_its_place_and_says_what_it_doubts(tmp_path):
    trimesh.creation.box(bounds=[(1e4, 2e4, 0), (5e4, 5e4, 3000)]).export(tmp_path / "hall.stl")
    doubts = " ".join(ModelLoader(length=4).load_scenery(tmp_path / "hall.stl").warnings)
    assert 'up = "z"' in doubts and 'units = "mm"' in doubts
    (tmp_path / "hall.gabarites.toml").write_text('up = "z"\nunits = "mm"\n')
    hall = ModelLoader().load_scenery(tmp_path / "hall.stl")
    corners = stage.triangles_of(hall).reshape(-1, 3)
    assert [corners.min(axis=0).tolist(), corners.max(axis=0).tolist()] == [[10, 0, -50], [50, 3, -20]]
    assert not hall.warnings


def test_a_saved_capsule_stays_one_when_the_settings_come_to_name_boxes(tmp_path):
    trimesh.creation.box((1.8, 1.4, 4.4)).export(car := tmp_path / "car.stl")
    scene = Scene()
    scene.add(ModelLoader().load_model_standard(car))
    scene.save(tmp_path / "scene.toml")
    (tmp_path / "car.gabarites.toml").write_text('shapes = "box"\n')
    assert described(Scene.load(tmp_path / "scene.toml")) == described(scene)

    (tmp_path / "scene.toml").write_text('version = 2\n[[subject]]\nmodel = "car.stl"\npieces = 1\n')
    Scene.load(tmp_path / "scene.toml").save(tmp_path / "again.toml")
    assert len(Scene.load(tmp_path / "again.toml").subjects[0].gabarites_on_load.boxes) == 1


def test_namesakes_are_numbered(tmp_path):
    scene = Scene()
    for name in ("post", "post", "post-2", "post"):
        scene.add(Gabarites.from_box((1, 1, 1)), name=name)
    scene.save(tmp_path / "scene.toml")
    names = [each.name for each in Scene.load(tmp_path / "scene.toml").subjects]
    assert names == ["post", "post-3", "post-2", "post-4"]


@pytest.mark.skipif(os.sep != "/", reason="Windows has no such names")
def test_a_name_that_would_not_open_again_is_refused(tmp_path):
    trimesh.creation.box((1.8, 1.4, 4.4)).export(car := tmp_path / "a\\b.stl")
    scene = Scene()
    scene.add(ModelLoader().load_model_standard(car))
    with pytest.raises(GabaritesError, match="backslash"):
        scene.save(tmp_path / "scene.toml")
