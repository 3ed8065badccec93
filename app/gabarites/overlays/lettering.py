"""The font and the colours of pictures that Pillow draws."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from PIL import ImageFont


def font_file() -> Path:
    """Return the path of the font that the panels use, without importing ImGui."""
    spec = find_spec("imgui_bundle")
    assert spec and spec.origin
    return Path(spec.origin).parent / "assets/fonts/Roboto/Roboto-Regular.ttf"


def font_of(pixels: int) -> ImageFont.FreeTypeFont:
    """Return the panels' font at a height in pixels."""
    return ImageFont.truetype(font_file(), pixels)


def levels(colour: Iterable[float]) -> tuple[int, ...]:
    """Return a colour of fractions as levels from 0 to 255."""
    return tuple(round(255 * part) for part in colour)
