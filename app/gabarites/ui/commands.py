"""Everything that a key can do. The same table gives each command its button, menu entry and line in Help."""

from collections.abc import Callable
from functools import partial

from imgui_bundle.imguizmo import im_guizmo

from gabarites.loading.model import Model
from gabarites.overlays.subjects import OVERLAYS
from gabarites.render.pages import page_of, swept_page
from gabarites.scene.view import rig_of
from gabarites.ui.controls.board import Command, HelpPage
from gabarites.ui.model_commands import part_commands, piece_commands
from gabarites.ui.panels.run import show_encounter
from gabarites.ui.state import UiState
from gabarites.ui.viewports.gizmo import MOVE, TURN
from gabarites.ui.viewports.model_view import ALL
from gabarites.workbench.actions import arranging, browsing, refitting, undoing
from gabarites.workbench.bench import Workbench
from gabarites.workbench.live_player import LivePlayer
from gabarites.workbench.movers import Resolver
from gabarites.workbench.player import Player
from gabarites.workbench.state.modes import Mode

Commands = dict[str, Command]

_OVERLAY_TIPS = {
    "pieces": "Show the colliders over the meshes",
    "axes": "Show the principal axes, and the segment of a capsule",
    "boxes": "Show the box on a car's principal axes",
    "aabbs": "Show each car's box along the world's axes",
    "contacts": "Show each contact and its normal",
    "error": "Paint the mesh blue inside its collider, and orange outside",
    "alone": "Show the colliders with no meshes, in a colour for each piece",
}


def build_commands(ui: UiState) -> Commands:
    """Return every command by its name."""
    topics = {
        # Where two commands share a key, the first that is enabled runs.
        "Pieces": piece_commands(ui),
        "Parts of the mesh": part_commands(ui),
        "Files": _file_commands(ui),
        "Editing": _edit_commands(ui),
        "Camera": _camera_commands(ui),
        "What is shown": _overlay_commands(ui),
        "Models and fits": _model_commands(ui.bench),
        "Collisions and time": _time_commands(ui),
        "Recorded runs": _run_commands(ui),
    }
    page = HelpPage({title: list(topic.values()) for title, topic in topics.items()})
    commands = {name: command for topic in topics.values() for name, command in topic.items()}
    commands["help"] = Command("Keys", "F1", "List the keys", partial(setattr, ui.files, "dialog", page))
    return commands


def _switch(
    label: str, key: str, tip: str, owner: Callable[[], object], flag: str, is_enabled: Callable[[], object]
) -> Command:
    """Return a command that flips a boolean attribute. Its `owner` may change from stage to stage."""

    def is_on() -> bool:
        return bool(getattr(owner(), flag))

    return Command(label, key, tip, lambda: setattr(owner(), flag, not is_on()), is_on, is_enabled)


def _in_scene(bench: Workbench) -> bool:
    return bench.is_loaded and bench.modes.shows_scene


def _has_selection(bench: Workbench) -> bool:
    return _in_scene(bench) and bench.selection.subject is not None


def _file_commands(ui: UiState) -> Commands:
    """Return the commands that open, save and take pictures."""
    bench = ui.bench
    files = ui.files
    return {
        "open": Command("Open...", "Ctrl+O", "Open a model, a folder, a scene or a run", files.ask_to_open),
        "open place": Command(
            "Open a place...", "Ctrl+Shift+O", "Open scenery, and drop the cars in it", files.ask_for_place
        ),
        "add file": Command(
            "Add a model...",
            "Ctrl+I",
            "Add a model from a file to this scene",
            lambda: files.ask_to_add(ui.scene_view.spot_for_new()),
            is_enabled=lambda: bench.stage.mover.can_edit,
        ),
        "save": Command(
            "Save",
            "Ctrl+S",
            "Save the scene, and each edited model's settings",
            files.save,
            is_enabled=lambda: bench.is_loaded,
        ),
        "save as": Command(
            "Save scene as...",
            "Ctrl+Shift+S",
            "Save the scene under another name",
            files.save_as,
            is_enabled=lambda: bench.is_loaded,
        ),
        "page": Command(
            "Save page",
            "Ctrl+P",
            "Save one page that explains the pair",
            partial(files.ask_to_save_page, partial(page_of, ui.renderer)),
            is_enabled=lambda: _in_scene(bench) and bench.pair,
        ),
        "swept page": Command(
            "Save swept path",
            "",
            "Save one page with a plan of the swept path",
            partial(files.ask_to_save_swept_path, partial(swept_page, ui.renderer)),
            is_enabled=lambda: _in_scene(bench) and bench.swept_path.area,
        ),
        "screenshot": Command(
            "Screenshot", "F12", "Save the window as a picture", partial(setattr, ui, "screenshot", "window")
        ),
        "clean screenshot": Command(
            "Screenshot with no panels",
            "Shift+F12",
            "Save the view with no panels",
            partial(setattr, ui, "screenshot", "view"),
        ),
        "quit": Command("Quit", "Ctrl+Q", "Close the window", ui.ask_to_quit),
    }


def _edit_commands(ui: UiState) -> Commands:
    """Return the commands that undo, add, select and arrange."""
    bench = ui.bench
    view = ui.scene_view
    model_view = ui.model_view
    in_scene = partial(_in_scene, bench)

    def can_add() -> bool:
        return in_scene() and bench.can_arrange

    def has_selection() -> bool:
        return _has_selection(bench) and bench.can_arrange

    def add_car() -> None:
        if bench.model:
            arranging.add(bench, [bench.model], view.spot_for_new())

    def select_all() -> None:
        bench.selection.select(bench.scene.subjects[-1], None, bench.scene.subjects)

    def on_piece_or_selection(
        label: str,
        key: str,
        tip: str,
        on_piece: Callable[[Model, bool], None],
        on_selection: Callable[[Workbench], None],
        other_key: str = "",
    ) -> Command:
        """Return a command that acts on the selected pieces in Model, and elsewhere on the selection."""

        def inspected() -> Model | None:
            return ui.inspected if ui.inspected and model_view.editor.selected(ui.inspected) else None

        def run() -> None:
            if model := inspected():
                on_piece(model, model_view.mirrored)
            elif has_selection():
                on_selection(bench)

        return Command(
            label, key, tip, run, is_enabled=lambda: inspected() or has_selection(), other_key=other_key
        )

    def gizmo(label: str, key: str, tip: str, kind: im_guizmo.OPERATION) -> Command:
        return Command(
            label, key, tip, partial(view.toggle_gizmo, kind), lambda: view.gizmo == kind, has_selection
        )

    return {
        "undo": Command(
            "Undo",
            "Ctrl+Z",
            "Undo the last edit",
            partial(undoing.undo, bench),
            is_enabled=lambda: bench.undo.done,
        ),
        "redo": Command(
            "Redo",
            "Ctrl+Y",
            "Do it again",
            partial(undoing.redo, bench),
            is_enabled=lambda: bench.undo.undone,
            other_key="Ctrl+Shift+Z",
        ),
        "add": Command(
            "Add car",
            "N",
            "Add a car under the pointer",
            add_car,
            is_enabled=lambda: can_add() and bench.model,
        ),
        "add box": Command(
            "Add box",
            "B",
            "Add a solid box under the pointer",
            lambda: arranging.add(bench, [arranging.OBSTACLE], view.spot_for_new()),
            is_enabled=can_add,
        ),
        "duplicate": on_piece_or_selection(
            "Duplicate",
            "Ctrl+D",
            "Copy the selection",
            model_view.editor.duplicate,
            arranging.duplicate,
            "Shift+D",
        ),
        "delete": on_piece_or_selection(
            "Delete", "Del", "Delete the selection", model_view.editor.delete, arranging.delete
        ),
        "static": Command(
            "Static",
            "K",
            "Make the selection static, so that nothing pushes it",
            partial(arranging.toggle_static, bench),
            lambda: bench.selection.subject and bench.selection.subject.static,
            has_selection,
        ),
        "unhitch": Command(
            "Unhitch",
            "",
            "Part the selection from its tractor, or from its trailer",
            partial(arranging.unhitch, bench),
            is_enabled=lambda: has_selection() and len(rig_of(bench.selection.subjects[-1])) > 1,
        ),
        "lift": gizmo("Lift", "W", "Show arrows that lift and slide the selection", MOVE),
        "turn": gizmo("Turn", "E", "Show rings that turn and tilt the selection", TURN),
        "select all": Command(
            "Select all",
            "Ctrl+A",
            "Select every object",
            select_all,
            is_enabled=lambda: in_scene() and len(bench.scene),
        ),
        "deselect": Command(
            "Deselect",
            "Esc",
            "Select nothing, and put the ruler away",
            lambda: model_view.deselect() if ui.inspected else view.deselect(),
            other_key="Alt+A",
        ),
    }


def _camera_commands(ui: UiState) -> Commands:
    """Return the commands that point the camera, and the ruler."""
    view = ui.scene_view
    modes = ui.bench.modes

    def in_model(label: str, key: str, tip: str, shown: str) -> Command:
        show = partial(setattr, ui.model_view, "shown", shown)
        return Command(label, key, tip, show, is_enabled=lambda: ui.inspected)

    return {
        "frame selected": Command(
            "Frame selected",
            "F",
            "In Model, bring the selection into view",
            lambda: ui.model_view.frame_selected(ui.inspected) if ui.inspected else None,
            is_enabled=lambda: ui.inspected,
            other_key="Num .",
        ),
        "frame": Command("Frame all", "Home", "Bring everything into view", ui.frame_all, other_key="F"),
        "frame pair": Command(
            "Show the gap",
            "G",
            "Turn the camera to where the gap is seen",
            view.frame_selected,
            is_enabled=partial(_has_selection, ui.bench),
        ),
        "top": Command("Top", "Num 7", "Look from above", partial(ui.turn_to, "top")),
        "side": Command("Side", "Num 3", "Look from the side", partial(ui.turn_to, "side")),
        "front": Command("Front", "Num 1", "Look from the front", partial(ui.turn_to, "front")),
        "rear": in_model("Rear", "Ctrl+Num 1", "In Model, look from behind", "Rear"),
        "bottom": in_model("Bottom", "Ctrl+Num 7", "In Model, look from below", "Bottom"),
        "four views": in_model("Four views", "Ctrl+Alt+Q", "In Model, show four views at once", ALL),
        "3d": Command("3D", "Num 0", "Look from an angle again", partial(ui.turn_to, "3d")),
        "flat": _switch(
            "Orthographic",
            "Num 5",
            "Switch between perspective and orthographic",
            lambda: view.camera,
            "is_orthographic",
            lambda: modes.shows_scene,
        ),
        "ruler": Command(
            "Ruler",
            "U",
            "Click two points to measure between them",
            modes.toggle_ruler,
            lambda: modes.ruler is not None,
            lambda: ui.inspected or _in_scene(ui.bench),
        ),
    }


def _overlay_commands(ui: UiState) -> Commands:
    """Return the commands that switch what is drawn. Each is enabled only where it draws something."""
    modes = ui.bench.modes

    def has_view() -> bool:
        return modes.current != Mode.GALLERY

    def has_figures() -> bool:
        has_level_view = ui.model_view.visible().keys() & {"Side", "Front", "Rear"}
        return bool(ui.inspected and ui.inspected.wheels and has_level_view)

    def overlay(name: str, key: int) -> Command:
        return Command(
            OVERLAYS[name],
            str(key),
            _OVERLAY_TIPS[name],
            lambda: modes.overlays.symmetric_difference_update({name}),
            lambda: name in modes.overlays,
            (lambda: modes.shows_scene) if name in ("aabbs", "contacts") else has_view,
        )

    return {
        **{name: overlay(name, key) for key, name in enumerate(OVERLAYS, 1)},
        "x-ray": _switch("X-ray", "X", "See through the meshes", lambda: modes, "x_ray", has_view),
        "wireframe": _switch("Wireframe", "V", "Show the triangles", lambda: modes, "wireframe", has_view),
        "figures": _switch(
            "Wheelbase and angles",
            "I",
            "In Model, draw the wheelbase, track, overhangs, ground clearance and ramp angles",
            lambda: modes,
            "figures",
            has_figures,
        ),
    }


def _model_commands(bench: Workbench) -> Commands:
    """Return the commands that change the mode, browse the models and choose their fit."""

    def mode(name: Mode, key: str, tip: str) -> Command:
        enter = partial(setattr, bench.modes, "current", name)
        return Command(name, key, tip, enter, lambda: bench.modes.current == name)

    def browse(label: str, key: str, tip: str, by: int) -> Command:
        def run() -> None:
            browsing.step_to(bench, by)
            bench.modes.current = Mode.MODEL

        return Command(label, key, tip, run, is_enabled=lambda: bench.is_loaded)

    def recount(label: str, key: str, tip: str, by: int) -> Command:
        return Command(label, key, tip, partial(refitting.recount, bench, by))

    return {
        Mode.SCENE: mode(Mode.SCENE, "S", "Arrange cars, and see why two collide"),
        Mode.MODEL: mode(Mode.MODEL, "M", "Look at one model, and fit its collider"),
        Mode.GALLERY: mode(Mode.GALLERY, "L", "See all the models, with their colliders and errors"),
        "previous": browse("Previous model", "PgUp", "Go to the previous model", -1),
        "next": browse("Next model", "PgDn", "Go to the next model", 1),
        "next fit": Command(
            "Next fit",
            "J",
            "Switch between enclose and snug",
            partial(refitting.refit, bench, refitting.with_next_fit),
        ),
        "fewer": recount("Fewer", "[", "Fit one piece fewer", -1),
        "more": recount("More", "]", "Fit one piece more", 1),
    }


def _time_commands(ui: UiState) -> Commands:
    """Return the commands that drop the cars, pull them apart, and stop or slow time."""
    bench = ui.bench
    in_scene = partial(_in_scene, bench)

    def drop() -> None:
        request = bench.stage.request
        if not bench.stage.mover.can_edit:  # as in any other player
            bench.playback.toggle_pause()
        else:
            ui.files.restart(request.demo, request.seed + 1, request.scenery)

    def step() -> None:
        bench.playback.paused = True
        bench.playback.step(skip_pause=True)

    def resolver() -> Resolver | None:
        return bench.stage.mover if isinstance(bench.stage.mover, Resolver) else None

    def toggle_resolving() -> None:
        if mover := resolver():
            mover.toggle()

    return {
        "drop": Command(
            "Drop", "Space", "Drop the cars again; in a run, play or pause", drop, is_enabled=in_scene
        ),
        "resolve": Command(
            "Resolve",
            "R",
            "Pull overlapping cars apart",
            toggle_resolving,
            lambda: (mover := resolver()) and mover.is_on,
            resolver,
        ),
        "exact": Command(
            "By mesh",
            "A",
            "Collide the meshes themselves, not their colliders",
            bench.toggle_exact,
            lambda: bench.stage.is_exact,
            in_scene,
        ),
        "pause": Command(
            "Pause",
            "P",
            "Stop time, to step it or wind it back",
            lambda: bench.playback.toggle_pause(),
            lambda: bench.playback.paused,
        ),
        "step": Command(
            "Step", ".", "Go on by one step", step, is_enabled=lambda: in_scene() and bench.is_ready
        ),
        "slow": Command(
            "Slow",
            "T",
            "Run at a fifth of the speed",
            lambda: bench.playback.toggle_slow(),
            lambda: bench.playback.speed < 1,
        ),
    }


def _run_commands(ui: UiState) -> Commands:
    """Return the commands that go through the encounters of a run, and those of a live program."""
    bench = ui.bench

    def go(label: str, key: str, by: int) -> Command:
        def row() -> int | None:
            mover = bench.stage.mover
            return mover.row_beside(by) if isinstance(mover, Player) and _in_scene(bench) else None

        tip = f"Go to the {'next' if by > 0 else 'previous'} encounter of a run"
        return Command(
            label, key, tip, lambda: show_encounter(ui, row()), is_enabled=lambda: row() is not None
        )

    def live() -> LivePlayer | None:
        return bench.stage.mover if isinstance(bench.stage.mover, LivePlayer) else None

    def on_live(action: Callable[[LivePlayer], None]) -> None:
        if player := live():
            action(player)

    return {
        "stop at a hit": Command(
            "Stop at a hit",
            "H",
            "Hold a live program at each first touch",
            partial(on_live, LivePlayer.toggle_stop_at_hit),
            lambda: (player := live()) and player.stops_at_hit,
            live,
        ),
        "save past": Command(
            "Save the past as a run...",
            "Ctrl+Shift+R",
            "Write what is kept of a live program as a table",
            partial(on_live, ui.files.ask_to_save_past),
            is_enabled=live,
        ),
        "previous encounter": go("Back", "Left", -1),
        "next encounter": go("Next", "Right", 1),
        "follow": _switch(
            "Follow",
            "O",
            "Keep the camera on the selected agent",
            lambda: bench.stage.mover,
            "follows",
            lambda: not bench.stage.mover.can_edit and _has_selection(bench),
        ),
    }
