"""The fields of the Export dialog: how the models are to move, their mass, their origin and any tolerance."""

import math
from collections.abc import Sequence

from imgui_bundle import imgui

from gabarites.export.pipeline import Body
from gabarites.export.rigid_body import guessed_kilograms
from gabarites.export.vehicle import why_not_drivable
from gabarites.loading.model import Model
from gabarites.overlays.sketch import ORANGE
from gabarites.ui.controls.widgets import DIM, caption, choice, paragraph

_KINDS = {
    "Static": "It never moves.",
    "Dynamic": "It is one rigid body, which can be pushed about.",
    "Vehicle": "Its wheels come apart from the chassis, so that it can drive.",
}
_ENGINE_NAMES = {"mujoco": "MuJoCo", "ros": "ROS", "usd": "USD"}


def engine_name(target: str) -> str:
    """Return a target's name as its makers spell it."""
    return _ENGINE_NAMES.get(target, target.capitalize())


class ExportForm:
    """Asks for the `body` of an export. `models` has None for each that has not been read yet."""

    def __init__(self, models: Sequence[Model | None]) -> None:
        only = models[0] if len(models) == 1 else None
        self._guess = (
            f"{guessed_kilograms(only):g}, a guess from its size" if only else "a guess from each size"
        )
        self._why_no_vehicle = only and why_not_drivable(only)
        self._kind = "Dynamic"
        self._mass = ""
        self._tolerance = ""
        self._keeps_origin = False

    @property
    def body(self) -> Body:
        """Return what has been chosen. Call it only if `draw` has found that valid."""
        kilograms = None if self._kind == "Static" else _number(self._mass)
        return Body(self._kind.lower(), kilograms, self._keeps_origin, _number(self._tolerance))

    def draw(self) -> bool:
        """Draw the fields, and return whether they are valid."""
        caption("Body")
        self._kind = choice("body", list(_KINDS), self._kind) or self._kind
        imgui.begin_disabled(self._kind == "Static")
        caption("Mass, kg")
        flags = imgui.InputTextFlags_.auto_select_all
        _, self._mass = imgui.input_text_with_hint("##mass", self._guess, self._mass, flags)
        imgui.end_disabled()
        caption("Tolerance")
        hint = "in cm; leave it empty for the collider that is shown"
        _, self._tolerance = imgui.input_text_with_hint("##tolerance", hint, self._tolerance, flags)
        caption("Origin")
        origins = ["On the ground", "As in its file"]
        origin = choice("origin", origins, origins[self._keeps_origin])
        if origin:
            self._keeps_origin = origin == origins[1]
        problem = self._problem()
        paragraph(problem or _KINDS[self._kind], ORANGE if problem else DIM)
        return problem is None

    def _problem(self) -> str | None:
        if self._kind == "Vehicle" and self._why_no_vehicle:
            return f"It cannot be a vehicle: {self._why_no_vehicle}."
        body = self.body
        if body.kilograms is not None and not 0 < body.kilograms < math.inf:
            return "The mass must be a number above 0, such as 1250."
        if body.tolerance is not None and not 0 < body.tolerance < math.inf:
            return "The tolerance must be a number above 0, such as 5."
        return None


def _number(text: str) -> float | None:
    """Read a field as a number: None if it is empty, and NaN if it holds none."""
    try:
        return float(text) if text.strip() else None
    except ValueError:
        return math.nan
