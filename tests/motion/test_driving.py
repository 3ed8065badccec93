"""Standing on floors and driving over them, held to hand calculations."""

import itertools

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import stage
from gabarites import Box, Capsule, Gabarites, GabaritesError, Scene
from gabarites.scene.edits import collider_clearance, drag_towards, room_around

DT = 1 / 60
RADIUS, WHEELBASE, TRACK, BELLY, HEIGHT = 0.3, 2.8, 1.6, 0.15, 1.4
HUBS = [(x, RADIUS, z) for x in (-TRACK / 2, TRACK / 2) for z in (-WHEELBASE / 2, WHEELBASE / 2)]


def car_mesh():
    body = trimesh.creation.box(bounds=[(-0.65, BELLY, -2), (0.65, 0.9, 2)])
    cabin = trimesh.creation.box(bounds=[(-0.9, 0.65, -1.9), (0.9, HEIGHT, 1)])
    wheels = [
        trimesh.creation.cylinder(RADIUS, segment=[(x - 0.1, y, z), (x + 0.1, y, z)], sections=24)
        for x, y, z in HUBS
    ]
    return trimesh.util.concatenate([body, cabin, *wheels])


@pytest.fixture(scope="module")
def cars():
    brick = trimesh.creation.box((1.8, 1.4, 4.4))
    return [
        stage.model_of(car_mesh()),
        stage.model_of(car_mesh(), shapes="box"),
        stage.model_of(brick, shapes="box"),
    ]


def scene_in(*triangles):
    scene = Scene(ground=True)
    scene.add(stage.scenery(np.vstack(triangles)), static=True)
    return scene


def strip(*profile, half_width=5, tiles=(1, 1)):
    """Return the triangles that join (z, y) points, across X."""
    return np.vstack(
        [
            stage.sheet((-half_width, y, z), (2 * half_width, 0, 0), (0, v - y, w - z), tiles)
            for (z, y), (w, v) in itertools.pairwise(profile)
        ]
    )


def drive_for(scene, seconds, dt=DT):
    return sum(len(scene.step(dt).began) for _ in range(round(seconds / dt)))


def test_every_hub_is_a_radius_from_a_sloping_plane(cars):
    random = np.random.default_rng(0)
    for slope_x, slope_z in random.uniform(-0.3, 0.3, (5, 2)):
        corner = (-30, 7 - 30 * (slope_x + slope_z), -30)
        scene = scene_in(stage.sheet(corner, (60, 60 * slope_x, 0), (0, 60 * slope_z, 60), (9, 9)))
        normal = np.array([-slope_x, 1, -slope_z]) / np.linalg.norm([slope_x, 1, slope_z])
        positions, yaws = random.uniform(-20, 20, (20, 3)), random.uniform(-180, 180, 20)
        stood = scene.stand(cars[0], positions, yaws)
        turns = Rotation.from_quat(stood.rotations)
        for hub in HUBS:
            assert (stood.positions + turns.apply(hub) - (0, 7, 0)) @ normal == pytest.approx(
                RADIUS, abs=1e-3
            )
        assert stood.positions[:, ::2].tolist() == positions[:, ::2].tolist()
        assert turns.as_euler("YXZ", degrees=True)[:, 0] == pytest.approx(yaws)
        assert stood.ground_clearance == pytest.approx(BELLY, abs=1e-3)
        assert np.isinf(scene.clearance(cars[0], stood.positions, stood.rotations).distance).all()


def test_the_height_chooses_the_storey_and_no_floor_gives_nan(cars):
    slabs = [trimesh.creation.box((20, 0.3, 20)).triangles + np.array([0, y - 0.15, 0]) for y in (0, 3)]
    positions = [(0, -9, 0), (0, 1.5, 0), (0, 1.9, 0), (0, 50, 0), (0, 0, 9.5), (40, 0, 0)]
    stood = scene_in(*slabs).stand(cars[0], positions, np.zeros(6))
    assert stood.positions[:4, 1] == pytest.approx([0, 0, 3, 3], abs=1e-3)
    assert np.isnan(np.column_stack([stood.positions, stood.rotations, stood.ground_clearance])[4:]).all()


def test_without_a_floor_of_scenery_it_is_the_plane_at_zero(cars):
    for scene in Scene(), scene_in(stage.sheet((9, 0, 0), (0, 0, 5), (0, 1, 0))):
        stood = scene.stand(cars[0], [(1, 5, 2), (3, -4, 0)], [0, 90])
        assert stood.positions == pytest.approx(np.array([(1, 0, 2), (3, 0, 0)]), abs=1e-3)
        assert stood.ground_clearance == pytest.approx([BELLY, BELLY], abs=1e-3)


@pytest.mark.parametrize("slope", [0.1, 0.3])
def test_the_belly_comes_as_near_to_a_crest_as_its_breakover_says(cars, slope):
    z = np.linspace(9, 11, 101)
    scene = scene_in(strip((-10, 0), (0, 0), (10, 10 * slope), (20, 10 * slope)))
    least = scene.stand(cars[0], np.column_stack([0 * z, 10 * slope + 0 * z, z])).ground_clearance.min()
    half = np.arctan(slope) / 2
    true = BELLY - RADIUS + (RADIUS - WHEELBASE / 2 * np.sin(half)) / np.cos(half)
    assert least == pytest.approx(max(true, 0), abs=3e-3)


@pytest.mark.parametrize(("speed", "dt"), [(5, DT), (-3, DT), (5, 2.0)])
def test_the_rear_axle_follows_its_circle(cars, speed, dt):
    scene = Scene(ground=True)
    car = scene.add(cars[0])
    car.drive(speed, steering=20)
    drive_for(scene, 2, dt)
    radius = WHEELBASE / np.tan(np.radians(20))
    angle = 2 * speed / radius
    rear = car.position + Rotation.from_quat(car.rotation).apply((0, 0, -WHEELBASE / 2))
    true = radius * (1 - np.cos(angle)), 0, radius * np.sin(angle) - WHEELBASE / 2
    assert rear == pytest.approx(true, abs=5e-3) and car.yaw == pytest.approx(np.degrees(angle), abs=0.05)


def test_setting_a_velocity_ends_the_drive(cars):
    scene = Scene(ground=True)
    car, other = scene.add_many(cars[0], [(0, 0, 0), (50, 0, 0)])
    car.drive(5, 30)
    other.drive(5)
    scene.step(DT)
    car.velocity = 0, 0, 0
    before = scene.positions, scene.rotations
    scene.step(1)
    assert scene.positions - before[0] == pytest.approx(np.array([(0, 0, 0), (0, 0, 5)]), abs=1e-3)
    assert scene.rotations == pytest.approx(before[1], abs=1e-6)


@pytest.mark.parametrize("which", range(3))
@pytest.mark.parametrize("dt", [DT, 1.0])
def test_a_driven_car_climbs_a_ramp_and_only_the_wall_is_an_event(cars, which, dt):
    scene = scene_in(strip((-30, 0), (0, 0), (10, 2), (20, 2), (20, 5), tiles=(3, 4)))
    car = scene.add(cars[which], (0, 0, -10))
    car.drive(8)
    assert drive_for(scene, 3, dt) == 0 and drive_for(scene, 2, dt) == 1
    assert car.position[1] == pytest.approx(2, abs=1e-3) and 0 <= scene.closest(0, car).clearance < 5e-3


@pytest.mark.parametrize("speed", [1, 40])
@pytest.mark.parametrize("beyond", [None, -1.0])
def test_a_driven_car_stops_at_a_drop_and_can_back_away(cars, speed, beyond):
    lower = [] if beyond is None else [strip((5, beyond), (30, beyond))]
    scene = scene_in(strip((-30, 0), (5, 0)), *lower)
    car = scene.add(cars[0])
    car.drive(speed)
    assert drive_for(scene, 5) == 0
    assert car.position == pytest.approx((0, 0, 5 - WHEELBASE / 2), abs=0.1)
    car.drive(-2)
    drive_for(scene, 1)
    assert car.position[2] < 1.8


def test_a_ceiling_stops_a_car_that_climbs_towards_it(cars):
    scene = scene_in(strip((-30, 0), (0, 0), (30, 3)), strip((-30, 2.4), (30, 2.4)))
    car = scene.add(cars[1], (0, 0, -5))
    car.drive(5)
    assert drive_for(scene, 6) >= 1
    assert 7.5 < car.position[2] < 8.5 and scene.check_collisions().depth.max(initial=0) < 0.011


def test_the_side_of_a_ramp_is_an_obstacle_though_it_has_no_face(cars):
    scene = scene_in(strip((-30, 0), (30, 0), half_width=30), strip((0, 0), (10, 1), half_width=2))
    car = scene.add(cars[1], (-8, 0, 5), yaw=90)
    car.drive(5)
    assert drive_for(scene, 3) == 1 and car.position == pytest.approx((-4, 0, 5), abs=0.01)


def test_a_car_that_is_not_driven_keeps_its_height_and_a_slope_stops_it_with_no_event(cars):
    scene = scene_in(strip((-30, 0), (0, 0), (30, 3)))
    car = scene.add(cars[0], (0, 0, -5))
    car.velocity = 0, 0, 10
    assert drive_for(scene, 2) == 0 and not len(scene.check_collisions())
    assert car.position == pytest.approx((0, 0, 0.4 - WHEELBASE / 2), abs=0.02)


@pytest.mark.parametrize("car", range(3))
def test_a_face_that_is_buried_in_the_joint_of_two_slabs_stops_no_car(cars, car):
    scene = scene_in(strip((-30, 0), (0, 0), (2.5, 0.28), (30, 0.28)), strip((2.5, -1), (2.5, 0.28)))
    subject = scene.add(cars[car], (0, 0, -5))
    subject.drive(speed=4, steering=0)
    assert drive_for(scene, 3) == 0 and subject.position[1:] == pytest.approx((0.28, 7), abs=0.05)


def rough_room(random):
    """Return the triangles of a closed, L-shaped room with a bumpy floor, and its floor's height."""
    slope = random.uniform(-0.08, 0.08, 2)
    ramp = random.uniform(0.05, 0.2)

    def height(x, z):
        return slope[0] * x + slope[1] * z + ramp * np.clip(z, -4, 4)

    floor = stage.sheet((-16, 0, -16), (32, 0, 0), (0, 0, 32), (8, 8))
    floor[..., 1] = height(floor[..., 0], floor[..., 2])
    outline = [(-16, -16), (16, -16), (16, 4), (4, 4), (4, 16), (-16, 16), (-16, -16)]
    walls = [
        stage.sheet((x, -6, z), (u - x, 0, v - z), (0, 14, 0), tuple(random.integers(1, 9, 2)))
        for (x, z), (u, v) in itertools.pairwise(outline)
    ]
    return [floor, *walls], height


@pytest.mark.parametrize("seed", range(6))
def test_no_car_of_a_driven_and_shoved_crowd_leaves_a_rough_room(cars, seed):
    random = np.random.default_rng(seed)
    triangles, height = rough_room(random)
    scene = scene_in(*triangles)
    for number in range(15):
        model = cars[number % 3]
        stood = scene.stand(model, random.uniform(-12, 1, (1, 3)), random.uniform(0, 360, 1))
        tilt = Rotation.from_rotvec(random.normal(size=3) * 0.01 * (number % 2))
        car = scene.add(
            model, stood.positions[0], rotation=(tilt * Rotation.from_quat(stood.rotations[0])).as_quat()
        )
        car.mass = 10 ** random.uniform(0, 4)
    scene.resolve()
    for step in range(240):
        for car in scene.subjects[1:] if step % 60 == 0 else ():
            if random.random() < 0.6:
                car.drive(random.uniform(-10, 40), random.uniform(-40, 40))
            else:
                car.velocity = random.normal(size=3) * (1, 0, 1) * random.choice([3, 30, 200])
        scene.step(DT)
        x, y, z = scene.positions[1:].T
        to_the_missing_corner = np.hypot(np.maximum(4 - x, 0), np.maximum(4 - z, 0))
        assert max(np.abs(x).max(), np.abs(z).max()) < 15.2 and (to_the_missing_corner > 0.8).all()
        assert (y > height(x, z) - 0.3).all()  # a belly may be in a crest, between wheels that are not


def test_a_dragged_car_follows_the_floor_and_jumps_no_wall(cars):
    scene = scene_in(strip((-30, 0), (0, 0), (10, 2), (40, 2)), strip((20, 2), (20, 4)))
    car = scene.add(cars[1], (0, 0, -10))
    drag_towards(car, (1, 0, 35))
    assert car.position == pytest.approx((1, 2, 18), abs=0.01)


def test_the_room_over_beside_and_under_a_car(cars):
    scene = scene_in(strip((-30, 0), (30, 0)), strip((-30, 2), (30, 2)), strip((7, 0), (7, 2)))
    scene.add(Gabarites.from_box((1, 2, 9)), (2, 1, 0), static=True)
    roof, sides, floor = room_around(scene, scene.add(cars[0]).index)
    assert [roof.gap, sides.gap, floor.gap] == pytest.approx([2 - HEIGHT, 1.5 - 0.9, BELLY], abs=1e-3)
    assert [roof.point[1], sides.point[0], floor.point[1]] == pytest.approx([2, 1.5, 0], abs=1e-6)


@pytest.mark.parametrize("has_scenery", [True, False])
def test_the_colliders_clearance_leaves_its_axles_out(cars, has_scenery):
    axles = [Capsule(np.array([-0.6, y, z]), np.array([0.6, y, z]), RADIUS) for _, y, z in HUBS[:2]]
    box = Box(np.array([0, 0.6, 0]), np.eye(3), np.array([1.3, 0.8, 4]))
    sump = Capsule(np.array([0, 0.4, -1]), np.array([0, 0.4, 1]), 0.35)
    scene = scene_in(strip((-30, 0), (30, 0))) if has_scenery else Scene(ground=True)
    for body, gap in (([box], 0.2), ([box, sump], 0.05)):
        car = scene.add(cars[0].with_pieces([*body, *axles]))
        assert collider_clearance(car) == pytest.approx(gap, abs=1e-3)
        assert room_around(scene, car.index).floor.gap == pytest.approx(BELLY, abs=1e-3)
    assert collider_clearance(scene.add(cars[0])) == 0  # one enclosing capsule reaches under the floor


@pytest.mark.parametrize("how", ["set_poses", "position"])
def test_a_hit_after_a_reset_begins_again(how):
    scene, box = Scene(ground=True), Gabarites.from_box((1.8, 1.5, 4.6))
    car = scene.add(box)
    scene.add(box, (0, 0, 5), static=True)
    start = scene.positions, scene.rotations
    car.velocity = 0, 0, 10
    for _ in range(3):
        if how == "set_poses":
            scene.set_poses(*start)
        else:
            car.position = 0, 0, 0
        events = scene.step(0.1)
        assert events.began.tolist() == [[0, 1]] and not len(events.ended)
    scene.set_poses(*start)
    assert scene.step(0.001).ended.tolist() == [[0, 1]]


def test_what_cannot_drive_or_stand_is_named(cars):
    scene = scene_in(strip((0, 0), (9, 0)))
    box = Gabarites.from_box((1, 1, 1))
    car = scene.add(cars[0])
    for call, cause in [
        (lambda: scene.add(box).drive(1), "only a Model can be driven, not bare gabarites"),
        (lambda: scene.subjects[0].drive(1), "scenery cannot be driven"),
        (lambda: scene.add(cars[0], static=True).drive(1), "is static"),
        (lambda: car.drive(1, 90), "steering must be within 85 degrees"),
        (lambda: car.drive(np.nan), "speed"),
        (lambda: scene.stand(box, [(0, 0, 0)], [0]), "only a Model can stand"),
        (lambda: scene.stand(cars[0], [(0, 0, 0)], [0, 1]), "yaws"),
        (lambda: (car.drive(1e6), scene.step(1)), "10,000 m at most"),
    ]:
        with pytest.raises(GabaritesError, match=cause):
            call()
