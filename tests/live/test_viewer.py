"""`TheApp.launch`, with the real window in its own process."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

from gabarites import Gabarites, GabaritesError, Run, Scene, TheApp
from ui.driver import PATIENCE

BOX = Gabarites.from_box((2, 1, 4), center=(0, 0.5, 0))
SIZE = 800, 500


@pytest.fixture(autouse=True)
def _on_the_display(display, monkeypatch, tmp_path):
    monkeypatch.setenv("DISPLAY", display)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.chdir(tmp_path)


def until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def xdotool(*words):
    return subprocess.run(["xdotool", *words], capture_output=True, text=True).stdout.split()


def windows():
    return xdotool("search", "--onlyvisible", "--name", "Gabarites")


def focus():
    until(windows)
    xdotool("windowfocus", "--sync", windows()[0])


def magenta():
    red, green, blue = np.asarray(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]), int).T[:3]
    return ((red > 200) & (green < 90) & (blue > 200)).sum()


def test_a_program_is_stopped_at_a_hit_stepped_saved_and_let_go(capfd):
    scene = Scene(ground=True)
    scene.add(BOX, name="parked")
    mover = scene.add(BOX, name="mover")
    steps = []

    def program():
        while viewer.is_open:
            mover.position = 0, 0, len(steps) / 4 - 10.125
            steps.append(None)
            viewer.sync(time=len(steps) / 10)

    with TheApp(scene, size=SIZE).launch(stop_at_hit=True) as viewer:
        viewer.draw("path", plan=[(-3, 9), (-3, -3), (3, -3)], color=(1, 0, 1))
        thread = threading.Thread(target=program)
        thread.start()
        focus()
        until(lambda: magenta() > 50)
        assert len(steps) == 26, "the first sync at which they touch"
        until(lambda: xdotool("key", "period") or time.sleep(0.5) or len(steps) > 26)
        held_at = len(steps)
        assert held_at < 40

        xdotool("key", "ctrl+shift+r")
        time.sleep(1)
        until(lambda: xdotool("key", "Return") or time.sleep(0.5) or Path("run.csv").exists())
        assert Run.load("run.csv").encounters()[0].time == pytest.approx(2.55, abs=0.01)

        xdotool("key", "p")
        until(lambda: len(steps) > 1000)
        xdotool("key", "ctrl+q")
        thread.join(PATIENCE)
        assert not viewer.is_open
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_frozen_window_never_holds_the_program_and_a_dead_one_lets_it_go():
    scene = Scene(ground=True)
    scene.add_many(BOX, [(3 * k, 0, 0) for k in range(300)])
    viewer = TheApp(scene, size=SIZE).launch(stop_at_hit=True)
    viewer._process.send_signal(signal.SIGSTOP)
    for _ in range(5000):  # more than the pipe and the backlog hold
        scene.set_poses(scene.positions + 0.001, scene.rotations)
        viewer.sync()
    scene.add(BOX, scene.positions[0])
    threading.Timer(0.2, viewer._process.kill).start()
    viewer.sync()  # which is held at the hit
    assert not viewer.is_open and viewer._process.returncode is not None
    viewer.sync()
    viewer.wait()


@pytest.mark.parametrize("ending", ["", "import os; os._exit(1)\n"], ids=["ends", "dies"])
def test_the_window_goes_with_a_program_that_is_typed_at_the_prompt(ending):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-i"], text=True, **pipes) as prompt:
        prompt.stdin.write(f"from gabarites import *\nTheApp(Scene(), size={SIZE}).launch()\n")
        prompt.stdin.flush()
        until(windows)
        _, errors = prompt.communicate(ending, PATIENCE)  # which waits for all who share its standard error
    assert "Traceback" not in errors
    until(lambda: not windows())


def test_a_time_that_goes_back_is_counted_on():
    with TheApp(Scene()).launch() as viewer:
        shown = []
        for own in -5, 2, 0, 1, None:
            viewer.sync(own)
            shown.append(viewer._recorder.last.time)
        with pytest.raises(GabaritesError, match="time must be finite"):
            viewer.sync(np.nan)
    assert shown == pytest.approx([-5, 2, 2 + 1 / 60, 3 + 1 / 60, 3 + 2 / 60])


def test_what_cannot_be_launched_is_refused_with_its_cause(monkeypatch):
    with pytest.raises(GabaritesError, match="needs a scene"):
        TheApp().launch()
    with pytest.raises(GabaritesError, match="never calls on_step"):
        TheApp(Scene(), on_step=print).launch()
    monkeypatch.delenv("DISPLAY")
    with pytest.raises(GabaritesError, match="no display"):
        TheApp(Scene()).launch()
