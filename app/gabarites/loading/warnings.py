"""What loading tells the user, as records that the command line and the window each put into words.

To add a warning, make a `LoadWarning` where the thing is found. One with a `Fix` gets a button in the window.
"""

from collections.abc import Iterable
from enum import Enum, auto
from typing import Any, NamedTuple

from gabarites.errors import plain


class Topic(Enum):
    """What a warning is about, as far as the window treats them differently."""

    SIZE = auto()
    AXES = auto()
    NO_VEHICLE = auto()
    PACK = auto()  # the file holds several vehicles
    COLLIDER = auto()  # it brings collision shapes, which are not in use
    HIDDEN = auto()  # it hides some parts, which are left out
    TRAILER = auto()  # it seems to tow a trailer, and has no hitch
    OTHER = auto()


# A model that uses its own collider has no need of the warnings that its collision shapes are left out.
ABOUT_UNUSED_SHAPES = Topic.COLLIDER, Topic.HIDDEN


class Fix(NamedTuple):
    """The label of a button, and the option that it sets. It appends to `keep` and `exclude`."""

    label: str
    option: str
    value: Any


class LoadWarning(NamedTuple):
    """A guess or a fault that was met in loading. `str` gives the sentence for the command line and JSON."""

    fact: str
    advice: str = ""  # which names flags, and so is left out in the window
    topic: Topic = Topic.OTHER
    fix: Fix | None = None
    file: str = ""  # the name of the file that it is about, unless the fact says that

    def __str__(self) -> str:
        return plain("; ".join(filter(None, (self.without_advice, self.advice))))

    @property
    def without_advice(self) -> str:
        """Return the fact, after the name of its file."""
        return plain(f"{self.file}: {self.fact}" if self.file else self.fact)

    @property
    def is_routine(self) -> bool:
        """Return whether it only owns up to a guess that most downloads need, and is no sign of trouble."""
        return self.topic in (Topic.SIZE, Topic.AXES, Topic.COLLIDER)


def about(file: str, warnings: Iterable[LoadWarning | str | None]) -> tuple[LoadWarning, ...]:
    """Return warnings about the file of this name. A bare sentence is a fact with no advice."""
    records = (LoadWarning(each) if isinstance(each, str) else each for each in warnings if each)
    return tuple(record._replace(file=file) for record in records)
