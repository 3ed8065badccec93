import shutil
from pathlib import Path

import numpy as np
import pytest

from gabarites import Gabarites, GabaritesError, ModelLoader, Scene
from gabarites.assets import MODELS
from gabarites.export.targets import export_folder
from gabarites.files import Permit
from gabarites.loading.options import LoadOptions
from gabarites.runs.encounters import find_encounters
from gabarites.scene.snapshots import snapshot_bytes
from gabarites.workbench import history
from gabarites.workbench.actions import arranging, refitting, undoing
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notices
from gabarites.workbench.selection import pick
from gabarites.workbench.stage import Request
from gabarites.workbench.state.modes import Mode
from oracles import capsule_rows
from stage import capsules_of


def bench_with(*files, **request):
    bench = Workbench(Notices())
    bench.open(Request(files, **request))
    return bench


@pytest.fixture
def my_car(tmp_path):
    for name in ("sedan.obj", "sedan.mtl"):
        shutil.copyfile(MODELS / name, tmp_path / name)
    return tmp_path / "sedan.obj"


@pytest.mark.parametrize("seed", range(5))
def test_a_drop_overlaps_and_then_clears_within_three_seconds(seed):
    bench = bench_with(seed=seed)
    dropped = bench.scene.positions
    assert len(bench.scene.check_collisions()) >= 4
    for frame in range(180):
        bench.playback.advance(1 / 60)
        assert frame > 30 or (bench.scene.positions == dropped).all()
    assert len(bench.scene.check_collisions()) == 0 and not bench.scene.positions[:, 1].any()


@pytest.mark.parametrize("demo", [None, "traffic"])
def test_the_frame_rate_changes_nothing(demo):
    ends = []
    for rate in (10, 60, 144):
        bench = bench_with(demo=demo, seed=4)
        for _ in range(rate * 3 // 2):
            bench.playback.advance(1 / rate)
        ends.append(bench.scene.positions.tobytes())
    assert ends[0] == ends[1] == ends[2] != bench_with(demo=demo, seed=4).scene.positions.tobytes()


def test_undo_brings_a_deleted_subject_back_and_redo_takes_it_away():
    bench = bench_with(count=4)
    subject, before = bench.scene.subjects[1], bench.scene.positions
    bench.selection.select(subject)
    arranging.delete(bench)
    assert bench.saving.is_unsaved and not subject.alive
    undoing.undo(bench)
    assert not bench.saving.is_unsaved and subject.index == 1 and (bench.scene.positions == before).all()
    undoing.redo(bench)
    assert not subject.alive and len(bench.scene) == 3


def test_a_new_edit_leaves_nothing_to_redo():
    bench = bench_with(count=4)
    first, second, *_ = bench.scene.subjects
    bench.selection.select(first)
    arranging.delete(bench)
    undoing.undo(bench)
    bench.selection.select(second)
    arranging.delete(bench)
    undoing.redo(bench)
    assert first.alive and not second.alive


def test_the_timeline_is_bounded_and_replays_a_demo_exactly(monkeypatch):
    bench = bench_with(demo="tank", count=5)
    timeline, states = bench.playback.timeline, []
    for _ in range(700):
        bench.playback.step()
        timeline.record()
        states.append(bench.scene.positions.tobytes())
    assert len(timeline.moments) == 601
    timeline.show(0)
    assert bench.scene.positions.tobytes() == states[99]
    for _ in range(600):
        bench.playback.step()
    assert bench.scene.positions.tobytes() == states[-1]
    monkeypatch.setattr(history, "_BYTES", 20 * snapshot_bytes(bench.scene))
    for _ in range(700):
        timeline.record()
    assert len(timeline.moments) <= 20 and timeline.moments[-1].step - timeline.moments[0].step > 500


def test_corrections_are_saved_beside_the_model_and_used_by_every_load(my_car):
    bench = bench_with(my_car, count=2)
    refitting.revise(bench, bench.models, LoadOptions(length=9, exclude=("mirror*",)).over)
    assert bench.saving.is_unsaved and not bench.saving.layout_is_unsaved
    bench.saving.save_models(Permit())
    assert not bench.saving.is_unsaved
    loaded = ModelLoader().load_model_standard(my_car).gabarites
    assert loaded.box.size[2] == pytest.approx(9)
    np.testing.assert_allclose(capsule_rows(loaded), capsule_rows(bench.model.gabarites), atol=1e-9)


def test_an_undone_correction_that_was_saved_counts_as_unsaved(my_car, tmp_path):
    bench = bench_with(my_car, count=1)
    refitting.revise(bench, bench.models, LoadOptions(length=9).over)
    bench.saving.save(tmp_path / "scene.toml", Permit())
    undoing.undo(bench)
    assert bench.saving.is_unsaved
    bench.saving.save(tmp_path / "scene.toml", Permit())
    assert bench_with(tmp_path / "scene.toml").model.gabarites.box.size[2] == pytest.approx(4.7, abs=0.01)


def test_a_refit_of_a_built_in_car_is_saved_in_the_scene(tmp_path):
    bench = bench_with(count=2)
    refitting.revise(bench, bench.models, LoadOptions(fit="classic").over)
    bench.saving.save(tmp_path / "scene.toml", Permit())
    assert not list(MODELS.glob("*.toml"))
    reopened = bench_with(tmp_path / "scene.toml")
    assert [model.options.fit for model in reopened.models] == ["classic", "classic"]
    assert (reopened.scene.rotations == bench.scene.rotations).all()
    reopened.saving.save(tmp_path / "again.toml", Permit())
    assert (tmp_path / "again.toml").read_text() == (tmp_path / "scene.toml").read_text()


def test_a_saved_railway_keeps_a_track_that_nothing_hits(tmp_path):
    bench = bench_with(demo="railway", count=2)
    bench.saving.save(tmp_path / "scene.toml", Permit())
    reopened = bench_with(tmp_path / "scene.toml").scene
    assert len(reopened) == len(bench.scene)
    assert sum(subject.mask != 0 for subject in reopened.subjects) == 7 + 2


def test_a_reload_keeps_unsaved_capsules(my_car):
    bench = bench_with(my_car, count=1)
    refitting.change_pieces(
        bench, bench.model, capsules_of(rows := capsule_rows(bench.model.gabarites) * 0.5)
    )
    reloaded = bench.library.reload(bench.model)
    np.testing.assert_allclose(capsule_rows(reloaded.gabarites), rows, atol=1e-12)
    assert bench.library.is_unsaved(reloaded)
    with pytest.raises(GabaritesError, match="needs a piece"):
        refitting.change_pieces(bench, bench.model, capsules_of(rows[:0]))


def test_picking_goes_by_the_mesh_and_not_the_capsule():
    scene, down = Scene(), np.array([0, -1.0, 0])
    car = scene.add(ModelLoader().load_model_standard("builtin:sedan.obj"), (5, 0, 0), yaw=90)
    floor = scene.add(Gabarites.from_box((30, 1, 30)), (0, -0.5, 0))
    subject, point = pick(scene, np.array([4.8, 9, 0]), down)
    assert subject is car and point[1] == pytest.approx(car.gabarites_on_load.box.size[1], abs=0.05)
    beside = np.array([4.0, 9, car.gabarites_on_load.axis.radius - 0.02])
    assert scene.cast_ray(beside, down).subject is car and pick(scene, beside, down)[0] is floor
    assert pick(scene, beside, -down) is None


def test_a_folder_opens_without_the_exports_in_it(my_car):
    export_folder(ModelLoader().load_model_standard(my_car), "godot", my_car.parent, "out", Permit())
    assert [model.path for model in bench_with(my_car.parent).models] == [my_car]
    assert [model.path.name for model in bench_with(my_car.parent / "out").models] == ["out.tscn"]


def test_a_demo_that_hides_the_colliders_shows_them_in_model():
    bench = bench_with(Path("builtin:sedan.obj"), demo="parking")
    for mode, is_shown in (Mode.SCENE, False), (Mode.MODEL, True), (Mode.SCENE, False):
        bench.modes.current = mode
        assert ("pieces" in bench.modes.overlays) == is_shown
    bench.restart(None, 0)
    assert "pieces" in bench.modes.overlays


def test_the_question_about_unsaved_work_names_it(my_car):
    bench = bench_with(my_car, count=1)
    refitting.revise(bench, bench.models, LoadOptions(length=4).over)
    assert bench.saving.describe_unsaved() == "You have changed the collider or settings of sedan.obj."


def test_next_starts_again_once_a_run_has_ended():
    player = bench_with(demo="replay").stage.mover
    player.take_encounters(find_encounters(player.run, player.near))
    player.replay.seek(player.run.end)
    assert (player.row_beside(1), player.row_beside(-1)) == (0, 2)
