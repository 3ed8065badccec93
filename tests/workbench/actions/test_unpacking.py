import pytest
import trimesh

from gabarites.assets import MODELS
from gabarites.loading.options import LoadOptions
from gabarites.loading.warnings import Topic
from gabarites.workbench.actions import arranging, refitting, undoing
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Request
from gabarites.workbench.warnings import sentence_of, warnings_to_show

LENGTHS = {"sedan": 4.7, "van": 5.2, "pickup": 5.4}


@pytest.fixture
def bench(tmp_path):
    pack = trimesh.Scene()
    for index, name in enumerate(LENGTHS):
        mesh = trimesh.load(MODELS / f"{name}.obj", force="mesh").apply_translation((3.2 * index, 0, 0))
        pack.add_geometry(mesh, geom_name=name, node_name=name)
    pack.export(tmp_path / "pack.glb")
    bench = Workbench(Notices())
    bench.open(Request((tmp_path / "pack.glb",), count=3))
    return bench


def lengths(models):
    return pytest.approx([model.gabarites.box.size[2] for model in models], abs=0.02)


def test_one_vehicle_is_chosen_and_the_others_stay_on_offer(bench):
    (warning,) = warnings_to_show(bench.model)
    assert warning.topic is Topic.PACK and "--" not in sentence_of(warning, bench.model)
    refitting.choose(bench, bench.model, bench.measurements.vehicles(bench.model)[1])
    assert lengths(bench.models) == [5.2] and not bench.model.warnings
    assert [each.name for each in bench.measurements.vehicles(bench.model)] == list(LENGTHS)


@pytest.mark.parametrize("is_arranged", [False, True])
def test_all_vehicles_get_a_subject_and_a_card_that_outlasts_a_refit(bench, is_arranged):
    if is_arranged:
        undoing.begin_edit(bench)
        arranging.place(bench, subject := bench.scene.subjects[0], subject.position * 0, subject.rotation)
    scene = bench.scene
    refitting.choose_all(bench, bench.model, bench.measurements.vehicles(bench.model))
    assert (bench.scene is scene) == is_arranged
    assert {each.model for each in bench.scene.subjects} == set(bench.models)
    for _ in range(2):
        assert [entry.name for entry in bench.entries] == [f"pack-{name}" for name in LENGTHS]
        assert lengths(entry.model for entry in bench.entries) == list(LENGTHS.values())
        refitting.refit(bench, LoadOptions(shapes="box").over)
