"""Turns a request (files, a demo, a seed) into something to look at."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path

import numpy as np

from gabarites.assets import MODELS
from gabarites.demos.catalogue import DEMOS
from gabarites.demos.demo import Demo
from gabarites.errors import GabaritesError
from gabarites.export.seals import is_export
from gabarites.formats.finder import sharing_listings
from gabarites.formats.folders import models_in, passed_over
from gabarites.loading.model import Model
from gabarites.loading.model_loader import ModelLoader
from gabarites.loading.options import LoadOptions
from gabarites.scene.io.documents import Record
from gabarites.scene.io.library import Library
from gabarites.scene.io.scene_file import Viewpoint
from gabarites.scene.scene import Scene, open_scene, state_of
from gabarites.scene.view import models_of, warnings_of
from gabarites.workbench.dropping import drop, number_namesakes, paints_for
from gabarites.workbench.floors import cut_over_cars, drop_in
from gabarites.workbench.jobs import Notices

_DOZEN = 12
ON_THE_TABLE = 6  # models of a large folder; the others wait in the gallery


@dataclass(frozen=True)
class Request:
    files: tuple[Path, ...] = ()
    count: int | None = None
    seed: int = 0
    demo: str | None = None
    options: LoadOptions = field(default_factory=LoadOptions)
    scenery: Path | None = None
    exact: bool = False

    @property
    def scene_path(self) -> Path | None:
        if not any(path.suffix.lower() == ".toml" for path in self.files):
            return None
        if len(self.files) > 1 or self.demo or self.count or self.scenery:
            raise GabaritesError("a scene file opens alone: with no other file, --demo, --count or --scenery")
        return self.files[0]


@dataclass
class Stage:
    """`cars` are the models to drop again or to add."""

    scene: Scene
    request: Request = field(default_factory=Request)
    cars: list[Model] = field(default_factory=list)
    demo: Demo | None = None
    path: Path | None = None
    listed: Sequence[Path] = ()  # the models of the folder that it was opened from

    def __post_init__(self) -> None:
        self.is_exact = self.request.exact or bool(self.demo and self.demo.is_exact)
        self.viewpoint: Viewpoint | None = (state_of(self.scene).record or Record()).viewpoint
        # The height above which scenery is not drawn.
        cut = self.viewpoint.cut if self.viewpoint else cut_over_cars(self.scene)
        self.cut = math.inf if cut is None else cut


def _models_of(request: Request) -> list[Path]:
    """Our own exports are passed over in a folder that has other models."""
    each_file = (models_in([file]) for file in request.files)
    return [path for paths in each_file for path in list(filterfalse(is_export, paths)) or paths]


@sharing_listings()
def open_stage(request: Request, library: Library, notices: Notices, can_browse: bool) -> Stage:
    if path := request.scene_path:
        scene = open_scene(path, request.options, library)
        for warning in warnings_of(scene):
            notices.add(warning, "warning")
        return Stage(scene, request, models_of(scene), None, path)
    if request.demo and request.scenery:
        raise GabaritesError("a demo has its own scene: give --demo or --scenery, not both")
    browses = (
        can_browse
        and any(map(os.path.isdir, request.files))
        and not (request.count or request.demo or request.scenery)
    )
    listed = _models_of(request) if browses else []
    stage = set_stage(
        request, load_cars(request, library, notices, ON_THE_TABLE if len(listed) > _DOZEN else None), notices
    )
    stage.listed = listed
    return stage


@sharing_listings()
def load_cars(request: Request, library: Library, notices: Notices, most: int | None = None) -> list[Model]:
    """A bad file is reported and passed over, unless there is nothing else."""
    paths = _models_of(request) or sorted(MODELS.glob("*.obj"), reverse=True)
    cars: list[Model] = []
    for warning in passed_over(request.files):
        notices.add(warning, "warning")
    for path in paths:
        if len(cars) == most:
            break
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


def set_stage(request: Request, cars: Sequence[Model], notices: Notices) -> Stage:
    random, count = np.random.default_rng(request.seed), request.count or max(_DOZEN, len(cars))
    if request.demo is None and request.scenery:
        place = ModelLoader().load_scenery(request.scenery)
        scene = drop_in(place, cars, count, random)
        short = [f"{place.path.name} has free floor for {len(scene) - 1} of the {count} cars"] * (
            len(scene) <= count
        )
        for warning in (*place.warnings, *short):
            notices.add(warning, "warning")
        return Stage(scene, request, list(cars))
    if request.demo is None:
        return Stage(drop(cars, count, random), request, list(cars))
    demo = DEMOS[request.demo](cars, paints_for(count, random), random)
    number_namesakes(demo.scene.subjects)
    return Stage(demo.scene, request, list(cars), demo)
