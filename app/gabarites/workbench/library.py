"""The models in use: how each was asked for, and whether it still is as saved."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary, WeakSet

from gabarites.assets import MODELS
from gabarites.errors import GabaritesError
from gabarites.loading.model import Model, making_of
from gabarites.loading.model_loader import ModelLoader
from gabarites.loading.options import LoadOptions
from gabarites.loading.refitting import revised, with_capsules
from gabarites.loading.sidecar import save_sidecar


def is_built_in(model: Model) -> bool:
    return model.path.is_relative_to(MODELS)


class Library:
    def __init__(self) -> None:
        self._asked: WeakKeyDictionary[Model, frozenset[str]] = WeakKeyDictionary()
        self._as_saved: WeakSet[Model] = WeakSet()

    def load(self, path: Path, options: LoadOptions) -> Model:
        model = ModelLoader(**options.given()).load_model_standard(path)
        self._asked[model] = frozenset(options.given())
        self._as_saved.add(model)
        return model

    def succeed(self, old: Model, new: Model) -> None:
        """Notes that `new` is an edit of `old`."""
        self._asked[new] = self._asked.get(old, frozenset())
        if is_built_in(new) and not making_of(new).is_edited and not making_of(old).is_edited:
            # Our own folder may be read-only, and the scene file can hold everything but edited capsules.
            changed = {
                name
                for name, value in making_of(new).options.given().items()
                if getattr(making_of(old).options, name) != value
            }
            self._asked[new] |= changed
            self._as_saved.add(new)

    def is_unsaved(self, model: Model) -> bool:
        return model in self._asked and model not in self._as_saved

    def options_for_scene(self, model: Model) -> LoadOptions:
        """Only those that were asked for, so that the rest keep following the model's own settings file."""
        given = making_of(model).options.given()
        return LoadOptions(**{name: given[name] for name in self._asked.get(model, given) if name in given})

    def save(self, model: Model, in_use: Collection[Model]) -> Path:
        try:
            path = save_sidecar(model)
        except GabaritesError:
            # A scene can still hold everything but edited capsules.
            self._asked[model] = frozenset(making_of(model).options.given())
            raise
        for other in [other for other in self._asked if other.path == model.path and other is not model]:
            if other in in_use:
                # The file now says something else, so a scene has to spell this one out.
                self._asked[other] = frozenset(making_of(other).options.given())
            else:
                self._as_saved.discard(other)  # an undo may bring it back
        self._as_saved.add(model)
        return path

    def reload(self, model: Model) -> Model:
        """Reads the files again, and keeps any edits that have not been saved."""
        fresh = self.load(model.path, self.options_for_scene(model))
        if not self.is_unsaved(model):
            return fresh
        edited = revised(fresh, making_of(model).options)
        if making_of(model).is_edited:
            in_file = making_of(model).stance.capsules_to_file(model.gabarites.array)
            edited = with_capsules(edited, making_of(edited).stance.capsules_to_standing(in_file))
        edited = replace(edited)  # a copy, since `fresh` itself counts as saved
        self._asked[edited] = self._asked[fresh]
        return edited
