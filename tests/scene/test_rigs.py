"""Hitches and joints as a program uses them: by hand, in queries, in files and in snapshots."""

import copy
import math
import pickle

import numpy as np
import pytest

from gabarites import Gabarites, GabaritesError, ModelLoader, Scene
from gabarites.geometry.transforms import rotated, yaw_rotations
from gabarites.overlays.picture import batches_of
from gabarites.scene.edits import swap_source
from gabarites.scene.snapshots import Snapshot
from gabarites.scene.verdicts import explain
from gabarites.scene.view import box_corners, links_at, pose_bytes
from gabarites.vehicle.joints import link_poses
from gabarites.workbench.selection import pick
from lorries import REACH, coupled, drive, fifth_wheel, in_world, kingpin, model, ramp, rig_of, room, tail

BALL = Gabarites.from_capsules([((0, 0, 0), (0, 0, 0), 0.05)])


def hitch_gap(tractor, trailer):
    return math.dist(in_world(tractor, fifth_wheel()), in_world(trailer, kingpin()))


def link_named(subject, link):
    return subject.model.links[link].name


def test_hitching_brings_the_kingpin_to_the_hitch_with_the_wheels_on_the_ground():
    scene = Scene(ground=True)
    trailer, tractor = scene.add(model("trailer"), (9, 0, 9), 30), scene.add(model("tractor"))
    trailer.hitch(tractor, at=fifth_wheel() + (0, 0.3, 0), kingpin=kingpin())
    assert trailer.tractor is tractor
    assert in_world(trailer, kingpin()) == pytest.approx(fifth_wheel() + (0, 0.3, 0))
    assert trailer.yaw == pytest.approx(30)
    assert in_world(trailer, trailer.model.wheels[0].center)[1] == pytest.approx(0.5, abs=1e-3)


def test_joined_subjects_do_not_collide_until_they_are_unhitched():
    scene = Scene(ground=True)
    tractor, trailer = scene.add(model("tractor")), scene.add(model("tractor"))
    trailer.hitch(tractor, at=(0, 1, -1), kingpin=(0, 1, 1))
    assert not len(scene.check_collisions()) + len(trailer.check_collisions(exact=True))
    assert not any(len(each.began) for each in drive([tractor], 3, 0, 1))
    trailer.hitch(None)
    assert trailer.tractor is None
    assert not trailer.velocity.any()
    assert len(scene.check_collisions()) == 1


def test_moving_any_subject_of_a_rig_by_hand_keeps_it_hitched():
    tractor, trailer = coupled(Scene(ground=True))
    trailer.yaw = 170
    assert (trailer.yaw, tractor.yaw) == pytest.approx((80, 0))
    trailer.yaw = 20
    tractor.position, tractor.yaw = (50, 0, 3), 90
    assert trailer.yaw == pytest.approx(110)
    trailer.position = 1, 0, 2
    assert trailer.position == pytest.approx([1, 0, 2])
    assert hitch_gap(tractor, trailer) < 1e-9


def test_set_poses_trails_over_a_short_move_and_carries_over_a_jump():
    scene = Scene(ground=True)
    tractor, trailer = coupled(scene)
    lorry = scene.add(model("lorry"), (10, 0, 0))
    trailer.yaw = lorry.joints["hitch"] = 40
    for shift in (0, 0, 2), (0, 0, 3), (100, 0, 0):
        scene.set_poses(scene.positions + np.outer((1, 0, 1), shift), scene.rotations)
    left = math.degrees(2 * math.atan(math.tan(math.radians(20)) * math.exp(-5 / REACH)))
    assert (trailer.yaw, lorry.joints["hitch"]) == pytest.approx((left, left))
    scene.set_poses(scene.positions, yaw_rotations([0, -15, 0]))
    assert trailer.yaw == pytest.approx(-15)
    assert hitch_gap(tractor, trailer) < 1e-9


def test_bare_gabarites_trail_too():
    scene = Scene()
    front, back = (scene.add(Gabarites.from_box((2, 2, 10))) for _ in range(2))
    back.hitch(front, at=(0, 0, -5), kingpin=(0, 0, 5))
    front.velocity = 5, 0, 5
    for _ in range(100):
        scene.step(0.1)
    assert back.yaw == pytest.approx(45, abs=0.1)


def test_a_trailer_behind_a_jointed_lorry_hangs_from_its_last_link():
    scene = Scene(ground=True)
    lorry, second = scene.add(model("lorry")), scene.add(model("trailer"))
    second.hitch(lorry, at=(0, 1.1, -8), kingpin=kingpin())
    lorry.joints["hitch"] = 30
    assert second.yaw == pytest.approx(30)


def test_a_bad_hitch_is_refused_by_its_cause_and_changes_nothing():
    scene = Scene(ground=True)
    tractor, first, second = coupled(scene, trailers=2)
    place = scene.add(room(ramp), static=True)
    points = {"at": tail(), "kingpin": kingpin()}
    for cause, attempt in {
        "itself": lambda: first.hitch(first, **points),
        "which it tows": lambda: tractor.hitch(second, **points),
        "scenery": lambda: first.hitch(place, **points),
        "another scene": lambda: first.hitch(Scene().add(BALL), **points),
        "needs at": lambda: tractor.hitch(first),
        "kingpin": lambda: first.hitch(tractor, tail(), (0, math.nan, 0)),
        "limit": lambda: first.hitch(tractor, **points, limit=200),
        "so drive that": lambda: first.drive(1),
    }.items():
        with pytest.raises(GabaritesError, match=cause):
            attempt()
    assert [each.tractor for each in scene.subjects] == [None, tractor, first, None]


def test_a_hitch_without_points_is_judged_from_the_meshes():
    scene = Scene(ground=True)
    tractor, trailer, car = (
        scene.add(ModelLoader().load_model_standard(f"builtin:{name}.obj"))
        for name in ("demo/tractor", "demo/semi_trailer", "sedan")
    )
    with pytest.raises(GabaritesError, match="needs at"):
        trailer.hitch(car)
    trailer.hitch(tractor)
    assert trailer.position == pytest.approx([0, 0, -1.6 - 5.2], abs=0.02)  # as the two were drawn


def test_rigs_outlast_the_coming_and_going_of_other_subjects():
    scene = Scene(ground=True)
    early = scene.add(model("van"), (30, 0, 0))
    tractor, first, second = coupled(scene, trailers=2)
    van = scene.add(model("van"), (-30, 0, 0))
    van.joints["fork"] = 1
    corners = box_corners(scene)[van.index]
    scene.remove(early)
    scene.add_many(BALL, np.full((20, 3), 99.0))
    scene.remove(tractor)
    assert (first.tractor, second.tractor) == (None, first)
    assert van.joints["fork"] == 1
    assert box_corners(scene)[van.index] == pytest.approx(corners)


def test_a_joint_is_held_to_its_limits_and_an_unknown_one_is_named():
    van = Scene().add(model("van"))
    van.joints["left door"], van.joints["fork"] = 60, 5
    assert dict(van.joints) == {"left door": 60, "fork": 2, "tip": 0, "flag": 0}
    assert "boot" not in van.joints
    with pytest.raises(GabaritesError, match="no joint 'boot'; it has left door, "):
        van.joints["boot"] = 1
    with pytest.raises(GabaritesError, match="fork"):
        van.joints["fork"] = math.nan
    assert not Scene().add(BALL).joints


@pytest.mark.parametrize("seed", range(3))
def test_every_query_sees_a_jointed_subject_as_it_would_its_posed_pieces(seed):
    random = np.random.default_rng(seed)
    scene, rigid = Scene(), Scene()
    van = scene.add(model("van"), random.normal(size=3), rotation=random.normal(size=4))
    for joint in van.model.joints:
        van.joints[joint.name] = random.uniform(*joint.limits)
    positions, rotations = link_poses(van.model.joints, list(van.joints.values()))
    for link, position, rotation in zip(links_at(scene, 0), positions, rotations):
        point = link.position + rotated(link.rotation, (1, 2, 3))
        assert point == pytest.approx(in_world(van, position + rotated(rotation, (1, 2, 3))))
    rigid.add(van.gabarites_world)
    points = in_world(van, random.uniform((-2, 0, -3), (2, 4, 4), (60, 3)))
    for ask in (
        lambda each: each.clearance(BALL, points).distance,
        lambda each: each.clearance(BALL, points).subject,
        lambda each: each.clearance(BALL, points, skip=0).subject,
        lambda each: each.collides(BALL, points),
        lambda each: each.cast_rays(points, van.position - points).distance,
        lambda each: each.cast_rays(points, van.position - points).subject,
        lambda each: [each.sweep(BALL, path).distance for path in points.reshape(-1, 2, 3)],
        lambda each: [each.sweep(BALL, path).subject for path in points.reshape(-1, 2, 3)],
    ):
        assert ask(scene) == pytest.approx(ask(rigid), abs=1e-4)
    for each in scene, rigid:
        each.add_many(BALL, points)
    ours, theirs = scene.check_collisions(1.0), rigid.check_collisions(1.0)
    for name in "pairs", "depth", "normal", "pieces":
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=1e-5)
    assert van.check_collisions(1.0).depth == pytest.approx(ours.depth[ours.pairs[:, 0] == 0])
    for row in range(1, len(scene)):
        assert scene.closest(row, 0).clearance == pytest.approx(rigid.closest(row, 0).clearance, abs=1e-6)


def test_contacts_rays_and_events_name_the_link():
    scene = Scene(ground=True)
    van = scene.add(model("van"))
    post = scene.add(Gabarites.from_box((0.2, 3, 0.2)), (1.8, 1, 0.3), static=True)
    van.joints["left door"] = 80
    assert link_named(van, scene.closest(post, van).links[1]) == "door"
    assert link_named(van, scene.cast_ray((1.6, 1, -9), (0, 0, 1)).link) == "door"
    assert pick(scene, np.array([1.6, 1, -9]), np.array([0, 0, 1.0])).subject is van
    hits = []
    van.process_collision = lambda depth, other, point, normal, speed: hits.append((other, normal[2] > 0.9))
    van.velocity = 0, 0, 3
    (began,) = [events for events in (scene.step(1 / 30) for _ in range(6)) if len(events.began)]
    assert began.began.tolist() == [[0, 1]]
    assert link_named(van, began.links[0, 0]) == "door"
    assert set(hits) == {(post, True)}
    van.position = van.position + (0, 0, 0.02)
    assert link_named(van, scene.check_collisions().links[0, 0]) == "door"
    explanation = explain(van, post)
    assert explanation.push.any()
    assert explanation.sentence.endswith("The nearest link is door.")
    van.layer = 0
    assert not len(scene.check_collisions())


def test_only_an_exact_query_sees_a_link_that_has_no_collider():
    scene = Scene()
    van = scene.add(model("van"))
    scene.add(BALL, next(each.origin for each in van.model.joints if each.name == "flag") + (0.02, 0, 0))
    assert not len(scene.check_collisions())
    assert link_named(van, scene.check_collisions(exact=True).links[0, 0]) == "flag"


def test_a_filter_is_asked_about_subjects_and_spares_their_links():
    scene = Scene(ground=True)
    lorry = scene.add(model("lorry"))
    load = scene.add(BALL, (0, 2, -5))
    assert len(scene.check_collisions()) == 1
    load.ignore_collision = lambda other: other is lorry
    assert scene.resolve().converged
    assert not len(scene.step(0.1).began) + len(scene.check_collisions())
    assert load.position.tolist() == [0, 2, -5]


def test_the_picture_has_each_link_where_it_is():
    scene = Scene()
    van = scene.add(model("van"))
    van.joints["fork"] = 1.5
    heights = {batch.mesh: batch.instances[0, 1] for batch in batches_of(scene)}
    by_name = {link.name: heights[link.model.mesh] for link in van.model.links}
    assert by_name == pytest.approx({"body": 0, "door": 0, "fork": 1.5, "tip": 1.5, "flag": 0})


def test_a_refit_keeps_joints_and_hitches():
    scene = Scene(ground=True)
    van, trailer = scene.add(model("van")), scene.add(model("trailer"))
    trailer.hitch(van, at=(0, 1.1, -4), kingpin=kingpin())
    van.joints["tip"], trailer.yaw = 12, 10
    before = scene.positions
    for old in van.model, trailer.model:
        swap_source(scene, old, old.with_pieces(old.gabarites.pieces))
    assert (van.joints["tip"], trailer.tractor) == (12, van)
    assert scene.positions == pytest.approx(before)


def rigs_on_a_ramp(folder):
    """Rigs in the midst of a turn, with their tractors on a ramp and their trailers on the level."""
    path = folder / "room.obj"
    vertices, faces = room(ramp).mesh.triangles
    path.write_text(
        "".join(
            [*(f"v {x} {y} {z}\n" for x, y, z in vertices), *(f"f {a} {b} {c}\n" for a, b, c in faces + 1)]
        )
    )
    scene = Scene(ground=True)
    scene.add(ModelLoader(up="y", units="m").load_scenery(path), static=True)
    scene.add(model("van"), (0, 0, -25)).joints["left door"] = 33
    leaders = [rig_of(scene, kind, (x, 0, -4))[0] for kind, x in (("double", -15), ("jointed", 15))]
    for subject in scene.subjects:
        subject.name = "namesake"
    for leader in leaders:
        drive([leader], 4, 8, 13)
        leader.velocity = 0, 0, 0
    return scene, leaders


def link_positions(scene):
    return np.array([link.position for row in range(len(scene)) for link in links_at(scene, row)])


def test_a_scene_file_keeps_joints_and_hitches(tmp_path):
    scene, leaders = rigs_on_a_ramp(tmp_path)
    scene.save(tmp_path / "yard.toml")
    again = Scene.load(tmp_path / "yard.toml")
    assert link_positions(again) == pytest.approx(link_positions(scene), abs=1e-9)
    for each in scene, again:
        for leader in leaders:
            drive([each.subjects[leader.index]], 4, -8, 4)
    assert link_positions(again) == pytest.approx(link_positions(scene), abs=1e-4)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('hitch = { to = "nobody", at = [0, 0, 0], kingpin = [0, 0, 0] }', "no subject has that name"),
        ('hitch = { to = "crate" }', "needs to"),
        ("joints = { door = 3 }", "no joint 'door'"),
        ('joints = { door = "open" }', "finite number"),
        ("joints = 3", "joints must be"),
    ],
)
def test_a_bad_hitch_or_joint_in_a_file_is_named(tmp_path, line, cause):
    (tmp_path / "bad.toml").write_text(f'version = 4\n[[subject]]\nname = "crate"\nbox = [1, 1, 1]\n{line}\n')
    with pytest.raises(GabaritesError, match=cause):
        Scene.load(tmp_path / "bad.toml")


def test_a_snapshot_and_a_copy_keep_joints_and_hitches():
    scene = Scene(ground=True)
    tractor, trailer = coupled(scene)
    van = scene.add(model("van"), (20, 0, 0))
    van.joints["fork"] = 1
    snapshot, before = Snapshot.of(scene), pose_bytes(scene)
    twins = copy.deepcopy(scene), pickle.loads(pickle.dumps(scene))
    trailer.hitch(None)
    van.joints["fork"] = 2
    snapshot.restore(scene)
    assert (trailer.tractor, van.joints["fork"]) == (tractor, 1)
    assert {pose_bytes(each) for each in (scene, *twins)} == {before}
