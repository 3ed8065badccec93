"""`gabarites render`: the window's picture, with no display."""

import argparse
from contextlib import closing

from gabarites.cli.output import say
from gabarites.cli.verbs.view import app_for, print_problem
from gabarites.errors import BAD_INPUT
from gabarites.workbench.notices import Notice


def run(arguments: argparse.Namespace) -> int:
    """Save the picture, and return the exit status, which tells if any model had to be left out."""
    levels = set()

    def on_notice(notice: Notice) -> None:
        levels.add(notice.level)
        print_problem(notice)

    with closing(app_for(arguments, on_notice)) as app:
        app.render(arguments.output, arguments.frames)
    say(f"Wrote {arguments.output}")
    return BAD_INPUT if "error" in levels else 0
