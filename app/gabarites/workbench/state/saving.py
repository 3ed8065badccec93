"""Saves a stage's scene and its models' settings, and knows what is still unsaved."""

from dataclasses import replace
from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.files import Permit, WouldReplace, check_writable, identity, unless_as_seen
from gabarites.loading.sidecar import sidecar_path
from gabarites.scene.io.library import Library
from gabarites.scene.io.scene_file import Viewpoint
from gabarites.scene.scene import record_of, save_scene, set_record
from gabarites.workbench.history import Undo
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Stage


class Saving:
    """The saved state of one stage. Its layout goes in a scene file, and a model's edits beside the model."""

    def __init__(self, stage: Stage, undo: Undo, library: Library, notices: Notices) -> None:
        self._stage = stage
        self._undo = undo
        self._library = library
        self._notices = notices
        self._saved_layout = undo.layout
        self.viewpoint: Viewpoint | None = stage.viewpoint  # the window keeps it up with its camera

    @property
    def layout_is_unsaved(self) -> bool:
        """Whether subjects were rearranged since the last save. In a simulation that never counts."""
        return self._undo.layout is not self._saved_layout and not self._stage.mover.simulates

    @property
    def is_unsaved(self) -> bool:
        """Whether closing the stage would lose an arrangement or an edit of a model."""
        return self.layout_is_unsaved or any(map(self._library.is_unsaved, self._stage.models))

    def describe_unsaved(self) -> str:
        """Return a sentence that says what closing the stage would lose."""
        edited = [model.path.name for model in filter(self._library.is_unsaved, self._stage.models)]
        changes = ["the arrangement"] if self.layout_is_unsaved else []
        if edited:
            whose = edited[0] if len(edited) == 1 else f"{len(edited)} models"
            changes.append(f"the collider or settings of {whose}")
        return f"You have changed {', and '.join(changes)}."

    @property
    def needs_scene_file(self) -> bool:
        """Whether there are edits that no model's own settings file can hold."""
        models = self._stage.models
        unsaved = filter(self._library.is_unsaved, models)
        return self.layout_is_unsaved or not all(self._library.has_own_file(each, models) for each in unsaved)

    def save_models(self, permit: Permit) -> None:
        """Write the settings file of each edited model that can have one."""
        models = self._stage.models
        for model in filter(self._library.is_unsaved, models):
            if self._library.has_own_file(model, models):
                self._notices.add(f"Saved {self._library.save(model, permit)}")

    def save(self, path: Path, permit: Permit) -> None:
        """Write the models' settings and the scene file, which holds the edits that cannot go elsewhere."""
        stage = self._stage
        record = record_of(stage.scene)
        is_open_file = stage.path is not None and identity(stage.path) == identity(path)
        objection = unless_as_seen(record.content if is_open_file else None)
        sidecars = {sidecar_path(model.path) for model in stage.models}
        for_models = permit.sparing(set(stage.inputs) - sidecars)
        permit = permit.sparing(stage.inputs)
        check_writable(path, permit, objection)
        try:
            self.save_models(for_models)
        except WouldReplace:
            raise
        except GabaritesError as error:  # such as a read-only folder
            self._notices.add(f"{error}; the scene file holds its settings", "warning")
        set_record(stage.scene, replace(record, viewpoint=self.viewpoint))
        save_scene(stage.scene, path, self._library, permit, objection)
        if stage.mover.can_edit:  # a moment of a run is saved as a copy, and the run stays open
            stage.path = path
        self._saved_layout = self._undo.layout
        self._library.note_saved(stage.models)
        self._notices.add(f"Saved {path}")
