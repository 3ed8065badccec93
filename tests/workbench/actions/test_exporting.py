import pytest
import trimesh

from gabarites.export.pipeline import Body
from gabarites.files import Permit
from gabarites.loading.options import LoadOptions
from gabarites.workbench.actions import refitting
from gabarites.workbench.actions.exporting import export_entries, suggested_folder
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Request
from gabarites.workbench.state.fit_request import Goal


@pytest.mark.parametrize("fits_all", [False, True])
def test_export_all_writes_the_colliders_of_the_cards_beside_the_opened_folder(fits_all, tmp_path):
    paths = [tmp_path / f"cars/{name}/{name}.stl" for name in ("shown", "waiting")]
    for path in paths:
        path.parent.mkdir(parents=True)
        trimesh.creation.box((1.8, 1.4, 4.4)).export(path)
    bench = Workbench(Notices())
    bench.open(Request((tmp_path / "cars",), count=1))
    bench.stage.cars.pop()
    bench.gallery.start_with(paths, bench.stage.request.options)
    assert [bool(entry.model) for entry in bench.entries] == [True, False]
    if fits_all:
        refitting.fit_entries(bench, bench.entries, Goal(LoadOptions(shapes="box").over))
    for _ in bench.entries:
        bench.gallery.fill(())

    folder = suggested_folder(bench, bench.entries, "ros")
    assert folder == tmp_path / "cars-for-ros"
    export_entries(bench, bench.entries, "ros", folder, Permit(), Body())
    for entry in bench.entries:
        assert (entry.card.error < 0.02) == fits_all == (not bench.gallery.has_default_fit(entry))
        urdf = (folder / entry.name / f"{entry.name}.urdf").read_text()
        assert ("<box" in urdf, "<sphere" in urdf) == (fits_all, not fits_all)


def test_a_download_called_scene_is_exported_under_its_folders_name(tmp_path):
    (tmp_path / "red_van").mkdir()
    trimesh.creation.box((1.8, 1.4, 4.4)).export(tmp_path / "red_van/scene.glb")
    bench = Workbench(Notices())
    bench.open(Request((tmp_path / "red_van/scene.glb",), count=1))
    export_entries(bench, bench.entries, "ros", tmp_path / "out", Permit(), Body())
    assert (tmp_path / "out/red_van/red_van.urdf").exists()
