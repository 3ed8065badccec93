"""Fits one model, and measures its contact error beside its box's and its hull's."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gabarites.errors import GabaritesError, plain
from gabarites.fitting.error import ContactError, ErrorGauge, fewest_capsules
from gabarites.fitting.fit import MOST_CAPSULES
from gabarites.loading.model import Model, making_of, triangles_of
from gabarites.loading.model_loader import ModelLoader


class Tolerance(NamedTuple):
    cm: float
    met: bool


class Measured(NamedTuple):
    model: Model
    capsules: ContactError
    box: ContactError
    hull: ContactError
    tolerance: Tolerance | None


def measure(path: Path, loader: ModelLoader, tolerance_cm: float | None) -> Measured:
    """Every error names the file, which is one of many in a folder run."""
    try:
        return _measure(loader.load_model_standard(path), tolerance_cm)
    except MemoryError as error:
        raise GabaritesError(f"{path}: not enough memory to fit it") from error
    except GabaritesError as error:
        if path.name in str(error):
            raise
        raise GabaritesError(f"{path}: {error}") from error


def _measure(model: Model, tolerance_cm: float | None) -> Measured:
    vertices, faces = triangles_of(model, fitted_only=True)
    gauge, tolerance = ErrorGauge(vertices, faces), None
    if tolerance_cm is not None:
        fit = str(making_of(model).options.fit)
        gabarites, count, met = fewest_capsules(vertices, faces, fit, tolerance_cm / 100, gauge)
        tolerance, warnings = Tolerance(tolerance_cm, met), []
        if making_of(model).is_edited:
            warnings.append("its edited capsules are set aside, as --tolerance fits anew")
        if not met:
            warnings.append(
                f"no {fit} fit of up to {MOST_CAPSULES} capsules has a mean error within "
                f"{tolerance_cm:g} cm; this is the truest" + "; try --fit snug" * (fit != "snug")
            )
        model = replace(
            model,
            gabarites=gabarites,
            warnings=model.warnings + tuple(plain(f"{model.path.name}: {text}") for text in warnings),
            _making=replace(
                making_of(model), options=replace(making_of(model).options, capsules=count), is_edited=False
            ),
        )
    return Measured(model, gauge.measure(model.gabarites), gauge.box, gauge.hull, tolerance)
