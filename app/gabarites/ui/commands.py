"""Everything that a key can do. The same table gives each its button or menu entry."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from imgui_bundle.imguizmo import im_guizmo

from gabarites.fitting.fit import FITS, MOST_PIECES
from gabarites.loading.model import Model
from gabarites.loading.options import LoadOptions
from gabarites.overlays.subjects import OVERLAYS
from gabarites.render.page import page_of
from gabarites.ui.controls.board import Command
from gabarites.ui.controls.help import HelpPage
from gabarites.ui.state import UiState
from gabarites.ui.viewports.scene_view import LIFT, TURN
from gabarites.workbench.actions import arranging, browsing, refitting, undoing
from gabarites.workbench.bench import Workbench
from gabarites.workbench.state.modes import Mode


def refit(bench: Workbench, change: Callable[[LoadOptions], LoadOptions], keep_edits: bool = True) -> None:
    """The inspected model, or in a scene all of them."""
    models = (
        [bench.model]
        if bench.modes.current == Mode.MODEL and bench.model
        else bench.stage.cars or bench.models
    )
    refitting.revise(bench, models, change, keep_edits)


def with_fit(fit: str, options: LoadOptions) -> LoadOptions:
    return LoadOptions(fit=fit).over(options)


def with_count(count: int, options: LoadOptions) -> LoadOptions:
    count = min(max(count, 1), MOST_PIECES)
    return replace(
        options, capsules=count, fit="snug" if options.fit == "classic" and count > 1 else options.fit
    )


def build_commands(ui: UiState) -> dict[str, Command]:
    bench, files, view = ui.bench, ui.files, ui.scene_view

    def toggle(label: str, key: str, owner: Callable[[], object], name: str) -> Command:
        return Command(
            label,
            key,
            lambda: setattr(owner(), name, not getattr(owner(), name)),
            lambda: getattr(owner(), name),
        )

    def overlay(name: str, key: int) -> Command:
        flip = partial(bench.modes.overlays.symmetric_difference_update, {name})
        return Command(OVERLAYS[name], str(key), flip, lambda: name in bench.modes.overlays)

    def mode(name: Mode, key: str) -> Command:
        return Command(
            name, key, partial(setattr, bench.modes, "current", name), lambda: bench.modes.current == name
        )

    def on_selected(
        label: str, key: str, run: Callable[..., object], is_on: Callable[[], object] = bool
    ) -> Command:
        return Command(
            label,
            key,
            lambda: bench.selection.subject and run(bench),
            is_on,
            lambda: in_scene() and bench.selection.subject,
        )

    def on_piece_or_selected(
        label: str, key: str, on_piece: Callable[[Model], object], run: Callable[..., object]
    ) -> Command:
        def act() -> object:
            return (
                bench.model and on_piece(bench.model)
                if bench.modes.current == Mode.MODEL
                else bench.selection.subject and run(bench)
            )

        return Command(
            label,
            key,
            act,
            is_enabled=lambda: (
                bench.selection.subject if in_scene() else bench.modes.current == Mode.MODEL and bench.model
            ),
        )

    def gizmo(label: str, key: str, kind: im_guizmo.OPERATION) -> Command:
        return on_selected(label, key, lambda *_: view.toggle_gizmo(kind), lambda: view.gizmo == kind)

    def recount(label: str, key: str, by: int) -> Command:
        return Command(
            label,
            key,
            partial(refit, bench, lambda options: with_count((options.capsules or 1) + by, options)),
        )

    def next_fit(options: LoadOptions) -> LoadOptions:
        return with_fit(FITS[(FITS.index(options.fit or FITS[0]) + 1) % len(FITS)], options)

    def in_scene() -> bool:
        return bench.is_loaded and bench.modes.shows_scene

    def browse(by: int) -> None:
        browsing.step_to(bench, by)
        bench.modes.current = Mode.MODEL

    def select_all() -> None:
        bench.selection.select(bench.scene.subjects[-1], None, bench.scene.subjects)

    def show_help() -> None:
        files.dialog = HelpPage({name: command.key for name, command in ui.board.commands.items()})

    def step() -> None:
        bench.playback.paused = True
        bench.playback.step(skip_pause=True)

    return {
        "open": Command("Open...", "Ctrl+O", files.ask_to_open),
        "add file": Command("Add a model...", "Ctrl+I", lambda: files.ask_to_add(view.spot_for_new())),
        "save": Command("Save", "Ctrl+S", files.save, is_enabled=lambda: bench.is_loaded),
        "save as": Command(
            "Save scene as...", "Ctrl+Shift+S", files.save_as, is_enabled=lambda: bench.is_loaded
        ),
        "screenshot": Command("Screenshot", "F12", partial(setattr, ui, "screenshot", "window")),
        "clean screenshot": Command(
            "Screenshot with no panels", "Shift+F12", partial(setattr, ui, "screenshot", "view")
        ),
        "page": Command(
            "Save page",
            "Ctrl+P",
            partial(files.ask_to_save_page, partial(page_of, ui.renderer)),
            is_enabled=lambda: in_scene() and bench.pair,
        ),
        "quit": Command("Quit", "Ctrl+Q", ui.ask_to_quit),
        "undo": Command("Undo", "Ctrl+Z", partial(undoing.undo, bench), is_enabled=lambda: bench.undo.done),
        "redo": Command("Redo", "Ctrl+Y", partial(undoing.redo, bench), is_enabled=lambda: bench.undo.undone),
        "add": Command(
            "Add car",
            "N",
            lambda: arranging.add(bench, [bench.model], view.spot_for_new()) if bench.model else None,
            is_enabled=lambda: in_scene() and bench.model,
        ),
        "add box": Command(
            "Add box",
            "B",
            lambda: arranging.add(bench, [arranging.OBSTACLE], view.spot_for_new()),
            is_enabled=in_scene,
        ),
        "duplicate": on_piece_or_selected(
            "Duplicate", "Ctrl+D", ui.model_view.duplicate, arranging.duplicate
        ),
        "delete": on_piece_or_selected("Delete", "Del", ui.model_view.delete, arranging.delete),
        "pin": on_selected(
            "Pin",
            "K",
            arranging.toggle_pin,
            lambda: bench.selection.subject and bench.selection.subject.static,
        ),
        "deselect": Command("Deselect", "Esc", view.deselect, is_enabled=in_scene),
        "select all": Command(
            "Select all", "Ctrl+A", select_all, is_enabled=lambda: in_scene() and len(bench.scene)
        ),
        "ruler": Command("Ruler", "U", view.toggle_ruler, lambda: view.is_measuring, in_scene),
        "lift": gizmo("Lift", "W", LIFT),
        "turn": gizmo("Turn", "E", TURN),
        "frame pair": on_selected("Show the gap", "G", lambda *_: view.frame_selected()),
        "frame": Command("Frame all", "F", ui.frame_all),
        **{
            name: Command(name.capitalize().replace("3d", "3D"), f"Num {key}", partial(ui.turn_to, name))
            for name, key in (("top", 7), ("side", 3), ("front", 1), ("3d", 0))
        },
        "flat": toggle("Orthographic", "Num 5", lambda: view.camera, "is_orthographic"),
        **{name: overlay(name, key) for key, name in enumerate(OVERLAYS, 1)},
        "x-ray": toggle("X-ray", "X", lambda: bench.modes, "x_ray"),
        "wireframe": toggle("Wireframe", "V", lambda: bench.modes, "wireframe"),
        Mode.SCENE: mode(Mode.SCENE, "S"),
        Mode.COMPARE: mode(Mode.COMPARE, "C"),
        Mode.MODEL: mode(Mode.MODEL, "M"),
        Mode.GALLERY: mode(Mode.GALLERY, "L"),
        "previous": Command(
            "Previous model", "PgUp", partial(browse, -1), is_enabled=lambda: bench.is_loaded
        ),
        "next": Command("Next model", "PgDn", partial(browse, 1), is_enabled=lambda: bench.is_loaded),
        "next fit": Command("Next fit", "J", partial(refit, bench, next_fit)),
        "fewer": recount("Fewer", "[", -1),
        "more": recount("More", "]", 1),
        "drop": Command(
            "Drop",
            "Space",
            lambda: files.restart(bench.stage.request.demo, bench.stage.request.seed + 1),
            is_enabled=in_scene,
        ),
        "resolve": Command(
            "Resolve",
            "R",
            lambda: bench.playback.toggle_resolving(),
            lambda: bench.playback.resolving,
            lambda: not bench.stage.demo,
        ),
        "exact": Command("Exact", "A", bench.toggle_exact, lambda: bench.stage.is_exact, in_scene),
        "pause": toggle("Pause", "P", lambda: bench.playback, "paused"),
        "step": Command("Step", ".", step, is_enabled=lambda: in_scene() and bench.is_ready),
        "slow": toggle("Slow", "T", lambda: bench.playback, "slow"),
        "help": Command("Keys", "F1", show_help),
    }
