"""Trailers follow without slip, and a rig holds together among walls, slopes and other subjects."""

import itertools
import math
import os

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import lorries
import stage
from gabarites import Gabarites, Scene
from gabarites.geometry.transforms import rotated
from gabarites.scene.edits import drag_towards
from gabarites.scene.view import links_at
from lorries import (
    AHEAD,
    REACH,
    WHEELBASE,
    coupled,
    drive,
    fifth_wheel,
    kingpin,
    model,
    ramp,
    rig_of,
    room,
    tail,
)

KINDS = "hitched", "jointed"


def links_of(rig):
    return [link for subject in rig for link in links_at(subject.scene, subject.index)]


def bends(rig):
    """The degrees by which each body has swung to the right of the one ahead, in the frame of that."""
    found = []
    for ahead, behind in itertools.pairwise(links_of(rig)):
        x, _, z = rotated(ahead.rotation * (-1, -1, -1, 1), rotated(behind.rotation, (0, 0, 1)))
        found.append(-math.degrees(math.atan2(x, z)))
    return np.array(found)


def hitch_gaps(rig):
    joint = [each.origin for each in rig[0].model.joints]
    ats, pins = joint or [fifth_wheel(), tail()], joint or [kingpin(), kingpin()]
    return [
        math.dist(a.position + rotated(a.rotation, at), b.position + rotated(b.rotation, pin))
        for (a, b), at, pin in zip(itertools.pairwise(links_of(rig)), ats, pins)
    ]


def treads(link):
    hubs = np.array([wheel.center - (0, wheel.radius, 0) for wheel in link.source.wheels])
    return link.position + rotated(link.rotation, hubs)


def wall(scene, centre, size, yaw=0):
    return scene.add(Gabarites.from_box(size, center=(0, size[1] / 2, 0)), centre, yaw, static=True)


@pytest.mark.parametrize("kind", [*KINDS, "double"])
def test_trailers_follow_the_equations_of_rolling_forwards_and_in_reverse(kind):
    behind_axle = model("trailer").wheels[-1].center[2] - tail()[2]

    def rates(_, yaws, speed, steering):
        tractor, first, second = yaws
        spin = speed * math.tan(math.radians(steering)) / WHEELBASE
        first_spin = (speed * math.sin(tractor - first) + AHEAD * spin * math.cos(tractor - first)) / REACH
        first_speed = speed * math.cos(tractor - first) - AHEAD * spin * math.sin(tractor - first)
        sideways = first_speed * math.sin(first - second) - behind_axle * first_spin * math.cos(
            first - second
        )
        return spin, first_spin, sideways / REACH

    rig = rig_of(Scene(ground=True), kind)
    yaws = np.zeros(3)
    for speed, steering, metres in (5, 15, 30), (4, -10, 12), (-2, 4, 6):
        events = drive(rig, speed, steering, metres)
        yaws = solve_ivp(rates, (0, metres / abs(speed)), yaws, args=(speed, steering), rtol=1e-9).y[:, -1]
        assert bends(rig) == pytest.approx(-np.degrees(np.diff(yaws))[: len(bends(rig))], abs=0.05)
        assert not any(len(each.began) for each in events)


@pytest.mark.parametrize(("kind", "limit"), [("hitched", 80), ("jointed", lorries.LIMIT)])
def test_a_jackknife_ends_at_the_limit_and_can_be_driven_out_of(kind, limit):
    rig = rig_of(Scene(ground=True), kind)
    drive(rig, -3, 20, 30)
    assert abs(bends(rig)[0]) == pytest.approx(limit)
    drive(rig, 5, 0, 60)
    assert abs(bends(rig)[0]) < 0.1


@pytest.mark.parametrize("kind", [*KINDS, "double"])
def test_trailers_cross_a_ramp_aslant_on_their_wheels_and_without_slip(kind):
    scene = Scene(ground=True)
    scene.add(room(ramp, half=60, tiles=24), static=True)
    rig = rig_of(scene, kind, (-20, 0, -3), 35)
    for speed in 4, -4:
        slips = np.zeros(len(links_of(rig)) - 1)
        rig[0].drive(speed, 0)
        for _ in range(420 if speed > 0 else 90):
            before = links_of(rig)
            scene.step(1 / 30)
            for number, (earlier, link) in enumerate(zip(before[1:], links_of(rig)[1:])):
                x, y, z = treads(link).T
                assert y == pytest.approx(ramp(x, z), abs=0.01)
                move = (treads(link) - treads(earlier)).mean(axis=0)
                slips[number] += abs(move @ rotated(link.rotation, (1, 0, 0)))
        assert slips.max() < 0.03
        assert links_of(rig)[-1].position[1] > 0.5


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("yaw", "speed"), [(0, -3), (25, -3), (0, -60)])
def test_a_wall_behind_the_trailer_stops_the_rig_where_it_touches(kind, yaw, speed):
    scene = Scene(ground=True)
    rig = rig_of(scene, kind)
    dock = wall(scene, (0, 0, -20), (40, 5, 0.1), yaw)
    events = drive(rig, speed, 0, 20)
    assert sum(len(each.began) for each in events) == 1
    assert 0 < scene.closest(rig[-1], dock).clearance < 0.04
    assert abs(rig[0].position[0]) < 0.01, "the rig skated along the wall"
    assert max(hitch_gaps(rig)) < 1e-9
    drive(rig, 3, 0, 3)
    assert scene.closest(rig[-1], dock).clearance > 2.5


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("step", [0.15, -1.0])
def test_a_kerb_or_a_drop_behind_the_trailer_stops_the_rig(kind, step):
    scene = Scene(ground=True)
    near = stage.sheet((-20, 0, -20), (40, 0, 0), (0, 0, 40))
    far = stage.sheet((-20, step, -60), (40, 0, 0), (0, 0, 40))
    scene.add(
        stage.scenery(np.vstack([near, far, stage.sheet((-20, 0, -20), (40, 0, 0), (0, step, 0))])),
        static=True,
    )
    rig = rig_of(scene, kind)
    drive(rig, -3, 0, 25)
    _, y, z = treads(links_of(rig)[-1]).T
    assert y == pytest.approx(0, abs=1e-3)
    assert z == pytest.approx(-20, abs=0.6)


@pytest.mark.parametrize("kind", KINDS)
def test_a_reversing_trailer_pushes_a_car_to_a_wall_and_stops_there(kind):
    scene = Scene(ground=True)
    rig = rig_of(scene, kind)
    crate = scene.add(Gabarites.from_box((2, 3, 2), center=(0, 1.5, 0)), (0, 0, -15))
    dock = wall(scene, (0, 0, -20), (40, 5, 0.1))
    drive(rig, -3, 0, 20)
    assert -0.002 < scene.closest(crate, dock).clearance < 0.01
    assert -0.03 < scene.closest(crate, rig[-1]).clearance < 0.03


@pytest.mark.parametrize("kind", KINDS)
def test_a_heavy_subject_that_runs_into_the_trailer_pushes_the_whole_rig(kind):
    scene = Scene(ground=True)
    rig = rig_of(scene, kind)
    ram = scene.add(Gabarites.from_box((2, 3, 2), center=(0, 1.5, 0)), (0, 0, -15))
    ram.mass, ram.velocity = 100, (0, 0, 4)
    for _ in range(150):
        scene.step(1 / 30)
        assert scene.closest(ram, rig[-1]).clearance > -0.05
    assert rig[0].position[2] > 10
    assert max(hitch_gaps(rig)) < 1e-9


def test_a_fork_that_hits_a_wall_bounces_its_vehicle():
    scene = Scene(ground=True)
    van = scene.add(model("van"))
    van.reaction, van.restitution, van.velocity = "bounce", 1, (0, 0, 5)
    wall(scene, (0, 0, 6), (20, 5, 0.1))
    for _ in range(60):
        scene.step(1 / 60)
    assert van.velocity == pytest.approx([0, 0, -5])


def test_a_static_trailer_holds_its_tractor():
    tractor, trailer = coupled(Scene(ground=True))
    trailer.static = True
    drive([tractor], 3, 10, 3)
    assert tractor.position == pytest.approx([0, 0, 0])


@pytest.mark.parametrize("kind", KINDS)
def test_a_rig_that_is_dragged_trails_and_stops_at_a_wall(kind):
    scene = Scene(ground=True)
    place = scene.add(room(ramp), static=True)
    rig = rig_of(scene, kind, (0, 0, -10))
    drag_towards(rig[0], (0, 0, -100))
    assert 0 < scene.closest(rig[-1], place).clearance < 0.02
    drag_towards(rig[0], (20, 0, 15))
    assert bends(rig)[0] < -20
    x, y, z = treads(links_of(rig)[0]).T
    assert y == pytest.approx(ramp(x, z), abs=0.03)
    assert rig[0].position[[0, 2]] == pytest.approx([20, 15], abs=0.1)
    assert max(hitch_gaps(rig)) < 1e-9


@pytest.mark.parametrize("exact", [False, True])
def test_resolve_moves_each_rig_as_one(exact):
    random = np.random.default_rng(0)
    scene = Scene(table=(70, 70))
    wall(scene, (0, 0, 0), (20, 5, 0.2))
    rigs = [
        rig_of(scene, KINDS[number % 2], random.uniform(-25, 25, 3) * (1, 0, 1), random.uniform(0, 360))
        for number in range(12)
    ]
    rigs.append(rig_of(scene, "hitched", (0, 0, 4)))  # astride the wall
    for rig in rigs:
        if len(rig) == 1:
            rig[0].joints["hitch"] = 25
        else:
            rig[1].yaw += 25
    assert len(scene.check_collisions(exact=exact)) > 3
    assert scene.resolve(exact).converged
    assert not len(scene.check_collisions(exact=exact))
    for rig in rigs:
        assert bends(rig) == pytest.approx([-25])
        assert max(hitch_gaps(rig)) < 1e-9
        assert np.abs(np.vstack([treads(link) for link in links_of(rig)])).max() < 35


def test_a_step_takes_a_rig_out_of_the_wall_that_it_was_put_astride():
    scene = Scene(ground=True)
    wall(scene, (0, 0, 0), (6, 5, 0.2))
    rig = rig_of(scene, "double", (0, 0, 0.5))
    for _ in range(5):
        scene.step(1 / 60)
    assert not len(scene.check_collisions())
    assert max(hitch_gaps(rig)) < 1e-9


@pytest.mark.parametrize("seed", range(int(os.environ.get("GABARITES_RIG_SEEDS", 4))))
def test_rigs_driven_at_random_stay_whole_in_a_closed_room_with_slopes(seed):
    random = np.random.default_rng(seed)
    slope, wave = random.uniform(0.03, 0.1), random.uniform(8, 14)
    scene = Scene(ground=bool(seed % 2))
    place = scene.add(room(lambda x, z: slope * wave * np.sin(x / wave) * np.cos(z / wave)), static=True)
    walls = [place, *(wall(scene, (x, -3, 22), (0.4, 10, 6), random.uniform(0, 180)) for x in (-12, 12))]
    rigs = [rig_of(scene, kind, (x, 0, 12)) for kind, x in (("hitched", -22), ("double", 0), ("jointed", 22))]
    for rig in rigs:
        stood = scene.stand(model("tractor"), rig[0].position)
        rig[0].position, rig[0].rotation = stood.positions[0], stood.rotations[0]
    travel = 0.0
    for _ in range(30):
        for rig in rigs:
            rig[0].drive(random.choice([-1, 1, 1]) * random.uniform(1, 25), random.uniform(-35, 35))
        for dt in random.choice([1 / 60, 1 / 20, 0.2], 12):
            before = scene.positions
            scene.step(dt)
            travel += np.linalg.norm(scene.positions - before, axis=1)[[rig[0].index for rig in rigs]]
            contacts = scene.check_collisions()
            assert contacts.depth[contacts.pairs[:, 0] < len(walls)].max(initial=0) < 0.02
            for rig, limit in zip(rigs, (80, 80, lorries.LIMIT)):
                assert max(hitch_gaps(rig)) < 1e-8
                assert np.abs(bends(rig)).max() < limit + 1e-6
                x, y, z = np.vstack([treads(link) for link in links_of(rig)]).T
                assert np.abs([x, z]).max() < 35
                assert y == pytest.approx(slope * wave * np.sin(x / wave) * np.cos(z / wave), abs=0.1)
    assert travel.min() > 30, "a rig was stuck"
