"""Messages for the user, which the window shows and the command line prints."""

import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from gabarites.errors import GabaritesError
from gabarites.loading.warnings import LoadWarning

Level = Literal["info", "advice", "warning", "error"]

_MOST_KEPT = 50
_REPEAT_AFTER = 10  # seconds before an error is told again: one in drawing comes back at every frame


class Notice(NamedTuple):
    """One message, with the monotonic time at which it was added."""

    text: str
    level: Level
    time: float
    warning: LoadWarning | None = None  # the record, if it came from loading


class Notices:
    """The latest messages for the user. Any thread may add one, and `on_notice` is called with each."""

    def __init__(self, on_notice: Callable[[Notice], None] | None = None) -> None:
        self.recent: deque[Notice] = deque(maxlen=_MOST_KEPT)
        self._on_notice = on_notice

    def add(self, text: object, level: Level = "info") -> None:
        """Tell the user something."""
        notice = Notice(str(text), level, time.monotonic(), text if isinstance(text, LoadWarning) else None)
        self.recent.append(notice)
        if self._on_notice:
            self._on_notice(notice)

    def warn(self, warnings: Iterable[LoadWarning | str]) -> None:
        """Tell the user each of these warnings."""
        for warning in warnings:
            self.add(warning, "warning")

    @contextmanager
    def reporting(self, what: str) -> Iterator[None]:
        """Turn an exception in the block into a notice: even a bug is no reason to lose the user's scene."""
        try:
            yield
        except Exception as error:
            is_bug = not isinstance(error, GabaritesError)
            text = f"{what} failed: {error!r}" if is_bug else str(error)
            since = time.monotonic() - _REPEAT_AFTER
            if not any(notice.text == text and notice.time > since for notice in list(self.recent)):
                if is_bug:
                    traceback.print_exc()
                self.add(text, "error")
