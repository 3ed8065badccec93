"""Reads the text of model files, in whatever encoding it was saved.

The syntax of OBJ, MTL and STL is ASCII, so only names depend on the encoding. A name is kept as bytes until
it is shown or compared: the OBJ, its MTL and the file system may each spell it in a different code page.
"""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from charset_normalizer import from_bytes

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.toml_file import unicode_reading

_BLOCK_BYTES = 1 << 20
_SAMPLE_BYTES = 4096
_CODE_PAGES = ["utf_8", "cp1252", "cp1251", "cp932", "gbk", "cp949", "cp1250", "big5", "mac_roman"]
# Marks left by joining files, spaces from web pages, and the minus sign of some locales.
_LOOKALIKES = {"\ufeff": b"", "\u00a0": b" ", "\u2212": b"-"}
# 3ds Max names materials `Material #25`, and others name them for a colour, `#ff8800`.
_COMMENT = re.compile(rb"\s+#(?![0-9]|[0-9a-fA-F]{6}\b).*", re.DOTALL)
# After a byte above 127, a backslash may be the second half of a Shift JIS character.
_CONTINUATION = re.compile(rb"(?<![\x80-\xff])\\[ \t]*(?:\r\n?|\n)")


def whole_text(path: Path) -> str:
    """Return all of a file's text, from Unicode or else from the likeliest code page."""
    content = path.read_bytes()
    return str(unicode_reading(content) or from_bytes(content).best() or "")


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
            block = stream.read(_SAMPLE_BYTES)
            guess = unicode_reading(block)
            decoder = None
            if guess and guess.encoding != "utf_8":
                decoder = codecs.getincrementaldecoder(guess.encoding)("replace")
            while block:
                yield decoder.decode(block).encode() if decoder else block
                block = stream.read(_BLOCK_BYTES)
    except OSError as error:
        raise GabaritesError(f"cannot read {path}: {error.strerror or error}") from error


def _end_of_last_statement(text: bytes) -> int:
    """Return the offset just past the last line end that no backslash continues, or 0."""
    end = len(text) - 1  # a CR in the last byte may be half of a CRLF
    while (cut := max(text.rfind(b"\n", 0, end), text.rfind(b"\r", 0, end))) >= 0:
        end = cut
        if not text[max(cut - 80, 0) : cut].rstrip().endswith(b"\\"):
            return cut + (2 if text[cut : cut + 2] == b"\r\n" else 1)
    return 0


def _without_lookalikes(block: bytes) -> bytes:
    if not block.isascii():
        for lookalike, meant in _LOOKALIKES.items():
            block = block.replace(lookalike.encode(), meant)
    return block


def split_statement(line: bytes) -> tuple[str, bytes]:
    """Return a statement's keyword in lower case, and the rest of it with continued lines joined."""
    keyword, *rest = _CONTINUATION.sub(b" ", line).strip(b"\0\x1a \t\r\n").split(None, 1) or [b""]
    return keyword.lower().decode("latin-1"), b"".join(rest)


def statements_of(text: bytes) -> Iterator[tuple[int, str, bytes]]:
    """Yield the line number, the keyword and the rest of each statement."""
    begun = b""
    for number, line in enumerate(text.splitlines(keepends=True), 1):
        if line.lstrip().startswith(b"#"):
            continue
        begun += line
        if not _CONTINUATION.search(line):
            yield number, *split_statement(begun)
            begun = b""


def uncommented(name: bytes) -> bytes:
    """Return a name without its trailing comment or its quotes."""
    name = b"" if name.startswith(b"# ") else _COMMENT.sub(b"", name)
    return name[1:-1] if len(name) > 1 and name[0] == name[-1] == ord('"') else name


@lru_cache(maxsize=4096)
def readings(name: bytes) -> list[str]:
    """Return what a name spells in each code page, the likeliest first. A short name is often a tie."""
    matches = from_bytes(name, cp_isolation=_CODE_PAGES, threshold=10)
    ranked = sorted(
        matches, key=lambda each: (each.chaos, min(map(_CODE_PAGES.index, each.could_be_from_charset)))
    )
    return [str(match) for match in ranked]


def shown(name: bytes) -> str:
    """Return the likeliest reading of a name."""
    return readings(name)[0]


def folded(name: str) -> str:
    """Return a form of a name that ignores letter case and the way that accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()
