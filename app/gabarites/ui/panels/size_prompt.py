"""Says that a model's size is in doubt, and offers the likely answers."""

from functools import partial
from typing import Any

from imgui_bundle import imgui

from gabarites.loading.model import Model
from gabarites.loading.options import LoadOptions
from gabarites.overlays.sketch import ORANGE
from gabarites.ui.controls.widgets import button, paragraph, share_of_width
from gabarites.ui.state import UiState
from gabarites.workbench.actions import refitting

_LENGTHS = {"Bike": 2.2, "Car": 4.5, "Van": 5.4, "Lorry": 9.0, "Bus": 12.0, "Rig": 17.0}


def draw_size_prompt(ui: UiState, model: Model) -> None:
    def answer(label: str, width: float, **option: Any) -> None:
        if button(label, width):
            ui.board.due.append(partial(refitting.revise, ui.bench, [model], LoadOptions(**option).over))

    info, length = model._info, float(model.gabarites.box.size[2])
    if info.standing.length_in_file is None:
        return
    paragraph(f"Is {model.path.name} {length:.2f} m long?", ORANGE)
    half, third, scale = share_of_width(2), share_of_width(3), info.stance.metres_per_unit
    # As a length of the body alone, which is what the option sets.
    answer(
        "Yes", half, **({"units": "m"} if scale == 1 else {"length": info.standing.length_in_file * scale})
    )
    if scale != 1:
        imgui.same_line()
        answer(f"As in the file: {info.standing.length_in_file:.3g} m", half, units="m")
    for place, (kind, metres) in enumerate(_LENGTHS.items()):
        if place % 3:
            imgui.same_line()
        answer(f"{kind}: {metres:g} m", third, length=metres)
