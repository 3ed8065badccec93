"""Correcting wheels in the real window."""

import shutil

import numpy as np

from gabarites import ModelLoader
from gabarites.assets import MODELS


def test_wheels_are_moved_removed_and_added_in_pairs_undone_and_saved(open_viewer, tmp_path):
    car = shutil.copyfile(MODELS / "pickup.obj", tmp_path / "mine.obj")
    viewer = open_viewer("mine.obj")
    viewer.press("m", "1", "i")
    viewer.photograph()
    found = viewer.click_on("Wheels (4)")
    x, y = found["hubs"][0]
    viewer.drag((x, y), (x, y - 8))
    moved = viewer.until(lambda state: state["wheels"] != found["wheels"])
    rises = np.subtract(moved["wheels"], found["wheels"])[:, 1]
    assert rises[0] > 0.03 and np.allclose(rises, [rises[0], rises[0], 0, 0], atol=1e-5)
    viewer.photograph()

    viewer.click_on("Remove")
    viewer.until(lambda state: len(state["wheels"]) == 2)
    assert viewer.press("ctrl+z")["wheels"] == moved["wheels"]
    assert viewer.press("ctrl+z")["wheels"] == found["wheels"]
    viewer.click_on("Add")
    added = viewer.until(lambda state: len(state["wheels"]) == 6)
    viewer.photograph()
    assert added["unsaved"] and not viewer.press("ctrl+s")["unsaved"]
    saved = ModelLoader().load_model_standard(car).wheels
    assert np.allclose([[*wheel.center, wheel.radius] for wheel in saved], added["wheels"])
    viewer.quit()
