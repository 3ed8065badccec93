"""Finds out whether a model looks the same without its back faces, which are half of software GL's work.

Files cannot be trusted on winding, so the model is simply drawn both ways from all round.
"""

import moderngl
import numpy as np

from gabarites.geometry.transforms import look_at, orthographic
from gabarites.overlays.picture import LONE_INSTANCE
from gabarites.render.gpu.framebuffers import depth_framebuffer
from gabarites.render.gpu.models import GpuModel
from gabarites.render.gpu.programs import Programs, set_uniforms

_SIDE = 96  # pixels of each trial picture
_MOST_TRIANGLES = 20_000  # beyond this, finding out would stall the window
_DIRECTIONS = [(x, y, z) for x in (-1, 1) for y in (0.2, 1.5) for z in (-1, 1)]
_UNMOVED = (0, 0)  # the odometer's reading
_HOLE_DEPTH = 0.005  # of the depth range: culling that moves a pixel further back than this has left a hole
_UNNOTICED_SHARE = 0.004  # of the model's pixels


def hides_its_back_faces(programs: Programs, model: GpuModel) -> bool:
    """Return whether culling the model's back faces leaves next to no holes in it."""
    if model.triangles > _MOST_TRIANGLES:
        return False
    context = programs.context
    program = programs.get("mesh", "PLAIN")
    target = depth_framebuffer(context.depth_renderbuffer((_SIDE, _SIDE)))
    radius = model.radius + 1e-9
    projection = orthographic(radius, radius, -radius, radius)
    level = model.levels[0]
    level.load(np.array([[*LONE_INSTANCE, *_UNMOVED]]))
    target.use()
    depths = []
    for culling in (moderngl.NOTHING, moderngl.CULL_FACE):
        context.enable_only(moderngl.DEPTH_TEST | culling)
        for direction in _DIRECTIONS:
            target.clear()
            view = look_at((0, 0, 0), np.negative(direction), (0, 1, 0))
            set_uniforms(program, view_projection=projection @ view)
            for mesh in level.meshes:
                mesh.draw(program, 1)
            depths.append(np.frombuffer(target.read(components=1, attachment=-1, dtype="f4"), np.float32))
    whole, culled = np.reshape(depths, (2, -1))
    holes = (culled - whole > _HOLE_DEPTH).sum()
    return bool(holes < _UNNOTICED_SHARE * (whole < 1).sum())
