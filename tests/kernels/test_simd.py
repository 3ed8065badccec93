import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import oracles
import stage
from gabarites import Gabarites, GabaritesError

AXES = np.array([[0, 1, -1, 0, 1, 2, 0.5], [1, 2, 3, 4, 6, 8, 0.25]])


@pytest.mark.parametrize("count", range(10))
def test_fill_gabarites_places_each_axis(count):
    random = np.random.default_rng(count)
    shapes, positions = random.integers(2, size=count), random.integers(-9, 9, (count, 3))
    rotations = Rotation.random(9, random_state=count).as_quat()[:count]
    world = Gabarites.fill_gabarites(AXES, shapes, positions, np.asfortranarray(rotations))
    assert world.shape == (count, 7)
    for row, axis, position, turn in zip(world, AXES[shapes], positions, map(Rotation.from_quat, rotations)):
        a, b = turn.apply(axis[:6].reshape(2, 3))
        np.testing.assert_allclose(row, [*(position + a), *(b - a), axis[6]], atol=1e-13)


@pytest.mark.parametrize(
    ("axes", "shape", "rows", "cause"),
    [(AXES, 2, 1, "shapes"), (AXES, -1, 1, "shapes"), (AXES[:, :6], 0, 1, "axes"), (AXES, 0, 2, "positions")],
)
def test_fill_gabarites_reads_nothing_out_of_bounds(axes, shape, rows, cause):
    with pytest.raises(GabaritesError, match=cause):
        Gabarites.fill_gabarites(axes, [shape], np.zeros((rows, 3)), [(0, 0, 0, 1)])


@pytest.mark.parametrize("count", range(1, 10))
def test_still_slow_and_fast_turners_move_side_by_side(count):
    random = np.random.default_rng(count)
    positions, turns = np.outer(range(count), (100.0, 0, 0)), Rotation.random(count, random_state=count)
    scene = stage.scene_of(oracles.ball(0.5), (positions, turns.as_quat()))
    rates = random.choice([0, 0.2, 0.2, 20], (count, 1))
    velocities, spins, before = (
        random.normal(size=(count, 3)),
        random.normal(size=(count, 3)) * rates,
        scene.rotations,
    )
    scene.set_velocities(velocities, spins)
    scene.step(0.05)
    np.testing.assert_allclose(scene.positions, positions + 0.05 * velocities, atol=1e-13)
    expected = Rotation.from_rotvec(0.05 * spins) * turns
    assert (Rotation.from_quat(scene.rotations) * expected.inv()).magnitude().max() < 1e-14
    assert np.array_equal(scene.rotations[rates[:, 0] == 0], before[rates[:, 0] == 0])
