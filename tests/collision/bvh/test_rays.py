"""The single-precision boxes of a ray's traversal lose no triangle."""

import numpy as np
import pytest

import oracles
from gabarites.collision.bvh.build import build_bvh
from gabarites.collision.bvh.rays import first_triangle


def hits_on(triangles, origins, directions, reach=np.inf):
    bvh = build_bvh(triangles.copy())
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    found = [
        first_triangle(bvh.ray_nodes, bvh.corners, tuple(origin), tuple(direction), reach)
        for origin, direction in zip(origins, directions)
    ]
    distances, normals, rows = map(np.array, zip(*found))
    return distances, normals, np.where(rows < 0, -1, bvh.order[rows]), directions


@pytest.mark.parametrize("count", [1, 4, 5, 17, 70, 1500])
@pytest.mark.parametrize(("size", "offset", "distance"), [(1, 0, 3), (1e-3, 0, 1e-2), (1e3, 5e6, 1e5)])
def test_rays_against_every_triangle(count, size, offset, distance):
    random = np.random.default_rng(count)
    triangles = offset + size * (random.uniform(-1, 1, (count, 1, 3)) + random.normal(0, 0.05, (count, 3, 3)))
    aims = triangles[random.integers(count, size=60)].mean(axis=1) + random.normal(0, 0.01 * size, (60, 3))
    directions = random.normal(size=(60, 3))
    directions[:20] = np.eye(3)[random.integers(3, size=20)] * random.choice([-1, 1], (20, 1))
    origins = aims - directions * distance * random.random((60, 1))
    distances, normals, faces, directions = hits_on(triangles, origins, directions)
    expected = [oracles.ray_to_triangles(*ray, triangles) for ray in zip(origins, directions)]
    assert distances == pytest.approx(expected, rel=1e-7)
    is_hit = faces >= 0
    assert is_hit.sum() > 5 and (is_hit == np.isfinite(distances)).all()
    edges = np.diff(triangles[faces[is_hit]], axis=1)
    assert np.einsum("nek,nk->ne", edges, normals[is_hit]) == pytest.approx(0, abs=1e-9 * size)
    assert ((normals * directions).sum(axis=1)[is_hit] < 0).all()


def test_a_ray_hits_the_very_corner_of_a_small_triangle_in_a_huge_mesh():
    random = np.random.default_rng(0)
    triangles = random.uniform(-5e3, 5e3, (300, 1, 3)) + [[0, 0, 0], [0.01, 0, 0], [0, 0, 0.01]]
    aims = triangles[:, 0] + (1e-8, 0, 1e-8)
    directions = random.normal(size=(300, 3))
    _, _, faces, _ = hits_on(triangles, aims - 100 * directions, directions)
    assert faces.tolist() == list(range(300))


def test_nothing_is_hit_beyond_the_reach():
    floor = np.array([[[-1, 0, -1], [1, 0, -1], [0, 0, 1.0]]])
    origins = np.array([[0, 1.9, 0], [0, 2.1, 0]])
    distances, *_ = hits_on(floor, origins, np.array([[0, -1.0, 0]] * 2), reach=2.0)
    assert distances == pytest.approx([1.9, np.inf])
