"""Draws a sketch's capsules and lines, each kind in one call."""

from typing import Any

import moderngl
import numpy as np

from gabarites.geometry.pieces import CORNERS
from gabarites.kernels.types import Floats
from gabarites.overlays.sketch import END, OUTLINE, RADIUS, START, Sketch
from gabarites.render.camera import Camera
from gabarites.render.gpu.programs import Layout, Programs, binding, refill, set_uniforms

_CAPSULE: Layout = (("a", 3), ("b", 3), ("sizes", 2), ("colour", 4))
_LINE: Layout = (("a", 3), ("b", 3), ("width", 1), ("colour", 4))
# The faces of a box with CORNERS, counter-clockwise from outside. The top comes last.
_QUADS = (0, 4, 6, 2), (1, 3, 7, 5), (0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3)
BOX_TRIANGLES = np.array(_QUADS, np.int32)[:, [0, 1, 2, 0, 2, 3]].ravel()
# A ground line is drawn this share of the way to the eye, or the floor would hide part of its width.
_DEPTH_BIAS = 0.008


class SketchPass:
    """Draws a sketch's capsules and lines."""

    def __init__(self, programs: Programs) -> None:
        context = programs.context
        self._context = context
        self._capsule_rows = context.buffer(reserve=4, dynamic=True)
        self._line_rows = context.buffer(reserve=4, dynamic=True)

        program = programs.get("capsule")
        box = context.buffer((2 * CORNERS).astype(np.float32).tobytes())
        content = [(box, "3f", "corner"), binding(program, self._capsule_rows, _CAPSULE, "i")]
        self._capsules = context.vertex_array(program, content, context.buffer(BOX_TRIANGLES))

        program = programs.get("line")
        quad = context.buffer((2 * CORNERS[:4, :2]).astype(np.float32).tobytes())
        content = [(quad, "2f", "corner"), binding(program, self._line_rows, _LINE, "i")]
        self._lines = context.vertex_array(program, content, mode=moderngl.TRIANGLE_STRIP)

    def draw(self, sketch: Sketch, camera: Camera, uniforms: dict[str, Any], scale: float) -> None:
        """Draw the ground lines and capsules, which meshes hide, and then the lines, which nothing hides."""
        self._draw_lines(sketch.ground_lines, camera, uniforms, scale, can_be_hidden=True)
        rows = _in_view(sketch.capsules, camera, has_radius=True)
        if len(rows):
            slope = camera.pixel_slope / scale
            pixel = (slope * camera.distance, 0) if camera.is_orthographic else (0, slope)
            rows[:, OUTLINE] *= scale
            self._context.enable_only(moderngl.BLEND | moderngl.DEPTH_TEST | moderngl.CULL_FACE)
            set_uniforms(self._capsules.program, **uniforms, pixel=pixel)
            refill(self._capsule_rows, rows)
            self._capsules.render(instances=len(rows))
        self._draw_lines(sketch.lines, camera, uniforms, scale, can_be_hidden=False)

    def _draw_lines(
        self,
        blocks: list[Floats],
        camera: Camera,
        uniforms: dict[str, Any],
        scale: float,
        can_be_hidden: bool,
    ) -> None:
        rows = _in_view(blocks, camera, has_radius=False)
        if len(rows) and can_be_hidden:
            eye = camera.centred().eye
            for ends in (rows[:, START], rows[:, END]):
                ends += _DEPTH_BIAS * (eye if camera.is_orthographic else eye - ends)
        if len(rows):
            self._context.enable_only(moderngl.BLEND | (moderngl.DEPTH_TEST if can_be_hidden else 0))
            viewport = camera.rect.width * scale, camera.rect.height * scale
            set_uniforms(
                self._lines.program, **uniforms, viewport=viewport, scale=scale, has_depth=can_be_hidden
            )
            refill(self._line_rows, rows)
            self._lines.render(vertices=4, instances=len(rows))


def _in_view(blocks: list[Floats], camera: Camera, has_radius: bool) -> Floats:
    """Return the rows of capsules or lines that may be seen, relative to the camera's target."""
    if not blocks:
        return np.empty(0)
    rows = np.concatenate(blocks)
    rows[:, START] -= camera.target
    rows[:, END] -= camera.target
    room_for_width = 0.01 * camera.distance
    bounding_radii = np.abs(rows[:, END] - rows[:, START]).sum(axis=1) + room_for_width
    if has_radius:
        bounding_radii += rows[:, RADIUS]
    is_seen, _ = camera.centred().sees(rows[:, START], bounding_radii)
    return rows[is_seen]
