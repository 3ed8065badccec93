"""Gets kernels and BVHs ready behind the window, since a frame that compiled or built one would freeze."""

from functools import partial
from typing import NamedTuple

from gabarites.kernels.registry import KernelGroup, all_kernels, is_ready
from gabarites.kernels.workers import Workers
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.loading.model import Loaded
from gabarites.scene.kernel_groups import ON_DEMAND
from gabarites.scene.preparing import kernel_groups_of, prepare_meshes
from gabarites.scene.snapshots import twin_of
from gabarites.scene.view import models_of, scenery_of
from gabarites.workbench.stage import Stage
from gabarites.workbench.tasks import Tasks

_COMPILED_AHEAD = frozenset(KernelGroup) - ON_DEMAND


class _MeshUse(NamedTuple):
    """A mesh whose triangles are collided, and whether that is with Exact on."""

    mesh: DrawnMesh
    is_exact: bool


class Readiness:
    """Knows whether a stage can be collided without a wait, and works towards that."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        ahead = [kernel for kernel in all_kernels() if kernel.group in _COMPILED_AHEAD]
        self._workers = Workers(ahead, takes_part=False)
        self._has_begun = False
        self._preparing: set[_MeshUse] = set()
        self._prepared: set[_MeshUse] = set()

    @property
    def progress(self) -> float | None:
        """The share of the missing kernels that has been compiled, or None if none is being compiled."""
        return self._workers.progress

    def is_ready(self, stage: Stage) -> bool:
        """Return whether the stage's kernels are loaded and its meshes have their BVHs."""
        if not _meshes_in_use(stage) <= self._prepared:
            return False
        if is_ready(*_COMPILED_AHEAD):  # which is quicker to ask than what the scene holds
            return True
        groups = kernel_groups_of(stage.scene, exact=stage.is_exact, steps=stage.mover.steps_scene)
        return is_ready(*groups - ON_DEMAND)

    def can_drive(self, stage: Stage) -> bool:
        """Return whether the kernels that step the stage and follow its floor are loaded."""
        if is_ready(*_COMPILED_AHEAD):
            return True
        return is_ready(KernelGroup.DRIVING, *kernel_groups_of(stage.scene, steps=True) - ON_DEMAND)

    def prepare(self, stage: Stage) -> None:
        """Start on whatever the stage lacks: its BVHs, and the kernels that are not compiled ahead."""
        if not self._has_begun:
            self._has_begun = True
            self._workers.load_behind()
        meshes = _meshes_in_use(stage)
        if meshes <= self._preparing:
            return
        self._preparing = meshes
        work = partial(prepare_meshes, twin_of(stage.scene), exact=stage.is_exact)

        def finish(_: None) -> None:
            self._prepared = meshes

        self._tasks.submit("Preparing the meshes", work, finish)

    def close(self) -> None:
        """Stop the processes that compile."""
        self._workers.close()


def _meshes_in_use(stage: Stage) -> set[_MeshUse]:
    """Return the meshes whose triangles are collided: those of scenery, and with Exact on, all."""
    models: list[Loaded] = [*scenery_of(stage.scene)]
    if stage.is_exact:
        models += models_of(stage.scene)
    return {_MeshUse(model.mesh, stage.is_exact) for model in models}
