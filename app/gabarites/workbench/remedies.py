"""Reads a warning for the window: what it says without its flags, and the change that would put it right.

Loading words a warning for the command line, as a fact and then, after a semicolon, advice that names flags.
"""

import re
import shlex
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from gabarites.errors import plain
from gabarites.loading.model import Model
from gabarites.loading.options import OWN, LoadOptions
from gabarites.loading.selection import HELPERS

_ADVICE = re.compile(r"; (?=[^;]*--[a-z])")
_FORWARD = re.compile(r"give --forward (\S+)$")
_KEEP = re.compile(r"--keep (.+) brings it back$")
_EXCLUDE = re.compile(r"leave it out with --exclude (.+)$")


class Topic(Enum):
    """What a warning is about, as far as the window treats them differently."""

    SIZE = auto()
    AXES = auto()
    NO_VEHICLE = auto()
    PACK = auto()
    COLLIDER = auto()
    OTHER = auto()


class Remedy(NamedTuple):
    """A button's label, and the change of a model's options that it makes."""

    label: str
    change: Callable[[LoadOptions], LoadOptions]


class Remark(NamedTuple):
    """A warning in the window's words."""

    text: str
    topic: Topic = Topic.OTHER
    remedy: Remedy | None = None

    @property
    def is_routine(self) -> bool:
        """Whether it only owns up to a guess that most downloads need, and is no sign of trouble."""
        return self.topic in (Topic.SIZE, Topic.AXES, Topic.COLLIDER)


def remarks_on(model: Model) -> list[Remark]:
    """Return the model's warnings as sentences, without the name of its file."""
    warnings = [each.removeprefix(plain(f"{model.path.name}: ")) for each in model.warnings]
    info = model._info
    remarks = []
    if info.has_own_collider:
        warnings = [each for each in warnings if HELPERS not in each]
        is_unchosen = (info.options.fit, info.options.capsules, info.is_edited) == ("enclose", 1, False)
        if is_unchosen:
            use = Remedy("Use its own collider", LoadOptions(fit=OWN).over)
            remarks.append(Remark("it brings a collider of its own", Topic.COLLIDER, use))
    remarks += map(read_warning, warnings)
    sentences = [
        each._replace(text=f"{each.text[:1].upper()}{each.text[1:].rstrip('.')}.") for each in remarks
    ]
    # The size and the axes of a whole pack are those of no vehicle, so they are not worth asking about.
    return [each for each in sentences if each.topic is Topic.PACK] or sentences


def is_vehicle(model: Model) -> bool:
    """Return whether loading had no doubt that the model is a vehicle."""
    return not any(read_warning(each).topic is Topic.NO_VEHICLE for each in model.warnings)


def read_warning(warning: str) -> Remark:
    """Return a warning without its advice, and with the remedy that the advice names."""
    fact, *rest = _ADVICE.split(warning, maxsplit=1)
    advice = "".join(rest)
    if advice and "does not look like a vehicle" in fact:
        return Remark(fact, Topic.NO_VEHICLE)
    if "--only" in advice:
        return Remark(fact, Topic.PACK)
    if "--fit own" in advice and HELPERS in fact:
        return Remark(fact, Topic.COLLIDER)
    if "--no-align" in advice:
        return Remark(fact, Topic.AXES, Remedy("Keep the axes as given", LoadOptions(align=False).over))
    if "--up y turns it back" in advice:
        return Remark(fact, Topic.AXES, Remedy("Turn it back", LoadOptions(up="y").over))
    if found := _FORWARD.search(advice):
        return Remark(fact, Topic.AXES, Remedy("Turn it round", LoadOptions(forward=found[1]).over))
    if found := _KEEP.search(advice):
        return Remark(fact, remedy=Remedy("Bring it back", partial(_with_pattern, "keep", found[1])))
    if found := _EXCLUDE.search(advice):
        return Remark(fact, remedy=Remedy("Leave it out", partial(_with_pattern, "exclude", found[1])))
    return Remark(fact, Topic.SIZE if "--length" in advice else Topic.OTHER)


def _with_pattern(option: str, quoted: str, options: LoadOptions) -> LoadOptions:
    """Return the options with one more pattern of parts, which is quoted as for a shell."""
    patterns = (*(getattr(options, option) or ()), *shlex.split(quoted))
    return replace(options, **{option: patterns})  # type: ignore[arg-type]
