"""Everything that one view shows, as plain arrays."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gabarites.formats.material import to_linear
from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.types import Floats
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.loading.model import is_scenery
from gabarites.overlays.sketch import Sketch
from gabarites.overlays.volumes import coloured_mesh
from gabarites.scene.forms import ShapeSource, mesh_of
from gabarites.scene.scene import Scene
from gabarites.scene.view import groups_of

AT_ORIGIN = (0, 0, 0, 0, 0, 0, 1.0)


class Batch(NamedTuple):
    """All the subjects of one shape: rows of position, rotation and linear paint (negative for none)."""

    mesh: DrawnMesh
    instances: Floats
    gabarites: Gabarites | None = None  # of a model that is drawn as its mesh
    is_scenery: bool = False


@dataclass
class Picture:
    batches: list[Batch]
    table: tuple[float, float] | None = None
    sketch: Sketch = field(default_factory=Sketch)
    captions: list[str] = field(default_factory=list)
    error_range: float | None = None  # paints meshes by their distance to the pieces, up to these metres
    has_legend: bool = True
    floor: float | None = 0.0  # its height
    has_grid: bool = False
    cut: float = math.inf  # scenery above this height is not drawn
    fades_left_out: bool = False  # the parts that are not fitted
    x_ray: bool = False
    wireframe: bool = False

    @property
    def look(self) -> tuple[Any, ...]:
        """Equal for two pictures whose meshes and floor come out the same."""
        batches = [
            (batch.mesh, batch.instances.tobytes(), self.error_range and batch.gabarites)
            for batch in self.batches
        ]
        how = self.error_range, self.fades_left_out, self.x_ray, self.wireframe
        return batches, self.table, self.floor, self.has_grid, self.cut, how


def batch_of(source: ShapeSource, instances: Floats, pieces_alone: bool) -> Batch:
    if isinstance(source, Gabarites) or is_scenery(source):
        return Batch(mesh_of(source), instances, is_scenery=is_scenery(source))
    if pieces_alone:
        return Batch(coloured_mesh(source.gabarites), np.where(np.arange(10) < 7, instances, -1))
    return Batch(source._info.mesh, instances, source.gabarites)


def batches_of(scene: Scene, pieces_alone: bool = False) -> list[Batch]:
    return [
        batch_of(
            source,
            np.hstack([positions, rotations, np.where(paints < 0, -1, to_linear(paints))]),
            pieces_alone,
        )
        for source, _, positions, rotations, paints in groups_of(scene)
    ]


def lone_batch(source: ShapeSource, pieces_alone: bool = False) -> Batch:
    return batch_of(source, np.array([[*AT_ORIGIN, -1, -1, -1]]), pieces_alone)
