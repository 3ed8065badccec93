"""Materials, both as their files give them and as they are drawn."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gabarites.kernels.types import Floats

Colour = tuple[float, float, float]
Pixels = NDArray[np.uint8]

WHITE: Colour = (1.0, 1.0, 1.0)
_TYPICAL_ROUGHNESS = 0.45  # stands in for a roughness map that is not drawn
# Anything above these counts as opaque. Lossy masks fall a few levels short of white where they mean solid.
_SOLID_OPACITY = 0.995
SOLID_ALPHA = 240
_LARGEST_UV = 1e6  # keeps texture coordinates finite in single precision


class Map(NamedTuple):
    """A texture that is not decoded until it is drawn.

    `channel` says which of its channels holds a one-number property, such as roughness.
    """

    source: Path | bytes
    channel: int = 0


@dataclass(frozen=True, eq=False)
class Pbr:
    """The parameters of glTF's metallic-roughness model. Each number multiplies its map, if it has one.

    The keys of `maps` are "roughness", "metallic", "occlusion", "normal" and "glow".
    """

    roughness: float
    metallic: float = 0.0
    coat: float = 0.0
    coat_roughness: float = 0.03
    glow: Colour = (0.0, 0.0, 0.0)  # the emissive colour, in linear RGB
    relief: float = 1.0  # the strength of the normal map
    maps: Mapping[str, Map] = field(default_factory=dict)
    is_mirrored: tuple[bool, bool] = (False, False)  # along u and v, as the colour image has been


@dataclass(frozen=True, eq=False)
class Material:
    """The look of a surface.

    `diffuse` is as the file gives it. `base_colour` and `emissive` are linear RGB.
    `base_colour` multiplies the image and the vertex colours. `image` is sRGB with alpha, top row first.
    `texture` is the image's file: None where there is no image, or it is packed inside the model.
    """

    name: str
    diffuse: Colour = (0.8, 0.8, 0.8)
    opacity: float = 1.0
    texture: Path | None = None
    base_colour: Colour = (0.6, 0.6, 0.6)
    specular: float = 0.25
    shininess: float = 32.0
    emissive: Colour = (0.0, 0.0, 0.0)
    image: Pixels | None = None
    transparent: bool = False
    uv_transform: tuple[float, ...] = (1, 0, 0, 0, 1, 0)  # 2x3; draw jobs have it applied already
    repeats: tuple[bool, bool] = (True, True)  # along u and v; else the edge of the image goes on
    is_pixelated: bool = False
    _pbr: Pbr | None = None
    _packed: bytes | None = field(default=None, repr=False)  # the image as it is stored inside the model


def without_maps(pbr: Pbr) -> Pbr:
    """Return parameters to draw with when the maps are left out.

    A number that only multiplied a map means nothing alone, so a typical one takes its place.
    """
    is_mapped = "roughness" in pbr.maps or "metallic" in pbr.maps
    return Pbr(
        roughness=_TYPICAL_ROUGHNESS if is_mapped else pbr.roughness,
        metallic=0.0 if is_mapped else pbr.metallic,
        coat=pbr.coat,
        coat_roughness=pbr.coat_roughness,
        glow=Pbr.glow if "glow" in pbr.maps else pbr.glow,
    )


def pbr_of(material: Material) -> Pbr:
    """Return a material's PBR parameters: its file's, or else those that best match its Phong highlight."""
    from_shininess = (2 / (max(material.shininess, 0) + 2)) ** 0.25  # Walter and others, 2007
    from_specular = 0.75 - 3 * material.specular  # a material with no highlight is matt
    roughness = max(from_shininess, from_specular)
    return material._pbr or Pbr(roughness, glow=material.emissive)  # noqa: SLF001 (materials are public)


def stored_image_of(material: Material) -> Path | bytes | None:
    """Return the file or the bytes from which a material's colour image was decoded."""
    return material._packed or material.texture  # noqa: SLF001 (materials are public)


def colour_of(values: ArrayLike) -> Colour:
    """Return three numbers as a tuple of plain floats."""
    red, green, blue = np.asarray(values, np.float64).tolist()
    return red, green, blue


def uv_transform_of(matrix: ArrayLike) -> tuple[float, ...]:
    """Return the top two rows of an affine map of texture coordinates, as `Material.uv_transform`."""
    rows = np.nan_to_num(np.asarray(matrix, np.float64)[:2])
    return tuple(rows.clip(-_LARGEST_UV, _LARGEST_UV).ravel().tolist())


def to_linear(srgb: ArrayLike) -> Floats:
    """Convert sRGB values to linear light."""
    value = np.clip(np.asarray(srgb, np.float64), 0, 1)
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: ArrayLike) -> Floats:
    """Convert linear light to sRGB values."""
    value = np.clip(np.asarray(linear, np.float64), 0, 1)
    return np.where(value <= 0.0031308, value * 12.92, 1.055 * value ** (1 / 2.4) - 0.055)


def needs_blending(opacity: float, image: Pixels | None) -> bool:
    """Return whether a surface with this opacity and colour image is see-through anywhere."""
    return opacity < _SOLID_OPACITY or (image is not None and int(image[..., 3].min()) < SOLID_ALPHA)
