"""Slips that must cost no file, and outsize input that must be refused."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from PIL import Image

from gabarites import GabaritesError, ModelLoader
from gabarites.cli.main import main
from gabarites.export.targets import FORMATS
from gabarites.files import Permit
from gabarites.formats import finder
from gabarites.formats.reading import read_model
from gabarites.loading.sidecar import save_sidecar
from loading.vehicles import CAR, write_obj

SCENE = '[[subject]]\nmodel = "car.obj"  # first\n[[subject]]\nmodel = "car.obj"\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_obj(tmp_path / "car.obj", CAR)
    Path("scene.toml").write_text(SCENE)


@pytest.fixture
def refused(capsys):
    def refused(line, cause):
        before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        assert main(line.split()) == 2
        assert cause in capsys.readouterr().err.splitlines()[-1]
        assert before == {path: path.read_bytes() for path in before}

    return refused


@pytest.mark.parametrize("keyword", ["map_Kd", "map_Bump -bm 2"])
@pytest.mark.parametrize(
    "line", ["render car.obj --size 32x32 --force -o car.png", "fit car.obj --sheet car.png"]
)
def test_a_picture_spares_the_textures(keyword, line, refused):
    Image.new("RGB", (8, 8), "red").save("car.png")
    Path("car.mtl").write_text(f"newmtl paint\n{keyword} car.png\n")
    Path("car.obj").write_text("mtllib car.mtl\nusemtl paint\n" + Path("car.obj").read_text())
    refused(line, "would replace the input")


def test_an_output_replaces_only_its_own_kind_unless_forced(refused):
    for name, line in (
        ("out.toml", "resolve scene.toml -o out.toml"),
        ("out.png", "render car.obj --size 32x32 -o out.png"),
    ):
        Path(name).write_text("[project]\n")
        refused(line, "--force")
        assert main([*line.split(), "--force"]) == main(line.split()) == 0
        Path(name).chmod(0o444)
        refused(f"{line} --force", "read-only")
    assert "# first" in Path("out.toml").read_text()


@pytest.mark.parametrize("name", FORMATS)
def test_an_export_replaces_only_its_own_untouched_self(name):
    suffix, line = FORMATS[name].suffix, ["--fit", "classic", "--format", name, "-o", "out"]
    Path("blue").mkdir()
    shutil.copy("car.obj", "blue")
    for model in ("car.obj", "car.obj", "blue/car.obj", "blue/car.obj"):
        assert main(["fit", model, *line]) == 0
    first = Path(f"out/car{suffix}")
    first.write_bytes(edited := first.read_bytes() + b" ")
    assert main(["fit", "car.obj", *line]) == 0 and first.read_bytes() == edited
    assert {path.name for path in Path("out").iterdir()} == {
        f"car{end}{suffix}" for end in ("", ".capsules", ".capsules-2")
    }
    assert main(["fit", "car.obj", *line, "--force"]) == 0 and first.read_bytes() != edited


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version." + ".".join("a" * 2000) + " = 1", "line 1: a key or number"),
        ("\nversion = 0x" + "f" * 5000, "line 2: a key or number"),
        ("table = " + '{"a" . "b" = ' * 150 + "1" + "}" * 150, "unknown key"),
        ('[[subject]]\nmodel = "car.obj"\n' * 6400, "20,000,000 pairs"),
    ],
    ids=["dotted", "number", "nested", "heap"],
)
def test_an_outsize_scene_is_refused(text, cause, refused):
    Path("scene.toml").write_text(text)
    refused("check scene.toml", cause)


def test_an_stl_is_refused_by_its_header(refused):
    Path("big.stl").write_bytes(bytes(80) + (30_000_000).to_bytes(4, "little") + bytes(500))
    refused("inspect big.stl", "30,000,000 triangles is over the limit")


def test_a_link_loop_and_a_name_that_is_not_utf8_are_named(refused):
    Path("loop.toml").symlink_to("loop.toml")
    refused("resolve scene.toml -o loop.toml", "loop.toml")
    model = ModelLoader().load_model_standard(shutil.copy("car.obj", os.fsdecode(b"caf\xe9.obj")))
    with pytest.raises(GabaritesError, match=r"caf\\xe9.obj"):
        save_sidecar(model, Permit(), None)


def test_no_memory_and_our_own_faults_are_not_called_damage(monkeypatch, refused, capsys):
    Path("car.stl").write_bytes(bytes(80) + (1).to_bytes(4, "little") + bytes(50))
    monkeypatch.setattr("gabarites.formats.mesh_files.assembled", mock.Mock(side_effect=MemoryError))
    refused("inspect car.stl", "not enough memory")
    monkeypatch.setattr("gabarites.formats.mesh_files.assembled", mock.Mock(side_effect=ImportError))
    assert main(["inspect", "car.stl"]) == 3 and "damaged" not in capsys.readouterr().err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_line_and_status_2():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [sys.executable, "-m", "gabarites", "check", "scene.toml"], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (
        2,
        b"gabarites: cannot write the output: No space left on device\n",
    )


def test_wildcards_are_expanded_and_a_folder_is_listed_once(monkeypatch, capsys):
    for name in ("a", "b", "[c]"):
        Path(f"{name}.obj").write_text("mtllib gone.mtl\n" + Path("car.obj").read_text())
    monkeypatch.setattr(finder, "_Listing", listing := mock.Mock(side_effect=finder._Listing))
    assert main(["inspect", "--json", "?.obj", "[c].obj"]) == 0
    assert [json.loads(line)["file"] for line in capsys.readouterr().out.splitlines()] == [
        "a.obj",
        "b.obj",
        "[c].obj",
    ]
    assert listing.call_args_list.count(mock.call(Path.cwd().resolve())) == 1


def test_materials_share_their_texture():
    Image.new("RGBA", (8, 8), (200, 0, 0, 254)).save("atlas.png")
    Path("atlas.mtl").write_text("".join(f"newmtl m{i}\nmap_Kd atlas.png\n" for i in range(9)))
    faces = (f"usemtl m{i}\nv 0 0 {i}\nv 2 0 {i}\nv 1 1 {i}\nf -3 -2 -1\n" for i in range(9))
    Path("atlas.obj").write_text("mtllib atlas.mtl\n" + "".join(faces))
    assert len({id(material.image) for material in read_model(Path("atlas.obj")).mesh.materials}) == 1
