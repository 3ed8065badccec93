"""Edits of a model: its options, the parts that are fitted, and its pieces. Each can be undone."""

import glob
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.fitting.fit import MOST_PIECES, polished, refitted
from gabarites.geometry.pieces import Piece
from gabarites.loading.model import Model
from gabarites.loading.model_loader import keeps_edits, revised
from gabarites.loading.options import OWN, LoadOptions
from gabarites.loading.own_collider import MOST_NAMED_PIECES
from gabarites.loading.selection import loose_number, parts_matching
from gabarites.loading.stance.packs import Vehicle
from gabarites.workbench.actions import arranging, refitting
from gabarites.workbench.actions.undoing import begin_edit
from gabarites.workbench.bench import Confirmation, Workbench
from gabarites.workbench.state.modes import Mode
from gabarites.workbench.state.part_finder import Target

USUAL_FITS = ("enclose", "snug")  # the classic one is offered beside the other lessons, in Compare


def models_to_refit(bench: Workbench) -> list[Model]:
    """Return the models that the fit controls act on: in Model the inspected one, and otherwise all cars."""
    if bench.modes.current == Mode.MODEL and bench.model:
        return [bench.model]
    return bench.stage.cars or bench.models


def refit(bench: Workbench, change: Callable[[LoadOptions], LoadOptions], keep_edits: bool = True) -> None:
    """Change the options of the `models_to_refit`, and fit them again."""
    revise(bench, models_to_refit(bench), change, keep_edits)


def with_count(count: int, options: LoadOptions) -> LoadOptions:
    """Return the options with this number of pieces, or the nearest that is allowed."""
    count = min(max(count, 1), MOST_PIECES)
    fit = "snug" if count > 1 and options.fit not in USUAL_FITS else options.fit
    return replace(options, pieces=count, fit=fit)


def with_more(extra: int, options: LoadOptions) -> LoadOptions:
    """Return the options with this many more pieces, or with a negative number fewer."""
    return with_count((options.pieces or 1) + extra, options)


def with_next_fit(options: LoadOptions) -> LoadOptions:
    """Return the options with a snug fit in place of an enclosing one, or else with an enclosing one."""
    return LoadOptions(fit="snug" if options.fit == "enclose" else "enclose").over(options)


def revise(
    bench: Workbench,
    models: Sequence[Model],
    change: Callable[[LoadOptions], LoadOptions],
    keep_edits: bool = True,
) -> None:
    """Fit these models again in a task, with changed options. It asks first if edited pieces would be lost.

    A change that is made meanwhile waits, and then starts from the new models.
    """
    stage = bench.stage
    # By their rows in the list of models, since an earlier task may yet replace the models themselves.
    rows = [bench.models.index(model) for model in models if model in bench.models]

    def fitted(old: Model) -> Model:
        return revised(old, change(old.options), keep_edits)

    def loses_edits(old: Model) -> bool:
        return old.is_edited and not (keep_edits and keeps_edits(old, change(old.options)))

    def start() -> None:
        present = bench.models
        olds = [present[row] for row in rows if row < len(present)]
        if not olds or bench.stage is not stage:
            return
        label = f"Fitting {olds[0].name}" if len(olds) == 1 else f"Fitting {len(olds)} models"
        fit = partial(bench.tasks.submit, label, lambda: {old: fitted(old) for old in olds}, finish)
        edited = ", ".join(old.path.name for old in olds if loses_edits(old))
        if edited:
            text = f"A new fit replaces the pieces that you edited on {edited}."
            bench.confirmation = Confirmation("Replace your edits?", text, "Refit", fit)
        else:
            fit()

    def finish(results: dict[Model, Model]) -> None:
        changed = {old: new for old, new in results.items() if new is not old and old in bench.models}
        if changed:
            begin_edit(bench, changes_layout=bench.stage.path is not None)
        for old, new in changed.items():
            bench.library.note_edit(old, new)
            bench.swap_model(old, new)

    bench.tasks.afterwards(start)


def toggle_part(bench: Workbench, model: Model, name: str) -> None:
    """Leave a named part out of the fit, or take it back."""
    pattern = glob.escape(name)
    is_matched, _ = parts_matching(model.file_mesh, "", model.options.exclude or ())
    excluded_by_user = {part.name for part, matched in zip(model.parts, is_matched) if matched}
    excluded_by_guess = {part.name for part in model.parts if part.excluded} - excluded_by_user

    def toggled(options: LoadOptions) -> LoadOptions:
        kept = set(options.keep or ())
        if name in excluded_by_guess or pattern in kept:
            return replace(options, keep=_as_option(kept ^ {pattern}))
        # Patterns become plain names. If the options have moved on, an earlier tick has seen to that.
        excluded = set(options.exclude or ())
        if options.exclude == model.options.exclude:
            excluded = {each for each in excluded if loose_number(each) is not None}
            excluded |= set(map(glob.escape, excluded_by_user))
        return replace(options, exclude=_as_option(excluded ^ {pattern}))

    revise(bench, [model], toggled)


def toggle_target(bench: Workbench, model: Model, target: Target) -> None:
    """Leave the part or the loose pieces that were pointed at out of the fit, or take them back."""
    if target.part is not None:
        toggle_part(bench, model, target.part)
        return
    named = {f"#{number}" for number in target.loose}

    def toggled(options: LoadOptions) -> LoadOptions:
        excluded = set(options.exclude or ())
        return replace(
            options, exclude=_as_option(excluded - named if target.is_left_out else excluded | named)
        )

    revise(bench, [model], toggled)


def _as_option(patterns: set[str]) -> tuple[str, ...] | None:
    return tuple(sorted(patterns)) or None


def set_pieces(
    bench: Workbench, model: Model, pieces: Sequence[Piece], names: Sequence[str] | None = None
) -> None:
    """Give a model these pieces, as one frame of a longer gesture. Call `begin_edit` first."""
    edited = model.with_pieces(pieces, names)
    bench.library.note_edit(model, edited)
    bench.swap_model(model, edited)


def change_pieces(
    bench: Workbench, model: Model, pieces: Sequence[Piece], names: Sequence[str] | None = None
) -> None:
    """Give a model these pieces, as an edit of its own. Unless `names` are given, they keep theirs."""
    most = MOST_NAMED_PIECES if model.options.fit == OWN else MOST_PIECES
    if not 1 <= len(pieces) <= most:
        raise GabaritesError(f"a model has from 1 to {most} pieces")
    begin_edit(bench, changes_layout=False)
    set_pieces(bench, model, pieces, names)


def fit_unlocked(bench: Workbench, model: Model, locks: Collection[int], afresh: bool) -> None:
    """Polish the pieces that are not locked, or if `afresh` fit as many anew.

    The locked pieces keep their rows in the list, if they can.
    """
    pieces = model.gabarites.pieces
    options = model.options
    shapes = "mixed" if options.fit == OWN else options.shapes or "capsule"
    locked = [piece for row, piece in enumerate(pieces) if row in locks]
    free = [piece for row, piece in enumerate(pieces) if row not in locks]
    if not free:
        raise GabaritesError("every piece is locked, so there is nothing to fit")

    def work() -> list[Piece]:
        mesh = model.fitted_triangles
        if afresh:
            return refitted(*mesh, shapes, locked, min(len(free), MOST_PIECES))
        return polished(*mesh, locked, free)

    def finish(fitted: list[Piece]) -> None:
        old_names = model.given_names
        names = (
            [""] * len(fitted)
            if afresh
            else [old_names[row] for row in range(len(pieces)) if row not in locks]
        )
        for row in sorted(row for row in locks if row < len(pieces)):
            fitted.insert(row, pieces[row])
            names.insert(row, old_names[row])
        if model in bench.models:
            change_pieces(bench, model, fitted, names)

    bench.tasks.submit(f"Fitting {model.name}", work, finish)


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
