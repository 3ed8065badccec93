"""A loaded model: what to draw, and its gabarites."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.reading import Source
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import kind_of
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.draw_jobs import DrawJob
from gabarites.loading.options import LoadOptions
from gabarites.loading.settings import Settings
from gabarites.loading.standing import Part, Stance, Standing


@dataclass(frozen=True, eq=False)
class Making:
    """How a model came about: its file, the options in effect, how it was stood up, and whether it was
    edited.
    """

    source: Source
    options: LoadOptions
    standing: Standing
    is_edited: bool
    is_scenery: bool = False

    @property
    def stance(self) -> Stance:
        return self.standing.stance

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.standing.parts


@dataclass(frozen=True, eq=False)
class Model:
    """Made by `ModelLoader`. Everything is in the standing frame.

    That is: metres, Y up, facing +Z, with the origin on the ground under the middle of the model's box.
    Scenery keeps its file's origin, and its `gabarites` are only the box that holds it.
    """

    path: Path
    name: str
    draw_jobs: tuple[DrawJob, ...] = field(repr=False)
    gabarites: Gabarites = field(repr=False)
    warnings: tuple[str, ...]
    _making: Making = field(repr=False)


def making_of(model: Model) -> Making:
    return model._making  # noqa: SLF001 (an attribute for this would be public)


def is_place(shape: object) -> bool:
    """Whether it is a model that was loaded as scenery."""
    return isinstance(shape, Model) and making_of(shape).is_scenery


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


def settings_of(model: Model) -> Settings:
    """Those that give this model again."""
    making = making_of(model)
    return Settings(
        making.options, making.stance.pieces_to_file(model.gabarites.pieces) if making.is_edited else ()
    )


def fit_in_words(model: Model) -> str:
    making, counts = making_of(model), Counter(map(kind_of, model.gabarites.pieces))
    pieces = " and ".join(
        f"{count} {kind}{('es' if kind == 'box' else 's') * (count > 1)}"
        for kind, count in sorted(counts.items())
    )
    return f"{pieces}, {'edited' if making.is_edited else making.options.fit}"
