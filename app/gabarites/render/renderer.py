"""The passes of one view: shadow, opaque, transparent, overlays."""

import math
from typing import Any

import moderngl
import numpy as np

from gabarites.geometry.pieces import CORNERS
from gabarites.geometry.transforms import look_at, orthographic
from gabarites.overlays.picture import Picture
from gabarites.render.camera import Camera
from gabarites.render.mesh_passes import MeshPasses
from gabarites.render.programs import Programs, confine, set_uniforms
from gabarites.render.sketch_pass import BOX_TRIANGLES, SketchPass

BACKGROUND = (0.235, 0.26, 0.305)
_SUN = np.array([0.3, 0.7, 0.8]) / math.hypot(0.3, 0.7, 0.8)
_CLIP_TO_TEXTURE = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])
_WIRE = (0.85, 0.9, 1.0, 0.45)


def is_software(context: moderngl.Context) -> bool:
    name = context.info["GL_RENDERER"].lower()
    return any(word in name for word in ("llvmpipe", "softpipe", "swiftshader", "software", "basic render"))


class Renderer:
    """For stills it takes its time: finer shadows on software GL, and no stand-in arrives late."""

    def __init__(self, context: moderngl.Context, for_stills: bool) -> None:
        self.context, self.programs = context, Programs(context)
        context.gc_mode = "context_gc"
        # Alpha only adds up, so that a compositor never sees through the window.
        over = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
        context.blend_func = *over, moderngl.ONE, moderngl.ONE  # type: ignore[assignment]
        quick = is_software(context) and not for_stills
        side = 1024 if quick else 2048
        self._shadow_map = context.depth_texture((side, side))
        self._shadow_map.repeat_x = self._shadow_map.repeat_y = False
        self._shadow_target = context.framebuffer(depth_attachment=self._shadow_map)
        self._meshes, self._sketch = MeshPasses(self.programs, for_stills, quick), SketchPass(self.programs)
        slab = context.buffer((CORNERS - (0, 0.5, 0))[BOX_TRIANGLES].astype(np.float32).tobytes())
        self._top, self._rim = (
            context.vertex_array(self.programs.get("table", *switches), [(slab, "3f", "corner")])
            for switches in ((), ("RIM",))
        )

    def draw(
        self, target: moderngl.Framebuffer, picture: Picture, camera: Camera, height: int, scale: float = 1
    ) -> None:
        """Into the camera's rectangle of a target `height` pixels high, with `scale` pixels to its unit."""
        context, view_projection = self.context, camera.projection @ camera.view
        context.gc()
        self._meshes.prepare(picture, camera, scale)
        uniforms = self._draw_shadows(picture, camera)
        eye = (*camera.axes[2], 0) if camera.is_orthographic else (*camera.eye, 1)
        # A flat view is lit from over the viewer's shoulder, or one side would always be in shade.
        sun = (-0.36, 0.48, 0.8) @ camera.axes if camera.is_orthographic else _SUN
        uniforms.update(view_projection=view_projection, eye=eye, sun=sun)

        x, y, width, tall = (round(side * scale) for side in camera.rect)
        viewport = x, height - y - tall, width, tall
        confine(target, viewport)
        _write_depth(target, True)
        target.clear(*BACKGROUND, 1.0, viewport=viewport)
        self._meshes.draw_shaded(picture, uniforms, blended=False)
        context.disable_direct(0x3000)
        if picture.table and camera.eye[1] > 0:
            self._draw_table(picture.table, uniforms)

        _write_depth(target, False)
        self._meshes.draw_shaded(picture, uniforms, blended=True)
        if picture.wireframe:
            # Drawn a little nearer, or the faces would hide their own edges.
            nearer = np.eye(4)
            nearer[:3, 3] = camera.axes[2] * camera.distance * 1e-3
            context.wireframe = True
            self._meshes.draw_flat(view_projection @ nearer, _WIRE)
            context.wireframe = False
        context.disable_direct(0x3000)
        self._sketch.draw(picture.sketch, camera, uniforms, scale)

    def _draw_shadows(self, picture: Picture, camera: Camera) -> dict[str, Any]:
        """The map covers the table or the view, not the cars, so its edges hold still while they move."""
        centre, radius = camera.target, camera.distance * max(0.7, 1.3 * camera.slopes[0])
        if picture.table and math.hypot(*picture.table) / 2 + 2 < radius:
            centre, radius = np.zeros(3), math.hypot(*picture.table) / 2 + 2
        light = orthographic(radius, radius, -2 * radius - 20, 2 * radius + 20) @ look_at(
            centre + _SUN, centre, (0, 1, 0)
        )
        self._shadow_target.use()
        self._shadow_target.clear()
        if not (picture.x_ray or camera.is_orthographic):
            self._meshes.draw_flat(light)
        self._shadow_map.use(0)
        texel = 1 / self._shadow_map.width
        to_shadow = _CLIP_TO_TEXTURE @ light
        to_shadow[2, 3] -= texel * radius / (2 * radius + 20)  # a texel's width toward the sun, against acne
        return {"to_shadow": to_shadow, "shadow_texel": (texel, 2 * radius * texel)}

    def _draw_table(self, table: tuple[float, float], uniforms: dict[str, Any]) -> None:
        self.context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        square = 2.0 * 2 ** max(0, math.floor(math.log2(max(table) / 40)))
        for array, first, count in ((self._top, 30, 6), (self._rim, 0, 24)):
            set_uniforms(
                array.program, **uniforms, size=(table[0], 0.015 * max(table), table[1]), square=square
            )
            array.render(vertices=count, first=first)


def _write_depth(target: moderngl.Framebuffer, on: bool) -> None:
    target.depth_mask = on
    target.use()
