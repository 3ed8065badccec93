"""Tracks the models in use: how each was asked for, where its settings belong, and whether it is saved."""

import contextlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakSet

from gabarites.assets import MODELS
from gabarites.errors import GabaritesError
from gabarites.files import Permit, content_of
from gabarites.loading.model import Loaded, Model, Scenery
from gabarites.loading.model_loader import ModelLoader
from gabarites.loading.options import LoadOptions
from gabarites.loading.pins import Pins
from gabarites.loading.settings import Settings
from gabarites.loading.sidecar import save_sidecar, sidecar_path


def is_built_in(model: Loaded) -> bool:
    """Return whether the model is one of those that come with Gabarites."""
    return model.path.is_relative_to(MODELS)


class _Origin(NamedTuple):
    """How a model was asked for."""

    asked: frozenset[str]  # the options that were given, and so do not follow the model's own settings
    is_variant: bool  # a scene file gave it options or settings, so its edits stay in that scene


class Library:
    """Loads models, and remembers what a save needs to know about each."""

    def __init__(self) -> None:
        self._origins: WeakKeyDictionary[Model, _Origin] = WeakKeyDictionary()
        self._as_saved: WeakSet[Model] = WeakSet()
        self._sidecars: dict[Path, bytes | None] = {}  # by model, as they were last read or written

    def load(
        self,
        path: Path,
        options: LoadOptions,
        settings: Settings | None = None,
        is_variant: bool = False,
        pins: Sequence[Pins] = (),
    ) -> Model:
        """Load a model, and note how it was asked for.

        `settings` stand in for those beside the model. `pins` are all that a scene file holds for its file.
        """
        model = ModelLoader.of(options, saved=settings, pins=pins).load_model_standard(path)
        if not settings:
            self._sidecars[model.path] = content_of(sidecar_path(model.path))
        self._origins[model] = _Origin(frozenset(options.given()), is_variant or settings is not None)
        self._as_saved.add(model)
        return model

    def note_edit(self, old: Model, new: Model) -> None:
        """Note that `new` is an edit of `old`."""
        origin = self._origins.get(old, _Origin(frozenset(), False))
        if origin.is_variant or is_built_in(new):
            changed = {
                name for name, value in new.options.given().items() if getattr(old.options, name) != value
            }
            origin = origin._replace(asked=origin.asked | changed)
        self._origins[new] = origin
        if is_built_in(new) and not (old.is_edited or new.is_edited):
            self._as_saved.add(new)  # trying fits on our own cars is no work to be lost

    def is_unsaved(self, model: Model) -> bool:
        """Return whether the model has changed since it was loaded or saved."""
        return model in self._origins and model not in self._as_saved

    def has_own_file(self, model: Model, in_use: Collection[Model]) -> bool:
        """Return whether the model's edits can go beside it. If not, only a scene file can hold them."""
        plain = [
            each
            for each in in_use
            if each.path == model.path and each in self._origins and not self._origins[each].is_variant
        ]
        return plain == [model] and not is_built_in(model)

    def options_for_scene(self, model: Model, settings: Settings | None = None) -> LoadOptions | None:
        """Return the fewest options by which a scene file gives this model again, or None if none do.

        They go over `settings`, or else over those beside the model.
        """
        wanted = model.settings
        given = model.options.given()
        asked = set(self._origins[model].asked if model in self._origins else given)
        if "pieces" in asked:  # a count alone means capsules
            asked.add("shapes")
        fewest = LoadOptions(**{name: given[name] for name in asked if name in given})
        for options in (fewest, wanted.options):
            with contextlib.suppress(GabaritesError):
                in_effect, _ = ModelLoader.of(options, saved=settings).settings_for(model.source)
                if in_effect.gives_same(wanted) and not (settings and in_effect.warnings):
                    return options
        return None

    def save(self, model: Model, permit: Permit) -> Path:
        """Write the model's settings beside it, and return their path."""
        path = save_sidecar(model, permit, self._sidecars.get(model.path))
        self._sidecars[model.path] = content_of(path)
        self._as_saved -= [
            other
            for other in self._as_saved
            if other.path == model.path and not self._origins[other].is_variant
        ]
        self._as_saved.add(model)
        return path

    def note_saved(self, in_use: Collection[Model]) -> None:
        """Note that a scene file holds these models. Any other is unsaved, should an undo bring it back."""
        self._as_saved = WeakSet(model for model in in_use if model in self._origins)

    def reload(self, model: Model | Scenery) -> Model | Scenery:
        """Read the model's files again, and keep its options, edits and pins, moved as its mesh has been."""
        if isinstance(model, Scenery):
            return ModelLoader.of(LoadOptions(), saved=Settings(model.options)).load_scenery(model.path)
        loader = ModelLoader.of(LoadOptions(), saved=model.settings, earlier=model)
        fresh = loader.load_model_standard(model.path)
        if model in self._origins:
            self._origins[fresh] = self._origins[model]
        if model in self._as_saved:
            self._as_saved.add(fresh)
        return fresh
