"""Two shapes that both move, against dense sampling of the second's pose as the first sees it."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import oracles
import stage
from gabarites import Scene
from gabarites.collision.sweeps.legs import Leg
from gabarites.collision.sweeps.pairs import sweep_pair
from gabarites.collision.tables import Pose
from gabarites.kernels.registry import KernelGroup, prepare
from gabarites.scene.forms import Form
from gabarites.scene.storage.shape_tables import shapes_of


def random_leg(random, shape):
    start = tuple(random.uniform(-2.5, 2.5, 3)), tuple(Rotation.random(random_state=random).as_quat())
    return Leg(shape, Pose(*start), tuple(random.uniform(-4, 4, 3)), tuple(random.uniform(-1.8, 1.8, 3)))


def poses_on(leg, fractions):
    position, rotation = leg.start
    turns = Rotation.from_rotvec(np.outer(fractions, leg.turn))
    return position + np.outer(fractions, leg.shift), turns * Rotation.from_quat(rotation)


def gaps_at(sources, legs, fractions, exact):
    (origins, frames), (positions, rotations) = (poses_on(leg, fractions) for leg in legs)
    scene = Scene()
    scene.add(sources[0])
    seen = frames.inv().apply(positions - origins), (frames.inv() * rotations).as_quat()
    return scene.clearance(sources[1], *seen, exact=exact).distance


@pytest.mark.parametrize("exact", [False, True])
def test_the_least_gap_and_the_first_time_within_a_distance(exact):
    random = np.random.default_rng(0)
    prepare(KernelGroup.MESH_SWEEPS)
    soup = random.uniform(-1.5, 1.5, (30, 1, 3)) + random.normal(0, 0.2, (30, 3, 3))
    mesh = stage.model_of(stage.soup(soup))
    fractions = np.linspace(0, 1, 500)
    touches = 0
    for trial in range(40):
        sources = [oracles.random_pieces(random, random.integers(1, 4)) for _ in range(2)]
        if exact:
            sources = [[mesh, mesh], [mesh, sources[1]], [sources[0], mesh]][trial % 3]
        shapes = shapes_of(sources, Form.MESH)
        legs = random_leg(random, 0), random_leg(random, 1)
        gaps = gaps_at(sources, legs, fractions, exact)

        gap, at = sweep_pair(shapes, *legs, 0.0, np.inf)
        assert gap <= gaps.min() + 5e-4 and gaps[fractions < at - 1e-4].min(initial=1) > 0
        assert gaps_at(sources, legs, [at], exact)[0] == pytest.approx(gap, abs=1e-4)
        touches += gap == 0

        near = gap + 0.3
        _, at = sweep_pair(shapes, *legs, near, near)
        assert gaps[fractions < at - 1e-4].min(initial=np.inf) > near
        assert gaps_at(sources, legs, [at], exact)[0] <= near + 1e-4
        if gap > 0.01:
            assert sweep_pair(shapes, *legs, 0.0, gap - 0.01).at == np.inf
    assert 3 < touches < 37
