"""The files and folders that were opened last. Whatever goes wrong here only shortens the list."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.files import cache_folder, content_of, write_atomically
from gabarites.formats.reading import absolute

_MOST = 8


def recent_paths() -> list[Path]:
    """Return what was opened last, newest first."""
    names = (content_of(cache_folder() / "recent") or b"").split(b"\0")
    return [Path(os.fsdecode(name)) for name in names if name][:_MOST]


def remember(paths: Iterable[Path]) -> None:
    """Put these at the head of the list, apart from any that is no file, such as a built-in model."""
    own = [absolute(path) for path in paths if os.path.lexists(path)]
    if own:
        listed = list(dict.fromkeys(own + recent_paths()))[:_MOST]
        with contextlib.suppress(GabaritesError):
            write_atomically(cache_folder() / "recent", b"\0".join(map(os.fsencode, listed)))
