"""The `gabarites` command, which parses the arguments and runs one verb."""

import contextlib
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from gabarites.cli.arguments import parse
from gabarites.errors import BAD_INPUT, GabaritesError, plain
from gabarites.late_imports import collect_garbage_seldom

# Exit statuses. The last two are what a shell reports for SIGINT and SIGPIPE.
_OUR_FAULT = 3
_INTERRUPTED = 130
_BROKEN_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, or this process's own if none is given, and return the exit status."""
    if argv is None:
        collect_garbage_seldom()
    try:
        try:
            return _run(sys.argv[1:] if argv is None else argv)
        finally:
            sys.stdout.flush()
    except GabaritesError as error:
        return _refuse(error)
    except MemoryError:
        return _refuse("not enough memory")
    except KeyboardInterrupt:
        if argv is None:
            os._exit(_INTERRUPTED)  # Python would first wait for every fit that is under way
        return _INTERRUPTED
    except OSError as error:
        if argv is None:  # else Python would fail again as it flushes, with another status
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _BROKEN_PIPE
        return _refuse(f"{error.filename or 'cannot write the output'}: {error.strerror or error}")
    except Exception:
        traceback.print_exc()
        return _OUR_FAULT  # Python's own status of 1 would mean a collision


def _run(words: Sequence[str]) -> int:
    """Parse a command line and run its verb, while the kernels that it needs are compiled."""
    arguments = parse(words)
    # Imported only now: --help and a wrong flag must not wait for numpy.
    from gabarites.cli.compiling import compile_all, compiling_ahead
    from gabarites.formats.finder import sharing_listings

    if arguments.compile:
        compile_all()
        return 0
    verb = import_module(f"gabarites.cli.verbs.{arguments.verb}")
    # Folder listings are not cached for the window, which stays open while files come and go.
    with (
        compiling_ahead(arguments),
        contextlib.nullcontext() if arguments.verb == "view" else sharing_listings(),
    ):
        return verb.run(arguments)


def _refuse(cause: object) -> int:
    """Say why the command cannot go on, and return the status for bad input."""
    with contextlib.suppress(OSError):
        print(f"gabarites: {plain(cause)}", file=sys.stderr)
    return BAD_INPUT
