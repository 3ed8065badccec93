"""Kinematic subjects, as the viewer makes them during a drag and in playback."""

import pytest

import oracles
from gabarites import Gabarites, Scene
from gabarites.scene.edits import kinematic, set_source

BALL = oracles.ball(0.5)


def overlapping_pair():
    scene = Scene((20, 20))
    return scene, scene.add(BALL), scene.add(BALL, (0.6, 0, 0))


def test_a_kinematic_subject_gives_way_to_no_mass_and_keeps_its_own():
    scene, held, heavy = overlapping_pair()
    held.mass, heavy.mass = 2, 5000
    with kinematic([held]):
        assert (held.mass, held.static) == (2, False)
        scene.resolve()
    assert (held.position[0], heavy.position[0]) == pytest.approx((0, 1), abs=0.005)

    heavy.position = (0.6, 0, 0)
    scene.resolve()
    assert (held.position[0], heavy.position[0]) == pytest.approx((-0.4, 0.6), abs=0.005)


def test_a_static_subject_stops_a_kinematic_one():
    scene, held, post = overlapping_pair()
    post.static = True
    with kinematic([held]):
        scene.resolve()
    assert (held.position[0], post.position[0]) == pytest.approx((-0.4, 0.6), abs=0.005)


def test_a_kinematic_subject_ignores_its_velocity_until_it_is_let_go():
    scene = Scene((20, 20))
    held = scene.add(BALL)
    held.velocity = (3, 0, 0)
    with kinematic([held]):
        scene.step(0.5)
    assert held.position[0] == 0
    scene.step(0.5)
    assert held.position[0] == pytest.approx(1.5)


def test_subjects_are_let_go_after_an_error_and_after_a_removal():
    scene, first, second = overlapping_pair()
    gone = scene.add(BALL, (5, 0, 0))
    with pytest.raises(KeyError), kinematic([gone, first]):
        scene.remove(gone)
        raise KeyError
    scene.resolve()
    assert (first.position[0], second.position[0]) == pytest.approx((-0.2, 0.8), abs=0.005)


def test_one_subject_can_take_another_shape():
    scene, first, second = overlapping_pair()
    set_source(second, Gabarites.from_box((0.1, 0.1, 0.1)))
    assert first.gabarites_on_load is BALL
    assert scene.closest(first, second).clearance == pytest.approx(0.05)
