"""ModelLoader: a file in, a model with its gabarites out."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from gabarites.fitting.fit import fit_gabarites
from gabarites.formats.reading import absolute, read_model
from gabarites.geometry.gabarites import Gabarites
from gabarites.loading.draw_jobs import DrawJob, build_draw_jobs
from gabarites.loading.model import Making, Model, joined
from gabarites.loading.options import LoadOptions
from gabarites.loading.sidecar import apply_sidecar
from gabarites.loading.standing import stand_up


class ModelLoader:
    """Loads OBJ, GLB, glTF, STL and PLY files.

    `fit` is "enclose", "snug" or "classic", with `capsules` capsules. `up` and `forward` name the file's
    axes, such as "z" or "-y". `units` ("m", "cm", "mm", "in", "ft") or `length` in metres sets the scale.
    `exclude` lists the names or glob patterns of parts to leave out of the fit.

    What is not given comes from the model's NAME.gabarites.toml; failing that, one enclosing capsule
    is fitted, and the axes and scale are worked out from the shape.
    """

    def __init__(
        self,
        *,
        fit: str | None = None,
        capsules: int | None = None,
        up: str | None = None,
        forward: str | None = None,
        units: str | None = None,
        length: float | None = None,
        exclude: Sequence[str] | None = None,
    ) -> None:
        self._options = LoadOptions(fit, capsules, up, forward, units, length, exclude)  # type: ignore[arg-type]

    def load_model_standard(self, path: str | os.PathLike[str]) -> Model:
        """Reads the model, stands it up, splits it into draw jobs and measures them."""
        source = read_model(Path(path))
        options, edited_capsules, sidecar_warnings = apply_sidecar(source, self._options)
        standing = stand_up(source, options)
        draw_jobs = build_draw_jobs(source.mesh, standing)
        return Model(
            path=absolute(source.path),
            name=source.path.stem,
            draw_jobs=draw_jobs,
            warnings=source.warnings + standing.warnings + sidecar_warnings,
            _making=Making(source, options, standing, edited_capsules is not None),
            gabarites=(
                self.build_gabarites_from_draw_jobs(draw_jobs, fit=options.fit, capsules=options.capsules)
                if edited_capsules is None
                else standing.gabarites_of(standing.stance.capsules_to_standing(edited_capsules))
            ),
        )

    def build_gabarites_from_draw_jobs(
        self, draw_jobs: Iterable[DrawJob], *, fit: str | None = None, capsules: int | None = None
    ) -> Gabarites:
        """Fits capsules to the jobs that are `fitted`. `fit` and `capsules` overrule the loader's own."""
        options = LoadOptions(fit, capsules).over(self._options).filled()
        assert options.fit and options.capsules
        vertices, faces = joined(job for job in draw_jobs if job.fitted)
        return fit_gabarites(vertices, faces, options.fit, options.capsules)
