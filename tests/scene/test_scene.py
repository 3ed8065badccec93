import copy
import pickle

import numpy as np
import pytest

import oracles
import stage
from gabarites import Gabarites, GabaritesError, Scene, circle_hits_rectangle, segment_distance
from gabarites.scene.scene import state_of

ZERO, LEVEL, NAN = (0, 0, 0), (0, 0, 0, 1), float("nan")


def test_handles_follow_their_subjects_through_adds_and_removes():
    random, scene, living = np.random.default_rng(0), Scene(), {}
    shapes = [oracles.random_capsules(random, count) for count in (1, 1, 2, 3, 1, 2)]
    for turn in range(300):
        if len(living) > 12 or (living and random.random() < 0.4):
            subject = list(living)[random.integers(len(living))]
            scene.remove(subject if turn % 2 else subject.index)
            del living[subject]
            assert not subject.alive
        else:
            shape, position = shapes[random.integers(6)], random.uniform(-2, 2, 3).tolist()
            living[scene.add(shape, position)] = shape, position
        assert scene.subjects == tuple(living)
        assert [(each.gabarites_on_load, each.position.tolist()) for each in living] == list(living.values())
        if turn % 20 == 0 and living:
            assert scene.check_collisions().depth == pytest.approx(list(oracles.brute_force(scene).values()))


def test_a_contact_outlasts_the_removal_of_an_earlier_subject():
    scene = stage.scene_of(oracles.ball(1), ([(9, 0, 0), ZERO, (1, 0, 0)], None))
    scene.subjects[1].reaction = "sensor"
    scene.step(0.1)
    scene.remove(0)
    assert not len(scene.step(0.1).began)
    scene.subjects[1].position = (5, 0, 0)
    assert scene.step(0.1).ended.tolist() == [[0, 1]]


@pytest.mark.parametrize("table", [None, (10, 10)])
def test_an_empty_scene_answers_with_nothing(table):
    scene = Scene(table)
    scene.set_poses(np.empty((0, 3)), np.empty((0, 4)))
    assert scene.check_collisions().normal.shape == (0, 3) and scene.step(0.1).began.shape == (0, 2)
    assert scene.resolve().converged and scene.cast_ray(ZERO, (1, 0, 0)) is None


def test_poses_of_any_layout_are_copied_and_normalised():
    scene, positions = stage.crowd(2, 0.3), np.arange(6.0).reshape(2, 3)
    positions.flags.writeable = False
    scene.set_poses(positions, np.asfortranarray([(0, 0, 0, 2), (0, 3, 0, 3)], np.float32))
    scene.positions[:] = 9
    assert np.array_equal(scene.positions, positions) and scene.subjects[1].yaw == pytest.approx(90)
    assert scene.rotations[0].tolist() == [0, 0, 0, 1]
    assert scene.subjects[1].gabarites_world.capsules[0].b == pytest.approx([4.35, 4.9, 5])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda scene: pickle.loads(pickle.dumps(scene))])
def test_a_copy_lives_its_own_life(duplicate):
    scene = stage.crowd(20, 0.5)
    count, twin = len(scene.check_collisions()), duplicate(scene)
    twin.remove(twin.subjects[0])
    assert twin.resolve().converged and np.array_equal(twin.subjects[3].position, twin.positions[3])
    assert len(scene.check_collisions()) == count > 0


def assign(name, value):
    return lambda scene: setattr(scene.subjects[0], name, value)


def removed():
    scene = stage.crowd(1, 0.3)
    (subject,) = scene.subjects
    scene.remove(subject)
    return subject


BAD_INPUT = [
    (r"positions\[1\] must be finite", lambda scene: scene.set_poses([ZERO, (NAN, 0, 0)], [LEVEL] * 2)),
    (r"rotations\[1\] is a zero quaternion", lambda scene: scene.set_poses([ZERO] * 2, [LEVEL, (0,) * 4])),
    (r"positions must have shape \(2, 3\)", lambda scene: scene.set_poses([ZERO], [LEVEL])),
    ("positions must be numbers", lambda scene: scene.set_poses([ZERO, (1,)], [LEVEL] * 2)),
    ("angular_velocities", lambda scene: scene.set_velocities(np.ones((2, 3)), np.full((2, 3), np.inf))),
    ("position must be numbers", lambda scene: scene.add(stage.car(), (10**400, 0, 0))),
    ("position must have shape", lambda scene: scene.add(stage.car(), (1, 2))),
    ("not both", lambda scene: scene.add(stage.car(), yaw=1, rotation=LEVEL)),
    ("paint must be from 0 to 1", lambda scene: scene.add(stage.car(), paint=(255, 0, 0))),
    ("needs a Model or Gabarites", lambda scene: scene.add("car.obj")),
    ("kind must be a subclass", lambda scene: scene.add(stage.car(), kind=dict)),
    ("rotations must have shape", lambda scene: scene.add_many(stage.car(), [ZERO], [LEVEL] * 2)),
    ("margin must not be negative", lambda scene: scene.check_collisions(-1)),
    ("margin must be one number", lambda scene: scene.check_collisions(np.ones(2))),
    ("dt must not be negative", lambda scene: scene.step(-0.1)),
    ("dt must be finite", lambda scene: scene.step(NAN)),
    ("two different subjects", lambda scene: scene.closest(1, 1)),
    ("2 is not a subject", lambda scene: scene.remove(2)),
    ("another scene", lambda scene: scene.remove(stage.crowd(1, 0.3).subjects[0])),
    ("was removed", lambda scene: scene.remove(removed())),
    ("was removed", lambda _: removed().velocity),
    ("direction must not be zero", lambda scene: scene.cast_ray(ZERO, ZERO)),
    ("max_distance must be one number", lambda scene: scene.cast_ray(ZERO, (1, 0, 0), np.ones(2))),
    ("table must have a width", lambda scene: setattr(scene, "table", (0, 5))),
    ("velocity must be finite", assign("velocity", (0, NAN, 0))),
    ("zero quaternion", assign("rotation", (0, 0, 0, 0))),
    ("mass must be above 0", assign("mass", 0)),
    ("restitution must be from 0 to 1", assign("restitution", 2)),
    ("one of push, bounce, sensor", assign("reaction", "explode")),
    ("layer must be an integer", assign("layer", 1.5)),
    ("must be a function", assign("process_collision", 3)),
    ("radius must not be negative", lambda _: oracles.ball(-1)),
    ("at least one capsule", lambda _: Gabarites.from_capsules([])),
    ("capsules must be a list", lambda _: Gabarites.from_capsules(1.5)),
    (r"capsule 0 must be \(a, b, radius\)", lambda _: Gabarites.from_capsules(np.ones((1, 7)) / 3)),
    (r"capsule 0 must be \(a, b, radius\)", lambda _: Gabarites.from_capsules(np.ones((1, 2, 3)))),
    ("size must not be negative", lambda _: Gabarites.from_box((1, -1, 1))),
    ("b1 must have shape", lambda _: segment_distance(ZERO, ZERO, ZERO, (1, 2))),
    ("radius must not be negative", lambda _: circle_hits_rectangle((0, 0), -1, (0, 0), (1, 1))),
]


@pytest.mark.parametrize(("message", "call"), BAD_INPUT)
def test_bad_input_is_named_in_one_line_and_changes_nothing(message, call):
    scene = stage.crowd(2, 0.9)
    before = pickle.dumps(
        [scene.table, [state_of(scene).store[name] for name in state_of(scene).store._columns]]
    )
    with pytest.raises(GabaritesError, match=message) as raised:
        call(scene)
    assert "\n" not in str(raised.value)
    assert (
        pickle.dumps([scene.table, [state_of(scene).store[name] for name in state_of(scene).store._columns]])
        == before
    )
