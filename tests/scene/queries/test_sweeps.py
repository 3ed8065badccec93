"""`Scene.sweep`, against dense sampling with `Scene.clearance`, and against answers worked out by hand."""

from itertools import pairwise

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation, Slerp

import oracles
import stage
from gabarites import Gabarites, GabaritesError, ModelLoader, Scene

BALL = oracles.ball(0.5)
MILLIMETRE = 1e-3


def poses_at(rows, positions, rotations):
    times = np.arange(len(positions))
    between = np.column_stack([np.interp(rows, times, column) for column in positions.T])
    return between, Slerp(times, Rotation.from_quat(rotations))(rows).as_quat()


def hold_to_samples(scene, shape, positions, rotations, steps=400, exact=False):
    """No sample may be nearer than the answer, or touch before it; and its own pose must bear it out."""
    found = scene.sweep(shape, positions, rotations, exact=exact)
    rows = np.linspace(0, len(positions) - 1, steps * (len(positions) - 1) + 1)
    gaps = scene.clearance(shape, *poses_at(rows, positions, rotations), exact=exact).distance
    assert found.distance <= gaps.min() + MILLIMETRE
    assert gaps[rows < found.at - 1e-4].min(initial=1) > 0 and (found.distance == 0 or gaps.min() > 0)
    others = np.delete(np.arange(len(scene)), found.subject)
    there = scene.clearance(shape, *poses_at([found.at], positions, rotations), exact=exact, skip=others)
    assert there.distance[0] == pytest.approx(found.distance, abs=1e-4)
    return found


def tumbling_path(random, count, spread):
    """Each leg turns by up to half a turn. It starts far from everything."""
    positions = random.uniform(-spread, spread, (count, 3))
    positions[0] *= 12 / np.linalg.norm(positions[0])
    return positions, Rotation.random(count, random_state=random).as_quat()


def thin_obstacle(random):
    a, b, c = random.uniform(-1.5, 1.5, (3, 3))
    return [
        Gabarites.from_capsules([(a, b, 1e-3)]),
        Gabarites.from_box((2, 1e-3, 1.5)),
        stage.scenery(np.array([[a, b, c]])),
        stage.scenery(random.uniform(-2, 2, (40, 1, 3)) + random.normal(0, 0.15, (40, 3, 3))),
        oracles.random_pieces(random, 3),
    ][random.integers(5)]


def scene_among(random, shapes, spread):
    scene = Scene()
    for shape in shapes:
        scene.add(shape, random.uniform(-spread, spread, 3), rotation=random.normal(size=4), static=True)
    return scene


@pytest.mark.parametrize("seed", range(4))
def test_fast_spins_among_thin_obstacles(seed):
    random = np.random.default_rng(seed)
    touches = 0
    for _ in range(15):
        scene = scene_among(random, [thin_obstacle(random) for _ in range(5)], 8)
        shape = oracles.random_pieces(random, random.integers(1, 4))
        touches += hold_to_samples(scene, shape, *tumbling_path(random, 3, 9)).distance == 0
    assert 0 < touches < 15


@pytest.mark.parametrize("seed", range(2))
def test_meshes_that_tumble_past_each_other(seed):
    random = np.random.default_rng(seed)
    ring = stage.model_of(trimesh.creation.torus(1.5, 0.2, major_sections=16, minor_sections=6))
    scenes = [[ring] * 3, [ring, BALL, Gabarites.from_box((2, 1e-3, 1.5))]]
    touches = 0
    for trial in range(16):
        scene = scene_among(random, scenes[trial % 2], 5)
        shape = BALL if trial % 4 == 0 else ring
        found = hold_to_samples(scene, shape, *tumbling_path(random, 3, 6), steps=200, exact=True)
        touches += found.distance == 0
    assert 0 < touches < 16


@pytest.fixture(scope="module")
def van():
    return ModelLoader().load_model_standard("builtin:van.obj")


@pytest.mark.parametrize("exact", [False, True])
def test_a_van_that_drives_about_the_car_park(van, exact):
    random = np.random.default_rng(1)
    scene = Scene(ground=True)
    scene.add(ModelLoader().load_scenery("builtin:demo/car_park.obj"), static=True)
    places = random.uniform(-15, 15, (300, 3)) * (1, 0, 1)
    yaws = random.uniform(0, 2 * np.pi, 300)
    is_free = scene.clearance(van, places, stage.headings(yaws), 0.1).subject < 0
    gaps = []
    for place, yaw in zip(places[is_free][:8], yaws[is_free]):
        positions = place + np.cumsum([(0, 0, 0), *random.normal(0, 1, (2, 3)) * (1, 0, 1)], axis=0)
        rotations = stage.headings(yaw + np.cumsum([0, *random.normal(0, 0.5, 2)]))
        gaps.append(hold_to_samples(scene, van, positions, rotations, steps=60, exact=exact).distance)
    assert min(gaps) == 0 < max(gaps)


@pytest.mark.parametrize("exact", [False, True])
def test_the_floor_is_no_obstacle_until_a_vehicle_sinks_into_it(van, exact):
    scene = Scene()
    scene.add(stage.scenery(stage.sheet((-30, 0, -30), (60, 0, 0), (0, 0, 60), (6, 6))), static=True)
    found = scene.sweep(van, [(0, 0, -20), (0, 0, 20)], exact=exact)
    assert (found.distance, found.subject) == (np.inf, -1) and np.isnan(found.at)
    # It falls through between two poses at neither of which it touches.
    positions, rotations = np.array([(0, 5.0, 0), (0, -5, 0)]), stage.headings([0, 0])
    found = hold_to_samples(scene, van, positions, rotations, steps=1000, exact=exact)
    assert found.distance == 0 and found.at == pytest.approx(0.5, abs=0.02)


def road_of(profile):
    """Scenery 12 m wide through these points of z and y."""
    corners = np.array([(-6, y, z) for z, y in profile], float)
    return stage.scenery(np.vstack([stage.sheet(a, (12, 0, 0), b - a) for a, b in pairwise(corners)]))


@pytest.mark.parametrize("exact", [False, True])
def test_a_vehicle_that_is_moved_level_through_a_hump_hits_it(van, exact):
    scene = Scene()
    scene.add(road_of([(-30, 0), (-1, 0), (0, 0.2), (1, 0), (30, 0)]), static=True)
    positions, rotations = np.array([(0, 0, -20.0), (0, 0, 20)]), stage.headings([0, 0])
    assert np.isinf(scene.clearance(van, positions, exact=exact).distance).all()
    found = hold_to_samples(scene, van, positions, rotations, steps=1000, exact=exact)
    assert found.distance == 0 and 0.4 < found.at < 0.5


@pytest.mark.parametrize("exact", [False, True])
def test_a_ramp_is_no_obstacle_to_a_vehicle_that_stands_on_it_all_the_way(van, exact):
    scene = Scene()
    scene.add(road_of([(-30, 0), (0, 0), (10, 1.5), (30, 1.5)]), static=True)
    scene.add(Gabarites.from_box((1, 9, 60)), (4.5, 0, 0), static=True)
    along = np.linspace(-8, 18, 53)
    stood = scene.stand(van, np.column_stack([0 * along, (0.15 * along).clip(0, 1.5), along]), 0 * along)
    found = hold_to_samples(scene, van, stood.positions, stood.rotations, steps=5, exact=exact)
    assert found.subject == 1 and 2 < found.distance < 4


def test_the_least_gap_and_the_first_touch_by_hand():
    scene = Scene()
    scene.add(BALL, (9, 9, 9))
    post = scene.add(BALL, (0, 0, 13))
    found = scene.sweep(BALL, [(3, 0, -10), (3, 0, 10), (3, 0, 20)])
    assert (found.distance, found.subject) == (pytest.approx(2, abs=MILLIMETRE), 1)
    assert found.at == pytest.approx(1.3, abs=0.01)
    found = scene.sweep(BALL, [(0, 0, -10), (0, 0, 10), (0, 0, 20), (0, 0, 13)])
    assert (found.distance, found.at, found.subject) == (0, pytest.approx(1.2, abs=1e-5), 1)
    assert scene.sweep(BALL, [(0, 0, 10), (0, 0, 20)], skip=post).subject == 0
    assert scene.sweep(BALL, (0, 0, 10)).distance == pytest.approx(2)
    assert scene.sweep(BALL, [(0, 0, 13), (0, 0, 20)]).at == 0


def test_a_point_does_not_slip_through_a_triangle_at_any_speed():
    scene = Scene()
    scene.add(stage.scenery(stage.sheet((-1, -1, 0), (2, 0, 0), (0, 2, 0))), static=True)
    found = scene.sweep(oracles.ball(0), [(0.1, 0.3, -1e6), (0.1, 0.3, 2e6)])
    assert (found.distance, found.at) == (0, pytest.approx(1 / 3, abs=1e-9))


def test_a_turn_goes_the_short_way_whatever_the_signs_of_the_quaternions():
    arm = Gabarites.from_capsules([((0, 0, 0), (0, 0, 3), 0.1)])
    scene = Scene()
    scene.add(BALL, (0, 0, 2))
    away = stage.headings(np.radians([100, -100]))
    across = stage.headings(np.radians([80, -80]))
    for signs in ([[1], [1]], [[1], [-1]]):
        assert scene.sweep(arm, np.zeros((2, 3)), away * signs).distance == pytest.approx(1.4, abs=MILLIMETRE)
        touch = (80 - np.degrees(np.arcsin(0.6 / 2))) / 160
        assert scene.sweep(arm, np.zeros((2, 3)), across * signs).at == pytest.approx(touch, abs=1e-4)


def test_a_hair_from_a_wall_a_thousand_kilometres_long_is_no_touch():
    scene = Scene()
    scene.add(Gabarites.from_box((1, 3, 1e6)), (1 + 1e-4, 0, 0))
    found = scene.sweep(Gabarites.from_box((1, 1, 4)), [(0, 0, -4e5), (0, 0, 4e5)])
    assert found.distance == pytest.approx(1e-4, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((BALL, []), "at least one pose"),
        (("car.obj", [(0, 0, 0)]), "a sweep needs a Model or Gabarites, not str"),
        ((BALL, [(0, 0, 0), (0, np.nan, 0)]), r"positions\[1\] must be finite"),
        ((BALL, np.zeros((2, 3)), [(0, 0, 0, 1)]), r"rotations must have shape \(2, 4\)"),
    ],
)
def test_a_bad_path_is_named(arguments, message):
    with pytest.raises(GabaritesError, match=message):
        Scene().sweep(*arguments)
