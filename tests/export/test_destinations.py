import hashlib
from pathlib import Path

import pytest

from gabarites.export.destinations import destinations, distinct_names


@pytest.mark.parametrize(
    ("models", "names"),
    [
        ("a/car.obj b/van.obj", "car van"),
        ("red/m/car.obj blue/m/car.obj", "red-m-car blue-m-car"),
        ("a/car.obj a/old/car.obj", "car old-car"),
        ("a/Car.obj b/car.obj", "a-Car b-car"),
        ("car.obj car.stl", "car.obj car.stl"),
        ("a/car.obj a/car.stl b/car.obj", "a-car.obj a-car.stl b-car"),
        ("a/car.obj b/car.obj a-car.obj", "a-car b-car a-car.capsules"),
    ],
)
def test_every_model_gets_a_file_of_its_own(tmp_path, models, names):
    found = destinations([tmp_path / model for model in models.split()], tmp_path, ".xml")
    assert found == [tmp_path / f"{name}.xml" for name in names.split()]


def test_files_of_the_users_are_stepped_around(tmp_path):
    (tmp_path / "car.urdf").write_text("<robot/>")
    (tmp_path / "car.capsules.urdf").mkdir()
    assert destinations([Path("car.obj")], tmp_path, ".urdf") == [tmp_path / "car.capsules-2.urdf"]


def test_a_model_with_a_stock_name_is_called_after_its_folder(tmp_path):
    models = "red car/scene.gltf", "a/van/scene.gltf", "b/van/model.sdf", "bus/model.obj"
    assert distinct_names([tmp_path / model for model in models]) == ["red car", "a-van", "b-van", "model"]


def test_the_seal_of_an_earlier_release_is_recognised(tmp_path):
    model, export = tmp_path / "car.obj", tmp_path / "car.xml"
    blank = "<!-- Capsules fitted by Gabarites. Seal 0000000000000000-0000000000000000. -->"
    origin, digest = (hashlib.sha256(text.encode()).hexdigest()[:16] for text in ("car.obj", blank))
    export.write_text(f"<!-- Capsules fitted by Gabarites. Seal {origin}-{digest}. -->")
    assert destinations([model], tmp_path, ".xml") == [export]
