"""Checks the arguments of `Scene.sweep`, and passes them to the kernels."""

from numpy.typing import ArrayLike

from gabarites.collision.queries.batches import Poses
from gabarites.collision.sweeps.paths import sweep_path
from gabarites.errors import GabaritesError
from gabarites.kernels.registry import prepare
from gabarites.kernels.types import Mask
from gabarites.scene.forms import ShapeSource, form_for
from gabarites.scene.kernel_groups import groups_for_sweeping
from gabarites.scene.queries.results import Swept
from gabarites.scene.queries.spatial import checked_poses, checked_shape, obstacles_in
from gabarites.scene.storage.store import Store


def nearest_on_path(
    store: Store,
    shape: ShapeSource,
    positions: ArrayLike,
    rotations: ArrayLike | None,
    is_skipped: Mask,
    exact: bool,
) -> Swept:
    """Return the least gap or the first touch between the subjects and a shape that moves along a path."""
    checked_shape(shape, "a sweep")
    poses = Poses(*checked_poses(positions, rotations))
    if not len(poses.positions):
        raise GabaritesError("a sweep needs a path of at least one pose")
    form = form_for(exact)
    shapes, index = store.shapes_with(shape, form)
    prepare(*groups_for_sweeping(shapes))
    obstacles = obstacles_in(store, form, is_skipped)._replace(shapes=shapes)
    return Swept(*sweep_path(obstacles, index, poses))
