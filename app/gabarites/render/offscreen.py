"""Pictures without a window."""

import sys
from typing import Any

import moderngl
from PIL import Image

from gabarites.errors import GabaritesError
from gabarites.overlays.picture import Picture
from gabarites.render.camera import Camera
from gabarites.render.captions import write_captions
from gabarites.render.renderer import Renderer


def no_opengl(cause: object) -> GabaritesError:
    advice = "update the graphics driver"
    if sys.platform == "linux":
        advice = "install Mesa (apt install libegl1 libgl1 libgl1-mesa-dri) or a graphics driver"
    return GabaritesError(f"OpenGL 3.3 is not available ({' '.join(str(cause).split())}): {advice}")


def create_context() -> moderngl.Context:
    settings: list[dict[str, Any]] = [{"backend": "egl"}, {}] if sys.platform == "linux" else [{}]
    causes = []
    for setting in settings:
        try:
            return moderngl.create_context(require=330, standalone=True, **setting)
        except Exception as error:  # glcontext raises nothing narrower
            causes.append(error)
    raise no_opengl(causes[0])


def read_image(framebuffer: moderngl.Framebuffer, size: tuple[int, int]) -> Image.Image:
    pixels = framebuffer.read(viewport=(0, 0, *size), components=3)
    return Image.frombytes("RGB", size, pixels).transpose(Image.Transpose.FLIP_TOP_BOTTOM)


class Offscreen:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size, context = size, create_context()
        largest = context.info["GL_MAX_RENDERBUFFER_SIZE"]
        if max(size) > largest:
            raise GabaritesError(
                f"this graphics driver draws at most {largest} pixels a side, not {max(size)}"
            )
        self._renderer = Renderer(context, for_stills=True)
        self._target = context.simple_framebuffer(size, samples=min(4, context.max_samples))
        # A multisampled framebuffer reads back blank.
        self._resolved = context.simple_framebuffer(size)

    def draw(self, picture: Picture, camera: Camera) -> Image.Image:
        self._renderer.draw(self._target, picture, camera, self.size[1])
        self._renderer.context.copy_framebuffer(self._resolved, self._target)
        image = read_image(self._resolved, self.size)
        write_captions(image, picture, camera)
        return image

    def close(self) -> None:
        self._renderer.context.release()
