"""Exports models of the gallery for an engine, one after another, behind the window."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.export.targets import TARGETS, Exported, export_folder, load_for_export
from gabarites.files import Permit, WouldReplace
from gabarites.loading.model import Model
from gabarites.loading.options import LoadOptions, recommended
from gabarites.loading.refitting import revised
from gabarites.loading.sidecar import inputs_of
from gabarites.workbench.bench import Confirmation, Workbench
from gabarites.workbench.state.gallery import Entry


def export_entries(
    bench: Workbench, entries: Sequence[Entry], target: str, folder: Path, permit: Permit
) -> None:
    """A model whose fit nobody has chosen gets the recommended one."""
    flags, permit, done = (
        bench.stage.request.options,
        permit.sparing(inputs_of(bench.models)),
        list[Exported](),
    )

    def work(entry: Entry, model: Model | None, permit: Permit) -> Exported | GabaritesError:
        try:
            if model and not model._info.is_edited and _has_default_fit(model._info.options):
                model = revised(model, recommended(model._info.options))
            return export_folder(
                model or load_for_export(entry.path, flags), target, folder, entry.name, permit
            )
        except GabaritesError as error:
            return error

    def start(place: int, permit: Permit) -> None:
        if place < len(entries):
            entry = entries[place]
            label = f"Exporting {entry.name}" + f" ({place + 1} of {len(entries)})" * (len(entries) > 1)
            bench.tasks.submit(
                label, partial(work, entry, entry.model, permit), partial(finish, place, permit)
            )
        elif done:
            first, what = done[0], f"{len(done)} of {len(entries)} models to {folder}"
            if len(entries) == 1:
                weight = f", at a guessed {first.mass.kilograms:g} kg" if first.mass else ""
                what = f"{first.main.parent}: {first.collider}{weight}"
            bench.notices.add(f"Exported {what}. {TARGETS[target].how.format(first.main.name)}", "advice")

    def finish(place: int, permit: Permit, outcome: Exported | GabaritesError) -> None:
        if isinstance(outcome, WouldReplace) and len(entries) == 1:
            again = partial(start, place, permit._replace(force=True))
            bench.confirmation = Confirmation(
                "Replace it?", f"{outcome.path}: {outcome.reason}.", "Replace", again
            )
            return
        if isinstance(outcome, GabaritesError):
            bench.notices.add(
                f"Left {outcome.path}: {outcome.reason}" if isinstance(outcome, WouldReplace) else outcome,
                "error",
            )
        else:
            done.append(outcome)
            for remark in outcome.remarks:
                bench.notices.add(remark, "warning")
        start(place + 1, permit)

    start(0, permit)


def _has_default_fit(options: LoadOptions) -> bool:
    return (options.fit, options.capsules, options.shapes) == ("enclose", 1, None)
