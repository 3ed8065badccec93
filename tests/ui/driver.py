"""A real window on a virtual screen, driven by xdotool."""

import contextlib
import functools
import json
import multiprocessing.forkserver
import os
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import ImageGrab

PROBE = Path(__file__).with_name("probe.py")
PATIENCE = 240  # seconds: enough for a cold compile on a busy machine


@pytest.fixture(scope="session")
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@functools.cache
def warm_processes():
    """Makes processes that have the product imported already, which saves each window three seconds."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["ui.driver", "ui.warm"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(PROBE.parents[1]), prepend=os.pathsep)
        multiprocessing.forkserver.ensure_running()
    return context


def run_probe(folder, environment, words, is_cold):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(Path(words[0], "errors"), os.O_WRONLY), sys.stderr.fileno())
    sys.argv = [str(PROBE), *map(str, words)]
    if is_cold:
        os.execv(sys.executable, [sys.executable, *sys.argv])
    runpy.run_path(str(PROBE))


class Viewer:
    def __init__(self, display, folder, arguments, is_cold=False):
        """One that `is_cold` starts in a new interpreter, as it does for a user."""
        self.display, self.folder, self._probe = display, folder, folder / ".probe"
        shutil.rmtree(self._probe, ignore_errors=True)
        self._probe.mkdir()
        (self._probe / "errors").touch()
        self._environment = {**os.environ, "DISPLAY": display}
        self._environment.pop("WAYLAND_DISPLAY", None)
        words = [self._probe, "--size", "1024x640", *arguments]
        self.process = warm_processes().Process(
            target=run_probe, args=(folder, self._environment, words, is_cold)
        )
        self.process.start()

    @property
    def errors(self):
        return (self._probe / "errors").read_text()

    def focus(self):
        self.until(lambda state: state["frame"] > 2)
        self.window = self.xdotool("search", "--onlyvisible", "--name", "Gabarites").split()[0]
        self.xdotool("windowmove", self.window, 0, 0, "windowfocus", "--sync", self.window)

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(
            command, env=self._environment, capture_output=True, text=True, check=True
        ).stdout

    def until(self, holds):
        deadline, state = time.monotonic() + PATIENCE, None
        while time.monotonic() < deadline:
            assert self.process.is_alive(), self.errors
            if (self._probe / "state").exists():
                state = json.loads((self._probe / "state").read_text())
                assert state["gl_error"] == "GL_NO_ERROR"
                if holds(state):
                    return state
            time.sleep(0.01)
        pytest.fail(f"the window never got there: {state}\n{self.errors}")

    def settle(self):
        """The state once the window has taken in all that was sent."""
        before = self.until(bool)["settled"]
        self._request("settle")
        return self.until(lambda state: state["settled"] > before)

    def _request(self, name, text=""):
        (self._probe / "request").write_text(text)
        (self._probe / "request").replace(self._probe / name)

    @contextlib.contextmanager
    def watching(self):
        """Within this block every frame is drawn, as it is for a person."""
        self._request("watched")
        yield
        (self._probe / "watched").unlink()

    def send(self, *words):
        self.xdotool(*words)
        return self.settle()

    def press(self, *keys):
        return [self.send("key", key) for key in keys][-1]

    def type(self, text):
        self.send("type", "--delay", 2, text)
        return self.press("Return")

    def click(self, x, y):
        self.send("mousemove", round(x), round(y))
        return self.send("click", 1)

    def click_on(self, label, across=0.5):
        left, top, right, bottom = self.until(lambda state: label in state["controls"])["controls"][label]
        assert bottom <= self.until(bool)["pixels"][1], f"{label} is out of reach"
        return self.click(left + (right - left) * across, (top + bottom) / 2)

    def at_ease(self):
        """The state once all work is in, and has started no more."""
        state = self.settle()
        while state["working"]:
            self.until(lambda state: not state["working"])
            state = self.settle()
        return state

    def drag(self, start, end, button=1):
        self.send("mousemove", *map(round, start))
        self.send("mousedown", button)
        self.send("mousemove", *(round((a + b) / 2) for a, b in zip(start, end)))
        self.send("mousemove", *map(round, end))
        return self.send("mouseup", button)

    def drop(self, *paths):
        self._request("drop", "\n".join(map(str, paths)))
        return self.settle()

    def break_down(self, function):
        self._request("fault", function)
        return self.settle()

    def screen(self):
        """The picture on the screen, once it is at its best."""
        with self.watching():
            self.settle()
            frame = self.until(lambda state: state["in_full"])["frame"]
            shown = self.until(lambda state: state["frame"] > frame)
            return ImageGrab.grab((0, 0, *shown["pixels"]), xdisplay=self.display)

    def photograph(self):
        """With GABARITES_PHOTOS set to a folder, keeps the screen there for a person to look at."""
        if folder := os.environ.get("GABARITES_PHOTOS"):
            self.at_ease()
            self.screen().save(Path(folder, f"{self.folder.name}-{self.until(bool)['frame']:05}.png"))

    def quit(self, key="ctrl+q"):
        self.xdotool("key", key)
        assert self.exit_status() == 0
        assert "Traceback" not in self.errors

    def exit_status(self):
        self.process.join(PATIENCE)
        return self.process.exitcode


@pytest.fixture
def open_viewer(display, tmp_path):
    viewers = []

    def start(*arguments, wait=True, is_cold=False):
        viewers.append(viewer := Viewer(display, tmp_path, arguments, is_cold))
        if wait:
            viewer.focus()
            viewer.until(lambda state: state["ready"])
        return viewer

    yield start
    for viewer in viewers:
        viewer.process.kill()
        viewer.process.join()
