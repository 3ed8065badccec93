"""Draws shadow maps, from the sun and from straight above."""

import math

import moderngl
import numpy as np

from gabarites.geometry.transforms import look_at, orthographic
from gabarites.kernels.types import Floats
from gabarites.overlays.picture import Picture
from gabarites.render.camera import Camera
from gabarites.render.gpu.framebuffers import depth_framebuffer
from gabarites.render.passes.meshes import MeshPasses

_CLIP_TO_TEXTURE = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])
_MAP_UP = 0.1, 0.2, -1  # any direction that no light shines along
_TALLEST_CASTER = 20  # metres beyond the shadowed sphere, toward the light


class ShadowMap:
    """The depths of the meshes as one light sees them."""

    def __init__(self, context: moderngl.Context, side: int) -> None:
        self.depths = context.depth_texture((side, side))
        self.depths.repeat_x = False
        self.depths.repeat_y = False
        self._target = depth_framebuffer(self.depths)

    def draw(self, meshes: MeshPasses | None, centre: Floats, radius: float, to_light: Floats) -> Floats:
        """Draw the shadows that fall within a sphere, and return the matrix from the world to the map."""
        half_depth = 2 * radius + _TALLEST_CASTER
        projection = orthographic(radius, radius, -half_depth, half_depth)
        light = projection @ look_at(centre + to_light, centre, _MAP_UP)
        self._target.use()
        self._target.clear()
        if meshes:
            meshes.draw_flat(light)
        to_map = _CLIP_TO_TEXTURE @ light
        # A bias of one texel's width toward the light prevents shadow acne.
        to_map[2, 3] -= radius / half_depth / self.depths.width
        return to_map


def shadowed_sphere(picture: Picture, camera: Camera) -> tuple[Floats, float]:
    """Return the centre and the radius of the region that gets shadows, relative to the camera's target.

    It follows the table or the view, not the cars, so that the edges of shadows hold still while cars move.
    """
    half_width, _ = camera.slopes
    view_radius = camera.distance * max(0.7, 1.3 * half_width)
    table_radius = math.hypot(*picture.table) / 2 + 2 if picture.table else math.inf
    if table_radius < view_radius:
        return -camera.target, table_radius
    return np.zeros(3), view_radius
