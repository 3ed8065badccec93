"""Reads the material libraries of an OBJ."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.finder import Finder
from gabarites.formats.material import (
    WHITE,
    Colour,
    Map,
    Material,
    Pbr,
    Pixels,
    colour_of,
    needs_blending,
    pbr_of,
    to_linear,
    uv_transform_of,
)
from gabarites.formats.mesh import ReadingLog
from gabarites.formats.obj.statements import statements_of, uncommented
from gabarites.formats.text import blocks_of, casefolded, decoded_name, decodings
from gabarites.formats.textures import Textures

_NUMBER = rb"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
_MAP_OPTION = re.compile(
    rb"(?:^|\s)-(?:(?P<name>[sot]|mm|bm|boost|texres)(?P<numbers>(?:\s+%s(?=\s|$)){1,3})"
    rb"|(?:blend[uv]|cc|clamp|imfchan|type|colorspace)\s+\S+)" % _NUMBER
)
_MAP_KEYWORD = re.compile("map_|bump|norm|disp|decal|refl")
# What 3ds Max, Blender, Maya and others leave in Kd when a texture gives the colour.
_DEFAULT_GREYS = (0.0, 0.4, 0.5, 0.588, 0.6, 0.64, 0.7, 0.753, 0.8)
_PBR_MAPS = {
    "map_pr": "roughness",
    "map_pm": "metallic",
    "map_ao": "occlusion",
    "map_ke": "glow",
    **dict.fromkeys(("norm", "map_bump", "bump"), "normal"),
}
_NO_MATERIAL = (b"", b"(null)", b"none", b"default")
_BRIGHTEST_FRACTION = 20  # a colour with a larger number is on a scale of 255
_LONGEST_LIST = 5  # of names in a warning
_HEADER_BYTES = 500  # in which a comment names the exporter
_MOST_SHININESS = 1000.0  # the top of the range of Ns
_TRANSPARENT_ILLUM = 4  # the illumination model of glass
# How near a colour's channels are to each other if it is grey, and how near it is to a default grey.
_GREY_WITHIN = 0.002
_DEFAULT_WITHIN = 0.005


@dataclass
class _Definition:
    """One `newmtl` block. `statements` holds the line number and the text for each keyword."""

    name: bytes
    library: Path
    linear: bool  # its colours are linear, as Blender writes them, and not sRGB
    statements: dict[str, tuple[int, bytes]] = field(default_factory=dict)


class _Map(NamedTuple):
    """A decoded `map_Kd` or `map_d`."""

    path: Path | None = None
    image: Pixels | None = None
    uv_transform: tuple[float, ...] = Material.uv_transform


def read_materials(
    model: Path, libraries: Sequence[bytes], names: Sequence[bytes], log: ReadingLog
) -> tuple[Material, ...]:
    """Return a material for each name. It is plain grey where no library defines it."""
    finder = Finder(model)
    wanted = any(name.lower() not in _NO_MATERIAL for name in names)
    warnings_before = len(log.warnings)
    paths = [path for text in dict.fromkeys(libraries) for path in _find_libraries(text, model, finder, log)]
    if wanted and not paths:  # the pair was renamed, or `mtllib` was left out
        own = finder.find([f"{model.stem}.mtl"], finder.folder)
        if own:
            paths = [own]
            log.warn(f"{model.name}: took its materials from {own.name}")
    definitions = [found for path in dict.fromkeys(paths) for found in _read_library(path, log)]
    was_explained = len(log.warnings) > warnings_before and not definitions
    by_key = {key: definition for definition in reversed(definitions) for key in _keys(definition.name)}

    textures = Textures(finder, log)
    materials = []
    undefined = []
    for name in names:
        definition = next((by_key[key] for key in _keys(name) if key in by_key), None)
        if definition is None and not name and len(names) == len(definitions) == 1:
            definition = definitions[0]  # scanners write one material and no `usemtl`
        if definition:
            materials.append(_material(definition, textures, log))
        else:
            materials.append(Material(decoded_name(uncommented(name)) or "default"))
            if name.lower() not in _NO_MATERIAL:
                undefined.append(materials[-1].name)
    for definition in definitions:
        for keyword in filter(_MAP_KEYWORD.match, definition.statements):
            textures.note(_spellings(definition, keyword), definition.library)
    if undefined and not was_explained:
        listed = ", ".join(undefined[:_LONGEST_LIST]) + (", ..." if len(undefined) > _LONGEST_LIST else "")
        log.warn(f"{model.name}: no material library defines {listed}")
    if all(material.opacity == 0 for material in materials):
        log.warn(f"{model.name}: every material is fully clear, so `d` or `Tr` was read the other way round")
        return tuple(
            replace(each, opacity=1.0, transparent=needs_blending(1, each.image)) for each in materials
        )
    return tuple(materials)


def _keys(name: bytes) -> list[bytes | str]:
    """Return the keys by which a `usemtl` name may match a `newmtl` name, strictest first."""
    bare = uncommented(name)
    return [name, bare + b"\n", *(re.sub(r"[\s_]+", " ", casefolded(text)) for text in decodings(bare))]


def _find_libraries(text: bytes, model: Path, finder: Finder, log: ReadingLog) -> list[Path]:
    """Find the files of a `mtllib` line. It may list several, with bare, quoted or escaped spaces."""
    if whole := finder.find(decodings(text), finder.folder):
        return [whole]
    found = []
    for name in re.split(rb"(?i)(?<=\.mtl)[\"']?[\s,]+", text.replace(b"\\ ", b" ")):
        name = name.strip(b"\"'")
        if path := finder.find(decodings(name), finder.folder):
            found.append(path)
        elif name:
            log.warn(f"{model.name}: cannot find the material library {decoded_name(name)}")
    return found


def _read_library(path: Path, log: ReadingLog) -> list[_Definition]:
    """Return the materials that an MTL file defines. One that cannot be read gets a warning."""
    log.files.append(path)
    try:
        limits.check_readable(path, limits.LIBRARY_BYTES)
        text = b"".join(blocks_of(path))
    except GabaritesError as error:
        log.warn(f"materials left out: {error}")
        return []
    linear = re.search(rb"(?im)^\s*#\s*blender", text[:_HEADER_BYTES]) is not None
    definitions: list[_Definition] = []
    for line, keyword, rest in statements_of(text):
        if keyword == "newmtl":
            definitions.append(_Definition(rest, path, linear))
        elif definitions:
            definitions[-1].statements[keyword] = line, rest
    return definitions


def _material(definition: _Definition, textures: Textures, log: ReadingLog) -> Material:
    """Convert one definition, allowing for the habits of the common exporters."""

    def numbers(keyword: str) -> list[float]:
        if keyword not in definition.statements:
            return []
        line, text = definition.statements[keyword]
        words = [word.rstrip(b",") for word in text.partition(b"#")[0].split()]
        words = [word for word in words if word.lower() not in (b"xyz", b"-halo")]
        values = [_float(word) if re.fullmatch(_NUMBER, word) else math.nan for word in words[:3]]
        if values and all(map(math.isfinite, values)):
            return values
        log.warn(f"{definition.library.name}, line {line}: ignored {decoded_name(text)[:60]!r}: not numbers")
        return []

    def colour(keyword: str) -> Colour | None:
        values = numbers(keyword)
        return colour_of((values + values[:1] * 2)[:3]) if values else None

    def linear(given: Colour) -> Colour:
        values = np.clip(given, 0, 255) / (255 if max(given) > _BRIGHTEST_FRACTION else 1)
        return colour_of(values.clip(0, 1) if definition.linear else to_linear(values))

    colour_map = _map(definition, "map_kd", textures)
    mask = _map(definition, "map_d", textures)
    # With no map_d, alpha is often a gloss mask, and would hide half the body.
    image = textures.combined(colour_map.image, mask.image)
    diffuse = colour("kd")
    base_colour = linear(diffuse) if diffuse else Material.base_colour
    if colour_map.image is not None and (diffuse is None or _is_default_grey(diffuse)):
        base_colour = WHITE
    elif "map_kd" in definition.statements and max(base_colour) == 0:
        base_colour = Material.base_colour  # its texture is lost, and black would hide the shape

    opacities = numbers("d") or [1 - clear for clear in numbers("tr")]
    if not opacities and numbers("illum") == [_TRANSPARENT_ILLUM]:  # Maya has only Tf, where 1 is solid
        opacities = [float(np.mean(colour("tf") or WHITE)) or 1.0]
    opacity = min(max([*opacities, 1.0][0], 0.0), 1.0)
    specular = colour("ks")
    material = Material(
        name=decoded_name(uncommented(definition.name)) or "default",
        diffuse=diffuse or Material.diffuse,
        opacity=opacity,
        texture=colour_map.path,
        base_colour=base_colour,
        specular=float(np.clip(specular, 0, 1).mean()) if specular else Material.specular,
        shininess=min(max([*numbers("ns"), Material.shininess][0], 1.0), _MOST_SHININESS),
        # With map_Ke, Ke only scales that image.
        emissive=linear(("map_ke" not in definition.statements and colour("ke")) or Material.emissive),
        image=image,
        transparent=needs_blending(opacity, image),
        uv_transform=(mask if colour_map.image is None else colour_map).uv_transform,
    )
    maps = _pbr_maps(definition, textures)
    roughness = pbr_of(material).roughness
    if definition.linear and numbers("ns"):  # Blender writes its roughness r as Ns = 1000 (1 - r)^2
        roughness = 1 - math.sqrt(material.shininess / _MOST_SHININESS)

    def share(keyword: str, default: float) -> float:
        return min(max([*numbers(keyword), default][0], 0.0), 1.0)

    glow = material.emissive
    if "glow" in maps:
        tint = colour("ke") or WHITE
        glow = linear(tint) if any(tint) else WHITE
    pbr = Pbr(
        roughness=1.0 if "roughness" in maps else share("pr", roughness),
        metallic=1.0 if "metallic" in maps else share("pm", 0),
        coat=share("pc", 0),
        coat_roughness=share("pcr", Pbr.coat_roughness),
        glow=glow,
        maps=maps,
    )
    return replace(material, _pbr=pbr)


def _pbr_maps(definition: _Definition, textures: Textures) -> dict[str, Map]:
    maps = {}
    for keyword, use in _PBR_MAPS.items():
        if use not in maps and (spellings := _spellings(definition, keyword)):
            path = textures.found(spellings, definition.library)
            if found := textures.deferred(path, str(path)):
                maps[use] = found
    return maps


def _float(word: bytes) -> float:
    return float(word.replace(b",", b"."))


def _is_default_grey(colour: Colour) -> bool:
    is_grey = max(colour) - min(colour) < _GREY_WITHIN
    return is_grey and any(abs(colour[0] - grey) < _DEFAULT_WITHIN for grey in _DEFAULT_GREYS)


def _spellings(definition: _Definition, keyword: str) -> list[str]:
    """Return the readings of the file name in a map statement, without its options."""
    text = uncommented(definition.statements.get(keyword, (0, b""))[1])
    name = _MAP_OPTION.sub(b"", text).strip().strip(b"\"'")
    # Blender writes a dot for an image that was never saved.
    return [] if name in (b"", b".") else [*decodings(name), *decodings(name.replace(b"\\ ", b" "))]


def _map(definition: _Definition, keyword: str, textures: Textures) -> _Map:
    """Find and decode the image of a map statement, with its scale and offset."""
    text = uncommented(definition.statements.get(keyword, (0, b""))[1])
    spellings = _spellings(definition, keyword)
    if not spellings:
        return _Map()
    options = {
        match["name"]: [_float(word) for word in match["numbers"].split()]
        for match in _MAP_OPTION.finditer(text)
        if match["name"]
    }
    scale = [*options.get(b"s", []), 1.0, 1.0]
    offset = [*options.get(b"o", []), 0.0, 0.0]
    path, image = textures.named(spellings, definition.library)
    return _Map(path, image, uv_transform_of([(scale[0], 0, offset[0]), (0, scale[1], offset[1])]))
