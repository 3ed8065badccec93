"""What the verbs share: results on standard output; warnings, errors and progress on standard error."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from gabarites.errors import plain

Item = TypeVar("Item")


def say(line: str = "") -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(plain(line).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def say_json(answer: dict[str, Any]) -> None:
    print(json.dumps(answer, allow_nan=False), flush=True)


def note(message: object) -> None:
    print(f"gabarites: {plain(message)}", file=sys.stderr, flush=True)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        note(f"warning: {message}")


def report_failure(file: Path, error: Exception, as_json: bool) -> None:
    note(error)
    if as_json:
        say_json({"file": str(file), "error": str(error)})


def with_progress(items: Iterable[Item], total: int, doing: str) -> Iterator[Item]:
    """Shows a bar while there are several items and a person is watching."""
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=total < 2 or not sys.stderr.isatty(),
    ) as progress:
        yield from progress.track(items, total=total, description=doing)
