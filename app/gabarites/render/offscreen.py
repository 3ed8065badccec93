"""Draws pictures without a window."""

import sys
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import moderngl
from PIL import Image

from gabarites.errors import GabaritesError
from gabarites.overlays.picture import Picture
from gabarites.render.camera import Camera, Rect
from gabarites.render.captions import write_captions
from gabarites.render.renderer import Pace, Renderer


def no_opengl(cause: object) -> GabaritesError:
    """Return the error that says why OpenGL could not be started, and what to install."""
    advice = "update the graphics driver"
    if sys.platform == "linux":
        advice = "install Mesa (apt install libegl1 libgl1 libgl1-mesa-dri) or a graphics driver"
    return GabaritesError(f"OpenGL 3.3 is not available ({' '.join(str(cause).split())}): {advice}")


def create_context() -> moderngl.Context:
    """Return an OpenGL context that has no window. On Linux, EGL comes first, since it needs no display."""
    settings: list[dict[str, Any]] = [{"backend": "egl"}, {}] if sys.platform == "linux" else [{}]
    causes = []
    for setting in settings:
        try:
            return moderngl.create_context(require=330, standalone=True, **setting)
        except Exception as error:  # glcontext raises nothing narrower
            causes.append(error)
    raise no_opengl(causes[0])


def read_image(framebuffer: moderngl.Framebuffer) -> Image.Image:
    """Return a framebuffer's colours as an image."""
    image = Image.frombytes("RGB", framebuffer.size, framebuffer.read())
    return image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)


def still_of(
    renderer: Renderer, picture: Picture, camera: Camera, scale: float = 1, pace: Pace = "still"
) -> Image.Image:
    """Return an image of what the camera sees, with its captions, at `scale` pixels to a unit."""
    width, height = (max(round(side * scale), 1) for side in camera.rect.size)
    largest = renderer.largest_side
    if max(width, height) > largest:
        raise GabaritesError(
            f"this graphics driver draws at most {largest} pixels a side, not {max(width, height)}"
        )
    camera = replace(camera, rect=Rect(0, 0, width, height))
    with renderer.current():
        target = renderer.context.simple_framebuffer((width, height))
        renderer.draw(target, picture, camera, height, pace=pace)
        image = read_image(target)
    write_captions(image, picture, camera)
    return image


class Offscreen(Renderer):
    """A renderer with an OpenGL context of its own."""

    def __init__(self) -> None:
        context = create_context()
        with context:
            super().__init__(context)

    def current(self) -> AbstractContextManager[object]:
        """Return a block within which this context is current.

        Left current, it would take another renderer's calls, and on X11 no window could be opened.
        """
        return self.context

    def close(self) -> None:
        self.context.release()
