"""What other graphics drivers need: strict OpenGL 3.3, the path of a GPU, two contexts, and freed memory."""

import contextlib
import gc
import os
import subprocess
import sys
from dataclasses import replace

import moderngl
import numpy as np
import pytest
from PIL import Image

from gabarites import TheApp
from gabarites.render.camera import Camera, Rect
from gabarites.render.offscreen import Offscreen, still_of
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notices
from gabarites.workbench.pictures import outline_of, scene_picture
from gabarites.workbench.stage import Request


@pytest.fixture(scope="module")
def shot():
    bench = Workbench(Notices())
    bench.open(Request(count=2))
    camera = Camera(rect=Rect(0, 0, 240, 150))
    camera.frame(outline_of(bench))
    yield scene_picture(bench, bench.scene.check_collisions()), camera
    bench.close()


@pytest.mark.skipif(sys.platform != "linux", reason="it needs Mesa")
def test_strict_opengl_3_3_draws_the_same_picture(tmp_path):
    strict = {"MESA_EXTENSION_OVERRIDE": "-GL_ARB_ES2_compatibility", "MESA_GL_VERSION_OVERRIDE": "3.3"}
    pictures = []
    for name, settings in (("usual.png", {}), ("strict.png", strict)):
        command = [
            sys.executable,
            "-m",
            "gabarites",
            "render",
            "--count",
            "2",
            "--size",
            "240x150",
            "-o",
            name,
        ]
        subprocess.run(command, cwd=tmp_path, env=os.environ | settings, check=True)
        with Image.open(tmp_path / name) as image:
            pictures.append(np.asarray(image, float))
    assert np.abs(pictures[0] - pictures[1]).mean() < 0.5 < pictures[0].std()


def test_a_fast_driver_draws_a_moving_view_in_full(shot):
    pictures = {}
    for hurries, pace in ((True, "still"), (True, "moving"), (False, "moving")):
        with contextlib.closing(Offscreen()) as renderer:
            renderer.pacing.hurries = hurries
            pictures[hurries, pace] = np.asarray(still_of(renderer, *shot, pace=pace), float)
            assert renderer.owes_detail == (hurries and pace == "moving")
    best = pictures[True, "still"]
    assert (
        np.abs(pictures[False, "moving"] - best).mean()
        < 0.05
        < np.abs(pictures[True, "moving"] - best).mean()
    )


def test_two_apps_draw_by_turns():
    with (
        contextlib.closing(TheApp(size=(200, 120))) as first,
        contextlib.closing(TheApp(size=(90, 70))) as second,
    ):
        alone = first.draw_frame(0)
        second.draw_frame(0)
        second.close()
        assert first.draw_frame(0).tobytes() == alone.tobytes()


def test_views_that_are_no_longer_shown_are_freed(shot):
    picture, camera = shot

    def pixels_held(context):
        images = [
            each for each in gc.get_objects() if isinstance(each, moderngl.Texture | moderngl.Renderbuffer)
        ]
        return sum(each.width * each.height for each in images if each.ctx is context)

    with contextlib.closing(Offscreen()) as renderer, renderer.current():
        context = renderer.context
        target = context.simple_framebuffer((400, 300))

        def show(*rects, pace="moving"):
            renderer.pacing.hurries = False
            with renderer.frame():
                for rect in rects:
                    renderer.draw(target, picture, replace(camera, rect=rect), 300, pace=pace)

        small = Rect(0, 0, 60, 40)
        show(small)
        before = pixels_held(context)
        show(Rect(0, 0, 200, 150), Rect(200, 150, 200, 150))
        show(Rect(0, 0, 400, 300), pace="still")
        assert pixels_held(context) > before + 400 * 300
        show(small)
        show(small)
        assert pixels_held(context) == before and context.gc() == 0
