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
from gabarites.geometry.transforms import look_at, orthographic
from gabarites.kernels.types import Floats, Ints
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.overlays.picture import LONE_INSTANCE, POSITION, SCALE, Batch, Picture
from gabarites.overlays.sketch import ERROR_COLOURS
from gabarites.render.camera import Camera
from gabarites.render.gpu.framebuffers import depth_framebuffer
from gabarites.render.gpu.level_of_detail import LEVEL_CELLS
from gabarites.render.gpu.models import GpuMesh, GpuModel, Level, relative_instances
from gabarites.render.gpu.programs import Programs, set_uniforms

# A simpler level is used once its cells are smaller than this many pixels.
_CELL_PIXELS = 3.0
_CLOSE_UP = 380  # pixels along a model, beyond which the inside of a cabin shows through its glass
_SOLID_ALPHA = 0.94  # anything more opaque is drawn as solid; mesh.glsl has the same figure
_LEAST_ALPHA = 0.02  # texels that are clearer are holes
_X_RAY_OPACITY = 0.22
_LEFT_OUT_OPACITY = 0.3
_MOST_PAINTED = 256  # the error colours heed this many pieces, and this many planes of each
_VIEWS_KEPT_UNUSED = 240  # a model that so many views in a row have not shown leaves the GPU
_CAR_LENGTH = 4.5  # metres, for a picture with no models
_NO_CUT = 1e30  # stands for infinity in the shader
_GL_CLIP_DISTANCE0 = 0x3000

_SIDE = 96  # pixels of each trial picture
_MOST_TRIANGLES = 20_000  # beyond this, finding out would stall the window
_DIRECTIONS = [(x, y, z) for x in (-1, 1) for y in (0.2, 1.5) for z in (-1, 1)]
_UNMOVED = (0, 0)  # the odometer's reading
_HOLE_DEPTH = 0.005  # of the depth range: culling that moves a pixel further back than this has left a hole
_UNNOTICED_SHARE = 0.004  # of the model's pixels


class _Group(NamedTuple):
    """The subjects of one batch that are drawn at one level of detail."""

    batch: Batch
    level: Level
    shadow_level: Level
    culls_back_faces: bool
    instances: Floats
    depth: float


class MeshPasses:
    """Draws the meshes of a picture. `prepare` chooses what one view shows, and the rest draw that."""

    def __init__(self, programs: Programs) -> None:
        self.usual_length = _CAR_LENGTH  # the median of the models in the picture
        self.has_all_maps = True  # false while a map is still being decoded
        self._programs = programs
        self._worker = ThreadPoolExecutor(1)
        self._models: dict[DrawnMesh, GpuModel] = {}
        self._last_shown: dict[DrawnMesh, int] = {}
        self._views = 0
        self._groups: list[_Group] = []
        self._picture = Picture([])
        self._cut = math.inf
        self._is_quick = False

    def prepare(self, picture: Picture, camera: Camera, scale: float, is_quick: bool, waits: bool) -> None:
        """Cull the subjects, choose a level of detail for each, and sort them from far to near.

        `scale` is the pixels in a unit of the window. With `waits`, no simpler level or map arrives late.
        """
        self._views += 1
        self._picture = picture
        self._cut = picture.cut - camera.target[1]
        self._is_quick = is_quick
        self._groups = []
        self.has_all_maps = True
        lengths = []
        for batch in picture.batches:
            model = self._model_of(batch)
            self._add_groups(batch, model, camera, scale, waits)
            if batch.gabarites is not None:
                lengths.append(model.length * np.median(batch.instances[:, SCALE].max(axis=1)))
        self.usual_length = float(np.median(lengths)) if lengths else _CAR_LENGTH
        self._groups.sort(key=lambda group: -group.depth)
        for key, view in list(self._last_shown.items()):
            if self._views - view >= _VIEWS_KEPT_UNUSED:
                del self._models[key], self._last_shown[key]

    def _model_of(self, batch: Batch) -> GpuModel:
        key = batch.mesh
        if key not in self._models:
            self._models[key] = GpuModel(self._programs.context, batch.mesh)
        self._last_shown[key] = self._views
        return self._models[key]

    def _add_groups(self, batch: Batch, model: GpuModel, camera: Camera, scale: float, waits: bool) -> None:
        """Add a group for each level of detail at which some subject of the batch is seen."""
        readings = np.zeros((len(batch.instances), 2)) if batch.readings is None else batch.readings
        instances = relative_instances(np.hstack([batch.instances, readings]), model.centre, camera.target)
        sizes = batch.instances[:, SCALE].max(axis=1)
        # Twice the radius keeps a subject whose shadow falls into the view.
        is_seen, depths = camera.centred().sees(instances[:, POSITION], 2 * model.radius * sizes.max())
        rows = np.flatnonzero(is_seen)
        rows = rows[np.argsort(-depths[rows])]
        pixels = model.length * sizes[rows] * scale / (np.maximum(depths[rows], 1e-6) * camera.pixel_slope)
        wanted = np.zeros(len(rows), np.int64) if batch.is_scenery else self._levels_for(pixels)
        if wanted.any():
            model.request_simpler_levels(self._worker, waits)
        if not self._is_quick and (wanted == 0).any():
            self.has_all_maps &= model.request_maps(self._worker, waits)
        simplest = len(model.levels) - 1
        # A level that was not worth making is the full one again.
        first_equal = np.array([model.levels.index(level) for level in model.levels])
        wanted = first_equal[np.minimum(wanted, simplest)]
        for index in np.flatnonzero(np.bincount(wanted)).tolist():
            chosen = rows[wanted == index]
            is_full = index == 0
            self._groups.append(
                _Group(
                    batch=batch,
                    level=model.levels[index],
                    # Nobody can tell a far car's shadow from that of a simpler one.
                    shadow_level=model.levels[0 if is_full else min(index + 1, simplest)],
                    culls_back_faces=is_full and not batch.is_scenery and self._may_cull(model, pixels),
                    instances=instances[chosen],
                    depth=depths[chosen].mean(),
                )
            )

    def _levels_for(self, pixels: Floats) -> Ints:
        """Return the level of detail for subjects that are so many pixels long. Level 0 is the full mesh."""
        cell_pixels = _CELL_PIXELS if self._is_quick else _CELL_PIXELS / 2
        return np.searchsorted(-cell_pixels * np.array(LEVEL_CELLS), -pixels)

    def _may_cull(self, model: GpuModel, pixels: Floats) -> bool:
        """Return whether a quick drawing may leave out this model's back faces."""
        if not self._is_quick or self._picture.x_ray or pixels.max() > _CLOSE_UP:
            return False
        if model.is_one_sided is None:
            model.is_one_sided = hides_its_back_faces(self._programs, model)
        return model.is_one_sided

    def _with_state(self, groups: Iterable[_Group], is_blended: bool) -> Iterator[_Group]:
        """Yield each group with its blending, culling and clipping switched on."""
        context = self._programs.context
        for group in groups:
            culling = moderngl.CULL_FACE if group.culls_back_faces else moderngl.NOTHING
            context.enable_only(moderngl.DEPTH_TEST | (moderngl.BLEND if is_blended else culling))
            if group.batch.is_scenery and self._cut < math.inf:
                context.enable_direct(_GL_CLIP_DISTANCE0)
            try:
                yield group
            finally:
                context.disable_direct(_GL_CLIP_DISTANCE0)

    def _cut_of(self, group: _Group) -> float:
        """Return the height at which a group is clipped. Some drivers clip even while clipping is off."""
        return min(self._cut, _NO_CUT) if group.batch.is_scenery else _NO_CUT

    def draw_flat(self, view_projection: Floats, ink: tuple[float, ...] | None = None) -> None:
        """Draw every mesh in one colour, or with no `ink` into a shadow map."""
        given_uniforms: set[int] = set()
        for group in self._with_state(self._groups, is_blended=bool(ink)):
            level = group.level if ink else group.shadow_level
            level.load(group.instances)
            for mesh in level.meshes:
                program = self._programs.get("mesh", "PLAIN", *_wheel_switch(group, mesh))
                if program.glo not in given_uniforms:
                    given_uniforms.add(program.glo)
                    set_uniforms(program, view_projection=view_projection, ink=ink or (0, 0, 0, 1))
                set_uniforms(program, cut=self._cut_of(group))
                mesh.draw(program, len(group.instances))

    def draw_shaded(self, uniforms: dict[str, Any], blended: bool, depth_only: bool = False) -> None:
        """Draw the opaque surfaces from near to far, or the blended ones from far to near."""
        given_uniforms: set[int] = set()
        for group in self._with_state(self._groups if blended else reversed(self._groups), blended):
            error_uniforms = self._error_uniforms(group.batch)
            for mesh in group.level.meshes:
                opacity = self._fading(mesh) * (1.0 if error_uniforms else mesh.material.opacity)
                switches = ("ERROR",) if error_uniforms else self._switches(mesh, depth_only)
                alpha_range = _alpha_range(opacity, "ALPHA_TESTED" in switches, blended)
                if alpha_range is None:
                    continue
                program = self._programs.get("mesh", *switches, *_wheel_switch(group, mesh))
                if program.glo not in given_uniforms:
                    given_uniforms.add(program.glo)
                    set_uniforms(program, **uniforms)
                _set_material(program, mesh, is_mapped="MAPPED" in switches)
                set_uniforms(program, opacity=opacity, alpha_range=alpha_range, **error_uniforms)
                set_uniforms(program, cut=self._cut_of(group))
                group.level.load(group.instances)
                mesh.draw(program, len(group.instances))

    def _error_uniforms(self, batch: Batch) -> dict[str, Any]:
        """Return the uniforms that colour a batch by its distance to its pieces; none if it is not so."""
        if self._picture.error_range is None or batch.gabarites is None:
            return {}
        table = _piece_texels(batch.gabarites)
        height, width, _ = table.shape
        return {
            "pieces": self._programs.context.texture((width, height), 4, table, dtype="f4"),
            "error_range": self._picture.error_range,
            "error_colours": np.array(ERROR_COLOURS),
        }

    def _fading(self, mesh: GpuMesh) -> float:
        """Return the share of its own opacity that the picture leaves to a mesh."""
        if self._picture.x_ray:
            return _X_RAY_OPACITY
        if self._picture.fades_left_out and not mesh.is_fitted:
            return _LEFT_OUT_OPACITY
        return 1.0

    def _switches(self, mesh: GpuMesh, depth_only: bool) -> tuple[str, ...]:
        """Return the switches of the variant of mesh.glsl that draws this mesh."""
        is_alpha_tested = mesh.texture is not None and mesh.material.transparent
        switches = []
        if is_alpha_tested:
            switches += ["TEXTURED", "ALPHA_TESTED"]
        elif mesh.texture is not None and not depth_only:
            switches.append("TEXTURED")
        if depth_only:
            switches.append("PLAIN")
        elif self._is_quick:
            switches.append("QUICK")
        elif mesh.maps:
            switches.append("MAPPED")
        return tuple(switches)


def _wheel_switch(group: _Group, mesh: GpuMesh) -> tuple[str, ...]:
    """Return the switch that turns wheels, if this mesh has any to turn. It slows every vertex down."""
    return ("WHEELS",) if mesh.wheels and group.batch.readings is not None else ()


def _alpha_range(opacity: float, is_alpha_tested: bool, blended: bool) -> tuple[float, float] | None:
    """Return the alphas of a mesh's texels that the opaque or the blended pass draws, or None for none.

    An image with holes is drawn in both passes: first its solid texels, and then the rest.
    """
    if opacity <= _SOLID_ALPHA:
        return (_LEAST_ALPHA, 1) if blended else None
    if not blended:
        return _SOLID_ALPHA, 1
    return (_LEAST_ALPHA, _SOLID_ALPHA) if is_alpha_tested else None


def _set_material(program: moderngl.Program, mesh: GpuMesh, is_mapped: bool) -> None:
    pbr = mesh.pbr if is_mapped or not mesh.pbr.maps else without_maps(mesh.pbr)
    factors = pbr.roughness, pbr.metallic, pbr.coat, pbr.coat_roughness
    set_uniforms(program, material=factors, glow=tuple(pbr.glow))
    if mesh.texture:
        set_uniforms(program, image=mesh.texture)
    if is_mapped:
        set_uniforms(program, relief=pbr.relief, **mesh.maps)


@lru_cache(maxsize=64)
def _piece_texels(gabarites: Gabarites) -> np.ndarray:
    """Return the pieces as the rows of an RGBA image, laid out as `pieces` in mesh.glsl describes."""
    solids = [planes_of(piece)[:_MOST_PAINTED] for piece in gabarites.boxes + gabarites.hulls]
    most_planes = max(map(len, solids), default=0)
    table = np.zeros((len(gabarites.pieces), 2 + most_planes, 4), np.float32)
    for row, planes in zip(table, solids):
        row[1, 3] = len(planes)
        row[2 : 2 + len(planes)] = planes
    for row, (a, b, radius) in zip(table[len(solids) :], gabarites.capsules):
        row[0] = *a, radius
        row[1, :3] = b - a
    return table[:_MOST_PAINTED]


def hides_its_back_faces(programs: Programs, model: GpuModel) -> bool:
    """Return whether culling the model's back faces leaves next to no holes in it.

    Files cannot be trusted on winding, so the model is simply drawn both ways from all round.
    """
    if model.triangles > _MOST_TRIANGLES:
        return False
    context = programs.context
    program = programs.get("mesh", "PLAIN")
    target = depth_framebuffer(context.depth_renderbuffer((_SIDE, _SIDE)))
    radius = model.radius + 1e-9
    projection = orthographic(radius, radius, -radius, radius)
    level = model.levels[0]
    level.load(np.array([[*LONE_INSTANCE, *_UNMOVED]]))
    target.use()
    depths = []
    for culling in (moderngl.NOTHING, moderngl.CULL_FACE):
        context.enable_only(moderngl.DEPTH_TEST | culling)
        for direction in _DIRECTIONS:
            target.clear()
            view = look_at((0, 0, 0), np.negative(direction), (0, 1, 0))
            set_uniforms(program, view_projection=projection @ view)
            for mesh in level.meshes:
                mesh.draw(program, 1)
            depths.append(np.frombuffer(target.read(components=1, attachment=-1, dtype="f4"), np.float32))
    whole, culled = np.reshape(depths, (2, -1))
    holes = (culled - whole > _HOLE_DEPTH).sum()
    return bool(holes < _UNNOTICED_SHARE * (whole < 1).sum())
