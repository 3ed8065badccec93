"""The window after an offscreen picture or a slow frame, on a weak GPU, and on a denser screen."""

import os
import subprocess
import sys


def run_script(display, folder, script):
    environment = {**os.environ, "DISPLAY": display}
    environment.pop("WAYLAND_DISPLAY", None)
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_program_renders_and_opens_the_window_by_turns(display, tmp_path):
    script = """
from gabarites import Gabarites, Scene, TheApp

def on_step(dt):
    if app._interface:
        app._interface.is_open = False
        print("shown")

scene = Scene()
scene.add(Gabarites.from_capsules([((0, 1, 0), (0, 1, 2), 1)]))
app = TheApp(scene, on_step=on_step, size=(640, 400))
for name in ("first.png", "second.png"):
    app.render(name)
    app.run()
"""
    assert len(run_script(display, tmp_path, script)) >= 2
    assert (tmp_path / "first.png").read_bytes() == (tmp_path / "second.png").read_bytes()


def test_new_pixels_are_seen_though_no_new_size_in_points_is_reported(display, tmp_path):
    script = """
import time
from gabarites.ui.window import Window
import glfw

window = Window((640, 400))
window.present()
glfw.set_window_size_callback(window._handle, lambda *_: None)
glfw.set_window_size(window._handle, 900, 500)
deadline = time.monotonic() + 20
while window.pixels == (640, 400) and time.monotonic() < deadline:
    window.rest(0.05)
print(*window.pixels)
"""
    assert run_script(display, tmp_path, script) == ["900", "500"]


def test_a_task_that_ends_within_one_slow_frame_has_its_result_drawn(display, tmp_path):
    script = """
import time
from gabarites.render.camera import Camera
from gabarites.ui import interface
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Stage

interface._SLEEP_AFTER = 0.01
bench = Workbench(Notices(), in_background=True)
ui = interface.Interface(bench, Camera(), (640, 400))
bench.load("", lambda: Stage(bench.scene, bench.stage.mover))
while not ui.is_asleep():
    bench.poll()
    bench.playback.paused = True

ui.read_input(0.02)
bench.tasks.submit("", lambda: "result", print)
ui.draw_panels(0)
while not bench.tasks.idle:
    time.sleep(0.05)
    bench.poll()
print(ui.is_asleep())
"""
    assert run_script(display, tmp_path, script) == ["result", "False"]


def test_a_gpu_that_is_too_slow_turns_to_quick_drawing(open_viewer, monkeypatch):
    # Mesa's software driver on one thread, under a GPU's name.
    monkeypatch.setenv("force_gl_renderer", "A weak GPU")
    monkeypatch.setenv("LP_NUM_THREADS", "1")
    viewer = open_viewer("--demo", "railway")
    with viewer.watching():
        assert viewer.until(lambda state: state["hurries"])["driver"] == "A weak GPU"
    viewer.quit()
