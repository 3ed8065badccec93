"""The commands that act on the inspected model's parts and pieces. They join the table in `commands`."""

from collections.abc import Callable
from functools import partial

from imgui_bundle.imguizmo import im_guizmo

from gabarites.loading.model import Model
from gabarites.ui.controls.board import Command
from gabarites.ui.state import UiState
from gabarites.ui.viewports.gizmo import MOVE, SIZE, TURN
from gabarites.workbench.actions.piece_edits import levelled


def _on_model(ui: UiState, action: Callable[[Model], object]) -> Callable[[], object]:
    """Return a function that calls an action with the inspected model, if there is one."""
    return lambda: ui.inspected and action(ui.inspected)


def piece_commands(ui: UiState) -> dict[str, Command]:
    """Return the commands of the piece editor. The keys are Blender's, and W and E are as in Scene."""
    view = ui.model_view
    editor = view.editor
    on_model = partial(_on_model, ui)
    is_editing = on_model(lambda _: editor.is_shown)
    has_selection = on_model(editor.selected)

    def tool(label: str, key: str, tip: str, kind: im_guizmo.OPERATION, other_key: str = "") -> Command:
        def take() -> None:
            editor.tool = kind
            ui.bench.modes.ruler = None

        return Command(label, key, tip, take, lambda: editor.tool == kind, is_editing, other_key)

    return {
        "edit pieces": Command(
            "Edit pieces",
            "Tab",
            "In Model, edit the collider's pieces, or go back to the mesh and its fit",
            view.toggle_editor,
            is_editing,
            lambda: ui.inspected,
        ),
        "move": tool("Move", "G", "Show arrows that move the piece", MOVE, "W"),
        "turn piece": tool("Turn", "R", "Show rings that turn the piece", TURN, "E"),
        "size": tool("Size", "S", "Show handles that size the piece. A flat view has one on each side", SIZE),
        "add piece": Command(
            "Add...",
            "Shift+A",
            "Add a box or a capsule. With the pointer on a part, the key offers a box round it",
            on_model(view.open_add_menu),
            is_enabled=is_editing,
        ),
        "all pieces": Command(
            "Select all",
            "A",
            "Select every piece",
            on_model(lambda model: editor.open(range(len(model.gabarites.pieces)))),
            is_enabled=is_editing,
            other_key="Ctrl+A",
        ),
        "level": Command(
            "Level",
            "Alt+R",
            "Line the selected pieces up with the model's axes",
            on_model(lambda model: editor.change(model, levelled, view.mirrored)),
            is_enabled=has_selection,
        ),
        "lock": Command(
            "Lock",
            "K",
            "Keep Polish and Refit the rest off the selected pieces",
            on_model(lambda model: editor.toggle_lock(model, editor.selected(model), view.mirrored)),
            on_model(lambda model: model.locks.intersection(editor.selected(model))),
            has_selection,
        ),
        "rename": Command(
            "Rename",
            "F2",
            "Name the selected piece",
            partial(setattr, editor, "wants_name", True),
            is_enabled=has_selection,
        ),
    }


def part_commands(ui: UiState) -> dict[str, Command]:
    """Return the commands for the selected parts of the mesh."""
    view = ui.model_view
    on_model = partial(_on_model, ui)
    has_selection = on_model(lambda _: view.parts.selected and not view.editor.is_shown)
    toggle_fitted = on_model(lambda model: view.parts.toggle_fitted(model))

    def command(label: str, key: str, tip: str, run: Callable[[], object], other_key: str = "") -> Command:
        return Command(label, key, tip, run, is_enabled=has_selection, other_key=other_key)

    return {
        "hide": command("Hide", "H", "Hide the selected parts. They still count", lambda: view.parts.hide()),
        "isolate": command("Isolate", "/", "Hide all but them", lambda: view.parts.isolate(), "Shift+H"),
        "show all": Command(
            "Show all",
            "Alt+H",
            "Show the parts that are hidden",
            lambda: view.parts.show_all(),
            is_enabled=on_model(lambda _: view.parts.hides_any),
        ),
        "leave out": command("Leave out of fit", "", "Fit the collider without them", toggle_fitted),
        "bring back": command("Bring into fit", "", "Fit the collider to them again", toggle_fitted),
        "make move": command(
            "Make it move", "", "Give them a hinge or a slide, as for a door", on_model(view.make_parts_move)
        ),
        "give piece": command(
            "Give it a piece", "", "Add a box round each, and edit it", on_model(view.give_parts_a_piece)
        ),
    }
