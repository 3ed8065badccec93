"""Finds and mends the worst piece of a game's collider in the real window."""

import pytest

from loading.vehicles import CAR, box, write_obj

BOXES = {
    "UBX_body": box((-0.85, 0.2, -2.2), (0.85, 0.85, 2.1)),
    "UBX_nose": box((-0.6, 0.3, 1.5), (0.6, 0.7, 3)),
}


def test_the_worst_piece_is_shown_and_mended(open_viewer, tmp_path):
    viewer = open_viewer(write_obj(tmp_path / "car.obj", CAR | BOXES), "--count", "2")
    viewer.click_on("Use its own collider")
    viewer.until(lambda state: state.get("kinds") == ["box", "box"])
    viewer.click_on("Model")
    viewer.click_on("Show the worst")
    state = viewer.until(lambda state: state["mode"] == "Scene" and state.get("mesh_gap"))
    assert state["collisions"] == 0
    assert state["mesh_gap"] == pytest.approx(1.2, abs=0.45)
    viewer.photograph()

    viewer.click_on("Edit the piece")
    viewer.until(lambda state: "UBX_nose" in state["controls"] and state["error"])
    before = viewer.settle()["error"]
    viewer.photograph()
    viewer.click_on("Polish")
    viewer.until(lambda state: state["error"] < before / 2)
    viewer.press("ctrl+s")
    viewer.until(lambda state: not state["unsaved"])
    assert 'name = "UBX_nose"' in (tmp_path / "car.gabarites.toml").read_text()
