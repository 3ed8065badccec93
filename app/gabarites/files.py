"""Every write of the user's files, under one rule.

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


class WouldReplace(GabaritesError):
    """The user has yet to say so."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"cannot write {path}: {reason}; give --force to replace it")
        self.path, self.reason = path, reason


class Permit(NamedTuple):
    """What a write must spare, and what the user has said that it may replace: some files, or any."""

    inputs: Collection[Path] = ()
    agreed: Collection[Path] = ()
    force: bool = False

    def sparing(self, inputs: Iterable[Path]) -> "Permit":
        return self._replace(inputs=[*self.inputs, *inputs])


# Given a file that exists, says why it is not the writer's to replace; or None.
Objection = Callable[[Path], str | None]


def check_writable(path: Path, permit: Permit, objection: Objection) -> None:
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
    if not (permit.force or path in permit.agreed) and (reason := objection(target)):
        raise WouldReplace(path, reason)


def save(path: Path, content: bytes, permit: Permit, objection: Objection) -> None:
    check_writable(path, permit, objection)
    write_atomically(path, content)


def replace_in_folder(folder: Path, contents: Mapping[str, bytes], dropped: Iterable[str]) -> None:
    """All or nothing, for files that `check_writable` has passed. They are drafted beside the folder."""
    folder = Path(os.path.realpath(folder))
    draft = folder.parent / f".gabarites-{secrets.token_hex(6)}.tmp"
    try:
        with contextlib.ExitStack() as undoing:
            for name, content in contents.items():
                write_atomically(draft / "new" / name, content)
            if not os.path.lexists(folder):
                (draft / "new").rename(folder)
                return
            for number, name in enumerate((*dropped, *contents)):
                path = folder / name
                if os.path.lexists(path):
                    undoing.callback(path.rename(draft / str(number)).replace, path)
                if name in contents:
                    if not path.parent.exists():
                        path.parent.mkdir()
                        undoing.callback(path.parent.rmdir)
                    undoing.callback((draft / "new" / name).rename(path).unlink)
            undoing.pop_all()
    except (OSError, GabaritesError) as error:
        cause = getattr(error.__cause__ or error, "strerror", None) or error
        raise GabaritesError(f"cannot write {folder}: {cause}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def unless_as_seen(seen: bytes | None) -> Objection:
    """For a file that held these bytes when it was read or written. None if it did not exist."""
    reason = "it already exists" if seen is None else "another program has changed it since it was read"
    return lambda path: None if seen is not None and content_of(path) == seen else reason


def content_of(path: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        return path.read_bytes()
    return None


def is_read_only(path: Path) -> bool:
    """By its mode too, since an administrator may write anything."""
    return not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


def identity(path: Path) -> tuple[int, int] | str | None:
    """The same for every link to a file and every spelling of its name; None if there is no file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    # Some network drives number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def write_atomically(path: Path, content: bytes) -> None:
    """For caches, and for `save`.

    Writes beside `path` and renames. Makes missing folders, follows links and keeps permissions.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".gabarites-{secrets.token_hex(6)}.tmp"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except FileExistsError as error:
        raise GabaritesError(f"cannot write {path}: {error.filename} is not a folder") from error
    except OSError as error:
        raise GabaritesError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def cache_folder() -> Path:
    return Path(os.environ.get("GABARITES_CACHE_DIR") or platformdirs.user_cache_dir("gabarites", False))
