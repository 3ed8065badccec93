"""`gabarites view`: the window."""

import argparse

from gabarites.cli.arguments import load_flags
from gabarites.cli.output import note
from gabarites.files import Permit
from gabarites.loading.options import LoadOptions
from gabarites.scene.view import subject_named
from gabarites.the_app import TheApp
from gabarites.workbench.jobs import Notice
from gabarites.workbench.stage import Request


class CommandLineApp(TheApp):
    """Shows what the arguments ask for, and repeats its warnings and errors on standard error."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        names = "capsules" if arguments.overlay is None else arguments.overlay.lower().replace(" ", "")
        super().__init__(overlays=() if names == "none" else names.split(","), size=arguments.size)
        options = LoadOptions(**load_flags(arguments))
        self._request = Request(
            tuple(arguments.files),
            arguments.count,
            arguments.seed,
            arguments.demo,
            options,
            arguments.scenery,
            arguments.exact,
        )
        self._echo = self._repeat
        self._permit = Permit(arguments.files, force=getattr(arguments, "force", False))
        self.had_errors = False
        if arguments.view:
            self.look_at(view=arguments.view)
        if arguments.pair:
            self._pair = lambda scene: [subject_named(scene, name) for name in arguments.pair]

    def _repeat(self, notice: Notice) -> None:
        self.had_errors |= notice.level == "error"
        if notice.level in ("warning", "error"):
            note(f"warning: {notice.text}" if notice.level == "warning" else notice.text)


def run(arguments: argparse.Namespace) -> int:
    CommandLineApp(arguments).run()
    return 0
