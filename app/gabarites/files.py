"""Writes the user's files, all under one rule.

A file is replaced only if the writer knows it for its own, or the user says so. An input or a read-only file
never is. A failure leaves the old file whole.
"""

import contextlib
import os
import secrets
import shutil
import stat
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import platformdirs

from gabarites.errors import GabaritesError

_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


class WouldReplace(GabaritesError):
    """A write was refused because it would replace a file, and the user has not agreed to that."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"cannot write {path}: {reason}; give --force to replace it")
        self.path = path
        self.reason = reason


class Permit(NamedTuple):
    """The inputs that a write must spare, and the files that the user lets it replace: some, or any."""

    inputs: Collection[Path] = ()
    agreed: Collection[Path] = ()
    force: bool = False

    def sparing(self, inputs: Iterable[Path]) -> "Permit":
        """Return the same permit, with these inputs to spare as well."""
        return self._replace(inputs=[*self.inputs, *inputs])


# Given a file that exists, this returns why it is not the writer's to replace, or None if it is.
Objection = Callable[[Path], str | None]


def check_writable(path: Path, permit: Permit, objection: Objection) -> None:
    """Raise GabaritesError if writing to this path would break the module's rule."""
    try:
        target = Path(os.path.realpath(path))  # where the write would land, even through a missing folder
        status = target.stat()
    except (FileNotFoundError, NotADirectoryError):
        return
    except (OSError, ValueError) as error:
        raise GabaritesError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from error
    if not stat.S_ISREG(status.st_mode):
        raise GabaritesError(f"cannot write {path}: it is not a plain file")
    own = identity(target)
    for file in permit.inputs:
        if identity(file) == own:
            raise GabaritesError(f"cannot write {path}: it would replace the input {file}")
    if is_read_only(target):
        raise GabaritesError(f"cannot write {path}: it is read-only")
    if permit.force or path in permit.agreed:
        return
    reason = objection(path)
    if reason:
        raise WouldReplace(path, reason)


def save(path: Path, content: bytes, permit: Permit, objection: Objection) -> None:
    """Write a user's file, if the module's rule allows it."""
    check_writable(path, permit, objection)
    write_atomically(path, content)


def unless_as_seen(seen: bytes | None) -> Objection:
    """Return an objection to replacing a file, unless it still holds the bytes that were last seen in it.

    `seen` is None if the file did not exist.
    """
    reason = "it already exists" if seen is None else "another program has changed it since it was read"
    return lambda path: None if seen is not None and content_of(path) == seen else reason


def content_of(path: Path) -> bytes | None:
    """Return the bytes of a file, or None if it cannot be read."""
    with contextlib.suppress(OSError):
        return path.read_bytes()
    return None


def is_read_only(path: Path) -> bool:
    """Return whether a file is read-only. Its mode counts too, since an administrator may write anything."""
    return not (path.stat().st_mode & _WRITE_BITS and os.access(path, os.W_OK))


def identity(path: Path) -> tuple[int, int] | str | None:
    """Return a key that is the same for every link to a file and spelling of its name; None if no file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    # Some network drives number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def write_atomically(path: Path, content: bytes) -> None:
    """Write one file whole or not at all, as `write_together` does."""
    write_together({path: content})


def write_together(contents: Mapping[Path, bytes]) -> None:
    """Write files by drafting all of them, each beside its path, and then renaming the drafts in order.

    So a full disk changes nothing, and an interruption leaves each file whole. It makes missing folders,
    follows links and keeps permissions. It asks nobody, so a user's file must pass `check_writable` first.
    """
    targets = {path: Path(os.path.realpath(path)) for path in contents}
    drafts = {path: _draft_beside(target) for path, target in targets.items()}
    try:
        for path, target in targets.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("wb") as stream:
                stream.write(contents[path])
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, drafts[path])
        for path, target in targets.items():
            drafts[path].replace(target)
    except FileExistsError as error:
        raise GabaritesError(f"cannot write {path}: {error.filename} is not a folder") from error
    except OSError as error:
        raise GabaritesError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def _draft_beside(path: Path) -> Path:
    """Return an unused name in the same folder, from which a rename cannot cross file systems."""
    return path.parent / f".gabarites-{secrets.token_hex(6)}.tmp"


def cache_folder() -> Path:
    """Return the folder in which fits and other results are kept between runs."""
    return Path(os.environ.get("GABARITES_CACHE_DIR") or platformdirs.user_cache_dir("gabarites", False))
