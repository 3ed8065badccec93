from dataclasses import asdict

import fcl
import mujoco
import numpy as np
import pytest

import oracles
import stage
from gabarites import Gabarites, Scene
from gabarites.collision import threads
from gabarites.collision.broad_phase import overlapping_pairs
from geometry.test_distances import awkward_segments
from oracles import capsule_rows


def assert_exact(scene, margin=0.0):
    contacts, expected = scene.check_collisions(margin), oracles.brute_force(scene, margin)
    assert expected
    assert list(map(tuple, contacts.pairs.tolist())) == list(expected)
    np.testing.assert_allclose(contacts.depth, list(expected.values()), rtol=0, atol=1e-8)
    np.testing.assert_allclose(np.linalg.norm(contacts.normal, axis=1), 1, rtol=1e-12)
    capsules, owners = oracles.world_capsules(scene)
    if len(owners) == len(scene):
        first, second = capsules[contacts.pairs.T]
        second[:, :6] += np.tile(contacts.normal * contacts.depth[:, None], 2)
        assert np.abs(oracles.capsule_clearances(first, second)).max() < 1e-6


@pytest.mark.parametrize("away", [0, 1e5])
@pytest.mark.parametrize("capsules", [1, 8])
@pytest.mark.parametrize("layout", [stage.on_plane, stage.in_space])
def test_contacts_equal_brute_force(layout, capsules, away):
    positions, rotations = layout(400 if capsules == 1 else 60)
    assert_exact(stage.scene_of(stage.car(capsules), (positions + away, rotations)))


@pytest.mark.parametrize("margin", [0, 0.7, 30])
def test_mixed_sizes_and_near_misses(margin):
    random = np.random.default_rng(2)
    assert_exact(
        oracles.tossed(random, [stage.car(scale=10**k) for k in random.uniform(-2, 0.7, 120)], 12), margin
    )


@pytest.mark.parametrize("name", list(stage.hard_scenes(2)))
def test_hard_scenes(name):
    scene = stage.hard_scenes(120)[name]
    if name == "one huge obstacle":
        box, (capsules, _) = scene.subjects[-1].gabarites_world.box, oracles.world_capsules(scene)
        gaps = oracles.least_along(capsules[:, :3], capsules[:, 3:6], lambda at: oracles.to_box(at, box))
        pairs, hit = scene.check_collisions().pairs, np.flatnonzero(gaps <= stage.RADIUS)
        assert len(hit) and pairs[pairs[:, 1] == 119, 0].tolist() == hit.tolist()
        scene.remove(119)
    assert_exact(scene)


def test_a_thousand_on_one_spot_lose_no_contact_on_any_number_of_threads(monkeypatch):
    scene, results = stage.hard_scenes(1000)["all on one spot"], []
    for count in (1, 3):
        monkeypatch.setattr(threads, "most_threads", count)
        results.append(scene.check_collisions())
    assert np.array_equal(results[0].pairs, np.transpose(np.triu_indices(1000, 1)))
    np.testing.assert_allclose(results[0].depth, 2 * stage.RADIUS)
    for name, column in asdict(results[0]).items():
        assert np.array_equal(column, getattr(results[1], name))


@pytest.mark.parametrize("away", [0, 1e5])
@pytest.mark.parametrize(
    "kind", ["parallel", "collinear", "crossing", "coincident", "near-collinear", "a point", "two points"]
)
def test_normals_separate_awkward_axes(kind, away):
    random, scene = np.random.default_rng(3), Scene()
    for index in range(100):
        for a, b in np.reshape(awkward_segments(kind, random), (2, 2, 3)):
            scene.add(Gabarites.from_capsules([(a, b, 2)]), (away + 50 * index, 0, away))
    assert_exact(scene)


@pytest.mark.parametrize("capsules", [1, 8])
def test_a_crowd_is_the_same_on_any_number_of_threads(monkeypatch, capsules):
    scene, results = stage.scene_of(stage.car(capsules), stage.in_space(301)), []
    monkeypatch.setattr(threads, "_WORTH_A_THREAD", 10)
    for count in (1, 2, 7):
        monkeypatch.setattr(threads, "most_threads", count)
        results.append(asdict(scene.check_collisions()))
    assert_exact(scene)
    for result in results[1:]:
        np.testing.assert_equal(result, results[0])


@pytest.mark.parametrize("pairs", range(1, 8))
def test_every_pattern_of_hits_in_a_partly_filled_lane(pairs):
    """The boxes of each pair of balls overlap; the bits of the pattern say which balls do."""
    scene = stage.scene_of(oracles.ball(0.5), (np.zeros((2 * pairs, 3)), None))
    for pattern in range(2**pairs):
        hits, positions = pattern >> np.arange(pairs) & 1, np.zeros((pairs, 2, 3))
        offsets = np.where(hits, 0.1 + 0.05 * np.arange(pairs), 0.9)
        positions[:, :, 0] = 10 * np.arange(pairs)[:, None]
        positions[:, 1] += offsets[:, None]
        scene.set_poses(positions.reshape(-1, 3), scene.rotations)
        contacts = scene.check_collisions()
        assert contacts.pairs.tolist() == [[2 * k, 2 * k + 1] for k in np.flatnonzero(hits)]
        np.testing.assert_allclose(contacts.depth, 1 - np.sqrt(3) * offsets[hits == 1])
        np.testing.assert_allclose(contacts.point, positions.mean(axis=1)[hits == 1])


def test_sets_of_any_size_equal_brute_force():
    random = np.random.default_rng(5)
    shapes = [
        Gabarites.from_capsules(
            [(*random.uniform(-1, 1, (2, 3)), random.uniform(0.05, 0.3)) for _ in range(n)]
        )
        for n in range(1, 17)
    ]
    assert_exact(oracles.tossed(random, shapes, 2), 1.0)


def test_touching_counts():
    scene = stage.scene_of(oracles.ball(0.5), ([(0, 0, 0), (1, 0, 0), (2 + 1e-12, 0, 0)], None))
    contacts = scene.check_collisions()
    assert (contacts.pairs.tolist(), contacts.depth.tolist()) == ([[0, 1]], [0])
    assert (contacts.normal.tolist(), contacts.point.tolist()) == ([[1, 0, 0]], [[0.5, 0, 0]])


@pytest.mark.parametrize("seed", range(30))
def test_the_broad_phase_finds_each_overlap_once(seed):
    random = np.random.default_rng(seed)
    count = random.choice([2, 9, 60, 130, 500])
    low = random.uniform(-1, 1, (count, 3)) * random.choice([0, 3, 30], 3) + random.choice([0, -1e6, 1e12])
    high = low + random.uniform(0, 2, (count, 3)) * 10 ** random.uniform(-(seed % 4), seed % 3, (count, 1))
    low, high = (low, high) if seed % 5 else (low.round(), high.round())
    meets = ((low[:, None] <= high) & (high[:, None] >= low)).all(axis=2)
    found = overlapping_pairs(np.hstack([low, high]), np.ones((len(low), 4), np.int64))
    rounded = (
        (np.float32(low)[:, None] <= np.float32(high)) & (np.float32(high)[:, None] >= np.float32(low))
    ).all(axis=2)
    listed = set(map(tuple, found.tolist()))
    assert len(listed) == len(found) and rounded[tuple(found.T)].all()
    assert listed >= set(map(tuple, np.argwhere(np.triu(meets, 1)).tolist()))


def core_of(shape):
    if len(capsule_rows(shape)):
        return capsule_rows(shape)[0, :6].reshape(2, 3), capsule_rows(shape)[0, 6]
    return oracles.corners(shape.box), 0


def fcl_object(subject):
    shape = subject.gabarites_on_load
    if len(capsule_rows(shape)):
        a, b, radius = shape.capsules[0]
        solid = fcl.Capsule(radius, b[2] - a[2]) if b[2] else fcl.Sphere(radius)
    else:
        solid = fcl.Box(*shape.box.size)
    return fcl.CollisionObject(
        solid, fcl.Transform(np.roll(subject.rotation, 1), subject.gabarites_world.box.center)
    )


def rod(random):
    half = random.uniform(0.1, 2)
    return Gabarites.from_capsules([((0, 0, -half), (0, 0, half), random.uniform(0.1, 0.8))])


@pytest.mark.parametrize("square_on", [False, True])
@pytest.mark.parametrize(
    "make", [lambda _: oracles.ball(0.6), rod, oracles.random_box], ids=["ball", "rod", "box"]
)
def test_against_an_oriented_box(make, square_on):
    random, hits = np.random.default_rng(4), 0
    for trial in range(120):
        scene = oracles.tossed(random, [oracles.random_box(random), make(random)][:: trial % 2 * 2 - 1], 1.6)
        first, second = scene.subjects
        if square_on:
            second.rotation = first.rotation
        closest = scene.closest(first, second)
        (a, a_radius), (b, b_radius) = core_of(first.gabarites_world), core_of(second.gabarites_world)
        depth = oracles.penetration(a, b)
        if depth > 0:
            assert closest.axis_distance == pytest.approx(-depth, abs=1e-9)
        else:  # two points of the cores, as far apart as a gap between the cores, are the closest
            assert oracles.to_shape(closest.points[0], first.gabarites_world) == pytest.approx(0, abs=1e-9)
            assert oracles.to_shape(closest.points[1], second.gabarites_world) == pytest.approx(0, abs=1e-9)
        gap = (b @ closest.normal).min() - (a @ closest.normal).max() - a_radius - b_radius
        assert closest.clearance == pytest.approx(gap, abs=1e-7)
        contacts = scene.check_collisions()
        assert len(contacts) == fcl.collide(fcl_object(first), fcl_object(second))
        for point, depth in zip(contacts.point, contacts.depth):
            hits += 1
            assert depth == pytest.approx(-closest.clearance)
            assert max(oracles.to_shape(point, each.gabarites_world) for each in scene.subjects) <= depth
    assert 15 < hits < 105


def test_capsules_agree_with_mujoco():
    positions, rotations = stage.in_space(200, seed=5)
    geom = '<geom type="capsule" size=".9 1.35"/>'
    bodies = "".join(
        f'<body pos="{x} {y} {z}" quat="{w} {i} {j} {k}"><freejoint/>{geom}</body>'
        for (x, y, z), (i, j, k, w) in zip(positions, rotations)
    )
    model = mujoco.MjModel.from_xml_string(f"<mujoco><worldbody>{bodies}</worldbody></mujoco>")
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    shape = Gabarites.from_capsules([((0, 0, -1.35), (0, 0, 1.35), 0.9)])
    ours, theirs = stage.scene_of(shape, (positions, rotations)).check_collisions(), data.contact
    order = np.lexsort(theirs.geom.T[::-1])
    assert len(ours) > 50 and ours.pairs.tolist() == theirs.geom[order].tolist()
    assert ours.depth == pytest.approx(-theirs.dist[order], abs=1e-9)
    assert ours.normal == pytest.approx(theirs.frame[order, :3], abs=1e-7)
    assert ours.point == pytest.approx(theirs.pos[order], abs=1e-7)


def test_closest_of_capsule_sets():
    random = np.random.default_rng(6)
    scene = oracles.tossed(random, [oracles.random_capsules(random, 1 + k % 5 * 4) for k in range(12)], 4)
    for (i, j), depth in oracles.brute_force(scene, margin=99).items():
        closest = scene.closest(i, j)
        assert closest.clearance == pytest.approx(-depth, abs=1e-9)
        assert scene.closest(j, i).normal == pytest.approx(-closest.normal)
        assert closest.points[1] - closest.points[0] == pytest.approx(closest.normal * closest.clearance)
        if depth < 0:
            for point, row in zip(closest.points, (i, j)):
                assert oracles.to_shape(point, scene.subjects[row].gabarites_world) == pytest.approx(
                    0, abs=1e-9
                )


def test_rays_hit_what_a_march_hits():
    random, hits = np.random.default_rng(7), 0
    shapes = [
        oracles.ball(1),
        stage.car(),
        stage.car(8),
        oracles.random_box(random),
        oracles.random_box(random),
    ]
    scene = oracles.tossed(random, shapes * 2, 4)
    worlds, steps = [subject.gabarites_world for subject in scene.subjects], np.linspace(0, 20, 1001)
    for origin, target in random.uniform(-1, 1, (100, 2, 3)) * [[7], [3]]:
        direction = (target - origin) / np.linalg.norm(target - origin)
        inside = np.any(
            [oracles.to_shape(origin + np.outer(steps, direction), each) <= 0 for each in worlds], axis=0
        )
        hit = scene.cast_ray(origin, target - origin)
        assert not inside[steps < (hit.distance if hit else np.inf)].any()
        if hit and hit.distance:
            hits += 1
            for height in (0, 1e-5):
                above = oracles.to_shape(hit.point + height * hit.normal, hit.subject.gabarites_world)
                assert above == pytest.approx(height, abs=1e-9)
            assert scene.cast_ray(origin, direction, hit.distance * 0.999) is None
        elif hit:
            assert inside[0]
    assert hits > 40


def test_rays_along_an_axis_from_afar_and_past_a_skipped_subject():
    scene = stage.scene_of(stage.car(), ([(0, 0, 0), (0, 0, 10)], None))
    assert scene.cast_ray((0, 0.9, -1e6), (0, 0, 1)).distance == pytest.approx(1e6 - 2.25, abs=1e-8)
    assert scene.cast_ray((0, 0.9, 0), (0, 0, 1), skip=0).distance == pytest.approx(7.75)
    assert scene.cast_ray((0, 0.9, 13), (0, 0, 1)) is None


def test_pairs_that_layers_keep_apart_take_no_room():
    scene = stage.scene_of(stage.car(), (np.zeros((7000, 3)),))
    for subject in scene.subjects[1:]:
        subject.layer, subject.mask = 2, 1
    assert scene.check_collisions().pairs.tolist() == [[0, j] for j in range(1, 7000)]  # of 24 million
