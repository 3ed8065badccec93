"""Reads a run from a table with a row for each pose of each agent."""

import unicodedata

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.kernels.types import Floats, Ints
from gabarites.runs import limits
from gabarites.runs.readers.conventions import Log
from gabarites.runs.readers.headings import Convention
from gabarites.runs.readers.table_cells import Cells, Words
from gabarites.runs.readers.table_header import QUATERNION, SIDES, Column, columns_of
from gabarites.runs.recording import Agent, Size, some_of

_SAME_SIZE_WITHIN = 0.01  # metres
_UNIT_WITHIN = 0.05  # quaternions that were logged with two decimals pass
_LARGEST = {
    "time": limits.LARGEST_TIME,
    "longitude": 360,
    "latitude": 90,
    **dict.fromkeys(SIDES, limits.LARGEST_SIZE),
}
_OPTIONAL = ("heading", "speed", *SIDES)


def read_table(cells: Cells) -> Log:
    """Read a table of a run in plan or in space."""
    columns = columns_of(cells.where, cells.titles)
    positions = {name: [column.position] for name, column in columns.items()}
    texts: dict[str, list[int]] = {name: positions.pop(name) for name in ("id", "type") if name in columns}
    numbers, words = cells.read(positions, texts)
    if "qw" not in numbers and "z" in numbers and np.isnan(numbers["z"]).all():
        del numbers["z"]
    count = _whole_rows(cells, columns, numbers, words["id"])
    numbers = {name: _checked(cells, name, columns[name], values[:count]) for name, values in numbers.items()}
    owners = words["id"].codes[:count]
    ids = words["id"].names[: owners.max() + 1]
    if "" in ids:
        raise cells.error((owners == ids.index("")).argmax(), f"{columns['id'].title} is empty")

    sides = [numbers.pop(name, None) for name in SIDES]
    speeds = numbers.pop("speed", None)
    order = _order(cells, ids, owners, numbers)
    firsts = np.searchsorted(owners[order], np.arange(len(ids) + 1))
    sizes = _sizes(ids, [None if side is None else side[order] for side in sides], firsts, cells.warnings)
    types = _types(words["type"], order, firsts) if "type" in words else [""] * len(ids)
    agents = [Agent(*each) for each in zip(ids, types, sizes)]

    def take(name: str) -> Floats:
        return numbers.pop(name)[order]

    is_geographic = "longitude" in numbers
    log = Log(
        agents,
        firsts,
        take("time"),
        take("longitude" if is_geographic else "x"),
        take("latitude" if is_geographic else "y"),
        z=take("z") if "z" in numbers else None,
        speeds=None if speeds is None else speeds[order],
        is_geographic=is_geographic,
        warnings=cells.warnings + _spelling_warnings(ids),
    )
    if "qw" in numbers:
        log.quaternions = _unit_quaternions(
            cells, np.column_stack([take(name) for name in QUATERNION]), order
        )
    elif "heading" in numbers:
        log.headings = take("heading")
        log.heading_title = columns["heading"].title
        log.convention = Convention(unit=columns["heading"].unit or 1)
        is_empty = np.isnan(log.headings)
        is_gap = is_empty & ~np.logical_and.reduceat(is_empty, firsts[:-1]).repeat(np.diff(firsts))
        if is_gap.any():
            raise cells.error(order[is_gap].min(), f"{log.heading_title} has no value")
    return log


def _whole_rows(cells: Cells, columns: dict[str, Column], numbers: dict[str, Floats], ids: Words) -> int:
    """Return the count of rows, less a last one that is cut short, as when a game crashes while it logs."""
    count = len(ids.codes)
    if cells.header and count > 1:
        poses = [name for name in numbers if name not in ("speed", *SIDES)]
        last = max(poses, key=lambda name: columns[name].position)
        its_own = numbers[last][:-1][ids.codes[:-1] == ids.codes[-1]]
        is_unlogged = last == "heading" and np.isnan(its_own).all() and np.isfinite(numbers.get("y", [0])[-1])
        if np.isnan(numbers[last][-1]) and not is_unlogged:
            count -= 1
            cells.warnings.append(f"its last row, on {cells.place(count)}, is cut short and left out")
    if not count:
        raise GabaritesError(f"{cells.where}: there are no rows below the header")
    return count


def _checked(cells: Cells, name: str, column: Column, values: Floats) -> Floats:
    """Return a column in metres and seconds, unless a value is missing or wrong. Headings stay as logged."""
    assert column.unit
    if name == "speed":
        return np.where(np.isfinite(values), np.abs(values) * column.unit, np.nan)
    cells.check(values, column.position, _LARGEST.get(name, limits.LARGEST_COORDINATE) / column.unit)
    if name not in _OPTIONAL and np.isnan(values).any():
        raise cells.error(np.isnan(values).argmax(), f"{column.title} has no value")
    if name in SIDES and (values < 0).any():
        raise cells.error((values < 0).argmax(), f"{column.title} is negative")
    return values if name == "heading" or column.unit == 1 else values * column.unit


def _order(cells: Cells, ids: list[str], owners: Ints, poses: dict[str, Floats]) -> Ints:
    """Return the rows by agent and time, less any that repeat another. Refuse two poses at one time."""
    times = poses["time"]
    order = np.lexsort((times, owners.astype(np.min_scalar_type(len(ids)))))  # small integers sort faster
    repeats = np.flatnonzero((np.diff(owners[order]) == 0) & (np.diff(times[order]) == 0))
    earlier, later = order[repeats], order[repeats + 1]
    differs = np.zeros(len(repeats), bool)
    for values in poses.values():
        differs |= np.nan_to_num(values[earlier]) != np.nan_to_num(values[later])
    if differs.any():
        first = np.where(differs, later, len(order)).argmin()
        row = earlier[first]
        raise cells.error(
            later[first],
            f"{ids[owners[row]]!r:.40} has two poses at the time {times[row]:.12g} s;"
            f" the other is on {cells.place(row)}",
        )
    return np.delete(order, repeats + 1)


def _sizes(ids: list[str], sides: list[Floats | None], firsts: Ints, warnings: list[str]) -> list[Size]:
    """Return the largest size that was logged for each agent."""
    most = np.full((len(sides), len(ids)), np.nan)
    changes = np.zeros(len(ids), bool)
    for number, values in enumerate(sides):
        if values is not None:
            values[values == 0] = np.nan  # as some loggers write a size that they do not know
            most[number] = np.fmax.reduceat(values, firsts[:-1])
            changes |= most[number] - np.fmin.reduceat(values, firsts[:-1]) > _SAME_SIZE_WITHIN
    if changes.any():
        changing = some_of(ids[number] for number in np.flatnonzero(changes))
        warnings.append(f"the size of {changing} changes from row to row; the largest is used")
    return [Size(*each) for each in most.T.tolist()]


def _types(types: Words, order: Ints, firsts: Ints) -> list[str]:
    """Return the last type that was logged for each agent."""
    codes = types.codes[order]
    is_logged = np.array(list(map(bool, types.names)))[codes]
    lasts = np.maximum.reduceat(np.where(is_logged, np.arange(len(codes)), -1), firsts[:-1])
    return [types.names[codes[row]] if row >= 0 else "" for row in lasts]


def _unit_quaternions(cells: Cells, quaternions: Floats, order: Ints) -> Floats:
    """Return the quaternions scaled to length 1, unless one is far from it."""
    norms = np.sqrt(np.einsum("ij,ij->i", quaternions, quaternions))
    is_wrong = np.abs(norms - 1) > _UNIT_WITHIN
    if is_wrong.any():
        raise cells.error(order[is_wrong].min(), "qx, qy, qz and qw are not a unit quaternion")
    quaternions /= norms[:, None]
    return quaternions


def _spelling_warnings(ids: list[str]) -> list[str]:
    """Warn of the first two ids that may be one id, typed in two ways."""
    seen: dict[str, str] = {}
    for name in ids:
        other = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip(".\0"), name)
        if other != name:
            return [f"the ids {other!a:.40} and {name!a:.40} are taken as two agents"]
    return []
