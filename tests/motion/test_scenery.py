"""Cars among triangles: ground, walls that hold, seams, ways out; and resolving to the paint."""

import numpy as np
import pytest
import trimesh

import oracles
import stage
from gabarites import Gabarites, GabaritesError, ModelLoader, Scene
from gabarites.scene.verdicts import explain

DT = 1 / 60
FLOOR = stage.sheet((-100, 0, -100), (200, 0, 0), (0, 0, 200), (20, 20))


@pytest.fixture(scope="module")
def cars():
    brick = trimesh.creation.box((1.8, 1.4, 4.4))
    fitted = ModelLoader(fit="snug", shapes="mixed", pieces=4).load_model_standard("builtin:sedan.obj")
    return [stage.model_of(brick), stage.model_of(brick, shapes="box"), fitted]


def place_of(*triangles):
    scene = Scene(ground=True)
    scene.add(stage.scenery(np.vstack([FLOOR, *triangles])), static=True)
    return scene


def block(size, centre):
    return trimesh.creation.box(size).triangles + centre


def pen(half, height=3, tiles=(7, 3)):
    sides = (((-half, 0, z), (2 * half, 0, 0)) for z in (-half, half))
    walls = np.vstack([stage.sheet(start, run, (0, height, 0), tiles) for start, run in sides])
    return np.vstack([walls, walls[..., ::-1]])


@pytest.mark.parametrize(("height", "gap"), [(0.029, 5.0), (0.031, 1.0)])
def test_a_step_of_under_three_centimetres_is_floor(cars, height, gap):
    scene = place_of(
        block((0.2, height, 9), (2, height / 2, 0)), stage.sheet((5.9, 0, -5), (0, 0, 10), (0, 2, 0))
    )
    car = scene.add(cars[1])
    assert [scene.closest(0, car, exact).clearance for exact in (False, True)] == pytest.approx([gap, gap])
    assert scene.clearance(Gabarites.from_box((1, 1, 1)), (0, 0.7, 0), skip=car).distance == pytest.approx(
        [0.2]
    )
    assert scene.cast_rays((0, 5, 4), (0, -1, 0)).distance == pytest.approx([5])


def test_scenery_that_is_all_floor(cars):
    scene = place_of()
    car = scene.add(cars[0])
    car.velocity = 3, 0, 0
    assert (
        not len(scene.step(1).began)
        and car.position.tolist() == [3, 0, 0]
        and scene.resolve(exact=True).converged
    )
    assert scene.closest(0, car).clearance == np.inf and "is floor" in explain(*scene.subjects).sentence


@pytest.mark.parametrize("ground", [False, True])
@pytest.mark.parametrize(("height", "fall"), [(0, 0.2), (1, 1), (5, 500)])
def test_ground_holds_a_falling_car_up_on_its_wheels(cars, ground, height, fall):
    for model in cars:
        scene = Scene(ground=ground)
        scene.add(stage.scenery(FLOOR), static=True)
        car = scene.add(model, (-3, height, -3))
        car.velocity, car.angular_velocity = (0, -fall, 10), (0, np.pi / 8, 0)
        for _ in range(120):
            scene.step(DT)
        assert [*car.position, car.yaw] == pytest.approx([-3, 0, 17, 45], abs=0.005)


def test_a_heavy_car_pushes_no_other_down_through_the_ground(cars):
    scene = Scene()
    scene.add(stage.scenery(FLOOR), static=True)
    below, above = scene.add(cars[0]), scene.add(cars[0], (0, 0.3, 0), yaw=90)
    above.mass = 5
    assert scene.resolve().converged and 0 <= below.position[1] < 0.01 < 1 < above.position[1]


def test_a_car_with_no_way_out_of_a_floor_does_not_drift(cars):
    scene = place_of()
    car = scene.add(cars[1], (1, -0.2, 2))
    for _ in range(60):
        scene.step(DT)
    assert [*car.position, car.yaw] == pytest.approx([1, -0.2, 2, 0], abs=1e-3)


@pytest.mark.parametrize("which", range(3))
def test_a_floor_that_slopes_a_little_throws_no_car_out_of_its_room(cars, which):
    floor = stage.sheet((-12, -0.12, -12), (24, 0, 0), (0, 0.24, 24))
    scene = Scene(ground=True)
    scene.add(stage.scenery(np.vstack([floor, pen(12) - (0, 0.2, 0)])), static=True)
    positions, rotations = stage.on_plane(20, 0.5)
    positions[:, 1] = 0.01 * positions[:, 2]
    scene.add_many(cars[which], positions, rotations)
    assert scene.resolve().converged and np.abs(scene.positions).max() < 11.2


@pytest.mark.parametrize("depth", [0.05, 0.5])
def test_a_box_in_a_tiled_wall_is_pushed_straight_out_by_its_whole_depth(depth):
    scene = Scene(ground=True)
    scene.add(stage.scenery(stage.sheet((0, -2, -5), (0, 4, 0), (0, 0, 10), (20, 50))), static=True)
    box = scene.add(Gabarites.from_box((2, 0.1, 0.1)))
    for y, z in np.random.default_rng(0).uniform(-1, 1, (20, 2)):
        box.position = depth - 1, y, z
        contacts = scene.check_collisions()
        assert [*contacts.normal[0], *contacts.depth] == pytest.approx([-1, 0, 0, depth])


def test_scenery_must_be_static():
    place, scene = stage.scenery(FLOOR), Scene()
    with pytest.raises(GabaritesError, match="is scenery, which must be static"):
        scene.add(place)
    with pytest.raises(GabaritesError, match="is scenery, which must be static"):
        scene.add(place, static=True).static = False
    assert len(scene) == 1 and scene.subjects[0].static


@pytest.mark.parametrize("seed", range(6))
def test_no_crowd_leaves_a_pen_of_bare_triangles(cars, seed):
    random, scene = np.random.default_rng(seed), place_of(pen(12, 0.15 if seed == 5 else 3))
    for number in range(14):
        car = scene.add(cars[number % 3], random.uniform(5, 8, 3) * (1, 0, 1), random.uniform(0, 360))
        car.mass, car.reaction = 10 ** random.uniform(0, 5), random.choice(["push", "bounce"])
    assert scene.resolve().converged
    for step in range(90):
        if step % 30 == 0:
            shared = random.normal(size=3) * random.choice([2, 15, 200])
            scene.set_velocities(
                (shared + random.normal(size=(15, 3))) * (1, 0, 1),
                random.normal(size=(15, 3)) * (0, seed % 2, 0),
            )
        scene.step(DT)
        assert np.abs(scene.positions).max() < 12
        assert scene.subjects[0].check_collisions().depth.max(initial=0) < 0.002


@pytest.mark.parametrize("which", range(3))
def test_a_car_slides_along_seams_as_along_one_face(cars, which):
    ends = []
    for tiles in ((1, 1), (173, 5)):
        scene = place_of(stage.sheet((-90, 0, 0), (180, 0, 0), (0, 3, 0), tiles))
        car = scene.add(cars[which], (-60, 0, -1.3), 90)
        car.velocity = 10, 0, 5
        began = sum(len(scene.step(DT).began) for _ in range(120))
        ends.append(car.position)
        assert began == 1 and abs(car.yaw - 90) < 1
    assert ends[0] == pytest.approx(ends[1], abs=0.005) and ends[0][0] == pytest.approx(-40, abs=0.01)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("which", range(3))
def test_a_car_put_in_a_wall_leaves_on_the_side_of_its_centre(cars, which, exact):
    for z, yaw in ((-0.3, 0), (0.25, 40), (-0.5, 90)):
        scene = place_of(block((60, 3, 0.3), (0, 1.5, 0)))
        car = scene.add(cars[which], (1, 0, z), yaw)
        push = explain(*scene.subjects).push
        assert scene.resolve(exact).converged and car.position[2] * z > 0 < push[2] * z
        assert 0 < scene.closest(0, car, exact).clearance < 0.02


@pytest.mark.parametrize("which", range(3))
def test_a_car_put_round_a_pillar_gets_out(cars, which):
    scene = place_of(block((0.5, 3, 0.5), (0, 1.5, 0)), pen(4))
    car = scene.add(cars[which], (0.05, 0, 0.1))
    assert scene.resolve().converged and 1 < abs(car.position[0]) < 1.6


def test_a_corridor_that_is_too_narrow_keeps_its_car(cars):
    scene = place_of(*(stage.sheet((x, 0, -50), (0, 0, 100), (0, 3, 0)) for x in (-0.8, 0.8)))
    car = scene.add(cars[1])
    assert not scene.resolve().converged and abs(car.position[0]) < 0.8


def test_ground_has_no_edges_and_keeps_heights(cars):
    scene = Scene(ground=True)
    scene.add_many(cars[0], [(1e5, 0, 0), (1e5 + 0.2, 0.5, 1)])
    assert scene.table is None and scene.resolve().converged and scene.positions[:, 1].tolist() == [0, 0.5]


@pytest.mark.parametrize("table", [(26, 26), None])
def test_an_exact_resolve_ends_next_to_the_paint(table):
    model = ModelLoader().load_model_standard("builtin:pickup.obj")
    start = stage.on_plane(24, 0.4) if table else stage.in_space(24)
    start[0][1], start[1][1] = start[0][0] + (0.01, 0, 0.02), start[1][0]  # one all but inside another
    scene, tree = stage.scene_of(model, start, table), oracles.fcl_mesh(stage.triangles_of(model))
    assert scene.resolve(exact=True).converged
    bodies = [oracles.fcl_placed(tree, *pose) for pose in zip(scene.positions, scene.rotations)]
    moved = np.flatnonzero((scene.positions != start[0]).any(axis=1))
    for i in moved:
        others = [
            j for j in range(24) if j != i and np.linalg.norm(scene.positions[i] - scene.positions[j]) < 7
        ]
        gap = min((oracles.fcl_gap(bodies[i], bodies[j]) for j in others), default=np.inf)
        subject = scene.subjects[i]
        reach = np.abs(
            oracles.Rotation.from_quat(subject.rotation).apply(stage.triangles_of(model).reshape(-1, 3))
            + subject.position
        )
        assert gap > 0 and min(gap, 13 - reach[:, ::2].max() if table else np.inf) < 0.02
    assert len(moved) > 5 and np.linalg.norm(scene.positions[0] - scene.positions[1]) > 1.5
    before = scene.positions
    assert scene.resolve(exact=True).converged and scene.positions.tolist() == before.tolist()


def test_an_exact_resolve_leaves_a_load_on_its_lorry():
    scene, pickup = Scene(ground=True), ModelLoader().load_model_standard("builtin:pickup.obj")
    scene.add(pickup)
    bed = 3 - scene.cast_rays((0, 3, -1.6), (0, -1, 0), exact=True).distance[0]
    crate = scene.add(stage.model_of(trimesh.creation.box((0.4, 0.3, 0.4))), (0, bed + 0.1, -1.6))
    scene.add_many(pickup, [(20, 0, 0), (20.5, 0, 1)])
    assert scene.resolve(exact=True).converged and crate.position.tolist() == [0, bed + 0.1, -1.6]
