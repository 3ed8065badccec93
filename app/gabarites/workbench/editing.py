"""The edits that a person can make. Each can be undone."""

import glob
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.fitting.fit import MOST_PIECES, polished, refitted
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Piece
from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, is_scenery, triangles_of
from gabarites.loading.options import LoadOptions
from gabarites.loading.parts.names import loose_number, parts_matching
from gabarites.loading.refitting import keeps_edits, revised, with_pieces
from gabarites.scene.forms import ShapeSource
from gabarites.scene.io.library import is_built_in
from gabarites.scene.scene import state_of
from gabarites.scene.subject import SceneSubj, check_static
from gabarites.workbench.bench import Confirmation, Workbench
from gabarites.workbench.dropping import number_namesakes, paints_for
from gabarites.workbench.pointing import Target
from gabarites.workbench.stage import Request, load_cars

OBSTACLE = Gabarites.from_box((4, 1.5, 1.5))


def begin(bench: Workbench, changes_layout: bool = True) -> None:
    """Once for each gesture, however many frames it lasts."""
    bench.undo.before_edit(changes_layout)
    bench.playback.disturb()


def travel(bench: Workbench, back: bool) -> None:
    bench.undo.travel(back)
    bench.playback.disturb()


def place(bench: Workbench, subject: SceneSubj, position: Floats, rotation: Floats) -> None:
    """Any that are selected with it move along. The others give way at once, unless resolving is off."""
    scene = bench.scene
    if scene.table:
        position = np.clip(position, *np.outer((-0.5, 0.5), (scene.table[0], np.inf, scene.table[1])))
    masses = {
        each: each.mass
        for each in (subject, *bench.selection)
        if each is subject or not is_scenery(each.model)
    }
    for each in masses.keys() - {subject}:
        each.position = each.position + (position - subject.position)
    subject.position, subject.rotation = position, rotation
    if bench.is_ready and bench.playback.resolving and not bench.playback.paused:
        # Heavy, not pinned: they still have to stop at obstacles and at the table's edge.
        for each in masses:
            each.mass = 1e9
        scene.resolve(bench.stage.is_exact)
        for each, mass in masses.items():
            each.mass = mass
    bench.playback.disturb()


def resize_box(bench: Workbench, subject: SceneSubj, size: Floats) -> None:
    """It stays on whatever it stands on. Call `begin` first."""
    size = np.maximum(size, 0.01)
    subject.position = subject.position + (0, (size[1] - subject.gabarites_on_load.box.size[1]) / 2, 0)
    state_of(bench.scene).store.set_source(subject.index, Gabarites.from_box(size))
    bench.playback.disturb()


def add(bench: Workbench, sources: Sequence[ShapeSource], position: Floats) -> None:
    begin(bench)
    for source in sources:
        if isinstance(source, Gabarites):
            added = bench.scene.add(
                source, position + (0, source.box.size[1] / 2, 0), static=True, name="box"
            )
        else:
            paint = paints_for(1, np.random.default_rng(len(bench.scene)))[0] if is_built_in(source) else None
            added = bench.scene.add(source, position, name=source.name, paint=paint)
        bench.select(added)
    number_namesakes(bench.scene.subjects)


def add_files(bench: Workbench, request: Request, position: Floats) -> None:
    def add_cars(cars: list[Model]) -> None:
        add(bench, cars, position)
        bench.stage.cars += cars

    names = ", ".join(path.name for path in request.files[:3])
    bench.jobs.submit(f"Loading {names}", lambda: load_cars(request, bench.library, bench.notices), add_cars)


def duplicate(bench: Workbench) -> None:
    begin(bench)
    twins = []
    for subject in bench.selection:
        gabarites = subject.gabarites_on_load
        beside = subject.position + rotated(subject.rotation, (2.1 * gabarites.axis.radius, 0, 0)) * (1, 0, 1)
        twin = bench.scene.add(
            subject.model or gabarites, beside, rotation=subject.rotation, static=subject.static
        )
        twin.paint, twin.name = subject.paint, subject.model.name if subject.model else subject.name
        twins.append(twin)
    number_namesakes(bench.scene.subjects)
    bench.select(twins[-1], None, twins)


def delete(bench: Workbench) -> None:
    begin(bench)
    for subject in bench.selection:
        bench.scene.remove(subject)


def toggle_pin(bench: Workbench) -> None:
    static = not bench.selection[-1].static
    for subject in bench.selection:
        check_static(subject.model, static)
    begin(bench)
    for subject in bench.selection:
        subject.static = static


def revise(
    bench: Workbench,
    models: Sequence[Model],
    change: Callable[[LoadOptions], LoadOptions],
    keep_edits: bool = True,
) -> None:
    """Fits again in the background. A change made meanwhile waits, and then starts from the new models."""
    stage, places = bench.stage, [bench.models.index(model) for model in models if model in bench.models]

    def fitted(old: Model) -> Model:
        return revised(old, change(old._info.options), keep_edits)

    def loses_edits(old: Model) -> bool:
        return old._info.is_edited and not (keep_edits and keeps_edits(old, change(old._info.options)))

    def start() -> None:
        present = bench.models
        olds = [present[place] for place in places if place < len(present) and bench.stage is stage]
        if not olds:
            return
        label = f"Fitting {olds[0].name if len(olds) == 1 else f'{len(olds)} models'}"
        fit = partial(bench.jobs.submit, label, lambda: {old: fitted(old) for old in olds}, finish)
        if names := ", ".join(old.path.name for old in olds if loses_edits(old)):
            bench.confirmation = Confirmation(
                "Replace your edits?",
                f"A new fit replaces the pieces that you edited on {names}.",
                "Refit",
                fit,
            )
        else:
            fit()

    def finish(news: dict[Model, Model]) -> None:
        news = {old: new for old, new in news.items() if new is not old and old in bench.models}
        if news:
            begin(bench, changes_layout=bench.stage.path is not None)
        for old, new in news.items():
            bench.library.succeed(old, new)
            bench.swap_model(old, new)

    bench.jobs.afterwards(start)


def toggle_part(bench: Workbench, model: Model, name: str) -> None:
    """Leaves a part out of the fit, or takes it back."""
    info, pattern = model._info, glob.escape(name)
    by_hand = parts_matching(info.source.mesh, "", info.options.exclude or ())[0]
    unasked = {part.name for part, asked in zip(info.parts, by_hand) if part.excluded and not asked}

    def toggled(options: LoadOptions) -> LoadOptions:
        if name in unasked or pattern in (options.keep or ()):
            return replace(options, keep=tuple(sorted(set(options.keep or ()) ^ {pattern})) or None)
        # Patterns become plain names. If the options have moved on, an earlier tick has seen to that.
        names = set(options.exclude or ())
        if options.exclude == info.options.exclude:
            names = {name for name in names if loose_number(name) is not None}
            names |= {glob.escape(part.name) for part, asked in zip(info.parts, by_hand) if asked}
        return replace(options, exclude=tuple(sorted(names ^ {pattern})) or None)

    revise(bench, [model], toggled)


def toggle_target(bench: Workbench, model: Model, target: Target) -> None:
    if target.part is not None:
        toggle_part(bench, model, target.part)
        return

    def toggled(options: LoadOptions) -> LoadOptions:
        present, named = set(options.exclude or ()), {f"#{number}" for number in target.loose}
        return replace(
            options, exclude=tuple(sorted(present - named if target.is_left_out else present | named)) or None
        )

    revise(bench, [model], toggled)


def set_pieces(bench: Workbench, model: Model, pieces: Sequence[Piece]) -> None:
    """Call `begin` first."""
    edited = with_pieces(model, pieces)
    bench.library.succeed(model, edited)
    bench.swap_model(model, edited)


def change_pieces(bench: Workbench, model: Model, pieces: Sequence[Piece]) -> None:
    if not 1 <= len(pieces) <= MOST_PIECES:
        raise GabaritesError(f"a model has from 1 to {MOST_PIECES} pieces")
    begin(bench, changes_layout=False)
    set_pieces(bench, model, pieces)


def fit_unlocked(bench: Workbench, model: Model, locks: Collection[int], afresh: bool) -> None:
    """Polishes the other pieces, or fits as many anew.

    The locked keep their places in the list, if they can.
    """
    pieces, shapes = model.gabarites.pieces, model._info.options.shapes or "capsule"
    locked = [piece for row, piece in enumerate(pieces) if row in locks]
    free = [piece for row, piece in enumerate(pieces) if row not in locks]
    if not free:
        raise GabaritesError("every piece is locked, so there is nothing to fit")

    def work() -> list[Piece]:
        mesh = triangles_of(model, fitted_only=True)
        return refitted(*mesh, shapes, locked, len(free)) if afresh else polished(*mesh, locked, free)

    def finish(fitted: list[Piece]) -> None:
        for row in sorted(row for row in locks if row < len(pieces)):
            fitted.insert(row, pieces[row])
        if model in bench.models:
            change_pieces(bench, model, fitted)

    bench.jobs.submit(f"Fitting {model.name}", work, finish)
