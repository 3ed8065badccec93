"""The one error that bad input raises, and safe text for its messages."""

import unicodedata

BAD_INPUT = 2  # the exit status
# Unicode's categories of control and format characters, surrogates, and line and paragraph separators.
_UNPRINTABLE = ("Cc", "Cf", "Cs", "Zl", "Zp")


class GabaritesError(ValueError):
    """An error in the input. Its message is one line that names the cause."""


def plain(text: object) -> str:
    """Return text with its control characters spelled out, so that it cannot steer a terminal."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in _UNPRINTABLE else char for char in str(text)
    )
