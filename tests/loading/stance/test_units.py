import pytest

from loading.vehicles import CAR, VEHICLES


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


@pytest.mark.parametrize(
    ("name", "shortest", "longest"), [("motorcycle", 1.7, 2.8), ("car", 3.7, 5.3), ("lorry", 6, 12)]
)
def test_at_any_scale_the_size_suits_the_shape_and_a_guess_is_told(load, name, shortest, longest):
    for scale in (0.07, 7.3, 23.0, 410.0):
        model = load(VEHICLES[name], lambda v, scale=scale: v * scale)
        assert shortest < model.gabarites.box.size[2] < longest
        assert any("--length" in warning for warning in model.warnings)
