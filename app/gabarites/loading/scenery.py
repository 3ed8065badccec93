"""Loads scenery: a place as its file has it, in metres and with Y up. Nothing is fitted or guessed."""

import numpy as np

from gabarites.formats.reading import SourceFile, absolute
from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.types import Floats
from gabarites.loading.draw_jobs import build_draw_jobs
from gabarites.loading.model import Scenery
from gabarites.loading.options import METRES_IN, LoadOptions, axis_vector
from gabarites.loading.selection import select_faces
from gabarites.loading.stance.standing import Stance, Standing
from gabarites.loading.warnings import LoadWarning, about

SCENERY_OPTIONS = ("up", "forward", "units", "exclude", "keep")
_LONGEST = 3000  # metres: beyond this, a file with no unit is more likely in millimetres
_FACING = 0.99  # the cosine within which a triangle counts as facing along an axis
_TALLEST_STOREYS = 10  # metres: a place that is lower than this may well be all walls


def scenery_options(options: LoadOptions) -> LoadOptions:
    """Return those of the options that apply to scenery."""
    return LoadOptions(**{name: getattr(options, name) for name in SCENERY_OPTIONS})


def scenery_from(source: SourceFile, options: LoadOptions) -> Scenery:
    """Make scenery of a file that has been read. Excluded parts are neither drawn nor collided with."""
    mesh = source.mesh
    options = scenery_options(options)
    selection = select_faces(source, options)
    drawn = selection.wanted & selection.present
    stance = Stance(_axes(options), np.zeros(3), METRES_IN[options.units or "m"], "")
    triangles = stance.to_standing(mesh.vertices)[mesh.faces[drawn]]
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    size = high - low

    doubts = list(selection.warnings)
    if not (options.up or source.convention.is_y_up) and _lies_on_its_side(triangles, size):
        doubts.append('it is taken as Y up, yet its floor seems to face Z; if so, give it up = "z"')
    if not (options.units or source.convention.is_in_metres) and size.max() > _LONGEST:
        doubts.append(
            f'it is taken as {size.max():,.0f} m long; if its unit is another, give it units = "mm"'
        )

    return Scenery(
        path=absolute(source.path),
        name=source.path.stem,
        gabarites=Gabarites.from_box(size, center=(low + high) / 2),
        mesh=build_draw_jobs(mesh, Standing(stance, size, parts=(), fitted=drawn, drawn=drawn, warnings=())),
        source=source,
        load_warnings=(*map(LoadWarning, source.warnings), *about(source.path.name, doubts)),
        options=options,
        from_file=stance.matrix,
    )


def _axes(options: LoadOptions) -> Floats:
    """Return the rows across, up and forward, in the file's coordinates."""
    faces_along_y = options.forward is not None and options.forward.endswith("y")
    up = axis_vector(options.up or ("z" if faces_along_y else "y"))
    # By default the shortest turn: a Z-up plan keeps its X, and its Y runs away from the viewer.
    forward = axis_vector(options.forward) if options.forward else np.array([0, -up[2], 1 - abs(up[2])]) + 0.0
    return np.array([np.cross(up, forward), up, forward])


def _lies_on_its_side(triangles: Floats, size: Floats) -> bool:
    """Return whether a tall place has far more area facing Z than Y, as a Z-up plan has."""
    areas = np.abs(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
    faces_axis = areas > _FACING * np.linalg.norm(areas, axis=1)[:, None]
    _, facing_y, facing_z = np.where(faces_axis, areas, 0).sum(axis=0)
    _, height, depth = size
    return bool(facing_z > 2 * facing_y and height > max(depth, _TALLEST_STOREYS))
