"""Opening, saving and exporting, with the questions that keep work from being lost."""

import itertools
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from imgui_bundle import imgui
from PIL import Image

from gabarites.export.targets import FORMATS, export_collider
from gabarites.files import Permit, WouldReplace, save, unless_as_seen
from gabarites.formats.folders import MODEL_SUFFIXES
from gabarites.kernels.types import Floats
from gabarites.loading.options import recommended
from gabarites.loading.sidecar import inputs_of
from gabarites.render.image_files import encoded
from gabarites.runs.flags import RunFlags
from gabarites.runs.readers.reading import TABLE_SUFFIXES, XML_SUFFIXES, holds_types, is_run
from gabarites.scene.io.library import is_built_in
from gabarites.scene.scene import Scene
from gabarites.scene.verdicts import Explanation
from gabarites.ui.controls.board import HelpPage
from gabarites.ui.controls.dialogs import Action, Answer, FileDialog, Question, do_nothing
from gabarites.ui.export_form import ExportForm, engine_name
from gabarites.workbench.actions import arranging, refitting
from gabarites.workbench.actions.exporting import export_entries, suggested_folder
from gabarites.workbench.bench import Workbench
from gabarites.workbench.live_player import LivePlayer
from gabarites.workbench.places.swept_path import SweptPath
from gabarites.workbench.stage import Request
from gabarites.workbench.state.fit_request import Goal
from gabarites.workbench.state.gallery import Entry


class FileActions:
    """The actions of the File menu, and the one `dialog` that may be open."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.dialog: Question | FileDialog | HelpPage | None = None

    def draw(self) -> None:
        """Draw the open dialog, or else the question that the workbench has, and act on the answer."""
        asked = self._bench.confirmation
        if asked and self.dialog is None:
            self._bench.confirmation = None
            agreed = partial(self._unless_rearranged, asked.action) if asked.drops_layout else asked.action
            self.dialog = Question(asked.title, asked.text, [Answer(asked.verb, imgui.Key.enter, agreed)])
        action = self.dialog.draw() if self.dialog else None
        if action:
            self.dialog = None
            action()

    def unless_unsaved(self, action: Action) -> None:
        """Run an action that closes the stage, after asking about any unsaved work."""
        if not self._bench.saving.is_unsaved:
            action()
            return
        answers = [
            Answer("Save", imgui.Key.enter, partial(self.save, action)),
            Answer("Discard", imgui.Key.d, action),
        ]
        text = f"{self._bench.saving.describe_unsaved()} Save first?"
        self.dialog = Question("Unsaved edits", text, answers)

    def restart(self, demo: str | None, seed: int, place: Path | None = None) -> None:
        """Drop the cars again, or start a demo."""
        self.unless_scene_file_unsaved(partial(self._bench.restart, demo, seed, place))

    def unless_scene_file_unsaved(self, action: Action) -> None:
        """Run an action that keeps the models, after asking about any unsaved arrangement of a scene file."""
        if self._bench.saving.layout_is_unsaved and self._bench.stage.path:
            self.unless_unsaved(action)
        else:
            action()

    def ask_to_open(self) -> None:
        """Ask for a model, a folder or a scene, and open it."""
        hint = "A model, a scene or a run. With no name, every model in this folder."
        suffixes = (*MODEL_SUFFIXES, ".toml", *TABLE_SUFFIXES, *XML_SUFFIXES)
        self.dialog = FileDialog("Open", self._folder(), suffixes, lambda path: self.open([path]), hint=hint)

    def ask_for_place(self) -> None:
        """Ask for a file of scenery, and drop the cars in it."""
        hint = "A garage, a street or a track, in which the cars are dropped."
        self.dialog = FileDialog("Open a place", self._folder(), MODEL_SUFFIXES, self.open_place, hint=hint)

    def open_place(self, path: Path) -> None:
        """Drop the cars in the scenery of this file."""
        self._unless_rearranged(partial(self._bench.open_place, path))

    def _unless_rearranged(self, action: Action) -> None:
        """Run an action that keeps the models, after asking about any unsaved arrangement of them."""
        if self._bench.saving.layout_is_unsaved:
            self.unless_unsaved(action)
        else:
            action()

    def open(self, paths: Sequence[Path], place: Path | None = None) -> None:
        """Open these files instead of the stage, with the command line's options. Cars go in the `place`.

        Files of SUMO's vehicle types go with the run among the others, or else with the run that is open.
        """
        asked = self._bench.stage.request
        types = list(filter(holds_types, paths))
        files = tuple(path for path in paths if path not in types)
        if files:
            flags = RunFlags(types=types or None)
            request = Request(files, seed=asked.seed, options=asked.options, scenery=place, run_flags=flags)
        elif asked.run_path:
            types = [*(asked.run_flags.types or ()), *types]
            request = replace(asked, run_flags=asked.run_flags._replace(types=types))
        else:
            self._bench.notices.add(
                f"{types[0].name} holds vehicle types: open their SUMO run first", "error"
            )
            return
        self.unless_unsaved(partial(self._bench.open, request))

    def ask_to_add(self, spot: Floats) -> None:
        """Ask for a model, and add it to the scene at this spot."""
        self.dialog = FileDialog(
            "Add a model", self._folder(), MODEL_SUFFIXES, lambda path: self._add([path], spot)
        )

    def take_drop(self, paths: Sequence[Path], spot: Floats) -> None:
        """Open dropped files. Models join a scene that was arranged, and otherwise replace its cars."""
        stage = self._bench.stage
        is_no_model = any(
            path.suffix.lower() == ".toml" or is_run(path) or holds_types(path) for path in paths
        )
        if is_no_model or not stage.mover.can_edit:
            self.open(paths)
        elif stage.path or self._bench.saving.layout_is_unsaved:
            self._add(paths, spot)
        else:
            self.open(paths, None if any(map(os.path.isdir, paths)) else stage.request.scenery)

    def _add(self, paths: Sequence[Path], spot: Floats) -> None:
        arranging.add_files(self._bench, replace(self._bench.stage.request, files=tuple(paths)), spot)

    def save(self, then: Action = do_nothing) -> None:
        """Save the work, asking for a scene file only if it needs one. `then` runs on success."""
        saving = self._bench.saving
        path = self._bench.stage.path
        if path:
            self._write(partial(saving.save, path), then)
        elif saving.is_unsaved and not saving.needs_scene_file:
            self._write(saving.save_models, then)
        else:
            self.save_as(then)

    def save_as(self, then: Action = do_nothing) -> None:
        """Ask for a scene file, and save to it. `then` runs on success."""
        stage = self._bench.stage
        title = "Save the scene"
        start = stage.path or self._folder() / "scene.toml"
        if stage.mover.time is not None:
            self._bench.playback.paused = True
            title = "Save this moment as a scene"
            name = stage.mover.inputs[0].stem if stage.mover.inputs else "scene"
            start = self._folder() / f"{name}-at-{stage.mover.time:.2f}s.toml"
        self._ask_where(title, start.absolute(), self._bench.saving.save, then)

    def ask_to_save_past(self, player: LivePlayer) -> None:
        """Ask for a file, and write what is kept of a live program to it as a run."""
        self._bench.playback.paused = True
        self._ask_where("Save the past as a run", self._folder() / "run.csv", player.save_past)

    def ask_to_export(self, name: str) -> None:
        """Ask for a file, and write the inspected model's pieces to it in the format of this name."""
        model = self._bench.model
        if model is None:
            return

        def export(path: Path, permit: Permit) -> None:
            export_collider(model, name, path, permit.sparing(inputs_of(self._bench.models)))
            self._bench.notices.add(f"Exported {path}")

        start = self._folder() / f"{model.name}-capsules{FORMATS[name].suffix}"
        self._ask_where(f"Export as {name}", start, export)

    def ask_to_export_for(self, target: str, entries: Sequence[Entry]) -> None:
        """Ask for a folder and a body, and export these models for an engine, with the colliders shown.

        If some still have the default capsule, it first offers to fit them.
        """
        bench = self._bench
        unfitted = list(filter(bench.gallery.has_default_fit, entries))

        def ask_for_folder() -> None:
            form = ExportForm([entry.model for entry in entries])
            self.dialog = FileDialog(
                f"Export for {engine_name(target)}",
                suggested_folder(bench, entries, target),
                suffixes=(),
                accept=lambda folder: export_entries(bench, entries, target, folder, Permit(), form.body),
                saves=True,
                hint="Each model gets a folder in this one.",
                form=form.draw,
                verb="Export",
            )

        def fit_first() -> None:
            refitting.fit_entries(bench, unfitted, Goal(recommended))
            ask_for_folder()

        if not unfitted:
            ask_for_folder()
            return
        who = f"{unfitted[0].name} still has" if len(unfitted) == 1 else f"{len(unfitted)} models still have"
        answers = [
            Answer("Fit first", imgui.Key.enter, fit_first),
            Answer("As shown", imgui.Key.a, ask_for_folder),
        ]
        text = (
            f"{who} the default capsule, which is far larger than the body. Use the recommended fit instead?"
        )
        self.dialog = Question("Fit before exporting?", text, answers)

    def ask_to_save_page(self, draw: Callable[[Explanation, float, str], Image.Image]) -> None:
        """Draw the page of the explained pair, and ask where to save it."""
        bench = self._bench
        pair = bench.pair
        if pair is None:
            return
        time = bench.stage.mover.time
        page = draw(pair, bench.stage.cut, "" if time is None else f" at {time:.2f} s")
        self._ask_where_for_page(page, f"{pair.first.name}-and-{pair.second.name}")

    def ask_to_save_swept_path(self, draw: Callable[[Scene, SweptPath, float], Image.Image]) -> None:
        """Draw the page of the swept path, and ask where to save it."""
        bench = self._bench
        path = bench.swept_path
        if path.area:
            page = draw(bench.scene, path, bench.stage.cut)
            self._ask_where_for_page(page, f"{path.rig[0].name}-swept-path")

    def _ask_where_for_page(self, page: Image.Image, title: str) -> None:
        bench = self._bench
        name = re.sub(r"[^\w.-]", "_", title)

        def write(path: Path, permit: Permit) -> None:
            save(path, encoded(path, [page]), permit.sparing(bench.stage.inputs), unless_as_seen(None))
            bench.notices.add(f"Saved {path}")

        self._ask_where("Save the page", self._folder() / f"{name}.png", write)

    def _ask_where(
        self, title: str, start: Path, write: Callable[[Path, Permit], None], then: Action = do_nothing
    ) -> None:
        self.dialog = FileDialog(
            title, start, (start.suffix,), lambda path: self._write(partial(write, path), then), saves=True
        )

    def _write(self, write: Callable[[Permit], None], then: Action, agreed: Sequence[Path] = ()) -> None:
        """Write, asking about each file that is not ours to replace and trying again with the answer."""
        try:
            write(Permit(agreed=agreed))
        except WouldReplace as refusal:
            answers = []
            if refusal.path == self._bench.stage.path:  # another program has changed the open scene file
                request = replace(
                    self._bench.stage.request, files=(refusal.path,), count=None, demo=None, scenery=None
                )
                answers.append(Answer("Save as", imgui.Key.enter, partial(self.save_as, then)))
                answers.append(Answer("Load it", imgui.Key.l, partial(self._bench.open, request)))
            answers.append(
                Answer("Replace", imgui.Key.r, partial(self._write, write, then, [*agreed, refusal.path]))
            )
            self.dialog = Question("Replace it?", f"{refusal.path}: {refusal.reason}.", answers)
        else:
            then()

    def _folder(self) -> Path:
        """Return the folder in which dialogs start: the scene's or run's, the model's, or the current one."""
        stage = self._bench.stage
        path = stage.request.files[0] if stage.mover.inputs and not stage.request.demo else stage.path
        model = self._bench.model
        if path:
            return path.absolute().parent
        return model.path.parent if model and not is_built_in(model) else Path.cwd()


def free_screenshot_name() -> Path:
    """Return the first numbered name in the current folder that no file has."""
    paths = (Path.cwd() / f"gabarites-{number}.png" for number in itertools.count(1))
    return next(path for path in paths if not path.exists())
