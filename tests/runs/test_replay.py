"""A run's scene at a moment."""

import numpy as np
import pytest

from gabarites import GabaritesError, Run, Scene
from gabarites.overlays.picture import SCALE, batches_of, lone_batch
from gabarites.overlays.sketch import Sketch
from gabarites.overlays.subjects import sketch_subjects
from gabarites.runs.replay import Replay
from gabarites.scene.verdicts import explain
from gabarites.workbench.selection import pick

DEMO = "builtin:demo/replay.csv"


def poses_by_name(scene):
    return {each.name: (*each.position, *each.rotation) for each in scene.subjects}


def drawn_size(subject):
    batch = lone_batch(subject.model)
    return np.ptp(np.vstack([job.vertices for job in batch.mesh.jobs]), axis=0) * batch.instances[0, SCALE]


def test_seeking_in_any_order_gives_the_scene_of_that_moment():
    run = Run.load(DEMO)
    replay = Replay(run._recorded)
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


def test_a_deep_overlap_of_flat_agents_is_measured_along_the_ground(tmp_path):
    (tmp_path / "run.csv").write_text("t,id,x,y,heading,length,width\n0,a,0,0,0,5,2\n0,b,1,0.2,0,5,2")
    pair = explain(*Run.load(tmp_path / "run.csv").scene_at(0).subjects)
    assert pair.sentence.startswith("The logged shapes overlap by 1.80 m.")
    assert pair.closest.normal == pytest.approx((0, 0, -1))


def test_agents_of_many_sizes_share_their_meshes_and_are_picked_at_their_own_size(tmp_path):
    rows = [f"0,car{k},{10 * k},0,0,{4.4 + k / 100},1.8,{1 + k / 10}" for k in range(20)]
    rows += [f"0,walker{k},{10 * k},9,0,{0.3 + k / 100},0.5,1.7" for k in range(20)]
    (tmp_path / "run.csv").write_text("\n".join(["t,id,x,y,heading,length,width,height", *rows]))
    scene = Run.load(tmp_path / "run.csv").scene_at(0)
    sketch = Sketch()
    sketch_subjects(sketch, scene, None, ["pieces"])
    assert (len(batches_of(scene)), len(sketch.volumes)) == (2, 1)
    picked = pick(scene, np.array([189.8, 9, 0]), np.array([0, -1.0, 0]))
    assert (picked.subject.name, picked.point[1]) == ("car19", pytest.approx(2.9, abs=0.1))
