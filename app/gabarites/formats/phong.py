"""Makes materials of the Phong colours and images that the interchange formats give."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gabarites.formats.decoding.decoded import Image, Phong
from gabarites.formats.material import WHITE, Material, Pixels, colour_of, needs_blending, uv_transform_of
from gabarites.formats.text import decoded_name, decodings
from gabarites.formats.textures import Textures
from gabarites.kernels.types import Floats


def material_of(path: Path, phong: Phong, textures: Textures) -> Material:
    """Return a decoded material of the file at `path`, with its images found and decoded."""
    texture, colour_image = _pixels(path, phong.colour_image, textures)
    _, mask = _pixels(path, phong.mask_image, textures)
    for name in phong.image_names:
        textures.note(decodings(name), path.absolute())
    image = textures.combined(colour_image, mask)
    diffuse = colour_of(_shares(phong.diffuse))
    opacity = float(_shares(phong.opacity)) or 1.0  # exporters disagree on which way round it goes
    placement = phong.colour_image or phong.mask_image or Image(b"")
    return Material(
        name=decoded_name(phong.name or b"default"),
        diffuse=diffuse,
        opacity=opacity,
        texture=texture,
        # A texture takes the colour's place. Blender, the usual source, writes colours as linear.
        base_colour=diffuse if colour_image is None else WHITE,
        specular=float(_shares(phong.specular).mean() * _shares(phong.specular_strength)),
        shininess=float(np.nan_to_num(phong.shininess)),
        image=image,
        transparent=needs_blending(opacity, image),
        uv_transform=uv_transform_of(placement.uv_transform),
        repeats=placement.repeats,
        _packed=placement.content or None,
    )


def _pixels(path: Path, image: Image | None, textures: Textures) -> tuple[Path | None, Pixels | None]:
    """Return an image's file, unless it is embedded, and its pixels."""
    if image is None:
        return None, None
    if image.content:
        return None, textures.decoded(
            image.content, f"{decoded_name(image.name or b'an image')} in {path.name}"
        )
    return textures.named(decodings(image.name), path.absolute())


def _shares(values: ArrayLike) -> Floats:
    """Return values kept between 0 and 1."""
    return np.nan_to_num(np.asarray(values, np.float64)).clip(0, 1)
