"""Everything that a key can do. The same table gives each its button or menu entry."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from imgui_bundle import imgui
from imgui_bundle.imguizmo import im_guizmo

from gabarites.fitting.fit import FITS, MOST_CAPSULES
from gabarites.loading.options import LoadOptions
from gabarites.overlays.subjects import OVERLAYS
from gabarites.ui import widgets
from gabarites.ui.scene_view import LIFT, TURN
from gabarites.workbench import editing
from gabarites.workbench.bench import COMPARE, MODEL, SCENE, Workbench

if TYPE_CHECKING:
    from gabarites.ui.interface import Interface

_KEY_NAMES = {".": "period", "[": "left_bracket", "]": "right_bracket", "Del": "delete", "Esc": "escape"}


@dataclass(frozen=True)
class Command:
    label: str
    key: str
    run: Callable[[], object]
    is_on: Callable[[], object] = lambda: False
    is_enabled: Callable[[], object] = lambda: True

    @property
    def chord(self) -> int:
        *modifiers, key = self.key.split("+")
        names = [f"mod_{name}" for name in modifiers] + [
            f"_{key}" if key.isdigit() else _KEY_NAMES.get(key, key)
        ]
        return sum(getattr(imgui.Key, name.lower()).value for name in names)


class CommandBoard:
    """Draws commands. They run after the panels are drawn, so that none changes a panel midway."""

    def __init__(self, commands: dict[str, Command]) -> None:
        self.commands = commands
        self.due: list[Callable[[], object]] = []
        self._by_chord = {command.chord: command for command in commands.values()}

    def press(self, chord: int) -> None:
        command = self._by_chord.get(chord)
        if command:
            self.due.append(lambda: command.is_enabled() and command.run())

    def button(self, name: str, width: float = 0) -> None:
        command, key_width = self.commands[name], imgui.calc_text_size(self.commands[name].key).x
        padding = imgui.get_style().frame_padding
        imgui.begin_disabled(not command.is_enabled())
        imgui.push_style_var(imgui.StyleVar_.button_text_align, imgui.ImVec2(0, 0.5))
        width = width or imgui.calc_text_size(command.label).x + key_width + 3.2 * padding.x
        if widgets.button(command.label, width, bool(command.is_on())):
            self.due.append(command.run)
        corner = imgui.ImVec2(
            imgui.get_item_rect_max().x - key_width - padding.x, imgui.get_item_rect_min().y + padding.y
        )
        imgui.get_window_draw_list().add_text(
            corner, imgui.get_color_u32(imgui.Col_.text_disabled), command.key
        )
        imgui.pop_style_var()
        imgui.end_disabled()

    def grid(self, columns: int, *names: str) -> None:
        width = widgets.share_of_width(columns)
        for place, name in enumerate(names):
            if place % columns:
                imgui.same_line()
            self.button(name, width)

    def menu_items(self, *names: str) -> None:
        for command in map(self.commands.__getitem__, names):
            if imgui.menu_item(command.label, command.key, bool(command.is_on()), bool(command.is_enabled()))[
                0
            ]:
                self.due.append(command.run)


def refit(bench: Workbench, change: Callable[[LoadOptions], LoadOptions], keep_edits: bool = True) -> None:
    """The inspected model, or in a scene all of them."""
    models = [bench.model] if bench.mode == MODEL and bench.model else bench.stage.cars or bench.models
    editing.revise(bench, models, change, keep_edits)


def with_fit(fit: str, options: LoadOptions) -> LoadOptions:
    return replace(options, fit=fit, capsules=1 if fit == "classic" else options.capsules)


def with_count(count: int, options: LoadOptions) -> LoadOptions:
    count = min(max(count, 1), MOST_CAPSULES)
    return replace(
        options, capsules=count, fit="snug" if options.fit == "classic" and count > 1 else options.fit
    )


def build_commands(ui: Interface) -> dict[str, Command]:
    bench, filing, view = ui.bench, ui.filing, ui.scene_view

    def toggle(label: str, key: str, owner: Callable[[], object], name: str) -> Command:
        return Command(
            label,
            key,
            lambda: setattr(owner(), name, not getattr(owner(), name)),
            lambda: getattr(owner(), name),
        )

    def overlay(name: str, key: int) -> Command:
        flip = partial(bench.overlays.symmetric_difference_update, {name})
        return Command(OVERLAYS[name], str(key), flip, lambda: name in bench.overlays)

    def mode(name: str, key: str) -> Command:
        return Command(name, key, partial(setattr, bench, "mode", name), lambda: bench.mode == name)

    def on_selected(
        label: str, key: str, run: Callable[..., object], is_on: Callable[[], object] = bool
    ) -> Command:
        return Command(
            label,
            key,
            lambda: bench.selected and run(bench, bench.selected),
            is_on,
            lambda: in_scene() and bench.selected,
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
        return bench.is_ready and bench.mode != MODEL

    def step() -> None:
        bench.playback.paused = True
        bench.playback.step(skip_pause=True)

    return {
        "open": Command("Open...", "Ctrl+O", filing.ask_to_open),
        "add file": Command("Add a model...", "Ctrl+I", lambda: filing.ask_to_add(view.spot_for_new())),
        "save": Command("Save", "Ctrl+S", filing.save, is_enabled=lambda: bench.is_ready),
        "save as": Command(
            "Save scene as...", "Ctrl+Shift+S", filing.save_as, is_enabled=lambda: bench.is_ready
        ),
        "screenshot": Command("Screenshot", "F12", partial(setattr, ui, "wants_screenshot", True)),
        "quit": Command("Quit", "Ctrl+Q", ui.ask_to_quit),
        "undo": Command(
            "Undo", "Ctrl+Z", partial(editing.travel, bench, True), is_enabled=lambda: bench.undo.done
        ),
        "redo": Command(
            "Redo", "Ctrl+Y", partial(editing.travel, bench, False), is_enabled=lambda: bench.undo.undone
        ),
        "add": Command(
            "Add car",
            "N",
            lambda: editing.add(bench, [bench.model], view.spot_for_new()) if bench.model else None,
            is_enabled=lambda: in_scene() and bench.model,
        ),
        "add box": Command(
            "Add box",
            "B",
            lambda: editing.add(bench, [editing.OBSTACLE], view.spot_for_new()),
            is_enabled=in_scene,
        ),
        "duplicate": on_selected("Duplicate", "Ctrl+D", editing.duplicate),
        "delete": on_selected("Delete", "Del", editing.delete),
        "pin": on_selected("Pin", "K", editing.toggle_pin, lambda: bench.selected and bench.selected.static),
        "deselect": on_selected("Deselect", "Esc", lambda *_: bench.select(None)),
        "lift": gizmo("Lift", "W", LIFT),
        "turn": gizmo("Turn", "E", TURN),
        "frame pair": on_selected("Frame pair", "G", lambda *_: view.frame_selected()),
        "frame": Command("Frame all", "F", ui.frame_all),
        **{name: overlay(name, key) for key, name in enumerate(OVERLAYS, 1)},
        "x-ray": toggle("X-ray", "X", lambda: bench, "x_ray"),
        "wireframe": toggle("Wireframe", "V", lambda: bench, "wireframe"),
        SCENE: mode(SCENE, "S"),
        COMPARE: mode(COMPARE, "C"),
        MODEL: mode(MODEL, "M"),
        "next fit": Command("Next fit", "J", partial(refit, bench, next_fit)),
        "fewer": recount("Fewer", "[", -1),
        "more": recount("More", "]", 1),
        "drop": Command(
            "Drop",
            "Space",
            lambda: filing.restart(bench.stage.request.demo, bench.stage.request.seed + 1),
            is_enabled=in_scene,
        ),
        "resolve": Command(
            "Resolve",
            "R",
            lambda: bench.playback.toggle_resolving(),
            lambda: bench.playback.resolving,
            lambda: not bench.stage.demo,
        ),
        "pause": toggle("Pause", "P", lambda: bench.playback, "paused"),
        "step": Command("Step", ".", step, is_enabled=in_scene),
        "slow": toggle("Slow", "T", lambda: bench.playback, "slow"),
    }
