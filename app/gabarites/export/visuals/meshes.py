"""A model's mesh as engines take it: on their axes, with its images as PNG files."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from gabarites.export.storing import digest_of
from gabarites.export.text import identifier
from gabarites.export.visuals.blending import split_by_blending
from gabarites.formats.images.pbr_images import images_of
from gabarites.formats.material import Colour, Pbr, Pixels, colour_of, pbr_of, to_linear, without_maps
from gabarites.kernels.types import Floats
from gabarites.loading.meshes.draw_jobs import DrawJob

_LONGEST_NAME = 40  # characters of a material's name, which may become part of a file's
_SHORTEST_NORMAL = 1e-6  # a shorter one has no direction, and glTF allows only unit normals
_PNG_COMPRESSION = 2  # higher levels take several times as long, for a few percent


class Visual(NamedTuple):
    """One draw job, with its material as engines describe it."""

    name: str  # an identifier
    job: DrawJob
    pbr: Pbr
    images: dict[str, str]  # file names by use: "colour", or a field of `PbrImages`

    @property
    def colour(self) -> Colour:
        """Return the linear colour for a format that has no vertex colours: it takes in their mean."""
        tint = 1 if self.job.colours is None else to_linear(self.job.colours).mean(axis=0)
        return colour_of(np.multiply(self.job.material.base_colour, tint))


def visuals_of(
    meshes: Sequence[Sequence[DrawJob]], axes: Floats
) -> tuple[list[tuple[Visual, ...]], dict[str, Pixels]]:
    """Return the visuals of each mesh on an engine's axes, and all their images by file name."""
    jobs = [(row, part) for row, mesh in enumerate(meshes) for job in mesh for part in split_by_blending(job)]
    pbrs = [pbr_of(job.material) for _, job in jobs]
    visuals: list[list[Visual]] = [[] for _ in meshes]
    file_names: dict[int, str] = {}  # by the identity of the image, which materials share
    images: dict[str, Pixels] = {}
    for index, ((row, job), pbr, maps) in enumerate(zip(jobs, pbrs, images_of(pbrs))):
        uses = {} if job.uvs is None else {"colour": job.material.image, **maps._asdict()}
        files = {}
        for use, image in uses.items():
            if image is not None:
                if id(image) not in file_names:
                    file_names[id(image)] = image_name(use, image)
                files[use] = file_names[id(image)]
                images[files[use]] = image
        if not files.keys() - {"colour"}:
            pbr = without_maps(pbr)
        name = f"{identifier(job.material.name)[:_LONGEST_NAME]}_{index}"
        visuals[row].append(Visual(name, _on_axes(job, axes), pbr, files))
    return list(map(tuple, visuals)), images


def image_name(use: str, pixels: Pixels) -> str:
    """Name an image's file by its content, since Gazebo takes all the images of one name for the same."""
    return f"textures/{use}_{digest_of(str(pixels.shape).encode() + pixels.tobytes())[:8]}.png"


def _on_axes(job: DrawJob, axes: Floats) -> DrawJob:
    """Turn a draw job to an engine's axes, and give every normal a length of 1."""
    lengths = np.linalg.norm(job.normals, axis=1, keepdims=True)
    normals = np.where(lengths > _SHORTEST_NORMAL, job.normals / lengths.clip(_SHORTEST_NORMAL), (0, 1, 0))
    return replace(job, vertices=job.vertices @ axes, normals=(normals @ axes).astype(np.float32))


def png_of(pixels: Pixels) -> bytes:
    """Encode an image, with an alpha channel only if it uses one."""
    has_alpha = pixels[..., 3].min() < 255
    stream = io.BytesIO()
    picture = Image.fromarray(pixels if has_alpha else pixels[..., :3])
    picture.save(stream, "PNG", compress_level=_PNG_COMPRESSION)
    return stream.getvalue()
