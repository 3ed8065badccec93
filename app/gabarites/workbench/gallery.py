"""The models of a folder, of which only a few are in use. The others are read, measured and let go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from PIL import Image

from gabarites.errors import GabaritesError
from gabarites.export.destinations import distinct_names
from gabarites.fitting.error import ErrorGauge
from gabarites.formats.images.textures import resized
from gabarites.formats.material import Material, pbr_of, without_maps
from gabarites.formats.reading import absolute
from gabarites.kernels.types import Floats
from gabarites.loading.draw_jobs import DrawJob
from gabarites.loading.model import Model, triangles_of
from gabarites.loading.model_loader import ModelLoader
from gabarites.loading.options import LoadOptions
from gabarites.workbench.jobs import Jobs

_THUMBNAIL_TEXELS = 256


@dataclass(eq=False)
class Card:
    """`jobs` are for drawing its thumbnail, and are dropped once it has one.

    A file that fails has only its cause.
    """

    warnings: tuple[str, ...]
    size: Floats | None = None
    error: float | None = None
    pieces: int = 0
    jobs: tuple[DrawJob, ...] = ()
    thumbnail: Image.Image | None = None


@dataclass(eq=False)
class Entry:
    path: Path
    name: str
    model: Model | None = None  # while it is in use
    card: Card | None = None
    is_stale: bool = True


class Gallery:
    def __init__(self, paths: Sequence[Path], options: LoadOptions, jobs: Jobs) -> None:
        self._options, self._jobs = options, jobs
        self._entries = [Entry(absolute(path), name) for path, name in zip(paths, distinct_names(paths))]
        self._in_use: list[Model] = []

    def entries(self, in_use: list[Model]) -> list[Entry]:
        """Each model in use has one. Two variants of a file have two."""
        if in_use != self._in_use:
            self._in_use, unseated = in_use, dict.fromkeys(in_use)
            for entry in self._entries:
                if entry.model in unseated:
                    del unseated[entry.model]
                else:
                    entry.model = None
            free = {entry.path: entry for entry in reversed(self._entries) if entry.model is None}
            for model in unseated:
                if model.path not in free:
                    free[model.path] = Entry(model.path, model.name)
                    self._entries.append(free[model.path])
                entry = free.pop(model.path)
                entry.model, entry.is_stale = model, True
        return self._entries

    @property
    def is_filled(self) -> bool:
        return not any(each.is_stale or (each.card and each.card.jobs) for each in self._entries)

    def fill(self, in_view: Sequence[Entry]) -> None:
        """Starts on one more card, if there is none in hand: those in view first."""
        entry = (
            next((each for each in (*in_view, *self._entries) if each.is_stale), None)
            if self._jobs.idle
            else None
        )
        if entry:
            entry.is_stale = False
            self._jobs.submit(
                "", partial(self._card, entry.path, entry.model), partial(setattr, entry, "card")
            )

    def _card(self, path: Path, model: Model | None) -> Card:
        try:
            model = model or ModelLoader(**self._options.given()).load_model_standard(path)
            error = ErrorGauge(*triangles_of(model, fitted_only=True)).measure(model.gabarites).mean
        except GabaritesError as failure:
            return Card((str(failure),))
        shape, lighter = model.gabarites, cache(_lighter)
        jobs = tuple(replace(job, material=lighter(job.material)) for job in model.draw_jobs)
        return Card(model.warnings, shape.box.size, error, len(shape.pieces), jobs)


def _lighter(material: Material) -> Material:
    """With a small image and no other map."""
    image, finish = material.image, pbr_of(material)
    if image is not None and max(image.shape) > _THUMBNAIL_TEXELS:
        image = resized(image, _THUMBNAIL_TEXELS, _THUMBNAIL_TEXELS)
    return replace(material, image=image, _finish=without_maps(finish))
