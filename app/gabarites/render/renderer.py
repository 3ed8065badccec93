"""Runs the passes of one view: shadows, opaque surfaces, transparent surfaces and overlays.

Surfaces that were drawn at full quality are kept, and pasted for as long as they would come out the same.
"""

import contextlib
import math
import statistics
import time
from collections import deque
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, Literal

import moderngl
import numpy as np

from gabarites.geometry.arrays import affine
from gabarites.kernels.types import Floats
from gabarites.overlays.picture import Picture
from gabarites.render.camera import UP, Camera, Rect
from gabarites.render.gpu.framebuffers import ViewBuffers, write_depth
from gabarites.render.gpu.programs import Programs, confine
from gabarites.render.passes.floor import BACKGROUND, FloorPass
from gabarites.render.passes.meshes import MeshPasses
from gabarites.render.passes.shadows import ShadowMap, shadowed_sphere
from gabarites.render.passes.sketch import SketchPass
from gabarites.render.passes.volumes import VolumePass

# A still takes its time. A live view may be drawn quickly until it rests. A moving one never rests.
Pace = Literal["still", "live", "moving"]

_SUN = np.array([0.35, 0.85, 0.55]) / math.hypot(0.35, 0.85, 0.55)
_LAMP = -0.36, 0.48, 0.8  # on the camera's axes: over the viewer's left shoulder
_WIREFRAME_INK = 0.1, 0.12, 0.16, 0.45
_SETTLED = 0.2  # seconds for which a view that is drawn quickly must hold still, before it is drawn in full
_OCCLUSION_RADIUS = 0.075  # of a car's length
_SHADOW_SIDE = 2048  # texels
_SMALL_SHADOW_SIDE = 1024  # for the soft shadow of the sky, and for the sun's in a quick drawing

_BUDGET = 1 / 24  # seconds for drawing a frame, beyond which motion stutters
_HEADROOM = 0.6  # full drawing resumes only under this share of the budget, so that the two do not alternate
_FULL_FRAMES = 3  # that must all be slow: a single one may only have compiled a shader
_QUICK_FRAMES = 10
_USUAL_COST_RATIO = 8.0  # of a full frame to a quick one, until both have been timed


def is_software(context: moderngl.Context) -> bool:
    """Return whether the driver's name says that it draws on the CPU."""
    name = context.info["GL_RENDERER"].lower()
    return any(word in name for word in ("llvmpipe", "softpipe", "swiftshader", "software", "basic render"))


class _View:
    """One rectangle that is drawn again and again, with the surfaces that were last drawn there in full."""

    def __init__(self, context: moderngl.Context, size: tuple[int, int]) -> None:
        self.buffers = ViewBuffers(context, size)
        self.is_drawn = False  # whether the buffers hold what it now shows
        self.is_in_use = True  # whether it has been shown since the window's last frame began
        self._content: object = None
        self._changed_at = 0.0

    def show(self, content: object) -> None:
        """Note what the view shows now, as a value that is equal for equal surfaces."""
        self.is_in_use = True
        if content != self._content:
            self._content = content
            self._changed_at = time.monotonic()
            self.is_drawn = False

    @property
    def is_at_rest(self) -> bool:
        return time.monotonic() - self._changed_at > _SETTLED


class Renderer:
    """Draws pictures with one OpenGL context."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self.programs = Programs(context)
        self.largest_side: int = context.info["GL_MAX_RENDERBUFFER_SIZE"]  # pixels
        self.owes_detail = False  # set when a view was drawn that a later frame will better
        self.pacing = Pacing(hurries=is_software(context))  # a first guess, until frames have been timed
        context.gc_mode = "context_gc"
        # Alpha only adds up, so that a compositor never sees through the window.
        over = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
        context.blend_func = *over, moderngl.ONE, moderngl.ONE  # type: ignore[assignment]
        self._meshes = MeshPasses(self.programs)
        self._floor = FloorPass(self.programs)
        self._volumes = VolumePass(self.programs)
        self._sketch = SketchPass(self.programs)
        self._shadow_map = cache(partial(ShadowMap, context))
        self._window_views: dict[Rect, _View] = {}
        self._still_views: dict[Rect, _View] = {}
        self._qualities_drawn: set[str] = set()  # in this frame: "quick", "full", both or neither

    def current(self) -> contextlib.AbstractContextManager[object]:
        """Return a block within which OpenGL calls go to this renderer. A window's always do."""
        return contextlib.nullcontext()

    @contextlib.contextmanager
    def frame(self) -> Iterator[None]:
        """Time the views that are drawn within this block, which are one frame of the window."""
        self._free_unused_views()
        self.owes_detail = False
        self._qualities_drawn.clear()
        self.context.finish()  # the wait for the last frame to be shown is not part of this one
        start = time.perf_counter()
        yield
        self.context.finish()
        seconds = time.perf_counter() - start
        if "full" in self._qualities_drawn:
            self.pacing.note_full_frame(seconds)
        elif "quick" in self._qualities_drawn:
            self.pacing.note_quick_frame(seconds)

    def _free_unused_views(self) -> None:
        """Free the buffers of the views that the last frame did not show. At 4K they are huge."""
        for views in (self._window_views, self._still_views):
            for rect in [rect for rect, view in views.items() if not view.is_in_use]:
                del views[rect]
            for view in views.values():
                view.is_in_use = False
        self.context.gc()

    def draw(
        self,
        target: moderngl.Framebuffer,
        picture: Picture,
        camera: Camera,
        height: int,
        scale: float = 1,
        pace: Pace = "still",
    ) -> None:
        """Draw a picture into the camera's rectangle of a target.

        The target is `height` pixels high, and has `scale` pixels to a unit of the rectangle.
        """
        left, top, width, view_height = (round(side * scale) for side in camera.rect)
        viewport = left, height - top - view_height, width, view_height
        view = self._view_at(viewport, self._still_views if pace == "still" else self._window_views)
        self.context.gc()
        view.show((picture.surfaces_key, camera.pose))
        uniforms = _view_uniforms(picture, camera)
        is_quick = False
        if not view.is_drawn:
            may_take_time = pace == "still" or (pace == "live" and view.is_at_rest)
            is_quick = self.pacing.hurries and not may_take_time
            self._meshes.prepare(picture, camera, scale, is_quick, waits=pace == "still")
            if self.pacing.hurries and not self._meshes.has_all_maps:  # it would only have to be drawn again
                is_quick = True
                self._meshes.prepare(picture, camera, scale, is_quick, waits=False)
            uniforms |= self._draw_shadows(picture, camera, uniforms["sun"], is_quick)
            self._qualities_drawn.add("quick" if is_quick else "full")
            if not is_quick:
                self._draw_in_full(view.buffers, picture, camera, uniforms)
                view.is_drawn = self._meshes.has_all_maps
        self.owes_detail |= not view.is_drawn
        confine(target, viewport)
        if is_quick:
            self._draw_surfaces(target, picture, camera, uniforms, "QUICK")
        else:
            self._paste(target, view.buffers)
        has_quick_volumes = is_quick or (self.pacing.hurries and pace == "moving")
        self._volumes.draw(target, view.buffers, picture.sketch, camera, uniforms, scale, has_quick_volumes)
        self._sketch.draw(picture.sketch, camera, uniforms, scale)

    def _view_at(self, viewport: tuple[int, int, int, int], views: dict[Rect, _View]) -> _View:
        """Return the view that is kept for a viewport.

        A new one replaces those that it overlaps, so that resizing a window leaves no old buffers behind.
        """
        rect = Rect(*viewport)
        if rect not in views:
            for covered in [other for other in views if other.overlaps(rect)]:
                del views[covered]
            views[rect] = _View(self.context, viewport[2:])
        return views[rect]

    def _draw_shadows(self, picture: Picture, camera: Camera, sun: Floats, is_quick: bool) -> dict[str, Any]:
        """Draw the shadow maps, and return the uniforms with which to look them up."""
        centre, radius = shadowed_sphere(picture, camera)
        casters = None if picture.x_ray else self._meshes
        sun_map = self._shadow_map(_SMALL_SHADOW_SIDE if is_quick else _SHADOW_SIDE)
        uniforms = {
            "to_sun": sun_map.draw(casters, centre, radius, sun),
            "sun_map": sun_map.depths,
            "sun_texel": 2 * radius / sun_map.depths.width,
        }
        if not is_quick:
            sky_map = self._shadow_map(_SMALL_SHADOW_SIDE)
            uniforms |= {"to_sky": sky_map.draw(casters, centre, radius, UP), "sky_map": sky_map.depths}
        return uniforms

    def _draw_in_full(
        self, buffers: ViewBuffers, picture: Picture, camera: Camera, uniforms: dict[str, Any]
    ) -> None:
        """Draw the surfaces into a view's own image, antialiased and with ambient occlusion (SSAO)."""
        buffers.depths.use()
        buffers.depths.clear()
        self._meshes.draw_shaded(uniforms, blended=False, depth_only=True)
        self._floor.draw(picture, camera, uniforms, "RIM")  # the cheapest variant: only its depths count
        self.context.enable_only(moderngl.NOTHING)
        uniforms = uniforms | {
            "depths": buffers.depths.depth_attachment,
            "to_world": np.linalg.inv(uniforms["view_projection"]),
            "reach": _OCCLUSION_RADIUS * self._meshes.usual_length,
        }
        buffers.noisy_shade.use()
        self.programs.draw_full_screen("shade", **uniforms)
        buffers.shade.use()
        noisy = buffers.noisy_shade.color_attachments[0]
        self.programs.draw_full_screen("shade", "BLUR", **uniforms, shade=noisy)
        uniforms["shade"] = buffers.shade.color_attachments[0]
        self._draw_surfaces(buffers.multisampled, picture, camera, uniforms)
        self.context.copy_framebuffer(buffers.image, buffers.multisampled)

    def _draw_surfaces(
        self,
        target: moderngl.Framebuffer,
        picture: Picture,
        camera: Camera,
        uniforms: dict[str, Any],
        *floor_switches: str,
    ) -> None:
        """Draw the opaque meshes, the floor, the transparent meshes and any wireframe, in that order."""
        write_depth(target, True)
        target.clear(*BACKGROUND, 1.0, viewport=target.viewport)
        self._meshes.draw_shaded(uniforms, blended=False)
        self._floor.draw(picture, camera, uniforms, *floor_switches)
        write_depth(target, False)
        self._meshes.draw_shaded(uniforms, blended=True)
        if picture.wireframe:
            # Drawn a little nearer, or the faces would hide their own edges.
            nearer = affine(camera.backward * camera.distance * 1e-3)
            self.context.wireframe = True
            self._meshes.draw_flat(uniforms["view_projection"] @ nearer, _WIREFRAME_INK)
            self.context.wireframe = False

    def _paste(self, target: moderngl.Framebuffer, buffers: ViewBuffers) -> None:
        """Copy a view's own image and depths into the target's viewport."""
        write_depth(target, True)
        self.context.enable_only(moderngl.DEPTH_TEST)
        self.context.depth_func = "1"  # GL_ALWAYS
        self.programs.draw_full_screen(
            "paste",
            image=buffers.image.color_attachments[0],
            depths=buffers.depths.depth_attachment,
            corner=target.viewport[:2],
        )
        self.context.depth_func = "<"
        write_depth(target, False)


def _view_uniforms(picture: Picture, camera: Camera) -> dict[str, Any]:
    """Return the camera and the sun for the shaders, relative to the camera's target."""
    centred = camera.centred()
    return {
        "view_projection": centred.projection @ centred.view,
        "eye": (*centred.backward, 0) if centred.is_orthographic else (*centred.eye, 1),
        # A view with no floor is a technical drawing, of which the sun would leave one side in shade.
        "sun": _LAMP @ centred.axes if picture.floor is None else _SUN,
    }


class Pacing:
    """Says whether moving views are drawn quickly, given the time that each frame took."""

    def __init__(self, hurries: bool) -> None:
        self.hurries = hurries
        self._full_times: deque[float] = deque(maxlen=_FULL_FRAMES)
        self._quick_times: deque[float] = deque(maxlen=_QUICK_FRAMES)
        self._cost_ratio = _USUAL_COST_RATIO
        self._slow_time: float | None = None  # of the full frames, until quick ones are timed to compare

    def note_full_frame(self, seconds: float) -> None:
        """Take in the time of a frame that drew some view in full."""
        if self.hurries:
            if seconds < _HEADROOM * _BUDGET:
                self._switch()
            return
        self._full_times.append(seconds)
        if len(self._full_times) == _FULL_FRAMES and min(self._full_times) > _BUDGET:
            self._slow_time = min(self._full_times)
            self._switch()

    def note_quick_frame(self, seconds: float) -> None:
        """Take in the time of a frame that drew its views quickly, and foretell that of a full one."""
        self._quick_times.append(seconds)
        if len(self._quick_times) < _QUICK_FRAMES:
            return
        usual = statistics.median(self._quick_times)
        if self._slow_time is not None:
            self._cost_ratio = self._slow_time / usual
            self._slow_time = None
        if usual * self._cost_ratio < _HEADROOM * _BUDGET:
            self._switch()

    def _switch(self) -> None:
        self.hurries = not self.hurries
        self._full_times.clear()
        self._quick_times.clear()
