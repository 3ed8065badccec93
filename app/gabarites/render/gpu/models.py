"""A model's meshes and textures on the GPU, at each level of detail."""

from concurrent.futures import Executor, Future
from dataclasses import replace

import moderngl
import numpy as np

from gabarites.formats.material import Material, Pixels, pbr_of
from gabarites.formats.textures import PbrImages, images_of
from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats, Indices, Singles
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.loading.wheels.parts import BODY
from gabarites.overlays.picture import POSITION, ROTATION, SCALE
from gabarites.render.gpu.level_of_detail import SimpleMesh, simplified
from gabarites.render.gpu.programs import Layout, binding, refill
from gabarites.render.gpu.vertices import (
    VERTEX,
    WHEEL_VERTEX,
    VertexRows,
    vertex_rows,
    wheel_table,
    with_one_owner_a_vertex,
)

_INSTANCE: Layout = (("origin", 3), ("rotation", 4), ("scale", 3), ("paint", 3), ("reading", 2))
_SRGB8_ALPHA8 = 0x8C43
# What stands in for each map that a material lacks, by the shader's names and in the order of PbrImages.
_BLANK_MAPS = {
    "surface_map": np.array([[(255, 255, 255, 255)]], np.uint8),
    "normal_map": np.array([[(128, 128, 255, 255)]], np.uint8),
    "glow_map": np.array([[(255, 255, 255, 255)]], np.uint8),
}
_SIMPLIFIED_MATERIAL = Material("simplified", specular=0.2)
# A simplified mesh shares no vertices, so it pays only with less than this share of the triangles.
_WORTHWHILE_SHARE = 0.4


class GpuMesh:
    """Triangles of one material, which one call draws for every subject."""

    def __init__(
        self, instances: moderngl.Buffer, rows: VertexRows, faces: np.ndarray, material: Material
    ) -> None:
        self.material = material
        self.pbr = pbr_of(material)
        self.texture: moderngl.Texture | None = None
        self.maps: dict[str, moderngl.Texture] = {}  # by the shader's names, once they are decoded
        self.is_fitted = True
        self.wheels: moderngl.Buffer | None = None  # a row for each vertex, if any of them turns
        self._instances = instances
        self._vertices = instances.ctx.buffer(rows)
        self._indices = instances.ctx.buffer(np.ascontiguousarray(faces, np.int32))
        self._arrays: dict[int, moderngl.VertexArray] = {}

    def draw(self, program: moderngl.Program, count: int) -> None:
        """Draw the mesh for the first `count` instances that its level has loaded."""
        if program.glo not in self._arrays:
            content = [
                binding(program, self._vertices, VERTEX),
                binding(program, self._instances, _INSTANCE, "i"),
            ]
            if self.wheels and program.get("hub", None) is not None:
                content.append(binding(program, self.wheels, WHEEL_VERTEX))
            self._arrays[program.glo] = program.ctx.vertex_array(program, content, self._indices)
        self._arrays[program.glo].render(instances=count)


class Level:
    """The meshes of one level of detail, and the subjects that are drawn with them in this view."""

    def __init__(self, context: moderngl.Context) -> None:
        self.instances = context.buffer(reserve=4, dynamic=True)
        self.meshes: list[GpuMesh] = []
        self._loaded: np.ndarray | None = None

    def load(self, instances: np.ndarray) -> None:
        """Upload the subjects to draw next. Two fits of one model share its meshes, and take turns."""
        if instances is not self._loaded:
            refill(self.instances, instances)
            self._loaded = instances


class GpuModel:
    """A model on the GPU. Its GL objects are freed when it is dropped, since the context collects garbage."""

    def __init__(self, context: moderngl.Context, mesh: DrawnMesh) -> None:
        jobs = mesh.jobs
        low = np.array([job.vertices.min(axis=0) for job in jobs]).min(axis=0)
        high = np.array([job.vertices.max(axis=0) for job in jobs]).max(axis=0)
        self.centre = centre_if_far(low, high)
        if self.centre.any():
            jobs = tuple(replace(job, vertices=job.vertices - self.centre) for job in jobs)
        self.triangles = sum(len(job.faces) for job in jobs)
        self.length: float = float((high - low).max())
        # The radius of a bounding sphere about `centre`.
        self.radius: float = float(np.linalg.norm(np.maximum(self.centre - low, high - self.centre)))
        self.is_one_sided: bool | None = None  # None until it has been tried
        self._context = context
        self._jobs = jobs
        self._simplifying: Future[list[SimpleMesh]] | None = None
        self._decoding: Future[list[PbrImages]] | None = None
        self._textures: dict[object, tuple[Pixels, moderngl.Texture]] = {}
        self._awaiting_maps: list[GpuMesh] = []
        self.levels: list[Level] = [self._full_level(mesh.owners(), wheel_table(mesh, self.centre))]

    def _full_level(self, owners: tuple[Indices, ...], wheels: Singles) -> Level:
        level = Level(self._context)
        for whole, own in zip(self._jobs, owners):
            turns = own.max() != BODY
            job, of_vertices = with_one_owner_a_vertex(whole, own) if turns else (whole, own)
            mesh = GpuMesh(level.instances, vertex_rows(job, self._jobs), job.faces, job.material)
            if turns:
                mesh.wheels = self._context.buffer(wheels[of_vertices])
            mesh.is_fitted = job.fitted
            if job.material.image is not None:
                mesh.texture = self._texture(job.material.image, job.material, is_colour=True)
            if mesh.pbr.maps and job.uvs is not None:
                self._awaiting_maps.append(mesh)
            level.meshes.append(mesh)
        return level

    def request_simpler_levels(self, worker: Executor, wait: bool) -> None:
        """Have the simpler levels made on another thread, and add them to `levels` once they are ready."""
        if self._simplifying is None:
            self._simplifying = worker.submit(simplified, self._jobs)
        if len(self.levels) == 1 and (wait or self._simplifying.done()):
            self.levels += [self._simpler_level(mesh) for mesh in self._simplifying.result()]

    def _simpler_level(self, mesh: SimpleMesh) -> Level:
        """Return a level that draws this mesh, or the full level if that would be no slower."""
        if len(mesh.faces) >= _WORTHWHILE_SHARE * self.triangles:
            return self.levels[0]
        level = Level(self._context)
        level.meshes.append(GpuMesh(level.instances, mesh.rows, mesh.faces, _SIMPLIFIED_MATERIAL))
        return level

    def request_maps(self, worker: Executor, wait: bool) -> bool:
        """Have the materials' maps decoded on another thread, and return whether they are all in."""
        if not self._awaiting_maps:
            return True
        if self._decoding is None:
            self._decoding = worker.submit(images_of, [mesh.pbr for mesh in self._awaiting_maps])
        if not (wait or self._decoding.done()):
            return False
        for mesh, images in zip(self._awaiting_maps, self._decoding.result()):
            for (name, blank), image in zip(_BLANK_MAPS.items(), images):
                pixels = blank if image is None else image
                mesh.maps[name] = self._texture(pixels, mesh.material, is_colour=name == "glow_map")
        self._awaiting_maps = []
        self._decoding = None
        return True

    def _texture(self, image: Pixels, material: Material, is_colour: bool) -> moderngl.Texture:
        """Return a texture of an image, shared by all the materials that sample it in the same way."""
        key = id(image), material.repeats, material.is_pixelated, is_colour
        if key not in self._textures:
            height, width = image.shape[:2]
            storage = _SRGB8_ALPHA8 if is_colour else None
            pixels = np.ascontiguousarray(image)
            texture = self._context.texture((width, height), 4, pixels, internal_format=storage)
            texture.build_mipmaps()
            texture.repeat_x, texture.repeat_y = material.repeats
            if material.is_pixelated:
                texture.filter = moderngl.LINEAR_MIPMAP_LINEAR, moderngl.NEAREST
            self._textures[key] = image, texture  # the image is held, so that its id stays its own
        _, texture = self._textures[key]
        return texture


def centre_if_far(low: Floats, high: Floats) -> Floats:
    """Return the point to keep a mesh's vertices relative to, given its bounds.

    That is its origin, unless the mesh lies so far from it that single precision would shred it.
    """
    centre = (low + high) / 2
    is_far = np.abs(centre).max() > 2 * (high - low).max()
    return centre if is_far else np.zeros(3)


def relative_instances(instances: Floats, centre: Floats, origin: Floats) -> Floats:
    """Return instance rows for vertices that are relative to `centre`, in a view relative to `origin`."""
    rows = instances.copy()
    rows[:, POSITION] -= origin
    if centre.any():
        rows[:, POSITION] += rotated(rows[:, ROTATION], centre * rows[:, SCALE])
    return rows
