"""Depth maps from the sun and from straight above."""

import math

import moderngl
import numpy as np

from gabarites.geometry.transforms import look_at, orthographic
from gabarites.kernels.types import Floats
from gabarites.overlays.picture import Picture
from gabarites.render.camera import Camera
from gabarites.render.passes.meshes import MeshPasses

_CLIP_TO_TEXTURE = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])


class ShadowMap:
    def __init__(self, context: moderngl.Context, side: int) -> None:
        self.depths = context.depth_texture((side, side))
        self.depths.repeat_x = self.depths.repeat_y = False
        self._target = context.framebuffer(depth_attachment=self.depths)

    def draw(self, meshes: MeshPasses | None, centre: Floats, radius: float, toward: Floats) -> Floats:
        """Of a ball of the view. Gives the matrix from a place to the map."""
        reach = 2 * radius + 20
        light = orthographic(radius, radius, -reach, reach) @ look_at(centre + toward, centre, (0.1, 0.2, -1))
        self._target.use()
        self._target.clear()
        if meshes:
            meshes.draw_flat(light)
        to_map = _CLIP_TO_TEXTURE @ light
        to_map[2, 3] -= radius / reach / self.depths.width  # a texel's width toward the light, against acne
        return to_map


def shadowed_ball(picture: Picture, camera: Camera) -> tuple[Floats, float]:
    """The table or the view, not the cars, so that the edges of shadows hold still while they move."""
    radius = camera.distance * max(0.7, 1.3 * camera.slopes[0])
    if picture.table and math.hypot(*picture.table) / 2 + 2 < radius:
        return -camera.target, math.hypot(*picture.table) / 2 + 2
    return np.zeros(3), radius
