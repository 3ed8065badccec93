"""Runs every command and snippet of the README and docs/, page by page, as a reader would."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from gabarites.assets import MODELS
from gabarites.cli.arguments import _VERBS, parse
from gabarites.cli.main import main
from gabarites.scene.io.scene_file import read_scene_file

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_app_run_passes_on_every_verb():
    passed_on = re.search(r"^ +(.*)\) exec gabarites", (ROOT / "app/run").read_text(), re.MULTILINE)[1]
    assert set(_VERBS) - set(passed_on.split(" | ")) == {"view"}


def run_command(line, request):
    program, *arguments = shlex.split(line, comments=True)
    if program == "tests/run":
        # It is running now. Only its benchmarks' front door is left to try.
        assert os.access(ROOT / program, os.X_OK)
        if arguments:
            done = subprocess.run(
                [sys.executable, "-m", *arguments, "none"], cwd=ROOT / "tests", capture_output=True, text=True
            )
            assert "no benchmark named none:" in done.stderr
    elif program == "app/run":
        # Whichever environment runs the tests, the script makes or finds its own.
        headless = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
        subprocess.run(["bash", ROOT / program, *arguments], env=headless, check=True)
        assert Image.open("gabarites.png").size == (1280, 720)
        Path("gabarites.png").unlink()
    elif parse(arguments).verb == "view":
        viewer = request.getfixturevalue("open_viewer")(*arguments)
        assert viewer.settle()["poses"]
        viewer.quit()
    else:
        assert program == "gabarites" and main(arguments) == int("exits with 1" in line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_page_is_true(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cars").mkdir()
    for name in ("sedan.obj", "sedan.mtl", "van.obj", "van.mtl"):
        shutil.copyfile(MODELS / name, tmp_path / "cars" / name)
    shutil.copyfile(MODELS / "sedan.obj", "my_car.obj")
    shutil.copyfile(MODELS / "sedan.mtl", "sedan.mtl")
    text, names = page.read_text("utf-8"), {}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "sh":
            for line in block.splitlines():
                run_command(line, request)
        elif language == "python" and page.name != "live.md":  # tests/live runs those, with a display
            exec(compile(block, page.name, "exec"), names)
        elif language == "toml" and "[[subject]]" in block:
            Path("scene.toml").write_text(block)
            assert read_scene_file("scene.toml").subjects
        elif language == "toml":
            shutil.copyfile("my_car.obj", "car.obj")
            Path("car.gabarites.toml").write_text(block)
            assert main(["inspect", "car.obj"]) == 0
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / target).exists(), target
