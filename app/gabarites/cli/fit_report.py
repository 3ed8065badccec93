"""What `gabarites fit` prints: a report or a JSON object for each model, and a table of them all."""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gabarites.cli.fit_measure import Measured
from gabarites.cli.output import say
from gabarites.export.json_file import fit_as_json
from gabarites.fitting.error import ContactError
from gabarites.loading.model import Model, making_of
from gabarites.loading.options import axis_name


class Row(NamedTuple):
    """What the closing table keeps of a model. Lengths are in metres."""

    path: Path
    capsule_count: int
    length: float
    capsules: ContactError
    box: float
    hull: float


def row_of(path: Path, measured: Measured) -> Row:
    gabarites = measured.model.gabarites
    length = float(gabarites.box.size.max())
    return Row(path, len(gabarites.array), length, measured.capsules, measured.box.mean, measured.hull.mean)


def fit_in_words(model: Model) -> str:
    count, making = len(model.gabarites.array), making_of(model)
    return f"{count} capsule{'s' * (count > 1)}, {'edited' if making.is_edited else making.options.fit}"


def answer_of(measured: Measured, export: Path | None) -> dict[str, Any]:
    errors = {"capsules": measured.capsules, "box": measured.box, "hull": measured.hull}
    answer = fit_as_json(measured.model)
    answer["contact_error_cm"] = {
        collider: {figure: 100 * metres for figure, metres in asdict(error).items()}
        for collider, error in errors.items()
    }
    if measured.tolerance:
        answer["tolerance"] = measured.tolerance._asdict()
    if export:
        answer["export"] = str(export)
    return answer


def describe(measured: Measured, export: Path | None) -> None:
    model, stance = measured.model, making_of(measured.model).stance
    say(str(making_of(model).source.path))
    say(
        f"  model      {making_of(model).standing.size[2]:.2f} m long; up {axis_name(stance.up)}, "
        f"forward {axis_name(stance.forward)}, {stance.metres_per_unit:.6g} m a unit"
    )
    verdict = ""
    if tolerance := measured.tolerance:
        outcome = "the fewest within" if tolerance.met else "the truest, but not within"
        verdict = f": {outcome} {tolerance.cm:g} cm"
    say(f"  fit        {fit_in_words(model)}{verdict}")
    for row in map(np.hstack, stance.pieces_to_file(model.gabarites.pieces, in_metres=True)):
        a, b = (", ".join(f"{value:.3f}" for value in end.round(3) + 0.0) for end in (row[:3], row[3:6]))
        say(f"             from ({a}) to ({b}), radius {row[6]:.3f} m")
    if export:
        say(f"  exported   {export}")
    say()
    say("  in cm         contact error     phantom gap     penetration  sticks")
    say(" " * 13 + f"{'mean':>8}{'95%':>8}" * 3 + f"{'out':>8}")
    for name, error in (("capsules", measured.capsules), ("box", measured.box), ("hull", measured.hull)):
        say(f"  {name:<11}{_centimetres(astuple(error))}")
    say()


def tabulate(rows: Sequence[Row], failed: Sequence[Path]) -> None:
    if rows:
        say("Contact error in cm, worst first")
        say("    mean     95%  sticks     box    hull    mean of")
        say("                     out    mean    mean     length  capsules  model")
    for row in sorted(rows, key=lambda row: -row.capsules.mean):
        error = row.capsules
        figures = _centimetres([error.mean, error.p95, error.stick_out, row.box, row.hull])
        say(f"{figures}{error.mean / row.length:11.1%}{row.capsule_count:10}  {row.path}")
    for path in failed:
        say(f"{'failed':>8}{'':55}{path}")


def _centimetres(metres: Sequence[float]) -> str:
    return "".join(f" {100 * value:7.1f}" for value in metres)
