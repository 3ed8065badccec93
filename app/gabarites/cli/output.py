"""Printing for the verbs. Results go to standard output; warnings, errors and progress to standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from gabarites.errors import plain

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
def progress_bar(doing: str) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the share that is done. A person who has to wait is shown a bar."""
    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    task = bar.add_task(doing, total=1)
    began = time.monotonic()

    def report(share: float) -> None:
        bar.update(task, completed=share)
        if time.monotonic() - began > _PATIENCE:
            bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()


def with_progress(items: Iterable[Item], total: int, doing: str) -> Iterator[Item]:
    """Yield the items, with a progress bar if there are several and a person is watching."""
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=total < 2 or not sys.stderr.isatty(),
    ) as progress:
        yield from progress.track(items, total=total, description=doing)
