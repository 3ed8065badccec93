"""A model's meshes and textures on the GPU, at each level of detail."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future
from dataclasses import replace
from typing import Any

import moderngl
import numpy as np

from gabarites.formats.images.pbr_images import PbrImages, images_of
from gabarites.formats.material import Material, Pixels, pbr_of
from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats
from gabarites.loading.draw_jobs import DrawJob
from gabarites.render.gpu.level_of_detail import VERTEX, VertexRows, simplified, vertex_rows
from gabarites.render.gpu.programs import Layout, binding, refill

# The cells along a model's length at each simpler level.
DETAILS = (28, 12, 7, 4)

_INSTANCE: Layout = (("origin", 3), ("rotation", 4), ("paint", 3))
_SRGB8_ALPHA8 = 0x8C43
_BLANK_MAPS = {
    name: np.array([[texel]], np.uint8)
    for name, texel in (
        ("surface_map", [255] * 4),
        ("normal_map", (128, 128, 255, 255)),
        ("glow_map", [255] * 4),
    )
}
_FAR_MATERIAL = Material("far", specular=0.2)


class GpuMesh:
    def __init__(
        self, instances: moderngl.Buffer, rows: VertexRows, faces: np.ndarray, material: Material
    ) -> None:
        self.material, self._instances = material, instances
        self._vertices = instances.ctx.buffer(rows)
        self._indices = instances.ctx.buffer(np.ascontiguousarray(faces, np.int32))
        self._arrays: dict[int, moderngl.VertexArray] = {}
        self.finish = pbr_of(material)
        self.texture: moderngl.Texture | None = None
        self.maps: dict[str, moderngl.Texture] = {}  # by the shader's names, once they are decoded
        self.is_fitted = True

    def draw(self, program: moderngl.Program, count: int) -> None:
        if program.glo not in self._arrays:
            content = (
                binding(program, self._vertices, VERTEX),
                binding(program, self._instances, _INSTANCE, "i"),
            )
            self._arrays[program.glo] = program.ctx.vertex_array(program, content, self._indices)
        self._arrays[program.glo].render(instances=count)


class Level:
    """The meshes of one level of detail, and the subjects that are drawn with them in this view."""

    def __init__(self, context: moderngl.Context) -> None:
        self.instances = context.buffer(reserve=4, dynamic=True)
        self.meshes: list[GpuMesh] = []
        self._loaded: np.ndarray | None = None

    def load(self, instances: np.ndarray) -> None:
        """Two fits of one model share its meshes, and take turns with this buffer."""
        if instances is not self._loaded:
            refill(self.instances, instances)
            self._loaded = instances


class GpuModel:
    """Its GL objects are freed when it is dropped, since the context collects garbage."""

    def __init__(self, context: moderngl.Context, jobs: Sequence[DrawJob]) -> None:
        low = np.array([job.vertices.min(axis=0) for job in jobs]).min(axis=0)
        high = np.array([job.vertices.max(axis=0) for job in jobs]).max(axis=0)
        self.centre = centre_if_far(low, high)
        if self.centre.any():
            jobs = [replace(job, vertices=job.vertices - self.centre) for job in jobs]
        self._context, self._jobs = context, jobs
        self._simpler: Future[Any] | None = None
        self._decoding: Future[list[PbrImages]] | None = None
        self._textures: dict[object, tuple[Pixels, moderngl.Texture]] = {}
        self.triangles = sum(len(job.faces) for job in jobs)
        self.is_one_sided: bool | None = None  # not yet known
        self.length: float = float((high - low).max())
        self.reach: float = float(np.linalg.norm(np.maximum(self.centre - low, high - self.centre)))
        self.levels: list[Level] = [full := Level(context)]
        for job in jobs:
            full.meshes.append(
                mesh := GpuMesh(full.instances, vertex_rows(job, jobs), job.faces, job.material)
            )
            mesh.is_fitted = job.fitted
            if job.material.image is not None:
                mesh.texture = self._texture(job.material.image, job.material, is_colour=True)
        self._unmapped: list[GpuMesh] = [
            mesh for mesh, job in zip(full.meshes, jobs) if mesh.finish.maps and job.uvs is not None
        ]

    def want_simpler(self, worker: Executor, wait: bool) -> None:
        """The simpler levels are made on another thread when first needed, and appear once they are ready."""
        if self._simpler is None:
            self._simpler = worker.submit(simplified, self._jobs, DETAILS)
        if len(self.levels) == 1 and (wait or self._simpler.done()):
            for rows, faces in self._simpler.result():
                # A stand-in shares no vertices, so it pays only with far fewer triangles.
                level = Level(self._context) if len(faces) < 0.4 * self.triangles else self.levels[0]
                if not level.meshes:
                    level.meshes.append(GpuMesh(level.instances, rows, faces, _FAR_MATERIAL))
                self.levels.append(level)

    def want_maps(self, worker: Executor, wait: bool) -> bool:
        """They are decoded on another thread too. Says whether they are in."""
        if self._unmapped:
            self._decoding = self._decoding or worker.submit(
                images_of, [mesh.finish for mesh in self._unmapped]
            )
        if self._decoding and (wait or self._decoding.done()):
            for mesh, images in zip(self._unmapped, self._decoding.result()):
                for (name, blank), image in zip(_BLANK_MAPS.items(), images):
                    mesh.maps[name] = self._texture(
                        blank if image is None else image, mesh.material, name == "glow_map"
                    )
            self._unmapped, self._decoding = [], None
        return not self._unmapped

    def _texture(self, image: Pixels, material: Material, is_colour: bool) -> moderngl.Texture:
        key = id(image), material.repeats, material.is_pixelated, is_colour
        if key not in self._textures:
            size, pixels = (image.shape[1], image.shape[0]), np.ascontiguousarray(image)
            texture = self._context.texture(
                size, 4, pixels, internal_format=_SRGB8_ALPHA8 if is_colour else None
            )
            texture.build_mipmaps()
            texture.repeat_x, texture.repeat_y = material.repeats
            if material.is_pixelated:
                texture.filter = moderngl.LINEAR_MIPMAP_LINEAR, moderngl.NEAREST
            self._textures[key] = image, texture
        return self._textures[key][1]


def centre_if_far(low: Floats, high: Floats) -> Floats:
    """The point to keep vertices relative to. Single precision would shred a mesh far from its origin."""
    return (low + high) / 2 * (np.abs(low + high).max() > 4 * (high - low).max())


def near_rows(instances: Floats, centre: Floats, origin: Floats) -> Floats:
    """Rows that start with a pose, for vertices relative to `centre` in a view relative to `origin`."""
    rows = instances.copy()
    rows[:, :3] += rotated(rows[:, 3:7], centre) - origin if centre.any() else -origin
    return rows
