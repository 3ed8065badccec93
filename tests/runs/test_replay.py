"""A run's scene at a moment."""

import numpy as np
import pytest

from gabarites import GabaritesError, Run, Scene
from gabarites.overlays.picture import SCALE, lone_batch
from gabarites.runs.replay import Replay
from gabarites.scene.analysis.verdicts import explain

DEMO = "builtin:demo/replay.csv"


def poses_by_name(scene):
    return {each.name: (*each.position, *each.rotation) for each in scene.subjects}


def drawn_size(subject):
    batch = lone_batch(subject.model)
    return np.ptp(np.vstack([job.vertices for job in batch.mesh.jobs]), axis=0) * batch.instances[0, SCALE]


def test_seeking_in_any_order_gives_the_scene_of_that_moment():
    run = Run.load(DEMO)
    replay = Replay(run._info)
    replay.seek(0)
    parked = replay.subject("parked")
    for time in np.random.default_rng(0).uniform(run.start, run.end, 20):
        replay.seek(time)
        assert poses_by_name(replay.scene) == poses_by_name(run.scene_at(time))
        assert (replay.subject("speeder") is None) == (time > 8)
    assert replay.subject("parked") is parked
    positions, _ = replay.poses_of(replay.subject("waiter"), np.array([-1.0, 5.0]))
    assert positions.tolist() == [[20.5, 0, -1.75], [4.5, 0, -1.75]]
    with pytest.raises(GabaritesError, match="lasts from 0 to 12 s"):
        run.scene_at(13)


def test_a_heading_turns_the_short_way(tmp_path):
    (tmp_path / "run.csv").write_text("t,id,x,y,heading_deg\n0,a,0,0,350\n2,a,0,0,30")
    (car,) = Run.load(tmp_path / "run.csv").scene_at(0.5).subjects
    assert car.yaw == pytest.approx(90)
    assert car.angular_velocity == pytest.approx((0, np.radians(20), 0))


def test_a_stand_in_fills_its_box_is_never_judged_and_is_saved(tmp_path):
    (tmp_path / "run.csv").write_text(
        "t,id,x,y,heading,length,width,height\n0,a,0,0,0,6,1.7,2\n0,b,5.4,1.7,0,5,1.8,1"
    )
    Run.load(tmp_path / "run.csv").scene_at(0).save(tmp_path / "moment.toml")
    scene = Scene.load(tmp_path / "moment.toml")
    a, b = scene.subjects
    assert drawn_size(a) == pytest.approx((1.7, 2, 6))
    assert len(scene.check_collisions(exact=True)) == 1, "only the corners of the boxes overlap"
    assert explain(a, b).verdict == "hit"
    scene.save(tmp_path / "again.toml")
    assert (tmp_path / "again.toml").read_text() == (tmp_path / "moment.toml").read_text()
