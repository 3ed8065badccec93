"""Takes the vehicles of a pack, which is one file that holds several, out of it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gabarites.loading.model import Model
from gabarites.loading.model_loader import revised
from gabarites.loading.options import LoadOptions
from gabarites.loading.stance.vehicles import Vehicle
from gabarites.workbench.actions import arranging, refitting
from gabarites.workbench.bench import Workbench


def choose(bench: Workbench, model: Model, vehicle: Vehicle) -> None:
    """Make the model this one vehicle of its file."""
    refitting.revise(bench, [model], partial(_with_only, vehicle), keep_edits=False)
    if bench.modes.shows_scene:
        bench.tasks.afterwards(partial(_drop_again, bench))


def choose_all(bench: Workbench, model: Model, vehicles: Sequence[Vehicle]) -> None:
    """Put a model of each vehicle in the place of this one."""
    stage = bench.stage

    def load() -> list[Model]:
        cars = (revised(model, _with_only(each, model.options), keep_edits=False) for each in vehicles)
        return [replace(car, name=vehicle.name) for car, vehicle in zip(cars, vehicles)]

    def finish(cars: list[Model]) -> None:
        if bench.stage is not stage or model not in bench.models:
            return
        first, *others = cars
        if arranging.is_arranged(bench):
            spot = next((each.position for each in bench.scene.subjects if each.model is model), np.zeros(3))
            arranging.add(bench, others, spot)
        bench.swap_model(model, first)
        stage.cars += others
        _drop_again(bench)

    bench.tasks.submit(f"Loading the vehicles of {model.path.name}", load, finish)


def _with_only(vehicle: Vehicle, options: LoadOptions) -> LoadOptions:
    return replace(options, only=(vehicle.only,))


def _drop_again(bench: Workbench) -> None:
    """Drop the cars on a table that suits their new sizes, unless someone has arranged them."""
    request = bench.stage.request
    if not arranging.is_arranged(bench) and bench.confirmation is None:
        bench.restart(request.demo, request.seed, request.scenery)
