"""Finds out whether a model looks the same without its back faces, which are half of software GL's work.

Files cannot be trusted on winding, so the model is simply drawn both ways from all round.
"""

import moderngl
import numpy as np

from gabarites.geometry.transforms import look_at, orthographic
from gabarites.render.gpu.models import GpuModel
from gabarites.render.gpu.programs import Programs, set_uniforms

_SIDE = 96
_MOST_TRIANGLES = 20_000  # beyond this, finding out would stall the window
_VIEWS = [(x, y, z) for x in (-1, 1) for y in (0.2, 1.5) for z in (-1, 1)]


def hides_its_back_faces(programs: Programs, model: GpuModel) -> bool:
    if model.triangles > _MOST_TRIANGLES:
        return False
    context, program, level = programs.context, programs.get("mesh", "PLAIN"), model.levels[0]
    target, reach = (
        context.framebuffer(depth_attachment=context.depth_renderbuffer((_SIDE, _SIDE))),
        model.reach + 1e-9,
    )
    level.load(np.eye(10)[6:7])
    target.use()
    depths = []
    for culling in (0, moderngl.CULL_FACE):
        context.enable_only(moderngl.DEPTH_TEST | culling)
        for view in _VIEWS:
            target.clear()
            turn = look_at((0, 0, 0), np.negative(view), (0, 1, 0))
            set_uniforms(program, view_projection=orthographic(reach, reach, -reach, reach) @ turn)
            for mesh in level.meshes:
                mesh.draw(program, 1)
            depths.append(np.frombuffer(target.read(components=1, attachment=-1, dtype="f4"), np.float32))
    both, fronts = np.reshape(depths, (2, -1))
    return bool((fronts - both > 0.005).sum() < 0.004 * (both < 1).sum())
