"""`gabarites export`: each model as a folder that is ready for an engine."""

import argparse
import contextlib
import os
from functools import partial
from pathlib import Path

from gabarites.cli.arguments import check_tolerance, load_flags
from gabarites.cli.batch import on_all_cores
from gabarites.cli.output import report_failure, say, say_json, warn, with_progress
from gabarites.errors import BAD_INPUT, GabaritesError
from gabarites.export.destinations import distinct_names, models_to_export
from gabarites.export.pipeline import Body, Exported
from gabarites.export.targets import TARGETS, export_folder, load_for_export
from gabarites.export.vehicle import why_not_drivable
from gabarites.files import Permit
from gabarites.formats.folders import passed_over
from gabarites.loading.model import Model
from gabarites.loading.options import LoadOptions


def run(arguments: argparse.Namespace) -> int:
    """Export each model, and say how to bring the folders into the engine. Return 2 if any failed."""
    check_tolerance(arguments)
    body = Body(arguments.body, arguments.mass, arguments.keep_origin, arguments.tolerance)
    paths = models_to_export(arguments.files)
    if body.kind == "static" and body.kilograms:
        raise GabaritesError("a static body has no mass: leave out --mass or --body static")
    if os.path.lexists(arguments.output) and not arguments.output.is_dir():
        raise GabaritesError(f"-o takes the folder to export to, and {arguments.output} names a file")
    warn(passed_over(arguments.files))
    load = partial(load_for_export, flags=LoadOptions(**load_flags(arguments)), body=body)
    permit = Permit(paths, force=arguments.force)
    status = 0
    last = None
    could_drive = 0
    with contextlib.closing(on_all_cores(load, paths)) as loads:
        models = zip(paths, distinct_names(paths), loads)
        for path, name, loading in with_progress(models, len(paths), "Exporting"):
            try:
                model = loading.result()
                last = export_folder(model, arguments.to, arguments.output, name, permit, body)
            except GabaritesError as error:
                report_failure(path, error, arguments.json)
                status = BAD_INPUT
                continue
            _report(path, model, last, arguments)
            if body.kind == "dynamic" and not why_not_drivable(model):
                could_drive += 1
    if last and not arguments.json:
        if could_drive:
            who = "It has" if len(paths) == 1 else f"{could_drive} of them have"
            say(f"{who} wheels, which are fixed to the body here; --body vehicle exports one that drives.")
        main = last.main.name if len(paths) == 1 else f"each {last.main.suffix} file"
        say(TARGETS[arguments.to].advice(main, body))
    return status


def _report(path: Path, model: Model, exported: Exported, arguments: argparse.Namespace) -> None:
    """Print one line about an export, and its warnings."""
    warnings = [*model.warnings, *exported.remarks]
    kilograms = exported.mass and exported.mass.kilograms
    if arguments.json:
        outside = list(map(str, exported.outside_files))
        figures = {
            "pieces": exported.pieces,
            "mass": kilograms,
            "outside_files": outside,
            "warnings": warnings,
        }
        say_json({"file": str(path), "export": str(exported.main), **figures})
    else:
        weight = f"{kilograms:g} kg" if kilograms else "static"
        if kilograms and not arguments.mass:
            weight += " (a guess from its size; --mass sets it)"
        _, _, length = model.gabarites.box.size
        say(f"{exported.main}: {length:.2f} m long, {exported.collider}, {weight}")
        for file in exported.outside_files:
            say(f"  took {file}, from outside the model's folder")
    warn(warnings)
