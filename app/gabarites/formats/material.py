"""A material: what the file said, and what to draw."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gabarites.kernels.types import Floats

Colour = tuple[float, float, float]
Pixels = NDArray[np.uint8]


class Map(NamedTuple):
    """An image that only drawing needs, and so is decoded then. `channel` is that of a single number."""

    source: Path | bytes
    channel: int = 0


@dataclass(frozen=True, eq=False)
class Pbr:
    """As in glTF's metallic-roughness model: each number multiplies its map, if it has one.

    `maps` may hold roughness, metallic, occlusion, normal and glow.
    """

    roughness: float
    metallic: float = 0.0
    coat: float = 0.0
    coat_roughness: float = 0.03
    glow: Colour = (0.0, 0.0, 0.0)  # linear
    relief: float = 1.0  # of the normal map
    maps: Mapping[str, Map] = field(default_factory=dict)
    is_mirrored: tuple[bool, bool] = (False, False)  # along u and v, as the colour image has been


@dataclass(frozen=True, eq=False)
class Material:
    """`diffuse` is as the file gives it. `base_colour` and `emissive` are linear RGB.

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
    _finish: Pbr | None = None


def without_maps(finish: Pbr) -> Pbr:
    """With middling numbers in place of those that only multiply a map."""
    is_mapped = "roughness" in finish.maps or "metallic" in finish.maps
    surface = (0.45, 0.0) if is_mapped else (finish.roughness, finish.metallic)
    return Pbr(
        *surface, finish.coat, finish.coat_roughness, Pbr.glow if "glow" in finish.maps else finish.glow
    )


def pbr_of(material: Material) -> Pbr:
    """Its file's, or else the one that looks most like its highlight (Walter and others, 2007)."""
    roughness = max((2 / (max(material.shininess, 0) + 2)) ** 0.25, 0.75 - 3 * material.specular)
    return material._finish or Pbr(roughness, glow=material.emissive)  # noqa: SLF001 (materials are public)


WHITE: Colour = (1.0, 1.0, 1.0)


def colour_of(values: ArrayLike) -> Colour:
    red, green, blue = np.asarray(values, np.float64).tolist()
    return red, green, blue


def to_linear(srgb: ArrayLike) -> Floats:
    value = np.clip(np.asarray(srgb, np.float64), 0, 1)
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: ArrayLike) -> Floats:
    value = np.clip(np.asarray(linear, np.float64), 0, 1)
    return np.where(value <= 0.0031308, value * 12.92, 1.055 * value ** (1 / 2.4) - 0.055)


def needs_blending(opacity: float, image: Pixels | None) -> bool:
    # Lossy masks are a few levels short of white where they mean solid.
    return opacity < 0.995 or (image is not None and int(image[..., 3].min()) < 240)
