"""The tree that a scene keeps between queries follows every change, against balls measured by numpy."""

import numpy as np
import pytest

import oracles
from gabarites import Scene
from gabarites.collision.queries import subject_tree

BALL = oracles.ball(0.5)


def hold_to_numpy(scene, points):
    radii = np.array([subject.gabarites_world.pieces[0].radius for subject in scene.subjects])
    gaps = (np.linalg.norm(points[:, None] - scene.positions, axis=2) - radii - 0.5).clip(0)
    found = scene.clearance(BALL, points)
    assert found.distance == pytest.approx(gaps.min(axis=1), abs=1e-6)
    assert found.subject.tolist() == gaps.argmin(axis=1).tolist()  # the earliest row, in a tie too


def test_every_kind_of_change_is_seen():
    random = np.random.default_rng(0)
    points = random.uniform(-8, 8, (100, 3))
    scene = Scene()
    scene.add_many(BALL, random.uniform(-7, 7, (300, 3)))
    before = scene.positions
    scene.set_velocities(random.normal(size=(300, 3)))
    changes = [
        lambda: None,
        lambda: setattr(scene.subjects[7], "position", points[0]),
        lambda: scene.step(0.1),
        scene.resolve,
        lambda: scene.set_poses(before[::-1], scene.rotations),
        lambda: scene.remove(3),
        lambda: (scene.remove(0), scene.add(BALL, points[1])),
        lambda: scene.add(oracles.ball(3), points[2]),
        lambda: scene.set_poses(np.zeros((len(scene), 3)), scene.rotations),
    ]
    for change in changes:
        change()
        hold_to_numpy(scene, points)


def test_the_tree_is_kept_then_refitted_then_built_anew(monkeypatch):
    calls = []
    for name in ("_grow", "_refit"):
        work = getattr(subject_tree, name)
        monkeypatch.setattr(subject_tree, name, lambda *given, n=name, w=work: calls.append(n) or w(*given))
    random = np.random.default_rng(0)
    scene = Scene()
    scene.add_many(BALL, random.uniform(-50, 50, (500, 3)))

    def calls_after_moving_to(positions):
        scene.set_poses(positions, scene.rotations)
        calls.clear()
        scene.cast_rays((0, 0, 0), (1, 0, 0))
        scene.cast_ray((0, 0, 0), (1, 0, 0), skip=3)
        scene.clearance(oracles.ball(1), (0, 0, 0))
        return calls

    assert calls_after_moving_to(scene.positions) == ["_grow", "_refit"]
    assert calls_after_moving_to(scene.positions) == []
    assert calls_after_moving_to(scene.positions + random.normal(0, 0.1, (500, 3))) == ["_refit"]
    assert calls_after_moving_to(random.permutation(scene.positions)) == ["_refit", "_grow", "_refit"]


def test_subjects_ever_closer_together_give_a_shallow_tree():
    scene = Scene()
    scene.add_many(BALL, 0.5 ** np.arange(900)[:, None] * (1e6, 0, 0))
    assert scene.cast_ray((-10, 0, 0), (1, 0, 0)).distance == pytest.approx(9.5)
