import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from loading.vehicles import CAR

PITCH = Rotation.from_euler("x", 8, degrees=True).as_matrix()
YAW = Rotation.from_euler("y", 20, degrees=True).as_matrix()


def test_a_turn_off_the_given_axes_is_reported(load):
    model = load(CAR, lambda vertices: vertices @ PITCH, up="y", forward="z", units="m")
    assert "a turn of 8.0 degrees" in model.stance.assumed
    assert any("8.0 degrees" in each and "--no-align" in each for each in model.warnings)


def test_without_aligning_the_given_axes_are_exact(load):
    model = load(CAR, lambda vertices: vertices @ PITCH, up="y", forward="z", units="m", align=False)
    assert np.array_equal(model.stance.axes, np.eye(3))
    assert model.stance.assumed == "Nothing was assumed."
    assert not model.warnings


def test_an_axis_that_is_not_given_still_follows_the_shape(load):
    stance = load(CAR, lambda vertices: vertices @ PITCH @ YAW, up="y", align=False).stance
    assert stance.up.tolist() == [0, 1, 0]
    assert stance.forward == pytest.approx(YAW[2], abs=1e-3)
