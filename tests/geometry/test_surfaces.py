import numpy as np
import pytest
import trimesh

from gabarites import Box, Capsule, Hull
from gabarites.geometry.surfaces import surface_of


@pytest.mark.parametrize(
    ("piece", "volume"),
    [
        (Box(np.ones(3), np.eye(3), np.array([1.0, 2, 3])), 6),
        (Hull(np.vstack([np.eye(3), np.zeros(3), np.full(3, 0.1)])), 1 / 6),
        (Capsule(np.zeros(3), np.array([1.0, 2, 2]), 1.0), (3 + 4 / 3) * np.pi),
    ],
)
def test_a_surface_faces_out_and_holds_its_volume(piece, volume):
    vertices, _, faces = surface_of(piece)
    assert trimesh.Trimesh(vertices, faces).volume == pytest.approx(volume, rel=0.03)


def test_a_flat_piece_has_two_sides():
    vertices, _, faces = surface_of(Box(np.zeros(3), np.eye(3), np.array([2.0, 0, 3])))
    assert trimesh.Trimesh(vertices, faces).area == pytest.approx(12)
