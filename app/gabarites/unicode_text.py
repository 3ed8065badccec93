"""Tells which Unicode encoding a file was saved in."""

import re

from charset_normalizer import CharsetMatch, from_bytes

_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]


def unicode_reading(content: bytes) -> CharsetMatch | None:
    """Return the bytes read as UTF-8, UTF-16 or UTF-32, or None if they are none of these.

    Almost any bytes spell ideographs in UTF-16, so such a reading counts only if it has ASCII separators.
    """
    matches = from_bytes(content, cp_isolation=_UNICODE, threshold=1)
    return next(
        (each for each in matches if each.encoding == "utf_8" or re.search("[\t\n\r =]", str(each))), None
    )
