"""`gabarites render`: the window's picture, with no display."""

import argparse

from gabarites.cli.output import say
from gabarites.cli.verbs.view import CommandLineApp
from gabarites.errors import BAD_INPUT


def run(arguments: argparse.Namespace) -> int:
    app = CommandLineApp(arguments)
    try:
        app.render(arguments.output, arguments.frames)
    finally:
        app.close()
    say(f"Wrote {arguments.output}")
    return BAD_INPUT if app.had_errors else 0
