"""A model's mesh as engines take it: on their axes, with its images as PNG files."""

import io
import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gabarites.formats.images.pbr_images import images_of
from gabarites.formats.material import (
    Colour,
    Pbr,
    Pixels,
    colour_of,
    pbr_of,
    to_linear,
    without_maps,
)
from gabarites.kernels.types import Floats
from gabarites.loading.draw_jobs import DrawJob
from gabarites.loading.model import Model


class Visual(NamedTuple):
    """One draw job. `images` may hold colour, surface, normal and glow; see `FinishImages`."""

    name: str  # that any format takes
    job: DrawJob
    finish: Pbr
    images: dict[str, str]  # the names of their files

    @property
    def colour(self) -> Colour:
        """Linear. For formats with no colours at the vertices, it takes in their mean."""
        tint = 1 if self.job.colours is None else to_linear(self.job.colours).mean(axis=0)
        return colour_of(np.multiply(self.job.material.base_colour, tint))


def looks_of(model: Model, axes: Floats) -> tuple[list[Visual], dict[str, Pixels]]:
    """The rows of `axes` are where the standing X, Y and Z go.

    Also the images, by the names of their files.
    """
    jobs, looks, names = model.draw_jobs, [], dict[int, str]()
    pixels: dict[str, Pixels] = {}
    finishes = [pbr_of(job.material) for job in jobs]
    for number, (job, finish, maps) in enumerate(zip(jobs, finishes, images_of(finishes))):
        given = {} if job.uvs is None else {"colour": job.material.image, **maps._asdict()}
        images = {use: image for use, image in given.items() if image is not None}
        for use, image in images.items():
            pixels[names.setdefault(id(image), f"textures/{use}_{len(names)}.png")] = image
        lengths = np.linalg.norm(job.normals, axis=1, keepdims=True)
        normals = np.where(lengths > 1e-6, job.normals / lengths.clip(1e-6), (0, 1, 0)) @ axes
        turned = replace(job, vertices=job.vertices @ axes, normals=normals.astype(np.float32))
        finish = finish if images.keys() - {"colour"} else without_maps(finish)
        name = f"{identifier(job.material.name)[:40]}_{number}"
        looks.append(Visual(name, turned, finish, {use: names[id(image)] for use, image in images.items()}))
    return looks, pixels


def picture_of(pixels: Pixels) -> Image.Image:
    return Image.fromarray(pixels if pixels[..., 3].min() < 255 else pixels[..., :3])


def png_of(pixels: Pixels) -> bytes:
    picture_of(pixels).save(stream := io.BytesIO(), "PNG", compress_level=2)
    return stream.getvalue()


def identifier(name: str) -> str:
    return re.sub(r"^(?=\d|$)|\W", "_", name, flags=re.ASCII)


def rows_text(row: str, values: NDArray[Any]) -> str:
    """Each row of a table, as `row` formats it."""
    return row * len(values) % tuple(values.ravel().tolist())
