"""Draws the subjects: culled, sorted, and as simply as their size on screen allows."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, NamedTuple

import moderngl
import numpy as np

from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.surfaces import planes_of
from gabarites.loading.draw_jobs import DrawJob
from gabarites.loading.model import is_place
from gabarites.overlays.picture import Picture
from gabarites.overlays.sketch import ERROR_COLOURS
from gabarites.render.back_faces import hides_its_back_faces
from gabarites.render.camera import Camera
from gabarites.render.gpu_models import DETAILS, GpuMesh, GpuModel, Level
from gabarites.render.programs import Programs, set_uniforms
from gabarites.scene.meshes import draw_jobs_of

# A simpler level is used once its cells are smaller than this many pixels.
_CELL_PIXELS = 3.0
_CLOSE_UP = 380  # pixels along a model
_SOLID_ALPHA, _X_RAY_OPACITY = 0.94, 0.22
_LEAST_GLOSS = 0.15  # without any, a black car is a silhouette
_MOST_PAINTED = 256  # pieces, and planes of each
_FRAMES_KEPT_UNUSED = 600


class _Group(NamedTuple):
    level: Level
    caster: Level  # of its shadow
    culling: int
    instances: np.ndarray
    depth: float
    gabarites: Gabarites | None  # of a model
    cut: float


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
            wanted *= not is_place(source)
            if wanted.any():
                model.want_simpler(self._worker, self._wait)
            which = np.array([model.levels.index(level) for level in model.levels])
            wanted = which[np.minimum(wanted, len(which) - 1)]
            for index in np.flatnonzero(np.bincount(wanted)).tolist():
                chosen, level = rows[wanted == index], model.levels[index]
                # Nobody can tell a far car's shadow from that of a simpler one.
                caster = model.levels[min(index + (index > 0), len(which) - 1)]
                culling = moderngl.CULL_FACE * (
                    index == 0 and not (picture.x_ray or is_place(source)) and self._may_cull(model, pixels)
                )
                self._groups.append(
                    _Group(
                        level,
                        caster,
                        culling,
                        instances[chosen],
                        depths[chosen].mean(),
                        None if isinstance(source, Gabarites) or is_place(source) else source.gabarites,
                        min(picture.cut, 1e30) if is_place(source) else 1e30,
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

    def _cut(self, program: moderngl.Program, group: _Group) -> None:
        context = self._programs.context
        (context.enable_direct if group.cut < 1e30 else context.disable_direct)(0x3000)
        set_uniforms(program, cut=group.cut)

    def draw_flat(self, view_projection: np.ndarray, ink: tuple[float, ...] | None = None) -> None:
        """With no ink, as shadows."""
        program = self._programs.get("flat")
        set_uniforms(program, view_projection=view_projection, ink=ink or (0, 0, 0, 1))
        for group in self._groups:
            level = group.level if ink else group.caster
            level.load(group.instances)
            self._cut(program, group)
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
            shows_error = picture.error_range is not None and group.gabarites is not None
            if shows_error and group.gabarites:
                table = _piece_texels(group.gabarites)
                pieces = self._programs.context.texture(table.shape[1::-1], 4, table, dtype="f4")
                pieces.use(2)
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
                    set_uniforms(program, pieces=2, error_colours=np.array(ERROR_COLOURS))
                group.level.load(group.instances)
                self._cut(program, group)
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


@lru_cache(maxsize=64)
def _piece_texels(gabarites: Gabarites) -> np.ndarray:
    solids = [planes_of(piece)[:_MOST_PAINTED] for piece in gabarites.boxes + gabarites.hulls]
    table = np.zeros((len(gabarites.pieces), 2 + max(map(len, solids), default=0), 4), np.float32)
    for row, (a, b, radius) in zip(table[::-1], gabarites.capsules):
        row[:2] = (*a, radius), (*(b - a), 0)
    for row, planes in zip(table, solids):
        row[1, 3], row[2 : 2 + len(planes)] = len(planes), planes
    return table[:_MOST_PAINTED]
