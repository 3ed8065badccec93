"""`gabarites export`: each model as a folder that is ready for an engine."""

import argparse
import contextlib
import os
from functools import partial
from pathlib import Path

from gabarites.cli.arguments import load_flags
from gabarites.cli.fit_batch import on_all_cores
from gabarites.cli.output import report_failure, say, say_json, warn, with_progress
from gabarites.errors import BAD_INPUT, GabaritesError
from gabarites.export.destinations import distinct_names, models_to_export
from gabarites.export.targets import TARGETS, Exported, export_folder, load_for_export
from gabarites.files import Permit
from gabarites.formats.folders import passed_over
from gabarites.loading.model import Model
from gabarites.loading.options import LoadOptions


def run(arguments: argparse.Namespace) -> int:
    is_static, paths, status, last = arguments.body == "static", models_to_export(arguments.files), 0, None
    if is_static and arguments.mass:
        raise GabaritesError("a static body has no mass: leave out --mass or --body static")
    if os.path.lexists(arguments.output) and not arguments.output.is_dir():
        raise GabaritesError(f"-o takes the folder to export to, and {arguments.output} names a file")
    warn(passed_over(arguments.files))
    load, permit = (
        partial(load_for_export, flags=LoadOptions(**load_flags(arguments))),
        Permit(paths, force=arguments.force),
    )
    with contextlib.closing(on_all_cores(load, paths)) as models:
        for path, name, loading in with_progress(
            zip(paths, distinct_names(paths), models), len(paths), "Exporting"
        ):
            try:
                model = loading.result()
                last = export_folder(
                    model, arguments.to, arguments.output, name, permit, is_static, arguments.mass
                )
            except GabaritesError as error:
                report_failure(path, error, arguments.json)
                status = BAD_INPUT
                continue
            _report(path, model, last, arguments)
    if last and not arguments.json:
        say(
            TARGETS[arguments.to].how.format(
                last.main.name if len(paths) == 1 else f"each {last.main.suffix} file"
            )
        )
    return status


def _report(path: Path, model: Model, exported: Exported, arguments: argparse.Namespace) -> None:
    warnings, mass = [*model.warnings, *exported.remarks], exported.mass
    if arguments.json:
        figures = {"pieces": exported.pieces, "mass": mass and mass.kilograms, "warnings": warnings}
        say_json({"file": str(path), "export": str(exported.main), **figures})
    else:
        weight = (
            f"{mass.kilograms:g} kg{' (a guess from its size; --mass sets it)' * (not arguments.mass)}"
            if mass
            else "static"
        )
        say(f"{exported.main}: {model.gabarites.box.size[2]:.2f} m long, {exported.collider}, {weight}")
    warn(warnings)
