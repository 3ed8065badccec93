"""Opening, saving and exporting, with the questions that keep work from being lost."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from imgui_bundle import imgui
from PIL import Image

from gabarites.export.formats import FORMATS, export_model
from gabarites.files import Permit, WouldReplace, save, unless_as_seen
from gabarites.formats.folders import MODEL_SUFFIXES
from gabarites.kernels.types import Floats
from gabarites.loading.sidecar import inputs_of
from gabarites.render.image_files import encoded
from gabarites.scene.io.library import is_built_in
from gabarites.scene.verdicts import Explanation
from gabarites.ui.controls.dialogs import FileDialog, Question
from gabarites.ui.controls.help import HelpPage
from gabarites.workbench.actions import arranging
from gabarites.workbench.actions.exporting import export_entries
from gabarites.workbench.bench import Workbench
from gabarites.workbench.stage import Request
from gabarites.workbench.state.gallery import Entry

Action = Callable[[], None]


def _nothing() -> None:
    pass


class FileActions:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.dialog: Question | FileDialog | HelpPage | None = None

    def draw(self) -> None:
        if self.dialog is None and (asked := self._bench.confirmation):
            self._bench.confirmation = None
            self.dialog = Question(asked.title, asked.text, [(asked.verb, imgui.Key.enter, asked.action)])
        if self.dialog and (answer := self.dialog.draw()):
            self.dialog = None
            answer()

    def unless_unsaved(self, action: Action) -> None:
        if not self._bench.saving.is_unsaved:
            action()
            return
        answers = ("Save", imgui.Key.enter, partial(self.save, action)), ("Discard", imgui.Key.d, action)
        self.dialog = Question("Unsaved edits", "Save your edits first?", answers)

    def restart(self, demo: str | None, seed: int) -> None:
        """Edited models come along, so only an arrangement can be lost."""
        action = partial(self._bench.restart, demo, seed)
        if self._bench.saving.layout_is_unsaved and self._bench.stage.path:
            self.unless_unsaved(action)
        else:
            action()

    def ask_to_open(self) -> None:
        hint = "A model or a scene. With no name, every model in this folder."
        self.dialog = FileDialog(
            "Open", self._folder(), (*MODEL_SUFFIXES, ".toml"), lambda path: self.open([path]), hint=hint
        )

    def open(self, paths: Sequence[Path]) -> None:
        asked = self._bench.stage.request
        self.unless_unsaved(
            partial(self._bench.open, Request(tuple(paths), seed=asked.seed, options=asked.options))
        )

    def ask_to_add(self, spot: Floats) -> None:
        self.dialog = FileDialog(
            "Add a model", self._folder(), MODEL_SUFFIXES, lambda path: self._add([path], spot)
        )

    def take_drop(self, paths: Sequence[Path], spot: Floats) -> None:
        """Models join a scene that someone has arranged, and otherwise replace the cars on the table."""
        is_arranged = self._bench.stage.path or self._bench.saving.layout_is_unsaved
        if is_arranged and not any(path.suffix.lower() == ".toml" for path in paths):
            self._add(paths, spot)
        else:
            self.open(paths)

    def _add(self, paths: Sequence[Path], spot: Floats) -> None:
        arranging.add_files(self._bench, replace(self._bench.stage.request, files=tuple(paths)), spot)

    def save(self, then: Action = _nothing) -> None:
        bench = self._bench
        if bench.stage.path:
            self._write(partial(bench.saving.save, bench.stage.path), then)
        elif bench.saving.is_unsaved and not bench.saving.needs_scene_file:
            self._write(bench.saving.save_models, then)
        else:
            self.save_as(then)

    def save_as(self, then: Action = _nothing) -> None:
        start = (self._bench.stage.path or self._folder() / "scene.toml").absolute()
        self._ask_where("Save the scene", start, self._bench.saving.save, then)

    def ask_to_export(self, name: str) -> None:
        model = self._bench.model
        if model is None:
            return

        def export(path: Path, permit: Permit) -> None:
            export_model(model, name, path, permit.sparing(inputs_of(self._bench.models)))
            self._bench.notices.add(f"Exported {path}")

        self._ask_where(
            f"Export as {name}", self._folder() / f"{model.name}-capsules{FORMATS[name].suffix}", export
        )

    def ask_to_export_for(self, target: str, entries: Sequence[Entry]) -> None:
        export = partial(export_entries, self._bench, entries, target, permit=Permit())
        hint = "Each model gets a folder in this one. The default capsule gives way to the recommended fit."
        self.dialog = FileDialog(
            "Export", self._folder() / f"for-{target}", (), export, saves=True, hint=hint
        )

    def ask_to_save_page(self, draw: Callable[[Explanation, float], Image.Image]) -> None:
        bench = self._bench
        if pair := bench.pair:
            page, name = (
                draw(pair, bench.stage.cut),
                re.sub(r"[^\w.-]", "_", f"{pair.first.name}-and-{pair.second.name}"),
            )

            def write(path: Path, permit: Permit) -> None:
                save(
                    path, encoded(path, [page]), permit.sparing(inputs_of(bench.models)), unless_as_seen(None)
                )
                bench.notices.add(f"Saved {path}")

            self._ask_where("Save the page", self._folder() / f"{name}.png", write)

    def _ask_where(
        self, title: str, start: Path, write: Callable[[Path, Permit], None], then: Action = _nothing
    ) -> None:
        self.dialog = FileDialog(
            title, start, (start.suffix,), lambda path: self._write(partial(write, path), then), saves=True
        )

    def _write(self, write: Callable[[Permit], None], then: Action, agreed: Sequence[Path] = ()) -> None:
        """Asks about each file that is not ours to replace, and tries again with the answer."""
        try:
            write(Permit(agreed=agreed))
        except WouldReplace as refusal:
            answers = [("Replace", imgui.Key.r, partial(self._write, write, then, [*agreed, refusal.path]))]
            if refusal.path == self._bench.stage.path:
                reload = partial(
                    self._bench.open,
                    replace(self._bench.stage.request, files=(refusal.path,), count=None, demo=None),
                )
                answers = [
                    ("Save as", imgui.Key.enter, partial(self.save_as, then)),
                    ("Load it", imgui.Key.l, reload),
                    *answers,
                ]
            self.dialog = Question("Replace it?", f"{refusal.path}: {refusal.reason}.", answers)
        else:
            then()

    def _folder(self) -> Path:
        path, model = self._bench.stage.path, self._bench.model
        return (
            path.absolute().parent
            if path
            else model.path.parent
            if model and not is_built_in(model)
            else Path.cwd()
        )


def free_screenshot_name() -> Path:
    return next(path for number in count(1) if not (path := Path.cwd() / f"gabarites-{number}.png").exists())
