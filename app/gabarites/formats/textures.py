"""Finds and decodes a model's images."""

import contextlib
import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, UnidentifiedImageError

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.finder import Finder
from gabarites.formats.material import Map, Pbr, Pixels
from gabarites.formats.mesh import ReadingLog

LARGEST_SIDE = 2048
# Pillow knows more, but some of those run other programs.
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF", "DDS", "PSD", "PPM", "SGI", "PCX", "TGA")
# Converters change an image's format and leave its name in the model as it was.
_OTHER_SUFFIXES = (".png", ".jpg", ".jpeg", ".tga", ".bmp", ".tif", ".tiff", ".webp", ".dds")

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # our own limit stands in for it

_BUMP = 0.004  # the height of white over black, as a share of the image's side
_GREY_WITHIN = 32  # levels between blue and red; a normal map has about 127


class Textures:
    """Finds and decodes the images of one model, each once. A missing or broken one gets a warning."""

    def __init__(self, finder: Finder, log: ReadingLog) -> None:
        self._finder = finder
        self._log = log
        self._decoded: dict[Path | bytes, Pixels | None] = {}
        self._made: dict[object, Pixels] = {}

    def combined(self, image: Pixels | None, mask: Pixels | None) -> Pixels | None:
        """Return the image with the alpha that a mask gives. With no mask, or a blank one, it is solid."""
        if mask is not None:
            image = self._once(_with_mask, image, mask)
        if image is None or (mask is not None and image[..., 3].any()):
            return image
        return self._once(_opaque, image)

    def cut(self, image: Pixels, least_alpha: float) -> Pixels:
        """Return the image with each pixel made solid or clear, by an alpha test."""
        return self._once(_cut, image, least_alpha)

    def mirrored(self, image: Pixels, across: bool, down: bool) -> Pixels:
        """Return the image with its reflections added, so that repeating it gives a mirrored repeat."""
        return self._once(mirrored, image, across, down) if across or down else image

    def _once(self, make: Callable[..., Pixels], *arguments: Any) -> Pixels:
        """Call a function once for the same arguments, so that materials share the image that it makes."""
        key = make, *(id(each) if isinstance(each, np.ndarray) else each for each in arguments)
        if key not in self._made:
            self._made[key] = make(*arguments)
        return self._made[key]

    def note(self, spellings: Sequence[str], named_in: Path) -> Path | None:
        """Log an image as one of the model's files, drawn or not, and return it if it exists."""
        if path := self._finder.find(spellings, named_in.parent, _OTHER_SUFFIXES):
            self._log.files.append(path)
        return path

    def deferred(self, source: Path | bytes | None, name: str, channel: int = 0) -> Map | None:
        """Check an image's header, and return a map to decode later. Return None if it cannot be read."""
        try:
            if source is not None:
                with _opened(source, name):
                    return Map(source, channel)
        except GabaritesError as error:
            self._log.warn(f"texture left out: {error}")
        return None

    def found(self, spellings: Sequence[str], named_in: Path) -> Path | None:
        """Return the image file that a path in the file `named_in` means, or warn and return None."""
        path = self.note(spellings, named_in)
        if path is None:
            self._log.warn(f"{named_in.name}: cannot find the texture {spellings[0]}")
        return path

    def named(self, spellings: Sequence[str], named_in: Path) -> tuple[Path | None, Pixels | None]:
        """Find and decode an image. Return its file and its pixels, or two Nones."""
        path = self.found(spellings, named_in)
        image = self.decoded(path, str(path)) if path else None
        return None if image is None else path, image

    def decoded(self, source: Path | bytes, name: str) -> Pixels | None:
        """Decode an image from its file or its bytes, or warn and return None."""
        if source not in self._decoded:
            self._decoded[source] = None
            try:
                self._decoded[source] = decode(source, name)
            except GabaritesError as error:
                self._log.warn(f"texture left out: {error}")
        return self._decoded[source]


@contextlib.contextmanager
def _opened(source: Path | bytes, name: str) -> Iterator[Image.Image]:
    """Open an image within the limits, and turn any failure to decode it into our own error."""
    if isinstance(source, Path):
        limits.check_readable(source, limits.MODEL_BYTES)
    try:
        with Image.open(source if isinstance(source, Path) else io.BytesIO(source), formats=_FORMATS) as file:
            limits.check_count(name, file.width * file.height, limits.TEXTURE_PIXELS, "pixels")
            yield file
    except (GabaritesError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise GabaritesError(f"{name}: over the limit of {limits.TEXTURE_PIXELS:,} pixels") from error
    except (UnidentifiedImageError, NotImplementedError) as error:
        raise GabaritesError(f"{name}: not an image format that is read; save it as PNG") from error
    except Exception as error:  # decoders raise all kinds
        raise GabaritesError(f"{name}: a damaged image ({error})") from error


def decode(source: Path | bytes, name: str) -> Pixels:
    """Decode an image to RGBA, scaled down to at most `LARGEST_SIDE`. `name` is for errors."""
    with _opened(source, name) as file:
        file.draft(None, (LARGEST_SIDE, LARGEST_SIDE))
        is_16_bit = file.mode.startswith("I")  # Pillow would clip such greys, not scale them
        eight_bit = Image.fromarray((np.asarray(file) >> 8).astype(np.uint8)) if is_16_bit else file
        image = eight_bit.convert("RGBA")
    shrink = min(LARGEST_SIDE / max(image.size), 1)
    return resized(np.asarray(image), *(max(round(side * shrink), 1) for side in image.size))


def content_of(source: Path | bytes) -> bytes:
    """Return an image as it is stored, without decoding it."""
    if isinstance(source, bytes):
        return source
    limits.check_readable(source, limits.MODEL_BYTES)
    return source.read_bytes()


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    """Return the image resampled to this size."""
    if pixels.shape[:2] == (height, width):
        return pixels
    # A channel at a time: resizing them together would blacken the colour under clear pixels.
    channels = Image.fromarray(pixels).split()
    return np.dstack(
        [np.asarray(each.resize((width, height), Image.Resampling.HAMMING)) for each in channels]
    )


def _with_mask(image: Pixels | None, mask: Pixels) -> Pixels:
    """Return the image, or white, with the mask's alpha. A mask with no alpha gives its brightness."""
    has_alpha = mask[..., 3].min() < 255
    if mask is image:
        return image  # exporters name the colour image again to mean its alpha, even if it has none
    if image is None:
        image = np.full((1, 1, 4), 255, np.uint8)
    size = max(image.shape[1], mask.shape[1]), max(image.shape[0], mask.shape[0])
    mask = resized(mask, *size)
    alpha = mask[..., 3] if has_alpha else np.asarray(Image.fromarray(mask).convert("L"))
    return np.dstack([resized(image, *size)[..., :3], alpha])


def _opaque(image: Pixels) -> Pixels:
    return image if image[..., 3].min() == 255 else np.dstack([image[..., :3], image[..., 3] | 255])


def _cut(image: Pixels, least_alpha: float) -> Pixels:
    return np.dstack([image[..., :3], (image[..., 3] >= 255 * least_alpha) * np.uint8(255)])


def mirrored(image: Pixels, across: bool, down: bool) -> Pixels:
    """Return the image with its reflection added to the right, below, or both."""
    height, width = image.shape[:2]
    return np.pad(image, [(0, height if down else 0), (0, width if across else 0), (0, 0)], "symmetric")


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
