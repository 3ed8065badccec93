"""The passes of one view: shadow, opaque, transparent, overlays.

At full quality the first three are kept, and pasted for as long as they would come out the same.
"""

import math
import time
from functools import cache, cached_property, lru_cache, partial
from typing import Any, Literal

import moderngl
import numpy as np

from gabarites.kernels.types import Floats
from gabarites.overlays.picture import Picture
from gabarites.render.camera import Camera
from gabarites.render.gpu.programs import Programs, confine, plain_depths, write_depth
from gabarites.render.passes.floor import BACKGROUND, FloorPass
from gabarites.render.passes.meshes import MeshPasses
from gabarites.render.passes.shadows import ShadowMap, shadowed_ball
from gabarites.render.passes.sketch import SketchPass
from gabarites.render.passes.volumes import VolumePass

Pace = Literal["still", "live", "moving"]

_SUN, _UP = np.array([0.35, 0.85, 0.55]) / math.hypot(0.35, 0.85, 0.55), np.array([0, 1.0, 0])
_WIRE = (0.1, 0.12, 0.16, 0.45)
_SETTLED = 0.2  # seconds for which a view must hold still on software GL, before it is drawn in full
_MOST_VIEWS = 6
_SHADING_REACH = 0.075  # of a car's length


def is_software(context: moderngl.Context) -> bool:
    name = context.info["GL_RENDERER"].lower()
    return any(word in name for word in ("llvmpipe", "softpipe", "swiftshader", "software", "basic render"))


class _KeptView:
    def __init__(self, context: moderngl.Context, size: tuple[int, int]) -> None:
        self._context, self._size = context, size
        self.look: object = None
        self.since, self.is_drawn = 0.0, False

    @cached_property
    def targets(self) -> tuple[moderngl.Framebuffer, ...]:
        """For its depths, its shade before and after the blur, its samples, and its image."""
        context, size = self._context, self._size
        return (
            context.framebuffer(depth_attachment=plain_depths(context, size)),
            *(context.framebuffer(context.texture(size, 2)) for _ in range(2)),
            context.simple_framebuffer(size, samples=min(4, context.max_samples)),
            context.framebuffer(context.texture(size, 4)),
        )


class Renderer:
    def __init__(self, context: moderngl.Context) -> None:
        self.context, self.programs = context, Programs(context)
        context.gc_mode = "context_gc"
        # Alpha only adds up, so that a compositor never sees through the window.
        over = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
        context.blend_func = *over, moderngl.ONE, moderngl.ONE  # type: ignore[assignment]
        self._meshes, self._floor = MeshPasses(self.programs), FloorPass(self.programs)
        self._volumes, self._sketch = VolumePass(self.programs), SketchPass(self.programs)
        self._shadow_map = cache(partial(ShadowMap, context))
        self._kept = lru_cache(_MOST_VIEWS)(lambda viewport: _KeptView(context, viewport[2:]))
        self._hurries = is_software(context)
        self.owes_detail = False  # set when a view was drawn that a later frame will better

    def draw(
        self,
        target: moderngl.Framebuffer,
        picture: Picture,
        camera: Camera,
        height: int,
        scale: float = 1,
        pace: Pace = "still",
    ) -> None:
        """Into the camera's rectangle of a target `height` pixels high, with `scale` pixels to its unit.

        A still takes its time. On software GL, a live view is drawn simply until it has come to rest.
        """
        self.context.gc()
        x, y, width, tall = (round(side * scale) for side in camera.rect)
        viewport, uniforms = (x, height - y - tall, width, tall), _view_uniforms(picture, camera)
        kept, look = self._kept(viewport), (picture.look, camera.pose)
        if look != kept.look:
            kept.look, kept.since, kept.is_drawn = look, time.monotonic(), False
        is_settled = pace == "still" or (pace == "live" and time.monotonic() - kept.since > _SETTLED)
        is_quick = self._hurries and not (is_settled or kept.is_drawn)
        if is_quick or not kept.is_drawn:
            self._meshes.prepare(picture, camera, scale, is_quick, waits=pace == "still")
            uniforms |= self._draw_shadows(picture, camera, uniforms["sun"], is_quick)
        if not (is_quick or kept.is_drawn):
            is_quick = self._hurries and not self._meshes.is_whole  # it would only have to be drawn again
            if is_quick:
                self._meshes.prepare(picture, camera, scale, is_quick, waits=False)
            else:
                self._draw_in_full(kept, picture, camera, uniforms)
        self.owes_detail |= not kept.is_drawn
        confine(target, viewport)
        if is_quick:
            self._draw_surfaces(target, picture, camera, uniforms, "QUICK")
        else:
            self._paste(target, kept)
        self._volumes.draw(
            target, picture.sketch, camera, uniforms, scale, is_quick or (self._hurries and pace == "moving")
        )
        self._sketch.draw(picture.sketch, camera, uniforms, scale)

    def _draw_shadows(self, picture: Picture, camera: Camera, sun: Floats, is_quick: bool) -> dict[str, Any]:
        (centre, radius), meshes = shadowed_ball(picture, camera), None if picture.x_ray else self._meshes
        sun_map = self._shadow_map(1024 if is_quick else 2048)
        uniforms = {
            "to_sun": sun_map.draw(meshes, centre, radius, sun),
            "sun_map": sun_map.depths,
            "sun_texel": 2 * radius / sun_map.depths.width,
        }
        if not is_quick:
            sky_map = self._shadow_map(1024)
            uniforms |= {"to_sky": sky_map.draw(meshes, centre, radius, _UP), "sky_map": sky_map.depths}
        return uniforms

    def _draw_in_full(
        self, kept: _KeptView, picture: Picture, camera: Camera, uniforms: dict[str, Any]
    ) -> None:
        depths, noisy, shade, samples, image = kept.targets
        depths.use()
        depths.clear()
        self._meshes.draw_shaded(uniforms, blended=False, depth_only=True)
        self._floor.draw(picture, camera, uniforms, "RIM")
        self.context.enable_only(0)
        seen = uniforms | {
            "depths": depths.depth_attachment,
            "to_world": np.linalg.inv(uniforms["view_projection"]),
            "reach": _SHADING_REACH * self._meshes.usual_length,
        }
        noisy.use()
        self.programs.cover("shade", **seen)
        shade.use()
        self.programs.cover("shade", "BLUR", **seen, shade=noisy.color_attachments[0])
        self._draw_surfaces(samples, picture, camera, seen | {"shade": shade.color_attachments[0]})
        self.context.copy_framebuffer(image, samples)
        kept.is_drawn = self._meshes.is_whole

    def _draw_surfaces(
        self,
        target: moderngl.Framebuffer,
        picture: Picture,
        camera: Camera,
        uniforms: dict[str, Any],
        *switches: str,
    ) -> None:
        write_depth(target, True)
        target.clear(*BACKGROUND, 1.0, viewport=target.viewport)
        self._meshes.draw_shaded(uniforms, blended=False)
        self._floor.draw(picture, camera, uniforms, *switches)
        write_depth(target, False)
        self._meshes.draw_shaded(uniforms, blended=True)
        if picture.wireframe:
            # Drawn a little nearer, or the faces would hide their own edges.
            nearer = np.eye(4)
            nearer[:3, 3] = camera.axes[2] * camera.distance * 1e-3
            self.context.wireframe = True
            self._meshes.draw_flat(uniforms["view_projection"] @ nearer, _WIRE)
            self.context.wireframe = False

    def _paste(self, target: moderngl.Framebuffer, kept: _KeptView) -> None:
        depths, *_, image = kept.targets
        write_depth(target, True)
        self.context.enable_only(moderngl.DEPTH_TEST)
        self.context.depth_func = "1"
        self.programs.cover(
            "paste",
            image=image.color_attachments[0],
            depths=depths.depth_attachment,
            corner=target.viewport[:2],
        )
        self.context.depth_func = "<"
        write_depth(target, False)


def _view_uniforms(picture: Picture, camera: Camera) -> dict[str, Any]:
    near = camera.centred()
    # A drawing's flat view is lit from over the viewer's shoulder, or one side would always be in shade.
    return {
        "view_projection": near.projection @ near.view,
        "eye": (*near.axes[2], 0) if near.is_orthographic else (*near.eye, 1),
        "sun": (-0.36, 0.48, 0.8) @ near.axes if picture.floor is None else _SUN,
    }
