import numpy as np
import pytest

import oracles
import stage
from gabarites import Gabarites, Hull, Scene

DT = 1 / 60
BOX_CAR = Gabarites.from_box((1.8, 1.5, 4.4), center=(0, 0.75, 0))
BIN = Gabarites.from_capsules([((0, 0.3, 0), (0, 1, 0), 0.3)])
LORRY = Gabarites.from_box((2.5, 3, 8), center=(0, 1.5, 0))
WEDGE = Gabarites.from_pieces(
    [Hull([(x, y, z * (1 - y / 2)) for x in (-0.8, 0.8) for y in (0, 1.2) for z in (-2, 2)])]
)
SHAPES = [stage.car(), stage.car(8), BOX_CAR, BIN, LORRY, WEDGE]


def pen(random, table=(200, 200), radius=14):
    """A ring of thin turned walls, as a scene and their outward normals."""
    scene, sides, thickness = Scene(table), random.integers(3, 8), random.choice([0.02, 0.2])
    yaws = random.uniform(0, 360) + np.arange(sides) * 360 / sides
    normals = np.column_stack([np.sin(np.radians(yaws)), 0 * yaws, np.cos(np.radians(yaws))])
    for yaw, normal in zip(yaws, normals):
        wall = Gabarites.from_box(
            (2 * radius * np.tan(np.pi / sides) + 1, 4000 if table is None else 3, thickness)
        )
        scene.add(wall, normal * (radius + thickness / 2) + (0, 1.5, 0), yaw, static=True)
    return scene, normals


def furthest_out(scene, normals):
    """By the corners of every piece, with no help from the kernels."""
    pieces = [piece for subject in scene.subjects[len(normals) :] for piece in subject.gabarites_world.pieces]
    return max(
        (points @ normals.T).max() + radius for points, radius in map(oracles.corners_and_radius, pieces)
    )


def add_crowd(scene, random, count, spread):
    for _ in range(count):
        shape = SHAPES[random.integers(len(SHAPES))]
        subject = scene.add(shape, random.uniform(-spread, spread, 3) * (1, 0, 1), random.uniform(0, 360))
        subject.mass, subject.reaction = 10 ** random.uniform(0, 5), random.choice(["push", "push", "bounce"])


@pytest.mark.parametrize("seed", range(10))
def test_no_crowd_leaves_a_pen(seed):
    random = np.random.default_rng(seed)
    scene, normals = pen(random, None if seed % 5 == 4 else (200, 200))
    add_crowd(scene, random, 24, 6)
    scene.resolve()
    for step in range(120):
        assert furthest_out(scene, normals) < 14.002
        if step % 40 == 0:
            shared = random.normal(size=3) * random.choice([2, 15, 200])
            velocities = (shared + random.normal(size=(len(scene), 3))) * (1, 0, 1)
            scene.set_velocities(velocities, random.normal(size=(len(scene), 3)) * (0, seed % 2, 0))
        scene.step(DT)
    assert furthest_out(scene, normals) > 13.9


@pytest.mark.parametrize(("count", "fits"), [(26, True), (150, False)])
def test_resolve_keeps_a_heap_in_its_pen(count, fits):
    random = np.random.default_rng(count)
    scene, normals = pen(random)
    scene.add_many(
        stage.car(), np.tile(11 * normals[0], (count, 1)), stage.headings(random.uniform(0, 7, count))
    )
    assert scene.resolve().converged == fits
    assert furthest_out(scene, normals) < 14.002


def test_a_light_thing_against_a_wall_holds_a_heavy_one_off():
    scene = Scene((60, 60))
    scene.add(Gabarites.from_box((60, 3, 0.1)), (0, 1.5, 0.05), static=True)
    light, lorry = scene.add(BIN, (0, 0, -0.5)), scene.add(LORRY, (0, 0, -4.3))
    lorry.mass = 1e9
    assert scene.resolve().converged
    assert -0.35 < light.position[2] < -0.3 and -4.8 < lorry.position[2] < -4.6


@pytest.mark.parametrize("shape", [stage.car(), BOX_CAR])
@pytest.mark.parametrize("start", [-3, -2.1])
def test_a_square_hit_far_from_the_middle_gives_no_turn(shape, start):
    scene = Scene((212, 40))
    scene.add(Gabarites.from_box((212, 3, 1)), (0, 1.5, 0.5), static=True)
    car = scene.add(shape, (70, 0, start))
    car.velocity = (0, 0, 10)
    for _ in range(60):
        scene.step(DT)
    assert car.yaw == pytest.approx(0, abs=1e-6) and 0 < scene.closest(0, 1).clearance < 5e-3


@pytest.mark.parametrize("shape", [stage.car(), stage.car(8), BOX_CAR])
def test_flush_tiles_are_one_wall(shape):
    scene = Scene((100, 40))
    scene.add_many(Gabarites.from_box((1, 3, 1)), [(x, 1.5, 0.5) for x in range(-40, 40)], static=True)
    car = scene.add(shape, (-30, 0, -0.91), 90)
    car.velocity = (9.3, 0, 5)
    for _ in range(300):
        scene.step(DT)
    assert (*car.position, car.yaw) == pytest.approx((-30 + 5 * 9.3, 0, -0.9, 90), abs=5e-3)


def test_a_car_against_a_wall_can_turn_away():
    scene = Scene((40, 40))
    scene.add(Gabarites.from_box((40, 3, 1)), (0, 1.5, 0.5), static=True)
    car = scene.add(BOX_CAR, (0, 0, -2.21))
    car.velocity, car.angular_velocity = (0, 0, 2), (0, 1, 0)
    for _ in range(60):
        scene.step(DT)
    assert car.yaw == pytest.approx(np.degrees(1), abs=2)


@pytest.mark.parametrize("made_of", ["an outline", "capsules", "two boxes"])
def test_a_car_put_deep_in_a_corner_leaves_it_inwards(made_of):
    walls = {
        "an outline": [
            Gabarites.from_polygon([(6, -6), (6.1, -6), (6.1, 6.1), (-6, 6.1), (-6, 6), (6, 6)], 1)
        ],
        "capsules": [
            Gabarites.from_capsules([(end, (6.1, 0.7, 6.1), 0.1) for end in [(6.1, 0.7, -6), (-6, 0.7, 6.1)]])
        ],
        "two boxes": [
            Gabarites.from_box((12, 1, 0.1), center=(0, 0.5, 6.05)),
            Gabarites.from_box((0.1, 1, 12), center=(6.05, 0.5, 0)),
        ],
    }[made_of]
    random = np.random.default_rng(0)
    for shape in SHAPES[:3] * 10:
        scene = Scene(ground=True)
        for wall in walls:
            scene.add(wall, static=True)
        car = scene.add(shape, random.uniform(4, 5.9, 3) * (1, 0, 1), random.uniform(0, 360))
        assert scene.resolve().converged and 2 < car.position[::2].min() < car.position.max() < 5.3


def test_walls_turn_a_car_that_fits_between_them_only_when_straight():
    scene = Scene(ground=True)
    scene.add_many(Gabarites.from_box((1, 3, 60)), [(-1.5, 1.5, 0), (1.5, 1.5, 0)], static=True)
    car = scene.add(BOX_CAR, yaw=10)
    assert scene.resolve().converged
    assert 0 < car.yaw < np.degrees(0.2 / 4.3) and np.abs(car.position).max() < 0.1


def test_after_a_long_stall_a_ball_hops_out_though_no_wall_is_beside_it():
    """A wall holds a crate that spans the table, and the crate leaves the ball too little room."""
    scene = Scene((30, 10))
    scene.add(Gabarites.from_box((0.2, 3, 6)), (-11.4, 0, 0), static=True)
    crate = scene.add(Gabarites.from_box((3, 1, 9.99)), (-13, 0, 0))
    ball = scene.add(oracles.ball(0.5), (-14.6, 0, 0))
    assert scene.resolve().converged and crate.position[0] < ball.position[0]


def test_the_way_out_of_one_wall_crosses_no_other():
    scene = Scene(ground=True)
    scene.add(Gabarites.from_polygon([(0, -9), (1, -9), (1, 10), (-9, 10), (-9, 9), (0, 9)], 2), static=True)
    scene.add(Gabarites.from_box((0.01, 2, 30), center=(-0.5, 1, 0)), static=True)
    ball = scene.add(Gabarites.from_capsules([((0, 1, 0), (0, 1, 0), 0.3)]), (0.2, 0, 0))
    assert scene.resolve().converged and ball.position[0] == pytest.approx(1.3, abs=0.01)
