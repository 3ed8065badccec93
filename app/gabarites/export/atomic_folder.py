"""Changes several files of a folder in one step, so that an interruption leaves all the old or all the new.

A hidden twin of the folder is made from hard links, and gets the changes. The two then swap names.
"""

import contextlib
import ctypes
import os
import shutil
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.export.seals import digest_of
from gabarites.files import write_atomically

_AT_FDCWD = -100  # Linux: take paths from the current folder
_SWAP = 2  # RENAME_EXCHANGE on Linux, and RENAME_SWAP on macOS


def update_folder(folder: Path, contents: Mapping[str, bytes], dropped: Collection[str]) -> None:
    """Write `contents` and remove `dropped`, which are named from `folder`. Its other files stay."""
    folder = Path(os.path.realpath(folder))
    twin = _hidden(folder, "twin")
    try:
        exists = folder.exists()
        if exists:
            shutil.copytree(folder, twin, symlinks=True, copy_function=_link)
        for name in dropped:
            (twin / name).unlink(missing_ok=True)
        for name, content in contents.items():
            if (twin / name).is_symlink():
                (twin / name).unlink()
            write_atomically(twin / name, content)
        if not exists:
            twin.rename(folder)
            return
        _swap(folder, twin)
        # The export is now whole. But shells and editors hold the original folder open, and it now has the
        # twin's name. So it is given the changes too, and the two swap back. A subfolder that is a symbolic
        # link is shared by both, and has the changes already.
        with contextlib.suppress(OSError):
            for name in (*dropped, *contents):
                if not (twin / name).parent.is_symlink():
                    _mirror(folder / name, twin / name)
            _swap(folder, twin)
    except (OSError, GabaritesError) as error:
        cause = getattr(error.__cause__ or error, "strerror", None) or error
        raise GabaritesError(f"cannot write {folder}: {cause}") from error
    finally:
        recover(folder)


def recover(folder: Path) -> None:
    """Clear away what an update of this folder left behind, even one that was killed."""
    folder = Path(os.path.realpath(folder))
    aside = _hidden(folder, "aside")
    with contextlib.suppress(OSError):
        if aside.exists() and not folder.exists():
            aside.rename(folder)
        shutil.rmtree(aside, ignore_errors=True)
        shutil.rmtree(_hidden(folder, "twin"), ignore_errors=True)


def _hidden(folder: Path, use: str) -> Path:
    """Return a path beside a folder, which the next export to that folder can find again."""
    return folder.parent / f".gabarites-{digest_of(os.fsencode(folder.name))}.{use}"


def _link(source: str | Path, target: str | Path) -> None:
    """Give a file a second name, or copy it on a drive that has no hard links."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _mirror(source: Path, target: Path) -> None:
    """Make `target` the same file as `source`, or remove it if there is no `source`."""
    target.unlink(missing_ok=True)
    if source.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        _link(source, target)


def _swap(folder: Path, twin: Path) -> None:
    """Exchange the names of two folders. Where that takes several steps, `recover` undoes the first."""
    if not _swap_atomically(os.fsencode(folder), os.fsencode(twin)):
        aside = folder.rename(_hidden(folder, "aside"))
        twin.rename(folder)
        aside.rename(twin)


def _swap_atomically(first: bytes, second: bytes) -> bool:
    """Exchange two names in one system call, and return whether the system and the drive could."""
    with contextlib.suppress(AttributeError):  # a C library without the call
        if sys.platform == "linux":
            return not ctypes.CDLL(None).renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _SWAP)
        if sys.platform == "darwin":
            return not ctypes.CDLL(None).renamex_np(first, second, _SWAP)
    return False
