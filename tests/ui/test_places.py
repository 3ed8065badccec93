"""Driving in the real window."""

import shutil

import pytest

from gabarites.assets import MODELS

AT_THE_RAMP = """version = 2
ground = true
[[subject]]
scenery = "builtin:demo/two_storey_car_park.obj"
static = true
[[subject]]
model = "builtin:sports.obj"
position = [13.8, 0, 8]
yaw = 180
"""


def test_the_arrow_keys_take_a_low_car_up_the_ramp_and_it_scrapes(open_viewer, tmp_path):
    (tmp_path / "ramp.toml").write_text(AT_THE_RAMP)
    viewer = open_viewer("ramp.toml", "--size", "800x500")
    viewer.click(*viewer.at_ease()["on_screen"]["sports"])
    before = viewer.until(lambda state: "Reset" in state["controls"])
    assert before["least"][2] > 0.05 and not before["scrapes"]
    viewer.send("keydown", "Up")
    viewer.until(lambda state: state["poses"]["sports"][1] > 2.89)
    viewer.send("keyup", "Up")
    after = viewer.until(lambda state: state["at_rest"])
    assert after["least"][2] == 0 and after["scrapes"]
    viewer.photograph()
    assert not viewer.click_on("Reset")["scrapes"]
    assert viewer.press("ctrl+z")["poses"] == before["poses"]
    viewer.quit()


def test_a_dropped_garage_is_offered_as_a_place_for_the_cars_that_were_open(open_viewer, tmp_path):
    for suffix in ("obj", "mtl"):
        shutil.copy(MODELS / f"demo/two_storey_car_park.{suffix}", tmp_path)
    viewer = open_viewer("builtin:van.obj", "--count", "2", "--size", "800x500")
    viewer.drop(tmp_path / "two_storey_car_park.obj")
    viewer.until(lambda state: state["dialog"] == "Is it a place?")
    viewer.press("Return")
    opened = viewer.until(lambda state: "van" in state.get("poses", ()))
    assert "two_storey_car_park" in opened["poses"] and opened["collisions"] == 0
    viewer.drop(MODELS / "sedan.obj")
    assert "two_storey_car_park" in viewer.until(lambda state: "sedan" in state.get("poses", ()))["poses"]

    # It is offered in a scene that was arranged too, which is not lost unasked.
    viewer.press("b")
    viewer.drop(tmp_path / "two_storey_car_park.obj")
    viewer.until(lambda state: state["dialog"] == "Is it a place?")
    assert viewer.press("Return")["dialog"] == "Unsaved edits"
    viewer.press("d")
    viewer.until(lambda state: state["ready"] and "box" not in state["poses"])
    viewer.quit()


AT_THE_DOCK = """version = 4
ground = true
[camera]
target = [0, 0, -3]
yaw = 90
pitch = 60
distance = 90
[[subject]]
scenery = "builtin:demo/loading_dock.obj"
static = true
[[subject]]
model = "builtin:demo/tractor.obj"
shapes = "box"
position = [0, 0, 0]
[[subject]]
model = "builtin:demo/semi_trailer.obj"
shapes = "box"
position = [8, 0, -7]
"""


def test_a_trailer_is_dragged_to_its_tractor_and_backed_to_the_dock(open_viewer, tmp_path):
    (tmp_path / "dock.toml").write_text(AT_THE_DOCK)
    viewer = open_viewer("dock.toml")
    viewer.click(*viewer.at_ease()["on_screen"]["semi_trailer"])
    spots = viewer.until(lambda state: "Reset" in state["controls"])["on_screen"]
    viewer.drag(spots["semi_trailer"], (spots["semi_trailer"][0], spots["tractor"][1]))
    assert viewer.at_ease()["poses"]["semi_trailer"][:3] == pytest.approx([0, 0, -6.8], abs=0.02)
    viewer.send("keydown", "Down")
    viewer.until(lambda state: state["poses"]["semi_trailer"][2] < -12.95)
    viewer.send("keyup", "Down")
    docked = viewer.until(lambda state: state["at_rest"])
    assert docked["poses"]["tractor"][2] == pytest.approx(-6.2, abs=0.05)
    viewer.photograph()
    viewer.click_on("Save plan")
    viewer.press("Return")
    assert (tmp_path / "tractor-swept-path.png").exists()
