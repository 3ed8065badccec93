"""Joints in the real window: making parts move, posing them, and editing a link by itself."""

import numpy as np
import pytest

from gabarites import ModelLoader
from loading.vehicles import CAR, box, wheels, write_obj

STANDING = "--up", "+y", "--forward", "+z", "--units", "m", "--fit", "classic"
DOOR = {"door": box((0.95, 0.4, -0.2), (1.2, 1.0, 0.8))}


def test_a_door_is_hinged_moved_edited_and_saved(open_viewer, tmp_path):
    car = write_obj(tmp_path / "car.obj", CAR | DOOR)
    viewer = open_viewer(car, *STANDING)
    viewer.at_ease()
    viewer.click_on("Parts (6)")
    viewer.send("mousemove", 880, 500, "click", "--repeat", 12, "--delay", 1, 5)
    viewer.click_on("door")
    viewer.send("click", "--repeat", 20, "--delay", 1, 4)
    viewer.click_on("Make it move")
    made = viewer.at_ease()
    assert made["links"] == ["body", "door"] and made["posed"] == [42]
    assert viewer.click_on("joint", across=0.98)["posed"] == [70]
    viewer.click_on("Show the space that it sweeps")
    viewer.photograph()

    hinge = np.array(made["joint_at"][0])
    viewer.drag(hinge + (40, 0), hinge + (60, 0))
    shift = np.subtract(viewer.at_ease()["joints"]["door"], made["joints"]["door"])
    assert shift[2] > 0.1 and np.delete(shift, 2) == pytest.approx(0, abs=1e-3)
    assert viewer.press("ctrl+z")["joints"] == made["joints"]
    viewer.click_on("Flip")
    assert viewer.at_ease()["joints"]["door"][4] == -made["joints"]["door"][4]

    viewer.press("Tab")
    viewer.click_on("link")
    viewer.click_on("door")
    edited = viewer.click_on("Duplicate")
    assert edited["links"] == ["body", "door", "door"] and edited["capsules"][:2] == made["capsules"]
    viewer.photograph()
    viewer.press("ctrl+s")
    assert not viewer.at_ease()["unsaved"]
    saved = ModelLoader().load_model_standard(car)
    assert saved.link_names == ("body", "door", "door") and saved.joints[0].axis[1] == 1

    viewer.press("Tab", "s")
    viewer.click(*next(iter(viewer.at_ease()["on_screen"].values())))
    assert {"door": 70} in viewer.click_on("joint", across=0.98)["joint_values"].values()
    assert {"door": 70} not in viewer.press("ctrl+z")["joint_values"].values()


def test_a_noticed_trailer_is_hitched_with_one_click(open_viewer, tmp_path):
    lorry = wheels(1.05, (5, 0.5), (1.4, 0.5), (-3, 0.5), (-4.3, 0.5)) | {
        "cab": box((-1.2, 1, 4.2), (1.2, 3.2, 6.3)),
        "box": box((-1.2, 1.2, -6.4), (1.2, 3.9, 3.5)),
        "frame": box((-0.5, 0.6, 0.7), (0.5, 1, 6)),
    }
    viewer = open_viewer(write_obj(tmp_path / "lorry.obj", lorry), *STANDING)
    viewer.at_ease()
    viewer.click_on("Add the hitch")
    assert viewer.at_ease()["links"] == ["body", "trailer"]
    viewer.click_on("Joints (1)")
    viewer.click_on("Remove")
    assert viewer.at_ease()["joints"] == {}
