"""Words and names that several layers share."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator

from gabarites.errors import GabaritesError


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 piece", "8 pieces" or "2 boxes"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural(noun)}"


def plural(noun: str) -> str:
    """Return the plural of a regular noun."""
    return f"{noun}es" if noun.endswith(("s", "x")) else f"{noun}s"


@contextlib.contextmanager
def errors_about(where: object) -> Iterator[None]:
    """Put the name of a file, or of a place in one, before the message of any error in the block."""
    try:
        yield
    except GabaritesError as error:
        raise GabaritesError(f"{where}: {error}") from error


class UniqueNames:
    """Hands out names that are not yet taken."""

    def __init__(self, taken: Iterable[str], separator: str = "-") -> None:
        self._taken = set(taken)
        self._separator = separator
        self._tries: Counter[str] = Counter()  # so that a thousand namesakes do not each count from 1

    def like(self, stem: str) -> str:
        """Take and return the first free one of `stem`, `stem-2`, `stem-3` and so on."""
        while True:
            self._tries[stem] += 1
            name = stem if self._tries[stem] == 1 else f"{stem}{self._separator}{self._tries[stem]}"
            if name and name not in self._taken:
                self._taken.add(name)
                return name
