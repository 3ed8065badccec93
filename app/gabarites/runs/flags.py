"""What the command line says about a run, and the loading of the files that it names."""

from pathlib import Path
from typing import NamedTuple

from gabarites.errors import GabaritesError
from gabarites.loading.model import Model
from gabarites.loading.model_loader import ModelLoader
from gabarites.loading.options import LoadOptions
from gabarites.runs.opening import RunOptions

# These ask for a collider of our making, which then takes the place of a logged box.
_COLLIDER_OPTIONS = ("fit", "shapes", "pieces", "collider", "chassis")


class RunFlags(NamedTuple):
    """The command-line flags of a run, each None if it was not given. `model` pairs patterns with files."""

    near: float | None = None
    types: list[Path] | None = None
    model: list[tuple[str, str]] | None = None
    reference: str | None = None
    at: float | None = None
    frame: str | None = None
    ignore: list[tuple[str, str]] | None = None

    @classmethod
    def among(cls, arguments: object) -> "RunFlags":
        """Return the flags of a parsed command line."""
        return cls(*(getattr(arguments, name, None) for name in cls._fields))

    def refuse(self) -> None:
        """Raise an error if any was given. Call it where what is opened is no run."""
        for name, value in self._asdict().items():
            if value is not None:
                raise GabaritesError(f"--{name} is for a run, such as a .csv, .parquet or .xml file")

    def options(self, loading: LoadOptions, scenery: Path | None) -> RunOptions:
        """Load the models and the scenery. The options of `loading` apply to the models alone."""
        given = loading.given()
        loader = ModelLoader.of(loading)
        pairs = self.model or []
        loaded = {file: loader.load_model_standard(file) for file in dict.fromkeys(file for _, file in pairs)}
        models: dict[str, Model] = {}
        for pattern, file in pairs:
            models.setdefault(pattern, loaded[file])  # the first match counts
        return RunOptions(
            types=self.types or (),
            frame=self.frame,
            ignore=self.ignore or (),
            models=models,
            scenery=ModelLoader().load_scenery(scenery) if scenery else None,
            reference=self.reference,
            own_colliders=any(given.get(name) for name in _COLLIDER_OPTIONS),
        )
