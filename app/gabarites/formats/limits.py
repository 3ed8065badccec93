"""The most that a file may hold, and the checks that are made before it is read."""

import stat
from pathlib import Path

from gabarites.errors import GabaritesError

MODEL_BYTES = 2_000_000_000
STREAMED_BYTES = 4_000_000_000  # of a file that is never in memory whole, such as a run
LIBRARY_BYTES = 50_000_000  # of an OBJ's material library
LINE_BYTES = 16_000_000
TRIANGLES = 20_000_000
VERTICES = 60_000_000
CORNERS_IN_A_FACE = 20_000
TEXTURE_PIXELS = 170_000_000
NESTING = 400  # of XML elements, which are walked by recursion
DESCRIPTION_BYTES = 200_000_000
DESCRIPTION_ELEMENTS = 50_000  # after its includes are put in
XACRO_CHARACTERS = 20_000_000  # in each of its files, and in all that it expands to
INCLUDE_DEPTH = 16
ARCHIVE_FILES = 20_000
MISSING_FILES = 200  # after this many misses, a model's other files are looked for only where it says


def check_readable(path: Path, most_bytes: int) -> None:
    """Raise if the path is not a plain file, is too large, or only stands for a file kept in Git LFS."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise GabaritesError(f"{path}: not a plain file")
        with path.open("rb") as stream:
            start = stream.read(64)
    except GabaritesError:
        raise
    except (OSError, ValueError) as error:
        raise GabaritesError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    check_count(path, status.st_size, most_bytes, "bytes")
    if b"version https://git-lfs" in start:
        raise GabaritesError(f"{path}: a Git LFS pointer, not the file itself; run `git lfs pull`")


def check_count(where: object, count: int, most: int, things: str) -> None:
    """Raise if a count is over its limit. The message begins with `where`, and calls them `things`."""
    if count > most:
        raise GabaritesError(f"{where}: {count:,} {things} is over the limit of {most:,}")
