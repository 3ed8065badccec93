"""Everything that one view shows, as plain arrays."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gabarites.formats.material import to_linear
from gabarites.kernels.types import Floats
from gabarites.overlays.sketch import Sketch
from gabarites.scene.forms import Source
from gabarites.scene.scene import Scene
from gabarites.scene.view import groups_of


class Batch(NamedTuple):
    """All the subjects of one shape: rows of position, rotation and linear paint (negative for none)."""

    source: Source
    instances: Floats


@dataclass
class Picture:
    batches: list[Batch]
    table: tuple[float, float] | None = None
    sketch: Sketch = field(default_factory=Sketch)
    captions: list[str] = field(default_factory=list)
    error_range: float | None = None  # paints meshes by their distance to the capsules, up to these metres
    has_legend: bool = True
    cut: float = math.inf  # scenery above this height is not drawn
    x_ray: bool = False
    wireframe: bool = False


def batches_of(scene: Scene) -> list[Batch]:
    return [
        Batch(source, np.hstack([positions, rotations, np.where(paints < 0, -1, to_linear(paints))]))
        for source, _, positions, rotations, paints in groups_of(scene)
    ]


def lone_batch(source: Source) -> Batch:
    return Batch(source, np.array([[0, 0, 0, 0, 0, 0, 1, -1, -1, -1.0]]))
