"""Fitting a fleet in the background: the last request wins, and can be cancelled."""

import threading
import time
from functools import partial

import pytest
import trimesh

from gabarites import GabaritesError, ModelLoader
from gabarites.files import Permit
from gabarites.geometry.pieces import core_of
from gabarites.loading.options import LoadOptions
from gabarites.workbench.actions import joint_edits, refitting
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Request
from gabarites.workbench.state.fit_request import Goal
from gabarites.workbench.state.modes import Mode
from gabarites.workbench.state.part_finder import Target
from loading.vehicles import CAR, box, write_obj


def finish(bench):
    while not bench.tasks.idle:
        time.sleep(0.005)
        bench.poll()


@pytest.fixture
def bench(tmp_path):
    for length in (3, 4, 5):
        trimesh.creation.box((1.8, 1.4, length)).export(tmp_path / f"car{length}.stl")
    bench = Workbench(Notices(), in_background=True)
    bench.open(Request((tmp_path,)))
    finish(bench)
    bench.modes.current = Mode.GALLERY
    return bench


@pytest.fixture
def held_fits(monkeypatch):
    """An event for which every fit waits, and the list of the models whose fits have begun."""
    go_on, begun, reach = threading.Event(), [], Goal.reach

    def held(goal, model):
        begun.append(model)
        go_on.wait()
        return reach(goal, model)

    monkeypatch.setattr(Goal, "reach", held)
    return go_on, begun


def test_five_requests_show_at_once_and_fit_the_fleet_once(bench, held_fits):
    go_on, begun = held_fits
    for shapes in ("box", "hull", "mixed", "hull", "box"):
        refitting.refit(bench, LoadOptions(shapes=shapes).over)
        assert [options.shapes for options in refitting.wanted_options(bench)] == [shapes] * 3
    go_on.set()
    finish(bench)
    assert [model.options.shapes for model in bench.models] == ["box"] * 3
    assert len(begun) <= 3 + 1 and len(bench.undo.done) == 1


def test_a_cancelled_fit_changes_nothing(bench, held_fits):
    before = bench.models
    refitting.refit(bench, partial(refitting.with_count, 2))
    refitting.cancel(bench)
    assert [options.pieces for options in refitting.wanted_options(bench)] == [1] * 3
    held_fits[0].set()
    bench.tasks.submit("", lambda: None, lambda _: None)  # which is served after the cancelled one
    finish(bench)
    assert bench.models == before and refitting.progress(bench) is None


def test_a_tolerance_takes_the_fewest_pieces_that_meet_it(bench):
    refitting.refit(bench, LoadOptions(shapes="box", pieces=4).over, tolerance=0.02)
    finish(bench)
    assert [(model.options.shapes, model.options.pieces) for model in bench.models] == [("box", 1)] * 3


def test_a_tolerance_counts_the_pieces_of_each_link_by_itself(tmp_path):
    parts = {"body": box((-1, 0, -2), (1, 1, 2)), "mast": box((-0.2, 1, -0.2), (0.2, 3, 0.2))}
    bench = Workbench(Notices())
    bench.open(Request((write_obj(tmp_path / "crane.obj", parts),)))
    joint_edits.make_move(bench, bench.model, [Target("mast")])
    fitted = Goal(LoadOptions(shapes="box", pieces=4).over, tolerance=0.02).reach(bench.model)
    assert [len(link.model.gabarites.pieces) for link in fitted.links] == [1, 1]
    assert fitted.options.pieces == 1


@pytest.fixture
def hinged(tmp_path):
    """A bench with a car whose door moves, and whose door's handle moves on that."""
    parts = {"door": box((0.95, 0.4, -0.2), (1, 1, 0.8)), "handle": box((1, 0.8, -0.1), (1.03, 0.85, 0.1))}
    bench = Workbench(Notices())
    bench.open(Request((write_obj(tmp_path / "car.obj", CAR | parts),)))
    for name in parts:
        joint_edits.make_move(bench, bench.model, [Target(name)])
    return bench


@pytest.mark.parametrize("afresh", [False, True])
def test_each_link_is_polished_or_refitted_by_itself(hinged, afresh):
    steps = len(hinged.undo.done)
    refitting.fit_unlocked(hinged, hinged.model, afresh)
    assert hinged.model.is_edited and len(hinged.undo.done) == steps + 1
    assert hinged.model.link_names == ("body", "door", "handle")
    for link in hinged.model.links:
        low, high = link.model.mesh.bounds
        middle = core_of(link.model.gabarites.pieces[0])[0].mean(axis=0)
        assert (low < middle).all() and (middle < high).all()


def test_a_scenes_save_updates_settings_that_are_there_already(hinged, tmp_path):
    hinged.saving.save(tmp_path / "bay.toml", Permit())
    joint_edits.change(hinged, hinged.model, joint_edits.stored_link(hinged.model, 1), None)
    hinged.saving.save(tmp_path / "bay.toml", Permit())
    assert [each.name for each in ModelLoader().load_model_standard(tmp_path / "car.obj").joints] == ["door"]


def test_a_links_children_follow_its_new_name_and_outlast_it(hinged):
    door = joint_edits.stored_link(hinged.model, 0)
    with pytest.raises(GabaritesError, match="called 'body' already"):
        joint_edits.change(hinged, hinged.model, door, door._replace(name="body"))
    joint_edits.change(hinged, hinged.model, door, gate := door._replace(name="gate"))
    assert [(each.name, each.parent) for each in hinged.model.joints] == [("gate", 0), ("handle", 1)]
    joint_edits.change(hinged, hinged.model, gate, None)
    assert [(each.name, each.parent) for each in hinged.model.joints] == [("handle", 0)]


@pytest.mark.parametrize(("edited", "extra"), [(3, 1), (3, -1), (2, -1)])
def test_fewer_and_more_count_from_the_edited_pieces(bench, edited, extra):
    bench.modes.current = Mode.MODEL
    refitting.change_pieces(bench, bench.model, [*bench.model.gabarites.pieces] * edited, locks=[0])
    refitting.recount(bench, extra)
    assert "locked" in bench.confirmation.text
    bench.confirmation.action()
    finish(bench)
    assert bench.model.options.pieces == edited + extra and not bench.model.is_edited
