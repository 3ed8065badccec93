"""What is floor and what stops a driven vehicle: lone walls, steps, bridges and ceilings."""

import numpy as np
import pytest
import trimesh

import stage
from gabarites import Gabarites, ModelLoader, Scene

DT = 1 / 60
FITS = {
    "default": {},
    "box": {"shapes": "box"},
    "hull": {"shapes": "hull", "pieces": 1},
    "mixed": {"fit": "snug", "shapes": "mixed", "pieces": 4},
}


@pytest.fixture(scope="module")
def cars():
    return {name: ModelLoader(**fit).load_model_standard("builtin:sedan.obj") for name, fit in FITS.items()}


def block(low, high):
    return trimesh.creation.box(bounds=[low, high]).triangles


def road(height=0.0):
    return block((-40, height - 0.2, -60), (40, height, 60))


def bridge(headroom):
    piers = [block((x, 0, -3), (x + 2, headroom, 3)) for x in (-7, 5)]
    return np.vstack([*piers, block((-15, headroom, -3), (15, headroom + 0.6, 3))])


def scene_of(*places, ground=True):
    scene = Scene(ground=ground)
    for triangles in places:
        scene.add(stage.scenery(triangles), static=True)
    return scene


def drive(scene, seconds):
    """Step the scene, which must never be left in collision, and return the number of hits."""
    hits = 0
    for step in range(round(seconds / DT)):
        hits += len(scene.step(DT).began)
        assert not len(scene.check_collisions()), f"at step {step}"
    return hits


STRUCTURES = {
    "wall": block((5, 0, 0), (5.4, 1, 10)),
    "thick wall": block((5, 0, 0), (8, 2, 30)),
    "long kerb": block((5, 0, -50), (5.3, 0.15, 50)),
    "guard rail": block((5, 0.4, -50), (5.2, 0.7, 50)),
    "buildings": np.vstack([block((5, 0, z), (15, 6 + z / 10, z + 9)) for z in (-20, -10, 0, 10)]),
    "sunken building": block((5, -1, 0), (15, 6, 9)),
    "bridge": bridge(3.2),
}


@pytest.mark.parametrize("name", STRUCTURES)
def test_scenery_with_no_ground_stands_on_the_plane(cars, name):
    scene = scene_of(STRUCTURES[name])
    stood = scene.stand(cars["default"], [(0, 0, 0), (500, 0, 0)])
    on_the_plane = Scene().stand(cars["default"], [(0, 0, 0), (500, 0, 0)])
    assert stood.positions == pytest.approx(on_the_plane.positions)
    assert stood.ground_clearance == pytest.approx(on_the_plane.ground_clearance)
    car = scene.add(cars["default"], (0, 0, -6))
    car.drive(6)
    assert drive(scene, 2) == 0 and car.position == pytest.approx((0, 0, 6), abs=0.01)


@pytest.mark.parametrize("name", ["wall", "buildings", "bridge"])
@pytest.mark.parametrize("height", [-5, 0, 0.3, 12])
def test_a_real_floor_beside_it_takes_the_place_of_the_plane(cars, name, height):
    structure = STRUCTURES[name]
    one_file = scene_of(np.vstack([structure + (0, height, 0), road(height)]))
    moved = scene_of(structure)
    moved.add(stage.scenery(road()), (0, height, 0), static=True)
    for scene in one_file, moved:
        stood = scene.stand(cars["default"], [(-20, 0, 20), (500, 0, 0)])
        assert stood.positions[0, 1] == pytest.approx(height, abs=0.01) and np.isnan(stood.positions[1, 1])


def test_the_deck_of_a_bridge_with_no_road_is_still_a_floor(cars):
    stood = scene_of(bridge(3.2)).stand(cars["default"], [(0, 4, 0), (0, 0, 0)], 90)
    assert stood.positions[:, 1] == pytest.approx([3.8, 0], abs=0.01)
    assert stood.ground_clearance[0] == pytest.approx(stood.ground_clearance[1])


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("has_face", [True, False])
@pytest.mark.parametrize(("speed", "yaw"), [(1, 0), (25, 0), (3, 35), (-3, 180)])
def test_every_collider_rolls_up_three_centimetres_and_no_more(cars, fit, has_face, speed, yaw):
    for height in 0.03, 0.032:
        top = stage.sheet((-40, height, 0), (80, 0, 0), (0, 0, 60))
        scene = scene_of(np.vstack([road(), block((-40, 0, 0), (40, height, 60)) if has_face else top]))
        car = scene.add(cars[fit], (0, 0, -3), yaw=yaw)
        car.drive(speed)
        hits = drive(scene, 8 / abs(speed))
        if height == 0.03:
            assert hits == 0 and car.position[2] > 3.4 and car.position[1] == pytest.approx(height, abs=5e-3)
        else:
            assert car.position[2] < 0 and car.position[1] == pytest.approx(0, abs=5e-3)


def ceiling(slope, height):
    """Return a ceiling that has this height at z = 0, and is lower beyond."""
    return stage.sheet((-40, height + 20 * slope, -20), (80, 0, 0), (0, -23 * slope, 23), (3, 5))


def overhead(name, height):
    """Return a scene with something over the road that is a little too low for a collider of this height."""
    if name == "box beam":
        scene = scene_of(road())
        scene.add(Gabarites.from_box((80, 0.4, 0.3)), (0, height + 0.17, 0), static=True)
        return scene
    places = {
        "bridge": [road(), bridge(height - 0.03)],
        "bridge with no road": [bridge(height - 0.2)],
        "beam": [road(), block((-40, height - 0.01, 0), (40, height + 0.3, 0.3))],
        "steep ceiling": [road(), ceiling(0.25, height)],
        "gentle ceiling": [road(), ceiling(0.02, height)],
    }
    return scene_of(np.vstack(places[name]))


def top_of(car):
    probe = Gabarites.from_box((50, 1, 50), center=(0, 0.5, 0))
    scene = Scene()
    return 10 - scene.closest(scene.add(car), scene.add(probe, (0, 10, 0))).clearance


OVERHEAD = ["bridge", "bridge with no road", "beam", "box beam", "steep ceiling", "gentle ceiling"]


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("name", OVERHEAD)
@pytest.mark.parametrize(("speed", "steering"), [(2, 0), (60, 0), (8, 1)])
def test_a_car_stops_clear_of_what_is_too_low(cars, fit, name, speed, steering):
    scene = overhead(name, top_of(cars[fit]))
    car = scene.add(cars[fit], (0, 0, -6))
    car.drive(speed, steering)
    assert drive(scene, 9 / speed + 0.3) >= 1
    assert car.position[2] < 2 and scene.resolve().converged
    assert min(scene.closest(wall, car).clearance for wall in scene.subjects[:-1]) < 5e-3
    stopped_at = car.position
    car.drive(-3)
    drive(scene, 0.5)
    assert car.position[2] < stopped_at[2] - 1.3


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("name", OVERHEAD)
def test_resolve_frees_a_car_from_under_what_is_too_low(cars, fit, name):
    for z, yaw in (1.5 if "ceiling" in name else 0.4, 0), (1 if "ceiling" in name else 0.1, 70):
        scene = overhead(name, top_of(cars[fit]) - 0.1 * ("beam" in name))
        car = scene.add(cars[fit], (0, 0, z), yaw=yaw)
        assert len(scene.check_collisions())
        assert scene.resolve().converged and not len(scene.check_collisions())
        assert car.position[1] == 0 and np.linalg.norm(car.position) < 6


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("speed", [0.5, 30])
@pytest.mark.parametrize("ground", [True, False])
def test_a_car_that_climbs_to_a_level_ceiling_stops_clear(cars, fit, speed, ground):
    ramp = stage.sheet((-9, -1, -10), (18, 0, 0), (0, 3, 30))
    scene = scene_of(np.vstack([ramp, ceiling(0, top_of(cars[fit]) + 0.3) + (0, 0, 9)]), ground=ground)
    stood = scene.stand(cars[fit], [(0, 0, 0)])
    car = scene.add(cars[fit], stood.positions[0], rotation=stood.rotations[0])
    car.drive(speed)
    assert drive(scene, 5 / speed) >= 1 and scene.closest(0, car).clearance < 5e-3


def test_a_car_with_no_way_out_from_under_a_ceiling_still_leaves_the_wall(cars):
    wall = stage.sheet((0.7, 0, -9), (0, 0, 18), (0, 1, 0))
    scene = scene_of(np.vstack([road(), road(top_of(cars["box"]) + 0.15), wall]))
    car = scene.add(cars["box"])
    assert not scene.resolve().converged
    half_width = cars["box"].gabarites.box.size[0] / 2
    assert car.position == pytest.approx((0.7 - half_width, 0, 0), abs=0.05)


def test_a_car_stands_on_many_tiles_as_on_one_mesh_of_them(cars):
    random = np.random.default_rng(0)
    places = [(4 * i, 0.02 * random.random(), 4 * j) for i in range(-5, 6) for j in range(-5, 6)]
    tile = block((-2, -0.2, -2), (2, 0, 2))
    tiled = Scene(ground=True)
    tiled.add_many(stage.scenery(tile), places, static=True)
    whole = scene_of(np.vstack([tile + place for place in places]))
    positions, yaws = random.uniform(-23, 23, (200, 3)) * (1, 0, 1), random.uniform(0, 360, 200)
    ours, theirs = (scene.stand(cars["box"], positions, yaws) for scene in (tiled, whole))
    assert 100 < np.isfinite(theirs.ground_clearance).sum() < 200
    for name in "positions", "rotations", "ground_clearance":
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-6)
