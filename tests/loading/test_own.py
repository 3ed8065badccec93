import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gabarites import GabaritesError, ModelLoader, Scene
from gabarites.export.pipeline import Body
from gabarites.export.targets import export_folder
from gabarites.files import Permit
from gabarites.geometry.pieces import Hull
from gabarites.loading.options import recommended
from gabarites.loading.sidecar import save_sidecar, sidecar_path
from loading.vehicles import CAR, box, prism, write_obj

LOWER = box((-0.9, 0.2, -2.2), (0.9, 0.9, 2.2))
CABIN = box((-0.7, 0.9, -1.2), (0.7, 1.4, 0.6))
CENTRES = [(0, 0.55, 0), (0, 1.15, -0.3)]
BOXES = {"UBX_body_01": LOWER, "UBX_body_02": CABIN}


def centres(model):
    return np.array([piece.center for piece in model.gabarites.boxes])


@pytest.mark.parametrize(
    "name", ["UBX_body_01", "UCX_body", "lower-convcolonly", "lower_colonly", "CarCollider", "colliderrear"]
)
def test_a_part_that_is_named_as_a_collider_is_one(load, name):
    model = load(CAR | {name: LOWER}, fit="own")
    assert model.piece_names == (name,)
    assert model.gabarites.boxes[0].size == pytest.approx([1.8, 0.7, 4.4])
    assert not model.warnings


def test_a_part_that_godot_draws_and_collides_is_both(load):
    model = load({"body-col" if name == "body" else name: part for name, part in CAR.items()}, fit="own")
    assert model.piece_names == ("body-col",)
    assert not any(part.excluded for part in model.parts)


def test_a_concave_shape_becomes_a_hull_with_a_warning(load):
    angle = prism([(-2, 0), (2, 0), (2, 0.3), (-1.5, 0.3), (-1.5, 1.4), (-2, 1.4)], -1, 1)
    model = load(CAR | {"UCX_body_01": angle}, fit="own")
    assert isinstance(model.gabarites.pieces[0], Hull)
    assert "concave in 'UCX_body_01'" in model.warnings[0]


def test_a_model_with_no_collider_says_so(load):
    with pytest.raises(GabaritesError, match="no collision shapes"):
        load(CAR, fit="own")


def slabs(count):
    return {f"UBX_{row}": box((-1, 0, row / 100), (1, 1, row / 100 + 0.005)) for row in range(count)}


def test_there_may_be_many_pieces_up_to_a_limit(load):
    assert len(load(CAR | slabs(40), fit="own").gabarites.boxes) == 40
    with pytest.raises(GabaritesError, match="the limit is 256"):
        load(CAR | slabs(257), fit="own")


def test_a_mesh_beside_the_model_shares_its_coordinates(load, tmp_path):
    turn = Rotation.from_euler("x", 90, degrees=True).as_matrix()

    def move(vertices):
        return vertices @ turn * 100 + 50

    beside = write_obj(tmp_path / "beside.obj", {"lower": LOWER, "cabin": CABIN}, move)
    model = load(CAR, move, fit=None, collider=beside, units="cm")
    assert model.piece_names == ("lower", "cabin")
    np.testing.assert_allclose(centres(model), CENTRES, atol=1e-6)
    assert beside in model.files
    astray = write_obj(tmp_path / "astray.obj", {"lower": LOWER})
    assert "hardly overlaps" in load(CAR, move, fit=None, collider=astray, units="cm").warnings[-1]


URDF = """<robot name="car"><link name="base">
<visual><origin xyz="1 2 0" rpy="1.5707963267949 0 1.5707963267949"/>
<geometry><mesh filename="model.obj" scale="0.1 0.1 0.1"/></geometry></visual>
<collision name="lower"><origin xyz="1 2 0.055"/><geometry><box size="0.44 0.18 0.07"/></geometry></collision>
</link></robot>"""


def test_a_description_keeps_its_axes_and_metres_and_brings_its_collider(load, tmp_path):
    load(CAR)
    (tmp_path / "toy.urdf").write_text(URDF)
    toy = ModelLoader().load_model_standard(tmp_path / "toy.urdf")
    assert toy.stance.axes[1:].tolist() == [[0, 0, 1], [1, 0, 0]]
    assert toy.standing.size[2] == pytest.approx(0.44)
    assert toy.piece_names == ("lower",)
    assert not toy.warnings
    assert ModelLoader(pieces=1).load_model_standard(tmp_path / "toy.urdf").piece_names == ("capsule 0",)

    model = load(CAR, fit=None, collider=tmp_path / "toy.urdf")
    np.testing.assert_allclose(centres(model), CENTRES[:1], atol=1e-6)
    assert sorted(model.gabarites.boxes[0].size) == pytest.approx([0.7, 1.8, 4.4])


def test_edited_pieces_are_stored_and_exported_under_their_names(load, tmp_path):
    model = load(CAR | BOXES | slabs(20), fit="own")
    edited = model.with_pieces(model.gabarites.pieces[1:])
    assert "version = 4" in save_sidecar(edited, Permit(), None).read_text()
    again = ModelLoader().load_model_standard(model.path)
    assert again.piece_names == model.piece_names[1:]
    assert recommended(again.options).fit == "snug"
    main = export_folder(again, "ros", tmp_path, "out", Permit(), Body("static")).main
    assert ModelLoader().load_model_standard(main).piece_names == again.piece_names


def test_a_lock_follows_its_piece_and_is_stored(load, tmp_path):
    path = load(CAR).path
    shutil.copy(Path(__file__).parents[1] / "fixtures/version_4/locked.toml", sidecar_path(path))
    model = ModelLoader().load_model_standard(path)
    assert (model.locks, model.piece_names) == ({1}, ("capsule 0", "roof"))
    assert model.with_pieces(model.gabarites.pieces[1:]).locks == {0}
    assert not model.settings.gives_same(model.with_pieces(model.gabarites.pieces, locks=()).settings)
    sidecar_path(path).unlink()
    save_sidecar(model, Permit(), None)
    assert ModelLoader().load_model_standard(path).locks == {1}


def test_a_stored_collider_is_named_from_the_folder_of_its_file(load, tmp_path, monkeypatch):
    beside = write_obj(tmp_path / "beside.obj", BOXES)
    model = load(CAR, fit=None, collider=beside)
    scene = Scene()
    scene.add(model)
    (tmp_path / "scenes").mkdir()
    scene.save(tmp_path / "scenes/one.toml")
    assert 'collider = "../beside.obj"' in (tmp_path / "scenes/one.toml").read_text()
    assert 'collider = "beside.obj"' in save_sidecar(model, Permit(), None).read_text()
    monkeypatch.chdir(tmp_path.parent)
    assert Scene.load(tmp_path / "scenes/one.toml").subjects[0].model.piece_names == tuple(BOXES)
    assert ModelLoader().load_model_standard(model.path).piece_names == tuple(BOXES)
