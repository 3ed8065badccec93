"""Printing for the verbs. Results go to standard output; warnings, errors and progress to standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from gabarites.errors import plain
from gabarites.late_imports import imported

Item = TypeVar("Item")

_PATIENCE = 0.5  # seconds: a job that ends sooner shows no bar


def say(line: str = "") -> None:
    """Print a line of the result, spelling out any character that the terminal cannot or must not show."""
    encoding = sys.stdout.encoding or "utf-8"
    print(plain(line).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def say_json(answer: dict[str, Any]) -> None:
    print(json.dumps(answer, allow_nan=False), flush=True)


def note(message: object) -> None:
    """Print a message that is no part of the result."""
    print(f"gabarites: {plain(message)}", file=sys.stderr, flush=True)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        note(f"warning: {message}")


def report_failure(file: Path, error: Exception, as_json: bool) -> None:
    """Report that one of the files failed. With `--json` that file still gets its line of output."""
    note(error)
    if as_json:
        say_json({"file": str(file), "error": str(error)})


@contextmanager
def progress_bar(doing: str, count: int | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with how many of `count` are done, or with no count the share that is.

    A person who has to wait is shown a bar.
    """
    if count == 1 or not sys.stderr.isatty():
        yield lambda _: None
        return
    rich = imported("rich.progress")
    bar = rich.Progress(
        *rich.Progress.get_default_columns(),
        *([rich.MofNCompleteColumn()] if count else []),
        console=imported("rich.console").Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    task = bar.add_task(doing, total=count or 1)
    began = time.monotonic()

    def report(done: float) -> None:
        bar.update(task, completed=done)
        if count or time.monotonic() - began > _PATIENCE:
            bar.start()

    try:
        report(0)
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()


def with_progress(items: Iterable[Item], total: int, doing: str) -> Iterator[Item]:
    """Yield the items, with a progress bar if there are several and a person is watching."""
    with progress_bar(doing, total) as report:
        for done, item in enumerate(items, 1):
            yield item
            report(done)
