"""Trailers follow their logged tractors, and SUMO's carriages their vehicles' paths."""

import math

import numpy as np
import pytest

import lorries
from gabarites import GabaritesError, Run
from gabarites.geometry.transforms import rotated

RADIUS = 14  # of the circle that the tractor's rear axle takes
SEMI = '<vType id="semi" vClass="trailer" guiShape="truck/semitrailer"/><vType id="car"/>'


def table(times, x, y, heading, post=None, **more):
    """A lorry's log and, for the whole of it, a thin post."""
    columns = {"time": times, "x": x, "y": y, "heading": heading, "id": "lorry"}
    columns |= {"length": np.nan, "width": np.nan} | more
    columns = {name: np.broadcast_to(values, len(times)).tolist() for name, values in columns.items()}
    for time in (times[0], times[-1]) if post else ():
        for name, value in zip(columns, (time, *post, 0, "post", 0.2, 0.2)):
            columns[name].append(value)
    return columns


def towed(columns, **options):
    return Run.load(columns, models={"lorry": lorries.model("lorry")}, reference="rear-axle", **options)


def circling(step, post=None, **more):
    times = np.arange(0, 20.01, step)
    angles = 5 * times / RADIUS
    return towed(table(times, RADIUS * np.sin(angles), -RADIUS * np.cos(angles), angles, post, **more))


def test_a_jointed_model_trails_at_the_angle_of_the_closed_form():
    reach = math.hypot(RADIUS, lorries.AHEAD)
    steady = math.degrees(math.asin(lorries.REACH / reach) - math.atan2(lorries.AHEAD, RADIUS))
    (lorry,) = circling(0.1).scene_at(19.55).subjects
    assert lorry.joints["hitch"] == pytest.approx(-steady, abs=0.2)


@pytest.mark.parametrize("size", [{}, {"length": 15.0, "width": 2.5}])
@pytest.mark.parametrize("step", [0.1, 1])
def test_only_the_trailer_hits_a_post_inside_the_bend(step, size):
    run = circling(step, post=(0, RADIUS - 2.8), **size)
    (hit,) = run.encounters()
    assert (hit.a, hit.b, hit.gap, hit.verdict) == ("lorry", "post", 0, "true hit")
    before = run.scene_at(hit.time - 0.02)
    assert 0 < before.closest(0, 1).clearance < 0.1
    assert len(run.scene_at(hit.time + 0.1).check_collisions()) == 1


def test_a_trailer_folds_in_reverse_and_is_straight_after_a_respawn():
    times = np.arange(16.0)
    turn = np.radians(3)
    back = np.clip(times - 1, 0, 10)
    x = np.where(times > 12, 200, -back * np.cos(turn))
    run = towed(table(times, x, -back * np.sin(turn), np.where(times > 0, turn, 0)), frame="z-up")
    first, last, anew = (run.scene_at(time).subjects[0].joints["hitch"] for time in (1, 11, 14))
    folded = 2 * math.atan(math.tan(math.radians(first) / 2) * math.exp(10 / lorries.REACH))
    assert first < -2 and last == pytest.approx(math.degrees(folded), abs=0.05)
    assert anew == pytest.approx(0, abs=1e-6)


def sumo_run(folder, steps, types=SEMI, **options):
    """A run from lists of (id, type, x, y, angle, lane), one for each second."""
    text = ""
    for time, vehicles in enumerate(steps):
        keys = "id", "type", "x", "y", "angle", "lane"
        rows = (" ".join(f'{key}="{value}"' for key, value in zip(keys, each)) for each in vehicles)
        text += f'<timestep time="{time}">{"".join(f"<vehicle {row}/>" for row in rows)}</timestep>'
    (folder / "fcd.xml").write_text(f"<fcd-export>{text}</fcd-export>")
    (folder / "types.xml").write_text(f"<routes>{types}</routes>")
    return Run.load(folder / "fcd.xml", types=folder / "types.xml", **options)


@pytest.mark.parametrize("has_model", [False, True])
def test_a_trailer_keeps_to_a_ramp(tmp_path, has_model):
    steps = [[("lorry", "semi", 0, 15 - 6 * time, 180, "e_0")] for time in range(9)]
    models = {"lorry": lorries.model("lorry")} if has_model else {}
    run = sumo_run(tmp_path, steps, scenery=lorries.room(lorries.ramp), models=models)
    assert not [each for each in run.encounters() if each.gap <= 0]
    if not has_model:
        trailer = run.scene_at(6.5).subjects[1]
        assert rotated(trailer.rotation, (0, 0, 1))[1] == pytest.approx(0.11, abs=0.015)


def test_a_whole_lorry_changes_lane_at_once(tmp_path):
    steps = [
        [("lorry", "semi", 10 * time, 3.2 * (time > 3), 90, f"e_{int(time > 3)}")]
        + [("car", "car", 10 * time - 8, 0, 90, "e_0")] * (time > 3)
        for time in range(8)
    ]
    (passing,) = sumo_run(tmp_path, steps).encounters(near=2)
    assert passing.gap == pytest.approx(3.2 - 2.55 / 2 - 0.9, abs=0.002)


def test_a_change_of_lane_on_entering_an_edge_is_no_teleport(tmp_path):
    lanes = ["a_0"] * 3 + ["a_1"] * 15 + ["b_0"] * 15
    rows = (
        f'<timestep time="{step / 10}"><vehicle id="lorry" type="semi" x="{step}" y="{3.2 * int(lane[-1])}"'
        f' angle="{90 + 50 * (step == 18)}" speed="10" lane="{lane}"/></timestep>'
        for step, lane in enumerate(lanes)
    )
    (tmp_path / "fcd.xml").write_text(f"<fcd-export>{''.join(rows)}</fcd-export>")
    (tmp_path / "types.xml").write_text(f"<routes>{SEMI}</routes>")
    run = Run.load(tmp_path / "fcd.xml", types=tmp_path / "types.xml")
    assert not any("teleport" in each for each in run.warnings)
    assert run.scene_at(1.8).subjects[1].yaw == pytest.approx(90, abs=10)  # whichever way its cab points


def round_a_corner(lane_change_at=99):
    """A nose that goes east at 2 m/s, and north from the tenth second."""
    return [
        [
            ("lorry", "semi", 2 * time - 20, 0, 90, "w_0")
            if time <= 10
            else ("lorry", "semi", -3.2 * moved, 2 * time - 20, 14 * (time == 11), f"n_{int(moved)}")
        ]
        for time in range(20)
        for moved in [time >= lane_change_at]
    ]


def test_a_tail_that_is_round_a_corner_stays_there_in_a_change_of_lane(tmp_path):
    trailer = sumo_run(tmp_path, round_a_corner(lane_change_at=14)).scene_at(14).subjects[1]
    x, _, z = trailer.position + rotated(trailer.rotation, (0, 0, -6.75))
    assert x < -10 and abs(z) < 0.05


def test_a_rigid_model_of_a_vehicle_that_bends_lies_from_its_nose_to_its_tail(tmp_path):
    run = sumo_run(tmp_path, round_a_corner(), models={"lorry": "builtin:bus.obj"})
    (lorry,) = run.scene_at(14).subjects
    assert lorry.yaw == pytest.approx(90 + math.degrees(math.asin(8 / 16.5)), abs=0.5)
    assert any("would bend" in each for each in run.warnings)


@pytest.mark.parametrize(("value", "words"), [("long", "must be a number"), ("1e-4", "carriages of")])
def test_wrong_carriages_are_refused(tmp_path, value, words):
    params = f'<param key="carriageLength" value="{value}"/><param key="carriageGap" value="0"/>'
    with pytest.raises(GabaritesError, match=words):
        sumo_run(tmp_path, round_a_corner(), f'<vType id="semi">{params}</vType>')
