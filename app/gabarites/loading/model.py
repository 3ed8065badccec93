"""A loaded model: what to draw, and its gabarites."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from gabarites.formats.reading import SourceFile
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import kind_of
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.draw_jobs import DrawJob, DrawnMesh, joined
from gabarites.loading.options import LoadOptions
from gabarites.loading.settings import Settings
from gabarites.loading.stance.standing import Part, Stance, Standing


@dataclass(frozen=True, eq=False)
class LoadInfo:
    """How a model came about: its file, the options in effect, how it was stood up, and whether it was
    edited.
    """

    source: SourceFile
    options: LoadOptions
    standing: Standing
    mesh: DrawnMesh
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
    _info: LoadInfo = field(repr=False)


def is_scenery(shape: object) -> bool:
    """Whether it is a model that was loaded as scenery."""
    return isinstance(shape, Model) and shape._info.is_scenery


def triangles_of(model: Model, fitted_only: bool) -> tuple[Floats, Indices]:
    """The vertices and faces of the model's draw jobs, as one mesh."""
    return joined(job for job in model.draw_jobs if job.fitted or not fitted_only)


def settings_of(model: Model) -> Settings:
    """Those that give this model again."""
    info = model._info
    return Settings(
        info.options, info.stance.pieces_to_file(model.gabarites.pieces) if info.is_edited else ()
    )


def fit_in_words(model: Model) -> str:
    info, counts = model._info, Counter(map(kind_of, model.gabarites.pieces))
    pieces = " and ".join(
        f"{count} {kind}{('es' if kind == 'box' else 's') * (count > 1)}"
        for kind, count in sorted(counts.items())
    )
    return f"{pieces}, {'edited' if info.is_edited else info.options.fit}"
