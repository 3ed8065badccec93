"""Runs `gabarites fit` over all the models that it was given."""

import argparse
import contextlib
from functools import partial
from pathlib import Path

from gabarites.cli.arguments import load_flags
from gabarites.cli.batch import on_all_cores
from gabarites.cli.output import note, report_failure, say_json, warn, with_progress
from gabarites.cli.verbs.fit.measure import Measured, measure
from gabarites.cli.verbs.fit.report import Row, answer_of, describe, row_of, tabulate
from gabarites.errors import BAD_INPUT, GabaritesError
from gabarites.export.destinations import destinations, distinct_names, models_to_export
from gabarites.export.targets import FORMATS, export_collider
from gabarites.files import Permit
from gabarites.formats.folders import passed_over
from gabarites.loading.model_loader import ModelLoader


def run(arguments: argparse.Namespace) -> int:
    """Fit and report each model. Return 2 if any failed."""
    loader = _loader(arguments)
    paths = models_to_export(arguments.files)
    format_name = arguments.format or "json"
    exports = _export_paths(arguments, paths)
    warn(passed_over(arguments.files))
    permit = Permit(force=arguments.force)
    rows: list[Row] = []
    failed: list[Path] = []
    with contextlib.ExitStack() as stack:
        sheet = None
        if arguments.sheet:
            from gabarites.cli.verbs.fit.sheet import Sheet  # nothing else here needs OpenGL

            sheet = stack.enter_context(contextlib.closing(Sheet(arguments.sheet, paths, permit)))
        work = partial(measure, loader=loader, tolerance_cm=arguments.tolerance)
        fits = stack.enter_context(contextlib.closing(on_all_cores(work, paths)))
        models = zip(paths, distinct_names(paths), exports, fits)
        for path, name, export, fit in with_progress(models, len(paths), "Fitting"):
            try:
                measured = fit.result()
                if sheet:
                    sheet.add(name, measured)
                if export:
                    export_collider(measured.model, format_name, export, permit)
            except GabaritesError as error:
                report_failure(path, error, arguments.json)
                failed.append(path)
                continue
            _report(measured, export, arguments.json)
            rows.append(row_of(path, measured))
        if len(paths) > 1 and not arguments.json:
            tabulate(rows, failed)
        if sheet and rows:
            sheet.save()
            note(f"wrote {arguments.sheet}")
    return BAD_INPUT if failed else 0


def _loader(arguments: argparse.Namespace) -> ModelLoader:
    """Return the loader that the flags ask for, refusing those that contradict --tolerance."""
    flags = load_flags(arguments)
    if arguments.tolerance is not None:
        if arguments.capsules is not None:
            raise GabaritesError(
                "--tolerance picks the number of pieces, so leave out --capsules or --pieces"
            )
        if arguments.fit == "own" or (arguments.collider and not arguments.fit):
            raise GabaritesError("--tolerance picks the number of pieces, and an own collider has its own")
        if arguments.fit == "classic":
            raise GabaritesError("--tolerance picks the number of pieces, and the classic fit has only one")
        flags["capsules"] = 1  # where the search starts, whatever is saved beside the model
    return ModelLoader(**flags)


def _export_paths(arguments: argparse.Namespace, paths: list[Path]) -> list[Path | None]:
    """Return where each model is exported to, or None for each if no export was asked for.

    --format alone writes to the current folder, and -o alone writes JSON.
    """
    if arguments.format is None and arguments.output is None:
        return [None] * len(paths)
    folder: Path = arguments.output or Path()
    suffixes = [each.suffix for each in FORMATS.values()]
    try:
        if not folder.is_dir() and (folder.exists() or folder.suffix.lower() in suffixes):
            raise GabaritesError(f"-o takes the folder to export to, and {folder} names a file")
    except OSError as error:
        raise GabaritesError(f"cannot write to {folder}: {error.strerror}") from error
    return list(destinations(paths, folder, FORMATS[arguments.format or "json"].suffix, arguments.force))


def _report(measured: Measured, export: Path | None, as_json: bool) -> None:
    if as_json:
        say_json(answer_of(measured, export))
    else:
        describe(measured, export)
    warn(measured.model.warnings)
