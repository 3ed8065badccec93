"""JSON: the object that `gabarites fit --json` prints, with a version."""

import json
from typing import Any

from gabarites.export.seals import BLANK_SEAL, SIGNATURE
from gabarites.geometry.pieces import fields_of
from gabarites.loading.model import Model, making_of

VERSION = 1


def fit_as_json(model: Model) -> dict[str, Any]:
    stance = making_of(model).stance
    return {
        "file": str(making_of(model).source.path),
        "capsules": list(map(fields_of, stance.pieces_to_file(model.gabarites.pieces))),
        "capsules_in_metres": list(
            map(fields_of, stance.pieces_to_file(model.gabarites.pieces, in_metres=True))
        ),
        "metres_per_unit": float(stance.metres_per_unit),
        "up": (stance.up + 0.0).tolist(),
        "forward": (stance.forward + 0.0).tolist(),
        "warnings": list(model.warnings),
    }


def json_file(model: Model) -> bytes:
    note = (
        f"{SIGNATURE}, on the origin and axes of the mesh. `capsules` are in the mesh file's own units. "
        f"`capsules_in_metres` fit the mesh once it is scaled by `metres_per_unit`. {BLANK_SEAL}"
    )
    document = {"version": VERSION, "note": note, **fit_as_json(model)}
    return (json.dumps(document, indent=2, allow_nan=False) + "\n").encode()
