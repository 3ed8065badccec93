"""Turns glTF's physically based materials into ours."""

import base64
import math
from pathlib import Path

import numpy as np

from gabarites.formats.gltf.data import Data, Json, at
from gabarites.formats.images.textures import Textures
from gabarites.formats.material import WHITE, Material, Pbr, Pixels, colour_of, needs_blending

_REPEAT, _CLAMP, _MIRROR, _NEAREST = 10497, 33071, 33648, 9728


class Materials:
    def __init__(self, path: Path, tree: Json, data: Data, textures: Textures) -> None:
        self._path, self._tree, self._data, self._textures = path, tree, data, textures
        self._made: dict[int | None, Material] = {None: Material("default")}
        self._sources: dict[int, tuple[Path | bytes | None, str]] = {}

    def of(self, primitive: Json) -> Material:
        index = primitive.get("material")
        if index not in self._made:
            self._made[index] = self._material(at(self._tree["materials"], index), f"material {index}")
        return self._made[index]

    def uv_set(self, primitive: Json) -> str:
        """The attribute that the primitive's images are mapped by."""
        entry = self._tree["materials"][primitive["material"]] if "material" in primitive else {}
        return f"TEXCOORD_{_layout(entry).get('texCoord', 0)}"

    def is_invisible(self, primitive: Json) -> bool:
        entry = at(self._tree["materials"], primitive["material"]) if "material" in primitive else {}
        return entry.get("alphaMode") == "MASK" and _least_alpha(entry) > 1

    def note_all_images(self) -> None:
        for uri in (image.get("uri", "data:") for image in self._tree.get("images", [])):
            if not uri.startswith("data:"):
                self._textures.note([uri], self._path.absolute())

    def _sampler(self, index: int) -> Json:
        texture = self._tree["textures"][index]
        return at(self._tree["samplers"], texture["sampler"]) if "sampler" in texture else {}

    def _material(self, entry: Json, default_name: str) -> Material:
        factor, mapping = _base(entry)
        texture, image = self._image(mapping["index"]) if mapping else (None, None)
        mode, extensions = entry.get("alphaMode", "OPAQUE"), entry.get("extensions", {})
        if image is not None and mode == "OPAQUE":
            image = self._textures.combined(image, None)
        elif image is not None and mode == "MASK":
            image = self._textures.cut(image, _least_alpha(entry))
        sampler = self._sampler(layout["index"]) if (layout := _layout(entry)) else {}
        wraps = [sampler.get(name, _REPEAT) for name in ("wrapS", "wrapT")]
        is_mirrored = wraps[0] == _MIRROR, wraps[1] == _MIRROR
        image = None if image is None else self._textures.mirrored(image, *is_mirrored)
        # Transmissive glass is drawn as see-through, with enough left to show that it is there.
        clear = 0.7 * _fraction(extensions.get("KHR_materials_transmission", {}).get("transmissionFactor", 0))
        opacity = (_fraction(factor[3]) if mode == "BLEND" else 1.0) * (1 - clear)
        roughness = _fraction(entry.get("pbrMetallicRoughness", {}).get("roughnessFactor", 1))
        colour = colour_of([_fraction(channel) for channel in factor[:3]])
        glow = (
            Material.emissive
            if "emissiveTexture" in entry
            else entry.get("emissiveFactor", Material.emissive)
        )
        return Material(
            name=str(entry.get("name") or default_name),
            diffuse=colour,
            opacity=opacity,
            texture=texture,
            base_colour=Material.base_colour if mapping and image is None and colour == WHITE else colour,
            specular=0.1 + 0.6 * (1 - roughness),
            shininess=min(max(2 / max(roughness, 0.01) ** 4 - 2, 8.0), 400.0),  # Walter et al. 2007
            emissive=colour_of([_fraction(channel) for channel in glow]),
            image=image,
            transparent=needs_blending(opacity, image),
            uv_transform=_uv_transform(
                layout.get("extensions", {}).get("KHR_texture_transform", {}), is_mirrored
            ),
            repeats=(wraps[0] != _CLAMP, wraps[1] != _CLAMP),
            is_pixelated=sampler.get("magFilter") == _NEAREST,
            _finish=self._finish(entry, is_mirrored),
        )

    def _finish(self, entry: Json, is_mirrored: tuple[bool, bool]) -> Pbr:
        """Maps that are laid out by other coordinates than the colour's are left out."""
        extensions, maps = entry.get("extensions", {}), {}
        metal, coat = entry.get("pbrMetallicRoughness", {}), extensions.get("KHR_materials_clearcoat", {})
        if old := extensions.get("KHR_materials_pbrSpecularGlossiness"):
            gloss = _fraction(old.get("glossinessFactor", 1)) / (1 + ("specularGlossinessTexture" in old))
            metal = {"metallicFactor": 0, "roughnessFactor": 1 - gloss}
        for use, (mapping, channel) in _finish_maps(entry).items():
            is_usable = mapping.get("texCoord", 0) == _layout(entry).get("texCoord", 0)
            if is_usable and (found := self._textures.put_off(*self._source(mapping["index"]), channel)):
                maps[use] = found
        is_lost = "metallicRoughnessTexture" in metal and "metallic" not in maps
        strength = min(extensions.get("KHR_materials_emissive_strength", {}).get("emissiveStrength", 1), 8)
        strength *= "glow" in maps or "emissiveTexture" not in entry
        return Pbr(
            roughness=_fraction(metal.get("roughnessFactor", 1)),
            metallic=_fraction(metal.get("metallicFactor", 1)) * (not is_lost),
            coat=_fraction(coat.get("clearcoatFactor", 0)),
            coat_roughness=_fraction(coat.get("clearcoatRoughnessFactor", 0)),
            glow=colour_of([strength * _fraction(each) for each in entry.get("emissiveFactor", Pbr.glow)]),
            relief=float(entry.get("normalTexture", {}).get("scale", 1)),
            maps=maps,
            is_mirrored=is_mirrored,
        )

    def _image(self, index: int) -> tuple[Path | None, Pixels | None]:
        source, name = self._source(index)
        image = None if source is None else self._textures.decoded(source, name)
        return source if isinstance(source, Path) and image is not None else None, image

    def _source(self, index: int) -> tuple[Path | bytes | None, str]:
        """A texture's file or bytes, and what to call it."""
        texture = self._tree["textures"][index]
        sources = [
            each["source"] for each in (texture, *texture.get("extensions", {}).values()) if "source" in each
        ]
        if not sources:
            return None, ""
        if sources[0] not in self._sources:
            image = self._tree["images"][sources[0]]
            name = f"image {image.get('name', sources[0])} in {self._path.name}"
            if "bufferView" in image:
                self._sources[sources[0]] = bytes(self._data.view(image["bufferView"])), name
            elif image["uri"].startswith("data:"):
                self._sources[sources[0]] = base64.b64decode(image["uri"].partition(",")[2]), name
            else:
                path = self._textures.found([image["uri"]], self._path.parent.resolve() / self._path.name)
                self._sources[sources[0]] = path, str(path)
        return self._sources[sources[0]]


def _base(entry: Json) -> tuple[list[float], Json]:
    """The colour factor and the colour texture, in the current workflow or the older one."""
    old = entry.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness")
    block, name = (old, "diffuse") if old else (entry.get("pbrMetallicRoughness", {}), "baseColor")
    return [*block.get(f"{name}Factor", WHITE), 1.0], block.get(f"{name}Texture", {})


def _finish_maps(entry: Json) -> dict[str, tuple[Json, int]]:
    metal = entry.get("pbrMetallicRoughness", {}).get("metallicRoughnessTexture")
    maps = {
        "roughness": (metal, 1),
        "metallic": (metal, 2),
        "normal": (entry.get("normalTexture"), 0),
        "glow": (entry.get("emissiveTexture"), 0),
        "occlusion": (entry.get("occlusionTexture"), 0),
    }
    return {use: found for use, found in maps.items() if found[0]}


def _layout(entry: Json) -> Json:
    """The texture whose coordinates, transform and sampler all of the material's maps go by."""
    return _base(entry)[1] or next((mapping for mapping, _ in _finish_maps(entry).values()), {})


def _least_alpha(entry: Json) -> float:
    """That a texel needs, for a mask to show it."""
    return entry.get("alphaCutoff", 0.5) / max(_base(entry)[0][3], 1e-9)


def _fraction(value: float) -> float:
    return float(min(value, 1)) if value > 0 else 0.0


def _uv_transform(entry: Json, is_mirrored: tuple[bool, bool]) -> tuple[float, ...]:
    """glTF's v runs down, and ours up. A mirrored image is twice as long, with its reflection."""
    (across, down), (left, top) = entry.get("scale", (1, 1)), entry.get("offset", (0, 0))
    cos, sin = math.cos(entry.get("rotation", 0)), math.sin(entry.get("rotation", 0))
    theirs = np.array([[cos * across, sin * down, left], [-sin * across, cos * down, top], [0, 0, 1]], float)
    flip = np.array([[1, 0, 0], [0, -1, 1], [0, 0, 1]])
    return tuple(
        np.nan_to_num(flip @ np.diag([*np.where(is_mirrored, 0.5, 1), 1]) @ theirs @ flip)
        .clip(-1e6, 1e6)[:2]
        .ravel()
        .tolist()
    )
