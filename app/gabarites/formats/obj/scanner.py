"""The compiled pass over an OBJ's bytes. It reads vertices and faces, and hands other lines to Python."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Indices, Indices1, Indices2, Ints, Ints1

Bytes = Annotated[NDArray[np.uint8], 1]

POSITION, UV, NORMAL, FACE, OTHER = range(5)
ABSENT = -1
BAD_INDEX = -2
MOST_NUMBERS = 7  # x y z r g b a

_LF, _CR, _SPACE, _HASH, _PLUS, _COMMA, _MINUS, _POINT, _SLASH, _ZERO, _BACKSLASH = b"\n\r #+,-./0\\"
_E, _F, _N, _O, _T, _V = b"efnotv"
_LOWER = 32  # the bit that makes a letter lower case
_LARGEST_POWER = 308  # of ten that a double holds
_POWERS_OF_TEN = 10.0 ** np.arange(_LARGEST_POWER + 1)
_LINE = 3  # the place of the line number in a scanner's totals, after the counts of POSITION, UV and NORMAL


class Scan(NamedTuple):
    """One block's statements in file order, as a kind and a line number each, and what they hold."""

    kinds: Bytes
    lines: Indices
    numbers: Floats  # a row for each POSITION, UV and NORMAL; NaN for what is missing or not a number
    sizes: Indices  # the corners of each FACE; BAD_INDEX where it cannot be read
    corners: Indices  # position, uv and normal, counted from 0; or ABSENT, or BAD_INDEX
    spans: Indices  # where each OTHER starts and ends


class Scanner:
    """Scans the blocks of one file in turn. A scan's arrays are overwritten by the next."""

    def __init__(self) -> None:
        self._totals = np.array([0, 0, 0, 1], np.int64)
        self._room = self._allocate(0)

    def scan(self, block: bytes) -> Scan:
        """Scan the next block, which must end with a line end."""
        most = len(block) // 2 + 1  # a statement or a corner takes at least two bytes
        if most > len(self._room.kinds):
            self._room = self._allocate(most + most // 8)
        room = self._room
        statements, rows, faces, corners, others = _scan(np.frombuffer(block, np.uint8), self._totals, *room)
        counts = statements, statements, rows, faces, corners, others
        return Scan._make(np.asarray(array)[:count] for array, count in zip(room, counts))

    @staticmethod
    def _allocate(most: int) -> Scan:
        """Return arrays with room for the worst case. Pages that are never written take no memory."""
        return Scan(
            np.empty(most, np.uint8),
            np.empty(most, np.int32),
            np.empty((most, MOST_NUMBERS)),
            np.empty(most, np.int32),
            np.empty((most, 3), np.int32),
            np.empty((most, 2), np.int32),
        )


# A block ends with a line end, at which every loop below stops.


@inlined
def _ends_line(byte: int) -> bool:
    return (byte == _LF) | (byte == _CR)


@inlined
def _ends_word(byte: int) -> bool:
    return (byte <= _SPACE) | (byte == _HASH) | (byte == _BACKSLASH)


@inlined
def _is_digit(byte: int) -> bool:
    return (byte >= _ZERO) & (byte <= _ZERO + 9)


@inlined
def _past_sign(text: Bytes, at: int) -> int:
    return at + 1 if (text[at] == _MINUS) | (text[at] == _PLUS) else at


@inlined
def _next_word(text: Bytes, at: int) -> int:
    """Skip blanks and continued line ends, and return where the next word or line end is."""
    continued = False
    while at < len(text) - 1:
        byte = text[at]
        if _ends_line(byte):
            if not continued:
                break
            continued = byte == _CR and text[at + 1] == _LF
        elif byte == _BACKSLASH:
            continued = True
        elif byte > _SPACE:
            break
        at += 1
    return at


@inlined
def _number(text: Bytes, at: int) -> tuple[float, int, int]:
    """Parse a decimal number, exactly up to 15 digits.

    Return its value or NaN, the byte of its decimal mark or 0, and the end of the word.
    """
    sign = -1.0 if text[at] == _MINUS else 1.0
    at = _past_sign(text, at)
    whole = 0
    digits = 0
    power = 0
    mark = 0
    while True:
        byte = text[at]
        if _is_digit(byte):
            digits += 1
            if whole < 10**17:
                whole = whole * 10 + (byte - _ZERO)
                if mark != 0:
                    power -= 1
            elif mark == 0:
                power += 1
        elif mark == 0 and (byte == _POINT or (byte == _COMMA and text[at + 1] > _SPACE)):
            mark = byte
        else:
            break
        at += 1
    if text[at] | _LOWER == _E:
        step = -1 if text[at + 1] == _MINUS else 1
        at = _past_sign(text, at + 1)
        if not _is_digit(text[at]):
            digits = 0
        exponent = 0
        while _is_digit(text[at]):
            exponent = exponent * 10 + (text[at] - _ZERO) if exponent < 9999 else exponent
            at += 1
        power += step * exponent
    if text[at] == _COMMA:  # as in `v 1.0, 2.0, 3.0`
        at += 1
    # Microsoft's C runtime prints 1.#QNAN, -1.#IND and 1.#INF.
    if not _ends_word(text[at]) or (text[at] == _HASH and text[at - 1] == mark):
        digits = 0
        while text[at] > _SPACE:
            at += 1
    scale = _POWERS_OF_TEN[_LARGEST_POWER if abs(power) > _LARGEST_POWER else abs(power)]
    value = whole / scale if power < 0 else whole * scale
    return sign * value if digits else math.nan, mark, at


@inlined
def _read_numbers(text: Bytes, at: int, numbers: Floats, row: int) -> int:
    """Parse the numbers of a `v`, `vt` or `vn` line into a row, and return where they end."""
    first_mark = 0
    for column in range(MOST_NUMBERS):
        numbers[row, column] = math.nan
    for column in range(MOST_NUMBERS):
        at = _next_word(text, at)
        if _ends_word(text[at]):
            break
        value, mark, at = _number(text, at)
        numbers[row, column] = value
        if mark and column < 3:
            if first_mark and mark != first_mark:  # beside 0.5, the comma of 1,250 may group thousands
                numbers[row, column] = math.nan
            first_mark = mark
    return at


@inlined
def _read_corner(text: Bytes, at: int, totals: Ints, corners: Indices, row: int) -> int:
    """Parse one corner of a face, such as 7/2/5, into a row, and return where it ends."""
    for column in range(3):
        start = at
        relative = text[at] == _MINUS
        index = 0
        at = _past_sign(text, at)
        while _is_digit(text[at]):
            index = index * 10 + (text[at] - _ZERO) if index < 10**8 else index
            at += 1
        index = totals[column] - index if relative and index else index - 1
        corners[row, column] = ABSENT if at == start else BAD_INDEX if index < 0 else index
        if text[at] == _SLASH:
            at += 1
    return at


@inlined
def _kind_of(text: Bytes, at: int) -> tuple[int, int]:
    """Return the kind of the statement that starts here, and where its keyword ends."""
    first, second = text[at] | _LOWER, text[at + 1] | _LOWER
    if _ends_word(text[at + 1]):
        return POSITION if first == _V else FACE if first == _F else OTHER, at + 1
    if _ends_word(text[at + 2]):
        if first == _V:
            return UV if second == _T else NORMAL if second == _N else OTHER, at + 2
        if first == _F and second == _O:
            return FACE, at + 2
    return OTHER, at


@kernel(KernelGroup.LOAD)
def _scan(
    text: Bytes,
    totals: Ints1,
    kinds: Bytes,
    lines: Indices1,
    numbers: Floats2,
    sizes: Indices1,
    corners: Indices2,
    spans: Indices2,
) -> tuple[int, int, int, int, int]:
    """Fill the arrays of a `Scan` from a block of text.

    Return the numbers of statements, rows of numbers, faces, corners and other statements.
    """
    at = 0
    statement = row = face = corner = other = 0
    while at < len(text):
        start = at
        if text[at] <= _SPACE:
            at += 1
        elif text[at] != _HASH:
            kind, at = _kind_of(text, at)
            kinds[statement] = kind
            lines[statement] = totals[_LINE]
            statement += 1
            if kind < FACE:
                at = _read_numbers(text, at, numbers, row)
                totals[kind] += 1
                row += 1
            elif kind == FACE:
                size = 0
                while size >= 0:
                    at = _next_word(text, at)
                    if _ends_word(text[at]):
                        break
                    at = _read_corner(text, at, totals, corners, corner)
                    corner += 1
                    size = size + 1 if _ends_word(text[at]) else BAD_INDEX
                sizes[face] = size
                face += 1
            else:
                while not _ends_line(text[at]):
                    at = _next_word(text, at) if text[at] == _BACKSLASH and text[at - 1] < 128 else at + 1
                spans[other, 0], spans[other, 1] = start, at
                other += 1
        if text[start] > _SPACE:
            while not _ends_line(text[at]):
                at += 1
        for passed in range(start, at):
            if _ends_line(text[passed]):
                begins_crlf = text[passed] == _CR and passed + 1 < len(text) and text[passed + 1] == _LF
                if not begins_crlf:
                    totals[_LINE] += 1
    return statement, row, face, corner, other
