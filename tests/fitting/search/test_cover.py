import numpy as np

from fitting.meshes import outside, points_on, triangle
from gabarites.fitting.piece_table import table_of
from gabarites.fitting.search.cover import growth_to_cover
from stage import capsules_of


def test_covering_closes_the_gap_between_capsules_that_hold_the_corners():
    vertices, faces = triangle((0, 0, 0), (1, 0, 0), (0.5, 0.75**0.5, 0))
    balls = np.column_stack([vertices, vertices, [0.55] * 3])
    points = points_on(vertices, faces, 20_000)
    assert outside(balls, points).max() > 0.02
    balls[:, 6] = 0.55 + growth_to_cover(table_of(capsules_of(balls)), vertices, faces)
    assert -0.01 < outside(balls, points).max() <= 0
