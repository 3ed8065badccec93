"""What each command is for: the tooltips, and the page of keys."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from imgui_bundle import imgui

from gabarites.ui.controls.dialogs import begin_modal, end_modal
from gabarites.ui.controls.widgets import button

TIPS = {
    "open": "Open a model, a folder or a scene",
    "add file": "Add a model from a file to this scene",
    "save": "Save the scene, and each edited model's settings",
    "save as": "Save the scene under another name",
    "screenshot": "Save the window as a picture",
    "clean screenshot": "Save the view with no panels",
    "page": "Save one page that explains the pair",
    "quit": "Close the window",
    "undo": "Undo the last edit",
    "redo": "Do it again",
    "add": "Add a car under the pointer",
    "add box": "Add a solid box under the pointer",
    "duplicate": "Copy the selection, or the piece",
    "delete": "Delete the selection, or the piece",
    "pin": "Make the selection static, so that nothing pushes it",
    "select all": "Select every subject",
    "deselect": "Select nothing, and put the ruler away",
    "lift": "Show arrows that lift and slide it",
    "turn": "Show rings that turn and tilt it",
    "ruler": "Click two points to measure between them",
    "frame pair": "Turn the camera to where the gap is seen",
    "frame": "Bring everything into view",
    "top": "Look from above",
    "side": "Look from the side",
    "front": "Look from the front",
    "3d": "Look from an angle again",
    "flat": "Switch between perspective and orthographic",
    "capsules": "Show the colliders over the meshes",
    "axes": "Show the axis of each capsule",
    "boxes": "Show each subject's oriented box",
    "aabbs": "Show each subject's box along the world's axes",
    "contacts": "Show each contact and its normal",
    "error": "Paint the mesh blue inside its collider, and orange outside",
    "alone": "Show the colliders with no meshes, in a colour for each piece",
    "x-ray": "See through the meshes",
    "wireframe": "Show the triangles",
    "Scene": "Arrange cars, and see why two collide",
    "Model": "Look at one model, and fit its collider",
    "Gallery": "See all the models, with their sizes and errors",
    "Compare": "Hold three cheap tests against the meshes",
    "previous": "Go to the previous model",
    "next": "Go to the next model",
    "next fit": "Go through enclose, snug and classic",
    "fewer": "Fit one piece fewer",
    "more": "Fit one piece more",
    "drop": "Drop the cars again",
    "resolve": "Pull overlapping cars apart",
    "exact": "Collide the meshes themselves, not their colliders",
    "pause": "Stop time",
    "step": "Go on by one step",
    "slow": "Run at a fifth of the speed",
    "help": "Show this page",
}
_MOUSE = {
    "Drag": "Orbit, or move the car under the pointer",
    "Right-drag": "Pan",
    "Wheel": "Zoom",
    "Double-click": "Orbit round that point, from nearer",
    "Click": "Explain a car. In Model, leave a part out",
    "Shift+click": "Explain the selected car against this one",
    "Ctrl+click": "Select several",
    "Ctrl+drag": "In Model, leave out all that is in a box",
    "Right-click": "A menu for what is there",
}


@dataclass
class HelpPage:
    keys: Mapping[str, str]  # by the name of the command
    title: str = "Keys"

    def draw(self) -> Callable[[], None] | None:
        if not begin_modal(self.title, 980):
            return None
        rows = [*_MOUSE.items(), *((key, TIPS[name]) for name, key in self.keys.items())]
        half = (len(rows) + 1) // 2
        height = min(imgui.get_io().display_size.y - 90, half * imgui.get_text_line_height() + 8)
        imgui.push_style_var(imgui.StyleVar_.cell_padding, imgui.ImVec2(6, 0))
        if imgui.begin_table(
            "keys",
            4,
            imgui.TableFlags_.scroll_y | imgui.TableFlags_.sizing_stretch_prop,
            imgui.ImVec2(0, height),
        ):
            for key, tip in itertools.chain(
                *itertools.zip_longest(rows[:half], rows[half:], fillvalue=("", ""))
            ):
                for text, write in ((key, imgui.text_unformatted), (tip, imgui.text_disabled)):
                    imgui.table_next_column()
                    write(text)
            imgui.end_table()
        imgui.pop_style_var()
        is_done = button("Close (Escape)") or imgui.is_key_pressed(imgui.Key.escape)
        end_modal(is_done)
        return (lambda: None) if is_done else None
