"""The arrow keys and the mouse, as the window passes them on, in the built-in car park."""

import numpy as np
import pytest

from gabarites import ModelLoader, Scene
from gabarites.workbench.actions import arranging, undoing
from gabarites.workbench.bench import Workbench
from gabarites.workbench.movers import Program, Resolver
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Request, Stage

RAMP_X, RAMP_FOOT, RAMP_TOP, DECK = 13.8, 3.0, -9.5, 2.9
BELOW_THE_RAMP = RAMP_X, 0, 8


def bench_of(stage):
    bench = Workbench(Notices())
    bench.load("", lambda: stage)
    bench.playback.after_driving = bench.clearances.measure
    return bench


def in_the_car_park(name, position=BELOW_THE_RAMP, yaw=180, exact=False):
    scene = Scene(ground=True)
    scene.add(ModelLoader().load_scenery("builtin:demo/two_storey_car_park.obj"), static=True)
    car = scene.add(ModelLoader().load_model_standard(f"builtin:{name}.obj"), position, yaw)
    bench = bench_of(Stage(scene, Resolver(), Request(exact=exact)))
    bench.selection.select(car)
    return bench, car


def hold(bench, seconds, throttle=1, steer=0):
    bench.playback.controls.throttle, bench.playback.controls.steer = throttle, steer
    for _ in range(round(60 * seconds)):
        bench.playback.advance(1 / 60)


def test_a_drive_up_the_ramp_comes_to_rest_and_is_one_undo():
    bench, van = in_the_car_park("van")
    hold(bench, 5.7)
    hold(bench, 1, throttle=0)
    assert van.position[1] == pytest.approx(DECK, abs=0.01) and van.position[2] < RAMP_TOP
    assert bench.playback.at_rest and not bench.scene.velocities.any() and bench.saving.is_unsaved
    undoing.undo(bench)
    hold(bench, 0.5, throttle=0)
    assert van.position.tolist() == list(BELOW_THE_RAMP) and not bench.saving.is_unsaved


@pytest.mark.parametrize(("name", "scrapes"), [("pickup", False), ("sports", True)])
def test_a_low_car_leaves_marks_at_the_ends_of_the_ramp(name, scrapes):
    bench, _ = in_the_car_park(name)
    hold(bench, 5.7)
    _, sides, floor, _ = bench.clearances.least
    assert (floor == 0, bool(bench.clearances.scrapes)) == (scrapes, scrapes)
    assert sides > 1 and bench.clearances.now.floor.gap > 0.05
    for _, y, z in bench.clearances.scrapes:
        assert y == pytest.approx(np.interp(z, (RAMP_TOP, RAMP_FOOT), (DECK, 0)), abs=0.02)
        assert min(abs(z - RAMP_FOOT), abs(z - RAMP_TOP)) < 2.5


@pytest.mark.parametrize("exact", [False, True])
def test_a_wall_stops_the_collider_or_with_exact_the_mesh(exact):
    bench, car = in_the_car_park("van", (0, 0, 12), yaw=0, exact=exact)
    hold(bench, 2)
    reach = car.gabarites_on_load.axis
    nose = 2.6 if exact else max(reach.a[2], reach.b[2]) + reach.radius
    assert 17 - nose - 0.05 < car.position[2] < 17 - 2.6 and car.model is bench.models[0]
    assert bench.clearances.least[1] > 0 and (not exact or bench.clearances.least[1] < 0.05)


def test_a_dragged_car_climbs_the_ramp_and_jumps_no_wall():
    bench, car = in_the_car_park("sedan")
    arranging.drag(bench, car, np.array([RAMP_X, 0, -3.25]), car.rotation)
    assert car.position == pytest.approx((RAMP_X, DECK / 2, -3.25), abs=0.02)
    for beyond in (-30, 30):
        arranging.drag(bench, car, np.array([beyond, 0, -3.25]), car.rotation)
        assert 11.2 < car.position[0] < 16.4 and car.position[1] == pytest.approx(DECK / 2, abs=0.1)


def test_a_lifted_car_is_dragged_at_its_height():
    bench, car = in_the_car_park("sedan", (0, 6, 8))
    arranging.drag(bench, car, np.array([0, 0, 30.0]), car.rotation)
    assert car.position.tolist() == [0, 6, 30]


def test_the_keys_drive_a_car_in_a_programs_scene_which_is_stepped_only_once():
    scene, model = Scene(ground=True), ModelLoader().load_model_standard("builtin:sedan.obj")
    car, other = scene.add(model), scene.add(model, (50, 0, 0))
    other.velocity = (1, 0, 0)
    bench = bench_of(Stage(scene, Program()))
    bench.selection.select(car)
    hold(bench, 1, steer=1)
    assert car.yaw > 20 and car.position[0] > 0.3 and other.position[0] == pytest.approx(51)


@pytest.mark.parametrize(("z", "headroom"), [(10, np.inf), (-5, 2.7 - 1.45)])
def test_the_top_of_a_parapet_beside_the_car_is_no_roof(z, headroom):
    bench, car = in_the_car_park("sedan", (-9.5 if z < 0 else -10.1, 0, z))
    bench.clearances.measure(car)
    assert bench.clearances.now.roof.gap == pytest.approx(headroom, abs=0.01)
    assert bench.clearances.now.sides.gap < 0.3
