import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gabarites import GabaritesError, ModelLoader
from gabarites.loading.model_loader import revised
from gabarites.loading.only import vehicles_in
from gabarites.loading.options import LoadOptions
from loading.vehicles import CAR, VEHICLES, box, write_obj
from oracles import capsule_rows


def pack(places, prefixed=True):
    """Vehicles by name, each at (x, z, yaw). Unless `prefixed`, their parts are merely numbered."""
    parts = {}
    for name, (x, z, yaw) in places.items():
        turn = Rotation.from_euler("y", yaw, degrees=True).as_matrix()
        for part, (vertices, polygons) in VEHICLES[name].items():
            key = f"{name}_{part}" if prefixed else f"Object{len(parts)}"
            parts[key] = vertices @ turn.T + (x, 0, z), polygons
    return parts


SIDE_BY_SIDE = {"car": (0, 0, 0), "lorry": (3, 0, 0), "tractor": (6, 0, 0)}
LAYOUTS = [
    SIDE_BY_SIDE,
    {"car": (0, 0, 0), "lorry": (20, 0, 0), "tractor": (0, 30, 0)},
    {"car": (0, 0, 0), "lorry": (0, 7, 0), "tractor": (0, 14, 0)},
    {"car": (-4, 2, -50), "lorry": (0, 6, 0), "tractor": (4, 2, 50)},
]


@pytest.mark.parametrize("places", LAYOUTS)
def test_a_pack_is_noticed_and_stands_upright(load, places):
    model = load(pack(places))
    assert [each.only for each in model.standing.vehicles] == ["car_*", "lorry_*", "tractor_*"]
    assert any("3 vehicles" in each and "--only 'car_*'" in each for each in model.warnings)
    assert model.stance.up == pytest.approx([0, 1, 0], abs=1e-6)
    assert model.stance.metres_per_unit == 1


@pytest.mark.parametrize("name", VEHICLES)
def test_one_vehicle_is_no_pack(load, name):
    assert not load(VEHICLES[name] | {"crate": box((4, 0, 0), (6, 2, 2))}).standing.vehicles


@pytest.mark.parametrize(("prefixed", "only"), [(True, "car_*"), (False, "vehicle#1")])
def test_only_loads_a_vehicle_as_if_it_were_alone(load, prefixed, only):
    alone = load(CAR)
    model = load(pack(SIDE_BY_SIDE, prefixed) | {"floor": box((-9, -0.01, -9), (15, 0, 9))}, only=only)
    assert model.warnings == alone.warnings
    assert len(model.parts) == len(CAR)
    assert len(model.wheels) == 4
    np.testing.assert_allclose(capsule_rows(model.gabarites), capsule_rows(alone.gabarites), atol=1e-9)
    assert vehicles_in(model.source)[0].only == only


def test_another_vehicle_is_chosen_without_reading_again(load):
    model = load(pack(SIDE_BY_SIDE), only="car_*")
    lorry = revised(model, LoadOptions(fit="classic", only=("lorry_*",)))
    assert lorry.standing.size[2] == pytest.approx(8)


@pytest.mark.parametrize(("only", "words"), [("bus*", "matches none of"), ("vehicle#4", "to vehicle#3")])
def test_only_names_what_is_missing(tmp_path, only, words):
    path = write_obj(tmp_path / "pack.obj", pack(SIDE_BY_SIDE))
    with pytest.raises(GabaritesError, match=words):
        ModelLoader(only=only).load_model_standard(path)
