"""The one error that bad input raises."""

import unicodedata

BAD_INPUT = 2  # the exit status


class GabaritesError(ValueError):
    """Bad input. The message is one line that names the cause."""


def plain(text: object) -> str:
    """Text from a file with its control characters spelled out, so that it cannot steer a terminal."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") else char
        for char in str(text)
    )
