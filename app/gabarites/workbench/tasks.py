"""Slow work, done in order on another thread so that the window keeps drawing."""

import queue
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

from gabarites.workbench.notices import Notices

Result = TypeVar("Result")


class Task(NamedTuple):
    """Some work, what to do with its result, and the label that the window shows meanwhile."""

    label: str
    work: Callable[[], Any]
    then: Callable[[Any], None]
    outcome: Future[Any]


class Tasks:
    """A queue of tasks with a thread of its own, whose errors become notices.

    Unless it works `in_background`, it has no thread: each task is done at once, and its errors are raised.
    """

    def __init__(self, notices: Notices, in_background: bool) -> None:
        self._notices = notices
        self.in_background = in_background
        self._pending: deque[Task] = deque()
        self._waiting: queue.SimpleQueue[Task] = queue.SimpleQueue()
        if in_background:
            # A daemon, so that quitting never waits for a compile.
            threading.Thread(target=self._serve, daemon=True).start()

    def another(self) -> "Tasks":
        """Return a new queue of the same kind, whose tasks do not wait for those of this one."""
        return Tasks(self._notices, self.in_background)

    @property
    def label(self) -> str | None:
        """The label of the first unfinished task that has one. Quick tasks have none."""
        return next((task.label for task in self._pending if task.label), None)

    @property
    def idle(self) -> bool:
        """Whether every task is done, and its result has been handed over."""
        return not self._pending

    def submit(self, label: str, work: Callable[[], Result], then: Callable[[Result], None]) -> Task | None:
        """Queue `work`. Its result goes to `then` in `poll`, on the thread that owns the scene."""
        if not self.in_background:
            then(work())
            return None
        task = Task(label, work, then, Future())
        self._pending.append(task)
        self._waiting.put(task)
        return task

    def abandon(self, task: Task | None) -> None:
        """Stop waiting for a task, whose result then goes nowhere. Its work must stop by itself."""
        if task and task in self._pending:
            self._pending.remove(task)

    def afterwards(self, action: Callable[[], None]) -> None:
        """Run the action once no labelled task is left, so that it starts from their results."""
        if self.label:
            self.submit("", lambda: None, lambda _: self.afterwards(action))
        else:
            action()

    def poll(self) -> None:
        """Hand over the results of the tasks that are done, in the order of their submission."""
        while self._pending and self._pending[0].outcome.done():
            task = self._pending.popleft()
            with self._notices.reporting(task.label or "A task"):
                task.then(task.outcome.result())

    def _serve(self) -> None:
        while True:
            task = self._waiting.get()
            try:
                task.outcome.set_result(task.work())
            except Exception as error:
                task.outcome.set_exception(error)
