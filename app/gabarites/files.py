"""Writing a file so that a failure leaves the old one whole."""

import contextlib
import os
import secrets
import shutil
from pathlib import Path

from gabarites.errors import GabaritesError


def write_atomically(path: Path, content: bytes) -> None:
    """Writes beside `path` and renames. Makes missing folders, follows links and keeps permissions."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".gabarites-{secrets.token_hex(6)}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise GabaritesError(f"cannot write {path}: it is not a plain file")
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
