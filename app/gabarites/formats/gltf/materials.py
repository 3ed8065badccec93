"""Turns glTF's physically based materials into ours."""

import base64
import contextlib
import math
from pathlib import Path

import numpy as np

from gabarites.formats.gltf.data import Data, Json, at
from gabarites.formats.material import (
    WHITE,
    Material,
    Pbr,
    Pixels,
    colour_of,
    needs_blending,
    uv_transform_of,
)
from gabarites.formats.textures import Textures

# OpenGL's codes, which samplers use.
_REPEAT = 10497
_CLAMP = 33071
_MIRROR = 33648
_NEAREST = 9728
_GLASS_CLEARNESS = 0.7  # transmissive glass is drawn see-through, with enough left to show that it is there
_MOST_EMISSIVE_STRENGTH = 8  # any more only burns out to white
# The Phong highlight that stands in for a roughness, within the range that looks like paint.
_MATT_SPECULAR = 0.1
_SPECULAR_OF_GLOSS = 0.6
_LEAST_ROUGHNESS = 0.01
_LEAST_SHININESS = 8.0
_MOST_SHININESS = 400.0


class Materials:
    """Converts the materials of one glTF, each once."""

    def __init__(self, path: Path, tree: Json, data: Data, textures: Textures) -> None:
        self._path = path
        self._tree = tree
        self._data = data
        self._textures = textures
        self._made: dict[int | None, Material] = {None: Material("default")}
        self._sources: dict[int, tuple[Path | bytes | None, str]] = {}

    def of(self, primitive: Json) -> Material:
        """Return a primitive's material."""
        index = primitive.get("material")
        if index not in self._made:
            self._made[index] = self._material(at(self._tree["materials"], index), f"material {index}")
        return self._made[index]

    def uv_set(self, primitive: Json) -> str:
        """Return the name of the attribute that holds the texture coordinates of a primitive's images."""
        entry = self._tree["materials"][primitive["material"]] if "material" in primitive else {}
        return f"TEXCOORD_{_main_texture(entry).get('texCoord', 0)}"

    def is_invisible(self, primitive: Json) -> bool:
        """Return whether a primitive's alpha test fails everywhere, as games use to hide a shape."""
        entry = at(self._tree["materials"], primitive["material"]) if "material" in primitive else {}
        return entry.get("alphaMode") == "MASK" and _least_alpha(entry) > 1

    def all_images(self) -> dict[int, Path | bytes]:
        """Return the file or the bytes of each image that can be had, drawn or not, and log the files."""
        found: dict[int, Path | bytes | None] = {}
        for index, image in enumerate(self._tree.get("images", [])):
            if not image.get("uri", "data:").startswith("data:"):
                found[index] = self._textures.note([image["uri"]], self._path.absolute())
            else:
                with contextlib.suppress(LookupError, ValueError):  # it is damaged, and nothing drew it
                    found[index] = self._source_of_image(index)[0]
        return {index: source for index, source in found.items() if source}

    def _sampler(self, index: int) -> Json:
        texture = self._tree["textures"][index]
        return at(self._tree["samplers"], texture["sampler"]) if "sampler" in texture else {}

    def _material(self, entry: Json, default_name: str) -> Material:
        """Convert one entry of `materials`, with Phong values that stand in for its PBR ones."""
        factor, mapping = _base(entry)
        source, image = self._image(mapping["index"]) if mapping else (None, None)
        mode = entry.get("alphaMode", "OPAQUE")
        extensions = entry.get("extensions", {})
        if image is not None and mode == "OPAQUE":
            image = self._textures.combined(image, None)
        elif image is not None and mode == "MASK":
            image = self._textures.cut(image, _least_alpha(entry))
        layout = _main_texture(entry)
        sampler = self._sampler(layout["index"]) if layout else {}
        wraps = [sampler.get(name, _REPEAT) for name in ("wrapS", "wrapT")]
        is_mirrored = wraps[0] == _MIRROR, wraps[1] == _MIRROR
        image = None if image is None else self._textures.mirrored(image, *is_mirrored)
        transmission = extensions.get("KHR_materials_transmission", {}).get("transmissionFactor", 0)
        clear = _GLASS_CLEARNESS * _fraction(transmission)
        opacity = (_fraction(factor[3]) if mode == "BLEND" else 1.0) * (1 - clear)
        roughness = _fraction(entry.get("pbrMetallicRoughness", {}).get("roughnessFactor", 1))
        colour = colour_of([_fraction(channel) for channel in factor[:3]])
        glow = entry.get("emissiveFactor", Material.emissive)
        if "emissiveTexture" in entry:  # then the factor only scales that image
            glow = Material.emissive
        return Material(
            name=str(entry.get("name") or default_name),
            diffuse=colour,
            opacity=opacity,
            texture=source if isinstance(source, Path) else None,
            base_colour=Material.base_colour if mapping and image is None and colour == WHITE else colour,
            specular=_MATT_SPECULAR + _SPECULAR_OF_GLOSS * (1 - roughness),
            shininess=_shininess(roughness),
            emissive=colour_of([_fraction(channel) for channel in glow]),
            image=image,
            transparent=needs_blending(opacity, image),
            uv_transform=_uv_transform(
                layout.get("extensions", {}).get("KHR_texture_transform", {}), is_mirrored
            ),
            repeats=(wraps[0] != _CLAMP, wraps[1] != _CLAMP),
            is_pixelated=sampler.get("magFilter") == _NEAREST,
            _pbr=self._pbr(entry, is_mirrored),
            _packed=source if isinstance(source, bytes) else None,
        )

    def _pbr(self, entry: Json, is_mirrored: tuple[bool, bool]) -> Pbr:
        """Return a material's PBR parameters, less any map with other coordinates than the main one's."""
        extensions = entry.get("extensions", {})
        metal = entry.get("pbrMetallicRoughness", {})
        coat = extensions.get("KHR_materials_clearcoat", {})
        specular_glossiness = extensions.get("KHR_materials_pbrSpecularGlossiness")
        if specular_glossiness:
            gloss = _fraction(specular_glossiness.get("glossinessFactor", 1))
            if "specularGlossinessTexture" in specular_glossiness:
                gloss /= 2  # the map is not read, so its middle value stands in
            metal = {"metallicFactor": 0, "roughnessFactor": 1 - gloss}
        maps = {}
        for use, (mapping, channel) in _pbr_maps(entry).items():
            is_usable = mapping.get("texCoord", 0) == _main_texture(entry).get("texCoord", 0)
            if is_usable and (found := self._textures.deferred(*self._source(mapping["index"]), channel)):
                maps[use] = found
        is_lost = "metallicRoughnessTexture" in metal and "metallic" not in maps
        strength = extensions.get("KHR_materials_emissive_strength", {}).get("emissiveStrength", 1)
        strength = min(strength, _MOST_EMISSIVE_STRENGTH)
        if "emissiveTexture" in entry and "glow" not in maps:
            strength = 0  # without its map, the whole surface would glow
        return Pbr(
            roughness=_fraction(metal.get("roughnessFactor", 1)),
            metallic=0.0 if is_lost else _fraction(metal.get("metallicFactor", 1)),
            coat=_fraction(coat.get("clearcoatFactor", 0)),
            coat_roughness=_fraction(coat.get("clearcoatRoughnessFactor", 0)),
            glow=colour_of([strength * _fraction(each) for each in entry.get("emissiveFactor", Pbr.glow)]),
            relief=float(entry.get("normalTexture", {}).get("scale", 1)),
            maps=maps,
            is_mirrored=is_mirrored,
        )

    def _image(self, index: int) -> tuple[Path | bytes | None, Pixels | None]:
        source, name = self._source(index)
        image = None if source is None else self._textures.decoded(source, name)
        return None if image is None else source, image

    def _source(self, index: int) -> tuple[Path | bytes | None, str]:
        """Return a texture's file or bytes, and a name for it in warnings."""
        texture = self._tree["textures"][index]
        sources = [
            each["source"] for each in (texture, *texture.get("extensions", {}).values()) if "source" in each
        ]
        return self._source_of_image(sources[0]) if sources else (None, "")

    def _source_of_image(self, index: int) -> tuple[Path | bytes | None, str]:
        if index not in self._sources:
            image = self._tree["images"][index]
            name = f"image {image.get('name', index)} in {self._path.name}"
            if "bufferView" in image:
                self._sources[index] = bytes(self._data.view(image["bufferView"])), name
            elif image["uri"].startswith("data:"):
                self._sources[index] = base64.b64decode(image["uri"].partition(",")[2]), name
            else:
                path = self._textures.found([image["uri"]], self._path.parent.resolve() / self._path.name)
                self._sources[index] = path, str(path)
        return self._sources[index]


def _shininess(roughness: float) -> float:
    """Return the Phong exponent that matches a roughness (Walter and others, 2007)."""
    exponent = 2 / max(roughness, _LEAST_ROUGHNESS) ** 4 - 2
    return min(max(exponent, _LEAST_SHININESS), _MOST_SHININESS)


def _base(entry: Json) -> tuple[list[float], Json]:
    """Return the colour factor and texture, of the metallic-roughness or specular-glossiness model."""
    specular_glossiness = entry.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness")
    block, name = (
        (specular_glossiness, "diffuse")
        if specular_glossiness
        else (entry.get("pbrMetallicRoughness", {}), "baseColor")
    )
    return [*block.get(f"{name}Factor", WHITE), 1.0], block.get(f"{name}Texture", {})


def _pbr_maps(entry: Json) -> dict[str, tuple[Json, int]]:
    """Return a material's other textures by their uses, each with the channel that holds its value."""
    metal = entry.get("pbrMetallicRoughness", {}).get("metallicRoughnessTexture")
    maps = {
        "roughness": (metal, 1),
        "metallic": (metal, 2),
        "normal": (entry.get("normalTexture"), 0),
        "glow": (entry.get("emissiveTexture"), 0),
        "occlusion": (entry.get("occlusionTexture"), 0),
    }
    return {use: found for use, found in maps.items() if found[0]}


def _main_texture(entry: Json) -> Json:
    """Return the texture whose coordinates, transform and sampler serve for all of a material's maps."""
    return _base(entry)[1] or next((mapping for mapping, _ in _pbr_maps(entry).values()), {})


def _least_alpha(entry: Json) -> float:
    """Return the alpha that a texel needs to pass a material's alpha test."""
    return entry.get("alphaCutoff", 0.5) / max(_base(entry)[0][3], 1e-9)


def _fraction(value: float) -> float:
    """Clamp a number to the range from 0 to 1. NaN becomes 0."""
    return float(min(value, 1)) if value > 0 else 0.0


def _uv_transform(entry: Json, is_mirrored: tuple[bool, bool]) -> tuple[float, ...]:
    """Return a KHR_texture_transform as our 2x3 matrix, row by row.

    glTF's v runs down, and ours up. A mirrored image is twice as long, since it holds its reflection.
    """
    across, down = entry.get("scale", (1, 1))
    left, top = entry.get("offset", (0, 0))
    cos, sin = math.cos(entry.get("rotation", 0)), math.sin(entry.get("rotation", 0))
    theirs = np.array([[cos * across, sin * down, left], [-sin * across, cos * down, top], [0, 0, 1]], float)
    flip = np.array([[1, 0, 0], [0, -1, 1], [0, 0, 1]])
    halving = np.diag([*np.where(is_mirrored, 0.5, 1), 1])
    return uv_transform_of(flip @ halving @ theirs @ flip)
