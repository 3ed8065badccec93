import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gabarites.formats.reading import read_model
from gabarites.loading.options import LoadOptions
from gabarites.loading.stance.standing import stand_up
from loading.vehicles import CAR, VEHICLES, box


@pytest.mark.parametrize("name", VEHICLES)
def test_turned_moved_and_scaled_it_stands_the_same(load, name):
    plain = load(VEHICLES[name], length=4)
    assert plain.stance.axes.tolist() == np.eye(3).tolist()
    assert plain.warnings == ()
    for seed in range(3):
        turn = Rotation.random(random_state=seed).as_matrix()
        moved = load(VEHICLES[name], lambda v, turn=turn: v @ turn.T * 37 + (5e6, -4e5, 100), length=4)
        np.testing.assert_allclose(
            moved.fitted_triangles[0].max(axis=0), plain.gabarites.box.size * (0.5, 1, 0.5), atol=1e-6
        )
        np.testing.assert_allclose(moved.stance.axes @ turn, np.eye(3), atol=1e-6)


def test_square_files_stay_exactly_square_and_slight_yaws_are_seen(load):
    for turn in Rotation.create_group("O").as_matrix().round()[::3]:
        assert (load(CAR, lambda v, turn=turn: v @ turn.T).stance.axes @ turn == np.eye(3)).all()
    yaw = Rotation.from_euler("y", 0.7, degrees=True).as_matrix()
    np.testing.assert_allclose(load(CAR, lambda v: v @ yaw.T).stance.forward, yaw[:, 2], atol=1e-9)
    np.testing.assert_allclose(
        load(CAR, lambda v: v @ yaw.T, forward="-z").stance.forward, -yaw[:, 2], atol=1e-9
    )


def test_the_public_vehicles_stand_however_they_are_turned(shared):
    for seed, known in enumerate(json.loads((shared / "cars/expected.json").read_text())):
        source = read_model(shared / "cars" / known["file"])
        turn = Rotation.random(random_state=seed).as_matrix()
        turned = source._replace(mesh=replace(source.mesh, vertices=source.mesh.vertices @ turn.T))
        _, up, forward = stand_up(turned, LoadOptions()).stance.axes @ turn
        assert min(up @ known["up"], abs(forward @ known["forward"])) > np.cos(np.radians(1)), known["file"]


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
