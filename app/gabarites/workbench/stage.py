"""Turns a request (files, a demo, a seed) into something to look at."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gabarites.assets import MODELS
from gabarites.demos.catalogue import DEMOS
from gabarites.demos.demo import Demo
from gabarites.errors import GabaritesError
from gabarites.formats.finder import sharing_listings
from gabarites.formats.folders import models_in, passed_over
from gabarites.loading.model import Model
from gabarites.loading.options import LoadOptions
from gabarites.scene.scene import Scene
from gabarites.scene.view import models_of
from gabarites.workbench.documents import Record, open_scene, warnings_of
from gabarites.workbench.dropping import drop, number_namesakes, paints_for
from gabarites.workbench.jobs import Notices
from gabarites.workbench.library import Library

_DOZEN = 12


@dataclass(frozen=True)
class Request:
    files: tuple[Path, ...] = ()
    count: int | None = None
    seed: int = 0
    demo: str | None = None
    options: LoadOptions = field(default_factory=LoadOptions)

    @property
    def scene_path(self) -> Path | None:
        if not any(path.suffix.lower() == ".toml" for path in self.files):
            return None
        if len(self.files) > 1 or self.demo or self.count:
            raise GabaritesError("a scene file opens alone: with no other file, --demo or --count")
        return self.files[0]


@dataclass
class Stage:
    """`cars` are the models to drop again or to add."""

    scene: Scene
    request: Request = field(default_factory=Request)
    cars: list[Model] = field(default_factory=list)
    demo: Demo | None = None
    path: Path | None = None
    record: Record = field(default_factory=Record)


@sharing_listings()
def open_stage(request: Request, library: Library, notices: Notices) -> Stage:
    if path := request.scene_path:
        scene, record = open_scene(path, request.options, library)
        for warning in warnings_of(scene):
            notices.add(warning, "warning")
        return Stage(scene, request, models_of(scene), None, path, record)
    return set_stage(request, load_cars(request, library, notices))


@sharing_listings()
def load_cars(request: Request, library: Library, notices: Notices) -> list[Model]:
    """A bad file is reported and passed over, unless there is nothing else."""
    paths = models_in(request.files) or sorted(MODELS.glob("*.obj"), reverse=True)
    cars = []
    for warning in passed_over(request.files):
        notices.add(warning, "warning")
    for path in paths:
        try:
            cars.append(library.load(path, request.options))
        except GabaritesError as error:
            if not cars and path is paths[-1]:
                raise
            notices.add(error, "error")
            continue
        for warning in cars[-1].warnings:
            notices.add(warning, "warning")
    return cars


def set_stage(request: Request, cars: Sequence[Model]) -> Stage:
    random, count = np.random.default_rng(request.seed), request.count or max(_DOZEN, len(cars))
    if request.demo is None:
        return Stage(drop(cars, count, random), request, list(cars))
    demo = DEMOS[request.demo](cars, paints_for(count, random), random)
    number_namesakes(demo.scene.subjects)
    return Stage(demo.scene, request, list(cars), demo)
