"""Decodes the names in model files, whose code page is not known.

A name is kept as bytes until it is shown or compared: an OBJ, its MTL and the file system may each spell it
in a different code page.
"""

import unicodedata
from functools import lru_cache

from charset_normalizer import from_bytes

_CODE_PAGES = ["utf_8", "cp1252", "cp1251", "cp932", "gbk", "cp949", "cp1250", "big5", "mac_roman"]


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
