"""A description faces as its format says, unless its shape plainly shows otherwise."""

import numpy as np
import pytest

from gabarites import ModelLoader
from loading.vehicles import CAR, VEHICLES, write_obj

FACING_X = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
NAMED = {f"{('front', 'rear')[int(name[-1]) // 2]}_{name}": CAR[name] for name in CAR if name != "body"}


def load_urdf(folder, parts, yaw=0, helper=""):
    visuals = ""
    for name, part in parts.items():
        write_obj(folder / f"{name}.obj", {name: part}, lambda vertices: vertices @ FACING_X)
        shape = f'<origin rpy="0 0 {np.radians(yaw)}"/><geometry><mesh filename="{name}.obj"/></geometry>'
        visuals += f'<visual name="{name}">{shape}</visual>'
    (folder / "r.urdf").write_text(f'<robot name="r"><link name="base">{visuals}{helper}</link></robot>')
    return ModelLoader(fit="classic").load_model_standard(folder / "r.urdf")


@pytest.mark.parametrize("name", ["tank", "wheelless", "double_decker"])
def test_cues_from_the_outline_alone_do_not_turn_it_round(tmp_path, name):
    model = load_urdf(tmp_path, VEHICLES[name], yaw=180)
    np.testing.assert_array_equal(model.stance.forward, (1, 0, 0))
    assert not model.warnings


@pytest.mark.parametrize(("yaw", "forward"), [(180, (-1, 0, 0)), (90, (0, 1, 0))])
def test_a_car_that_plainly_faces_elsewhere_is_turned_with_a_warning(tmp_path, yaw, forward):
    model = load_urdf(tmp_path, {"body": CAR["body"], **NAMED}, yaw)
    np.testing.assert_array_equal(model.stance.forward, forward)
    assert "give --forward +x" in model.warnings[0]


def test_a_nearly_invisible_shape_is_no_part_of_the_vehicle(tmp_path):
    faint = '<material name="faint"><color rgba="1 0 0 0.01"/></material>'
    helper = f'<visual name="range"><geometry><sphere radius="3"/></geometry>{faint}</visual>'
    model = load_urdf(tmp_path, CAR, helper=helper)
    np.testing.assert_allclose(model.gabarites.box.size, (1.85, 1.4, 4.4), atol=1e-6)
