"""Leaving a part out changes the fit, and not how the model stands."""

import numpy as np
import pytest

from gabarites import ModelLoader
from gabarites.geometry.pieces import Capsule
from loading.vehicles import CAR, VEHICLES, box, write_obj

ODD_UNIT = 173  # no unit that anybody uses, so the scale is guessed from the size alone


def load(folder, parts, **options):
    write_obj(
        folder / "car.obj", {name: (ODD_UNIT * points, faces) for name, (points, faces) in parts.items()}
    )
    return ModelLoader(fit="classic", **options).load_model_standard(folder / "car.obj")


def drawn_bounds(model):
    points = np.vstack([job.vertices for job in model.draw_jobs])
    return points.min(axis=0), points.max(axis=0)


@pytest.mark.parametrize("length", [None, 4.0])
@pytest.mark.parametrize("name", ["car", "lorry", "double_decker"])
def test_without_its_wheels_a_vehicle_stands_as_it_did(tmp_path, name, length):
    whole = load(tmp_path, VEHICLES[name], length=length)
    bare = load(tmp_path, VEHICLES[name], length=length, exclude=["wheel*"])
    np.testing.assert_allclose(drawn_bounds(bare), drawn_bounds(whole), atol=1e-9)
    fitted_box = bare.gabarites.box
    assert fitted_box.center[1] - fitted_box.size[1] / 2 > 0.1
    edited = bare.with_pieces([Capsule(np.zeros(3), np.ones(3), 1.0)])
    np.testing.assert_allclose(edited.gabarites.box.center, fitted_box.center, atol=1e-9)


def test_a_part_too_long_to_be_drawn_still_leaves_the_scale(tmp_path):
    parts = CAR | {"ladder": box((-0.2, 1.4, -1), (0.2, 1.5, 3.8))}
    bare = load(tmp_path, parts, exclude=["ladder"])
    assert all(job.fitted for job in bare.draw_jobs)
    assert bare.stance.metres_per_unit == load(tmp_path, parts).stance.metres_per_unit


def test_a_car_that_is_freed_of_its_surroundings_gets_its_own_scale(tmp_path):
    parts = CAR | {"wall": box((1.2, 0, -9), (4, 3, 9))}
    freed = load(tmp_path, parts, exclude=["wall"])
    np.testing.assert_allclose(drawn_bounds(freed), drawn_bounds(load(tmp_path, CAR)), atol=1e-9)
