"""Builds the programs in shaders/, and feeds them."""

from typing import Any

import moderngl
import numpy as np

from gabarites.assets import SHADERS

Layout = tuple[tuple[str, int], ...]  # the name and the number of floats of each attribute in a buffer


class Programs:
    """Each file holds both stages, and is built once for each set of switches."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self._built: dict[tuple[str, ...], moderngl.Program] = {}

    def get(self, name: str, *switches: str) -> moderngl.Program:
        if (name, *switches) not in self._built:
            head = "#version 330 core\n" + "".join(f"#define {switch}\n" for switch in switches)
            body = "".join((SHADERS / f"{file}.glsl").read_text("utf-8") for file in ("common", name))
            self._built[name, *switches] = self.context.program(f"{head}#define VERTEX\n{body}", head + body)
        return self._built[name, *switches]


def set_uniforms(program: moderngl.Program, **values: Any) -> None:
    """Skips those that this variant of the program does not use. Matrices are for column vectors."""
    for name, value in values.items():
        uniform = program.get(name, None)
        if isinstance(uniform, moderngl.Uniform):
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
