"""Edits of a model: its options, the parts that are fitted, and its pieces. Each can be undone."""

import glob
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.fitting.fit import MOST_PIECES, polished, refitted
from gabarites.geometry.pieces import Box, Piece
from gabarites.loading.model import Model
from gabarites.loading.model_loader import revised
from gabarites.loading.options import OWN, LoadOptions
from gabarites.loading.own_collider import MOST_NAMED_PIECES
from gabarites.loading.selection import island_number, parts_matching
from gabarites.loading.stance.packs import Vehicle
from gabarites.workbench.actions import arranging
from gabarites.workbench.actions.piece_edits import relabelled
from gabarites.workbench.actions.undoing import begin_edit
from gabarites.workbench.bench import Confirmation, Workbench
from gabarites.workbench.state.fit_request import Change, FitRequest, Goal
from gabarites.workbench.state.gallery import Entry
from gabarites.workbench.state.modes import Mode
from gabarites.workbench.state.part_finder import Target

USUAL_FITS = ("enclose", "snug")  # the classic one is offered in the demo "compare"


def models_to_refit(bench: Workbench) -> list[Model]:
    """Return the models that the fit controls act on: in Model the inspected one, and otherwise all cars."""
    if bench.modes.current == Mode.MODEL and bench.model:
        return [bench.model]
    return bench.stage.cars or bench.models


def wanted_options(bench: Workbench) -> list[LoadOptions]:
    """Return the options of all that `refit` acts on, as they will be once the fits asked for are in.

    Edited pieces are no longer any fit's, so their options have only a count. The gallery passes them over.
    """
    goals = bench.fit_request.goals if bench.fit_request else {}
    by_model = {model: goals[row] for row, model in enumerate(bench.models) if row in goals}

    def wanted(model: Model) -> LoadOptions:
        goal = by_model.get(model)
        if model.is_edited and not (goal and goal.loses_edits(model)):
            return LoadOptions(pieces=min(len(model.gabarites.pieces), MOST_PIECES))
        return goal.change(model.options).filled() if goal else model.options

    if bench.modes.current != Mode.GALLERY:
        return list(map(wanted, models_to_refit(bench)))
    known = ((entry, bench.gallery.options_of(entry)) for entry in bench.entries)
    return [wanted(entry.model) if entry.model else options for entry, options in known if options]


def refit(bench: Workbench, change: Change, keep_edits: bool = True, tolerance: float | None = None) -> None:
    """Change the options of the `models_to_refit`, or in Gallery of all its models, and fit them again."""
    if bench.modes.current == Mode.GALLERY:
        fit_entries(bench, bench.entries, Goal(change, tolerance=tolerance))
    else:
        revise(bench, models_to_refit(bench), change, keep_edits)


def recount(bench: Workbench, extra: int) -> None:
    """Fit this many more pieces than are shown, or with a negative number fewer."""
    wanted = wanted_options(bench)
    if bench.modes.current != Mode.GALLERY and any(options.fit is None for options in wanted):
        # Edited pieces have a number that their model's options know nothing of.
        change = partial(with_count, max(options.pieces or 1 for options in wanted) + extra)
    else:
        change = partial(with_more, extra)
    refit(bench, change, keep_edits=False)


def fit_entries(bench: Workbench, entries: Sequence[Entry], goal: Goal) -> None:
    """Fit these models of the gallery, unless edited: those in use now, and the others when read."""
    bench.gallery.tolerance = goal.tolerance
    for entry in entries:
        bench.gallery.ask(entry, goal)
    in_use = [entry.model for entry in entries if entry.model and not entry.model.is_edited]
    _ask(bench, in_use, goal)


def searchable(options: LoadOptions) -> LoadOptions:
    """Return the options with a fit that takes any number of pieces."""
    return options if options.fit in USUAL_FITS else replace(options, fit="snug")


def with_count(count: int, options: LoadOptions) -> LoadOptions:
    """Return the options with this number of pieces, or the nearest that is allowed."""
    count = min(max(count, 1), MOST_PIECES)
    return replace(searchable(options) if count > 1 else options, pieces=count)


def with_more(extra: int, options: LoadOptions) -> LoadOptions:
    """Return the options with this many more pieces, or with a negative number fewer."""
    return with_count((options.pieces or 1) + extra, options)


def with_next_fit(options: LoadOptions) -> LoadOptions:
    """Return the options with a snug fit in place of an enclosing one, or else with an enclosing one."""
    return LoadOptions(fit="snug" if options.fit == "enclose" else "enclose").over(options)


def revise(bench: Workbench, models: Sequence[Model], change: Change, keep_edits: bool = True) -> None:
    """Fit these models again in a task, with changed options. It asks first if edited pieces would be lost.

    A fit that is still under way is given up, and its change is made together with this one.
    """
    _ask(bench, models, Goal(change, keep_edits))


def _ask(bench: Workbench, models: Sequence[Model], goal: Goal) -> None:
    present = bench.models
    earlier = bench.fit_request or FitRequest(bench.stage, {})
    rows = [row for row, model in enumerate(present) if model in models]
    losing = {row for row in rows if goal.after(earlier.goals.get(row)).loses_edits(present[row])}
    send = partial(_send, bench, FitRequest(bench.stage, dict.fromkeys(rows, goal), losing))
    if losing - earlier.may_lose_edits:
        edited = ", ".join(present[row].path.name for row in sorted(losing))
        text = f"A new fit replaces the pieces that you edited on {edited}."
        if any(present[row].locks for row in losing):
            text += ' The locked ones go too: to keep them, edit the pieces and click "Refit the rest".'
        bench.confirmation = Confirmation("Replace your edits?", text, "Refit", send)
    elif rows:
        send()


def _send(bench: Workbench, request: FitRequest) -> None:
    """Make this the request that is worked on, with whatever an unfinished one had asked for."""
    if earlier := bench.fit_request:
        later = {row: goal.after(earlier.goals.get(row)) for row, goal in request.goals.items()}
        request.goals = earlier.goals | later
        request.may_lose_edits |= earlier.may_lose_edits
        _give_up(bench, earlier)
    bench.last_fit_request = request

    def start() -> None:
        if bench.fit_request is not request:
            return
        # Pieces that were edited since it was asked for are the later wish.
        asked = [
            (row, model, request.goals[row]) for row, model in enumerate(bench.models) if row in request.goals
        ]
        goals = {
            model: goal
            for row, model, goal in asked
            if row in request.may_lose_edits or not goal.loses_edits(model)
        }
        label = f"Fitting {next(iter(goals)).name}" if len(goals) == 1 else f"Fitting {len(goals)} models"
        request.task = bench.tasks.submit(label, partial(work, goals), finish)

    def work(goals: dict[Model, Goal]) -> dict[Model, Model]:
        results = {}
        try:
            for model, goal in goals.items():
                if not request.is_over:
                    results[model] = goal.reach(model)
                    request.done += 1
        except Exception:
            request.is_over = True
            raise
        return results

    def finish(results: dict[Model, Model]) -> None:
        request.is_over = True
        changed = {old: new for old, new in results.items() if new is not old and old in bench.models}
        if changed:
            begin_edit(bench, changes_layout=bench.stage.path is not None)
        for old, new in changed.items():
            bench.library.note_edit(old, new)
            bench.swap_model(old, new)

    bench.tasks.afterwards(start)


def _give_up(bench: Workbench, request: FitRequest) -> None:
    request.is_over = True
    bench.tasks.abandon(request.task)


def cancel(bench: Workbench) -> None:
    """Give up the fits that are under way."""
    if bench.fit_request:
        _give_up(bench, bench.fit_request)
    bench.gallery.cancel_fit()


def progress(bench: Workbench) -> float | None:
    """Return the share that is done of the fits that were asked for, or None if none is under way."""
    request = bench.fit_request
    # The gallery's own fits go on only while it is in view.
    waiting = len(bench.gallery.awaiting_fit) if bench.modes.current == Mode.GALLERY else 0
    if request is None:
        return 1 - waiting / len(bench.entries) if waiting else None
    return request.done / (len(request.goals) + waiting)


def toggle_part(bench: Workbench, model: Model, name: str) -> None:
    """Leave a named part out of the fit, or take it back."""
    revise(bench, [model], _toggling(model, name))


def _toggling(model: Model, name: str) -> Change:
    """Return the change of options that leaves a named part out of the fit, or takes it back."""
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
            excluded = {each for each in excluded if island_number(each) is not None}
            excluded |= set(map(glob.escape, excluded_by_user))
        return replace(options, exclude=_as_option(excluded ^ {pattern}))

    return toggled


def set_left_out(bench: Workbench, model: Model, targets: Sequence[Target], is_left_out: bool) -> None:
    """Leave parts and islands out of the fit, or take them back."""
    islands = {f"#{number}" for target in targets for number in target.islands}
    named = {target.part for target in targets}
    parts = [part for part in model.parts if part.name in named and part.excluded != is_left_out]
    toggles = [_toggling(model, part.name) for part in parts]

    def change(options: LoadOptions) -> LoadOptions:
        options = reduce(lambda changed, toggle: toggle(changed), toggles, options)
        excluded = set(options.exclude or ())
        return replace(options, exclude=_as_option(excluded | islands if is_left_out else excluded - islands))

    revise(bench, [model], change)


def _as_option(patterns: set[str]) -> tuple[str, ...] | None:
    return tuple(sorted(patterns)) or None


def set_pieces(bench: Workbench, model: Model, edited: Model) -> None:
    """Replace a model or a link's by an edited one, as one frame of a gesture. Call `begin_edit` first."""
    if owner := _owner_of(bench, model):
        model, link = owner
        edited = model.with_link(link, edited)
    bench.library.note_edit(model, edited)
    bench.swap_model(model, edited)


def _owner_of(bench: Workbench, model: Model) -> tuple[Model, int] | None:
    """Return the jointed model of which this is one link, with the link's row, or None."""
    links = ((each, row, link) for each in bench.models if each.joints for row, link in enumerate(each.links))
    return next(((each, row) for each, row, link in links if link.model is model), None)


def change_pieces(
    bench: Workbench,
    model: Model,
    pieces: Sequence[Piece],
    names: Sequence[str] | None = None,
    locks: Collection[int] | None = None,
    rows: Sequence[int | None] | None = None,
) -> None:
    """Give a model these pieces, as an edit of its own. The arguments are those of `Model.with_pieces`."""
    most = MOST_NAMED_PIECES if model.options.fit == OWN else MOST_PIECES * len(model.links)
    if not pieces:
        raise GabaritesError("a collider needs a piece: add another before you delete the last")
    if len(pieces) > most:
        raise GabaritesError(f"a model has at most {most} pieces")
    begin_edit(bench, changes_layout=False)
    set_pieces(bench, model, model.with_pieces(pieces, names, locks, rows))


def fit_unlocked(bench: Workbench, model: Model, afresh: bool) -> None:
    """Polish the pieces that are not locked, or if `afresh` fit as many anew. Each link keeps to itself."""
    free = [
        (row, link.model)
        for row, link in enumerate(model.links)
        if link.collides and len(link.model.locks) < len(link.model.gabarites.pieces)
    ]
    if not free:
        raise GabaritesError("every piece is locked, so there is nothing to fit")

    def work() -> Model:
        edited = model
        for row, link in free:
            if link.mesh.fitted_jobs:
                edited = edited.with_link(row, _with_unlocked_fitted(link, afresh))
        return edited

    def finish(edited: Model) -> None:
        if model in bench.models or _owner_of(bench, model):
            begin_edit(bench, changes_layout=False)
            set_pieces(bench, model, edited)

    bench.tasks.submit(f"Fitting {model.name}", work, finish)


def _with_unlocked_fitted(model: Model, afresh: bool) -> Model:
    """Return a rigid model with its free pieces fitted. The locked ones keep their rows, if they can."""
    pieces = model.gabarites.pieces
    options = model.options
    recipe = options.recipe._replace(shapes="mixed") if options.fit == OWN else options.recipe
    locked = [pieces[row] for row in sorted(model.locks)]
    free = [row for row in range(len(pieces)) if row not in model.locks]
    if afresh:
        fitted = refitted(*model.fitted_triangles, recipe, locked, min(len(free), MOST_PIECES))
    else:
        fitted = polished(*model.fitted_triangles, locked, [pieces[row] for row in free], recipe.mirror)
    fitted = [relabelled(piece) if isinstance(piece, Box) else piece for piece in fitted]
    rows: list[int | None] = [None] * len(fitted) if afresh else [*free]
    for row in sorted(model.locks):
        fitted.insert(row, pieces[row])
        rows.insert(row, row)
    return model.with_pieces(fitted, rows=rows)


def choose(bench: Workbench, model: Model, vehicle: Vehicle) -> None:
    """Make the model this one vehicle of its file."""
    revise(bench, [model], partial(_with_only, vehicle), keep_edits=False)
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
