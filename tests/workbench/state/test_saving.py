import numpy as np
import pytest

from gabarites.files import Permit, WouldReplace
from gabarites.loading.options import LoadOptions
from gabarites.workbench.actions import arranging, refitting, undoing
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Request
from loading.vehicles import CAR, write_obj
from oracles import capsule_rows
from stage import capsules_of


def bench_on(path):
    bench = Workbench(Notices())
    bench.open(Request((path,)))
    return bench


def edit_at_random(bench, random):
    subject = random.choice(bench.scene.subjects)
    model, way = subject.model or bench.models[0], random.integers(9)
    bench.selection.select(subject)
    if way == 0:
        arranging.duplicate(bench)
    elif way == 1 and len(bench.scene) > 3 and subject is not bench.scene.subjects[0]:
        arranging.delete(bench)
    elif way == 2:
        undoing.begin_edit(bench)
        arranging.place(bench, subject, random.normal(size=3), random.normal(size=4))
    elif way == 3:
        arranging.add(
            bench, [arranging.OBSTACLE, bench.library.load(model.path, LoadOptions())], random.normal(size=3)
        )
    elif way == 4:
        change = random.choice(
            [
                {"length": random.uniform(2, 9)},
                {"fit": "classic"},
                {"forward": "-z"},
                {"exclude": ["mirror*"]},
            ]
        )
        refitting.revise(bench, [model], LoadOptions(**change).over)
        if bench.confirmation:
            bench.confirmation, _ = None, bench.confirmation.action()
    elif way == 5:
        undoing.undo(bench)
    elif way == 6:
        arranging.toggle_static(bench)
    else:
        refitting.change_pieces(bench, model, capsules_of(random.uniform(0.1, 2, (random.integers(1, 4), 7))))


@pytest.mark.parametrize("seed", range(8))
def test_a_scene_edited_at_random_reopens_as_saved(seed, tmp_path):
    random, path = np.random.default_rng(seed), tmp_path / "scene.toml"
    write_obj(tmp_path / "car.obj", CAR)
    subjects = ('model = "car.obj"', 'model = "car.obj"\nlength = 3', 'model = "builtin:van.obj"')
    path.write_text("".join(f"[[subject]]  # kept {row}\n{text}\n" for row, text in enumerate(subjects)))
    bench = bench_on(path)
    for _ in range(4):
        for _ in range(5):
            edit_at_random(bench, random)
        bench.saving.save(path, Permit())
        reopened = bench_on(path)
        assert not bench.saving.is_unsaved and all(f"# kept {row}" in path.read_text() for row in range(3))
        for saved, found in zip(bench.scene.subjects, reopened.scene.subjects, strict=True):
            assert (found.name, found.static) == (saved.name, saved.static)
            for got, wanted in zip(
                *([capsule_rows(each.gabarites_world), *each.gabarites_world.box] for each in (found, saved))
            ):
                np.testing.assert_allclose(got, wanted, atol=1e-9)
            if saved.model:
                assert found.model.options == saved.model.options
                assert found.model.is_edited == saved.model.is_edited
        bench = reopened if random.random() < 0.5 else bench


def test_a_settings_file_keeps_its_comments_and_anothers_changes(tmp_path):
    car, sidecar = write_obj(tmp_path / "car.obj", CAR), tmp_path / "car.gabarites.toml"
    sidecar.write_text("# measured on the drive\nlength = 4  # metres\n")
    bench = bench_on(car)
    refitting.revise(bench, bench.models, LoadOptions(length=5).over)
    bench.saving.save_models(Permit())
    assert "# measured on the drive\nlength = 5.0  # metres\n" in sidecar.read_text()
    sidecar.write_text("length = 6\n")
    refitting.revise(bench, bench.models, LoadOptions(length=7).over)
    with pytest.raises(WouldReplace, match="another program"):
        bench.saving.save_models(Permit())
