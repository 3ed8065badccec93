"""Reads XML files piece by piece, so that a long run is never in memory as a tree."""

import contextlib
import gzip
import math
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from gabarites.errors import GabaritesError
from gabarites.formats.limits import check_count
from gabarites.runs import limits
from gabarites.runs.recording import Progress, unwatched

_BLOCK_BYTES = 1 << 16


def root_of(path: Path) -> Element:
    """Return a file's root element, of which only the tag and the attributes have been read."""
    with contextlib.closing(_events(path, unwatched)) as events:
        return next(events)[1]


def children_of(path: Path, progress: Progress = unwatched) -> Iterator[Element]:
    """Yield each child of the root, whole. The one before it is forgotten."""
    events = _events(path, progress)
    _, root = next(events)
    depth = 0
    for event, element in events:
        depth += 1 if event == "start" else -1
        if depth == 0:
            yield element
            del root[:]


def tags_of(path: Path, progress: Progress = unwatched) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the tag and the attributes of each element as it begins. Each is forgotten as it ends."""
    parents: list[Element] = []
    for event, element in _events(path, progress):
        if event == "start":
            yield element.tag, element.attrib
            parents.append(element)
        else:
            del parents[-1]
            if parents:
                del parents[-1][:]


def _events(path: Path, progress: Progress) -> Generator[Any]:
    """Yield "start" with each element as it begins, and "end" with each as it ends."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            stream = gzip.GzipFile(fileobj=file) if path.suffix.lower() == ".gz" else file
            parser: XMLPullParser = XMLPullParser(("start", "end"))
            while block := stream.read(_BLOCK_BYTES):
                check_count(path, stream.tell(), limits.FILE_BYTES, "bytes")
                progress(file.tell() / size)
                parser.feed(block)
                yield from parser.read_events()
            parser.close()
            yield from parser.read_events()
    except GabaritesError:
        raise
    except (ParseError, EOFError, zlib.error, LookupError, ValueError) as error:
        raise GabaritesError(f"{path}: not valid XML, or cut short: {error}") from error
    except OSError as error:
        raise GabaritesError(f"cannot read {path}: {error.strerror or error}") from error


def number_in(text: str | None, what: str, largest: float = limits.LARGEST_COORDINATE) -> float:
    """Return the number that an attribute or element holds, or raise an error that calls it `what`."""
    if text is None:
        raise GabaritesError(f"{what} is missing")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) <= largest:
        raise GabaritesError(f"{what} must be a number within {largest:g} of 0, not {text!r:.40}")
    return number


def side_in(text: str | None, what: str) -> float:
    """Return a length, width, height or radius, which must be above 0."""
    side = number_in(text, what, limits.LARGEST_SIZE)
    if side <= 0:
        raise GabaritesError(f"{what} must be above 0, not {text!r:.40}")
    return side
