"""Fitting a fleet in the background: the last request wins, and can be cancelled."""

import threading
import time
from functools import partial

import pytest
import trimesh

from gabarites.loading.options import LoadOptions
from gabarites.workbench.actions import refitting
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Request
from gabarites.workbench.state.fit_request import Goal
from gabarites.workbench.state.modes import Mode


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
