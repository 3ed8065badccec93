"""Exports models of the gallery for an engine, one after another, behind the window."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.export.pipeline import Body, Exported
from gabarites.export.targets import TARGETS, export_folder, refitted_for
from gabarites.files import Permit, WouldReplace
from gabarites.formats.reading import absolute
from gabarites.loading.model import Model
from gabarites.loading.sidecar import inputs_of
from gabarites.scene.io.library import is_built_in
from gabarites.workbench.bench import Confirmation, Workbench
from gabarites.workbench.state.gallery import Entry


def suggested_folder(bench: Workbench, entries: Sequence[Entry], target: str) -> Path:
    """Return a folder for an export: beside the folder that was opened, or else beside the models."""
    opened = [absolute(path) for path in bench.stage.request.files if os.path.isdir(path)]  # noqa: PTH112
    if len(opened) == 1:
        return opened[0].parent / f"{opened[0].name}-for-{target}"
    own = [entry.path for entry in entries if not (entry.model and is_built_in(entry.model))]
    return (own[0].parent if len({path.parent for path in own}) == 1 else Path.cwd()) / f"for-{target}"


def export_entries(
    bench: Workbench, entries: Sequence[Entry], target: str, folder: Path, permit: Permit, body: Body
) -> None:
    """Export each model into a folder of its own within this one, with the collider that its card shows."""
    export = _Export(bench, entries, target, folder, body)
    # After any fit that is under way.
    bench.tasks.afterwards(partial(export.start, 0, permit.sparing(inputs_of(bench.models))))


class _Export:
    """A batch of exports. Each is a task, which starts the next when it is done."""

    def __init__(
        self, bench: Workbench, entries: Sequence[Entry], target: str, folder: Path, body: Body
    ) -> None:
        self._bench = bench
        self._entries = entries
        self._target = target
        self._folder = folder
        self._body = body
        self._done: list[Exported] = []

    def start(self, index: int, permit: Permit) -> None:
        """Start on the entry with this index, or after the last one tell the user how it went."""
        count = len(self._entries)
        if index == count:
            self._report()
            return
        entry = self._entries[index]
        label = f"Exporting {entry.name} ({index + 1} of {count})" if count > 1 else f"Exporting {entry.name}"
        self._bench.gallery.entries(self._bench.models)  # so that the entry has its latest model
        write = partial(self._write, entry, entry.model, permit)
        self._bench.tasks.submit(label, write, partial(self._finish, index, permit))

    def _write(self, entry: Entry, model: Model | None, permit: Permit) -> Exported | GabaritesError:
        try:
            shown = model or self._bench.gallery.read(entry)
            model = refitted_for(shown, self._body)
            exported = export_folder(model, self._target, self._folder, entry.name, permit, self._body)
            new = [warning for warning in model.warnings if warning not in shown.warnings]
            return exported._replace(remarks=[*new, *exported.remarks])
        except GabaritesError as error:
            return error

    def _finish(self, index: int, permit: Permit, outcome: Exported | GabaritesError) -> None:
        """Report one export and start the next. A lone export that would replace a file asks first."""
        notices = self._bench.notices
        if isinstance(outcome, WouldReplace) and len(self._entries) == 1:
            again = partial(self.start, index, permit._replace(force=True))
            text = f"{outcome.path}: {outcome.reason}."
            self._bench.confirmation = Confirmation("Replace it?", text, "Replace", again)
            return
        if isinstance(outcome, WouldReplace):
            notices.add(f"Left {outcome.path}: {outcome.reason}", "error")
        elif isinstance(outcome, GabaritesError):
            notices.add(outcome, "error")
        else:
            self._done.append(outcome)
            notices.warn(outcome.remarks)
            if outcome.outside_files:
                files = ", ".join(map(str, outcome.outside_files))
                notices.add(f"Took {files}, from outside the model's folder")
        self.start(index + 1, permit)

    def _report(self) -> None:
        if not self._done:
            return
        first = self._done[0]
        if len(self._entries) == 1:
            guessed = "" if self._body.kilograms else "a guessed "
            weight = f", at {guessed}{first.mass.kilograms:g} kg" if first.mass else ""
            what = f"{first.main.parent}: {first.collider}{weight}"
        else:
            what = f"{len(self._done)} of {len(self._entries)} models to {self._folder}"
        how = TARGETS[self._target].advice(first.main.name, self._body)
        self._bench.notices.add(f"Exported {what}. {how}", "advice")
