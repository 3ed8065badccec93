from itertools import combinations, product

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import oracles
from gabarites import Box, Capsule, Gabarites, GabaritesError, Hull, Scene

KINDS = list(product((Capsule, Box, Hull), repeat=2))
QUARTER_TURNS = Rotation.create_group("O").as_quat()


def to_piece(point, piece):
    return oracles.piece_clearance(Hull(point[None]), piece)


def check_pair(scene):
    first, second = (subject.gabarites_world.pieces[0] for subject in scene.subjects)
    found, truth = scene.closest(0, 1), oracles.piece_clearance(first, second)
    assert found.clearance == pytest.approx(truth, abs=1e-7)
    assert [to_piece(*each) for each in zip(found.points, (first, second))] == pytest.approx([0, 0], abs=1e-5)
    if abs(truth) > 1e-7:
        assert len(scene.check_collisions()) == (truth < 0)
    return found


@pytest.mark.parametrize("kinds", KINDS)
@pytest.mark.parametrize("offset", [0, 1e5])
def test_pieces_apart_deep_and_just_touching(kinds, offset):
    random = np.random.default_rng(KINDS.index(kinds))
    for spread in (0.1, 0.7, 2) * 15:
        shapes = [Gabarites.from_pieces([oracles.random_piece(random, kind)]) for kind in kinds]
        scene = oracles.tossed(random, shapes, spread)
        scene.set_poses(scene.positions + offset, scene.rotations)
        found = check_pair(scene)
        scene.subjects[1].position -= found.normal * found.clearance
        assert check_pair(scene).clearance == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize("kinds", KINDS)
@pytest.mark.parametrize("is_turned", [False, True])
def test_pieces_flat_on_flat_and_degenerate(kinds, is_turned):
    random = np.random.default_rng(KINDS.index(kinds))
    for _ in range(100):
        scene, whole = Scene(), Rotation.random(random_state=random) if is_turned else Rotation.identity()
        for kind in kinds:
            shape = Gabarites.from_pieces([oracles.random_piece(random, kind, on_grid=True)])
            turn = whole * Rotation.from_quat(random.choice(QUARTER_TURNS))
            scene.add(shape, whole.apply(random.integers(-2, 3, 3) / 2), rotation=turn.as_quat())
        check_pair(scene)


@pytest.mark.parametrize(
    "piece",
    [
        Box((0, 0, 0), np.eye(3), (2, 2, 2)),
        Hull(2 * oracles.CORNERS),
        Capsule((-1, -0.5, 0), (1, -0.5, 0), 0.5),
    ],
)
def test_a_face_on_a_face_meets_in_the_middle_of_their_patch(piece):
    scene = Scene()
    scene.add(Gabarites.from_box((20, 2, 20)))
    scene.add(Gabarites.from_pieces([piece]), (10, 1.9, 3))
    np.testing.assert_allclose(scene.check_collisions().point, [(9.5, 0.95, 3)], atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_contacts_name_their_deepest_pieces(seed):
    random = np.random.default_rng(seed)
    scene = oracles.tossed(
        random, [oracles.random_pieces(random, count) for count in (1, 2, 3, 5, 6, 1)], 2.2
    )
    pieces, truth = [subject.gabarites_world.pieces for subject in scene.subjects], {}
    for i, j in combinations(range(len(scene)), 2):
        gaps = np.array([[oracles.piece_clearance(a, b) for b in pieces[j]] for a in pieces[i]])
        assert gaps[tuple(scene.closest(i, j).pieces)] == pytest.approx(gaps.min(), abs=1e-7)
        if gaps.min() <= 0.3:
            truth[i, j] = gaps
    found = scene.check_collisions(margin=0.3)
    assert list(map(tuple, found.pairs.tolist())) == list(truth) != []
    for gaps, depth, named in zip(truth.values(), found.depth, found.pieces):
        assert (-depth, gaps[tuple(named)]) == pytest.approx((gaps.min(),) * 2, abs=1e-7)
    for subject in scene.subjects:
        own, rows = subject.check_collisions(0.3), (found.pairs == subject.index).any(axis=1)
        for name in ("pairs", "pieces", "depth", "normal", "point"):
            np.testing.assert_array_equal(getattr(own, name), getattr(found, name)[rows])


def test_a_ray_stops_at_the_first_surface():
    random, hits = np.random.default_rng(0), 0
    for _ in range(40):
        scene, origin = (
            oracles.tossed(random, [oracles.random_pieces(random, 2)], 0.3),
            random.normal(size=3) * 9,
        )
        direction, pieces = random.normal(size=3) * 0.6 - origin, scene.subjects[0].gabarites_world.pieces
        hit = scene.cast_ray(origin, direction)
        end = hit.point - 1e-4 * direction if hit else origin + 2 * direction
        assert min(oracles.piece_clearance(Capsule(origin, end, 0), piece) for piece in pieces) > 0
        if hit:
            hits += 1
            assert min(to_piece(hit.point + 0.01 * hit.normal, each) for each in pieces) == pytest.approx(
                0.01, abs=5e-3
            )
            assert min(to_piece(hit.point, piece) for piece in pieces) == pytest.approx(0, abs=1e-7)
    assert 10 < hits < 40


@pytest.mark.parametrize("table", [None, (40, 40)])
def test_mixed_pieces_are_pulled_apart(table):
    random = np.random.default_rng(1)
    scene = oracles.tossed(random, [oracles.random_pieces(random, 3) for _ in range(12)], 2)
    scene.table = table
    assert scene.resolve().converged
    for first, second in combinations([subject.gabarites_world.pieces for subject in scene.subjects], 2):
        assert min(oracles.piece_clearance(a, b) for a in first for b in second) > 0


@pytest.mark.parametrize("kinds", KINDS)
def test_a_step_finds_the_first_touch(kinds):
    random = np.random.default_rng(3)
    scene = oracles.tossed(
        random,
        [
            Gabarites.from_pieces([oracles.random_piece(random, kind), Capsule((0, 0, 0), (0, 0, 0), 0.2)])
            for kind in kinds
        ],
        0,
    )
    target, shell = scene.subjects
    shell.position, shell.velocity, shell.reaction = (-9, 0, 0), (900, 0, 0), "sensor"
    (time,) = scene.step(0.02).time
    shell.position = (-9 + 900 * time, 0, 0)
    gaps = [
        oracles.piece_clearance(a, b)
        for a in target.gabarites_world.pieces
        for b in shell.gabarites_world.pieces
    ]
    assert min(gaps) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("pieces", "cause"),
    [
        ([], "at least one piece"),
        (Hull(np.eye(3)), "must be a list"),
        ([((0, 0, 0), (1, 0, 0), 1)], "piece 0 must be a Capsule, a Box or a Hull"),
        ([Box((0, 0, 0), np.ones((3, 3)), (1, 1, 1))], "piece 0: axes must be three unit rows"),
        ([Hull(np.eye(3)), Hull(np.empty((0, 3)))], "piece 1: a hull needs"),
        ([Hull([(0, 0, np.nan)])], "finite"),
    ],
)
def test_bad_pieces_are_named(pieces, cause):
    with pytest.raises(GabaritesError, match=cause):
        Gabarites.from_pieces(pieces)
