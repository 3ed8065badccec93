"""JSON: the object that `gabarites fit --json` prints, with a version."""

import json
from typing import Any

from gabarites.export.collider import SIGNATURE
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, making_of

VERSION = 1


def fit_as_json(model: Model) -> dict[str, Any]:
    stance = making_of(model).stance
    rows = stance.capsules_to_file(model.gabarites.array)
    return {
        "file": str(making_of(model).source.path),
        "capsules": _capsules(rows),
        "capsules_in_metres": _capsules(rows * stance.metres_per_unit),
        "metres_per_unit": float(stance.metres_per_unit),
        "up": (stance.up + 0.0).tolist(),
        "forward": (stance.forward + 0.0).tolist(),
        "warnings": list(model.warnings),
    }


def json_file(model: Model) -> bytes:
    note = (
        f"{SIGNATURE}, on the origin and axes of the mesh. `capsules` are in the mesh file's own units. "
        "`capsules_in_metres` fit the mesh once it is scaled by `metres_per_unit`."
    )
    document = {"version": VERSION, "note": note, **fit_as_json(model)}
    return (json.dumps(document, indent=2, allow_nan=False) + "\n").encode()


def _capsules(rows: Floats) -> list[dict[str, Any]]:
    return [{"a": row[:3], "b": row[3:6], "radius": row[6]} for row in (rows + 0.0).tolist()]
