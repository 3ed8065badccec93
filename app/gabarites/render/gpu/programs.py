"""Builds the programs in shaders/, and feeds them their uniforms and buffers."""

from collections.abc import Iterable
from typing import Any

import moderngl
import numpy as np

from gabarites.assets import SHADERS

Layout = tuple[tuple[str, int], ...]  # the name and the number of floats of each attribute in a buffer


# Each texture that a shader names has a unit of its own, or shares one with a texture of another pass.
_TEXTURE_UNITS = {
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
    """Return the vertex and the fragment source of a shader, with each switch defined as a macro."""
    head = "#version 330 core\n" + "".join(f"#define {switch}\n" for switch in switches)
    body = "".join((SHADERS / f"{file}.glsl").read_text("utf-8") for file in ("common", "studio", name))
    return f"{head}#define VERTEX\n{body}", head + body


class Programs:
    """The shader programs of one context. Each variant is compiled when it is first used."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self._built: dict[tuple[str, ...], moderngl.Program] = {}
        self._full_screen_arrays: dict[int, moderngl.VertexArray] = {}

    def get(self, name: str, *switches: str) -> moderngl.Program:
        """Return the variant of a program that has these switches."""
        key = name, *switches
        if key not in self._built:
            self._built[key] = self.context.program(*shader_sources(name, switches))
            set_uniforms(self._built[key], **_TEXTURE_UNITS)
        return self._built[key]

    def draw_full_screen(self, name: str, *switches: str, **uniforms: Any) -> None:
        """Run a program on every pixel of the viewport."""
        program = self.get(name, *switches)
        if program.glo not in self._full_screen_arrays:
            self._full_screen_arrays[program.glo] = self.context.vertex_array(program, [])
        set_uniforms(program, **uniforms)
        self._full_screen_arrays[program.glo].render(moderngl.TRIANGLES, 3)


def set_uniforms(program: moderngl.Program, **values: Any) -> None:
    """Set a program's uniforms and textures, skipping those that it does not use.

    Matrices are for column vectors.
    """
    for name, value in values.items():
        uniform = program.get(name, None)
        if isinstance(value, moderngl.Texture):
            value.use(_TEXTURE_UNITS[name])
        elif isinstance(uniform, moderngl.Uniform):
            if isinstance(value, np.ndarray):
                column_major = value.T if value.shape == (4, 4) else value
                uniform.write(column_major.astype(np.float32).tobytes())
            else:
                uniform.value = value


def binding(
    program: moderngl.Program, buffer: moderngl.Buffer, layout: Layout, per: str = "v"
) -> tuple[Any, ...]:
    """Return a buffer's entry in a vertex array, padded where the program does not use an attribute.

    `per` is "v" for a row to each vertex, or "i" for a row to each instance.
    """
    used = [name for name, _ in layout if program.get(name, None) is not None]
    formats = " ".join(f"{count}f" if name in used else f"{count}x4" for name, count in layout)
    return buffer, f"{formats}/{per}", *used


def confine(target: moderngl.Framebuffer, viewport: tuple[int, int, int, int]) -> None:
    """Keep all drawing and clearing within one rectangle of the target."""
    target.viewport = viewport
    target.scissor = viewport


def refill(buffer: moderngl.Buffer, rows: np.ndarray) -> None:
    """Replace a buffer's contents, without waiting for draws that still read the old ones."""
    data = np.ascontiguousarray(rows, np.float32)
    buffer.orphan(max(data.nbytes, 4))
    buffer.write(data)
