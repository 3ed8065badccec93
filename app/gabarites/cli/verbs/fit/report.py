"""What `gabarites fit` prints: a report or a JSON object for each model, and a table of them all."""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any, NamedTuple

from gabarites.cli.output import say
from gabarites.cli.verbs.fit.measure import Measured
from gabarites.export.writers.json import fit_as_json
from gabarites.fitting.error import ContactError
from gabarites.fitting.measure.approaches import OBSTACLES
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece
from gabarites.kernels.types import Floats
from gabarites.loading.model import fit_in_words, given_names
from gabarites.loading.options import axis_name


class Row(NamedTuple):
    """What the closing table keeps of a model. Lengths are in metres."""

    path: Path
    piece_count: int
    length: float
    own: ContactError
    box: float
    hull: float


def row_of(path: Path, measured: Measured) -> Row:
    gabarites = measured.model.gabarites
    length = float(gabarites.box.size.max())
    return Row(path, len(gabarites.pieces), length, measured.own, measured.box.mean, measured.hull.mean)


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


def answer_of(measured: Measured, export: Path | None) -> dict[str, Any]:
    """Return the object that `--json` prints for a model."""
    errors = {"capsules": measured.own, "box": measured.box, "hull": measured.hull}
    answer = fit_as_json(measured.model)
    answer["contact_error_cm"] = {
        collider: {figure: 100 * metres for figure, metres in asdict(error).items()}
        for collider, error in errors.items()
    }
    if measured.advice:
        answer["advice"] = measured.advice
    if measured.tolerance:
        answer["tolerance"] = measured.tolerance._asdict()
    if export:
        answer["export"] = str(export)
    return answer


def describe(measured: Measured, export: Path | None) -> None:
    """Print a model's pieces and their errors, for a person to read."""
    model = measured.model
    stance = model._info.stance
    say(str(model._info.source.path))
    say(
        f"  model      {model._info.standing.size[2]:.2f} m long; up {axis_name(stance.up)}, "
        f"forward {axis_name(stance.forward)}, {stance.metres_per_unit:.6g} m a unit"
    )
    verdict = ""
    tolerance = measured.tolerance
    if tolerance:
        outcome = "the fewest within" if tolerance.met else "the truest, but not within"
        verdict = f": {outcome} {tolerance.cm:g} cm"
    say(f"  fit        {fit_in_words(model)}{verdict}")
    for piece, name in zip(stance.pieces_to_file(model.gabarites.pieces, in_metres=True), given_names(model)):
        say(f"             {f'{name}: ' if name else ''}{_piece_in_words(piece)}")
    if export:
        say(f"  exported   {export}")
    say()
    say("  in cm         contact error     phantom gap     penetration  sticks  mean error against a")
    say(" " * 13 + f"{'mean':>8}{'95%':>8}" * 3 + "".join(f"{title:>8}" for title in ("out", *OBSTACLES)))
    own = "capsules" if len(model.gabarites.array) == len(model.gabarites.pieces) else "pieces"
    for name, error in ((own, measured.own), ("box", measured.box), ("hull", measured.hull)):
        say(f"  {name:<11}{_centimetres(astuple(error))}")
    if measured.advice:
        say(f"  {measured.advice}")
    say()


def tabulate(rows: Sequence[Row], failed: Sequence[Path]) -> None:
    """Print the table that closes a run over several models."""
    if rows:
        say("Contact error in cm, worst first")
        say("    mean     95%  sticks     box    hull    mean of")
        say("                     out    mean    mean     length    pieces  model")
    for row in sorted(rows, key=lambda row: -row.own.mean):
        error = row.own
        figures = _centimetres([error.mean, error.p95, error.stick_out, row.box, row.hull])
        say(f"{figures}{error.mean / row.length:11.1%}{row.piece_count:10}  {row.path}")
    for path in failed:
        say(f"{'failed':>8}{'':55}{path}")


def _centimetres(metres: Sequence[float]) -> str:
    """Write lengths as columns of centimetres."""
    return "".join(f" {100 * value:7.1f}" for value in metres)
