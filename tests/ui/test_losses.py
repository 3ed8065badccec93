"""The real window, taken through each way in which it could lose work."""

import shutil

import pytest

from gabarites.assets import MODELS
from gabarites.scene.io.scene_file import read_scene_file

TWO_VARIANTS = """# typed by hand
[table]
size = [20, 20]  # metres

# the plain one
[[subject]]
name = "red"
model = "sedan.obj"

[[subject]]
name = "blue"
model = "sedan.obj"
position = [5, 0, 0]
length = 3  # a toy
"""


@pytest.fixture
def scene(tmp_path):
    for name in ("sedan.obj", "sedan.mtl"):
        shutil.copyfile(MODELS / name, tmp_path / name)
    (tmp_path / "scene.toml").write_text(TWO_VARIANTS)
    return tmp_path / "scene.toml"


def edit(viewer, name):
    """Moves this subject's capsule."""
    before = viewer.settle()
    viewer.click(*before["on_screen"][name])
    x, y = viewer.press("m", "Tab")["views"]["Side"][0]
    viewer.drag((x, y), (x + 25, y - 10))
    after = viewer.press("Tab", "s")
    assert after["shapes"][name] != before["shapes"][name]
    return after["shapes"]


def test_two_edited_variants_reopen_as_saved_and_a_refit_asks(open_viewer, scene):
    viewer = open_viewer(scene)
    edit(viewer, "blue")
    shapes = edit(viewer, "red")
    assert not viewer.press("ctrl+s")["unsaved"]
    viewer.quit()
    for comment in ("# typed by hand\n[table]", "20.0]  # metres", "# the plain one\n[[subject]]", "# a toy"):
        assert comment in scene.read_text()

    viewer = open_viewer(scene)
    assert viewer.settle()["shapes"] == shapes
    assert viewer.press("bracketright")["dialog"] == "Replace your edits?"
    assert viewer.press("Escape")["shapes"] == shapes
    viewer.press("j", "Return")
    assert viewer.until(lambda state: state["shapes"] != shapes)["unsaved"]


def test_saving_asks_about_what_an_editor_added(open_viewer, scene):
    viewer = open_viewer(scene)
    viewer.press("b")
    scene.write_text(typed := TWO_VARIANTS + '[[subject]]\nname = "wall"\nbox = [1, 1, 1]\n')
    assert f"{scene}: another program has changed it" in viewer.press("ctrl+s")["question"]
    assert viewer.press("Escape")["unsaved"] and scene.read_text() == typed
    viewer.press("ctrl+s", "l")
    viewer.until(lambda state: "wall" in state.get("poses", ()))
    viewer.press("b")
    assert not viewer.press("ctrl+s")["unsaved"] and 'name = "wall"' in scene.read_text()


def test_edits_to_a_built_in_car_go_to_the_scene(open_viewer, tmp_path):
    viewer = open_viewer("builtin:van.obj", "--count", "1")
    viewer.until(lambda state: state["at_rest"])
    shapes = edit(viewer, "van")
    assert viewer.press("ctrl+s")["dialog"] == "Save the scene"
    viewer.type("mine")
    viewer.quit()
    assert not list(MODELS.rglob("*.toml"))
    assert open_viewer(tmp_path / "mine.toml").settle()["shapes"] == shapes


def test_saving_asks_before_it_replaces_a_file_and_spares_a_read_only_one(open_viewer, scene, tmp_path):
    (other := tmp_path / "pyproject.toml").write_text("[project]\n")
    viewer = open_viewer(scene)
    viewer.press("ctrl+shift+s")
    assert f"{other}: it already exists" in viewer.type("pyproject.toml")["question"]
    assert viewer.press("Return")["dialog"] and other.read_text() == "[project]\n"
    viewer.press("r")
    assert len(read_scene_file(other).subjects) == 2
    other.chmod(0o444)
    viewer.press("b")
    assert "read-only" in viewer.press("ctrl+s")["notices"][-1] and len(read_scene_file(other).subjects) == 2


def test_faults_in_a_step_a_menu_and_the_time_bar_leave_the_edits(open_viewer, scene):
    viewer = open_viewer(scene)
    viewer.press("b")
    viewer.break_down("gabarites.workbench.playback.Playback.step")
    viewer.send("mousemove", 300, 300)  # a window at rest takes no steps
    viewer.until(lambda state: state["paused"])
    viewer.break_down("gabarites.ui.controls.board.CommandBoard.menu_items")
    viewer.click(30, 11)
    viewer.press("Escape")
    state = viewer.break_down("gabarites.ui.controls.board.CommandBoard.button")
    assert {"The step failed: RuntimeError('a fault')", "The window failed: RuntimeError('a fault')"} <= set(
        state["notices"]
    )
    assert not viewer.press("ctrl+s")["unsaved"] and len(read_scene_file(scene).subjects) == 3
