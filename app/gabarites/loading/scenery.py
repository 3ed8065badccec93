"""Scenery: a place as its file has it, in metres and with Y up. Nothing is fitted, and nothing is guessed."""

import numpy as np

from gabarites.errors import plain
from gabarites.formats.reading import SourceFile, absolute
from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.types import Floats
from gabarites.loading.draw_jobs import DrawnMesh, build_draw_jobs
from gabarites.loading.model import LoadInfo, Model
from gabarites.loading.options import METRES_IN, LoadOptions, axis_vector
from gabarites.loading.parts.names import left_out_warning
from gabarites.loading.stance.standing import Stance, Standing, chosen_faces

SCENERY_OPTIONS = ("up", "forward", "units", "exclude", "keep")
_LONGEST = 3000  # metres: beyond this, a file with no unit is more likely in millimetres
_FLAT = 0.99


def scenery_options(options: LoadOptions) -> LoadOptions:
    return LoadOptions(**{name: getattr(options, name) for name in SCENERY_OPTIONS})


def scenery_from(source: SourceFile, options: LoadOptions) -> Model:
    """Parts that are excluded are neither drawn nor met."""
    mesh, options = source.mesh, scenery_options(options)
    wanted, helpers, _, warnings = chosen_faces(source, options)
    drawn, scale = wanted & ~helpers, METRES_IN[options.units or "m"]
    up = axis_vector(options.up or ("z" if (options.forward or "z")[-1] == "y" else "y"))
    # By default the shortest turn: a Z-up plan keeps its X, and its Y runs away from the viewer.
    forward = axis_vector(options.forward) if options.forward else np.array([0, -up[2], 1 - abs(up[2])]) + 0.0
    stance = Stance(np.array([np.cross(up, forward), up, forward]), np.zeros(3), scale, "")
    triangles = stance.to_standing(mesh.vertices)[mesh.faces[drawn]]
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    warnings += left_out_warning(mesh, helpers, "a game's own collision or hidden shapes")
    if not (options.up or source.convention.is_y_up) and _lies_on_its_side(triangles, high - low):
        warnings.append('it is taken as Y up, yet its floor seems to face Z; if so, give it up = "z"')
    if not (options.units or source.convention.is_in_metres) and (high - low).max() > _LONGEST:
        warnings.append(
            f'it is taken as {(high - low).max():,.0f} m long; if its unit is another, give it units = "mm"'
        )
    texts = source.warnings + tuple(plain(f"{source.path.name}: {text}") for text in warnings)
    standing = Standing(stance, high - low, (), drawn, drawn, texts, None, None)
    drawn_mesh = DrawnMesh(build_draw_jobs(mesh, standing))
    return Model(
        absolute(source.path),
        source.path.stem,
        drawn_mesh.jobs,
        Gabarites.from_box(high - low, center=(low + high) / 2),
        texts,
        LoadInfo(source, options, standing, drawn_mesh, is_edited=False, is_scenery=True),
    )


def _lies_on_its_side(triangles: Floats, size: Floats) -> bool:
    normals = np.abs(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
    _, across_y, across_z = (normals * (normals > _FLAT * np.linalg.norm(normals, axis=1)[:, None])).sum(
        axis=0
    )
    return bool(across_z > 2 * across_y and size[2] < size[1] > 10)
