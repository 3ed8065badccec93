"""`gabarites audit`: how true each model's collider is, and which piece is to blame."""

import argparse
import contextlib
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gabarites.cli.arguments import load_flags
from gabarites.cli.batch import naming_the_file, on_all_cores
from gabarites.cli.output import note, report_failure, say, say_json, warn, with_progress
from gabarites.errors import BAD_INPUT, GabaritesError
from gabarites.files import Permit, check_writable
from gabarites.formats.folders import models_in, passed_over, without_meshes_of_descriptions
from gabarites.loading.model import fit_in_words
from gabarites.loading.model_loader import ModelLoader
from gabarites.loading.options import OWN, LoadOptions
from gabarites.loading.sidecar import inputs_of
from gabarites.render.image_files import image_format, save_images, unless_a_picture
from gabarites.scene.audit import (
    Audit,
    audit_of,
    errors_as_json,
    ignored_sentences,
    ignored_shapes,
    snag_as_json,
    snag_sentence,
)

_OVER_THE_LIMIT = 1  # an exit status


class _Row(NamedTuple):
    """What the closing table keeps of a model. Its figures are in centimetres."""

    mean: float
    recommended: float
    gap: float
    stick_out: float
    snag: str  # in percent
    path: Path
    piece: str | None
    ignored: list[str]


def run(arguments: argparse.Namespace) -> int:
    """Audit each model. Return 1 if a mean error is over the limit, or 2 if a model could not be read."""
    flags = LoadOptions(**load_flags(arguments))
    paths = [path for file in arguments.files for path in without_meshes_of_descriptions(models_in([file]))]
    if len(paths) > 1 and (arguments.picture or arguments.collider):
        flag = "--picture" if arguments.picture else "--collider"
        raise GabaritesError(f"{flag} is for one model, and there are {len(paths)}")
    permit = Permit(paths, force=arguments.force)
    if arguments.picture:  # before the slow part
        image_format(arguments.picture)
        check_writable(arguments.picture, permit, unless_a_picture)
    warn(passed_over(arguments.files))
    rows = []
    failed = []
    with contextlib.closing(on_all_cores(partial(_audit, flags=flags), paths)) as audits:
        for path, future in with_progress(zip(paths, audits), len(paths), "Auditing"):
            try:
                audit = future.result()
                if arguments.picture:
                    _save_page(audit, arguments.picture, permit)
            except GabaritesError as error:
                report_failure(path, error, arguments.json)
                failed.append(path)
                continue
            rows.append(_row(path, audit))
            if arguments.json:
                say_json(_answer(path, audit, arguments.limit))
            elif len(paths) == 1:
                _describe(path, audit)
            warn(audit.model.warnings)
    if len(paths) > 1 and not arguments.json:
        _tabulate(rows, failed)
    over = [row for row in rows if arguments.limit is not None and row.mean > arguments.limit]
    for row in over:
        note(f"{row.path}: its mean error of {row.mean:.1f} cm is over the limit of {arguments.limit:g}")
    if failed:
        return BAD_INPUT
    return _OVER_THE_LIMIT if over else 0


def _audit(path: Path, flags: LoadOptions) -> Audit:
    """Load a model with its own collider if it brings one and nothing else is asked for, and audit it."""
    with naming_the_file(path):
        return audit_of(ModelLoader.of(flags, usual=LoadOptions(fit=OWN)).load_model_standard(path))


def _save_page(audit: Audit, path: Path, permit: Permit) -> None:
    from gabarites.render.offscreen import Offscreen
    from gabarites.render.pages import audit_page  # nothing else here needs OpenGL

    with contextlib.closing(Offscreen()) as renderer:
        save_images(path, [audit_page(renderer, audit)], permit.sparing(inputs_of([audit.model])))
    note(f"wrote {path}")


def _row(path: Path, audit: Audit) -> _Row:
    gap = audit.worst.gap if audit.worst else 0.0
    metres = audit.own.mean, audit.recommended.mean, gap, audit.faults.stick_out
    mean, recommended, gap, stick_out = (100 * each for each in metres)
    ignored = ignored_sentences(audit.model)
    return _Row(mean, recommended, gap, stick_out, audit.snag.percent, path, audit.worst_piece, ignored)


def _answer(path: Path, audit: Audit, limit: float | None) -> dict[str, Any]:
    """Return the object that `--json` prints."""
    model = audit.model
    row = _row(path, audit)
    return {
        "file": str(path),
        "collider": fit_in_words(model),
        **errors_as_json(own=audit.own, recommended=audit.recommended),
        "worst_gap": {"cm": row.gap, "piece": row.piece},
        "worst_penetration": {
            "cm": row.stick_out,
            "point": model.stance.to_file(audit.faults.stick_out_point).tolist(),
            "part": audit.stick_out_part if audit.sticks_out else None,
        },
        **snag_as_json(model, audit.snag),
        "pieces": [
            {"name": name, "proud_cm": 100 * proud}
            for name, proud in zip(model.piece_names, audit.faults.proud.tolist())
        ],
        "links": [_link_answer(link) for link in audit.links],
        "ignored_shapes": [shape._asdict() for shape in ignored_shapes(model)],
        "over_limit": limit is not None and row.mean > limit,
        "warnings": list(model.warnings),
    }


def _link_answer(audit: Audit) -> dict[str, Any]:
    """Return the object that `--json` prints for one link: the figures that a whole model has too."""
    answer = _answer(audit.model.path, audit, None)
    keys = "collider", "contact_error_cm", "worst_gap", "worst_penetration", "pieces"
    return {"name": audit.model.name, **{key: answer[key] for key in keys}}


def _describe(path: Path, audit: Audit) -> None:
    say(f"{path}: {fit_in_words(audit.model)}")
    for sentence in (
        audit.verdict,
        audit.obstacles_sentence,
        audit.gap_sentence,
        audit.stick_out_sentence,
        snag_sentence(audit.model, audit.snag),
        *ignored_sentences(audit.model),
    ):
        say(f"  {sentence}")
    for link in audit.links:
        say(f"  The link {link.model.name!r}: {fit_in_words(link.model)}")
        for sentence in (link.verdict, link.gap_sentence, link.stick_out_sentence):
            say(f"    {sentence}")


def _tabulate(rows: list[_Row], failed: list[Path]) -> None:
    """Print the table that closes an audit of several models."""
    if rows:
        say("In cm, worst first")
        say("mean error  recommended  worst gap  sticks out  snags  model, and its worst piece")
    for row in sorted(rows, key=lambda row: -row.mean):
        piece = f": {row.piece}" if row.piece else ""
        figures = f"{row.mean:10.1f}{row.recommended:13.1f}{row.gap:11.1f}{row.stick_out:12.1f}{row.snag:>7}"
        say(f"{figures}  {row.path}{piece}")
    for path in failed:
        say(f"{'failed':>10}{'':45}{path}")
    for row in rows:
        for sentence in row.ignored:
            say(f"{row.path}: {sentence}")
