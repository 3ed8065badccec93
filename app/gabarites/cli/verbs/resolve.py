"""`gabarites resolve`: pulls the subjects of a scene file apart."""

import argparse

import numpy as np

from gabarites.cli.arguments import load_flags
from gabarites.cli.output import report_failure, say, say_json, warn
from gabarites.errors import BAD_INPUT, GabaritesError
from gabarites.files import Permit
from gabarites.loading.options import LoadOptions
from gabarites.scene.io.library import Library
from gabarites.scene.scene import open_scene, save_scene
from gabarites.scene.view import warnings_of


def run(arguments: argparse.Namespace) -> int:
    """Resolve a scene and save it. Return 1 if some overlap is left, or 2 for bad input."""
    library = Library()
    try:
        scene = open_scene(arguments.file, LoadOptions(**load_flags(arguments)), library)
        warn(map(str, warnings_of(scene)))
        before = scene.positions
        outcome = scene.resolve(arguments.exact)
        save_scene(scene, arguments.output, library, Permit(force=arguments.force))
    except GabaritesError as error:
        report_failure(arguments.file, error, arguments.json)
        return BAD_INPUT
    moves = np.linalg.norm(scene.positions - before, axis=1)
    if arguments.json:
        say_json({"file": str(arguments.file), "output": str(arguments.output), **vars(outcome)})
    else:
        state = "Clear" if outcome.converged else f"Not clear: {outcome.max_depth:.3f} m of overlap is left"
        moved = (
            f"{np.count_nonzero(moves)} of {len(scene)} subjects moved, by up to {moves.max(initial=0):.3f} m"
        )
        say(f"{state}. {moved}. Wrote {arguments.output}")
    return int(not outcome.converged)
