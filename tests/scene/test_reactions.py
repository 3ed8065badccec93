"""Reactions and filters."""

import numpy as np
import pytest

import oracles
import stage
from gabarites import GabaritesError, Scene, SceneSubj


def firing_range(shell_first=True):
    """A shell that will fly through two cars in one step."""
    scene = Scene()
    if shell_first:
        shell = scene.add(oracles.ball(0.05), (-5, 0.9, 0))
    near, far = scene.add_many(stage.car(), [(0, 0, 0), (4, 0, 0)])
    if not shell_first:
        shell = scene.add(oracles.ball(0.05), (-5, 0.9, 0))
    shell.velocity, shell.reaction = (900, 0, 0), "sensor"
    return scene, shell, near, far


def test_each_side_hears_of_a_hit_from_its_own_point_of_view():
    heard = {}

    class Listener(SceneSubj):
        def process_collision(self, depth, other, point, normal, hit_speed):
            heard[self.index] = [depth, other.index, *point, *normal, hit_speed]

    scene = Scene()
    scene.add_many(oracles.ball(1), [(0, 0, 0), (2.1, 0, 0)], kind=Listener)[0].velocity = (2, 0, 0)
    scene.step(0.1)
    assert heard[0] == pytest.approx([0.1, 1, 1.1, 0, 0, 1, 0, 0, 2])
    assert heard[1] == pytest.approx([0.1, 0, 1.1, 0, 0, -1, 0, 0, 2])


@pytest.mark.parametrize("shell_first", [True, False])
def test_both_sides_hear_of_a_hit_that_removes_them(shell_first):
    (scene, shell, near, far), wrecks = firing_range(shell_first), []

    def explode(depth, other, *_):
        scene.remove(shell)
        scene.remove(other)
        assert not shell.alive

    def burn(depth, other, *_):
        wrecks.append(scene.add(stage.car(), near.position + other.velocity))
        scene.remove(near)

    shell.process_collision, near.process_collision = explode, burn
    events = scene.step(1 / 60)
    assert scene.subjects == (far, *wrecks) and [wreck.position[0] for wreck in wrecks] == [900]
    assert [{events.subjects[i], events.subjects[j]} for i, j in events.began] == [
        {shell, near},
        {shell, far},
    ]
    with pytest.raises(GabaritesError, match="removed"):
        near.position = (0, 0, 0)
    assert not len(scene.step(1 / 60).ended)


def test_a_reaction_that_raises_robs_no_other_and_leaves_the_scene_sound():
    (scene, shell, near, far), heard = firing_range(), []

    def fail(*_):
        scene.remove(near)
        raise KeyError("mine")

    near.process_collision, far.process_collision = fail, lambda depth, other, *_: heard.append(other)
    with pytest.raises(KeyError, match="mine"):
        scene.step(1 / 60)
    assert heard == [shell] and scene.subjects == (shell, far)
    scene.step(1 / 60)
    assert shell.position[0] == pytest.approx(25)


def test_a_reaction_may_query_but_not_step():
    (scene, shell, near, _), counts = firing_range(), []
    near.process_collision = lambda *_: (counts.append(len(scene.check_collisions(99))), scene.step(1))
    with pytest.raises(GabaritesError, match="cannot step from inside process_collision"):
        scene.step(1 / 60)
    assert counts == [3] and shell.position[0] == pytest.approx(10)


@pytest.mark.parametrize("call", [Scene.check_collisions, Scene.resolve, lambda scene: scene.step(1 / 60)])
def test_a_filter_that_raises_leaves_the_scene_as_it_was(call):
    scene, asked = stage.crowd(30, 0.6), []
    at_first = len(scene.check_collisions(0.5 if call is Scene.resolve else 0))

    def fail_late(other):
        asked.append(other)
        if len(asked) >= 2 * at_first:  # so, in `resolve`, only once subjects have moved
            scene.remove(other)

    scene.set_velocities(np.ones((30, 3)))
    for subject in scene.subjects:
        subject.ignore_collision = fail_late
    before = scene.positions
    with pytest.raises(GabaritesError, match="cannot remove a subject from inside ignore_collision"):
        call(scene)
    assert np.array_equal(scene.positions, before)


def test_layers_and_filters_leave_out_just_their_pairs():
    random, scene = np.random.default_rng(0), stage.crowd(150, 0.9)
    everything = scene.check_collisions().pairs.tolist()
    layers, masks = random.integers(0, 8, (2, 150))
    for subject, layer, mask in zip(scene.subjects, layers, masks):
        subject.layer, subject.mask = layer, mask
    for subject in scene.subjects[::2]:
        subject.ignore_collision = lambda other: other.index % 3 == 0
    expected = [
        [i, j]
        for i, j in everything
        if all(layers[a] & masks[b] and (a % 2 or b % 3) for a, b in ((i, j), (j, i)))
    ]
    assert 20 < len(expected) < len(everything) and scene.check_collisions().pairs.tolist() == expected
    assert sorted(scene.step(0).began.tolist()) == expected


def test_a_ricochet_passes_through_what_it_ignores():
    scene = Scene()
    shell, gun, _ = (scene.add(oracles.ball(0.5), (x, 0, 0), static=x != 0) for x in (0, -4, 2))
    shell.velocity, shell.reaction, shell.restitution = (10, 0, 0), "bounce", 1
    shell.ignore_collision = lambda other: other is gun
    assert scene.step(1).began.tolist() == [[0, 2]]
    assert shell.position[0] == pytest.approx(-8, abs=0.02)
