"""Draws the subjects: culled, sorted, and as simply as their size on screen allows."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import moderngl
import numpy as np

from gabarites.loading.draw_jobs import DrawJob
from gabarites.overlays.picture import Picture
from gabarites.overlays.sketch import ERROR_COLOURS
from gabarites.render.back_faces import hides_its_back_faces
from gabarites.render.camera import Camera
from gabarites.render.gpu_models import DETAILS, GpuMesh, GpuModel, Level
from gabarites.render.programs import Programs, set_uniforms
from gabarites.scene.meshes import draw_jobs_of
from gabarites.scene.store import gabarites_of

# A simpler level is used once its cells are smaller than this many pixels.
_CELL_PIXELS = 3.0
_CLOSE_UP = 380  # pixels along a model
_SOLID_ALPHA, _X_RAY_OPACITY = 0.94, 0.22
_LEAST_GLOSS = 0.15  # without any, a black car is a silhouette
_SHADER_CAPSULES = 16
_FRAMES_KEPT_UNUSED = 600


class _Group(NamedTuple):
    level: Level
    caster: Level  # of its shadow
    culling: int
    instances: np.ndarray
    depth: float
    capsules: np.ndarray


class MeshPasses:
    def __init__(self, programs: Programs, wait_for_detail: bool, quick: bool) -> None:
        self._programs, self._wait = programs, wait_for_detail
        self._quality = ("QUICK",) * quick
        self._models: dict[DrawJob, tuple[GpuModel, int]] = {}
        self._worker = ThreadPoolExecutor(1)
        self._groups: list[_Group] = []
        self._frame = 0

    def prepare(self, picture: Picture, camera: Camera, scale: float) -> None:
        """Chooses what to draw in one view. `scale` is pixels for each unit of the window."""
        self._frame += 1
        self._groups = []
        for source, instances in picture.batches:
            jobs = draw_jobs_of(source)
            key = jobs[0]
            model = self._models[key][0] if key in self._models else GpuModel(self._programs.context, jobs)
            self._models[key] = model, self._frame
            # Twice its reach keeps a subject whose shadow falls into the view.
            seen, depths = camera.sees(instances[:, :3], 2 * model.reach)
            rows = np.flatnonzero(seen)
            rows = rows[np.argsort(-depths[rows])]
            pixels = model.length * scale / (np.maximum(depths[rows], 1e-6) * camera.pixel_slope)
            wanted = np.searchsorted(-_CELL_PIXELS * np.array(DETAILS), -pixels)
            if wanted.any():
                model.want_simpler(self._worker, self._wait)
            which = np.array([model.levels.index(level) for level in model.levels])
            wanted = which[np.minimum(wanted, len(which) - 1)]
            for index in np.flatnonzero(np.bincount(wanted)).tolist():
                chosen, level = rows[wanted == index], model.levels[index]
                # Nobody can tell a far car's shadow from that of a simpler one.
                caster = model.levels[min(index + (index > 0), len(which) - 1)]
                culling = moderngl.CULL_FACE * (
                    index == 0 and not picture.x_ray and self._may_cull(model, pixels)
                )
                self._groups.append(
                    _Group(
                        level,
                        caster,
                        culling,
                        instances[chosen],
                        depths[chosen].mean(),
                        gabarites_of(source).array,
                    )
                )
        self._groups.sort(key=lambda group: -group.depth)
        self._models = {
            key: kept for key, kept in self._models.items() if self._frame - kept[1] < _FRAMES_KEPT_UNUSED
        }

    def _may_cull(self, model: GpuModel, pixels: np.ndarray) -> bool:
        """Not close up, where the inside of a cabin shows through its glass."""
        if not self._quality or pixels.max() > _CLOSE_UP:
            return False
        if model.is_one_sided is None:
            model.is_one_sided = hides_its_back_faces(self._programs, model)
        return model.is_one_sided

    def draw_flat(self, view_projection: np.ndarray, ink: tuple[float, ...] | None = None) -> None:
        """With no ink, as shadows."""
        program = self._programs.get("flat")
        set_uniforms(program, view_projection=view_projection, ink=ink or (0, 0, 0, 1))
        for group in self._groups:
            level = group.level if ink else group.caster
            level.load(group.instances)
            self._programs.context.enable_only(
                moderngl.DEPTH_TEST | (moderngl.BLEND if ink else group.culling)
            )
            for mesh in level.meshes:
                mesh.draw(program, len(group.instances))

    def draw_shaded(self, picture: Picture, uniforms: dict[str, Any], blended: bool) -> None:
        """Opaque surfaces near to far, or blended ones far to near."""
        ready: set[int] = set()
        for group in self._groups if blended else reversed(self._groups):
            self._programs.context.enable_only(
                moderngl.DEPTH_TEST | (moderngl.BLEND if blended else group.culling)
            )
            shows_error = picture.error_range is not None and len(group.capsules) > 0
            for mesh in group.level.meshes:
                switches = ("ERROR",) if shows_error else _switches(mesh)
                opacity = (1.0 if shows_error else mesh.material.opacity) * (
                    _X_RAY_OPACITY if picture.x_ray else 1
                )
                # An image with holes is drawn in both passes: its solid texels, then the rest.
                is_split = "CUT" in switches and opacity > _SOLID_ALPHA
                if not is_split and blended != (opacity <= _SOLID_ALPHA):
                    continue
                program = self._programs.get("mesh", *switches, *self._quality)
                if program.glo not in ready:
                    ready.add(program.glo)
                    set_uniforms(program, **uniforms, image=1, error_range=picture.error_range)
                alphas = (0.02, _SOLID_ALPHA if is_split else 1) if blended else (_SOLID_ALPHA, 1)
                _set_material(program, mesh, opacity, alphas)
                if shows_error:
                    _set_capsules(program, group.capsules[:_SHADER_CAPSULES])
                group.level.load(group.instances)
                mesh.draw(program, len(group.instances))


def _switches(mesh: GpuMesh) -> tuple[str, ...]:
    if mesh.texture is None:
        return ()
    return ("TEXTURED", "CUT") if mesh.material.transparent else ("TEXTURED",)


def _set_material(
    program: moderngl.Program, mesh: GpuMesh, opacity: float, alphas: tuple[float, float]
) -> None:
    material = mesh.material
    finish = max(material.specular, _LEAST_GLOSS), min(max(material.shininess, 4), 400), opacity
    set_uniforms(program, finish=finish, emissive=tuple(material.emissive), alpha_range=alphas)
    if mesh.texture:
        mesh.texture.use(1)


def _set_capsules(program: moderngl.Program, capsules: np.ndarray) -> None:
    rows = np.zeros((_SHADER_CAPSULES, 8))
    rows[: len(capsules), :7] = np.hstack([capsules[:, [0, 1, 2, 6]], capsules[:, 3:6] - capsules[:, :3]])
    set_uniforms(program, capsules=rows, capsule_count=len(capsules), error_colours=np.array(ERROR_COLOURS))
