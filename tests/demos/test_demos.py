import ast
import tracemalloc
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

import gabarites
from gabarites import ModelLoader
from gabarites.assets import MODELS
from gabarites.demos import catalogue, railway
from gabarites.demos.demo import Controls, heading
from gabarites.demos.railway import LAP
from gabarites.scene.verdicts import AXES, BOXES, compare_tests
from gabarites.workbench.dropping import paints_for

STEP = 1 / 60


@pytest.fixture(scope="module")
def start():
    cars = [ModelLoader().load_model_standard(path) for path in sorted(MODELS.glob("*.obj"))]

    def start(name, seed=0, count=12):
        random = np.random.default_rng(seed)
        return catalogue.DEMOS[name](cars, paints_for(count, random), random)

    return start


def play(demo, steps, **controls):
    for _ in range(steps):
        demo.step(STEP, Controls(**controls))
    return demo


def test_demos_use_only_the_public_api():
    for path in Path(catalogue.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("gabarites"):
                is_public = node.module == "gabarites" and all(
                    n.name in gabarites.__all__ for n in node.names
                )
                assert is_public or node.module.startswith("gabarites.demos"), path
            if isinstance(node, ast.Attribute) and node.attr[0] == "_" and node.attr[1] != "_":
                assert ast.unparse(node.value) == "self", path


def test_ten_thousand_steps_of_traffic(start):
    demo, travelled, sizes = start("traffic"), 0, []
    half = np.array(demo.scene.table) / 2
    for lap in range(200):
        if lap == 140:  # early enough for the impacts that a scene keeps to be replaced by traced ones
            tracemalloc.start()
        before = demo.scene.positions
        play(demo, 50)
        travelled += np.linalg.norm(demo.scene.positions - before, axis=1)
        assert demo.scene.check_collisions().depth.max(initial=0) < 0.05
        for car in demo.scene.subjects[3:]:
            a, b, radius = car.gabarites_world.axis
            assert car.position[1] == 0 and (np.abs([a[::2], b[::2]]) + radius < half + 0.02).all()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[183] < 20_000
    assert not travelled[:3].any() and travelled[3:].min() > 200


def test_traffic_is_the_same_for_the_same_seed(start):
    first, again, other = (play(start("traffic", seed), 600).scene.positions.tobytes() for seed in (1, 1, 2))
    assert first == again != other


def test_the_selected_car_obeys(start):
    demo = start("traffic", count=1)
    car = demo.scene.subjects[-1]
    car.position, car.yaw = (0, 0, 0), 0
    for box in demo.scene.subjects[:3]:
        demo.scene.remove(box)
    play(demo, 25, selected=car, throttle=1, steer=1)
    assert 5 < car.yaw < 90 and car.velocity @ heading(car.yaw) > 6
    assert np.linalg.norm(play(demo, 120, selected=car).scene.velocities) < 0.2


def test_a_shell_destroys_itself_and_what_it_hits(start):
    demo = start("tank", count=3)
    target = demo.scene.subjects[1]
    demo.tank.yaw = np.degrees(np.arctan2(*target.position[::2]))
    play(demo, 37, fire=True)
    shell = demo.scene.subjects[-1]
    assert shell.name == "shell" and target.alive
    play(demo, 20)
    assert not shell.alive and not target.alive and len(demo.scene) == 3 and len(demo.sparks())


def test_the_railway_ends_as_one_train_for_thirty_seeds(start, monkeypatch):
    monkeypatch.setattr(railway, "prop", cache(railway.prop))
    dropped_overlapping = 0
    for seed in range(30):
        demo = start("railway", seed, count=2)
        dropped_overlapping += len(demo.scene.check_collisions()) > 0
        for _ in range(60):
            if len(play(demo, 30).trains()) == 1 and demo.state.speed > 0:
                break
        (train,) = demo.trains()
        assert train[0] == 0 and sorted(train) == list(range(7)) and demo.state.speed > 0
        assert len(demo.scene.check_collisions()) == 0
    assert dropped_overlapping > 24


def test_a_train_keeps_to_the_rails_and_parts_where_a_wagon_is_dragged_or_removed(start):
    demo = start("railway", count=2)
    while len(play(demo, 30).trains()) > 1:
        pass
    rail = KDTree(railway.point_at(np.linspace(0, LAP, 20_000)))
    for _ in range(150):
        play(demo, 10)
        axles = [each.position + z * heading(each.yaw) for each in demo.vehicles for z in (-1.65, 1.65)]
        assert rail.query(np.multiply(axles, (1, 0, 1)))[0].max() < 0.2
    (train,) = demo.trains()
    demo.scene.remove(demo.vehicles[train[5]])
    play(demo, 1, selected=demo.vehicles[train[2]], dragging=True)
    assert sorted(demo.trains()) == sorted([train[:2], train[2:3], train[3:5], train[6:]])


def test_the_lorry_backs_squarely_to_the_dock_and_touches_nothing(start):
    demo = start("dock")
    parked = demo.scene.positions[3:]
    for _ in range(120):
        assert not len(play(demo, 10).scene.check_collisions(0.2))
    assert demo.scene.closest(demo.trailer, 0, exact=True).clearance == pytest.approx(0.3, abs=0.05)
    assert abs(demo.trailer.position[0]) < 0.1
    assert abs(demo.trailer.yaw) < 1
    assert (demo.scene.positions[3:] == parked).all()


def test_the_compare_demo_fools_only_the_cheaper_tests(start):
    scores = compare_tests(start("compare").scene)
    assert scores[BOXES].false_alarms == {(0, 1)} and not scores[AXES].false_alarms | scores[AXES].true_hits


def test_the_clamp_demo_both_hits_and_misses(start):
    demo = start("clamp")
    assert {len(play(demo, 10).scene.check_collisions()) for _ in range(48)} == {0, 1}
