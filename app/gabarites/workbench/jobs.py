"""Slow work, done in order on another thread so that the window keeps drawing."""

import queue
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from gabarites.errors import GabaritesError

Result = TypeVar("Result")

_REPEAT = 10  # seconds before an error is told again: one in drawing comes back at every frame


class Notice(NamedTuple):
    text: str
    level: str  # info, advice, warning or error
    time: float


class Notices:
    """What the user should be told. Any thread may add to it."""

    def __init__(self, echo: Callable[[Notice], None] | None = None) -> None:
        self.recent: deque[Notice] = deque(maxlen=50)
        self._echo = echo

    def add(self, text: object, level: str = "info") -> None:
        notice = Notice(str(text), level, time.monotonic())
        self.recent.append(notice)
        if self._echo:
            self._echo(notice)

    @contextmanager
    def reporting(self, what: str) -> Iterator[None]:
        """An exception inside becomes a notice."""
        try:
            yield
        except Exception as error:  # even our own fault is no reason to lose the user's scene
            is_ours = not isinstance(error, GabaritesError)
            text, since = f"{what} failed: {error!r}" if is_ours else str(error), time.monotonic() - _REPEAT
            if not any(notice.text == text and notice.time > since for notice in list(self.recent)):
                if is_ours:
                    traceback.print_exc()
                self.add(text, "error")


class _Job(NamedTuple):
    label: str
    work: Callable[[], Any]
    then: Callable[[Any], None]
    outcome: Future[Any]


class Jobs:
    """With no window, `in_background` is false: work is done at once, and its errors are raised."""

    def __init__(self, notices: Notices, in_background: bool) -> None:
        self._notices, self.in_background = notices, in_background
        self._pending: deque[_Job] = deque()
        self._waiting: queue.SimpleQueue[_Job] = queue.SimpleQueue()
        if in_background:
            # A daemon, so that quitting never waits for a compile.
            threading.Thread(target=self._serve, daemon=True).start()

    @property
    def label(self) -> str | None:
        """Of the work in hand. Work with an empty label is not worth announcing."""
        return next((job.label for job in self._pending if job.label), None)

    @property
    def idle(self) -> bool:
        return not self._pending

    def submit(self, label: str, work: Callable[[], Result], then: Callable[[Result], None]) -> None:
        """`then` runs in `poll`, on the thread that owns the scene."""
        if not self.in_background:
            then(work())
            return
        self._pending.append(_Job(label, work, then, Future()))
        self._waiting.put(self._pending[-1])

    def afterwards(self, action: Callable[[], None]) -> None:
        """Runs once the announced work is in, so that it starts from that work's results."""
        if self.label:
            self.submit("", lambda: None, lambda _: self.afterwards(action))
        else:
            action()

    def poll(self) -> None:
        while self._pending and self._pending[0].outcome.done():
            job = self._pending.popleft()
            with self._notices.reporting(job.label or "A job"):
                job.then(job.outcome.result())

    def _serve(self) -> None:
        while True:
            job = self._waiting.get()
            try:
                job.outcome.set_result(job.work())
            except Exception as error:
                job.outcome.set_exception(error)
