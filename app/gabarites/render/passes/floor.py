"""Draws the table, or the studio's floor, which shows only its shadows and lines."""

import math
from typing import Any

import moderngl
import numpy as np

from gabarites.geometry.pieces import CORNERS
from gabarites.overlays.picture import Picture
from gabarites.render.camera import Camera
from gabarites.render.gpu.programs import Programs, set_uniforms
from gabarites.render.passes.sketch import BOX_TRIANGLES

BACKGROUND = (0.53, 0.555, 0.6)
_TABLE = (0.71, 0.715, 0.725)


class FloorPass:
    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        self._slab = programs.context.buffer(
            (CORNERS - (0, 0.5, 0))[BOX_TRIANGLES].astype(np.float32).tobytes()
        )
        self._arrays: dict[tuple[str, ...], moderngl.VertexArray] = {}

    def draw(self, picture: Picture, camera: Camera, uniforms: dict[str, Any], *switches: str) -> None:
        if picture.floor is None or camera.eye[1] < picture.floor - 1e-9:
            return
        if picture.table:
            size, middle = (picture.table[0], 0.012 * max(picture.table), picture.table[1]), -camera.target
        else:
            size, middle = (
                (40 * camera.distance, 0, 40 * camera.distance),
                np.array([0, picture.floor - camera.target[1], 0]),
            )
        square = 2.0 * 2 ** max(0, math.floor(math.log2(max(picture.table or (camera.distance,)) / 40)))
        self._programs.context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        for kind, first, count in ((switches, 30, 6), (("RIM",), 0, 24))[: 1 + bool(picture.table)]:
            if kind not in self._arrays:
                program = self._programs.get("floor", *kind)
                self._arrays[kind] = program.ctx.vertex_array(program, [(self._slab, "3f", "corner")])
            set_uniforms(
                self._arrays[kind].program,
                **uniforms,
                size=size,
                middle=middle,
                grid=(*-camera.target[::2] % square, square),
                tone=_TABLE if picture.table else BACKGROUND,
                lines=0.09 * picture.has_grid,
            )
            self._arrays[kind].render(vertices=count, first=first)
