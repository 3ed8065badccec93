"""Finds and decodes a model's images."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.finder import Finder
from gabarites.formats.material import Pixels
from gabarites.formats.mesh import ReadingLog

LARGEST_SIDE = 2048
# Pillow knows more, but some of those run other programs.
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF", "DDS", "PSD", "PPM", "SGI", "PCX", "TGA")
_STAND_INS = (".png", ".jpg", ".jpeg", ".tga", ".bmp", ".tif", ".tiff", ".webp", ".dds")

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # our own limit stands in for it


class Textures:
    """Decodes each image once. One that is missing or broken is a warning."""

    def __init__(self, finder: Finder, log: ReadingLog) -> None:
        self._finder, self._log = finder, log
        self._decoded: dict[Path | bytes, Pixels | None] = {}
        self._combined: dict[tuple[int, int], Pixels] = {}

    def combined(self, image: Pixels | None, mask: Pixels | None) -> Pixels | None:
        """Of two decoded images: the first, with the alpha that the mask gives, or solid if there is none.

        Materials that share their files share the result.
        """
        if (image is not None or mask is not None) and (id(image), id(mask)) not in self._combined:
            both = image if mask is None else _with_mask(image, mask)
            assert both is not None
            self._combined[id(image), id(mask)] = (
                _solid(both) if mask is None or not both[..., 3].any() else both
            )
        return self._combined.get((id(image), id(mask)))

    def note(self, spellings: Sequence[str], named_in: Path) -> None:
        """An image that is not drawn is still one of the model's files."""
        if path := self._finder.find(spellings, named_in.parent, _STAND_INS):
            self._log.files.append(path)

    def named(self, spellings: Sequence[str], named_in: Path) -> tuple[Path | None, Pixels | None]:
        path = self._finder.find(spellings, named_in.parent, _STAND_INS)
        if path is None:
            self._log.warn(f"{named_in.name}: cannot find the texture {spellings[0]}")
            return None, None
        self._log.files.append(path)
        image = self.decoded(path, str(path))
        return None if image is None else path, image

    def decoded(self, source: Path | bytes, name: str) -> Pixels | None:
        if source not in self._decoded:
            self._decoded[source] = None
            try:
                self._decoded[source] = _decode(source, name)
            except GabaritesError as error:
                self._log.warn(f"texture left out: {error}")
        return self._decoded[source]


def _decode(source: Path | bytes, name: str) -> Pixels:
    if isinstance(source, Path):
        limits.check_readable(source, limits.MODEL_BYTES)
    try:
        with Image.open(source if isinstance(source, Path) else io.BytesIO(source), formats=_FORMATS) as file:
            limits.check_count(name, file.width * file.height, limits.TEXTURE_PIXELS, "pixels")
            file.draft(None, (LARGEST_SIDE, LARGEST_SIDE))
            deep = file.mode.startswith("I")  # Pillow would clip 16-bit greys, not scale them
            image = (Image.fromarray((np.asarray(file) >> 8).astype(np.uint8)) if deep else file).convert(
                "RGBA"
            )
    except (GabaritesError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise GabaritesError(f"{name}: over the limit of {limits.TEXTURE_PIXELS:,} pixels") from error
    except Exception as error:  # decoders raise all kinds
        raise GabaritesError(
            f"{name}: damaged, or not an image format that is read; save it as PNG"
        ) from error
    shrink = min(LARGEST_SIDE / max(image.size), 1)
    return _resized(np.asarray(image), *(max(round(side * shrink), 1) for side in image.size))


def _resized(pixels: Pixels, width: int, height: int) -> Pixels:
    if pixels.shape[:2] == (height, width):
        return pixels
    # A channel at a time: resizing them together would blacken the colour under clear pixels.
    channels = Image.fromarray(pixels).split()
    return np.dstack(
        [np.asarray(each.resize((width, height), Image.Resampling.HAMMING)) for each in channels]
    )


def _with_mask(image: Pixels | None, mask: Pixels) -> Pixels:
    """`image`, or white, with the alpha that `mask` gives: its own if it has any, else its brightness."""
    has_alpha = mask[..., 3].min() < 255
    if mask is image:
        return image  # exporters name the colour image again to mean its alpha, even if it has none
    if image is None:
        image = np.full((1, 1, 4), 255, np.uint8)
    size = max(image.shape[1], mask.shape[1]), max(image.shape[0], mask.shape[0])
    mask = _resized(mask, *size)
    alpha = mask[..., 3] if has_alpha else np.asarray(Image.fromarray(mask).convert("L"))
    return np.dstack([_resized(image, *size)[..., :3], alpha])


def _solid(image: Pixels) -> Pixels:
    return image if image[..., 3].min() == 255 else np.dstack([image[..., :3], image[..., 3] | 255])
