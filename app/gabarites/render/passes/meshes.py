"""Draws the subjects: culled, sorted, and as simply as their size on screen allows."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, NamedTuple

import moderngl
import numpy as np

from gabarites.formats.material import without_maps
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.surfaces import planes_of
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.overlays.picture import Batch, Picture
from gabarites.overlays.sketch import ERROR_COLOURS
from gabarites.render.camera import Camera
from gabarites.render.gpu.back_faces import hides_its_back_faces
from gabarites.render.gpu.models import DETAILS, GpuMesh, GpuModel, Level, near_rows
from gabarites.render.gpu.programs import Programs, set_uniforms

# A simpler level is used once its cells are smaller than this many pixels.
_CELL_PIXELS = 3.0
_CLOSE_UP = 380  # pixels along a model
_SOLID_ALPHA, _X_RAY_OPACITY, _LEFT_OUT_OPACITY = 0.94, 0.22, 0.3
_MOST_PAINTED = 256  # pieces, and planes of each
_VIEWS_KEPT_UNUSED = 240
_CLIP_DISTANCE = 0x3000


class _Group(NamedTuple):
    level: Level
    caster: Level  # of its shadow
    culling: int
    instances: np.ndarray
    depth: float
    batch: Batch


class MeshPasses:
    """`prepare` chooses what to draw in one view, and the other methods draw that."""

    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        self._models: dict[DrawnMesh, tuple[GpuModel, int]] = {}
        self._worker = ThreadPoolExecutor(1)
        self._groups: list[_Group] = []
        self._views = 0
        self._picture, self._cut, self._is_quick = Picture([]), math.inf, False
        self.usual_length = 1.0  # of the models
        self.is_whole = True  # whether no map is still being decoded

    def prepare(self, picture: Picture, camera: Camera, scale: float, is_quick: bool, waits: bool) -> None:
        """`scale` is pixels for each unit of the window. If it `waits`, no stand-in or map arrives late."""
        self._views += 1
        self._picture, self._cut, self._is_quick = picture, picture.cut - camera.target[1], is_quick
        self._groups, self.is_whole, lengths = [], True, []
        for batch in picture.batches:
            key = batch.mesh
            model = (
                self._models[key][0]
                if key in self._models
                else GpuModel(self._programs.context, batch.mesh.jobs)
            )
            self._models[key] = model, self._views
            instances = near_rows(batch.instances, model.centre, camera.target)
            # Twice its reach keeps a subject whose shadow falls into the view.
            seen, depths = camera.centred().sees(instances[:, :3], 2 * model.reach)
            rows = np.flatnonzero(seen)
            rows = rows[np.argsort(-depths[rows])]
            pixels = model.length * scale / (np.maximum(depths[rows], 1e-6) * camera.pixel_slope)
            wanted = np.searchsorted(-_CELL_PIXELS * np.array(DETAILS), -pixels * (1 if is_quick else 2))
            wanted *= not batch.is_scenery
            if wanted.any():
                model.want_simpler(self._worker, waits)
            if not (is_quick or wanted.all()):
                self.is_whole &= model.want_maps(self._worker, waits)
            lengths += [model.length] * (batch.gabarites is not None)
            which = np.array([model.levels.index(level) for level in model.levels])
            wanted = which[np.minimum(wanted, len(which) - 1)]
            for index in np.flatnonzero(np.bincount(wanted)).tolist():
                chosen = rows[wanted == index]
                # Nobody can tell a far car's shadow from that of a simpler one.
                caster = model.levels[min(index + (index > 0), len(which) - 1)]
                culling = moderngl.CULL_FACE * (
                    index == 0 and not batch.is_scenery and self._may_cull(model, pixels)
                )
                self._groups.append(
                    _Group(
                        model.levels[index], caster, culling, instances[chosen], depths[chosen].mean(), batch
                    )
                )
        self.usual_length = float(np.median(lengths)) if lengths else 4.5
        self._groups.sort(key=lambda group: -group.depth)
        self._models = {
            key: kept for key, kept in self._models.items() if self._views - kept[1] < _VIEWS_KEPT_UNUSED
        }

    def _may_cull(self, model: GpuModel, pixels: np.ndarray) -> bool:
        """Not close up, where the inside of a cabin shows through its glass."""
        if not self._is_quick or self._picture.x_ray or pixels.max() > _CLOSE_UP:
            return False
        if model.is_one_sided is None:
            model.is_one_sided = hides_its_back_faces(self._programs, model)
        return model.is_one_sided

    def _each(self, groups: Iterable[_Group], is_blended: bool) -> Iterator[_Group]:
        context = self._programs.context
        for group in groups:
            context.enable_only(moderngl.DEPTH_TEST | (moderngl.BLEND if is_blended else group.culling))
            if group.batch.is_scenery and self._cut < math.inf:
                context.enable_direct(_CLIP_DISTANCE)
            try:
                yield group
            finally:
                context.disable_direct(_CLIP_DISTANCE)

    def draw_flat(self, view_projection: np.ndarray, ink: tuple[float, ...] | None = None) -> None:
        """With no ink, as shadows."""
        program = self._programs.get("mesh", "PLAIN")
        set_uniforms(
            program, view_projection=view_projection, ink=ink or (0, 0, 0, 1), cut=min(self._cut, 1e30)
        )
        for group in self._each(self._groups, bool(ink)):
            level = group.level if ink else group.caster
            level.load(group.instances)
            for mesh in level.meshes:
                mesh.draw(program, len(group.instances))

    def draw_shaded(self, uniforms: dict[str, Any], blended: bool, depth_only: bool = False) -> None:
        """Opaque surfaces near to far, or blended ones far to near."""
        picture, ready = self._picture, set[int]()
        for group in self._each(self._groups if blended else reversed(self._groups), blended):
            gabarites = group.batch.gabarites if picture.error_range is not None else None
            if gabarites:
                table = _piece_texels(gabarites)
                pieces = self._programs.context.texture(table.shape[1::-1], 4, table, dtype="f4")
            for mesh in group.level.meshes:
                opacity = 1.0 if gabarites else mesh.material.opacity
                opacity *= (
                    _X_RAY_OPACITY
                    if picture.x_ray
                    else _LEFT_OUT_OPACITY
                    if picture.fades_left_out and not mesh.is_fitted
                    else 1
                )
                switches = ("ERROR",) if gabarites else self._switches(mesh, depth_only)
                # An image with holes is drawn in both passes: its solid texels, then the rest.
                is_split = "CUT" in switches and opacity > _SOLID_ALPHA
                if not is_split and blended != (opacity <= _SOLID_ALPHA):
                    continue
                program = self._programs.get("mesh", *switches)
                if program.glo not in ready:
                    ready.add(program.glo)
                    set_uniforms(program, **uniforms, cut=min(self._cut, 1e30))
                alphas = (0.02, _SOLID_ALPHA if is_split else 1) if blended else (_SOLID_ALPHA, 1)
                _set_material(program, mesh, opacity, alphas, "MAPPED" in switches)
                if gabarites:
                    set_uniforms(
                        program,
                        pieces=pieces,
                        error_range=picture.error_range,
                        error_colours=np.array(ERROR_COLOURS),
                    )
                group.level.load(group.instances)
                mesh.draw(program, len(group.instances))

    def _switches(self, mesh: GpuMesh, depth_only: bool) -> tuple[str, ...]:
        image = (
            ()
            if mesh.texture is None
            else ("TEXTURED", "CUT")
            if mesh.material.transparent
            else ("TEXTURED",)
        )
        if depth_only:
            return (*image, "PLAIN") if "CUT" in image else ("PLAIN",)
        return (*image, "QUICK") if self._is_quick else (*image, "MAPPED") if mesh.maps else image


def _set_material(
    program: moderngl.Program, mesh: GpuMesh, opacity: float, alphas: tuple[float, float], is_mapped: bool
) -> None:
    finish = mesh.finish if is_mapped or not mesh.finish.maps else without_maps(mesh.finish)
    surface = finish.roughness, finish.metallic, finish.coat, finish.coat_roughness
    set_uniforms(program, finish=surface, glow=tuple(finish.glow), opacity=opacity, alpha_range=alphas)
    if mesh.texture:
        set_uniforms(program, image=mesh.texture)
    if is_mapped:
        set_uniforms(program, relief=finish.relief, **mesh.maps)


@lru_cache(maxsize=64)
def _piece_texels(gabarites: Gabarites) -> np.ndarray:
    solids = [planes_of(piece)[:_MOST_PAINTED] for piece in gabarites.boxes + gabarites.hulls]
    table = np.zeros((len(gabarites.pieces), 2 + max(map(len, solids), default=0), 4), np.float32)
    for row, (a, b, radius) in zip(table[::-1], gabarites.capsules):
        row[:2] = (*a, radius), (*(b - a), 0)
    for row, planes in zip(table, solids):
        row[1, 3], row[2 : 2 + len(planes)] = len(planes), planes
    return table[:_MOST_PAINTED]
