"""Turns a request (files, a demo, a seed) into a stage: a scene, and what moves it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gabarites.assets import MODELS
from gabarites.demos.catalogue import DEMOS
from gabarites.errors import GabaritesError
from gabarites.export.storing import is_export
from gabarites.formats.finder import sharing_listings
from gabarites.formats.folders import (
    DESCRIPTION_SUFFIXES,
    models_in,
    passed_over,
    without_meshes_of_descriptions,
)
from gabarites.loading.model import Model
from gabarites.loading.model_loader import ModelLoader
from gabarites.runs.encounters import NEAR
from gabarites.runs.opening import RunInfo, demo_run, open_run
from gabarites.scene.io.library import Library
from gabarites.scene.scene import open_scene
from gabarites.scene.view import models_of, warnings_of
from gabarites.workbench.dropping import drop, number_namesakes, paints_for
from gabarites.workbench.movers import DemoPlayer, Resolver
from gabarites.workbench.notices import Notices
from gabarites.workbench.places.free_floor import drop_in
from gabarites.workbench.run_player import RunPlayer
from gabarites.workbench.stage import Request, Stage

_USUAL_COUNT = 12  # the cars that are dropped, unless a count is given
_LARGE_FOLDER = 12  # a folder of more models than this is read only in part
ON_THE_TABLE = 6  # the models that are read of a large folder; the others wait in the gallery
_SMALLEST_PLACE = 8  # metres that scenery measures, in two of its three sizes
REPLAY = "replay"  # the demo that is a recorded run


@sharing_listings()
def open_stage(request: Request, library: Library, notices: Notices, has_window: bool) -> Stage:
    """Read a request's files and set the stage. If it `has_window`, a large folder is read only in part."""
    if path := request.run_path:
        options = request.run_flags.options(request.options, request.scenery)
        return _stage_of_run(open_run(path, options), request, notices)
    if request.demo != REPLAY:
        request.run_flags.refuse()
    if path := request.scene_path:
        scene = open_scene(path, request.options, library)
        notices.warn(warnings_of(scene))
        # What was saved opens as it was. With no window, nobody is there to switch resolving on.
        return Stage(scene, Resolver(is_on=not has_window), request, models_of(scene), path)
    if request.demo and request.scenery:
        raise GabaritesError("a demo has its own scene: give --demo or --scenery, not both")
    if request.demo == REPLAY and not request.files:
        return set_stage(request, [], notices)
    has_folder = any(map(os.path.isdir, request.files))
    wants_all = request.count or request.demo or request.scenery
    listed = _model_paths(request) if has_window and has_folder and not wants_all else []
    cars = load_cars(request, library, notices, ON_THE_TABLE if len(listed) > _LARGE_FOLDER else None)
    if has_window and is_likely_a_place(cars) and not (request.count or request.demo):
        # The window will ask whether this model is scenery. Until then one copy is shown, on a table.
        scene = drop(cars, 1, np.random.default_rng(request.seed))
        return Stage(scene, Resolver(), replace(request, scenery=None), cars)
    stage = set_stage(request, cars, notices)
    stage.listed = listed
    return stage


@sharing_listings()
def load_cars(request: Request, library: Library, notices: Notices, most: int | None = None) -> list[Model]:
    """Load a request's models, or if it names none the built-in cars.

    A bad file is reported and passed over, unless there is nothing else.
    """
    paths = _model_paths(request) or sorted(MODELS.glob("*.obj"), reverse=True)
    cars: list[Model] = []
    notices.warn(passed_over(request.files))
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
        notices.warn(cars[-1].load_warnings)
    return cars


def is_likely_a_place(models: Sequence[Model]) -> bool:
    """Return whether these are just one model, which looks like no vehicle and has room for one."""
    if len(models) != 1 or models[0].is_vehicle:
        return False
    return bool(np.median(models[0].gabarites.box.size) >= _SMALLEST_PLACE)


def set_stage(request: Request, cars: Sequence[Model], notices: Notices) -> Stage:
    """Start the request's demo with these cars, or drop them in its scenery or on a table."""
    if request.demo == REPLAY:
        return _stage_of_run(demo_run(), request, notices)
    random = np.random.default_rng(request.seed)
    count = request.count or max(_USUAL_COUNT, len(cars))
    if request.demo:
        demo = DEMOS[request.demo](cars, paints_for(count, random), random)
        number_namesakes(demo.scene.subjects)
        return Stage(demo.scene, DemoPlayer(demo), request, list(cars))
    if request.scenery is None:
        return Stage(drop(cars, count, random), Resolver(), request, list(cars))
    place = ModelLoader().load_scenery(_place_path(request.scenery))
    notices.warn(place.load_warnings)
    scene = drop_in(place, cars, count, random)
    dropped = len(scene) - 1
    if dropped < count:
        notices.add(f"{place.path.name} has free floor for {dropped} of the {count} cars", "warning")
    return Stage(scene, Resolver(), request, list(cars))


def _stage_of_run(run: RunInfo, request: Request, notices: Notices) -> Stage:
    """Return a stage that plays a run from the time that was asked for."""
    flags = request.run_flags
    time = run.start if flags.at is None else run.checked_time(flags.at)
    player = RunPlayer(run, NEAR if flags.near is None else flags.near, time)
    notices.warn(run.warnings)
    return Stage(player.replay.scene, player, request)


def _place_path(path: Path) -> Path:
    """Return the file of a place, which may be given as the folder that holds it."""
    found = without_meshes_of_descriptions(models_in([path]))
    if len(found) > 1:
        raise GabaritesError(f"{path} holds {len(found)} models: name the one that is the place")
    return found[0]


def _model_paths(request: Request) -> list[Path]:
    """Return the model files of a request. In a folder that has other models, our exports are left out.

    A description, an export's too, opens as one model, and not also as the meshes that it names.
    """
    found = []
    for file in request.files:
        paths = models_in([file])
        descriptions = [path for path in paths if path.suffix.lower() in DESCRIPTION_SUFFIXES]
        originals = without_meshes_of_descriptions([path for path in paths if not is_export(path)])
        found += originals or descriptions or paths
    return found
