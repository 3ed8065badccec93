"""A program that gives TheApp its own `on_step` keeps state that the viewer cannot wind back."""

import pytest

from gabarites import Gabarites, Scene
from gabarites.workbench.actions import arranging, undoing
from gabarites.workbench.bench import Workbench
from gabarites.workbench.movers import Program
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Stage


class Gun:
    """Replaces its bullet at every step, and would fail on a handle that had gone stale."""

    def __init__(self):
        self.scene = Scene()
        self.shots = 0
        self.bullet = self.scene.add(Gabarites.from_box((1, 1, 1)))

    def step(self, _):
        self.scene.remove(self.bullet)
        self.shots += 1
        self.bullet = self.scene.add(Gabarites.from_box((1, 1, 1)), (self.shots, 0, 0))


@pytest.fixture
def wound_back():
    gun = Gun()
    stage = Stage(gun.scene, Program(gun.step))
    bench = Workbench(Notices())
    bench.load("", lambda: stage)
    bench.playback._records = True
    for _ in range(10):
        bench.playback.step()
    bench.playback.wind_to(5)
    bench.playback.wind_to(3)
    assert gun.scene.positions[:, 0].tolist() == [3] and not gun.bullet.alive
    return gun, bench


def test_the_next_step_goes_on_from_the_present(wound_back):
    gun, bench = wound_back
    bench.playback.step()
    assert gun.scene.positions[:, 0].tolist() == [11] and len(bench.playback.timeline.moments) == 12


def test_an_edit_is_made_in_the_present_and_is_not_undone_once_the_program_has_gone_on(wound_back):
    gun, bench = wound_back
    arranging.add(bench, [arranging.OBSTACLE], gun.scene.positions[0] * 0 + (50, 0, 0))
    bench.playback.step()
    undoing.undo(bench)
    assert sorted(gun.scene.positions[:, 0]) == [11, 50] and gun.bullet.alive


def test_closing_hands_the_scene_back_as_the_program_left_it(wound_back):
    gun, bench = wound_back
    bench.close()
    assert gun.bullet.position[0] == 10
