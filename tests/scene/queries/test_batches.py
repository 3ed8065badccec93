"""Batches of poses and rays, and the prisms of outlines."""

import gc
import pickle

import numpy as np
import pytest
import shapely
from scipy.spatial.transform import Rotation

import oracles
import stage
from gabarites import Gabarites, GabaritesError, Scene

BALL = oracles.ball(0.5)


@pytest.mark.parametrize("seed", range(3))
def test_a_batch_gives_what_single_queries_give(seed):
    random = np.random.default_rng(seed)
    shapes = [oracles.random_pieces(random, random.integers(1, 7)) for _ in range(8)] + [stage.car(8)]
    scene, shape = oracles.tossed(random, shapes * 2, 9), shapes[-1 - seed]
    positions, rotations = random.uniform(-11, 11, (40, 3)), Rotation.random(40, random_state=seed).as_quat()
    found, rays = scene.clearance(shape, positions, rotations), scene.cast_rays(positions, -positions, skip=3)
    near = scene.clearance(shape, positions, rotations, 1.0, skip=[0, scene.subjects[1]])
    for row, pose in enumerate(zip(positions, rotations)):
        hit = scene.cast_ray(pose[0], -pose[0], skip=3)
        assert rays.distance[row] == pytest.approx(hit.distance if hit else np.inf)
        trial = scene.add(shape, pose[0], rotation=pose[1])
        gaps = np.array([scene.closest(trial, other).clearance for other in range(18)]).clip(0)
        scene.remove(trial)
        assert (found.distance[row], gaps[found.subject[row]]) == pytest.approx((gaps.min(),) * 2, abs=1e-9)
        assert near.distance[row] == pytest.approx(
            gaps[2:].min() if gaps[2:].min() <= 1 else np.inf, abs=1e-9
        )
    assert 0 < (found.distance == 0).sum() < 40 and ((near.subject < 0) == np.isinf(near.distance)).all()


@pytest.mark.parametrize("exact", [False, True])
def test_both_batches_give_the_point_and_the_normal(exact):
    scene = Scene()
    scene.add(oracles.ball(1), (0, 0, 5))
    scene.add(Gabarites.from_box((2, 2, 2)), (5, 0, 0))
    scene.add(stage.scenery(stage.sheet((-1, -3, -1), (2, 0, 0), (0, 0, 2), (3, 3))), static=True)
    ways = np.array([(0, 0, 1), (1, 0, 0), (0, -1, 0), (0, 1.0, 0)])
    points = np.array([(0, 0, 4), (4, 0, 0), (0, -3, 0), (np.nan,) * 3])
    normals = np.vstack([-ways[:3], points[3]])
    for found in (
        scene.cast_rays((0, 0, 0), 7 * ways, exact=exact),
        scene.clearance(BALL, 2 * ways, max_distance=2, exact=exact),
    ):
        assert found.subject.tolist() == [0, 1, 2, -1]
        assert found.point == pytest.approx(points, abs=1e-6, nan_ok=True)
        assert found.normal == pytest.approx(normals, abs=1e-6, nan_ok=True)


def test_the_points_are_those_of_the_moment_of_asking():
    scene = Scene()
    scene.add(stage.scenery(stage.sheet((-1, 0, -1), (2, 0, 0), (0, 0, 2), (30, 30))), (0, 1, 0), static=True)
    positions = np.array([(0.2, 3, 0.1), (0.2, 1.4, 0.1)])
    found = scene.clearance(BALL, positions)
    positions += 9
    scene.subjects[0].position = (5, 5, 5)
    scene.remove(0)
    del scene
    gc.collect()
    for each in (pickle.loads(pickle.dumps(found)), found):
        assert each.distance == pytest.approx([1.5, 0])
        assert each.point == pytest.approx(np.array([(0.2, 1, 0.1)] * 2), abs=1e-6)
        assert each.normal == pytest.approx(np.array([(0, 1, 0)] * 2), abs=1e-6)


def test_threads_change_no_answer(monkeypatch):
    scene, poses, answers = stage.scene_of(stage.car(), stage.on_plane(50)), stage.on_plane(3000, 20), []
    for threads in (1, 3):
        monkeypatch.setattr("gabarites.collision.threads.most_threads", threads)
        answers.append(scene.clearance(BALL, *poses).distance.tolist())
    assert answers[0] == answers[1]


def test_no_poses_and_no_subjects():
    scene = Scene()
    found = scene.clearance(BALL, [(0, 0, 0)])
    assert (found.distance.tolist(), found.subject.tolist()) == ([np.inf], [-1])
    scene.add(BALL)
    for nothing in (
        scene.clearance(BALL, [], []),
        scene.cast_rays([], []),
        scene.clearance(BALL, np.empty((0, 3))),
    ):
        assert nothing.distance.shape == nothing.subject.shape == (0,)
    assert scene.clearance(BALL, (3, 0, 0), max_distance=2).distance.tolist() == [2]


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda s: s.clearance("car.obj", [(0, 0, 0)]), "needs a Model or Gabarites, not str"),
        (lambda s: s.clearance(BALL, [(0, 0, 0), (0, np.nan, 0)]), r"positions\[1\] must be finite"),
        (
            lambda s: s.clearance(BALL, np.zeros((2, 3)), [(0, 0, 0, 1)]),
            r"rotations must have shape \(2, 4\)",
        ),
        (lambda s: s.clearance(BALL, (0, 0, 0), max_distance=-1), "max_distance must not be negative"),
        (lambda s: s.clearance(BALL, (0, 0, 0), skip=4), "4 is not a subject"),
        (lambda s: s.clearance(BALL, (0, 0, 0), skip=np.array(4)), "4 is not a subject"),
        (lambda s: s.clearance(BALL, (0, 0, 0), skip="wall"), "'wall' is not a subject"),
        (lambda s: s.clearance(BALL, (0, 0, 0), skip=[False]), "not a mask"),
        (lambda s: s.clearance(BALL, (0, 0, 0), max_distance=None), "not None"),
        (lambda s: s.cast_rays((0, 0, 0), [(1, 0, 0), (0, 0, 0)]), r"directions\[1\] must not be zero"),
        (lambda s: s.cast_rays(np.ones((2, 3)), np.ones((3, 3))), "2 origins for 3 directions"),
    ],
)
def test_bad_questions(ask, cause):
    with pytest.raises(GabaritesError, match=cause):
        ask(Scene())


@pytest.mark.parametrize("seed", range(6))
def test_a_prism_against_shapely(seed):
    random = np.random.default_rng(seed)
    angles = (np.arange(count := 5 + 7 * seed) + random.random(count)) * 2 * np.pi / count * (-1) ** seed
    outline = random.uniform(1, 6, (count, 1)) * np.column_stack([np.cos(angles), np.sin(angles)]) + 1e5 * (
        seed % 2
    )
    repeated = np.vstack([outline.repeat(random.integers(1, 3, count), axis=0), outline[:1]])
    scene, points = Scene(), outline.mean(axis=0) + random.uniform(-7, 7, (300, 2))
    shape = scene.add(Gabarites.from_polygon(repeated, 2)).gabarites_on_load
    found = scene.clearance(oracles.ball(0), np.insert(points, 1, 1.0, axis=1)).distance
    assert found == pytest.approx(
        shapely.distance(shapely.Polygon(outline), shapely.points(points)), abs=1e-8
    )
    assert len(shape.pieces) < count - 2 and {0, 2} == set(
        np.concatenate([h.vertices[:, 1] for h in shape.hulls])
    )


@pytest.mark.parametrize(
    ("outline", "cause"),
    [
        ([(0, 0), (2, 2), (2, 0), (0, 2)], "crosses itself: its sides from corners 0 and 2"),
        ([(0, 0), (1, 1), (3, 3), (3, -1), (1, 1), (0, 2)], "crosses itself at one of its corners"),
        ([(0, 0), (1, 0), (1, 1)] * 2, "goes round twice"),
        ([(0, 0), (1, 0), (2, 0)], "doubles back at corner 0"),
        ([(0, 0), (0, 0), (1, 1)], "three different corners, not 2"),
        ([(0, 0, 0)] * 3, "outline must have shape"),
        (np.zeros((10_001, 2)), "at most 10,000"),
    ],
)
def test_bad_outlines(outline, cause):
    with pytest.raises(GabaritesError, match=cause):
        Gabarites.from_polygon(outline, 1)
