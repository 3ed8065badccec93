"""JSON: the object that `gabarites fit --json` prints, with a version."""

import json
from typing import Any

from gabarites.export.asset import Asset, Files
from gabarites.export.storing import BLANK_SEAL, SIGNATURE
from gabarites.geometry.pieces import fields_of, kind_of
from gabarites.loading.model import Model


def fit_as_json(model: Model) -> dict[str, Any]:
    """Describe a model's pieces on the axes of its file, both in that file's units and in metres."""
    stance = model.stance
    shape = model.gabarites
    answer: dict[str, Any] = {"file": str(model.source.path)}
    for key, pieces in (("capsules", shape.capsules), ("boxes", shape.boxes), ("hulls", shape.hulls)):
        answer[key] = [fields_of(piece) for piece in stance.pieces_to_file(pieces)]
        in_metres = stance.pieces_to_file(pieces, in_metres=True)
        answer[f"{key}_in_metres"] = [fields_of(piece) for piece in in_metres]
    if any(model.given_names):
        answer["names"] = _names(model)
    return answer | {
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


def json_files(asset: Asset) -> Files:
    """Write the collider alone as JSON."""
    shape = asset.model.gabarites
    # A reader of version 1 knows capsules alone, and would miss the rest.
    version = 2 if shape.boxes or shape.hulls else 1
    note = (
        f"{SIGNATURE}, on the origin and axes of the mesh. `capsules`, `boxes` and `hulls` are in the mesh "
        f"file's own units. Those `_in_metres` fit it once it is scaled by `metres_per_unit`. {BLANK_SEAL}"
    )
    document = {"version": version, "note": note, **fit_as_json(asset.model)}
    return Files((json.dumps(document, indent=2, allow_nan=False) + "\n").encode())
