"""Reads the columns of a table with DuckDB: from text, from Parquet or from memory."""

import csv
import glob
import gzip
import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.limits import check_count
from gabarites.kernels.types import Floats, Ints
from gabarites.late_imports import imported
from gabarites.runs import limits
from gabarites.runs.readers.table_header import Header, find_header
from gabarites.runs.recording import Progress, Source, Table, name_of

_BLOCK = 1 << 20  # characters
_LINES_ABOVE_HEADER = 100
_LONGEST_HEADER = 100_000  # characters
_END = "end of the rows"
# `number` gives NaN for an empty cell, and infinity for one that holds no number.
_MACROS = r"""
CREATE MACRO word(cell) AS trim(cell::VARCHAR, e' \t' || chr(160));
CREATE MACRO ungrouped(text) AS CASE
    WHEN regexp_full_match(text, '[+-]?\d{1,3}(,\d{3})+(,\d{3}|\.\d*)') THEN replace(text, ',', '')
    WHEN regexp_full_match(text, '[+-]?\d{1,3}(\.\d{3})+(\.\d{3}|,\d*)') THEN replace(text, '.', '')
    ELSE regexp_replace(text, '[\pZ''’](\d{3})', '\1', 'g') END;
CREATE MACRO number(cell) AS coalesce(try_cast(cell AS DOUBLE), CASE
    WHEN cell IS NULL THEN 'nan'::DOUBLE
    ELSE coalesce(try_cast(replace(cell::VARCHAR, ',', '.') AS DOUBLE), CASE
        WHEN lower(word(cell)) IN ('', 'na', 'n/a', '<na>', 'none', 'null') THEN 'nan'::DOUBLE
        ELSE try_cast(translate(ungrouped(word(cell)), ',' || chr(8722), '.-') AS DOUBLE) END,
    'inf'::DOUBLE) END);
CREATE MACRO seconds(cell) AS coalesce(try_cast(cell AS DOUBLE), CASE
    WHEN regexp_full_match(cell::VARCHAR, '(\d+:){2,3}\d+(\.\d*)?') THEN list_dot_product(
        list_resize(list_reverse(split(cell::VARCHAR, ':'))::DOUBLE[], 4, 0), [1, 60, 3600, 86400])
    ELSE number(cell) END);
"""


class Words(NamedTuple):
    """A column of text: its distinct words in order of appearance, and the index of each row's word."""

    names: list[str]
    codes: Ints


class Cells:
    """A table that is open in DuckDB, as the view `cells` with the columns c0, c1 and so on."""

    def __init__(self, source: Source, database: Any, folder: Path, progress: Progress) -> None:
        self.name = name_of(source)
        self.warnings: list[str] = []
        self.header: Header | None = None  # only a table in text has one
        self._may_hold_commas = False
        self._source = source
        self._database = database
        self._copy = folder / "rows.csv"
        if not isinstance(source, Path):
            self.titles = list(map(str, _keys_of(source)))
        elif source.suffix.lower() == ".parquet":
            table = database.read_parquet(glob.escape(str(source.absolute())), hive_partitioning=False)
            check_count(source, len(table), limits.SAMPLES, "rows")
            self.titles = table.columns
            table.select(", ".join(f"#{k + 1} AS c{k}" for k in range(len(self.titles)))).create_view("cells")
        else:
            self.header = self._open_text(source, progress)
            self.titles = self.header.titles
        self.where = f"{self.name}, line {self.header.line}" if self.header else str(self.name)

    def _open_text(self, path: Path, progress: Progress) -> Header:
        """Copy the rows below the header as UTF-8, which is what DuckDB reads.

        Comments, empty rows, rules of dashes and repeats of the header are left blank.
        """
        unpack: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with unpack(path, "rb") as file:
            encoding = json.detect_encoding(file.read(4))  # UTF-8, UTF-16 or UTF-32
        with (
            unpack(path, "rt", encoding=encoding, errors="backslashreplace") as text,
            self._copy.open("w", encoding="utf-8", newline="") as copy,
        ):
            top = [text.readline(_LONGEST_HEADER) for _ in range(_LINES_ABOVE_HEADER)]
            header = find_header(path, top)
            again = re.escape(top[header.line - 1].strip("\ufeff\n"))
            no_pose = re.compile(
                rf'\n(?!\d)(?:[ \t]*#.*|(?:[-,;| \t\xa0\x1a\0]|"")+|\ufeff?{again})$', re.MULTILINE
            )
            cell = f"[^\n{header.separator}]*[{header.separator}]"
            hidden_pose = re.compile(rf"\n[ \t]*#(?=.*\d)(?:{cell}){{{len(header.titles) - 1}}}")
            lines = header.line
            has_quotes = False
            block = "".join(top[header.line :]) + text.readline(_BLOCK)
            while block:
                block = f"\n{block}"
                hidden = "#" in block and not self.warnings and hidden_pose.search(block)
                if hidden:
                    line = lines + block.count("\n", 0, hidden.end())
                    self.warnings.append(f"rows that start with #, as on line {line}, are left out")
                block = no_pose.sub("\n", block)[1:]
                if header.separator == " ":
                    block = re.sub(r"(?m)^ +|(?<= ) +", "", block)
                has_quotes |= '"' in block
                self._may_hold_commas |= (has_quotes or header.separator != ",") and "," in block
                lines += block.count("\n")
                copy.write(block)
                check_count(path, lines - header.line, limits.SAMPLES, "rows")
                check_count(path, copy.tell(), limits.FILE_BYTES, "bytes")
                progress(min(copy.tell() / path.stat().st_size, 1))
                block = text.read(_BLOCK) + text.readline(_BLOCK)
            if has_quotes:  # without this, DuckDB silently drops all that follows a quote that stays open
                copy.write(f'\n"{_END}"\n')
        self._database.read_csv(
            glob.escape(str(self._copy)),
            columns={f"c{k}": "VARCHAR" for k in range(len(header.titles))},
            sep=header.separator,
            quotechar='"',
            escapechar='"',
            header=False,
            auto_detect=False,
            null_padding=True,
            parallel=not has_quotes,  # it cannot pad rows in parallel if a cell may hold a line end
        ).filter(f"c0 IS DISTINCT FROM '{_END}'").create_view("cells")
        return header

    def read(
        self, numbers: Mapping[str, Sequence[int]], words: Mapping[str, Sequence[int]]
    ) -> tuple[dict[str, Floats], dict[str, Words]]:
        """Return some fields, each from the first of its columns that has a value. One must be `time`.

        An empty cell gives NaN, and one that holds no number gives infinity.
        """
        if not isinstance(self._source, Path):  # its other columns may hold anything
            wanted = [k for positions in (*numbers.values(), *words.values()) for k in positions]
            self._database.register("cells", _arrays_of(self._source, wanted))
        cells = {
            name: f"coalesce({', '.join(f'c{k}' for k in positions)})"
            for name, positions in {**numbers, **words}.items()
        }
        fields = [f"{'seconds' if name == 'time' else 'number'}({cells[name]}) AS {name}" for name in numbers]
        fields += [f"coalesce({cells[name]}::VARCHAR, '') AS {name}" for name in words]
        commas = [f"contains({cells[name]}, ',')" for name in numbers] if self._may_hold_commas else ["false"]
        fields.append(f"({' OR '.join(commas)}) IS TRUE AS has_comma")
        self._database.execute(f"CREATE TABLE parsed AS SELECT {', '.join(fields)} FROM cells")
        columns = self._database.sql(f"SELECT has_comma, {', '.join(numbers)} FROM parsed").fetchnumpy()
        if columns.pop("has_comma").any():
            self._check_decimal_marks([cells[name] for name in numbers])
        texts = {name: self._words(name) for name in words}
        self._database.execute("DROP TABLE parsed")  # it is as large as the run
        return columns, texts

    def _words(self, name: str) -> Words:
        """Return a field of text, without the spaces round each word."""
        distinct = f"SELECT {name} FROM parsed GROUP BY {name} ORDER BY min(rowid)"
        self._database.execute(f"CREATE TYPE {name}_words AS ENUM ({distinct})")
        ((spellings,),) = self._database.sql(f"SELECT enum_range(NULL::{name}_words)").fetchall()
        if name == "id":
            check_count(self.name, len(spellings), limits.AGENTS, "agents")
        names: dict[str, int] = {}
        merged = np.array([names.setdefault(each.strip(), len(names)) for each in spellings], np.int64)
        codes = self._database.sql(f"SELECT enum_code({name}::{name}_words) AS code FROM parsed").fetchnumpy()
        return Words(list(names), merged[codes["code"]] if names else merged)

    def _check_decimal_marks(self, cells: list[str]) -> None:
        """Refuse a table that has both decimal points and decimal commas, since one may mark thousands."""
        uses = []
        for mark in ".,":
            pattern = f"[^{mark}]*\\d[{mark}]\\d[^.,]*"
            cases = " ".join(
                f"WHEN contains({cell}, '{mark}') AND regexp_full_match({cell}, '{pattern}') THEN {cell}"
                for cell in cells
            )
            numbered = f"SELECT CASE {cases} END AS cell, row_number() OVER () - 1 AS number FROM cells"
            first = self._database.sql(f"FROM ({numbered}) WHERE cell IS NOT NULL LIMIT 1").fetchall()
            if not first:
                return
            uses += first
        both = " and ".join(f"{cell.strip()!r:.40} on {self.place(row)}" for cell, row in uses)
        raise GabaritesError(
            f"{self.name}: {both} have different decimal marks;"
            " save it with one of them, and with no mark for thousands"
        )

    def place(self, row: int | np.integer) -> str:
        """Return where a row stands, such as "line 7"."""
        if not self.header:
            return f"row {row + 1}"
        # DuckDB numbers no lines, and passes over the empty ones.
        with self._copy.open(encoding="utf-8", newline="") as text:
            reader = csv.reader(text, delimiter=self.header.separator)
            next(islice(filter(None, reader), int(row), None), None)
            return f"line {self.header.line + reader.line_num}"

    def error(self, row: int | np.integer, problem: str) -> GabaritesError:
        """Return the error for a fault in a row."""
        return GabaritesError(f"{self.name}, {self.place(row)}: {problem}")

    def check(self, values: Floats, position: int, largest: float) -> None:
        """Raise an error for the first of a column's values that is no number, or is too large."""
        is_wrong = np.abs(values) > largest
        if is_wrong.any():
            row = is_wrong.argmax()
            title = self.titles[position].strip()
            ((text,),) = self._database.sql(
                f"SELECT word(c{position}) FROM cells LIMIT 1 OFFSET {row}"
            ).fetchall()
            if np.isinf(values[row]):
                raise self.error(row, f"{title} must be a number, not {text!r:.40}")
            raise self.error(
                row,
                f"{title} is {text!s:.40}, which is over the limit of {largest:g};"
                " if its unit is another, name it, as in time_ms or length_mm",
            )


@contextmanager
def opened_cells(source: Source, progress: Progress) -> Iterator[Cells]:
    """Open a table. DuckDB loads no extension, so it reaches nothing but local files."""
    duckdb = imported("duckdb")
    name = name_of(source)
    cells = None
    try:
        with TemporaryDirectory(prefix="gabarites-") as folder:
            settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
            with duckdb.connect(config={**settings, "temp_directory": folder}) as database:
                database.execute(f"SET enable_progress_bar = false; {_MACROS}")
                cells = Cells(source, database, Path(folder), progress)
                yield cells
    except (duckdb.Error, csv.Error) as error:
        line = re.search(r"CSV Error on Line: (\d+)", str(error))
        if line and cells and cells.header:
            raise GabaritesError(
                f"{name}, line {cells.header.line + int(line[1])}: it has more cells than the header,"
                f" or a quote that is never closed; a cell that holds {cells.header.separator!r} needs quotes"
            ) from error
        raise GabaritesError(
            f"{name}: not a table, or cut short: {str(error).splitlines()[0]:.200}"
        ) from error
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise GabaritesError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from error


def _keys_of(table: Any) -> list[Any]:
    """Return the titles of a mapping or a data frame."""
    return list(table if isinstance(table, Mapping) else getattr(table, "column_names", table.columns))


def _arrays_of(table: Table, positions: list[int]) -> dict[str, np.ndarray]:
    """Return some columns of a table in memory, as numbers or as text."""
    keys = _keys_of(table)
    arrays: dict[str, np.ndarray] = {}
    for position in positions:
        values = table[keys[position]]
        column = np.asarray(values, object if isinstance(values, list | tuple) else None)
        if column.ndim != 1 or any(len(each) != len(column) for each in arrays.values()):
            raise GabaritesError(
                f"the table's column {keys[position]!r:.40} must have one value for each row"
            )
        check_count("the table", len(column), limits.SAMPLES, "rows")
        if column.dtype.kind in "mM":
            column = (column - np.zeros(1, column.dtype)) / np.timedelta64(1, "s")
        elif column.dtype == object and set(map(type, column)) <= {float, np.float64}:
            column = column.astype(float)
        elif column.dtype.kind not in "fiu":
            texts = ("" if text in ("None", "nan", "<NA>") else text for text in map(str, column))
            column = np.fromiter(texts, object, len(column))
        arrays[f"c{position}"] = np.ascontiguousarray(column)
    return arrays
