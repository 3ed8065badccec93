"""An artist's day in the real window: browsing, pointing, and something to hand over."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from PIL import Image

from gabarites.assets import MODELS


def folder_of_cars(origin, tmp_path, request):
    """Gives the name of the one whose mirrors are islands of its only part."""
    folder = tmp_path / "cars"
    shutil.copytree(
        MODELS, folder, ignore=lambda _, names: [each for each in names if each[:3] not in ("bus", "van")]
    )
    if origin == "shared":
        shutil.copytree(
            request.getfixturevalue("shared") / "cars/chrono-audi",
            folder / "imports",
            copy_function=shutil.copyfile,
        )
        (folder / "imports").chmod(0o755)
        return "audi_chassis"
    bounds = [
        [(-0.9, 0, -2.2), (0.9, 1.4, 2.2)],
        [(0.91, 0.9, 0.7), (1.2, 1.1, 0.8)],
        [(-1.2, 0.9, 0.7), (-0.91, 1.1, 0.8)],
    ]
    trimesh.util.concatenate([trimesh.creation.box(bounds=each) for each in bounds]).export(
        folder / "coupe.stl"
    )
    return "coupe"


@pytest.mark.parametrize(("origin", "size"), [("made here", "1024x640"), ("shared", "1280x720")])
def test_from_a_folder_to_a_page(origin, size, open_viewer, tmp_path, request):
    name = folder_of_cars(origin, tmp_path, request)
    viewer = open_viewer("cars", "--size", size)
    assert viewer.until(lambda state: all(state["cards"].values()))["mode"] == "Gallery"
    viewer.photograph()
    before = viewer.press("Next")
    assert (before["mode"], before["model"]) == ("Model", name)

    viewer.at_ease()
    viewer.send("mousemove", *map(round, before["widest"][0]))
    viewer.at_ease()
    clicked = viewer.send("click", 1)
    assert clicked["parts"] and not clicked["unsaved"]
    viewer.photograph()
    viewer.click_on("Leave out of fit")
    narrower = viewer.until(lambda state: state["exclude"])
    assert narrower["size"][0] < 0.94 * before["size"][0] and narrower["size"][2] == before["size"][2]
    viewer.click_on("Recommended")
    viewer.until(lambda state: "hull" in state["kinds"])
    viewer.photograph()

    viewer.press("s")
    apart = viewer.until(lambda state: state["at_rest"])
    viewer.press("r", "KP_7")
    places = viewer.press("f")["on_screen"]
    viewer.drag(places["van"], np.add(places[name], (14, 14)))
    hit = viewer.until(lambda state: state["verdict"] == "true hit" and state["other"] == name)
    assert hit["poses"][name] == apart["poses"][name]
    assert not viewer.press("g")["flat"]
    viewer.photograph()
    assert viewer.press("ctrl+p")["dialog"] == "Save the page"
    viewer.type(str(tmp_path / "page"))
    with Image.open(tmp_path / "page.png") as page:
        assert page.size == (1600, 1000) and len(page.getcolors(1 << 22)) > 5000

    viewer.press("ctrl+s")
    saved = viewer.type(str(tmp_path / "crash"))
    viewer.quit()
    reopened = open_viewer("crash.toml", "--size", size).settle()
    assert (
        reopened["camera"] == pytest.approx(saved["camera"], abs=1e-3)
        and reopened["shapes"] == saved["shapes"]
    )


def test_selection_menu_box_ruler_and_rest(open_viewer, tmp_path):
    cars = "".join(f'[[subject]]\nmodel = "builtin:van.obj"\nposition = [{x}, 0, 0]\n' for x in (-4, 4))
    (tmp_path / "two.toml").write_text(f"version = 1\n[table]\nsize = [20, 14]\n{cars}")
    viewer = open_viewer("two.toml")
    viewer.press("KP_7")
    start = viewer.press("f")
    one, other = start["on_screen"].values()
    viewer.press("u")
    viewer.click(*one)
    ruler = np.array(viewer.click(*other)["ruler"])
    assert np.linalg.norm(ruler[1] - ruler[0]) == pytest.approx(8, abs=0.1) and ruler[0, 1] > 2
    assert viewer.press("Escape")["ruler"] == []

    viewer.click(*one)
    viewer.send("keydown", "ctrl")
    viewer.click(*other)
    assert viewer.send("keyup", "ctrl")["selection"] == ["van", "van-2"]
    moved = viewer.drag(one, np.add(one, (0, 60)))["poses"]
    assert moved["van"][2] == pytest.approx(moved["van-2"][2]) and moved["van"][2] > 1

    viewer.send("mousemove", 360, 120, "click", 3)
    viewer.click_on("Add box")
    viewer.send("keydown", "ctrl")
    viewer.click_on("Size", 0.5)
    viewer.send("keyup", "ctrl")
    x, y, z = viewer.type("3")["poses"]["box"][:3]
    assert abs(x) < 0.3 and y == 1.5 and z < -3

    far = viewer.send("mousemove", *map(round, np.add(other, (0, 60))))["camera"]
    near = viewer.send("click", "--repeat", 2, "--delay", 30, 1)["camera"]
    assert near[2] < 0.7 * far[2] and near[3] == pytest.approx(4, abs=0.1)
    assert viewer.press("F1")["dialog"] == "Keys"
    viewer.press("Escape", "shift+F12")
    with Image.open(tmp_path / "gabarites-1.png") as shot:
        assert shot.size == (720, 617)

    # Once the notice has gone, frames come and nothing is drawn.
    viewer.until(lambda state: state["drawn"] == viewer.settle()["drawn"])
    viewer.press("a")
    viewer.until(lambda state: state.get("exact"))


def test_a_vehicle_is_exported_with_the_mass_that_was_typed(open_viewer, tmp_path):
    viewer = open_viewer("builtin:sedan.obj", "--shapes", "box", "--count", "1")
    viewer.click_on("Model")
    viewer.click_on("Export...")
    assert viewer.click_on("Godot")["dialog"] == "Export for Godot"
    viewer.click_on("Vehicle")
    viewer.click_on("mass")
    viewer.type("1,2")
    viewer.photograph()
    assert viewer.click_on("Export")["dialog"] == "Export for Godot"
    viewer.click_on("mass")
    viewer.type("1234")
    viewer.click_on("Export")
    viewer.until(lambda state: "on 4 wheels, at 1234 kg" in " ".join(state["notices"]))
    assert "VehicleWheel3D" in (tmp_path / "for-godot/sedan/sedan.tscn").read_text()

    viewer.press("ctrl+o")
    assert viewer.type("mistyped.obj")["dialog"] == "Open"


def test_a_large_folder_keeps_few_models_and_exports_them_all(open_viewer, tmp_path):
    (tmp_path / "many").mkdir()
    for number in range(14):
        trimesh.creation.box((1.8, 1.4, 4 + number / 10)).export(tmp_path / f"many/car{number:02}.stl")
    (tmp_path / "many/car07.stl").write_text("solid")
    viewer = open_viewer("many", "--fit", "snug")
    assert len(viewer.until(lambda state: all(state["cards"].values()))["cards"]) == 14
    viewer.click_on("Export all...")
    assert viewer.click_on("ROS")["dialog"] == "Export for ROS"
    viewer.type(str(tmp_path / "out"))
    viewer.until(lambda state: "Exported 13 of 14 models" in " ".join(state["notices"]))
    assert len(list((tmp_path / "out").glob("car*/car*.urdf"))) == 13
    viewer.press("Prior")
    last = viewer.until(lambda state: state["model"] == "car13")
    assert (
        len(last["poses"]) == 12
        and "car13" in last["poses"]
        and "car00" not in last["poses"]
        and not last["unsaved"]
    )
    viewer.quit()


def test_the_parking_demo_shows_its_clearance_and_never_scrapes(open_viewer):
    viewer = open_viewer("--demo", "parking")
    first = viewer.until(lambda state: state.get("mesh_gap"))
    viewer.send("keydown", "Down")
    stopped = viewer.until(lambda state: state["mesh_gap"] and state["mesh_gap"] < 0.06)
    released = viewer.send("keyup", "Down")
    assert first["exact"] and first["mesh_gap"] > 0.2
    assert min(stopped["mesh_gap"], released["mesh_gap"]) > 0.001  # the solver leaves a skin of 1.5 mm
    viewer.quit()


@pytest.mark.skipif(sys.platform != "linux", reason="Wayland is for Linux")
def test_wayland_alone_is_told_what_it_needs():
    environment = {**os.environ, "DISPLAY": "", "WAYLAND_DISPLAY": "wayland-0"}
    ended = subprocess.run(
        [sys.executable, "-m", "gabarites"], env=environment, capture_output=True, text=True
    )
    assert ended.returncode == 2 and "needs XWayland" in ended.stderr
