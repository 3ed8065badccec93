"""A log is judged by its own physics: every convention gives the same run, and odd driving changes none."""

import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gabarites import GabaritesError, Run

TIMES = np.arange(0, 8, 0.1)


def car(name, x, y, heading, size=(4.5, 1.8, 1.5), times=TIMES):
    columns = {"time": times, "id": name, "x": x, "y": y, "heading": heading}
    columns |= dict(zip(("length", "width", "height"), size))
    return {title: np.broadcast_to(values, len(times)) for title, values in columns.items()}


def joined(*cars):
    return {title: np.concatenate([each[title] for each in cars]) for title in cars[0]}


def scenario(seed):
    """Cars that swerve through one junction. One of them reverses, one is parked and one respawns."""
    random = np.random.default_rng(seed)
    cars = [car("parked", 3, 2, random.uniform(-3, 3))]
    for number, speed in enumerate([-3, *random.uniform(5, 15, 4)]):
        heading = random.uniform(-3, 3) + 0.4 * np.sin(TIMES * random.uniform(0.5, 1))
        path = 0.1 * speed * np.exp(1j * heading).cumsum()
        path += complex(*random.normal(0, 3, 2)) - path[40] + 70j * (TIMES > 7) * (number == 1)
        size = random.uniform((3.5, 1.6, 1.3), (7, 2.4, 3))
        cars.append(car(str(number), path.real, path.imag, (heading + np.pi) % (2 * np.pi) - np.pi, size))
    return joined(*cars)


def in_space(rest, points, rotations, order="xyzw"):
    return rest | dict(zip("xyz", points)) | dict(zip((f"q{axis}" for axis in order), rotations.as_quat().T))


def conventions(table):
    """Yield a name, and the table in that convention."""
    rest = {title: column for title, column in table.items() if title not in ("x", "y", "heading")}
    x, y, heading = table["x"], table["y"], table["heading"]
    for unit, sense, zero in itertools.product((1, 180 / np.pi), (1, -1), range(4)):
        logged = (sense * (heading - zero * np.pi / 2)) % (2 * np.pi) * unit
        title = "heading" if zero % 2 else "yaw_deg"
        yield (title, unit, sense, zero), rest | {"x": x, "y": y, title: logged}
    yield "heights", table | {"z": 0 * x + 7}
    yield "Unity's plan", rest | {"x": x, "y": 0 * x, "z": y, "yaw": 90 - np.degrees(heading)}
    yield "degrees", rest | {"lon": x / 111_319.49 + 30, "lat": y / 110_574.27, "heading": heading}
    for lift, nose in itertools.product((0, 0.5), range(4)):
        up, turn = lift * table["height"], heading + nose * np.pi / 2
        about_y, about_z = (Rotation.from_rotvec(np.outer(turn, axis)) for axis in np.eye(3)[1:])
        yield ("y-up", lift, nose), in_space(rest, (x, up, -y), about_y)
        yield ("z-up", lift, nose), in_space(rest, (x, y, up), about_z)
    yield "w first", in_space(rest, (x, y, 0 * x), about_z, "yzwx")


def found(table, **options):
    encounters = Run.load(table, **options).encounters(near=1)
    return {(each.a, each.b, round(each.start, 1)): (each.gap, each.end) for each in encounters}


@pytest.mark.parametrize("seed", range(2))
def test_every_convention_gives_the_same_encounters(seed):
    table = scenario(seed)
    wanted = found(table, frame="z-up")
    assert len(wanted) > 3
    for name, written in conventions(table):
        encounters = found(written)
        assert encounters.keys() == wanted.keys(), name
        for key, figures in encounters.items():
            assert figures == pytest.approx(wanted[key], abs=0.005), name


JITTER = np.random.default_rng(0).normal(0, 0.05, (2, len(TIMES)))
AFTER = np.maximum(TIMES - 2, 0)
ORDINARY = {
    "reversing": [car("a", -5 * TIMES, 0, 0)],
    "parking": [car("a", 4 * np.cos(TIMES), 0.3 * np.cos(TIMES), 0.1)],
    "a doughnut": [car("a", 8 * np.sin(TIMES), -8 * np.cos(TIMES), TIMES + 0.9)],
    "a wide drift": [car("a", 150 * np.sin(TIMES / 6), -150 * np.cos(TIMES / 6), TIMES / 6 + 0.6)],
    "fishtailing": [car("a", 20 * TIMES, 0.3 * np.sin(2 * TIMES), 0.6 * np.sin(2 * TIMES))],
    "a spin on ice": [car("a", 15 * TIMES, 0, AFTER)],
    "a long shove": [car("a", 10 * TIMES - 5 * AFTER, 0, 0), car("b", 23.2 + 5 * AFTER, 0, np.pi / 2)],
    "jitter": [car("a", *JITTER, 0.3), car("b", 9, 9, 1)],
    "a respawn aside": [car("a", 0, 40 * (TIMES > 4) + 40 * (TIMES > 6), 0)],
    "a square robot": [car("a", TIMES, TIMES, 0, size=(0.8, 0.8, 0.3))],
    "waypoints": [car("a", [0, 20, 20, 0], [0, 0, 20, 20], np.pi / 2 * np.arange(4), times=TIMES[::20])],
}


@pytest.mark.parametrize("name", ORDINARY)
def test_odd_driving_leaves_the_headings_as_they_are_stated(name):
    table = joined(*ORDINARY[name])
    judged, stated = Run.load(table), Run.load(table, frame="z-up")
    np.testing.assert_allclose(judged._recorded.tracks.rotations, stated._recorded.tracks.rotations)
    assert not any("is read as" in warning for warning in judged.warnings)


def test_small_degrees_in_a_change_of_lane_are_no_radians():
    y = 3.5 / (1 + np.exp(8 - 2 * TIMES))
    run = Run.load(car("a", 25 * TIMES, y, np.degrees(np.arctan2(np.gradient(y, TIMES), 25))))
    assert "heading is read as degrees anticlockwise from +x" in run.warnings[0]


@pytest.mark.parametrize(
    ("cars", "words"),
    [
        ([car("a", 9 * TIMES, 9 * TIMES, 0)], "the headings of 'a' lie across the way that they travel"),
        ([car("a", 9 * TIMES, 0, 0), car("b", 0, 9 * TIMES, 0)], "the headings of 'b' lie across"),
        ([car("a", 0, 9 * TIMES, 0), car("parked", 9, 0, 0.7)], "it could be radians .* or radians"),
        ([car("a", 13.4 + TIMES / 1e4, 52.5, 0), car("b", 13.41, 52.5, 0)], "longitude and latitude"),
    ],
)
def test_a_log_with_no_clear_reading_is_refused(cars, words):
    with pytest.raises(GabaritesError, match=words):
        Run.load(joined(*cars))


def test_a_logged_speed_shows_which_of_x_and_y_is_the_longitude():
    longitudes = 13.4 + 14 * TIMES / 67_900
    table = joined(car("a", longitudes, 52.5, 0), car("b", longitudes[40], 52.5, 0))
    table["speed"] = np.repeat([14, 0], len(TIMES))
    (hit,) = Run.load(table).encounters()
    assert hit.time == pytest.approx(4 - 4.5 / 14, abs=0.01)
    with pytest.raises(GabaritesError, match="call the columns longitude and latitude"):
        Run.load(table | {"x": table["y"], "y": table["x"]})


def test_a_frame_has_the_headings_taken_as_stated():
    run = Run.load(car("crab", 0, 9 * TIMES, 0), frame="z-up")
    assert run.scene_at(1).subjects[0].yaw == pytest.approx(90)
    assert "lie across" in run.warnings[0]


@pytest.mark.parametrize(("beside", "is_hit"), [(1.7, True), (3.5, False)])
def test_unturned_cars_that_travel_along_x_have_z_up(beside, is_hit):
    table = joined(car("a", 9 * TIMES, 0, 0), car("b", 12 + 6 * TIMES, beside, 0))
    del table["heading"]
    count = len(table["x"])
    run = Run.load(in_space(table, (table["x"], table["y"], np.zeros(count)), Rotation.identity(count)))
    assert "read with Z up and +X forward" in run.warnings[0]
    assert [each.gap for each in run.encounters()] == [0] * is_hit


def test_a_car_that_is_dropped_and_rolls_over_keeps_y_up():
    table = car("a", 0, 0, 0)
    del table["heading"]
    points = 0 * TIMES, np.maximum(3 - 5 * TIMES**2, 0), 5 * AFTER
    rolled = Rotation.from_rotvec(np.outer(np.minimum(AFTER, np.pi), (0, 0, 1)))
    assert Run.load(in_space(table, points, rolled)).warnings == ()
