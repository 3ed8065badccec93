"""Agents ride over their scenery's floor, and still hit what stands on it."""

import numpy as np
import pytest
import trimesh

from gabarites import Gabarites, ModelLoader, Scene
from runs.test_encounters import CAR, PLAN, SPACE, run_of

RAMP = [(-40, 0), (0, 0), (15, 2.4), (40, 2.4)]
BUMP = [(-40, 0), (0, 0), (0.3, 0.1), (0.6, 0.1), (0.9, 0), (40, 0)]


def road(folder, profile, *obstacles, lift=0):
    """Writes a sheet along X with these heights, and a box between each two corners."""
    vertices = [(x, y, z) for x, y in profile for z in (-10, 10)]
    faces = [np.add(face, 2 * k) for k in range(len(profile) - 1) for face in ((0, 1, 2), (1, 3, 2))]
    parts = [trimesh.Trimesh(vertices, faces), *(trimesh.creation.box(bounds=each) for each in obstacles)]
    trimesh.util.concatenate(parts).apply_translation((0, lift, 0)).export(folder / "road.obj")
    return folder / "road.obj"


def eastward(rate, size=CAR):
    return [(t, "a", 10 * t - 20.03, 0, 0, *size) for t in np.linspace(0, 5, round(5 * rate) + 1)]


@pytest.mark.parametrize("size", [CAR, (12, 2.5, 3), (1.6, 0.6, 1.7)], ids=["car", "bus", "bicycle"])
@pytest.mark.parametrize("rate", [0.2, 1, 60])
@pytest.mark.parametrize("profile", [RAMP, BUMP], ids=["ramp", "bump"])
def test_a_box_in_plan_rides_over_the_floor_and_hits_the_wall_beyond(tmp_path, profile, rate, size):
    top = profile[-1][1]
    scenery = road(tmp_path, profile, [(30, top, -10), (30.2, top + 1, 10)])
    (hit,) = run_of(tmp_path, eastward(rate, size), scenery=scenery).encounters()
    assert hit.time == pytest.approx((50.03 - size[0] / 2) / 10, abs=1e-3)
    assert hit.closing_speed == pytest.approx(10, abs=0.1)
    assert hit.point[0] == pytest.approx(30, abs=0.01) and top <= hit.point[2] <= top + 1.01


@pytest.mark.parametrize("every", [1, 7, 60, 299])
@pytest.mark.parametrize("profile", [RAMP, BUMP], ids=["ramp", "bump"])
def test_a_drive_that_was_logged_in_space_is_no_crash_and_keeps_its_poses(tmp_path, profile, every):
    place = ModelLoader().load_scenery(road(tmp_path, profile))
    scene = Scene()
    scene.add(place, static=True)
    x = np.arange(300) / 6 - 20
    spots = np.column_stack([x, np.interp(x, *np.transpose(profile)), 0 * x])
    stood = scene.stand(ModelLoader().load_model_standard("builtin:hatchback.obj"), spots, 90)
    poses = np.hstack([stood.positions, stood.rotations])
    rows = [(k / 60, "a", *pose, 4.7, 1.9, 1.5) for k, pose in enumerate(poses)][::every]
    run = run_of(tmp_path, rows, SPACE, scenery=place)
    assert run.encounters() == []
    for time, _, *pose in rows[:: 1 + len(rows) // 20]:
        moment = run.scene_at(time)
        assert moment.positions[0] == pytest.approx(pose[:3], abs=0.1)
        assert not len(moment.check_collisions())


@pytest.mark.parametrize("top", [0.06, -3, -30, 120])
@pytest.mark.parametrize("thickness", [0.2, 5])
def test_a_run_in_plan_finds_its_floor_at_any_height(tmp_path, top, thickness):
    slab = [(-15, -thickness, -10), (40, 0, 10)]  # the car starts beside it
    roof = [(-15, 2.5, -10), (40, 2.7, 10)]
    boxes = [slab, [(10, 0, -10), (10.3, 1, 10)]] + [roof] * (top != -3)
    scenery = road(tmp_path, [(100, 0), (101, 0)], *boxes, lift=top)
    run = run_of(tmp_path, eastward(10), scenery=scenery)
    (hit,) = run.encounters(near=0)
    assert hit.time == pytest.approx(2.803, abs=1e-3)
    assert any("lowest of the scenery's floors" in text for text in run.warnings) == (abs(top) > 3)


@pytest.mark.parametrize("height", [0.15, 0.4, 0.9])
@pytest.mark.parametrize("rate", [0.2, 60])
def test_a_kerb_or_a_low_block_is_still_hit(tmp_path, height, rate):
    scenery = road(tmp_path, [(-40, 0), (40, 0)], [(10, 0, -10), (20, height, 10)])
    first = min(run_of(tmp_path, eastward(rate), scenery=scenery).encounters(), key=lambda each: each.time)
    assert (first.gap, first.time) == (0, pytest.approx(2.803, abs=0.01))


def test_a_beam_over_a_ramp_is_hit_only_because_the_ramp_lifts_the_car(tmp_path):
    beam = [(10, 2.8, -10), (10.3, 3.2, 10)]
    assert run_of(tmp_path, eastward(0.2), scenery=road(tmp_path, BUMP, beam)).encounters() == []
    (hit,) = run_of(tmp_path, eastward(0.2), scenery=road(tmp_path, RAMP, beam)).encounters()
    assert (hit.gap, hit.sampled) == (0, False)


@pytest.mark.parametrize("size", [CAR, (0.4, 0.5, 1.7)], ids=["car", "person"])
def test_a_saved_moment_keeps_its_verdict(tmp_path, size):
    scenery = road(tmp_path, RAMP, [(25, 2.4, -10), (25.2, 4, 10)])
    run = run_of(tmp_path, eastward(1, size), scenery=scenery)
    for time, count in (1, 0), (1.9, 0), (2.7, 0), (3.5, 0), (4.5, 1):
        run.scene_at(time).save(path := tmp_path / f"{time}.toml")
        assert len(Scene.load(path).check_collisions()) == count


def test_bare_gabarites_serve_as_scenery_and_as_a_model(tmp_path):
    wall = Gabarites.from_box((1, 2, 20), center=(10.5, 1, 0))
    long_car = Gabarites.from_box((2, 1, 8), center=(0, 0.5, 0))
    run = run_of(tmp_path, eastward(1), PLAN, scenery=wall, models={"a": long_car})
    (hit,) = run.encounters()
    assert (hit.b, hit.verdict, hit.time) == ("scenery", None, pytest.approx(2.603, abs=1e-3))
    assert len(run.scene_at(hit.time + 0.02).check_collisions()) == 1
