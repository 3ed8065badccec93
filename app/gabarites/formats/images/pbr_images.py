"""Decodes the maps of a PBR material into the three images that shaders and glTF take."""

import contextlib
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.images.textures import decode, mirrored, resized
from gabarites.formats.material import Map, Pbr, Pixels

_BUMP = 0.004  # the height of white over black, as a share of the image's side
_GREY_WITHIN = 32  # levels between blue and red; a normal map has about 127


class PbrImages(NamedTuple):
    """The decoded maps of one material. Each is None if the material has no such map."""

    surface: Pixels | None  # occlusion, roughness and metal, as red, green and blue
    normal: Pixels | None
    glow: Pixels | None


def images_of(materials: Iterable[Pbr]) -> list[PbrImages]:
    """Decode the maps of each material.

    Materials that share their maps share their images. A map that turns out to be damaged is left out.
    """

    @cache
    def pixels(found: Map | None, is_mirrored: tuple[bool, bool]) -> Pixels | None:
        with contextlib.suppress(GabaritesError):
            return mirrored(decode(found.source, ""), *is_mirrored) if found else None
        return None

    @cache
    def packed(maps: tuple[Map | None, ...], is_mirrored: tuple[bool, bool]) -> Pixels | None:
        """Return one image that holds each of these one-number maps in a channel of its own."""
        images = [pixels(found and Map(found.source), is_mirrored) for found in maps]
        sizes = [image.shape[:2] for image in images if image is not None]
        if not sizes:
            return None
        surface = np.full((*max(sizes), 4), 255, np.uint8)
        for channel, (found, image) in enumerate(zip(maps, images)):
            if found and image is not None:
                surface[..., channel] = resized(image, *max(sizes)[::-1])[..., found.channel]
        return surface

    @cache
    def normals(found: Map | None, is_mirrored: tuple[bool, bool]) -> Pixels | None:
        image = pixels(found, is_mirrored)
        return image if image is None or not _is_grey(image) else _from_heights(image)

    return [
        PbrImages(
            packed(tuple(map(each.maps.get, ("occlusion", "roughness", "metallic"))), each.is_mirrored),
            normals(each.maps.get("normal"), each.is_mirrored),
            pixels(each.maps.get("glow"), each.is_mirrored),
        )
        for each in materials
    ]


def _is_grey(image: Pixels) -> bool:
    """Tell a height map from a normal map, which is blue. An MTL's `map_Bump` may name either."""
    return bool(np.abs(image[::8, ::8, 2].astype(int) - image[::8, ::8, 0]).mean() < _GREY_WITHIN)


def _from_heights(image: Pixels) -> Pixels:
    """Convert a height map to a normal map, by central differences."""
    heights = image[..., :3].mean(axis=2, dtype=np.float32) * (_BUMP * max(image.shape) / (2 * 255))
    down, right = (np.roll(heights, -1, axis) - np.roll(heights, 1, axis) for axis in (0, 1))
    normals = np.dstack([-right, down, np.ones_like(down)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    return np.dstack([normals * 127.5 + 128, np.full_like(down, 255)]).clip(0, 255).astype(np.uint8)
