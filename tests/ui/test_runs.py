"""Playing a recorded run in the real window."""

import shutil

import numpy as np
import pytest
from PIL import Image

from gabarites import Scene
from gabarites.assets import MODELS


def test_a_run_is_played_stepped_through_and_saved(open_viewer, tmp_path):
    viewer = open_viewer("--demo", "replay", "--at", "0")
    start = viewer.at_ease()
    assert start["paused"] and "jumper" not in start["poses"]

    seen = []
    for _ in range(3):
        viewer.press("Right")
        state = viewer.at_ease()
        seen.append((state["other"], state["selected"], state["verdict"]))
        viewer.photograph()
    assert seen == [
        ("parked", "speeder", "clear"),
        ("waiter", "cutter", "phantom hit"),
        ("waiter", "jumper", "true hit"),
    ]
    assert viewer.press("Right")["poses"] == state["poses"], "there is no next one"
    viewer.press("Left")
    phantom = viewer.at_ease()
    assert phantom["verdict"] == "phantom hit"

    on_cutter = phantom["on_screen"]["cutter"]
    viewer.drag(on_cutter, np.add(on_cutter, (40, 0)))
    assert viewer.press("Delete", "b")["poses"] == phantom["poses"], "a run cannot be edited"

    viewer.press("ctrl+s")
    viewer.type("moment.toml")
    saved = Scene.load(tmp_path / "moment.toml")
    assert {each.name: [*each.position, *each.rotation] for each in saved.subjects} == {
        name: pytest.approx(pose) for name, pose in phantom["poses"].items()
    }

    viewer.press("o", "space")
    viewer.until(lambda state: state["poses"]["cutter"][0] > phantom["poses"]["cutter"][0] + 2)
    ended = viewer.until(lambda state: state["paused"])
    assert "cutter" not in ended["poses"] and ended["camera"][3] > 20, "the camera followed it out"
    assert viewer.click(300, ended["pixels"][1] - 20)["selected"] == "cutter", "scrubbing brings it back"
    viewer.quit()


def test_a_dropped_table_opens_as_a_run(open_viewer, tmp_path):
    viewer = open_viewer("--count", "2")
    viewer.drop(shutil.copy(MODELS / "demo/replay.csv", tmp_path))
    viewer.until(lambda state: "waiter" in state.get("poses", ()) and not state["busy"])
    for mode in "mls":
        assert not viewer.press(mode)["notices"]
    viewer.quit()


@pytest.mark.parametrize("name", ["USA_Lanker-1_1_T-1.xml", "sumo/fcd.xml"])
def test_a_public_run_is_played_and_a_page_is_saved(open_viewer, shared, tmp_path, name):
    types = ["--types", shared / "runs/sumo/types.add.xml"] if "sumo" in name else []
    viewer = open_viewer(shared / "runs" / name, *types)
    first = viewer.settle()["poses"]
    viewer.until(lambda state: state["poses"] != first and not state["busy"])
    viewer.click(190, viewer.settle()["pixels"][1] - 20)
    viewer.photograph()
    for _ in range(4):
        viewer.press("Right")
        if viewer.at_ease()["verdict"] == "hit":
            break
    assert viewer.settle()["verdict"] == "hit"
    viewer.photograph()
    viewer.press("ctrl+p")
    viewer.type(str(tmp_path / "page.png"))
    assert Image.open(tmp_path / "page.png").size == (1600, 1000)
    viewer.quit()


@pytest.mark.parametrize("together", [False, True])
def test_a_dropped_sumo_run_is_given_its_types(open_viewer, tmp_path, together):
    car = '<vehicle id="{}" x="{}" y="0" angle="90" type="long"/>'
    step = car.format("first", 20) + car.format("second", 12)
    steps = "".join(f'<timestep time="{time}">{step}</timestep>' for time in range(60))
    (run := tmp_path / "fcd.xml").write_text(f"<fcd-export>{steps}</fcd-export>")
    (types := tmp_path / "cars.rou.xml").write_text('<routes><vType id="long" length="10"/></routes>')
    viewer = open_viewer("--count", "2")
    if together:
        viewer.drop(types, run)
    else:
        viewer.drop(run)
        viewer.until(lambda state: "first" in state.get("poses", ()) and not state["busy"])
        viewer.photograph()
        viewer.drop(types)
    viewer.until(lambda state: state.get("poses", {}).get("first", [0])[0] == 15 and not state["busy"])
    viewer.at_ease()
    viewer.press("Right", "Left")
    viewer.photograph()
    assert viewer.at_ease()["verdict"] == "hit"
    viewer.quit()
