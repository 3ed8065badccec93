"""Triangles and their trees, against least squares, FCL and plain loops."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import oracles
import stage
from gabarites import Box, Capsule, Gabarites, Hull, ModelLoader, Scene


def triangle_pair(random, kind):
    first, second = random.uniform(-1, 1, (2, 3, 3))
    if kind == "coplanar":
        first[:, 1] = second[:, 1] = 0
    if kind == "parallel":
        first[:, 1], second[:, 1] = 0, 10 ** random.uniform(-8, 0)
    if kind == "sliver":
        for each in (first, second)[: random.integers(1, 3)]:
            each[2] = (
                each[0] + (each[1] - each[0]) * random.random() + each[2] * 10 ** random.uniform(-16, -3)
            )
    if kind == "degenerate":
        second[1:] = second[random.integers(2, size=2)]
    if kind == "touching":
        second += (
            random.dirichlet((1, 1, 1)).round(random.choice([0, 1, 9])).clip(0, 1)[1:]
            @ (first[1:] - first[0])
            + first[0]
            - second[0]
        )
    if kind == "on a grid":
        first, second = random.integers(-1, 2, (2, 3, 3)) / 1.0
    return first, second


@pytest.mark.parametrize("offset", [0, 1e5])
@pytest.mark.parametrize(
    "kind", ["any", "coplanar", "parallel", "sliver", "degenerate", "touching", "on a grid"]
)
def test_two_triangles_against_least_squares(kind, offset):
    random, touches = np.random.default_rng(len(kind)), 0
    for trial in range(60):
        first, second = triangle_pair(random, kind)
        expected = max(oracles.signed_distance(first, second), 0)
        scene, turn, far = Scene(), Rotation.random(random_state=random), random.normal(size=3) * offset
        # Far off by its own coordinates in half of the trials, and by its pose in the rest.
        own = far * (trial % 2)
        scene.add(stage.scenery(turn.apply(first) + own), far - own, static=True)
        scene.add(stage.scenery(second), far, rotation=turn.as_quat(), static=True)
        found = scene.closest(0, 1)
        assert found.clearance == pytest.approx(expected, abs=5e-8)
        assert np.linalg.norm(found.normal) == pytest.approx(1)
        for triangle, point in zip((first, second), turn.inv().apply(found.points - far)):
            assert oracles.signed_distance(triangle, point[None]) < 1e-7
        touches += found.clearance == 0
    assert touches > 0 or kind in ("parallel", "sliver", "degenerate")


@pytest.fixture(scope="module")
def car():
    """Its classic capsule leaves its corners out, so it cannot be what rejects a pair."""
    return ModelLoader(fit="classic").load_model_standard("builtin:hatchback.obj")


@pytest.mark.parametrize(("poses", "offset"), [(stage.on_plane(40), 0), (stage.in_space(40), 1e5)])
def test_a_crowd_against_fcl(car, poses, offset):
    scene, tree = (
        stage.scene_of(car, (poses[0] + offset, poses[1])),
        oracles.fcl_mesh(stage.triangles_of(car)),
    )
    bodies = [oracles.fcl_placed(tree, *pose) for pose in zip(*poses)]
    near = [(i, j) for j in range(40) for i in range(j) if np.linalg.norm(poses[0][i] - poses[0][j]) < 6]
    gaps = {(i, j): oracles.fcl_gap(bodies[i], bodies[j]) for i, j in sorted(near)}
    for margin in (0.0, 0.5):
        found, expected = (
            scene.check_collisions(margin, exact=True),
            {k: gap for k, gap in gaps.items() if gap <= margin},
        )
        assert list(map(tuple, found.pairs.tolist())) == list(expected) and len(expected) > 5
        assert -found.depth == pytest.approx(list(expected.values()), abs=1e-8)
        assert (found.pieces == -1).all()
    own = found.pairs[(found.pairs == found.pairs[0, 1]).any(axis=1)]
    assert scene.subjects[found.pairs[0, 1]].check_collisions(0.5, exact=True).pairs.tolist() == own.tolist()
    assert [scene.closest(*pair, exact=True).clearance for pair in gaps] == pytest.approx(
        list(gaps.values()), abs=1e-8
    )


@pytest.mark.parametrize("kind", [Capsule, Box, Hull])
def test_a_piece_against_every_triangle_of_scenery(kind):
    random = np.random.default_rng(3)
    for _ in range(12):
        triangles = random.uniform(-3, 3, (12, 1, 3)) + random.uniform(-0.7, 0.7, (12, 3, 3))
        scene = oracles.tossed(random, [Gabarites.from_pieces([oracles.random_piece(random, kind)])], 2)
        scene.add(stage.scenery(triangles), static=True)
        piece = scene.subjects[0].gabarites_world.pieces[0]
        expected = min(oracles.piece_clearance(piece, Hull(triangle)) for triangle in triangles)
        forth, back = scene.closest(0, 1), scene.closest(1, 0)
        assert (forth.clearance, back.clearance) == pytest.approx((expected, expected), abs=1e-7)
        assert forth.normal == pytest.approx(-back.normal) and forth.pieces.tolist() == [0, -1]
        assert scene.closest(0, 1, exact=True).clearance == pytest.approx(max(expected, 0), abs=1e-7)


def test_rays_against_every_triangle(car):
    random, triangles = np.random.default_rng(0), stage.triangles_of(car)
    scene = oracles.tossed(random, [car] * 3, 3)
    origins, directions = random.uniform(-4, 4, (80, 3)), Rotation.random(80, random_state=1).apply((1, 0, 0))
    worlds = [
        Rotation.from_quat(s.rotation).apply(triangles.reshape(-1, 3)).reshape(-1, 3, 3) + s.position
        for s in scene.subjects
    ]
    each = np.array(
        [[oracles.ray_to_triangles(*ray, world) for world in worlds] for ray in zip(origins, directions)]
    )
    found = scene.cast_rays(origins, 3 * directions, exact=True)
    assert (
        found.distance == pytest.approx(each.min(axis=1), abs=1e-9)
        and 10 < np.isfinite(found.distance).sum() < 70
    )
    assert found.subject.tolist() == np.where(np.isfinite(each.min(axis=1)), each.argmin(axis=1), -1).tolist()
    row = found.distance.argmin()
    hit = scene.cast_ray(origins[row], directions[row], exact=True)
    assert hit.distance == pytest.approx(found.distance[row]) and hit.normal @ directions[row] < 0


def test_no_ray_slips_through_a_seam():
    scene = Scene()
    scene.add(stage.scenery(stage.sheet((0, 0, 0), (8, 0, 0), (0, 0, 8), (16, 16))), static=True)
    aims = np.array([(x, 0, z) for x in np.arange(0.25, 8, 0.25) for z in np.arange(0.25, 8, 0.25)])
    for eye in ((4.1, 3.3, 0.7), (900, 700, -100)):
        assert scene.cast_rays(eye, aims - eye).distance == pytest.approx(np.linalg.norm(aims - eye, axis=1))


def test_doubled_and_degenerate_triangles_change_nothing():
    wall = stage.sheet((-5, 0, 2), (10, 0, 0), (0, 3, 0), (3, 2))
    faulty = np.vstack([*[wall] * 300, wall[:, ::-1], wall[:, [0, 1, 1]], wall[:, [2, 2, 2]]])
    scene = Scene()
    scene.add(stage.scenery(faulty), static=True)
    assert scene.clearance(oracles.ball(0.5), [(0, 1, 0), (0, 1, 2.2)]).distance == pytest.approx([1.5, 0])
    assert scene.cast_rays((0, 1, 0), (0, 0, 1)).distance == pytest.approx([2])


def test_a_tree_over_ever_smaller_triangles_stays_shallow():
    sizes = 0.8 ** np.arange(150)[:, None, None] * 1e6
    place, scene = stage.scenery(sizes * [[1, 0, 0], [1.1, 0.1, 0], [1, 0, 0.1]]), Scene()
    children, level, depth = place.mesh.bvh.nodes[:, -4:].astype(int), np.array([0]), 0
    while len(level := children[level][children[level] > 0]):
        depth += 1
    scene.add(place, static=True)
    assert depth <= 25 and scene.clearance(oracles.ball(1), (-3, 0, 0)).distance == pytest.approx([2])


def test_a_mesh_is_a_surface_and_bare_pieces_are_solid():
    large, small = (stage.model_of(trimesh.creation.box((side,) * 3)) for side in (4, 1))
    scene = Scene()
    scene.add(large)
    scene.add(small, (0, 1, 0))
    scene.add(Gabarites.from_box((2, 2, 2)), (0, 1.5, 0))
    assert scene.closest(0, 1, exact=True).clearance == pytest.approx(1)
    found = scene.check_collisions(exact=True)
    assert (found.pairs.tolist(), found.depth.tolist()) == ([[1, 2]], [0])


def test_a_copy_of_a_scene_builds_its_own_trees(car):
    scene = stage.scene_of(car, stage.on_plane(10))
    before = scene.check_collisions(1.0, exact=True).depth
    copy = pickle.loads(pickle.dumps(scene))
    del scene
    assert copy.check_collisions(1.0, exact=True).depth.tolist() == before.tolist() != []


def test_a_scene_with_no_meshes_brings_in_none_of_their_kernels():
    program = """
from gabarites import ModelLoader, Scene, Gabarites
from gabarites.kernels.registry import all_kernels
scene = Scene((30, 30))
scene.add_many(ModelLoader().load_model_standard("builtin:van.obj"), [(0, 0, 0), (1, 0, 0)])
scene.add(Gabarites.from_box((1, 1, 1)), (0, 0, 2), static=True)
scene.check_collisions(), scene.resolve(), scene.step(0.1), scene.closest(0, 1)
scene.cast_ray((0, 1, 9), (0, 0, -1))
print(*sorted({each.group.name for each in all_kernels() if each.is_ready}))
"""
    jobs = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert jobs == ["COLLIDE", "LOAD", "QUERY", "RESOLVE", "SOLIDS", "STEP", "WALLS"]
