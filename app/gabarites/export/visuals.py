"""A model's mesh as engines take it: on their axes, with its images as PNG files."""

import io
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from gabarites.export.text import identifier
from gabarites.formats.images.pbr_images import images_of
from gabarites.formats.material import Colour, Pbr, Pixels, colour_of, pbr_of, to_linear, without_maps
from gabarites.kernels.types import Floats
from gabarites.loading.draw_jobs import DrawJob
from gabarites.loading.model import Model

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


def visuals_of(model: Model, axes: Floats) -> tuple[tuple[Visual, ...], dict[str, Pixels]]:
    """Return a model's visuals on an engine's axes, and their images by the names of their files."""
    visuals = []
    file_names: dict[int, str] = {}  # by the identity of the image, which materials share
    images: dict[str, Pixels] = {}
    pbrs = [pbr_of(job.material) for job in model.draw_jobs]
    for index, (job, pbr, maps) in enumerate(zip(model.draw_jobs, pbrs, images_of(pbrs))):
        uses = {} if job.uvs is None else {"colour": job.material.image, **maps._asdict()}
        files = {}
        for use, image in uses.items():
            if image is not None:
                files[use] = file_names.setdefault(id(image), f"textures/{use}_{len(file_names)}.png")
                images[files[use]] = image
        if not files.keys() - {"colour"}:
            pbr = without_maps(pbr)
        name = f"{identifier(job.material.name)[:_LONGEST_NAME]}_{index}"
        visuals.append(Visual(name, _on_axes(job, axes), pbr, files))
    return tuple(visuals), images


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
