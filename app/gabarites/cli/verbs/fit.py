"""`gabarites fit`: each model's pieces, and their contact error beside its box's and its hull's."""

import argparse
import contextlib
from collections.abc import Sequence
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gabarites.cli.arguments import check_tolerance, load_flags
from gabarites.cli.batch import naming_the_file, on_all_cores
from gabarites.cli.output import note, report_failure, say, say_json, warn, with_progress
from gabarites.errors import BAD_INPUT, GabaritesError
from gabarites.export.destinations import destinations, distinct_names, models_to_export
from gabarites.export.targets import FORMATS, export_collider
from gabarites.export.writers.json import fit_as_json
from gabarites.files import Permit
from gabarites.fitting.approaches import OBSTACLES
from gabarites.fitting.error import ContactError, ErrorGauge, fault_of
from gabarites.fitting.snags import Snag, snag_of
from gabarites.formats.folders import passed_over
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, fit_in_words
from gabarites.loading.model_loader import ModelLoader
from gabarites.loading.options import RECOMMENDED, axis_name, recommended
from gabarites.loading.tolerance import within_tolerance
from gabarites.scene.audit import errors_as_json, snag_as_json, snag_sentence


def run(arguments: argparse.Namespace) -> int:
    """Fit and report each model. Return 2 if any failed."""
    check_tolerance(arguments)
    flags = load_flags(arguments)
    if arguments.tolerance is not None:
        flags["pieces"] = 1  # where the search starts, whatever is saved beside the model
    loader = ModelLoader(**flags)
    paths = models_to_export(arguments.files)
    format_name = arguments.format or "json"
    exports = _export_paths(arguments, paths)
    warn(passed_over(arguments.files))
    permit = Permit(force=arguments.force)
    rows: list[tuple[float, str]] = []  # each model's mean error, and its line of the table
    failed: list[Path] = []
    with contextlib.ExitStack() as stack:
        sheet = None
        if arguments.sheet:
            from gabarites.cli.fit_sheet import Sheet  # nothing else here needs OpenGL

            sheet = stack.enter_context(contextlib.closing(Sheet(arguments.sheet, paths, permit)))
        work = partial(_load_and_measure, loader=loader, tolerance_cm=arguments.tolerance)
        fits = stack.enter_context(contextlib.closing(on_all_cores(work, paths)))
        models = zip(paths, distinct_names(paths), exports, fits)
        for path, name, export, fit in with_progress(models, len(paths), "Fitting"):
            try:
                measured = fit.result()
                if sheet:
                    sheet.add(name, measured.model, measured.own, measured.box, measured.hull)
                if export:
                    export_collider(measured.model, format_name, export, permit)
            except GabaritesError as error:
                report_failure(path, error, arguments.json)
                failed.append(path)
                continue
            if arguments.json:
                say_json(_answer_of(measured, export))
            else:
                _describe(measured, export)
            warn(measured.model.warnings)
            rows.append((measured.own.mean, _table_row(path, measured)))
        if len(paths) > 1 and not arguments.json:
            _tabulate(rows, failed)
        if sheet and rows:
            sheet.save()
            note(f"wrote {arguments.sheet}")
    return BAD_INPUT if failed else 0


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


class _Tolerance(NamedTuple):
    """The mean error that --tolerance asked for, and whether a fit met it."""

    cm: float
    met: bool


class _Measured(NamedTuple):
    """A model with the contact error of its own pieces, of its box and of its convex hull."""

    model: Model
    own: ContactError
    box: ContactError
    hull: ContactError
    snag: Snag
    tolerance: _Tolerance | None

    @property
    def advice(self) -> str | None:
        """Say what is wrong with a poor fit and what to try, or return None if there is nothing better."""
        options = self.model.options
        length = float(self.model.gabarites.box.size.max())
        fault = fault_of(self.own, self.box, self.hull, length)
        return f"{fault} Try {RECOMMENDED}" if fault and options != recommended(options) else None


def _load_and_measure(path: Path, loader: ModelLoader, tolerance_cm: float | None) -> _Measured:
    """Load, fit and measure a model. Every error names the file, which is one of many in a folder run."""
    try:
        with naming_the_file(path):
            return _measure(loader.load_model_standard(path), tolerance_cm)
    except MemoryError as error:
        raise GabaritesError(f"{path}: not enough memory to fit it") from error


def _measure(model: Model, tolerance_cm: float | None) -> _Measured:
    """Measure a model. With a tolerance, it first gets the fewest pieces that meet that."""
    vertices, faces = model.fitted_triangles
    gauge = ErrorGauge(vertices, faces)
    tolerance = None
    if tolerance_cm is not None:
        model, met = within_tolerance(model, tolerance_cm, gauge)
        tolerance = _Tolerance(tolerance_cm, met)
    own = gauge.measure(model.gabarites)
    return _Measured(model, own, gauge.box, gauge.hull, snag_of(model.gabarites), tolerance)


def _table_row(path: Path, measured: _Measured) -> str:
    """Return a model's line of the closing table."""
    gabarites = measured.model.gabarites
    error = measured.own
    figures = _centimetres([error.mean, error.p95, error.stick_out, measured.box.mean, measured.hull.mean])
    share = error.mean / gabarites.box.size.max()
    return f"{figures}{share:11.1%}{measured.snag.percent:>8}{len(gabarites.pieces):10}  {path}"


def _piece_in_words(piece: Piece) -> str:
    def listed(values: Floats, between: str = ", ") -> str:
        return between.join(f"{value:.3f}" for value in values.round(3) + 0.0)

    match piece:
        case Capsule(a, b, radius):
            return f"from ({listed(a)}) to ({listed(b)}), radius {radius:.3f} m"
        case Box(center, _, size):
            return f"box at ({listed(center)}), {listed(size, ' x ')} m"
        case Hull(vertices):
            return f"hull of {len(vertices)} vertices around ({listed(vertices.mean(axis=0))})"


def _answer_of(measured: _Measured, export: Path | None) -> dict[str, Any]:
    """Return the object that `--json` prints for a model."""
    answer = fit_as_json(measured.model)
    answer |= errors_as_json(capsules=measured.own, box=measured.box, hull=measured.hull)
    answer |= snag_as_json(measured.model, measured.snag)
    if measured.advice:
        answer["advice"] = measured.advice
    if measured.tolerance:
        answer["tolerance"] = measured.tolerance._asdict()
    if export:
        answer["export"] = str(export)
    return answer


def _describe(measured: _Measured, export: Path | None) -> None:
    """Print a model's pieces and their errors, for a person to read."""
    model = measured.model
    stance = model.stance
    say(str(model.source.path))
    say(
        f"  model      {model.standing.size[2]:.2f} m long; up {axis_name(stance.up)}, "
        f"forward {axis_name(stance.forward)}, {stance.metres_per_unit:.6g} m a unit"
    )
    verdict = ""
    tolerance = measured.tolerance
    if tolerance:
        outcome = "the fewest within" if tolerance.met else "the truest, but not within"
        verdict = f": {outcome} {tolerance.cm:g} cm"
    say(f"  fit        {fit_in_words(model)}{verdict}")
    for piece, name in zip(stance.pieces_to_file(model.gabarites.pieces, in_metres=True), model.given_names):
        say(f"             {f'{name}: ' if name else ''}{_piece_in_words(piece)}")
    if export:
        say(f"  exported   {export}")
    say()
    say("  in cm         contact error     phantom gap     penetration  sticks  mean error against a")
    say(" " * 13 + f"{'mean':>8}{'95%':>8}" * 3 + "".join(f"{title:>8}" for title in ("out", *OBSTACLES)))
    own = "capsules" if len(model.gabarites.capsules) == len(model.gabarites.pieces) else "pieces"
    for name, error in ((own, measured.own), ("box", measured.box), ("hull", measured.hull)):
        say(f"  {name:<11}{_centimetres(astuple(error))}")
    say(f"  {snag_sentence(model, measured.snag)}")
    if measured.advice:
        say(f"  {measured.advice}")
    say()


def _tabulate(rows: Sequence[tuple[float, str]], failed: Sequence[Path]) -> None:
    """Print the table that closes a run over several models."""
    if rows:
        say("Contact error in cm, worst first")
        say("    mean     95%  sticks     box    hull    mean of")
        say("                     out    mean    mean     length   snags    pieces  model")
    for _, line in sorted(rows, key=lambda row: -row[0]):
        say(line)
    for path in failed:
        say(f"{'failed':>8}{'':63}{path}")


def _centimetres(metres: Sequence[float]) -> str:
    """Write lengths as columns of centimetres."""
    return "".join(f" {100 * value:7.1f}" for value in metres)
