"""Reads the text and the names in model files, in whatever encoding they were saved.

A name is kept as bytes until it is shown or compared: an OBJ, its MTL and the file system may each spell it
in a different code page.
"""

import codecs
import json
import unicodedata
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

from charset_normalizer import from_bytes, from_path

from gabarites.errors import GabaritesError
from gabarites.formats import limits

_BLOCK_BYTES = 1 << 20
_MOST_BLANKS = 80  # that are looked through for a backslash before a line end
# Marks left by joining files, spaces from web pages, and the minus sign of some locales.
_LOOKALIKES = {"\ufeff": b"", "\u00a0": b" ", "\u2212": b"-"}

_CODE_PAGES = ["utf_8", "cp1252", "cp1251", "cp932", "gbk", "cp949", "cp1250", "big5", "mac_roman"]


def whole_text(path: Path) -> str:
    """Return all of a file's text, in its likeliest encoding."""
    return str(from_path(path).best() or "")


def blocks_of(path: Path) -> Iterator[bytes]:
    """Yield the file in an ASCII-compatible encoding, in blocks of whole statements."""
    rest = b""
    for block in _ascii_compatible_blocks(path):
        rest += block
        cut = _end_of_last_statement(rest)
        limits.check_count(path, len(rest) - cut, limits.LINE_BYTES, "bytes in one line")
        if cut:
            yield _without_lookalikes(rest[:cut])
            rest = rest[cut:]
    yield _without_lookalikes(rest) + b"\n\n"  # two, in case the last line is continued


def _ascii_compatible_blocks(path: Path) -> Iterator[bytes]:
    """Yield the file's bytes, converted to UTF-8 if they are UTF-16 or UTF-32."""
    try:
        with path.open("rb") as stream:
            encoding = json.detect_encoding(stream.peek())
            blocks = iter(partial(stream.read, _BLOCK_BYTES), b"")
            if encoding.startswith("utf-8"):  # or a code page, which only its names depend on
                yield from blocks
            else:
                yield from (text.encode() for text in codecs.iterdecode(blocks, encoding, "replace"))
    except OSError as error:
        raise GabaritesError(f"cannot read {path}: {error.strerror or error}") from error


def _end_of_last_statement(text: bytes) -> int:
    """Return the offset just past the last line end that no backslash continues, or 0."""
    end = len(text) - 1  # a CR in the last byte may be half of a CRLF
    while (cut := max(text.rfind(b"\n", 0, end), text.rfind(b"\r", 0, end))) >= 0:
        end = cut
        if not text[max(cut - _MOST_BLANKS, 0) : cut].rstrip().endswith(b"\\"):
            return cut + (2 if text[cut : cut + 2] == b"\r\n" else 1)
    return 0


def _without_lookalikes(block: bytes) -> bytes:
    if not block.isascii():
        for lookalike, meant in _LOOKALIKES.items():
            block = block.replace(lookalike.encode(), meant)
    return block


@lru_cache(maxsize=4096)
def decodings(name: bytes) -> list[str]:
    """Return what a name spells in each code page, the likeliest first. A short name is often a tie."""
    matches = from_bytes(name, cp_isolation=_CODE_PAGES, threshold=10)
    ranked = sorted(
        matches, key=lambda each: (each.chaos, min(map(_CODE_PAGES.index, each.could_be_from_charset)))
    )
    return [str(match) for match in ranked]


def decoded_name(name: bytes) -> str:
    """Return a name as text, in its likeliest code page."""
    return decodings(name)[0]


def casefolded(name: str) -> str:
    """Return a form of a name that ignores letter case and the way that accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()
