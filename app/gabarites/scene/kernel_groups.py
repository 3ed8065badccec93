"""Says which groups of kernels a scene needs. No other module decides that.

Describe the scene as `Contents`, by hand if it is yet to be loaded, and `groups_to_run` returns every group
to compile ahead or to wait for. `preparing` does so for a scene that exists.
"""

from collections.abc import Iterable
from typing import NamedTuple

from gabarites.collision.tables import NODES, Shapes
from gabarites.kernels.registry import KernelGroup
from gabarites.loading.model import Scenery
from gabarites.scene.forms import Form, ShapeSource, form_taken, gabarites_of

# Few scenes need these, so the window compiles them when one does, and all the others ahead.
ON_DEMAND = frozenset({KernelGroup.SCENERY, KernelGroup.BATCHES, KernelGroup.SWEEPS, KernelGroup.MESH_SWEEPS})


class Contents(NamedTuple):
    """What a scene holds besides free capsules, as far as that calls for more kernels."""

    solids: bool = False  # boxes or hulls
    meshes: bool = False  # shapes that collide by their triangles
    scenery: bool = False
    static_subjects: bool = False
    joints: bool = False


def contents_of(sources: Iterable[ShapeSource], form: Form) -> Contents:
    """Return the contents of a scene of these shapes in this form, with no subject static."""
    solids = False
    meshes = False
    scenery = False
    for source in sources:
        taken = form_taken(source, form)
        gabarites = gabarites_of(source)
        solids |= taken is Form.HULL or len(gabarites.capsules) < len(gabarites.pieces)
        meshes |= taken is Form.MESH
        scenery |= isinstance(source, Scenery)
    return Contents(solids, meshes, scenery)


def groups_for_shapes(contents: Contents) -> set[KernelGroup]:
    """Return the optional groups that must be loaded before any kernel is given the scene's shapes."""
    groups = set()
    if contents.solids or contents.meshes:  # a triangle is tested as a solid
        groups.add(KernelGroup.SOLIDS)
    if contents.meshes:
        groups.add(KernelGroup.MESHES)
    return groups


def groups_for_moving(contents: Contents) -> set[KernelGroup]:
    """Return the further optional groups that must be loaded before the scene is resolved or stepped."""
    return {KernelGroup.SCENERY} if contents.scenery else set()


def groups_for_sweeping(shapes: Shapes) -> set[KernelGroup]:
    """Return the further optional groups that must be loaded before any of these shapes is swept."""
    return {KernelGroup.MESH_SWEEPS} if shapes.rows[:, NODES].any() else set()


def groups_to_run(
    contents: Contents,
    *,
    resolves: bool = False,
    steps: bool = False,
    batches: bool = False,
    drives: bool = False,
) -> set[KernelGroup]:
    """Return every group needed to find the scene's collisions, and to do whatever else is named.

    `batches` stands for queries of many poses or rays, and `drives` for all that follows the floor.
    """
    if steps:  # a running simulation may add boxes and static subjects at any moment
        contents = contents._replace(solids=True, static_subjects=True)
    groups = {KernelGroup.COLLIDE} | groups_for_shapes(contents)
    if resolves or steps:
        groups |= {KernelGroup.RESOLVE} | groups_for_moving(contents)
        if contents.static_subjects:
            groups.add(KernelGroup.WALLS)
    if steps:
        groups.add(KernelGroup.STEP)
    if drives:
        groups.add(KernelGroup.DRIVING)
    if contents.joints:
        groups.add(KernelGroup.RIGS)
    if batches:
        groups.add(KernelGroup.BATCHES)
    return groups
