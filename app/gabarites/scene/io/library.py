"""The models in use: how each was asked for, where its settings belong, and whether it still is as saved."""

import contextlib
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakSet

from gabarites.assets import MODELS
from gabarites.errors import GabaritesError
from gabarites.files import Permit, content_of
from gabarites.formats.reading import read_model
from gabarites.loading.model import Model, is_scenery, settings_of
from gabarites.loading.model_loader import ModelLoader, model_from
from gabarites.loading.options import LoadOptions
from gabarites.loading.scenery import scenery_from
from gabarites.loading.settings import Settings
from gabarites.loading.sidecar import apply_sidecar, save_sidecar, sidecar_path


def is_built_in(model: Model) -> bool:
    return model.path.is_relative_to(MODELS)


class _Origin(NamedTuple):
    asked: frozenset[str]  # the options that were given, and so do not follow the model's own settings
    is_variant: bool  # a scene file gave it options or settings, so its edits stay in that scene


class Library:
    def __init__(self) -> None:
        self._origins: WeakKeyDictionary[Model, _Origin] = WeakKeyDictionary()
        self._as_saved: WeakSet[Model] = WeakSet()
        self._sidecars: dict[Path, bytes | None] = {}  # by model, as they were last read or written

    def load(
        self, path: Path, options: LoadOptions, settings: Settings | None = None, is_variant: bool = False
    ) -> Model:
        """`settings` stand in for those beside the model."""
        if settings:
            model = model_from(read_model(path), settings.under(options, path.name))
        else:
            model = ModelLoader(**options.given()).load_model_standard(path)
            self._sidecars[model.path] = content_of(sidecar_path(model.path))
        self._origins[model] = _Origin(frozenset(options.given()), is_variant or settings is not None)
        self._as_saved.add(model)
        return model

    def succeed(self, old: Model, new: Model) -> None:
        """Notes that `new` is an edit of `old`."""
        before, after = old._info, new._info
        origin = self._origins.get(old, _Origin(frozenset(), False))
        if origin.is_variant or is_built_in(new):
            changed = {
                name
                for name, value in after.options.given().items()
                if getattr(before.options, name) != value
            }
            origin = origin._replace(asked=origin.asked | changed)
        self._origins[new] = origin
        if is_built_in(new) and not (before.is_edited or after.is_edited):
            self._as_saved.add(new)  # trying fits on our own cars is no work to be lost

    def is_unsaved(self, model: Model) -> bool:
        return model in self._origins and model not in self._as_saved

    def has_own_file(self, model: Model, in_use: Collection[Model]) -> bool:
        """Whether its edits go beside it. If not, only a scene file can hold them."""
        plain = [
            each
            for each in in_use
            if each.path == model.path and each in self._origins and not self._origins[each].is_variant
        ]
        return plain == [model] and not is_built_in(model)

    def for_scene(self, model: Model) -> tuple[LoadOptions, Settings | None]:
        """The least that a scene file must say to give this model again, given its settings file."""
        wanted, given = settings_of(model), model._info.options.given()
        asked = set(self._origins[model].asked if model in self._origins else given)
        asked |= {"shapes"} if "capsules" in asked else set()  # a count alone means capsules
        for options in (
            LoadOptions(**{name: given[name] for name in asked if name in given}),
            wanted.options,
        ):
            with contextlib.suppress(GabaritesError):
                if apply_sidecar(model._info.source, options).gives_same(wanted):
                    return options, None
        return LoadOptions(), wanted

    def save(self, model: Model, permit: Permit) -> Path:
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
        """In a scene file. Any other is then unsaved, should an undo bring it back."""
        self._as_saved = WeakSet(model for model in in_use if model in self._origins)

    def reload(self, model: Model) -> Model:
        """Reads the model's files again, and keeps its options and edits."""
        if is_scenery(model):
            return scenery_from(read_model(model.path), model._info.options)
        fresh = model_from(read_model(model.path), settings_of(model))
        if model in self._origins:
            self._origins[fresh] = self._origins[model]
        if model in self._as_saved:
            self._as_saved.add(fresh)
        return fresh
