import gc
import tracemalloc
import weakref

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import oracles
import stage
from gabarites import Gabarites, Scene
from gabarites.motion.ccd.impacts import advance
from gabarites.motion.ccd.responses import Intent
from gabarites.motion.ccd.swept_pairs import plan_step
from gabarites.scene.scene import state_of

DT = 1 / 60


def moving(scene, shape, position, velocity, reaction="push"):
    subject = scene.add(shape, position)
    subject.velocity, subject.reaction = velocity, reaction
    return subject


@pytest.mark.parametrize("reaction", ["push", "bounce", "sensor"])
def test_a_shell_hits_exactly_when_its_path_meets_the_capsule(reaction):
    random, shell_shape, car_shape = np.random.default_rng(0), oracles.ball(0.05), stage.car()
    headings = Rotation.random(300, random_state=0).apply((0, 0, 1))
    starts = random.uniform(-1.5, 1.5, (300, 3)) + (0, 0.9, 0) - headings * random.uniform(6, 18, (300, 1))
    a, b, _ = car_shape.capsules[0]
    meets = oracles.segment_distances(starts, starts + headings * 900 * DT, a, b) <= 0.95
    assert 60 < meets.sum() < 240
    for start, heading, expected in zip(starts, headings, meets):
        scene = Scene()
        scene.add(car_shape)
        moving(scene, shell_shape, start, heading * 900, reaction)
        events = scene.step(DT)
        assert len(events.began) == expected
        if expected:
            assert oracles.to_segment(start + heading * 900 * events.time[0], a, b) == pytest.approx(0.95)
            assert oracles.to_segment(events.point[0], a, b) == pytest.approx(0.9)
            assert events.hit_speed[0] == pytest.approx(-900 * heading @ events.normal[0], abs=1e-6)


def sub_stepped_clearances(scene, times):
    sets = []
    for subject in scene.subjects:
        turns = Rotation.from_rotvec(np.outer(times, subject.angular_velocity)) * Rotation.from_quat(
            subject.rotation
        )
        origins = subject.position + np.outer(times, subject.velocity)
        sets.append(
            [
                np.column_stack(
                    [turns.apply(a.copy()) + origins, turns.apply(b.copy()) + origins, 0 * times + r]
                )
                for a, b, r in subject.gabarites_on_load.capsules
            ]
        )
    return np.min(
        [oracles.capsule_clearances(first, second) for first in sets[0] for second in sets[1]], axis=0
    )


@pytest.mark.parametrize("spin", [0, 3, 100])
def test_the_time_of_impact_equals_fine_sub_steps(spin):
    random, times, hits = np.random.default_rng(spin), np.linspace(0, DT, 400), 0
    for trial in range(40):
        scene = oracles.tossed(random, [oracles.random_capsules(random, n) for n in (1, 1 + trial % 2)], 1)
        heading = Rotation.random(random_state=trial).apply((0, 0, 1))
        scene.subjects[1].position -= 6 * heading
        scene.set_velocities([-100 * heading, 400 * heading], random.normal(size=(2, 3)) * spin)
        gaps, events = sub_stepped_clearances(scene, times), scene.step(DT)
        if abs(gaps.min()) > 2e-3:
            assert len(events.began) == (gaps.min() < 0)
        if gaps.min() < -2e-3:
            hits += 1
            first = np.argmax(gaps <= 0)
            assert times[first - 1] - 1e-6 <= events.time[0] <= times[first] + 1e-6
    assert hits > 8


def test_a_free_subject_moves_and_turns_by_its_velocities():
    scene = Scene()
    car, parked = (moving(scene, stage.car(), (x, 0, 0), (1, 2, 3)) for x in (0, 50))
    car.angular_velocity, parked.static = (0, np.pi / 2, 0), True
    for _ in range(60):
        scene.step(DT)
    assert car.position == pytest.approx([1, 2, 3]) and car.yaw == pytest.approx(90)
    assert parked.position.tolist() == [50, 0, 0]


@pytest.mark.parametrize("speed", [3, 300])
@pytest.mark.parametrize("restitution", [0, 0.6, 1])
@pytest.mark.parametrize("table", [None, (1e5, 1e5)])
def test_bounces_keep_momentum_and_add_no_energy(table, restitution, speed):
    random = np.random.default_rng(1)
    scene = stage.scene_of(stage.car(), stage.on_plane(40) if table else stage.in_space(40), table)
    masses, bounces = random.uniform(0.5, 20, 40), 0
    for subject, mass in zip(scene.subjects, masses):
        subject.mass, subject.reaction, subject.restitution = mass, "bounce", restitution
    scene.resolve()
    scene.set_velocities((random.normal(size=(40, 3)) * (1, not table, 1) - scene.positions / 5) * speed)
    momentum, first_energy = masses @ scene.velocities, masses @ (scene.velocities**2).sum(axis=1)
    energy = first_energy
    for _ in range(120):
        bounces += len(scene.step(DT).began)
        before, energy = energy, masses @ (scene.velocities**2).sum(axis=1)
        assert energy <= before * (1 + 1e-12)
    assert bounces > 20 and masses @ scene.velocities == pytest.approx(momentum, abs=1e-7)
    assert (energy == pytest.approx(first_energy)) == (restitution == 1)


@pytest.mark.parametrize("speed", [2, 200])
def test_a_head_on_bounce_gives_back_its_restitution(speed):
    scene = Scene()
    moving(scene, oracles.ball(0.5), (-2, 0, 0), (speed, 0, 0), "bounce")
    scene.add(oracles.ball(0.5)).mass = 3
    for _ in range(60):
        scene.step(DT)
    assert scene.velocities[:, 0] == pytest.approx([-0.125 * speed, 0.375 * speed])


@pytest.mark.parametrize("reaction", ["push", "bounce"])
@pytest.mark.parametrize("speed", [1, 5, 30, 900])
@pytest.mark.parametrize("shape", [oracles.ball(0.05), stage.car(), stage.car(8)], ids=["ball", "car", "set"])
def test_nothing_leaves_a_room_with_thin_walls(shape, speed, reaction):
    random, scene = np.random.default_rng(speed), Scene((100, 100))
    for x, z, yaw in ((8, 0, 0), (-8, 0, 0), (0, 8, 90), (0, -8, 90)):
        scene.add(Gabarites.from_box((0.01, 10, 18)), (x, 0, z), yaw, static=True)
    for x in (-5, 0, 5):
        subject = moving(
            scene, shape, (x, 0, 0), Rotation.from_euler("y", random.uniform(0, 7)).apply((speed, 0, 0))
        )
        subject.reaction, subject.restitution, subject.angular_velocity = reaction, 1, (0, random.normal(), 0)
    hits = 0
    for _ in range(150):
        hits += len(scene.step(DT if speed > 5 else 0.1).began)
        assert np.abs(scene.positions[4:]).max() < 8
    assert hits >= 3


@pytest.mark.parametrize("speed", [1, 10, 900])
@pytest.mark.parametrize("mass", [1, 1000])
def test_a_chain_rammed_against_a_thin_wall_keeps_its_order(speed, mass):
    scene = Scene((100, 100))
    moving(scene, oracles.ball(0.5), (-6, 0, 0), (speed, 0, 0)).mass = mass
    scene.add_many(oracles.ball(0.5), [(x, 0, 0) for x in (-4.5, -3.4, -2.3, -1.2)])
    scene.add(Gabarites.from_box((0.01, 10, 50)), static=True)
    for _ in range(300):
        scene.step(DT)
        assert (np.diff(scene.positions[:, 0]) > 0).all()
    assert scene.check_collisions().depth.max(initial=0) < 0.25


@pytest.mark.parametrize("reaction", ["push", "bounce"])
def test_no_way_round_a_wall_by_leaving_the_table(reaction):
    scene = Scene((10, 60))
    scene.add(Gabarites.from_box((10, 4, 0.1)), static=True)
    shell = moving(scene, oracles.ball(0.05), (4, 0, -5), (400, 0, 800), reaction)
    scene.step(DT)
    assert shell.position[2] < 0 and shell.position[0] <= 4.95


def test_a_contact_begins_once_and_ends_once():
    scene = Scene()
    scene.add(oracles.ball(1), static=True).reaction = "sensor"
    visitor = moving(scene, oracles.ball(1), (-3.5, 0, 0), (1, 0, 0))
    steps = [scene.step(1) for _ in range(8)]
    assert [len(events.began) for events in steps] == [0, 1, 0, 0, 0, 0, 0, 0]
    assert [len(events.ended) for events in steps] == [0, 0, 0, 0, 0, 1, 0, 0]
    assert steps[1].time[0] == pytest.approx(0.5) and visitor.position.tolist() == [4.5, 0, 0]


def test_a_steady_push_is_one_contact():
    scene = Scene((100, 100))
    moving(scene, stage.car(), (0, 0, -5), (0, 0, 3))
    scene.add(stage.car(), yaw=90, static=True)
    steps = [scene.step(DT) for _ in range(200)]
    assert (sum(len(each.began) for each in steps), sum(len(each.ended) for each in steps)) == (1, 0)


@pytest.mark.parametrize("end_it", ["mask", "ignore"])
def test_a_contact_ends_when_the_pair_is_filtered_out(end_it):
    scene = stage.scene_of(oracles.ball(1), (np.zeros((2, 3)), None))
    first, _ = scene.subjects
    first.reaction = "sensor"
    assert scene.step(DT).began.tolist() == [[0, 1]]
    if end_it == "mask":
        first.mask = 0
    else:
        first.ignore_collision = lambda other: True
    assert scene.step(DT).ended.tolist() == [[0, 1]]


def traffic(capsules):
    scene, random = stage.crowd(30, 0.25, capsules), np.random.default_rng(5)
    scene.set_velocities(random.normal(size=(30, 3)) * (8, 0, 8), random.normal(size=(30, 3)) * (0, 0.5, 0))
    for subject in scene.subjects:
        subject.reaction, subject.restitution = "bounce", 1
    scene.add(Gabarites.from_box((4, 3, 6)), yaw=30, static=True)
    assert scene.resolve().converged
    return scene


@pytest.mark.parametrize("capsules", [1, 8])
def test_traffic_stays_apart_on_the_table_and_its_events_add_up(capsules):
    scene, twin, held, count = traffic(capsules), traffic(capsules), set(), 0
    for index in range(600):
        events = scene.step(DT)
        twin.step(DT)
        began, ended = (set(map(tuple, pairs.tolist())) for pairs in (events.began, events.ended))
        assert not began & held and ended <= held | began and (np.diff(events.time) >= 0).all()
        held, count = (held | began) - ended, count + len(began)
        assert scene.check_collisions().depth.max(initial=0) < 0.05
        assert index % 20 or oracles.overhang(scene) < 0.05
    assert count > 200 and not scene.positions[:, 1].any()
    assert np.array_equal(scene.positions, twin.positions)


def test_the_gaps_handed_to_the_solver_still_hold_after_an_impact():
    scene = Scene()
    for x, speed in (-2, 120), (0, 0), (1.08, 0):
        moving(scene, oracles.ball(0.5), (x, 0, 0), (speed, 0, 0))
    state = state_of(scene)
    store = state.store
    tables = store.shapes, store.bodies, Intent(store["velocities"], store["spins"], store["restitutions"])
    motion, boxes, pairs, gaps = plan_step(*tables, DT)
    assert gaps[pairs.tolist().index([1, 2])] == pytest.approx(0.08, abs=1e-5)
    advance(*tables, state.bounds, motion, boxes, pairs, gaps, pairs[:0], DT, 256)
    assert scene.closest(1, 2).clearance < 0.01
    assert all(gap <= max(scene.closest(*pair).clearance, 0) for pair, gap in zip(pairs, gaps))


def test_a_ball_that_bounces_into_a_stranger_is_parted_from_it_in_the_same_step():
    scene = Scene()
    scene.add(Gabarites.from_box((0.1, 9, 9)), (0.6, 0, 0), static=True)
    moving(scene, oracles.ball(0.5), (0, 0, 0), (22, 0, 0), "bounce").restitution = 1
    scene.add(oracles.ball(0.5), (-1.15, 0, 0))
    assert scene.step(DT).began.tolist() == [[0, 1], [1, 2]]
    assert not len(scene.check_collisions())


def test_a_stream_of_short_lived_subjects_leaves_no_memory_behind():
    scene, sizes, gone = traffic(1), [], []
    tracemalloc.start()
    for _ in range(3):
        for _ in range(80):
            shell = moving(scene, oracles.ball(0.05), (0, 1, 9), (900, 0, 0), "sensor")
            scene.step(DT)
            gone += weakref.ref(shell), weakref.ref(shell.gabarites_on_load)
            scene.remove(shell)
        del shell
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[2] - sizes[1] < 50_000  # numpy's own small caches are still filling
    assert not any(each() for each in gone)
