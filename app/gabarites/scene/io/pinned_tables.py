"""The `[[pinned]]` tables of a scene file, which hold what was guessed and searched for each model."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.loading.pins import Pins
from gabarites.loading.resaving import Landmarks, landmarks_in
from gabarites.loading.settings import SETTINGS_KEYS, Settings, settings_in
from gabarites.scene.io.paths import model_path, model_text
from gabarites.toml_file import Section, Table

_KEYS = ("model", "mesh", "landmarks", "axes", "metres_per_unit", "origin", *SETTINGS_KEYS)
_SQUARE_WITHIN = 1e-3  # axes that were typed to three decimals pass


class PinnedModel(NamedTuple):
    """The pins of one model file under one set of options."""

    path: Path
    pins: Pins


def read_pinned_tables(top: Table, folder: Path) -> tuple[PinnedModel, ...]:
    """Return the pins in a scene file, whose paths are relative to `folder`."""
    return tuple(_pinned_model(table, folder) for table in top.tables("pinned", _KEYS))


def _pinned_model(table: Table, folder: Path) -> PinnedModel:
    """Read and check one `[[pinned]]` table."""
    model = table.path_text("model")
    digest = table.text("mesh")
    axes = table.rows("axes")
    scale = table.number("metres_per_unit")
    origin = table.numbers("origin", 3)
    if model is None or digest is None or axes is None or scale is None or origin is None:
        raise table.error(
            "it needs model, mesh, axes, metres_per_unit and origin; delete the whole table to guess again"
        )
    if not _is_rotation(axes):
        raise table.error("axes must be three unit rows at right angles: left, up and forward")
    if scale <= 0:
        raise table.error(f"metres_per_unit must be above 0, not {scale}")
    settings = settings_in(table)
    pins = Pins(
        options=settings.options.filled(),
        digest=digest,
        axes=np.array(axes, float),
        metres_per_unit=scale,
        origin=np.array(origin),
        pieces=settings.pieces,
        landmarks=landmarks_in(table.table("landmarks", Landmarks._fields)),
    )
    return PinnedModel(model_path(model, folder), pins)


def _is_rotation(rows: list[list[float]]) -> bool:
    if len(rows) != 3:
        return False
    matrix = np.array(rows, float)
    return np.allclose(matrix @ matrix.T, np.eye(3), atol=_SQUARE_WITHIN) and np.linalg.det(matrix) > 0


def pinned_sections(pinned: Sequence[PinnedModel], folder: Path) -> list[Section]:
    """Return the tables to write for these pins."""
    sections = []
    for place, (path, pins) in enumerate(pinned):
        values = {
            "model": model_text(path, folder),
            "mesh": pins.digest,
            "landmarks": pins.landmarks.stored() if pins.landmarks else None,
            **pins.options.stored(),
            "axes": (pins.axes + 0.0).tolist(),  # adding zero turns -0.0 into 0.0
            "metres_per_unit": float(pins.metres_per_unit),
            "origin": (pins.origin + 0.0).tolist(),
        }
        sections.append(Section("[[pinned]]", values, place))
        pieces = Settings(pins.options, pins.pieces).sections("pinned.")
        sections += [piece._replace(place=None) for piece in pieces]
    return sections
