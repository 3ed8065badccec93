"""Everything that one view shows, as plain arrays."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gabarites.formats.material import to_linear
from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.types import Floats
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.loading.model import Scenery, StandIn
from gabarites.overlays.sketch import Sketch
from gabarites.overlays.volumes import coloured_mesh, shared_form
from gabarites.scene.forms import ShapeSource, gabarites_of, mesh_of
from gabarites.scene.scene import Scene
from gabarites.scene.view import UNSTRETCHED, groups_of

# The columns of an instance: one subject as the GPU draws it.
POSITION = slice(0, 3)
ROTATION = slice(3, 7)
SCALE = slice(7, 10)
PAINT = slice(10, 13)  # linear, and negative for none
AT_ORIGIN = (0, 0, 0, 0, 0, 0, 1.0)  # a position and a rotation
NO_PAINT = (-1, -1, -1)
LONE_INSTANCE = (*AT_ORIGIN, 1, 1, 1, *NO_PAINT)


class Batch(NamedTuple):
    """All the subjects of one mesh, with a row of `instances` for each."""

    mesh: DrawnMesh
    instances: Floats
    gabarites: Gabarites | None = None  # of a model that is drawn as its mesh
    is_scenery: bool = False
    readings: Floats | None = None  # the odometer's, for each subject; None if every wheel is as it was saved


@dataclass
class Picture:
    """What the renderer is to draw: meshes, the floor, and a sketch and captions over them."""

    batches: list[Batch]
    table: tuple[float, float] | None = None
    sketch: Sketch = field(default_factory=Sketch)
    captions: list[str] = field(default_factory=list)
    error_range: float | None = None  # paints meshes by their distance to the pieces, up to these metres
    has_legend: bool = True
    floor: float | None = 0.0  # its height, or None for no floor
    has_grid: bool = False
    cut: float = math.inf  # scenery above this height is not drawn
    fades_left_out: bool = False  # whether parts that are not fitted are drawn faint
    x_ray: bool = False
    wireframe: bool = False

    @property
    def surfaces_key(self) -> tuple[Any, ...]:
        """Return a value that is equal for two pictures whose meshes and floor come out the same."""
        batches = [
            (
                batch.mesh,
                batch.instances.tobytes(),
                None if batch.readings is None else batch.readings.tobytes(),
                self.error_range and batch.gabarites,
            )
            for batch in self.batches
        ]
        style = self.error_range, self.fades_left_out, self.x_ray, self.wireframe
        return batches, self.table, self.floor, self.has_grid, self.cut, style


def _drawn_as(source: ShapeSource, pieces_alone: bool, by_collider: bool) -> tuple[Hashable, Floats]:
    """Return a key that is equal for shapes that can share a batch, and the scale and shift of the mesh."""
    if isinstance(source, Scenery):
        return source, UNSTRETCHED
    if isinstance(source, Gabarites) or pieces_alone:
        gabarites, stretch = shared_form(gabarites_of(source))
        return (gabarites, isinstance(source, Gabarites)), stretch
    stretch = source.stretch if isinstance(source, StandIn) else UNSTRETCHED
    return source if by_collider else source.mesh, stretch


def _batch_of(source: ShapeSource, instances: Floats, pieces_alone: bool) -> Batch:
    """Return the batch that draws a shape. With `pieces_alone`, a model's pieces stand in for its mesh."""
    if isinstance(source, Scenery):
        return Batch(mesh_of(source), instances, is_scenery=True)
    if not (isinstance(source, Gabarites) or pieces_alone):
        return Batch(source.mesh, instances, source.gabarites)
    gabarites, _ = shared_form(gabarites_of(source))
    if isinstance(source, Gabarites):
        return Batch(mesh_of(gabarites), instances)
    instances[:, PAINT] = NO_PAINT
    return Batch(coloured_mesh(gabarites), instances)


def batches_of(
    scene: Scene, pieces_alone: bool = False, readings: Floats | None = None, by_collider: bool = False
) -> list[Batch]:
    """Return a batch for each mesh in a scene. An odometer's `readings` steer and spin the wheels.

    With `by_collider`, only subjects with the same pieces share one, as painting their error needs.
    """
    batches = []
    for group in groups_of(scene, partial(_drawn_as, pieces_alone=pieces_alone, by_collider=by_collider)):
        paints = np.where(group.paints < 0, NO_PAINT, to_linear(group.paints))
        instances = np.hstack([group.positions, group.rotations, group.scales, paints])
        batch = _batch_of(group.source, instances, pieces_alone)
        if readings is not None and batch.mesh.wheels and readings[group.rows].any():
            batch = batch._replace(readings=readings[group.rows])
        batches.append(batch)
    return batches


def lone_batch(source: ShapeSource, pieces_alone: bool = False) -> Batch:
    """Return a batch that draws a shape once, at the origin and in its own colours."""
    _, (scale, shift) = _drawn_as(source, pieces_alone, by_collider=True)
    instances = np.array([LONE_INSTANCE])
    instances[:, POSITION] = shift
    instances[:, SCALE] = scale
    return _batch_of(source, instances, pieces_alone)
