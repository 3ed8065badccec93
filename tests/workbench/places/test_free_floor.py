import numpy as np
import pytest
import trimesh

import oracles
import stage
from gabarites import ModelLoader
from gabarites.workbench.places.cutting import cut_over_cars, cut_to_show
from gabarites.workbench.places.free_floor import drop_in


@pytest.fixture(scope="module")
def hatchback():
    return ModelLoader().load_model_standard("builtin:hatchback.obj")


def corners_of_cars(scene):
    return np.vstack([oracles.corners(each.gabarites_world.box) for each in scene.subjects[1:]])


def test_cars_are_dropped_on_free_floor(hatchback):
    place = ModelLoader().load_scenery("builtin:demo/car_park.obj")
    scene = drop_in(place, [hatchback], 40, np.random.default_rng(0))
    assert 6 < len(scene) < 30 and not len(scene.check_collisions()) and 1.5 < cut_over_cars(scene) < 2.7
    assert (np.abs(corners_of_cars(scene)).max(axis=0) < (11.2, 1.6, 7.2)).all()
    assert scene.positions[:, 1].min() == 0


def test_cars_stand_round_scenery_that_has_no_floor():
    wall = stage.scenery(stage.sheet((0, 2, 0), (9, 0, 0), (0, 1, 0)))
    scene = drop_in(wall, [stage.model_of(trimesh.creation.box((2, 1, 4)))], 5, np.random.default_rng(0))
    assert scene.positions[1:, 1].tolist() == [2] * 5 and not len(scene.check_collisions())


def test_cars_stand_in_the_open_between_buildings(hatchback):
    houses = [trimesh.creation.box(bounds=[(x, 0, 0), (x + 12, 6, 12)]).triangles for x in (0, 20)]
    scene = drop_in(stage.scenery(np.vstack(houses)), [hatchback], 8, np.random.default_rng(0))
    assert scene.positions[1:, 1].tolist() == [0] * 8
    x, _, z = scene.positions[1:].T
    assert not ((x > 0) & (x < 32) & (x % 20 < 12) & (z > 0) & (z < 12)).any()


@pytest.mark.parametrize(("door", "is_entered"), [(0, False), (0.9, False), (4, True)])
def test_no_car_lands_in_a_room_that_it_could_not_drive_into(door, is_entered, hatchback):
    boxes = [((-20, -0.2, -20), (20, 0, 20)), ((-7.1, 0, -7), (-7, 3, 7)), ((7, 0, -7), (7.1, 3, 7))]
    boxes += [((-7, 0, -7.1), (7, 3, -7)), ((-7, 0, 7), (-door / 2, 3, 7.1)), ((door / 2, 0, 7), (7, 3, 7.1))]
    place = stage.scenery(np.vstack([trimesh.creation.box(bounds=each).triangles for each in boxes]))
    for seed in range(3):
        scene = drop_in(place, [hatchback], 6, np.random.default_rng(seed))
        assert len(scene) == 7 and (np.abs(scene.positions[1:, ::2]) < 7).all(axis=1).any() == is_entered


def test_the_way_to_a_ramp_in_the_middle_is_left_free(hatchback):
    floor = stage.sheet((-20, 0, -20), (40, 0, 0), (0, 0, 40))
    ramp = stage.sheet((-2.5, 0, 0), (5, 0, 0), (0, 2, -8))
    scene = drop_in(stage.scenery(np.vstack([floor, ramp])), [hatchback], 8, np.random.default_rng(0))
    assert len(scene) == 9 and np.linalg.norm(scene.positions[1:], axis=1).min() > 4


def test_the_cut_goes_down_and_up_again_with_the_cars_that_are_shown(hatchback):
    place = ModelLoader().load_scenery("builtin:demo/two_storey_car_park.obj")
    scene = drop_in(place, [hatchback], 2, np.random.default_rng(0))
    below, above = scene.subjects[1:]
    below.position, above.position = (1.35, 0, -4.5), (1.35, 2.9, -12)
    low = cut_to_show([below], np.inf)
    assert 1.5 < low < 2.7 and cut_to_show([above], low) == pytest.approx(2.9 + 1.49 + 0.3, abs=0.02)
    assert cut_to_show([above], np.inf) == np.inf
