"""The models of a folder, of which only a few are in use. The others are read, measured and let go."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from PIL import Image

from gabarites.errors import GabaritesError
from gabarites.export.destinations import distinct_names
from gabarites.fitting.error import ErrorGauge
from gabarites.formats.material import Material, pbr_of, without_maps
from gabarites.formats.reading import absolute
from gabarites.formats.textures import resized
from gabarites.geometry.gabarites import Gabarites
from gabarites.loading.draw_jobs import DrawJob
from gabarites.loading.model import Model
from gabarites.loading.options import LoadOptions
from gabarites.loading.warnings import LoadWarning, Topic
from gabarites.scene.io.library import Library
from gabarites.wording import UniqueNames
from gabarites.workbench.state.fit_request import Goal
from gabarites.workbench.tasks import Tasks
from gabarites.workbench.warnings import warnings_to_show

_THUMBNAIL_TEXELS = 256


@dataclass(eq=False)
class Card:
    """What the gallery shows of a model. For a file that cannot be read, it has only the cause."""

    warnings: Sequence[LoadWarning]
    gabarites: Gabarites | None = None
    error: float = math.inf  # the mean contact error, in metres
    options: LoadOptions | None = None  # of its fit; None if its pieces were edited
    goal: Goal | None = None  # which its entry had when it was made
    draw_jobs: tuple[DrawJob, ...] = ()  # for the thumbnail, and dropped once that is drawn
    thumbnail: Image.Image | None = None

    @property
    def problems(self) -> int:
        """The number of its warnings that are more than routine guesses."""
        return sum(not warning.is_routine for warning in self.warnings)

    @property
    def size_is_guessed(self) -> bool:
        """Whether the model's size is in doubt."""
        return any(warning.topic is Topic.SIZE for warning in self.warnings)


@dataclass(eq=False)
class Entry:
    """One model of the gallery."""

    path: Path
    name: str
    model: Model | None = None  # while it is in use
    only: tuple[str, ...] | None = None  # which vehicle of a pack it stands for
    card: Card | None = None
    is_stale: bool = True  # whether its card has yet to be made, or made again
    goal: Goal | None = None  # the fit that it is to get whenever it is read


class Gallery:
    """The entries for a folder's models and for those in use. Tasks make their cards, one at a time."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self.awaited: Entry | None = None  # the entry that was chosen, while its model is being read
        self.start_with((), LoadOptions())

    def start_with(self, paths: Sequence[Path], options: LoadOptions) -> None:
        """Replace all entries by those of these files, which are to be loaded with these options."""
        self._options = options
        self.tolerance: float | None = None  # in metres, if that was the last budget to be asked for
        names = distinct_names(paths)
        self._entries = [Entry(absolute(path), name, only=options.only) for path, name in zip(paths, names)]
        self._in_use: list[Model] = []

    def entries(self, in_use: list[Model]) -> list[Entry]:
        """Return the entries, after giving each model in use one. Two variants of a file get two."""
        if in_use == self._in_use:
            return self._entries
        self._in_use = in_use
        without_entry = dict.fromkeys(in_use)
        for entry in self._entries:
            if entry.model in without_entry:
                del without_entry[entry.model]
            else:
                entry.model = None
        for model in without_entry:
            entry = self._entry_for(model)
            entry.model = model
            entry.only = model.options.only
            entry.is_stale = True
        return self._entries

    def _entry_for(self, model: Model) -> Entry:
        """Return a free entry of the model's file, for choice that of the same vehicle, or a new one."""
        only = model.options.only
        free = [each for each in self._entries if each.model is None and each.path == model.path]
        entry = next((each for each in free if each.only == only), free[0] if free else None)
        if entry is None:
            entry = Entry(model.path, "")
            self._entries.append(entry)
        if not entry.name or entry.only != only:
            entry.name = self._free_name(model, but=entry)
        return entry

    def _free_name(self, model: Model, but: Entry) -> str:
        """Return a name for a model's card and exported folder, which no entry has `but` this one."""
        words = re.findall(r"[^\W_]+", " ".join(model.options.only or ()))
        stem = "-".join([*distinct_names([model.path]), *words])
        return UniqueNames(each.name for each in self._entries if each is not but).like(stem)

    @property
    def idle(self) -> bool:
        """Whether no card is being made."""
        return self._tasks.idle

    @property
    def is_filled(self) -> bool:
        """Whether every entry has its card and its thumbnail."""
        return not any(each.is_stale or (each.card and each.card.draw_jobs) for each in self._entries)

    def poll(self) -> None:
        """Take in a card that has been made."""
        self._tasks.poll()

    def fill(self, in_view: Sequence[Entry]) -> None:
        """Start on one more card, unless one is being made. The entries in view come first."""
        if not self._tasks.idle:
            return
        entry = next((each for each in (*in_view, *self._entries) if each.is_stale), None)
        if entry:
            entry.is_stale = False
            make = partial(self._make_card, entry, entry.model, entry.goal)
            self._tasks.submit("", make, partial(setattr, entry, "card"))

    def read(self, entry: Entry, library: Library | None = None) -> Model:
        """Read the model of an entry, as its card shows it. One that is to be used is read into a library."""
        model = (library or Library()).load(entry.path, LoadOptions(only=entry.only).over(self._options))
        return entry.goal.reach(model) if entry.goal and not model.is_edited else model

    def options_of(self, entry: Entry) -> LoadOptions | None:
        """Return the options of an entry's fit, as far as they are known, or None if it was edited."""
        if entry.model:
            return None if entry.model.is_edited else entry.model.options
        if entry.card and (entry.card.options is None or entry.card.goal is entry.goal):
            return entry.card.options
        options = entry.card.options if entry.card and entry.card.options else self._options
        return (entry.goal.change(options) if entry.goal else options).filled()

    def has_default_fit(self, entry: Entry) -> bool:
        """Return whether an entry has the one enclosing capsule."""
        options = self.options_of(entry)
        return options is not None and _is_default_fit(options)

    def ask(self, entry: Entry, goal: Goal) -> None:
        """Have an entry fitted to a goal whenever it is read."""
        options = self.options_of(entry)
        if options:
            # It is read afresh each time, so it is given the outcome, and not a change such as "one more".
            wanted = goal.change(options)
            fit = LoadOptions(fit=wanted.fit, shapes=wanted.shapes or "capsule", pieces=wanted.pieces)
            entry.goal = Goal(fit.over, tolerance=goal.tolerance)
            entry.is_stale |= entry.model is None

    @property
    def awaiting_fit(self) -> list[Entry]:
        """The entries that are not in use, and whose cards do not yet show the fit that was asked for."""
        unused = (each for each in self._entries if each.goal and not each.model)
        return [each for each in unused if not (each.card and each.card.goal is each.goal)]

    def cancel_fit(self) -> None:
        """Leave every entry with the fit that its card shows."""
        self.tolerance = None
        for entry in self.awaiting_fit:
            # The one whose card is being made has lost its flag, and must be made again.
            entry.is_stale = entry.card is None or not entry.is_stale
        for entry in self._entries:
            entry.goal = entry.card.goal if entry.card else None

    def _make_card(self, entry: Entry, model: Model | None, goal: Goal | None) -> Card:
        try:
            model = model or self.read(entry)
            error = ErrorGauge(*model.fitted_triangles).measure(model.gabarites).mean
        except GabaritesError as failure:
            return Card([LoadWarning(str(failure))], goal=goal)
        lighter = cache(_lighter)
        draw_jobs = tuple(replace(job, material=lighter(job.material)) for job in model.draw_jobs)
        options = None if model.is_edited else model.options
        return Card(warnings_to_show(model), model.gabarites, error, options, goal, draw_jobs)


def _is_default_fit(options: LoadOptions) -> bool:
    filled = options.filled()
    return (filled.fit, filled.pieces, filled.shapes) == ("enclose", 1, None)


def _lighter(material: Material) -> Material:
    """Return the material with a small colour image and no other map, which is enough for a thumbnail."""
    image = material.image
    if image is not None and max(image.shape) > _THUMBNAIL_TEXELS:
        image = resized(image, _THUMBNAIL_TEXELS, _THUMBNAIL_TEXELS)
    return replace(material, image=image, _pbr=without_maps(pbr_of(material)))
