"""The choice between quick and full drawing, given made-up frame times."""

from gabarites.render.renderer import Pacing


def choices(pacing, full_seconds, quick_seconds, frames=100):
    """Whether each frame of a view that keeps moving is drawn quickly."""
    hurried = []
    for _ in range(frames):
        hurried.append(pacing.hurries)
        if pacing.hurries:
            pacing.note_quick_frame(quick_seconds)
        else:
            pacing.note_full_frame(full_seconds)
    return hurried


def test_a_weak_gpu_soon_draws_quickly_and_keeps_to_that():
    for quick_seconds in (0.001, 0.02, 0.09):
        assert choices(Pacing(hurries=False), 0.1, quick_seconds) == [False] * 3 + [True] * 97


def test_one_slow_frame_changes_nothing():
    pacing = Pacing(hurries=False)
    for seconds in (0.005, 0.9, 0.005, 0.9, 0.9, 0.005):
        pacing.note_full_frame(seconds)
        assert not pacing.hurries


def test_full_drawing_comes_back_when_the_scene_gets_lighter():
    pacing = Pacing(hurries=False)
    choices(pacing, 0.1, 0.02)
    assert not any(choices(pacing, 0.01, 0.002)[10:])


def test_a_software_driver_that_proves_fast_draws_in_full():
    assert not any(choices(Pacing(hurries=True), 0.01, 0.002)[10:])
    assert all(choices(Pacing(hurries=True), 0.3, 0.03))
