"""Reads the rows of a table in batches, and their cells as numbers, however these are written."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.kernels.types import Floats
from gabarites.runs.readers.table_header import PLAN, SPACE, Header

_BATCH = 300  # rows: so few that they are freed before the garbage collector is due
_NO_VALUE = ("", "na", "n/a", "nan", "none", "null")
# A number with marks between its thousands, and a number whose only mark is a point or a comma.
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_ONE_MARK = re.compile(r"[^.,' ]*[.,][^.,' ]*")
_TYPOGRAPHY = str.maketrans("\u2212\u00a0\u202f\u2019", "-  '")


class Batch(NamedTuple):
    """Some rows of a table, as the cells of each column and the line of each row."""

    columns: list[Sequence[str]]
    lines: list[int]


def batches_of(path: Path, stream: TextIO, header: Header, warnings: list[str]) -> Iterator[Batch]:
    """Yield the rows that follow the header. Empty rows, comments and repeated headers are passed over."""
    reader = csv.reader(stream, delimiter=header.separator, skipinitialspace=True)
    width = len(header.cells)
    x_column = header.columns["x"].position
    needed = 1 + max(header.columns[name].position for name in (PLAN if header.is_planar else SPACE))
    cut_short = None
    while True:
        rows = []
        lines = []
        first_line = reader.line_num
        for row in islice(reader, _BATCH):
            line = header.line + reader.line_num
            is_usual = len(row) == width and row[x_column][-1:].isdigit()
            if not is_usual and _holds_no_pose(row, header):
                continue
            if cut_short:
                raise GabaritesError(
                    f"{path}, line {cut_short}: it has too few cells for the header's {width}"
                )
            if len(row) < needed:
                cut_short = line
                continue
            if not is_usual and "".join(row[width:]).strip():
                raise GabaritesError(
                    f"{path}, line {line}: it has {len(row)} cells, but the header has {width};"
                    f" a cell that holds {header.separator!r} needs quotes"
                )
            rows.append(row if is_usual else (row + [""] * width)[:width])
            lines.append(line)
        if rows:
            yield Batch(list(zip(*rows)), lines)
        if reader.line_num == first_line:
            break
    if cut_short:  # as when a game crashes while it logs
        warnings.append(f"its last row, on line {cut_short}, is cut short and left out")


def _holds_no_pose(row: list[str], header: Header) -> bool:
    """Return whether a row is empty or only dashes, a comment, or the header again."""
    text = "".join(row).strip("\x1a\0 \t\u00a0-")
    return not text or text.startswith("#") or row[1:] == header.cells[1:]


class NumberReader:
    """Turns cells into numbers. One table may use a decimal point or a decimal comma, but not both."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._first_with_mark: dict[str, str] = {}  # for each decimal mark, a cell that has it and its line

    def numbers(self, title: str, cells: Sequence[str], lines: list[int]) -> Floats:
        """Return the cells of the column of this title as numbers, with NaN for an empty one."""
        try:
            values = np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            return np.array([self._number(title, cell, line) for cell, line in zip(cells, lines)])
        if "." not in self._first_with_mark:
            for cell, line in zip(cells, lines):
                if "." in cell:
                    self._note_mark(".", cell, line)
                    break
        return values

    def _number(self, title: str, cell: str, line: int) -> float:
        """Return the number in a cell that `float` alone cannot read, such as one with a decimal comma."""
        text = (cell if cell.isascii() else cell.translate(_TYPOGRAPHY)).strip()
        if text.lower() in _NO_VALUE:
            return math.nan
        grouped = _GROUPED.fullmatch(text)
        if grouped and not _ONE_MARK.fullmatch(text):  # such as 5,334,000 or 691.012,5
            text = text.replace(grouped[1], "")
        try:
            number = float(text.replace(",", "."))
        except ValueError:
            raise GabaritesError(
                f"{self._path}, line {line}: {title} must be a number, not {cell!r:.40}"
            ) from None
        for mark in ".,":
            if mark in text and mark not in self._first_with_mark:
                self._note_mark(mark, cell, line)
        return number

    def _note_mark(self, mark: str, cell: str, line: int) -> None:
        """Note the first use of a decimal mark, and refuse a table that has used the other."""
        self._first_with_mark[mark] = f"{cell.strip()!r:.40} on line {line}"
        if len(self._first_with_mark) > 1:
            cells = " and ".join(self._first_with_mark.values())
            raise GabaritesError(
                f"{self._path}: {cells} have different decimal marks;"
                " save it with one of them, and with no mark for thousands"
            )
