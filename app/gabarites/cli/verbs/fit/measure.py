"""Fits one model, and measures its contact error beside its box's and its hull's."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gabarites.cli.batch import naming_the_file
from gabarites.errors import GabaritesError, plain
from gabarites.fitting.advice import fault_of
from gabarites.fitting.error import ContactError, ErrorGauge, fewest_pieces
from gabarites.fitting.fit import MOST_PIECES, Fitter
from gabarites.loading.model import Model, triangles_of
from gabarites.loading.model_loader import ModelLoader
from gabarites.loading.options import RECOMMENDED, recommended


class Tolerance(NamedTuple):
    """The mean error that --tolerance asked for, and whether a fit met it."""

    cm: float
    met: bool


class Measured(NamedTuple):
    """A model with the contact error of its own pieces, of its box and of its convex hull."""

    model: Model
    own: ContactError
    box: ContactError
    hull: ContactError
    tolerance: Tolerance | None

    @property
    def advice(self) -> str | None:
        """Say what is wrong with a poor fit and what to try, or return None if there is nothing better."""
        options = self.model._info.options
        length = float(self.model.gabarites.box.size.max())
        fault = fault_of(self.own, self.box, self.hull, length)
        return f"{fault} Try {RECOMMENDED}" if fault and options != recommended(options) else None


def measure(path: Path, loader: ModelLoader, tolerance_cm: float | None) -> Measured:
    """Load, fit and measure a model. Every error names the file, which is one of many in a folder run."""
    try:
        with naming_the_file(path):
            return _measure(loader.load_model_standard(path), tolerance_cm)
    except MemoryError as error:
        raise GabaritesError(f"{path}: not enough memory to fit it") from error


def _measure(model: Model, tolerance_cm: float | None) -> Measured:
    """Measure a model. With a tolerance, it first gets the fewest pieces that meet that."""
    vertices, faces = triangles_of(model, fitted_only=True)
    gauge = ErrorGauge(vertices, faces)
    tolerance = None
    if tolerance_cm is not None:
        fit = str(model._info.options.fit)
        fitter = Fitter(vertices, faces, fit, model._info.options.shapes or "capsule")
        gabarites, count, met = fewest_pieces(fitter, tolerance_cm / 100, gauge)
        tolerance = Tolerance(tolerance_cm, met)
        warnings = []
        if model._info.is_edited:
            warnings.append("its edited pieces are set aside, as --tolerance fits anew")
        if not met:
            hint = "" if fit == "snug" else "; try --fit snug"
            warnings.append(
                f"no {fit} fit of up to {MOST_PIECES} pieces has a mean error within "
                f"{tolerance_cm:g} cm; this is the truest{hint}"
            )
        model = replace(
            model,
            gabarites=model._info.standing.gabarites_of(gabarites.pieces),  # a chassis keeps the whole box
            warnings=model.warnings + tuple(plain(f"{model.path.name}: {text}") for text in warnings),
            _info=replace(
                model._info, options=replace(model._info.options, capsules=count), is_edited=False, names=()
            ),
        )
    return Measured(model, gauge.measure(model.gabarites), gauge.box, gauge.hull, tolerance)
