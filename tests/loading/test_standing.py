import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gabarites import GabaritesError, ModelLoader
from gabarites.formats.reading import read_model
from gabarites.loading.model import triangles_of
from gabarites.loading.options import LoadOptions
from gabarites.loading.stance.standing import stand_up
from loading.vehicles import CAR, VEHICLES, box, write_obj

GROUND = np.array([[-9.0, 0, -9], [9, 0, -9], [9, 0, 9], [-9, 0, 9]]), [[0, 1, 2, 3]]


@pytest.fixture
def load(tmp_path):
    def load(parts, move=lambda vertices: vertices, **options):
        path = write_obj(tmp_path / "model.obj", parts, move)
        return ModelLoader(fit="classic", **options).load_model_standard(path)

    return load


@pytest.mark.parametrize("name", VEHICLES)
def test_turned_moved_and_scaled_it_stands_the_same(load, name):
    plain = load(VEHICLES[name], length=4)
    assert plain._info.stance.axes.tolist() == np.eye(3).tolist()
    assert plain.warnings == ()
    for seed in range(3):
        turn = Rotation.random(random_state=seed).as_matrix()
        moved = load(VEHICLES[name], lambda v, turn=turn: v @ turn.T * 37 + (5e6, -4e5, 100), length=4)
        np.testing.assert_allclose(
            triangles_of(moved, True)[0].max(axis=0), plain.gabarites.box.size * (0.5, 1, 0.5), atol=1e-6
        )
        np.testing.assert_allclose(moved._info.stance.axes @ turn, np.eye(3), atol=1e-6)


def test_square_files_stay_exactly_square_and_slight_yaws_are_seen(load):
    for turn in Rotation.create_group("O").as_matrix().round()[::3]:
        assert (load(CAR, lambda v, turn=turn: v @ turn.T)._info.stance.axes @ turn == np.eye(3)).all()
    yaw = Rotation.from_euler("y", 0.7, degrees=True).as_matrix()
    np.testing.assert_allclose(load(CAR, lambda v: v @ yaw.T)._info.stance.forward, yaw[:, 2], atol=1e-9)
    np.testing.assert_allclose(
        load(CAR, lambda v: v @ yaw.T, forward="-z")._info.stance.forward, -yaw[:, 2], atol=1e-9
    )


@pytest.mark.parametrize("name", ["car", "double_decker", "motorcycle"])
@pytest.mark.parametrize("unit", [1, 0.01, 0.001])
def test_metric_units_are_recognised(load, name, unit):
    assert load(VEHICLES[name], lambda v: v / unit)._info.stance.metres_per_unit == unit


def test_other_scales(load):
    for unit in (0.0254, 0.3048):
        assert load(CAR, lambda v, unit=unit: v / unit)._info.stance.metres_per_unit == unit
    toy = load(CAR, lambda v: v / 13)
    assert 4 < toy.gabarites.box.size[2] < 5
    assert "a car's size" in toy._info.stance.assumed
    assert load(CAR, units="ft").gabarites.box.size[2] == pytest.approx(4.4 * 0.3048)


@pytest.mark.parametrize("extra", [GROUND, box((40, 3, 7), (45, 8, 12)), box((3, 0, 0), (3.4, 0.6, 0.4))])
def test_a_ground_plane_or_stray_is_named_and_can_be_excluded(load, extra):
    model = load(CAR | {"extra": extra})
    assert f"--{'keep' if extra is GROUND else 'exclude'} extra" in model.warnings[0]
    assert (model._info.stance.axes.tolist(), model._info.stance.metres_per_unit) == (
        np.eye(3).tolist(),
        1,
    )
    clean = load(CAR | {"extra": extra}, exclude=["EXT*"])
    assert clean.warnings == ()
    np.testing.assert_array_equal(triangles_of(clean, False)[0], triangles_of(load(CAR), False)[0])


def test_an_excluded_aerial_is_drawn_but_not_fitted(load):
    model = load(CAR | {"aerial": box((0, 1.4, 0), (0.01, 2, 0.01))}, exclude=["aerial", "mirror"])
    assert [triangles_of(model, only)[0][:, 1].max() for only in (True, False)] == [1.4, 2]
    assert "'mirror' matches no part" in model.warnings[0]
    with pytest.raises(GabaritesError, match="leaves no part"):
        load(CAR, exclude=["*"])


def test_the_public_vehicles_stand_however_they_are_turned(shared):
    for seed, known in enumerate(json.loads((shared / "cars/expected.json").read_text())):
        source = read_model(shared / "cars" / known["file"])
        turn = Rotation.random(random_state=seed).as_matrix()
        turned = source._replace(mesh=replace(source.mesh, vertices=source.mesh.vertices @ turn.T))
        _, up, forward = stand_up(turned, LoadOptions()).stance.axes @ turn
        assert min(up @ known["up"], abs(forward @ known["forward"])) > np.cos(np.radians(1)), known["file"]


@pytest.mark.parametrize(
    ("name", "shortest", "longest"), [("motorcycle", 1.7, 2.8), ("car", 3.7, 5.3), ("lorry", 6, 12)]
)
def test_at_any_scale_the_size_suits_the_shape_and_a_guess_is_told(load, name, shortest, longest):
    for scale in (0.07, 7.3, 23.0, 410.0):
        model = load(VEHICLES[name], lambda v, scale=scale: v * scale)
        assert shortest < model.gabarites.box.size[2] < longest
        assert any("--length" in warning for warning in model.warnings)


@pytest.mark.parametrize(
    ("parts", "size"),
    [
        ({"crate": box((0, 0, 0), (0.4, 0.4, 0.4))}, (0.4, 0.4, 0.4)),
        ({"post": box((0, 0, 0), (0.2, 7, 0.2)), "lamp": box((0, 6.8, 0), (0.2, 7, 1.2))}, (0.2, 7, 1.2)),
        ({"wall": box((0, 0, 0), (60, 3, 0.3))}, (60, 3, 0.3)),
    ],
)
def test_what_is_no_vehicle_keeps_its_axes_and_size(load, parts, size):
    model = load(parts)
    np.testing.assert_allclose(model.gabarites.box.size, size)
    assert "does not look like a vehicle" in model.warnings[0]


def test_a_collision_helper_is_left_out_and_can_be_kept(load):
    parts = CAR | {"UCX_body_01": box((-1, 0, -2.4), (1, 1.5, 2.4))}
    model = load(parts)
    assert model.gabarites.box.size[2] == pytest.approx(4.4)
    assert "--keep UCX_body_01" in model.warnings[0]
    assert load(parts, keep=["UCX_*"]).gabarites.box.size[2] == pytest.approx(4.8)
