"""Reads a run from a table with a row for each pose of each agent."""

import csv
import unicodedata
from array import array
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.limits import check_count
from gabarites.kernels.types import Floats, Ints
from gabarites.runs import limits
from gabarites.runs.readers.headings import checked_headings
from gabarites.runs.readers.table_cells import Batch, NumberReader, batches_of
from gabarites.runs.readers.table_header import PLAN, SIDES, SPACE, Header, find_header
from gabarites.runs.recording import PLAN_FROM_OURS, Agent, Progress, Recording, Size, some_of
from gabarites.runs.tracks import Tracks, plan_poses
from gabarites.unicode_text import unicode_reading

_SAMPLE_BYTES = 4096
_BLOCK_BYTES = 1 << 20
_LINES_ABOVE_HEADER = 100
_LONGEST_HEADER = 100_000  # characters
_SAME_SIZE_WITHIN = 0.01  # metres
_UNIT_WITHIN = 0.05  # quaternions that were logged with two decimals pass
_LONG_PAUSE = 20  # times an agent's usual step
_FAR_MOVE = 10  # metres


def read_table(path: Path, progress: Progress) -> Recording:
    """Read a CSV or TSV file of a run in plan or in space."""
    warnings: list[str] = []
    try:
        size = path.stat().st_size
        with _opened(path) as stream:
            top = islice(iter(partial(stream.readline, _LONGEST_HEADER), ""), _LINES_ABOVE_HEADER)
            header = find_header(path, top)
            stream.seek(0)
            for _ in range(header.line):
                stream.readline()
            samples = _Samples(path, header)
            for batch in batches_of(path, stream, header, warnings):
                samples.add(batch)
                progress(stream.buffer.tell() / size)
    except csv.Error as error:
        raise GabaritesError(f"{path}: not a table, or a quote in it is never closed: {error}") from error
    except OSError as error:
        raise GabaritesError(f"cannot read {path}: {error.strerror or error}") from error
    agents = samples.agents(warnings)
    tracks = samples.tracks(warnings)
    warnings += _spelling_warnings(agents) + _pause_warnings(agents, tracks)
    speeds, lane_changes = np.full(len(tracks.times), np.nan), np.zeros(len(tracks.times), bool)
    to_log = PLAN_FROM_OURS if header.is_planar else np.eye(3)
    return Recording(agents, tracks, warnings, speeds, lane_changes, to_log, is_planar=header.is_planar)


def _opened(path: Path) -> TextIO:
    """Open a table as text, unless it has too many rows. Bytes that are not Unicode are spelled out."""
    with path.open("rb") as file:
        reading = unicode_reading(file.read(_SAMPLE_BYTES))
        rows = sum(block.count(b"\n") for block in iter(partial(file.read, _BLOCK_BYTES), b""))
    check_count(path, rows, limits.SAMPLES, "rows")
    return path.open(encoding=reading.encoding if reading else "utf-8", errors="backslashreplace", newline="")


class _Samples:
    """Gathers the rows of a table as compact columns, and then sorts them into agents and tracks."""

    def __init__(self, path: Path, header: Header) -> None:
        self._path = path
        self._header = header
        self._reader = NumberReader(path)
        self._numbers: dict[str, int] = {}  # of the agents, by id
        self._types: dict[int, str] = {}
        self._agent_of_row = array("i")
        self._lines = array("i")
        self._columns = {name: array("d") for name in (PLAN if header.is_planar else SPACE) if name != "id"}
        self._least_sides = np.full((len(SIDES), limits.AGENTS), np.nan)
        self._most_sides = self._least_sides.copy()

    def add(self, batch: Batch) -> None:
        """Check a batch of rows, and keep what they hold."""
        columns = self._header.columns
        ids = list(map(str.strip, batch.columns[columns["id"].position]))
        if not all(ids):
            raise self._error(batch.lines[ids.index("")], f"{columns['id'].title} is empty")
        owners = [self._numbers.setdefault(each, len(self._numbers)) for each in ids]
        check_count(self._path, len(self._numbers), limits.AGENTS, "agents")
        self._agent_of_row.extend(owners)
        self._lines.extend(batch.lines)
        check_count(self._path, len(self._lines), limits.SAMPLES, "rows")
        for name, column in self._columns.items():
            largest = limits.LARGEST_TIME if name == "time" else limits.LARGEST_COORDINATE
            values = self._values(name, batch, largest)
            if name != "heading" and np.isnan(values).any():
                raise self._error(
                    batch.lines[np.isnan(values).argmax()], f"{columns[name].title} has no value"
                )
            column.frombytes(values.tobytes())
        agent_numbers = np.array(owners)
        for side, name in enumerate(SIDES):
            if name in columns:
                values = self._values(name, batch, limits.LARGEST_SIZE)
                if (values < 0).any():
                    raise self._error(
                        batch.lines[(values < 0).argmax()], f"{columns[name].title} is negative"
                    )
                values[values == 0] = np.nan  # as some loggers write a size that they do not know
                np.fmin.at(self._least_sides[side], agent_numbers, values)
                np.fmax.at(self._most_sides[side], agent_numbers, values)
        if "type" in columns:
            types = batch.columns[columns["type"].position]
            self._types.update((owner, name) for owner, name in zip(owners, types) if name)

    def _values(self, name: str, batch: Batch, largest: float) -> Floats:
        """Return a batch's numbers of one field in our units, unless one is too large."""
        column = self._header.columns[name]
        cells = batch.columns[column.position]
        assert column.unit
        values = self._reader.numbers(column.title, cells, batch.lines) * column.unit
        is_too_large = np.abs(values) > largest
        if is_too_large.any():
            row = int(is_too_large.argmax())
            raise self._error(
                batch.lines[row],
                f"{column.title} is {cells[row]:.40}, which is over the limit of {largest / column.unit:g};"
                f" if its unit is another, name it, as in {'time_ms' if name == 'time' else 'length_mm'}",
            )
        return values

    def _error(self, line: int, problem: str) -> GabaritesError:
        return GabaritesError(f"{self._path}, line {line}: {problem}")

    def agents(self, warnings: list[str]) -> list[Agent]:
        """Return the agents, each with the largest size that was logged for it."""
        if not self._numbers:
            raise self._error(self._header.line, "there are no rows below this header")
        ids = list(self._numbers)
        most = self._most_sides[:, : len(ids)]
        changes = (most - self._least_sides[:, : len(ids)] > _SAME_SIZE_WITHIN).any(axis=0)
        if changes.any():
            changing = some_of(ids[number] for number in np.flatnonzero(changes))
            warnings.append(f"the size of {changing} changes from row to row; the largest is used")
        return [
            Agent(name, self._types.get(number, "").strip(), Size(*sides))
            for number, (name, sides) in enumerate(zip(ids, most.T.tolist()))
        ]

    def tracks(self, warnings: list[str]) -> Tracks:
        """Return the samples as a track for each agent. The columns are given up as they are sorted."""
        order = self._order()
        owners = np.frombuffer(self._agent_of_row, np.intc)[order]
        lines = np.frombuffer(self._lines, np.intc)[order]
        firsts = np.searchsorted(owners, np.arange(len(self._numbers) + 1))

        def take(name: str) -> Floats:
            return np.frombuffer(self._columns.pop(name))[order]

        times = take("time")
        if self._header.is_planar:
            x, y = take("x"), take("y")
            column = self._header.columns["heading"]
            headings = checked_headings(self._path, column, take("heading"), (x, y), firsts, lines, warnings)
            if "z" in self._header.columns:
                warnings.append("its column z is ignored; a run in space needs qx, qy, qz and qw too")
            return Tracks(firsts, times, *plan_poses(x, y, headings))
        positions = np.column_stack([take(name) for name in "xyz"])
        rotations = np.column_stack([take(name) for name in ("qx", "qy", "qz", "qw")])
        norms = np.sqrt(np.einsum("ij,ij->i", rotations, rotations))
        is_wrong = np.abs(norms - 1) > _UNIT_WITHIN
        if is_wrong.any():
            raise self._error(lines[is_wrong].min(), "qx, qy, qz and qw are not a unit quaternion")
        rotations /= norms[:, None]
        return Tracks(firsts, times, positions, rotations)

    def _order(self) -> Ints:
        """Return the rows by agent and time, less any that repeat another. Refuse two poses at one time."""
        owners = np.frombuffer(self._agent_of_row, np.intc)
        times = np.frombuffer(self._columns["time"])
        order = np.lexsort((times, owners))
        repeats = np.flatnonzero((np.diff(owners[order]) == 0) & (np.diff(times[order]) == 0))
        earlier, later = order[repeats], order[repeats + 1]
        differs = np.zeros(len(repeats), bool)
        for column in self._columns.values():
            values = np.frombuffer(column)
            differs |= np.nan_to_num(values[earlier]) != np.nan_to_num(values[later])
        if differs.any():
            first = np.where(differs, later, len(order)).argmin()
            row = earlier[first]
            name = list(self._numbers)[owners[row]]
            raise self._error(
                self._lines[later[first]],
                f"{name!r:.40} has two poses at the time {times[row]:.12g} s;"
                f" the other is on line {self._lines[row]}",
            )
        return np.delete(order, repeats + 1)


def _spelling_warnings(agents: list[Agent]) -> list[str]:
    """Warn of the first two ids that may be one id, typed in two ways."""
    seen: dict[str, str] = {}
    for agent in agents:
        other = seen.setdefault(unicodedata.normalize("NFKC", agent.id).casefold().rstrip(".\0"), agent.id)
        if other != agent.id:
            return [f"the ids {other!a:.40} and {agent.id!a:.40} are taken as two agents"]
    return []


def _pause_warnings(agents: list[Agent], tracks: Tracks) -> list[str]:
    """Warn of agents that move far during a long pause in their samples, as one that respawns does."""
    pausing = []
    for agent, first, last in zip(agents, tracks.firsts, tracks.firsts[1:]):
        steps = np.diff(tracks.times[first:last])
        if len(steps) and steps.max() > _LONG_PAUSE * steps.min():
            rows = first + np.flatnonzero(steps > _LONG_PAUSE * np.median(steps))
            moves = np.linalg.norm(tracks.positions[rows + 1] - tracks.positions[rows], axis=1)
            if (moves > _FAR_MOVE).any():
                pausing.append(agent.id)
    if not pausing:
        return []
    return [
        f"the samples of {some_of(pausing)} have a long pause, which is crossed in a straight line;"
        " give an agent that leaves and comes back a new id"
    ]
