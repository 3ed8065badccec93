import numpy as np
import pytest
import trimesh

from fitting.meshes import car
from gabarites import Box, Capsule, Hull, Scene
from gabarites.fitting.approaches import (
    LEAST,
    OBSTACLES,
    Views,
    planned_rotations,
    shuffled_together,
)
from gabarites.fitting.first_touch import first_touches
from gabarites.fitting.piece_table import table_of
from gabarites.fitting.unit_mesh import unit_mesh
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import moved

CAR = car()


def test_pieces_touch_their_copy_and_obstacles_where_they_are_first_no_distance_apart():
    random = np.random.default_rng(3)
    box = Box(
        np.array([0.1, 0, -0.2]),
        trimesh.transformations.random_rotation_matrix(random.random(3))[:3, :3],
        np.array([0.1, 0.2, 0.4]),
    )
    pieces = [Capsule(*random.uniform(-0.4, 0.4, (2, 3)), 0.1), box, Hull(random.uniform(-0.2, 0.3, (12, 3)))]
    mesh = unit_mesh(*CAR)
    views = Views(mesh.vertices, mesh.faces, planned_rotations(random, 12, 12), 12, 65)
    approaches = shuffled_together(
        random, [views.copies(random, 20, 0.1), *(views.obstacles(random, kind, 8) for kind in OBSTACLES)]
    )
    for (first, second), row, found in zip(
        approaches.attitudes, approaches.rows, first_touches(table_of(pieces), approaches)
    ):
        face = Hull(np.array([(0, y, z) for y in row[:2] for z in row[2:4]]))
        coming = (
            [face]
            if second < 0
            else [
                moved(each, approaches.rotations[second].T, np.array([0, row[0], row[2]])) for each in pieces
            ]
        )
        scene, x, gap = Scene(), 2.0, 1.0
        scene.add(
            Gabarites.from_pieces(moved(each, approaches.rotations[first].T, np.zeros(3)) for each in pieces)
        )
        other = scene.add(Gabarites.from_pieces(coming))
        while x > row[LEAST] and gap > 1e-6:
            other.position = x, 0, 0
            x -= max(gap := scene.closest(0, 1).clearance, 0)
        assert found == pytest.approx(max(x, row[LEAST]), abs=1e-3)
