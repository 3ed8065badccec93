import shutil

import numpy as np
import pytest
from PIL import Image

from gabarites.assets import MODELS

EMPTY_SPOT = 40, 60
FILE_MENU = 30, 11


def tinted(image, red_over_green):
    """How many pixels have the colour of a colliding capsule's outline, or of a clear one's."""
    colour = (230, 56, 13) if red_over_green else (0, 184, 140)
    return int((np.abs(np.asarray(image.convert("RGB"), int) - colour).max(axis=2) < 14).sum())


def test_cars_drop_red_pull_apart_green_and_drop_again(open_viewer):
    viewer = open_viewer(is_cold=True)
    rested = viewer.until(lambda state: state["at_rest"])
    assert (len(rested["poses"]), rested["collisions"]) == (12, 0)
    screen = viewer.screen()
    assert tinted(screen, False) > 1000 > 10 * tinted(screen, True)

    # A still scene has no time bar. Pausing brings it, to wind back to the drop and step on from there.
    assert "Step" not in rested["controls"] and "Step" in viewer.press("p")["controls"]
    wound = viewer.drag((690, 620), (200, 620))
    assert wound["paused"] and wound["collisions"] > 3
    assert tinted(viewer.screen(), True) > 1000
    assert viewer.settle()["poses"] == wound["poses"] != viewer.press("period")["poses"]
    viewer.press("p")
    assert viewer.until(lambda state: state["at_rest"])["collisions"] == 0

    viewer.press("space")
    again = viewer.until(lambda state: state["at_rest"] and not state["busy"])
    assert again["poses"] != rested["poses"]
    viewer.quit()


def test_camera_overlays_screenshot_and_resize(open_viewer, tmp_path):
    viewer = open_viewer("--count", "3")
    start = viewer.until(lambda state: state["at_rest"])["camera"]
    orbited = viewer.drag(EMPTY_SPOT, (140, 100))["camera"]
    assert orbited[:2] == pytest.approx([start[0] - 30, start[1] + 12])
    assert viewer.drag(EMPTY_SPOT, (140, 100), button=3)["camera"][3:] != orbited[3:]
    zoomed = viewer.send("click", 4)["camera"]
    assert zoomed[2] == pytest.approx(0.88 * start[2])
    assert viewer.press("f")["camera"][2] != zoomed[2]

    assert viewer.press(*"123456")["overlays"] == ["aabbs", "boxes", "contacts", "error"]
    viewer.press("F12")
    with Image.open(tmp_path / "gabarites-1.png") as shot:
        assert shot.size == (1024, 640) and len(shot.getcolors(1 << 20)) > 500
    assert viewer.send("windowsize", viewer.window, 1200, 700)["pixels"] == [1200, 700]
    viewer.quit()


@pytest.mark.parametrize("origin", ["built in", "shared"])
def test_drag_read_the_verdict_edit_undo_save_and_reopen(origin, open_viewer, tmp_path, request):
    folder = MODELS if origin == "built in" else request.getfixturevalue("shared") / "cars/kenney-car-kit"
    shutil.copytree(folder, tmp_path / "cars", copy_function=shutil.copyfile)
    (tmp_path / "cars").chmod(0o755)
    viewer = open_viewer("cars/sedan.obj", "--count", "2", "--seed", "3")
    apart = viewer.until(lambda state: state["at_rest"])

    # With resolving on, the other car gives way; with it off, it stays and is hit.
    pushed = viewer.drag(apart["on_screen"]["sedan"], apart["on_screen"]["sedan-2"])
    assert pushed["collisions"] == 0 and pushed["poses"]["sedan-2"] != apart["poses"]["sedan-2"]
    assert viewer.press("r", "ctrl+z")["poses"] == apart["poses"]
    viewer.drag(apart["on_screen"]["sedan"], apart["on_screen"]["sedan-2"])
    hit = viewer.until(lambda state: state["verdict"])
    assert (hit["selected"], hit["verdict"], hit["collisions"]) == ("sedan", "true hit", 1)
    assert hit["poses"]["sedan-2"] == apart["poses"]["sedan-2"]

    viewer.press("m")
    viewer.click_on("Edit pieces")
    before = viewer.until(lambda state: state["error"])
    x, y = viewer.press("s")["views"]["Side"][2]
    edited = viewer.drag((x, y), (x, y - 35))
    assert edited["capsules"][0][6] > before["capsules"][0][6] + 0.1
    viewer.until(lambda state: state["error"] > before["error"] + 0.2)
    assert viewer.press("ctrl+z")["capsules"] == before["capsules"]
    assert viewer.press("ctrl+y")["capsules"] == edited["capsules"]

    assert viewer.press("ctrl+q")["dialog"] == "Unsaved edits"
    assert viewer.press("Escape", "ctrl+s")["dialog"] == "Save the scene"
    saved = viewer.type("crash")
    assert not saved["unsaved"] and (tmp_path / "cars/sedan.gabarites.toml").exists()
    viewer.quit()

    reopened = open_viewer("cars/crash.toml").settle()
    assert reopened["poses"] == saved["poses"]
    np.testing.assert_allclose(reopened["capsules"], saved["capsules"], atol=1e-12)


def test_dropped_files_load_reload_and_never_close_the_window(open_viewer, tmp_path):
    car = tmp_path / "mine.obj"
    shutil.copyfile(MODELS / "sedan.obj", car)
    (tmp_path / "bad.obj").write_text("v 0 0 0\nf 1 2 3\n")
    viewer = open_viewer("--count", "2")
    viewer.drop(tmp_path / "bad.obj")
    assert "bad.obj" in viewer.until(lambda state: state["notices"])["notices"][0]
    viewer.drop(car)
    loaded = viewer.until(lambda state: "mine" in state.get("poses", ()))
    assert loaded["mode"] == "Model" and loaded["size"][2] == pytest.approx(4.7, abs=0.01)
    shutil.copyfile(MODELS / "bus.obj", car)
    viewer.until(lambda state: state["size"][2] > 7.9)

    # A fit runs behind a window that keeps drawing.
    viewer.xdotool("key", "j", "bracketright")
    fitting = viewer.until(lambda state: state["busy"])
    assert viewer.until(lambda state: len(state["capsules"]) == 2)["frame"] > fitting["frame"] + 1
    assert viewer.press("ctrl+q")["dialog"] == "Unsaved edits"
    viewer.quit("d")
    assert not (tmp_path / "mine.gabarites.toml").exists()


def test_add_duplicate_make_static_lift_and_delete(open_viewer, tmp_path):
    (tmp_path / "empty.toml").write_text(
        'version = 1\n[table]\nsize = [20, 14]\n[[subject]]\nmodel = "builtin:van.obj"\n'
    )
    viewer = open_viewer("empty.toml")
    x, y = viewer.settle()["on_screen"]["van"]
    assert viewer.click(x, y)["selected"] == "van"
    viewer.press("w")
    lifted = viewer.drag((x, y - 35), (x, y - 95))["poses"]["van"]
    assert lifted[1] > 1 and lifted[0] == lifted[2] == 0
    assert list(viewer.press("w", "ctrl+d", "k", "b", "n")["poses"]) == ["van", "van-2", "box", "van-3"]
    assert list(viewer.press("Delete", "ctrl+s")["poses"]) == ["van", "van-2", "box"]
    assert (tmp_path / "empty.toml").read_text().count("static = true") == 2
    viewer.quit()


def test_typed_numbers_escape_and_a_new_capsule(open_viewer, tmp_path):
    (tmp_path / "one.toml").write_text('version = 1\n[[subject]]\nmodel = "builtin:van.obj"\n')
    viewer = open_viewer("one.toml")
    viewer.click(*viewer.settle()["on_screen"]["van"])
    for key, position in (("Escape", [0, 0, 0]), ("Return", [12.5, 2, 0])):
        viewer.send("keydown", "ctrl")
        viewer.click_on("Position", 0.15)
        viewer.send("keyup", "ctrl")
        viewer.send("type", "12.5")
        assert viewer.press("Tab", "2")["poses"]["van"][0] == 0
        assert viewer.press(key)["poses"]["van"][:3] == position

    # Escape closes the menu, and nothing else; so the next key is heard.
    viewer.click(*FILE_MENU)
    assert viewer.press("Escape")["selected"] == "van"
    viewer.press("m")
    before = viewer.click_on("Edit pieces")
    viewer.click_on("Add...")
    added = viewer.click_on("A capsule on each side")
    assert len(added["capsules"]) == 3 and (before["editing"], added["editing"]) == ([0], [2])
    assert not viewer.press("ctrl+z", "ctrl+z")["unsaved"]
    viewer.quit()


def test_the_tank_is_driven_and_fired_from_the_keyboard(open_viewer):
    viewer = open_viewer("--demo", "tank", "--count", "4")
    viewer.send("keydown", "Up")
    viewer.until(lambda state: np.hypot(state["poses"]["tank"][0], state["poses"]["tank"][2]) > 1)
    viewer.send("keyup", "Up")
    before = viewer.until(lambda state: "shell" not in state["poses"])
    viewer.xdotool("keydown", "Return")
    viewer.until(lambda state: "shell" in state["poses"] and state["frame"] > before["frame"])
    viewer.send("keyup", "Return")
    viewer.quit()


def test_a_missing_file_is_one_line_and_status_2(open_viewer):
    viewer = open_viewer("nowhere.obj", wait=False)
    assert viewer.exit_status() == 2
    assert viewer.errors.count("\n") == 1 and "nowhere.obj" in viewer.errors
