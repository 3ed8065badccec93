"""What the viewer is asked to open, and the stage that comes of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gabarites.demos.demo import Demo
from gabarites.errors import GabaritesError
from gabarites.loading.model import Model
from gabarites.loading.options import LoadOptions
from gabarites.loading.sidecar import inputs_of
from gabarites.runs.flags import RunFlags
from gabarites.runs.readers.reading import is_run
from gabarites.scene.io.scene_file import Viewpoint
from gabarites.scene.scene import Scene, on_show, record_of
from gabarites.scene.view import models_of, scenery_of
from gabarites.workbench.places.cutting import cut_over_cars
from gabarites.workbench.run_player import RunPlayer


@dataclass(frozen=True)
class Request:
    """What to open. The fields are the command line's arguments of the same names."""

    files: tuple[Path, ...] = ()
    count: int | None = None
    seed: int = 0
    demo: str | None = None
    options: LoadOptions = field(default_factory=LoadOptions)
    scenery: Path | None = None
    exact: bool = False
    run_flags: RunFlags = RunFlags()  # noqa: RUF009 (a named tuple cannot change)

    @property
    def run_path(self) -> Path | None:
        """The recorded run that it names, or None if it names none."""
        if not any(map(is_run, self.files)):
            return None
        if len(self.files) > 1 or self.demo or self.count:
            raise GabaritesError(
                "a run opens alone: with no other file, --demo or --count; --model gives it models"
            )
        return self.files[0]

    @property
    def scene_path(self) -> Path | None:
        """The scene file that it names, or None if it names only models."""
        if not any(path.suffix.lower() == ".toml" for path in self.files):
            return None
        if len(self.files) > 1 or self.demo or self.count or self.scenery:
            raise GabaritesError("a scene file opens alone: with no other file, --demo, --count or --scenery")
        return self.files[0]


@dataclass
class Stage:
    """A scene, with where it came from and the rules by which it moves."""

    scene: Scene
    request: Request = field(default_factory=Request)
    cars: list[Model] = field(default_factory=list)  # the models to drop again or to add
    demo: Demo | None = None
    path: Path | None = None  # of its scene file
    listed: Sequence[Path] = ()  # the models of the folder that it was opened from
    player: RunPlayer | None = None  # of the recorded run that poses its scene

    def __post_init__(self) -> None:
        on_show(self.scene)
        self.is_exact = self.request.exact or bool(self.demo and self.demo.is_exact)
        self.viewpoint: Viewpoint | None = record_of(self.scene).viewpoint
        cut = self.viewpoint.cut if self.viewpoint else cut_over_cars(self.scene)
        self.cut = math.inf if cut is None else cut  # the height above which scenery is not drawn

    @property
    def has_hidden_state(self) -> bool:
        """Whether a program moves it by a state of its own, which the viewer cannot wind back."""
        return self.demo is not None and self.demo.has_hidden_state

    @property
    def models(self) -> list[Model]:
        """Its cars and any other models in its scene, each once, apart from scenery.

        A run has none to edit, since its encounters were found with its models as they are.
        """
        if self.player:
            return []
        return list(dict.fromkeys(self.cars + models_of(self.scene)))

    @property
    def inputs(self) -> list[Path]:
        """Every file that went into its models, its scenery and its run, which nothing may replace."""
        return self.player.run.inputs if self.player else inputs_of(self.models + scenery_of(self.scene))
