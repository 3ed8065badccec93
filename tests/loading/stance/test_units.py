import numpy as np
import pytest
import trimesh

from gabarites import ModelLoader
from loading.vehicles import CAR, VEHICLES, box, prism, wheels, write_obj

RACING_CAR = {
    "tub": prism([(-2.6, 0.1), (2.7, 0.1), (2.7, 0.25), (0.3, 0.65), (-0.4, 1), (-2.6, 0.6)], -0.5, 0.5),
    **wheels(0.85, (1.7, 0.35), (-1.8, 0.35)),
}
LOCOMOTIVE = {"body": prism([(-10, 0), (10, 0), (10, 1), (4, 4.2), (-10, 4.2)], -1.5, 1.5, 0.08)}
_BELLY = [(-1.05, 0.3), (-0.7, 0), (-0.35, 0.25), (0.35, 0.25), (0.75, 0), (1.1, 0.3)]
ONE_PIECE_BIKE = {
    "frame": prism([*_BELLY, (0.75, 0.8), (0.45, 1.15), (-0.1, 0.8), (-0.9, 0.75)], -0.07, 0.07),
    "tank": box((-0.2, 0.4, -0.1), (0.2, 0.9, 0.4)),
    "bars": VEHICLES["motorcycle"]["bars"],
}
_STRETCHED = [(-3.8, 0.2), (3.8, 0.2), (3.8, 0.7), (2.6, 0.9), (1.9, 1.5), (-2.5, 1.5), (-3.8, 0.95)]
LIMOUSINE = {"body": prism(_STRETCHED, -1.3, 1.3, 0.1), **wheels(1.1, (2.9, 0.38), (-2.6, 0.38))}


@pytest.mark.parametrize("name", ["car", "double_decker", "motorcycle"])
@pytest.mark.parametrize("unit", [1, 0.01, 0.001])
def test_metric_units_are_recognised(load, name, unit):
    assert load(VEHICLES[name], lambda v: v / unit).stance.metres_per_unit == unit


def test_other_scales(load):
    for unit in (0.0254, 0.3048):
        assert load(CAR, lambda v, unit=unit: v / unit).stance.metres_per_unit == unit
    toy = load(CAR, lambda v: v / 13)
    assert 4 < toy.gabarites.box.size[2] < 5
    assert "a car's size" in toy.stance.assumed
    assert load(CAR, units="ft").gabarites.box.size[2] == pytest.approx(4.4 * 0.3048)


@pytest.mark.parametrize(
    ("name", "shortest", "longest"), [("motorcycle", 1.7, 2.8), ("car", 3.7, 5.3), ("lorry", 6, 12)]
)
def test_at_any_scale_the_size_suits_the_shape_and_a_guess_is_told(load, name, shortest, longest):
    for scale in (0.07, 7.3, 23.0, 410.0):
        model = load(VEHICLES[name], lambda v, scale=scale: v * scale)
        assert shortest < model.gabarites.box.size[2] < longest
        assert any("--length" in warning for warning in model.warnings)


def load_glb(tmp_path, parts, length):
    """Load parts, scaled to a length, from a format that says that they are in metres."""
    scene = trimesh.load(write_obj(tmp_path / "model.obj", parts))
    scene.apply_scale(length / scene.extents[2]).export(tmp_path / "model.glb")
    return ModelLoader(fit="classic").load_model_standard(tmp_path / "model.glb")


@pytest.mark.parametrize(
    ("parts", "length", "shortest", "longest"),
    [
        (ONE_PIECE_BIKE, 7.2, 1.5, 2.9),
        (VEHICLES["motorcycle"], 4.4, 1.7, 2.9),
        (RACING_CAR, 8.4, 4, 6),
        (LOCOMOTIVE, 6.1, 12, 24),
    ],
)
def test_a_format_s_metres_do_not_excuse_a_size_that_no_such_vehicle_has(
    tmp_path, parts, length, shortest, longest
):
    assert shortest < load_glb(tmp_path, parts, length).gabarites.box.size[2] < longest


def test_a_limousine_of_its_true_size_gets_no_advice_to_shrink(load):
    model = load(LIMOUSINE)
    assert model.gabarites.box.size[2] == pytest.approx(7.6)
    assert not any("--length" in warning for warning in model.warnings)


def test_a_tanker_that_rests_on_its_middle_is_not_sized_as_a_motorbike(load):
    angles = np.arange(16) * np.pi / 8
    vertices, polygons = prism(np.column_stack([1.2 * np.sin(angles), 1.2 - 1.2 * np.cos(angles)]), -3.5, 3.5)
    tanker = {"tank": (vertices[:, ::-1], polygons), "dome": box((-0.5, 2.3, 0.5), (0.5, 3.1, 2.5))}
    model = load(tanker)
    assert model.gabarites.box.size[2] == pytest.approx(7)
    assert "motorbike" not in " ".join(model.warnings)
