"""The `gabarites` command: parses the arguments and runs one verb."""

import sys
from collections.abc import Sequence
from importlib import import_module

from gabarites.cli.arguments import parse
from gabarites.errors import BAD_INPUT, GabaritesError, plain


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv)
        # Imported only now: --help and a wrong flag must not wait for numpy.
        from gabarites.cli.compiling import compile_all, compiling_ahead

        if arguments.compile:
            compile_all()
            return 0
        verb = import_module(f"gabarites.cli.{arguments.verb}")
        with compiling_ahead(arguments):
            return verb.run(arguments)
    except GabaritesError as error:
        print(f"gabarites: {plain(error)}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        sys.stderr.close()  # else Python complains again while it flushes
        return 141
