"""Moves that an agent cannot have made are not swept, and those that it can still are."""

import numpy as np
import pytest

from gabarites import Run
from runs.test_encounters import CAR, PLAN, run_of


def hits(run):
    return [each for each in run.encounters() if each.gap <= 0]


def parked_at(x, y, end):
    return [(time, "parked", x, y, 0, *CAR) for time in (0, end)]


@pytest.mark.parametrize("rate", [1, 10, 60])
def test_a_lap_that_wraps_round_is_not_swept(tmp_path, rate):
    times = np.arange(12 * rate) / rate
    rows = [
        (t, name, (20 * t + lead) % 150, 0, 0, *CAR) for t in times for name, lead in (("a", 0), ("b", 40))
    ]
    run = run_of(tmp_path, rows)
    assert run.encounters() == []
    assert run.ids == ("a", "b")
    (warning,) = run.warnings
    assert "jumps of 'b', 'a'" in warning and "(2 in all" in warning
    first, last = (next(each for each in run.scene_at(t).subjects if each.name == "a") for t in (0, 11))
    assert first.paint.tolist() == last.paint.tolist()


@pytest.mark.parametrize("seed", range(8))
def test_a_short_teleport_skips_a_post_that_driving_on_would_hit(tmp_path, seed):
    random = np.random.default_rng(seed)
    rate = random.choice([10, 30, 60])
    speed = random.uniform(0, 30)
    times = np.arange(4 * rate) / rate
    x = speed * (times - 2 + 1 / rate) - 2.4 + 5.0 * (times >= 2)
    post = [(t, "post", 0, 0, 0, 0.2, 0.2, 1) for t in (0, 4)]
    assert not hits(run_of(tmp_path, post + [(t, "a", at, 0, 0, *CAR) for t, at in zip(times, x)]))
    smooth = np.linspace(x[0], x[-1], len(x))
    assert hits(run_of(tmp_path, post + [(t, "a", at, 0, 0, *CAR) for t, at in zip(times, smooth)]))


@pytest.mark.parametrize(("comes_back_at", "count"), [(400, 1), (0, 0)], ids=["drove on", "respawned"])
def test_a_pause_is_crossed_only_by_an_agent_that_kept_its_course(tmp_path, comes_back_at, count):
    before = [(k / 10, "a", 180 + k, 0, 0, *CAR) for k in range(21)]
    after = [(22 + k / 10, "a", comes_back_at + k, 0, 0, *CAR) for k in range(21)]
    run = run_of(tmp_path, before + after + parked_at((comes_back_at + 200) / 2, 0, 24))
    assert len(hits(run)) == count
    assert ["long pause" in text for text in run.warnings] == [bool(count)]


@pytest.mark.parametrize("rate", [1, 10, 60])
@pytest.mark.parametrize("seed", range(4))
def test_hard_driving_crashes_and_noise_are_no_jumps(tmp_path, seed, rate):
    random = np.random.default_rng(seed)
    times = np.arange(20 * 60) / 60
    speed = 15 + 8 * np.sin(times + random.uniform(0, 6))
    heading = 0.3 * np.sin(times)
    speed[times > random.uniform(5, 19)] *= random.choice([0, -0.2])  # it stops dead, or rebounds
    x, y = np.cumsum(speed * [np.cos(heading), np.sin(heading)], axis=1) / 60
    rows = np.column_stack([times, x, y, heading])[:: 60 // rate]
    rows[:, 1:3] += random.normal(0, 0.3 * (seed % 2), (len(rows), 2))
    run = run_of(tmp_path, [(t, "a", *pose, *CAR) for t, *pose in rows], PLAN)
    assert len(run._recorded.agents) == 1


def sumo_run(folder, steps):
    """Each step lists the id, x, y, speed and lane of cars that go east."""
    car = '<vehicle id="{}" x="{}" y="{}" angle="90" type="DEFAULT_VEHTYPE" speed="{}" lane="e_{}"/>'
    text = "".join(
        f'<timestep time="{time}">{"".join(car.format(*each) for each in cars)}</timestep>'
        for time, cars in enumerate(steps)
    )
    (folder / "fcd.xml").write_text(f"<fcd-export>{text}</fcd-export>")
    return Run.load(folder / "fcd.xml")


def test_an_instant_lane_change_keeps_to_the_old_lane_until_the_next_sample(tmp_path):
    steps = [[("a", 12 * t, 3.2 * (t > 1), 12, int(t > 1)), ("queued", 18, 3.2, 0, 1)] for t in range(4)]
    run = sumo_run(tmp_path, steps)
    assert (run.encounters(), run.warnings) == ([], ())
    moving = next(each for each in run.scene_at(1.5).subjects if each.name == "a")
    assert moving.position == pytest.approx((18 - 2.5, 0, 0))


def test_a_move_far_beyond_the_logged_speed_is_a_teleport(tmp_path):
    def steps(speed):
        return [[("a", x, 0, speed, 0), ("queued", 7, 0, 0, 0)] for x in (-4, -2, 0, 14)]

    assert not hits(sumo_run(tmp_path, steps(2)))
    assert hits(sumo_run(tmp_path, steps(14)))
