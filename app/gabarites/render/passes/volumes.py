"""Draws sets of pieces as solids: only their nearest surface, with one outline round each set."""

from typing import Any
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from gabarites.kernels.types import Floats
from gabarites.overlays.sketch import Sketch
from gabarites.overlays.volumes import Volume
from gabarites.render.camera import Camera
from gabarites.render.gpu.framebuffers import ViewBuffers
from gabarites.render.gpu.models import centre_if_far, relative_instances
from gabarites.render.gpu.programs import Layout, Programs, binding, refill, set_uniforms

_VERTEX: Layout = (("position", 3), ("normal", 3))
_INSTANCE: Layout = (("origin", 3), ("rotation", 4), ("scale", 3), ("colour", 4), ("mark", 1))
# An instance's mark is one byte: its outline's width in the low two bits, and its owner above them.
_MARK = -1
_OWNER_STEP = 4
_OWNERS = 63
_FURTHEST_PULL = 20  # times the camera's distance, which keeps a volume within a flat view's depth
_LARGEST_SUPERSAMPLED = 4096  # pixels along a side
_LAMP = -0.4, 0.75, 0.53  # on the camera's axes: over the viewer's left shoulder


class VolumePass:
    """Draws the volumes into a layer of their own, and then lays that over the view with outlines."""

    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        self._rows = programs.context.buffer(reserve=4, dynamic=True)
        self._arrays: WeakKeyDictionary[Volume, tuple[moderngl.VertexArray, Floats]] = WeakKeyDictionary()

    def draw(
        self,
        target: moderngl.Framebuffer,
        buffers: ViewBuffers,
        sketch: Sketch,
        camera: Camera,
        uniforms: dict[str, Any],
        scale: float,
        is_quick: bool,
    ) -> None:
        """Draw a sketch's volumes into the target's viewport. A quick drawing is not antialiased."""
        if not sketch.volumes:
            return
        context = self._programs.context
        program = self._programs.get("volume")
        x, y, width, height = target.viewport
        samples = 1 if is_quick or max(width, height) > _LARGEST_SUPERSAMPLED else 2
        layer = buffers.volume_layer(samples)
        layer.use()
        layer.clear(0, 0, 0, 0)
        context.enable_only(moderngl.DEPTH_TEST)
        set_uniforms(program, **uniforms, lamp=_LAMP @ camera.axes)
        drawn = 0
        for volume, instances, pull in sketch.volumes:
            array, centre = self._array_of(volume)
            rows = relative_instances(instances, centre, camera.target)
            owners = 1 + (drawn + np.arange(len(rows))) % _OWNERS
            rows[:, _MARK] += _OWNER_STEP * owners
            drawn += len(rows)
            refill(self._rows, rows)
            set_uniforms(program, pull=min(pull, _FURTHEST_PULL * camera.distance))
            array.render(instances=len(rows))
        target.use()
        context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        fills, outlines = layer.color_attachments
        self._programs.draw_full_screen(
            "outline",
            fills=fills,
            outlines=outlines,
            depths=layer.depth_attachment,
            corner=(x, y),
            samples=samples,
            scale=scale,
        )

    def _array_of(self, volume: Volume) -> tuple[moderngl.VertexArray, Floats]:
        """Return a volume's vertex array, and the point that its vertices are relative to."""
        if volume not in self._arrays:
            context = self._programs.context
            program = self._programs.get("volume")
            centre = centre_if_far(volume.vertices.min(axis=0), volume.vertices.max(axis=0))
            rows = np.hstack([volume.vertices - centre, volume.normals])
            vertices = context.buffer(rows.astype(np.float32))
            indices = context.buffer(volume.faces.astype(np.int32))
            content = binding(program, vertices, _VERTEX), binding(program, self._rows, _INSTANCE, "i")
            self._arrays[volume] = context.vertex_array(program, content, indices), centre
        return self._arrays[volume]
