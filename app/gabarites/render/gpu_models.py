"""A model's meshes and textures on the GPU, at each level of detail."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future
from typing import Any

import moderngl
import numpy as np

from gabarites.formats.material import Material
from gabarites.loading.draw_jobs import DrawJob
from gabarites.render.programs import Layout, binding, refill
from gabarites.render.simplifying import VERTEX, VertexRows, simplified, vertex_rows

# The cells along a model's length at each simpler level.
DETAILS = (28, 12, 7, 4)

_INSTANCE: Layout = (("origin", 3), ("rotation", 4), ("paint", 3))
_SRGB8_ALPHA8 = 0x8C43
_FAR_MATERIAL = Material("far", specular=0.2)


class GpuMesh:
    def __init__(
        self, instances: moderngl.Buffer, rows: VertexRows, faces: np.ndarray, material: Material
    ) -> None:
        self.material, self._instances = material, instances
        self._vertices = instances.ctx.buffer(rows)
        self._indices = instances.ctx.buffer(np.ascontiguousarray(faces, np.int32))
        self._arrays: dict[int, moderngl.VertexArray] = {}
        self.texture: moderngl.Texture | None = None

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
        self._context, self._jobs = context, jobs
        self._simpler: Future[Any] | None = None
        low = np.min([job.vertices.min(axis=0) for job in jobs], axis=0)
        high = np.max([job.vertices.max(axis=0) for job in jobs], axis=0)
        self.triangles = sum(len(job.faces) for job in jobs)
        self.is_one_sided: bool | None = None  # not yet known
        self.length: float = float((high - low).max())
        self.reach: float = float(np.linalg.norm(np.maximum(-low, high)))
        self.levels: list[Level] = [full := Level(context)]
        textures: dict[object, moderngl.Texture] = {}
        for job in jobs:
            full.meshes.append(GpuMesh(full.instances, vertex_rows(job, jobs), job.faces, job.material))
            if (image := job.material.image) is not None:
                key = id(image), job.material.repeats, job.material.is_pixelated
                if key not in textures:
                    textures[key] = self._upload(image, job.material)
                full.meshes[-1].texture = textures[key]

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

    def _upload(self, image: np.ndarray, material: Material) -> moderngl.Texture:
        size = image.shape[1], image.shape[0]
        texture = self._context.texture(size, 4, np.ascontiguousarray(image), internal_format=_SRGB8_ALPHA8)
        texture.build_mipmaps()
        texture.repeat_x, texture.repeat_y = material.repeats
        if material.is_pixelated:
            texture.filter = moderngl.LINEAR_MIPMAP_LINEAR, moderngl.NEAREST
        return texture
