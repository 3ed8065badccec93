import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import oracles
import stage
from gabarites import Gabarites, ModelLoader, Scene
from gabarites.assets import MODELS


def resolved(scene):
    """Holds `resolve` to its promises, and gives how far each subject moved."""
    before, ups = scene.positions, Rotation.from_quat(scene.rotations).inv().apply((0, 1, 0))
    result = scene.resolve()
    assert (result.converged, result.max_depth, len(scene.check_collisions())) == (True, 0, 0)
    if scene.table:
        assert oracles.overhang(scene) <= 1e-12
        assert np.array_equal(scene.positions[:, 1], before[:, 1])
        np.testing.assert_allclose(Rotation.from_quat(scene.rotations).inv().apply((0, 1, 0)), ups, atol=1e-9)
    assert scene.resolve().iterations == 0
    return np.linalg.norm(scene.positions - before, axis=1)


@pytest.mark.parametrize(
    ("cover", "capsules", "most"), [(0.3, 1, 0.5), (0.5, 1, 1.0), (0.65, 1, 2.0), (0.5, 8, 1.0)]
)
def test_a_thousand_cars_clear_with_little_movement(cover, capsules, most):
    assert resolved(stage.crowd(1000, cover, capsules)).mean() <= most


@pytest.mark.parametrize("capsules", [1, 8])
def test_brute_force_finds_nothing_afterwards_and_the_result_repeats(capsules):
    scene, twin = (stage.crowd(60, 0.55, capsules) for _ in range(2))
    resolved(scene), resolved(twin)
    assert not oracles.brute_force(scene)
    assert np.array_equal(scene.positions, twin.positions) and np.array_equal(scene.rotations, twin.rotations)


@pytest.mark.parametrize("table", [None, (40, 40)])
def test_a_pair_ends_a_hair_apart_and_the_lighter_gives_way(table):
    scene = stage.scene_of(stage.car(), ([(0, 0, 0), (1, 0, 0), (9, 0, 9)], None), table)
    scene.subjects[0].mass = 3
    assert resolved(scene) == pytest.approx([0.2, 0.6, 0], abs=2e-3)
    assert 1e-3 < scene.closest(0, 1).clearance < 2e-3


@pytest.mark.parametrize("table", [None, (40, 40)])
@pytest.mark.parametrize("capsules", [1, 8])
@pytest.mark.parametrize("yaw", [0, 1e-7, 1, 45, 90, 180])
@pytest.mark.parametrize("position", [(0, 0, 0), (0, 0, 1), (0.2, 0.3, 0.4)])
def test_crossing_and_coincident_axes(position, yaw, capsules, table):
    scene = Scene(table)
    scene.add(stage.car(capsules))
    scene.add(stage.car(capsules), position, yaw)
    assert resolved(scene).max() < 1.7
    assert scene.closest(0, 1).clearance < (0.01 if capsules == 1 else 0.5)


@pytest.mark.parametrize("name", list(stage.hard_scenes(2)))
def test_hard_scenes_clear(name):
    scene = stage.hard_scenes(1000)[name]
    assert resolved(scene).mean() < (25 if name == "all on one spot" else 2)


@pytest.mark.parametrize("table", [None, (5000, 5000)])
def test_a_straight_queue_buckles(table):
    scene = stage.scene_of(stage.car(), (np.outer(np.arange(-200, 200), (0, 0, 4.3)), None), table)
    assert resolved(scene).mean() < 2


@pytest.mark.parametrize("table", [None, (80, 80)])
@pytest.mark.parametrize("shape", [stage.car(), stage.car(8), oracles.ball(1)], ids=["car", "set", "ball"])
@pytest.mark.parametrize("count", [15, 200])
def test_identical_poses_clear(count, shape, table):
    assert resolved(stage.scene_of(shape, (np.zeros((count, 3)), None), table)).mean() < 25


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("table", [None, (30, 30)])
def test_tangles_of_tilted_capsules_and_boxes(table, seed):
    random = np.random.default_rng(seed)
    shapes = [oracles.random_capsules(random, 1 + k % 6) for k in range(20)]
    scene = oracles.tossed(random, shapes + [oracles.random_box(random) for _ in range(4)], 3)
    for subject in scene.subjects[20:] if table else ():
        subject.position *= (1, 0.2, 1)
    scene.table = table
    before = scene.rotations
    result = scene.resolve()
    assert result.converged and not len(scene.check_collisions())
    assert table or np.array_equal(scene.rotations, before)


def test_linked_rings_come_apart():
    square = [(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)]
    ring = Gabarites.from_capsules([(square[k - 1], square[k], 0.55) for k in range(4)])
    scene = Scene()
    scene.add(ring)
    scene.add(ring, (1, 0, 0), rotation=(1, 0, 0, 1))
    assert resolved(scene).max() < 1.5


@pytest.fixture(scope="module")
def snug_models():
    loader = ModelLoader(fit="snug", capsules=8)
    return [loader.load_model_standard(MODELS / f"{name}.obj") for name in ("sports", "pickup", "bus")]


@pytest.mark.parametrize("seed", range(6))
def test_snug_fits_of_real_models(snug_models, seed):
    scene = Scene((36, 36))
    for k, (position, rotation) in enumerate(zip(*stage.on_plane(40, 0.4, seed))):
        scene.add(snug_models[k % 2 if k > 3 else 2], position, rotation=rotation)
    assert resolved(scene).mean() < 2.5
    assert not oracles.brute_force(scene)


@pytest.mark.parametrize("capsules", [1, 8])
@pytest.mark.parametrize("seed", [*range(25), 126, 390])  # the last two put a car in a wall by the edge
def test_obstacles_stop_cars_and_never_move(seed, capsules):
    random, scene = np.random.default_rng(seed), stage.crowd(40, 0.3, capsules, seed)
    for position in random.uniform(-14, 14, (5, 3)) * (1, 0, 1):
        size = random.uniform(0.3, 7), random.uniform(0.5, 4), random.uniform(0.3, 7)
        scene.add(
            Gabarites.from_box(size, center=(0, size[1] / 2, 0)), position, random.uniform(0, 90), static=True
        )
    before = scene.positions[40:], scene.rotations[40:]
    assert scene.resolve().converged and not len(scene.check_collisions())
    assert np.array_equal(scene.positions[40:], before[0]) and np.array_equal(scene.rotations[40:], before[1])


def test_nine_in_ten_crowds_that_barely_fit_among_obstacles_come_clear():
    cleared = 0
    for seed in range(40):
        random, scene = np.random.default_rng(seed), stage.crowd(300, 0.76, 1, seed)
        half = scene.table[0] / 2 - 4
        for position in random.uniform(-half, half, (5, 3)) * (1, 0, 1):
            box = Gabarites.from_box((random.uniform(0.3, 5), 2, random.uniform(0.3, 5)), center=(0, 1, 0))
            scene.add(box, position, random.uniform(0, 90), static=True)
        cleared += scene.resolve().converged
    assert cleared >= 36


def test_a_car_far_off_the_table_comes_to_its_edge():
    scene = Scene((20, 20))
    car = scene.add(stage.car(), (1e5, 0, 3))
    resolved(scene)
    assert car.position == pytest.approx([9.1, 0, 3], abs=2e-3) and car.yaw == 0


def test_a_scene_that_cannot_fit_says_so_and_is_not_churned():
    scene = stage.crowd(200, 1.2)
    before, result = scene.positions, scene.resolve()
    assert not result.converged and result.iterations < 2000
    assert result.max_depth == pytest.approx(
        max(scene.check_collisions().depth.max(), oracles.overhang(scene))
    )
    assert np.linalg.norm(scene.positions - before, axis=1).mean() < 3.5


def test_a_car_too_long_for_the_table_and_statics_that_overlap_are_reported():
    scene = stage.scene_of(stage.car(), ([(0, 0, 0)], None), table=(3, 3))
    result = scene.resolve()
    assert not result.converged and result.max_depth == pytest.approx(oracles.overhang(scene))
    scene = Scene()
    scene.add_many(stage.car(), [(0, 0, 0), (1, 0, 0)], static=True)
    result = scene.resolve()
    assert not result.converged and result.max_depth == pytest.approx(0.8)


def test_sensors_and_filtered_pairs_are_left_alone():
    scene = stage.scene_of(stage.car(), (np.zeros((60, 3)), None), table=(20, 20))
    for subject in scene.subjects[:30]:
        subject.reaction = "sensor"
    for subject in scene.subjects[30:]:
        subject.ignore_collision = lambda other: True
    assert scene.resolve().converged and not scene.positions.any()
