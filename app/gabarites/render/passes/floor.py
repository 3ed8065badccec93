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
_TABLE_THICKNESS = 0.012  # of its longer side
_FLOOR_SIDE = 40  # times the camera's distance, which reaches the horizon
_SMALLEST_SQUARE = 2.0  # metres; the grid's squares double as the table or the view grows
_GRID_DARKNESS = 0.09
# The vertices of BOX_TRIANGLES that make the slab's top, and its four sides.
_TOP = range(30, 36)
_RIM = range(24)


class FloorPass:
    """Draws the floor under the scene."""

    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        slab = (CORNERS - (0, 0.5, 0))[BOX_TRIANGLES]
        self._slab = programs.context.buffer(slab.astype(np.float32).tobytes())
        self._arrays: dict[tuple[str, ...], moderngl.VertexArray] = {}

    def draw(self, picture: Picture, camera: Camera, uniforms: dict[str, Any], *switches: str) -> None:
        """Draw the picture's table or floor, unless the camera is beneath it."""
        if picture.floor is None or camera.eye[1] < picture.floor - 1e-9:
            return
        if picture.table:
            width, depth = picture.table
            extent = max(width, depth)
            size = width, _TABLE_THICKNESS * extent, depth
            middle = -camera.target
        else:
            extent = camera.distance
            size = _FLOOR_SIDE * extent, 0, _FLOOR_SIDE * extent
            middle = np.array([0, picture.floor - camera.target[1], 0])
        square = _SMALLEST_SQUARE * 2 ** max(0, math.floor(math.log2(extent / 40)))
        uniforms = uniforms | {
            "size": size,
            "middle": middle,
            "grid": (*-camera.target[::2] % square, square),
            "tone": _TABLE if picture.table else BACKGROUND,
            "lines": _GRID_DARKNESS if picture.has_grid else 0.0,
        }
        self._programs.context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        self._draw_faces(_TOP, switches, uniforms)
        if picture.table:
            self._draw_faces(_RIM, ("RIM",), uniforms)

    def _draw_faces(self, vertices: range, switches: tuple[str, ...], uniforms: dict[str, Any]) -> None:
        program = self._programs.get("floor", *switches)
        if switches not in self._arrays:
            self._arrays[switches] = program.ctx.vertex_array(program, [(self._slab, "3f", "corner")])
        set_uniforms(program, **uniforms)
        self._arrays[switches].render(vertices=len(vertices), first=vertices.start)
