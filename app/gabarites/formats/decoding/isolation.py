"""Runs another project's decoder in a process of its own, since a damaged file can crash it or run it wild.

The child imports little of ours but this folder, so that it starts quickly.
"""

import contextlib
import faulthandler
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from gabarites.errors import GabaritesError

# A decoder that is slower than this has hung.
_BASE_SECONDS = 20
_BYTES_A_SECOND = 500_000
# Room for the libraries themselves, and for what a byte of a compressed file may honestly become.
_BASE_MEMORY = 1 << 30
_MEMORY_A_BYTE = 400
_MOST_QUOTED = 160  # characters of a decoder's own message
_UNSURE = "it is malformed, or uses something that is not read; export it again, as GLB if you can"

_Result = TypeVar("_Result")


def isolated(path: Path, decoder: Callable[..., _Result], *arguments: Any, size: int) -> _Result:
    """Call a decoder of this folder in a child process, and return its result.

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
        raise GabaritesError(f"{path}: its decoder {how}: {_UNSURE}")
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
        answer = None, decoder(*arguments)
    except GabaritesError as error:
        answer = str(error), None
    except ImportError as error:
        problem = f"reading it needs the package {error.name}, which is not installed here; export it as OBJ"
        answer = problem, None
    except MemoryError:
        answer = "over the limits: it asks for far more memory than its size can fill", None
    except Exception as error:  # decoders raise all kinds
        answer = f"its decoder refused it ({' '.join(str(error).split())[:_MOST_QUOTED]}): {_UNSURE}", None
    with answers:
        pickle.dump(answer, answers)
    os._exit(0)  # ufbx crashes when its objects are freed


if __name__ == "__main__":
    _serve()
