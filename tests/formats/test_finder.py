"""A search by name stays in the model's package, and an archive keeps to itself."""

import zipfile

import pytest
from PIL import Image

from gabarites.formats import finder
from gabarites.formats.reading import read_model

OBJ = "mtllib car.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    finder._user_folders.cache_clear()
    yield tmp_path
    finder._user_folders.cache_clear()


def paint(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (2, 2), "red").save(path)


def read(folder, written):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "car.obj").write_text(OBJ)
    (folder / "car.mtl").write_text(f"newmtl a\nmap_Kd {written}\n")
    return read_model(folder / "car.obj")


@pytest.mark.parametrize("written", ["body.png", r"C:\art\body.png", r"C:\Users\a\Pictures\body.png"])
@pytest.mark.parametrize("folder", [".", "Downloads", "Downloads/car", "Downloads/models", "work/car"])
def test_a_private_picture_is_not_taken(home, folder, written):
    for place in "Pictures", "Pictures/2020", "Downloads/holiday", "Downloads/art", "work/images", "work":
        paint(home / place / "body.png")
    for place in ".", "Downloads":
        paint(home / place / "body.jpg")
    source = read(home / folder, written)
    assert source.mesh.materials[0].image is None
    assert "cannot find the texture" in source.warnings[0]


@pytest.mark.parametrize(
    ("folder", "picture"),
    [
        ("Downloads", "Downloads/body.png"),
        ("Downloads", "Downloads/textures/body.jpg"),
        ("Downloads", "Downloads/car.fbm/body.png"),
        ("Downloads/car", "Downloads/car/odds and ends/body.jpg"),
        ("Downloads/car/source", "Downloads/car/textures/body.png"),
        ("kit/Models/OBJ format", "kit/Textures/body.png"),
        ("game/vehicles/car", "game/textures/body.png"),
    ],
)
def test_the_packages_own_picture_is_found(home, folder, picture):
    paint(home / picture)
    (home / "game").mkdir(exist_ok=True)
    (home / "game/project.godot").touch()
    assert read(home / folder, r"C:\art\body.png").mesh.materials[0].texture == home / picture


def test_a_path_as_written_is_followed_and_named(home):
    paint(home / "art/body.png")
    for written in home / "art/body.png", "../Art/Body.PNG":
        assert read(home / "car", written).outside_files == (home / "art/body.png",)
    paint(home / "car/maps/body.png")
    assert read(home / "car", "maps/body.png").outside_files == ()


@pytest.mark.parametrize("written", ["{}/scan.png", "../" * 20 + "{}/scan.png"])
def test_nothing_in_an_archive_reaches_outside_it(home, written):
    paint(home / "scan.png")
    with zipfile.ZipFile(home / "car.zip", "w") as archive:
        archive.writestr("car.obj", OBJ)
        archive.writestr("car.mtl", f"newmtl a\nmap_Kd {written.format(home)}\n")
    assert read_model(home / "car.zip").mesh.materials[0].image is None
