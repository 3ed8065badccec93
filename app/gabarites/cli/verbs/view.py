"""`gabarites view`: the window."""

import argparse
from collections.abc import Callable

from gabarites.cli.arguments import load_flags
from gabarites.cli.output import note
from gabarites.files import Permit
from gabarites.loading.options import LoadOptions
from gabarites.runs.flags import RunFlags
from gabarites.the_app import Launch, TheApp
from gabarites.workbench.notices import Notice
from gabarites.workbench.stage import Request


def run(arguments: argparse.Namespace) -> int:
    """Open the window, and return the exit status once it is closed."""
    app_for(arguments, print_problem).run()
    return 0


def app_for(arguments: argparse.Namespace, on_notice: Callable[[Notice], None]) -> TheApp:
    """Return an app that shows what the arguments ask for."""
    overlays = None
    if arguments.overlay is not None:
        names = arguments.overlay.lower().replace(" ", "")
        overlays = [] if names == "none" else names.split(",")
    request = Request(
        files=tuple(arguments.files),
        count=arguments.count,
        seed=arguments.seed,
        demo=arguments.demo,
        options=LoadOptions(**load_flags(arguments)),
        scenery=arguments.scenery,
        exact=arguments.exact,
        run_flags=RunFlags.among(arguments),
    )
    permit = Permit(arguments.files, force=getattr(arguments, "force", False))
    launch = Launch(request, arguments.pair or (), permit, on_notice)
    app = TheApp(launch, overlays=overlays, size=arguments.size)
    if arguments.view:
        app.look_at(view=arguments.view)
    return app


def print_problem(notice: Notice) -> None:
    """Repeat a warning or an error on standard error."""
    if notice.level == "warning":
        note(f"warning: {notice.text}")
    elif notice.level == "error":
        note(notice.text)
