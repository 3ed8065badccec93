import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from gabarites.geometry.pieces import Box, Capsule, Hull, corners_of
from gabarites.loading.primitives import concavity, hull_of, piece_of

SHIFT = np.array([30.0, -2, 7])


def placed(mesh, seed):
    turn = Rotation.random(random_state=seed).as_matrix()
    return (mesh.vertices @ turn + SHIFT).astype(np.float32).astype(float), turn


@pytest.mark.parametrize("seed", range(4))
def test_a_box_is_recognised_however_it_is_turned_or_cut_up(seed):
    mesh = trimesh.creation.box((1, 1, 3))
    piece = piece_of(placed(mesh.subdivide(), seed)[0])
    assert isinstance(piece, Box)
    misses = np.linalg.norm(corners_of(piece)[:, None] - placed(mesh, seed)[0], axis=2)
    assert misses.min(axis=0).max() < 1e-4


@pytest.mark.parametrize("mesh", [trimesh.creation.icosphere(1), trimesh.creation.uv_sphere(count=(8, 8))])
def test_a_sphere_is_recognised(mesh):
    a, b, radius = piece_of(placed(mesh, 0)[0])
    assert (*a, *b, radius) == pytest.approx((*SHIFT, *SHIFT, 1), abs=1e-4)


@pytest.mark.parametrize("length", [0.2, 1, 6])
def test_a_capsule_is_recognised(length):
    points, turn = placed(trimesh.creation.capsule(length, 0.5, (12, 12)), 1)
    piece = piece_of(points)
    assert isinstance(piece, Capsule)
    assert abs((piece.b - piece.a) @ turn[2]) == pytest.approx(length, abs=0.02)
    assert piece.radius == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    "mesh",
    [
        trimesh.creation.cylinder(1, 1.4),
        trimesh.creation.cylinder(0.2, 5),
        trimesh.creation.cone(1, 2),
        trimesh.creation.icosphere(2).apply_scale((1, 1, 1.3)),
        trimesh.Trimesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)]),
    ],
)
def test_anything_else_is_a_hull(mesh):
    assert isinstance(piece_of(placed(mesh, 2)[0]), Hull)
    assert concavity(mesh.vertices, mesh.faces.astype(np.int32)) < 1e-9


def test_a_dense_hull_keeps_its_bounds_with_fewer_vertices():
    points = trimesh.creation.icosphere(4).vertices * (1, 1, 3)
    vertices = hull_of(points).vertices
    assert len(vertices) <= 600
    assert np.ptp(vertices, axis=0) == pytest.approx(np.ptp(points, axis=0))
