import numpy as np
import pytest

from gabarites import Gabarites, Scene
from gabarites.workbench.actions import arranging
from gabarites.workbench.bench import Workbench
from gabarites.workbench.movers import Program, Resolver
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Stage


def bench_with_two_crates(is_simulated=False):
    scene = Scene(ground=True)
    held = scene.add(Gabarites.from_box((2, 2, 2)), (0, 1, 0))
    other = scene.add(Gabarites.from_box((2, 2, 2)), (3, 1, 0))
    held.mass, other.mass = 3, 50
    bench = Workbench(Notices())
    bench.load("", lambda: Stage(scene, Program() if is_simulated else Resolver()))
    bench.selection.select(held)
    return bench, held, other


def test_a_dragged_subject_pushes_a_heavier_one_aside_and_is_then_as_light_as_before():
    bench, held, other = bench_with_two_crates()
    arranging.place(bench, held, np.array([2.0, 1, 0]), held.rotation)
    assert (held.position[0], other.position[0]) == pytest.approx((2, 4), abs=0.01)
    assert (held.mass, held.static) == (3, False)
    other.position = (3, 1, 0)
    bench.scene.resolve()
    assert held.position[0] == pytest.approx(2 - 50 / 53, abs=0.01)


def test_a_subject_that_is_held_in_a_simulation_stays_put_and_is_never_made_static():
    bench, held, other = bench_with_two_crates(is_simulated=True)
    seen = []
    other.process_collision = lambda *_: seen.append((held.mass, held.static))
    held.velocity, other.velocity = (0, 0, 5), (-5, 0, 0)
    bench.playback.controls.dragging = True
    for _ in range(30):
        bench.playback.step()
    assert set(seen) == {(3, False)}
    assert held.position == pytest.approx((0, 1, 0), abs=1e-3)
