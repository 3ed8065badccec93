"""A loaded model: what to draw, and its gabarites."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.vectors import Floats
from gabarites.loading.draw_jobs import DrawJob
from gabarites.loading.material import Material
from gabarites.loading.options import LoadOptions
from gabarites.loading.reading import Source
from gabarites.loading.standing import Part, Stance, Standing
from gabarites.loading.topology import Indices

__all__ = ["DrawJob", "Material", "Model", "Part", "Stance", "joined", "triangles_of"]


@dataclass(frozen=True, eq=False)
class Model:
    """Made by `ModelLoader`. Everything is in the standing frame.

    That is: metres, Y up, facing +Z, with the origin on the ground under the middle of the model's box.
    """

    path: Path
    name: str
    draw_jobs: tuple[DrawJob, ...] = field(repr=False)
    gabarites: Gabarites = field(repr=False)
    warnings: tuple[str, ...]
    _options: LoadOptions = field(repr=False)
    _edited: bool = field(repr=False)
    _source: Source = field(repr=False)
    _standing: Standing = field(repr=False)

    @property
    def _stance(self) -> Stance:
        return self._standing.stance

    @property
    def _parts(self) -> tuple[Part, ...]:
        return self._standing.parts

    @property
    def _files(self) -> tuple[Path, ...]:
        return self._source.files

    @property
    def _digest(self) -> str:
        return self._source.mesh.digest


def triangles_of(model: Model, fitted_only: bool) -> tuple[Floats, Indices]:
    """The vertices and faces of the model's draw jobs, as one mesh."""
    return joined(job for job in model.draw_jobs if job.fitted or not fitted_only)


def joined(draw_jobs: Iterable[DrawJob]) -> tuple[Floats, Indices]:
    jobs = list(draw_jobs)
    if not jobs:
        raise GabaritesError("there are no draw jobs to measure")
    starts = np.cumsum([0] + [len(job.vertices) for job in jobs], dtype=np.int32)
    faces = np.concatenate([job.faces + start for job, start in zip(jobs, starts)])
    return np.concatenate([job.vertices for job in jobs]), faces
