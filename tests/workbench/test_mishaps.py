"""Edits that cross each other, and faults that must not cost the user any work."""

import shutil
import time

import numpy as np
import pytest

from gabarites import GabaritesError
from gabarites.assets import MODELS
from gabarites.files import Permit
from gabarites.loading.options import LoadOptions
from gabarites.scene.io import library
from gabarites.workbench.actions import arranging, refitting
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Request
from oracles import capsule_rows
from stage import capsules_of


def finish(bench):
    while not bench.tasks.idle:
        bench.tasks.poll()
        time.sleep(0.001)


@pytest.fixture
def bench(tmp_path):
    """Its tasks come in only at `finish`, so whatever is done before that is done while they run."""
    for name in ("sedan.obj", "sedan.mtl"):
        shutil.copyfile(MODELS / name, tmp_path / name)
    bench = Workbench(Notices(), in_background=True)
    bench.open(Request((tmp_path / "sedan.obj",), count=2))
    finish(bench)
    yield bench
    bench.close()


def test_dropping_again_during_a_fit_keeps_the_fit(bench):
    refitting.revise(bench, bench.models, LoadOptions(fit="classic").over)
    bench.restart(None, 1)
    finish(bench)
    assert (bench.stage.request.seed, bench.model.options.fit) == (1, "classic")


def test_dropping_again_during_a_load_keeps_what_was_opened(bench):
    bench.open(Request((MODELS / "van.obj",)))
    bench.restart(None, 1)
    finish(bench)
    assert [model.name for model in bench.models] == ["van"]


def test_parts_ticked_in_quick_succession_all_count(bench):
    names = [part.name for part in bench.model.parts[1:4]]
    for name in (*names, names[1]):
        refitting.toggle_part(bench, bench.model, name)
    finish(bench)
    assert [part.name for part in bench.model.parts if part.excluded] == names[::2]


def test_choosing_the_same_fit_again_replaces_edited_capsules(bench):
    fitted = capsule_rows(bench.model.gabarites)
    refitting.change_pieces(bench, bench.model, capsules_of(fitted / 2))
    refitting.revise(bench, bench.models, LoadOptions(fit="enclose").over, keep_edits=False)
    bench.confirmation.action()
    finish(bench)
    np.testing.assert_allclose(capsule_rows(bench.model.gabarites), fitted)


def test_winding_back_just_after_an_edit_does_nothing(bench):
    bench.playback.step(skip_pause=True)
    bench.playback.timeline.record()
    bench.selection.select(bench.scene.subjects[0])
    arranging.toggle_static(bench)
    bench.playback.wind_to(0)
    assert bench.scene.subjects[0].static and not bench.playback.paused


def test_a_read_only_model_folder_does_not_stop_the_scene_being_saved(bench, tmp_path, monkeypatch):
    def refuse(*_):
        raise GabaritesError("cannot write")

    monkeypatch.setattr(library, "save_sidecar", refuse)
    refitting.revise(bench, bench.models, LoadOptions(length=9).over)
    finish(bench)
    bench.saving.save(tmp_path / "scene.toml", Permit())
    assert not bench.saving.is_unsaved and "length = 9" in (tmp_path / "scene.toml").read_text()


def test_the_tanks_next_targets_have_the_new_fit():
    bench = Workbench(Notices())
    bench.open(Request((MODELS / "van.obj",), count=1, demo="tank"))
    refitting.revise(bench, bench.stage.cars, LoadOptions(fit="classic").over)
    bench.selection.select(bench.scene.subjects[1])
    arranging.delete(bench)
    bench.playback.step()
    assert bench.scene.subjects[1].model.options.fit == "classic"


def test_a_fault_at_every_frame_is_told_once(capsys):
    notices = Notices()
    for _ in range(3):
        with notices.reporting("Drawing"):
            raise KeyError("x")
    assert [notice.text for notice in notices.recent] == ["Drawing failed: KeyError('x')"]
    assert capsys.readouterr().err.count("Traceback") == 1
