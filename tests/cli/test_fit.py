import json
import shutil
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from gabarites import ModelLoader, segment_distance
from gabarites.cli import batch
from gabarites.cli.main import main
from gabarites.export.targets import FORMATS
from gabarites.files import Permit
from gabarites.loading.sidecar import save_sidecar
from loading.vehicles import CAR, VEHICLES, write_obj
from stage import capsules_of


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_car(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_obj(Path("car.obj"), CAR)


@pytest.fixture
def fit(capsys):
    def run(words, status=0):
        assert main(["fit", *words.split()]) == status
        out, err = capsys.readouterr()
        return [json.loads(line) for line in out.splitlines()] if "--json" in words else out, err

    return run


@pytest.fixture
def garage():
    for name, vehicle in (("a/car", "car"), ("b/car", "double_decker"), ("c/bike", "motorcycle")):
        path = Path(f"garage/{name}.obj")
        path.parent.mkdir(parents=True)
        write_obj(path, VEHICLES[vehicle])
    Path("garage/b/broken.glb").write_bytes(b"glTF, or so it says")


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def test_json_is_in_the_files_own_units_and_errors_in_centimetres(fit):
    def move(vertices):
        return vertices[:, [2, 0, 1]] * 100 + (500, 0, -30)

    write_obj(Path("cm.obj"), CAR, move)
    (metres, centimetres), _ = fit("car.obj cm.obj --json")
    assert (metres["file"], centimetres["file"], centimetres["metres_per_unit"]) == (
        "car.obj",
        "cm.obj",
        0.01,
    )
    (capsule,) = centimetres["capsules"]
    vertices = move(np.vstack([vertices for vertices, _ in CAR.values()]))
    reach = max(segment_distance(capsule["a"], capsule["b"], point, point).distance for point in vertices)
    assert reach == pytest.approx(capsule["radius"], rel=1e-4)
    errors = centimetres["contact_error_cm"]
    assert 1 < errors["hull"]["mean"] < errors["box"]["mean"] < 100
    assert errors["capsules"]["mean"] == pytest.approx(
        metres["contact_error_cm"]["capsules"]["mean"], rel=0.01
    )
    assert set(files_in(".")) == {"car.obj", "cm.obj"}


def test_the_report_gives_the_same_figures(fit):
    (answer,), _ = fit("car.obj --fit snug --capsules 2 --json")
    out, _ = fit("car.obj --fit snug --capsules 2")
    assert "2 capsules, snug" in out and "worst first" not in out
    rows = {words[0]: words[1:] for words in map(str.split, out.splitlines()) if words}
    for collider, figures in answer["contact_error_cm"].items():
        assert rows[collider] == [f"{figure:.1f}" for figure in figures.values()]


def test_tolerance_picks_the_fewest_capsules(fit):
    (two,), _ = fit("car.obj --fit snug --capsules 2 --json")
    limit = two["contact_error_cm"]["capsules"]["mean"] + 0.01
    (answer,), err = fit(f"car.obj --fit snug --tolerance {limit} --json -o out")
    assert (answer["capsules"], answer["tolerance"], err) == (two["capsules"], {"cm": limit, "met": True}, "")
    assert json.loads(Path("out/car.json").read_text())["capsules"] == two["capsules"]


def test_a_tolerance_that_nothing_meets_is_said(fit, monkeypatch):
    monkeypatch.setattr("gabarites.fitting.fit.MOST_PIECES", 2)  # to be quick
    monkeypatch.setattr("gabarites.cli.verbs.fit.recommended", lambda same: same)  # it has more pieces than 2
    out, err = fit("car.obj --fit snug --tolerance 0.001")
    assert "2 capsules, snug: the truest, but not within 0.001 cm" in out
    assert "warning: car.obj: no snug fit" in err


def test_edited_capsules_are_measured_unless_a_tolerance_is_given(fit):
    save_sidecar(
        ModelLoader().load_model_standard("car.obj").with_pieces(capsules_of([[0, 1, -1, 0, 1, 1, 0.5]])),
        Permit(),
        None,
    )
    out, _ = fit("car.obj")
    assert "1 capsule, edited" in out and "radius 0.500 m" in out
    out, err = fit("car.obj --tolerance 500")
    assert "1 capsule, enclose: the fewest within 500 cm" in out and "set aside" in err


@pytest.mark.usefixtures("garage")
def test_a_folder_run_survives_a_bad_file_and_ends_worst_first(fit):
    out, err = fit("garage --format urdf -o out", status=2)
    *table, failed = map(str.split, out.split("worst first\n")[1].splitlines()[2:])
    assert [Path(row[-1]).parent.name for row in table] == ["b", "c", "a"]
    assert float(table[0][0]) > float(table[1][0]) > float(table[2][0])
    assert failed == ["failed", str(Path("garage/b/broken.glb"))]
    assert err.count("\n") == 1 and "broken.glb" in err
    exports = files_in("out")
    assert set(exports) == {"a-car.urdf", "b-car.urdf", "bike.urdf"}
    assert exports["a-car.urdf"] != exports["b-car.urdf"]


@pytest.mark.usefixtures("garage")
def test_json_keeps_the_order_given(fit):
    answers, _ = fit("garage/b missing.obj car.obj --json", status=2)
    assert [Path(each["file"]).name for each in answers] == [
        "broken.glb",
        "car.obj",
        "missing.obj",
        "car.obj",
    ]
    assert ["error" in each for each in answers] == [True, False, True, False]


@pytest.mark.parametrize("corners", ["0 0 0,1 0 0,0 0 3", "0 0 0,1 0 0,3 0 0"])
def test_flat_and_thin_meshes_are_measured_and_exported(fit, corners):
    Path("thin.obj").write_text("".join(f"v {corner}\n" for corner in corners.split(",")) + "f 1 2 3\n")
    (answer,), _ = fit("thin.obj --json --format glb")
    assert answer["contact_error_cm"]["capsules"]["stick_out"] < 1e-3
    assert len(trimesh.load_scene("thin.glb").geometry) == 1


def test_every_format_is_a_choice_and_each_flag_works_alone(fit):
    fit("car.obj -o out/deep")
    assert set(files_in("out/deep")) == {"car.json"}
    for name in FORMATS:
        fit(f"car.obj --format {name}")
    assert set(files_in(".")) == {"car.obj", *(f"car{each.suffix}" for each in FORMATS.values())}


def test_exporting_glb_among_the_models_is_safe_to_repeat(fit):
    trimesh.load_scene("car.obj").export("sedan.glb")
    before = files_in(".")
    first, _ = fit(". --format glb -o . --json")
    after = files_in(".")
    assert set(after) - set(before) == {"car.glb", "sedan.capsules.glb"} and before.items() <= after.items()
    assert fit(". --format glb -o . --json")[0] == first and files_in(".") == after
    (answer,), _ = fit("car.glb --format glb --json")
    assert answer["export"] == "car.capsules.glb" and after.items() <= files_in(".").items()


@pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege")
def test_a_link_to_another_input_is_not_written_through(fit):
    shutil.copy("car.obj", "van.obj")
    Path("car.json").symlink_to("van.obj")
    answers, _ = fit("car.obj van.obj --format json --json")
    assert [answer["export"] for answer in answers] == ["car.capsules.json", "van.json"]
    assert Path("van.obj").read_bytes() == Path("car.obj").read_bytes()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--tolerance 5 --capsules 3", "leave out --capsules"),
        ("--tolerance 5 --fit classic", "classic fit has only one"),
        ("-o car.obj", "names a file"),
        ("--format usd -o car.usda", "names a file"),
        ("-o car.obj/out", "cannot write"),
        ("--sheet sheet.txt", "must end in"),
    ],
)
def test_bad_flags_give_one_line(fit, flags, cause):
    out, err = fit(f"car.obj {flags}", status=2)
    assert not out and cause in err and err.count("\n") == 1
    assert set(files_in(".")) == {"car.obj"}


@pytest.mark.parametrize(("most_bytes", "most_ahead"), [(10**9, 4), (0, 1)])
def test_a_batch_runs_only_a_little_ahead(monkeypatch, most_bytes, most_ahead):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.setattr(batch, "_MOST_BYTES_IN_HAND", most_bytes)
    started = []
    for done, result in enumerate(batch.on_all_cores(started.append, [Path("car.obj")] * 20)):
        result.result()
        assert len(started) <= done + most_ahead
    assert len(started) == 20


def test_a_batch_uses_every_core_and_keeps_the_order(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1, 2}, raising=False)
    together, paths = threading.Barrier(3, timeout=60), [Path(str(number)) for number in range(9)]

    def work(path):
        together.wait()
        return path

    assert [result.result() for result in batch.on_all_cores(work, paths)] == paths


@pytest.fixture
def _opengl():
    from gabarites import GabaritesError
    from gabarites.render.offscreen import Offscreen

    try:
        Offscreen().close()
    except GabaritesError as error:
        pytest.skip(str(error))


@pytest.mark.usefixtures("garage", "_opengl")
def test_the_sheet_shows_each_model_in_its_capsules(fit):
    fit("garage --sheet sheet.png", status=2)
    with Image.open("sheet.png") as image:
        pixels = np.asarray(image).astype(int)
    tiles = [tile for row in np.array_split(pixels, 2) for tile in np.array_split(row, 2, axis=1)]
    outlined = [(tile[..., 1] - tile[..., 0] > 100).sum() > 300 for tile in tiles]
    captioned = [(tile[:56].min(axis=2) > 180).sum() > 100 for tile in tiles]
    assert outlined == captioned == [True, True, True, False]


@pytest.mark.usefixtures("_opengl")
def test_the_sheet_never_replaces_a_texture(fit):
    Image.new("RGB", (2, 2), "red").save("paint.png")
    Path("car.mtl").write_text("newmtl paint\nmap_Kd paint.png\n")
    Path("car.obj").write_text("mtllib car.mtl\nusemtl paint\n" + Path("car.obj").read_text())
    before = files_in(".")
    _, err = fit("car.obj --sheet paint.png", status=2)
    assert "would replace the input" in err and files_in(".") == before
