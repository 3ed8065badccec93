"""JSON: the object that `gabarites fit --json` prints, with a version."""

import json
from typing import Any

from gabarites.export.collider import Collider
from gabarites.export.seals import BLANK_SEAL, SIGNATURE
from gabarites.geometry.pieces import fields_of, kind_of
from gabarites.loading.model import Model, given_names


def fit_as_json(model: Model) -> dict[str, Any]:
    stance, shape = model._info.stance, model.gabarites
    return {
        "file": str(model._info.source.path),
        **{
            key + ending: [
                fields_of(piece) for piece in stance.pieces_to_file(pieces, in_metres=bool(ending))
            ]
            for key, pieces in (("capsules", shape.capsules), ("boxes", shape.boxes), ("hulls", shape.hulls))
            for ending in ("", "_in_metres")
        },
        **({"names": _names(model)} if any(given_names(model)) else {}),
        "metres_per_unit": float(stance.metres_per_unit),
        "up": (stance.up + 0.0).tolist(),
        "forward": (stance.forward + 0.0).tolist(),
        "warnings": list(model.warnings),
    }


def _names(model: Model) -> dict[str, list[str]]:
    """Return the names of the capsules, the boxes and the hulls, each in the order of its list."""
    named = list(zip(model.piece_names, map(kind_of, model.gabarites.pieces)))
    kinds = {"capsules": "capsule", "boxes": "box", "hulls": "hull"}
    return {key: [name for name, its_kind in named if its_kind == kind] for key, kind in kinds.items()}


def json_file(collider: Collider) -> bytes:
    model = collider.model
    # A reader of version 1 knows capsules alone, and would miss the rest.
    version = 1 if len(model.gabarites.array) == len(model.gabarites.pieces) else 2
    note = (
        f"{SIGNATURE}, on the origin and axes of the mesh. `capsules`, `boxes` and `hulls` are in the mesh "
        f"file's own units. Those `_in_metres` fit it once it is scaled by `metres_per_unit`. {BLANK_SEAL}"
    )
    document = {"version": version, "note": note, **fit_as_json(model)}
    return (json.dumps(document, indent=2, allow_nan=False) + "\n").encode()
