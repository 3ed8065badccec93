"""Encounters, held to dense sampling and to cases with known answers."""

import itertools

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation, Slerp

from gabarites import Gabarites, GabaritesError, ModelLoader, Run, Scene
from gabarites.runs import limits
from gabarites.runs.encounters import closest_encounter, find_encounters, moment_to_show
from gabarites.runs.opening import demo_run
from gabarites.runs.replay import Replay
from gabarites.scene.verdicts import explain

PLAN = "time,id,x,y,heading,length,width,height"
SPACE = "time,id,x,y,z,qx,qy,qz,qw,length,width,height"
CAR = 4, 2, 1.5
NEAR = 0.5
DENSE = 4000
SLOWLY = 100  # times as long, so that no dart is a jump


def run_of(folder, rows, header=PLAN, **options):
    (folder / "run.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return Run.load(folder / "run.csv", **options)


def wild_agent(random, in_space):
    """Times, positions, rotations and size of a box that may be thin, and darts and spins between samples."""
    times = np.sort(random.uniform(0, 4, random.integers(2, 60 if random.random() < 0.3 else 6)))
    steps = np.diff(times, prepend=times[0])[:, None] ** 0.5
    axes = np.array([1, 0.3 * in_space, 1])
    positions = (
        random.uniform(-5, 5, 3) + (random.normal(0, 4, (len(times), 3)) * steps).cumsum(axis=0)
    ) * axes
    turns = random.uniform(-3, 3, (len(times), 3)) * steps.clip(0, 1) * (in_space, 1, in_space)
    size = random.uniform(1, 7), random.choice([0.01, 0.3, 2]), 1.5
    return SLOWLY * times, positions, Rotation.from_rotvec(turns.cumsum(axis=0)), size


def sampled_gaps(first, second, times):
    def posed(agent):
        own_times, positions, rotations, (length, width, height) = agent
        box = Gabarites.from_box((width, height, length), center=(0, height / 2, 0))
        places = np.column_stack([np.interp(times, own_times, column) for column in positions.T])
        return box, places, Slerp(own_times, rotations)(times)

    (box_a, places_a, turns_a), (box_b, places_b, turns_b) = posed(first), posed(second)
    scene = Scene()
    scene.add(box_a)
    back = turns_a.inv()
    return scene.clearance(box_b, back.apply(places_b - places_a), (back * turns_b).as_quat()).distance


@pytest.mark.parametrize("in_space", [False, True], ids=["plan", "space"])
@pytest.mark.parametrize("seed", range(6))
def test_encounters_agree_with_dense_sampling(tmp_path, seed, in_space):
    random = np.random.default_rng(seed)
    agents = {str(number): wild_agent(random, in_space) for number in range(8)}
    rows = []
    for name, (times, positions, rotations, size) in agents.items():
        for time, (x, y, z), rotation in zip(times, positions, rotations):
            ahead = rotation.apply((0, 0, 1))
            pose = (x, y, z, *rotation.as_quat()) if in_space else (x, -z, np.arctan2(-ahead[2], ahead[0]))
            rows.append((time, name, *pose, *size))
    found = run_of(tmp_path, rows, SPACE if in_space else PLAN).encounters(NEAR)
    assert found
    for (a, first), (b, second) in itertools.combinations(agents.items(), 2):
        ours = [each for each in found if (each.a, each.b) == (a, b)]
        start, end = max(first[0][0], second[0][0]), min(first[0][-1], second[0][-1])
        if start > end:
            assert not ours
            continue
        times = np.linspace(start, end, DENSE)
        gaps = sampled_gaps(first, second, times)
        is_covered = np.zeros(DENSE, bool)
        for each in ours:
            during = (each.start <= times) & (times <= each.end)
            assert not (is_covered & during).any()
            is_covered |= during
            assert gaps[during].max(initial=0) < NEAR + 0.03, "it would be two encounters"
            assert each.gap <= gaps[during].min(initial=NEAR) + 0.001
            assert sampled_gaps(first, second, [each.time])[0] == pytest.approx(each.gap, abs=0.001)
            assert gaps[during & (times < each.time)].all(), "it touches earlier"
        assert is_covered[gaps < NEAR - 0.001].all()


def test_a_hit_between_samples_has_its_time_span_and_speed(tmp_path):
    rows = [(t, "east", 30 * t - 45, 0, 0, *CAR) for t in range(4)]
    rows += [(t, "west", 15 - 10 * t, 0.5, np.pi, *CAR) for t in (0, 2.9)]
    (hit,) = run_of(tmp_path, rows).encounters()
    assert (hit.a, hit.b, hit.gap, hit.verdict) == ("east", "west", 0, None)
    assert (hit.start, hit.time, hit.end) == pytest.approx((55.5 / 40, 56 / 40, 64.5 / 40), abs=1e-4)
    assert hit.closing_speed == pytest.approx(40, abs=0.01)


def test_a_long_stay_side_by_side_is_one_encounter_even_on_a_map(tmp_path):
    rows = [
        (t, name, 691_000 + max(t - 1500, 0), 5_334_000 + y, 0, *CAR)
        for t in range(3000)
        for name, y in (("a", 0), ("b", 2.3))
    ]
    run = run_of(tmp_path, rows)
    (stay,) = run.encounters()
    assert (stay.start, stay.end, stay.gap) == pytest.approx((0, 2999, 0.3), abs=1e-3)
    assert run.encounters(near=0.29) == []
    apart = closest_encounter(run._recorded, "a", "b", near=0.1)
    assert (apart.gap, apart.start) == pytest.approx((0.3, apart.end), abs=1e-3)
    replay = Replay(run._recorded, recentred=True)
    replay.seek(0)
    assert np.abs(replay.scene.positions).max() < 3


def test_agents_meet_only_while_both_are_there(tmp_path):
    rows = [(t, "early", 0, 0, 0, *CAR) for t in (0, 1)] + [(t, "late", 0, 0, 0, *CAR) for t in (2, 3)]
    run = run_of(tmp_path, [*rows, (2.5, "glimpsed", 1, 1, 0, *CAR)])
    assert [(each.a, each.b, each.start, each.end) for each in run.encounters()] == [
        ("late", "glimpsed", 2.5, 2.5)
    ]
    with pytest.raises(GabaritesError, match="never there together"):
        closest_encounter(run._recorded, "early", "late")


def test_a_pile_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ENCOUNTERS", 10)
    with pytest.raises(GabaritesError, match="limit of 10 encounters"):
        run_of(tmp_path, [(0, number, 0, 0, 0, *CAR) for number in range(6)]).encounters()


def test_the_demo_has_a_true_hit_a_phantom_hit_and_a_near_miss():
    run = demo_run()
    found = find_encounters(run)
    assert [(each.a, each.b, each.verdict) for each in found] == [
        ("waiter", "jumper", "true hit"),
        ("waiter", "cutter", "phantom hit"),
        ("parked", "speeder", "clear"),
    ]
    assert run.warnings == ()
    replay = Replay(run)
    for each in found:
        replay.seek(moment_to_show(run, each))
        assert explain(replay.subject(each.a), replay.subject(each.b)).verdict == each.verdict


def test_a_model_brings_its_own_collider_where_no_box_was_logged(tmp_path):
    sedan = ModelLoader(shapes="box").load_model_standard("builtin:sedan.obj")
    rows = [(t, name, 10 * t * way, way * 1.1, 0) for t in (-1, 1) for name, way in (("a", 1), ("b", -1))]
    run = run_of(tmp_path, rows, "t,id,x,y,heading", models={"*": sedan})
    (miss,) = run.encounters()
    assert (miss.gap, miss.mesh_gap) == pytest.approx((0.24, 0.24), abs=0.002)
    assert (miss.verdict, run.warnings) == ("clear", ())
    with pytest.raises(GabaritesError, match="pattern 'ego'; the ids are 'a', 'b'"):
        run_of(tmp_path, rows, "t,id,x,y,heading", models={"ego": sedan})


@pytest.mark.parametrize("size", [CAR, (0.4, 0.4, 1.7)], ids=["car", "person"])
def test_the_walls_of_scenery_count_and_its_floor_does_not(tmp_path, size):
    floor = trimesh.creation.box(bounds=[(-30, -0.2, -10), (30, 0, 10)])
    wall = trimesh.creation.box(bounds=[(10, 0, -10), (10.02, 3, 10)])
    (floor + wall).export(tmp_path / "yard.obj")
    run = run_of(
        tmp_path, [(t, "a", 20 * t - 20, 0, 0, *size) for t in range(3)], scenery=tmp_path / "yard.obj"
    )
    (hit,) = run.encounters()
    assert (hit.b, hit.gap, hit.time) == ("yard", 0, pytest.approx((30 - size[0] / 2) / 20, abs=1e-3))
    assert not len(run.scene_at(0.5).check_collisions())


@pytest.mark.parametrize(("parked_x", "sampled"), [(45, False), (32, True)])
def test_a_hit_has_a_point_on_the_logs_axes_and_says_whether_a_sample_shows_it(tmp_path, parked_x, sampled):
    rows = [(t, "a", 30 * t, 50, 0, *CAR) for t in range(4)]
    rows += [(t, "b", parked_x, 51, 0, *CAR) for t in range(4)]
    (hit,) = run_of(tmp_path, rows).encounters()
    assert hit.point == pytest.approx((parked_x - 2, 50.5, 0.75), abs=0.01)
    assert hit.sampled is sampled


@pytest.mark.parametrize("near", [0, 0.1, 0.5])
def test_meshes_that_meet_outside_their_boxes_are_found_once_at_any_near(tmp_path, near):
    rows = [(t, "a", 10 * t - 20, 0, 0, 4.5, 1.5, 1.5) for t in range(5)]
    rows += [(t, "b", 20 - 10 * t, 1.7, np.pi, 4.5, 1.5, 1.5) for t in range(5)]
    (missed,) = run_of(tmp_path, rows, models={"*": "builtin:sedan.obj"}).encounters(near)
    assert (missed.verdict, missed.gap) == ("missed hit", pytest.approx(0.2, abs=1e-3))
    assert missed.start <= missed.mesh_time <= missed.end


def test_ignored_agents_meet_only_others_in_the_run_and_in_its_saved_moments(tmp_path):
    rows = [
        (t, name, x, 0, 0, *CAR) for t in (0, 1) for name, x in (("tractor", 0), ("trailer", 3), ("car", 6))
    ]
    run = run_of(tmp_path, rows, ignore=[("TRAIL*", "tractor")])
    assert [(each.a, each.b) for each in run.encounters()] == [("trailer", "car")]
    run.scene_at(0).save(tmp_path / "moment.toml")
    assert Scene.load(tmp_path / "moment.toml").check_collisions().pairs.tolist() == [[1, 2]]
    with pytest.raises(GabaritesError, match="pairs of patterns"):
        run_of(tmp_path, rows, ignore=("tractor", "trailer"))


def test_the_first_model_that_matches_counts(tmp_path):
    rows = [(0, name, x, 0, 0) for name, x in (("ego", 0), ("other", 30))]
    models = {"ego": "builtin:van.obj", "*": "builtin:sedan.obj"}
    scene = run_of(tmp_path, rows, "t,id,x,y,heading", models=models).scene_at(0)
    assert [each.model.name for each in scene.subjects] == ["van", "sedan"]


def test_the_largest_logged_size_counts(tmp_path):
    rows = [(t, "a", 0, 0, 0, length, 2, 1.5) for t, length in enumerate((4, 6, 5))]
    rows += [(t, "b", 5.3, 0, 0, *CAR) for t in range(3)]
    (miss,) = run_of(tmp_path, rows).encounters()
    assert miss.gap == pytest.approx(0.3, abs=1e-3)
