import json
import os
import subprocess
import sys

import pytest

from gabarites.cli.arguments import _COLLIDER_FORMATS, _EXPORT_TARGETS
from gabarites.cli.main import main
from gabarites.export.targets import FORMATS, TARGETS
from gabarites.scene.io.scene_file import read_scene_file


def scene_file(folder, gap, table=20, model="builtin:sedan.obj"):
    subjects = [
        f'[[subject]]\nname = "{name}"\nmodel = "{model}"\nposition = [{x}, 0, 0]\n'
        for name, x in (("red", 0), ("blue", gap))
    ]
    (folder / "scene.toml").write_text(
        f"version = 1\n[table]\nsize = [{table}, {table}]\n" + "".join(subjects)
    )
    return str(folder / "scene.toml")


def answer(capsys):
    return json.loads(capsys.readouterr().out)


def run(*arguments, **environment):
    names = os.environ.keys() - {"DISPLAY", "WAYLAND_DISPLAY"}
    environment = {name: os.environ[name] for name in names} | environment
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=environment)


def test_check_lists_collisions_and_resolve_clears_them(tmp_path, capsys):
    scene, out = scene_file(tmp_path, 1.5), str(tmp_path / "elsewhere/out.toml")
    assert main(["check", scene, "--json"]) == 1
    (contact,) = answer(capsys)["contacts"]
    assert (contact["a"], contact["b"], contact["normal"]) == ("red", "blue", pytest.approx([1, 0, 0]))
    assert main(["check", scene, "--pair", "red", "blue", "--json"]) == 1
    pair = answer(capsys)
    assert pair["axis_distance"] == pytest.approx(1.5) and pair["mesh_distance"] == 0
    assert pair["clearance"] == pytest.approx(1.5 - sum(pair["radii"])) == -contact["depth"]
    assert main(["resolve", scene, "-o", out]) == 0 == main(["check", out])
    assert "no collisions" in capsys.readouterr().out
    assert [subject.name for subject in read_scene_file(out).subjects] == ["red", "blue"]


def test_resolve_says_when_there_is_no_room(tmp_path, capsys):
    assert main(["resolve", scene_file(tmp_path, 1, table=4), "-o", str(tmp_path / "out.toml")]) == 1
    assert "Not clear" in capsys.readouterr().out


def test_two_kenney_sedans_are_a_phantom_hit(shared, tmp_path, capsys):
    scene = scene_file(tmp_path, 1.6, model=(shared / "cars/kenney-car-kit/sedan.obj").as_posix())
    assert main(["check", scene, "--pair", "red", "blue", "--json"]) == 1
    pair = answer(capsys)
    assert (pair["verdict"], pair["mesh_distance"]) == ("phantom hit", pytest.approx(0.1, abs=1e-6))


def test_a_built_in_model_is_exported_under_its_own_name(tmp_path):
    assert main(["fit", "builtin:sedan.obj", "-o", str(tmp_path)]) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["sedan.json"]


def test_a_part_with_brackets_is_excluded_by_its_name(tmp_path, capsys):
    corners = "v 0 0 0\nv 4 0 0\nv 0 1 0\nv 0 0 2\n"
    (tmp_path / "car.obj").write_text(f"{corners}o body\nf 1 2 3\nf 1 2 4\no floor[1]\nf 1 3 4\n")
    assert main(["inspect", str(tmp_path / "car.obj"), "--exclude", "floor[1]", "--json"]) == 0
    assert [part["excluded"] for part in answer(capsys)["parts"]] == [False, True]


def test_a_bad_scene_does_not_stop_the_next(tmp_path, capsys):
    assert main(["check", "none.toml", scene_file(tmp_path, 9), "--json"]) == 2
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert "none.toml" in first["error"] and second["contacts"] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("render nowhere.obj -o out.png", "nowhere.obj"),
        ("render -o out.bmp", ".png"),
        ("render -o out.png --size 12", "WIDTHxHEIGHT"),
        ("render -o out.png --overlay sparkles", "sparkles"),
        ("render -o out.png --count 0", "--count"),
        ("render -o out.png --up -w", "up must be one of"),
        ("render -o out.png --fit classic --capsules 2", "classic"),
        ("render -o out.gif --frames 100000", "2 GB"),
        ("render scene.toml --demo tank -o out.png", "opens alone"),
        ("render -o scene.toml/out.png --count 1 --size 32x32", "scene.toml is not a folder"),
        ("check scene.toml --pair red green", "red, blue"),
        ("check scene.toml --pair red red", "two different"),
        ("resolve scene.toml -o car.obj", ".toml"),
        ("--demo chess", "traffic"),
        ("--wings", "--wings"),
    ],
)
def test_bad_input_is_one_line_and_status_2(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    scene_file(tmp_path, 3)
    assert main(arguments.split()) == 2
    printed = capsys.readouterr()
    assert cause in printed.err and printed.err.count("\n") == 1 and not printed.out


@pytest.mark.skipif(sys.platform != "linux", reason="hides the display and OpenGL in the ways of Linux")
@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        ([], {}, "no display"),
        (
            ["render", "-o", "never.png"],
            {"MESA_GL_VERSION_OVERRIDE": "2.1", "LIBGL_ALWAYS_SOFTWARE": "1"},
            "OpenGL 3.3",
        ),
    ],
)
def test_a_machine_that_cannot_draw_is_told_why(arguments, environment, cause):
    done = run("-m", "gabarites", *arguments, **environment)
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1


def test_help_imports_nothing_heavy():
    done = run("-X", "importtime", "-m", "gabarites", "--help")
    assert "inspect" in done.stdout and not any(name in done.stderr for name in ("numpy", "numba", "rich"))


def test_the_library_imports_no_opengl():
    done = run("-X", "importtime", "-c", "from gabarites import *")
    assert done.returncode == 0 and "numba" in done.stderr
    assert not any(name in done.stderr for name in ("moderngl", "glfw", "imgui", "trimesh"))


def test_the_flags_offer_every_export_that_there_is():
    assert set(_EXPORT_TARGETS) == set(TARGETS)
    assert set(_COLLIDER_FORMATS) == set(FORMATS)
