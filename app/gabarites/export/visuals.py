"""A model's materials and images as engines take them."""

import contextlib
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image

from gabarites.errors import GabaritesError
from gabarites.export.storing import digest_of
from gabarites.export.text import distinct
from gabarites.formats.material import (
    SOLID_ALPHA,
    Colour,
    Material,
    Pbr,
    Pixels,
    colour_of,
    needs_blending,
    pbr_of,
    stored_image_of,
    to_linear,
    without_maps,
)
from gabarites.formats.textures import content_of, decode, images_of
from gabarites.kernels.types import Ints, Mask, Singles
from gabarites.loading.draw_jobs import DrawJob

_SIGNATURES = {
    ".png": rb"\x89PNG",
    ".jpg": rb"\xff\xd8\xff",
    ".webp": rb"(?s)RIFF....WEBP",
    ".ktx2": rb"\xabKTX 20",
}
_TINT_DIGITS = 2  # so that parts of nearly one colour share a material
_PNG_COMPRESSION = 2  # higher levels take several times as long, for a few percent

# A triangle is sampled about once a texel, within these limits.
_FEWEST_SAMPLES = 4
_MOST_SAMPLES = 2_000_000  # for a whole draw job, beyond each triangle's fewest
_INSET = 0.02  # towards the centroid, since an atlas is often clear just outside its islands


class Image(NamedTuple):
    """A texture's pixels, and its own file if that can be passed on as it is."""

    pixels: Pixels
    stored: bytes | None = None

    @property
    def content(self) -> bytes:
        return self.stored or png_of(self.pixels)


class Visual(NamedTuple):
    """One draw job, with its material as engines describe it. Visuals of one name look alike."""

    name: str  # of the material, as an identifier
    job: DrawJob
    pbr: Pbr
    images: dict[str, str]  # file names by use: "colour", or a field of `PbrImages`
    colour: Colour  # linear, for a format that has no vertex colours: it takes in their mean


def visuals_of(jobs: Sequence[DrawJob]) -> tuple[list[Visual], dict[str, Image]]:
    """Return a visual for each draw job, and all their images by file name."""
    keys = [(job.material, job.uvs is None, _mean_colour(job)) for job in jobs]
    firsts = dict(zip(keys, jobs))
    pbrs = [pbr_of(job.material) for job in firsts.values()]
    names = distinct(job.material.name for job in firsts.values())
    looks = {}
    file_names: dict[int, str] = {}  # by the identity of the pixels, which materials share
    images: dict[str, Image] = {}
    for (key, job), name, pbr, maps in zip(firsts.items(), names, pbrs, images_of(pbrs)):
        uses = {} if job.uvs is None else {"colour": job.material.image, **maps._asdict()}
        sources = {use: each.source for use, each in pbr.maps.items()}
        files = {}
        for use, pixels in uses.items():
            if pixels is None:
                continue
            if id(pixels) not in file_names:
                source = stored_image_of(job.material) if use == "colour" else sources.get(use)
                image = Image(pixels, _stored(source, pixels))
                file_names[id(pixels)] = image_name(use, image)
                images[file_names[id(pixels)]] = image
            files[use] = file_names[id(pixels)]
        looks[key] = Visual(name, job, pbr if files.keys() - {"colour"} else without_maps(pbr), files, key[2])
    return [looks[key]._replace(job=job) for key, job in zip(keys, jobs)], images


def _mean_colour(job: DrawJob) -> Colour:
    tint = 1 if job.colours is None else to_linear(job.colours).mean(axis=0).round(_TINT_DIGITS)
    return colour_of(np.multiply(job.material.base_colour, tint))


def _stored(source: Path | bytes | None, pixels: Pixels) -> bytes | None:
    """Return an image's own file, if that is a PNG or JPEG in colour and loading has not changed it."""
    with contextlib.suppress(GabaritesError):  # it may have gone since
        content = content_of(source) if source else b""
        if suffix_of(content) in (".png", ".jpg") and np.array_equal(decode(content, ""), pixels):
            return content if PIL.Image.open(io.BytesIO(content)).mode in ("RGB", "RGBA") else None
    return None


def suffix_of(content: bytes) -> str:
    """Return the suffix for an image file of a format that glTF can hold, and "" for any other."""
    return next((suffix for suffix, start in _SIGNATURES.items() if re.match(start, content)), "")


def image_name(use: str, image: Image) -> str:
    """Name an image's file by its content, since Gazebo takes all the images of one name for the same."""
    digest = digest_of(image.stored or str(image.pixels.shape).encode() + image.pixels.tobytes())
    return f"textures/{use}_{digest[:8]}{suffix_of(image.stored) if image.stored else '.png'}"


def png_of(pixels: Pixels) -> bytes:
    """Encode an image, with an alpha channel only if it uses one."""
    has_alpha = pixels[..., 3].min() < 255
    stream = io.BytesIO()
    picture = PIL.Image.fromarray(pixels if has_alpha else pixels[..., :3])
    picture.save(stream, "PNG", compress_level=_PNG_COMPRESSION)
    return stream.getvalue()


def split_by_blending(job: DrawJob) -> list[tuple[DrawJob, Ints]]:
    """Return a draw job as opaque and as blended, each with the rows of the triangles to be drawn so.

    Engines draw a blended material without depth, so a body that shares one with its glass shows its inside.
    """
    material = job.material
    is_clear_all_over = needs_blending(material.opacity, None)
    if not material.transparent or is_clear_all_over or material.image is None or job.uvs is None:
        return [(job, np.arange(len(job.faces)))]
    is_clear = _clear_triangles(job.uvs[job.faces], material.image, material)
    opaque = replace(job, material=replace(material, transparent=False))
    halves = (opaque, ~is_clear), (job, is_clear)
    return [(whole, np.flatnonzero(chosen)) for whole, chosen in halves if chosen.any()]


def _clear_triangles(corners: Singles, image: Pixels, material: Material) -> Mask:
    """Mark the triangles, given by their texture coordinates, that cover any see-through texel."""
    height, width = image.shape[:2]
    texels = (corners * (1, -1) + (0, 1)) * (width, height)  # the image's first row is its top
    first = texels[:, 1] - texels[:, 0]
    second = texels[:, 2] - texels[:, 0]
    areas = np.minimum(np.abs(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]) / 2, width * height)
    counts = _FEWEST_SAMPLES + (areas * _MOST_SAMPLES / max(areas.sum(), _MOST_SAMPLES)).astype(int)
    owners = np.repeat(np.arange(len(corners)), counts)
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), len(owners))[:, 1:] * (1 - _INSET) + _INSET / 3
    points = texels[owners, 0] + weights[:, :1] * first[owners] + weights[:, 1:] * second[owners]
    columns, rows = (
        np.floor(along % size if repeats else along).clip(0, size - 1).astype(int)
        for along, size, repeats in zip(points.T, (width, height), material.repeats)
    )
    is_clear = np.zeros(len(corners), bool)
    is_clear[owners[image[rows, columns, 3] < SOLID_ALPHA]] = True
    return is_clear
