"""Saves stills and recordings."""

import contextlib
import io
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from gabarites.errors import GabaritesError
from gabarites.files import Permit, save

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".gif": "GIF", ".webp": "WEBP"}
RECORDINGS = ("GIF", "WEBP")


def image_format(path: Path) -> str:
    """Return Pillow's name for the format that a file's suffix asks for."""
    if path.suffix.lower() not in _FORMATS:
        raise GabaritesError(f"cannot write {path}: its name must end in one of {', '.join(_FORMATS)}")
    return _FORMATS[path.suffix.lower()]


def unless_a_picture(path: Path) -> str | None:
    """Return the reason not to overwrite an existing file, or None if it is a picture."""
    with (
        contextlib.suppress(OSError, Image.DecompressionBombError),
        Image.open(path, formats=list(_FORMATS.values())),
    ):
        return None
    return "it is not a picture"


def save_images(
    path: Path, frames: Sequence[Image.Image], permit: Permit, seconds_a_frame: float = 0
) -> None:
    """Save one frame as a still, or several as a recording."""
    save(path, encoded(path, frames, seconds_a_frame), permit, unless_a_picture)


def encoded(path: Path, frames: Sequence[Image.Image], seconds_a_frame: float = 0) -> bytes:
    """Return the bytes of a still, or of a looping recording, in the format that the path asks for."""
    stream = io.BytesIO()
    kind = image_format(path)
    if kind == "GIF" and len(frames) > 1:
        frames = _with_one_palette(frames)
    first, *later = frames
    if later:
        timing = round(1000 * seconds_a_frame)
        first.save(stream, kind, save_all=True, append_images=later, duration=timing, loop=0, quality=85)
    else:
        first.save(stream, kind, quality=92)
    return stream.getvalue()


def _with_one_palette(frames: Sequence[Image.Image]) -> list[Image.Image]:
    """Return the frames reduced to the same 255 colours. With a palette each, the table would flicker."""
    samples = frames[:: max(1, len(frames) // 4)]
    strip = Image.new("RGB", (frames[0].width, frames[0].height * len(samples)))
    for row, frame in enumerate(samples):
        strip.paste(frame, (0, row * frame.height))
    palette = strip.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    return [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
