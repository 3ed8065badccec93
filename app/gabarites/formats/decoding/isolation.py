"""Runs another project's decoder in a process of its own, since a damaged file can crash it or run it wild.

This module and `decoders` are all that the child imports of ours.
"""

import contextlib
import faulthandler
import os
import pickle
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from gabarites.errors import GabaritesError

# A decoder that is slower than this has hung.
_BASE_SECONDS = 20
_BYTES_A_SECOND = 500_000
# Room for the libraries themselves, and for what a byte of a compressed file may honestly become.
_BASE_MEMORY = 1 << 30
_MEMORY_A_BYTE = 400


def isolated(path: Path, decoder: str, *arguments: Any, size: int) -> Any:
    """Call a function of `decoders` in a child process, and return its result.

    `size` is the number of bytes that it is to read, which sets its limits of time and memory.
    """
    command = [sys.executable, "-P", "-m", __name__]
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "OPENBLAS_NUM_THREADS": "1",
    }
    done = subprocess.run(
        command, input=pickle.dumps((decoder, arguments, size)), capture_output=True, env=environment
    )
    if done.returncode:
        how = "did not finish" if b"Timeout" in done.stderr else "crashed"
        raise GabaritesError(f"{path}: damaged, or over the limits: its decoder {how}")
    problem, result = pickle.loads(done.stdout)
    if problem:
        raise GabaritesError(f"{path}: {problem}")
    return result


def _serve() -> None:
    """Answer one call in the child: read it from standard input, and write a problem or a result."""
    decoder, arguments, size = pickle.load(sys.stdin.buffer)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not reach the answer
    faulthandler.dump_traceback_later(_BASE_SECONDS + size / _BYTES_A_SECOND, exit=True)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (_BASE_MEMORY + _MEMORY_A_BYTE * size,) * 2)
    answer: tuple[str | None, Any]
    try:
        answer = None, getattr(import_module("gabarites.formats.decoding.decoders"), decoder)(*arguments)
    except GabaritesError as error:
        answer = str(error), None
    except ImportError as error:
        answer = (
            f"reading it needs the package {error.name}, which is not installed here; export it as OBJ",
            None,
        )
    except MemoryError:
        answer = "damaged, or over the limits: it asks for far more memory than its size can fill", None
    except Exception as error:  # decoders raise all kinds
        answer = f"damaged ({' '.join(str(error).split())[:160]})", None
    with answers:
        pickle.dump(answer, answers)


if __name__ == "__main__":
    _serve()
