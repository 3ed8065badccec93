"""Draws sets of pieces as solids: only their nearest surface, with one outline round each set."""

from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from gabarites.kernels.types import Floats
from gabarites.overlays.sketch import Sketch
from gabarites.overlays.volumes import Volume
from gabarites.render.camera import Camera
from gabarites.render.gpu.models import centre_if_far, near_rows
from gabarites.render.gpu.programs import Layout, Programs, binding, plain_depths, refill, set_uniforms

_VERTEX: Layout = (("position", 3), ("normal", 3))
_INSTANCE: Layout = (("origin", 3), ("rotation", 4), ("colour", 4), ("mark", 1))
_OWNERS = 63  # that a layer tells apart
_PULL, _PULL_IN_FRONT = 0.4, 0.9  # metres
_MOST_SAMPLED = 4096  # pixels along a side


class VolumePass:
    def __init__(self, programs: Programs) -> None:
        self._programs, self._rows = programs, programs.context.buffer(reserve=4, dynamic=True)
        self._arrays: WeakKeyDictionary[Volume, tuple[moderngl.VertexArray, Floats]] = WeakKeyDictionary()
        self._layer = lru_cache(4)(self._new_layer)

    def draw(
        self,
        target: moderngl.Framebuffer,
        sketch: Sketch,
        camera: Camera,
        uniforms: dict[str, Any],
        scale: float,
        is_quick: bool,
    ) -> None:
        if not sketch.volumes:
            return
        context, (x, y, width, height), count = self._programs.context, target.viewport, 0
        samples = 1 if is_quick or max(width, height) > _MOST_SAMPLED else 2
        layer, program = self._layer((width * samples, height * samples)), self._programs.get("volume")
        layer.use()
        layer.clear(0, 0, 0, 0)
        context.enable_only(moderngl.DEPTH_TEST)
        set_uniforms(program, **uniforms, lamp=(-0.4, 0.75, 0.53) @ camera.axes)
        for volume, instances, is_in_front in sketch.volumes:
            array, centre = self._array_of(volume)
            rows = near_rows(instances, centre, camera.target)
            rows[:, -1] += 4 * (1 + (count + np.arange(len(rows))) % _OWNERS)
            count += len(rows)
            refill(self._rows, rows)
            set_uniforms(program, pull=_PULL_IN_FRONT if is_in_front else _PULL)
            array.render(instances=len(rows))
        target.use()
        context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        (fills, outlines), depths = layer.color_attachments, layer.depth_attachment
        self._programs.cover(
            "outline",
            fills=fills,
            outlines=outlines,
            depths=depths,
            corner=(x, y),
            samples=samples,
            scale=scale,
        )

    def _new_layer(self, size: tuple[int, int]) -> moderngl.Framebuffer:
        context = self._programs.context
        return context.framebuffer([context.texture(size, 4) for _ in range(2)], plain_depths(context, size))

    def _array_of(self, volume: Volume) -> tuple[moderngl.VertexArray, Floats]:
        if volume not in self._arrays:
            context, program = self._programs.context, self._programs.get("volume")
            centre = centre_if_far(volume.vertices.min(axis=0), volume.vertices.max(axis=0))
            vertices = context.buffer(
                np.hstack([volume.vertices - centre, volume.normals]).astype(np.float32)
            )
            content = binding(program, vertices, _VERTEX), binding(program, self._rows, _INSTANCE, "i")
            self._arrays[volume] = (
                context.vertex_array(program, content, context.buffer(volume.faces.astype(np.int32))),
                centre,
            )
        return self._arrays[volume]
