"""The Model view in the real window: its overlays, the selection of parts, and the editing of pieces."""

import math

import numpy as np
import pytest

from gabarites import ModelLoader
from gabarites.fitting.fit import MOST_PIECES
from gabarites.loading.model import piece_colour
from gabarites.overlays.sketch import ORANGE
from gabarites.overlays.subjects import OVERLAYS
from loading.vehicles import CAR, box, write_obj

SWITCHES = {name: str(key) for key, name in enumerate(OVERLAYS, 1)} | {
    "x-ray": "x",
    "wireframe": "v",
    "figures": "i",
}
FORKS = {
    "left fork": box((0.6, 0.3, 2.2), (1.1, 0.5, 3.2)),
    "right fork": box((-1.1, 0.3, 2.2), (-0.6, 0.5, 3.2)),
}
OVERLAPPING = """version = 4
[[subject]]
model = "builtin:van.obj"
yaw = 30
[[subject]]
model = "builtin:van.obj"
position = [1.5, 0, 0]
"""
WITHHELD = {
    "Scene": {"figures"},
    **{view: {"aabbs", "contacts"} for view in ("Side", "Front", "Rear")},
    **{view: {"aabbs", "contacts", "figures"} for view in ("3D", "Top", "Bottom")},
}
PANEL_WIDTH, BARS_HEIGHT = 304, 58


def view_of(viewer):
    """The picture without the panel and the bars, whose buttons light up whether or not a switch works."""
    return np.asarray(viewer.screen().convert("RGB"), int)[BARS_HEIGHT:, :-PANEL_WIDTH]


def test_each_overlay_changes_each_view_that_offers_it(open_viewer, tmp_path):
    (tmp_path / "two.toml").write_text(OVERLAPPING)
    viewer = open_viewer("two.toml", "--size", "640x360")
    for view, withheld in WITHHELD.items():
        if view != "Scene":
            viewer.press("m")
            viewer.click_on(view)
        assert SWITCHES.keys() - viewer.at_ease()["offered"] == withheld, view
        plain = view_of(viewer)
        for name in SWITCHES.keys() - withheld:
            viewer.press(SWITCHES[name])
            assert (np.abs(view_of(viewer) - plain).max(axis=2) > 20).sum() > 30, (view, name)
            viewer.press(SWITCHES[name])
        assert (view_of(viewer) == plain).all(), view


def test_a_part_is_selected_hidden_and_given_pieces_which_are_saved(open_viewer, tmp_path):
    car = write_obj(tmp_path / "lift.obj", CAR | FORKS)
    viewer = open_viewer(car, "--up", "+y", "--forward", "+z")
    start = viewer.at_ease()
    assert start["mode"] == "Model"
    viewer.send("mousemove", *map(round, start["widest"][1]))
    viewer.at_ease()
    clicked = viewer.send("click", 1)
    assert clicked["parts"] == ["left fork"]
    assert viewer.press("h")["parts"] == [] and viewer.send("click", 1)["parts"] != ["left fork"]
    viewer.press("alt+h")
    clicked = viewer.send("click", 1)
    assert clicked["parts"] == ["left fork"] and not clicked["unsaved"]

    given = viewer.click_on("Give it a piece")
    assert given["editing"] == [1] and given["frames"][1][3:] == pytest.approx([0.5, 0.2, 1])
    viewer.press("F2")
    viewer.type("tine")
    viewer.press("k")
    x, y = given["views"]["Side"][0]
    moved = viewer.drag((x, y), (x, y - 20))
    assert moved["frames"][1][1] > given["frames"][1][1] + 0.2 and moved["locks"] == [1]
    viewer.click_on("Polish")
    polished = viewer.at_ease()
    assert polished["frames"][0] != moved["frames"][0] and polished["frames"][1] == moved["frames"][1]
    viewer.press("ctrl+s")
    saved = ModelLoader().load_model_standard(car)
    assert (saved.piece_names[1], saved.locks) == ("tine", {1})
    assert saved.gabarites.pieces[1].center == pytest.approx(moved["frames"][1][:3])


def test_the_editor_follows_the_habits_of_other_editors(open_viewer, tmp_path):
    car = write_obj(tmp_path / "lift.obj", CAR | FORKS)
    viewer = open_viewer(car, "--up", "+y", "--forward", "+z", "--shapes", "box")
    viewer.press("Tab")
    assert not viewer.press("alt+r")["unsaved"]  # it was level already
    viewer.send("mousemove", *map(round, viewer.at_ease()["widest"][1]))
    viewer.at_ease()
    viewer.press("shift+a")
    added = viewer.click_on("A box round left fork")
    assert added["editing"] == [1] and added["frames"][1][3:] == pytest.approx([0.5, 0.2, 1])

    viewer.click_on("Centre", 0.15)
    assert viewer.type("0.75")["frames"][1][0] == pytest.approx(0.75)
    viewer.send("click", "--repeat", 2, "--delay", 30, 1)
    assert viewer.type("1")["frames"][1][0] == pytest.approx(1)

    near, far = (np.ptp(viewer.press(key)["views"]["Side"], axis=0)[0] for key in ("f", "Home"))
    assert near > 2 * far
    assert viewer.press("alt+a")["editing"] == []


def test_no_piece_has_the_colour_of_a_selected_part():
    assert min(math.dist(piece_colour(row), ORANGE) for row in range(MOST_PIECES)) > 0.25


def test_the_gizmo_keeps_to_an_axis_snaps_cancels_and_turns(open_viewer):
    viewer = open_viewer("builtin:van.obj", "--shapes", "box")
    start = viewer.press("Tab")
    x, y = map(round, start["views"]["Side"][0])

    viewer.send("mousemove", x, y)
    viewer.send("mousedown", 1)
    viewer.send("keydown", "ctrl", "mousemove", x + 23, y - 17)
    shift = np.subtract(viewer.settle()["frames"][0], start["frames"][0])[:3] / 0.05
    assert shift[1:].min() > 2 and shift == pytest.approx(shift.round())
    viewer.send("keyup", "ctrl")
    shift = np.subtract(viewer.press("z")["frames"][0], start["frames"][0])[:3]
    assert shift[2] > 0.1 and shift[:2] == pytest.approx(0)
    viewer.press("Escape")
    cancelled = viewer.send("mouseup", 1)
    assert cancelled["frames"] == start["frames"] and not cancelled["unsaved"]

    viewer.press("r")
    viewer.send("keydown", "ctrl")
    viewer.drag((x - 64, y - 64), (x - 37, y - 83))  # along the ring, by 21 degrees
    assert viewer.send("keyup", "ctrl")["angles"] == [pytest.approx([20, 0, 0], abs=1e-3)]
    assert viewer.click_on("Level")["angles"] == [[0, 0, 0]]

    viewer.press("u")
    viewer.click(*start["views"]["Side"][3])
    ends = np.array(viewer.click(*start["views"]["Side"][6])["ruler"])
    assert np.linalg.norm(ends[1] - ends[0]) == pytest.approx(start["frames"][0][5], abs=0.04)


def test_the_worst_of_a_close_fit_is_a_phantom_hit_with_a_piece_to_edit(open_viewer):
    viewer = open_viewer("builtin:van.obj", "--fit", "enclose", "--shapes", "hull", "--pieces", "2")
    viewer.click_on("Show the worst")
    viewer.until(lambda state: state.get("verdict"))
    assert len(viewer.click_on("Edit the piece")["editing"]) == 1
