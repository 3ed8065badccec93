"""Builds the programs in shaders/, and feeds them."""

from collections.abc import Iterable
from typing import Any

import moderngl
import numpy as np

from gabarites.assets import SHADERS

Layout = tuple[tuple[str, int], ...]  # the name and the number of floats of each attribute in a buffer


# Each texture that a shader names has a unit of its own, or shares one with a texture of another pass.
_UNITS = {
    "sun_map": 0,
    "image": 1,
    "fills": 1,
    "pieces": 2,
    "surface_map": 2,
    "outlines": 2,
    "normal_map": 3,
    "glow_map": 4,
    "shade": 5,
    "depths": 6,
    "sky_map": 7,
}


def shader_sources(name: str, switches: Iterable[str]) -> tuple[str, str]:
    """Each file holds both stages."""
    head = "#version 330 core\n" + "".join(f"#define {switch}\n" for switch in switches)
    body = "".join((SHADERS / f"{file}.glsl").read_text("utf-8") for file in ("common", "studio", name))
    return f"{head}#define VERTEX\n{body}", head + body


class Programs:
    """Each is built once for each set of switches."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self._built: dict[tuple[str, ...], moderngl.Program] = {}
        self._covers: dict[int, moderngl.VertexArray] = {}

    def get(self, name: str, *switches: str) -> moderngl.Program:
        if (name, *switches) not in self._built:
            program = self._built[name, *switches] = self.context.program(*shader_sources(name, switches))
            set_uniforms(program, **_UNITS)
        return self._built[name, *switches]

    def cover(self, name: str, *switches: str, **uniforms: Any) -> None:
        """Runs a program on every pixel of the viewport."""
        program = self.get(name, *switches)
        if program.glo not in self._covers:
            self._covers[program.glo] = self.context.vertex_array(program, [])
        set_uniforms(program, **uniforms)
        self._covers[program.glo].render(moderngl.TRIANGLES, 3)


def set_uniforms(program: moderngl.Program, **values: Any) -> None:
    """Skips those that this variant of the program does not use. Matrices are for column vectors."""
    for name, value in values.items():
        uniform = program.get(name, None)
        if isinstance(value, moderngl.Texture):
            value.use(_UNITS[name])
        elif isinstance(uniform, moderngl.Uniform):
            if isinstance(value, np.ndarray):
                uniform.write((value.T if value.shape == (4, 4) else value).astype(np.float32).tobytes())
            else:
                uniform.value = value


def binding(
    program: moderngl.Program, buffer: moderngl.Buffer, layout: Layout, per: str = "v"
) -> tuple[Any, ...]:
    """An entry of a vertex array, with padding for the attributes that the program does not use."""
    used = [name for name, _ in layout if program.get(name, None) is not None]
    formats = " ".join(f"{count}f" if name in used else f"{count}x4" for name, count in layout)
    return buffer, f"{formats}/{per}", *used


def confine(target: moderngl.Framebuffer, viewport: tuple[int, int, int, int]) -> None:
    target.viewport = target.scissor = viewport


def refill(buffer: moderngl.Buffer, rows: np.ndarray) -> None:
    data = np.ascontiguousarray(rows, np.float32)
    buffer.orphan(max(data.nbytes, 4))
    buffer.write(data)


def write_depth(target: moderngl.Framebuffer, on: bool) -> None:
    target.depth_mask = on
    target.use()


def plain_depths(context: moderngl.Context, size: tuple[int, int]) -> moderngl.Texture:
    """To be read as numbers, not compared with."""
    depths = context.depth_texture(size)
    depths.compare_func = ""
    return depths
