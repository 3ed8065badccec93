"""Tells which format a run is in, and reads it."""

from collections.abc import Sequence
from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.formats.limits import check_readable
from gabarites.formats.xml import root_of
from gabarites.runs import limits
from gabarites.runs.readers.commonroad import read_commonroad
from gabarites.runs.readers.conventions import FRAMES, Log, recording_of
from gabarites.runs.readers.sumo import read_sumo_table, read_sumo_xml, read_types
from gabarites.runs.readers.table import read_table
from gabarites.runs.readers.table_cells import opened_cells
from gabarites.runs.readers.table_header import sumo_columns
from gabarites.runs.recording import Progress, Recording, Source, name_of
from gabarites.wording import errors_about

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".parquet")
XML_SUFFIXES = (".xml", ".xml.gz")
_COMMONROAD = "commonRoad"
_SUMO = "fcd-export"
_SUMO_TYPES = ("routes", "additional")


def is_run(path: Path) -> bool:
    """Return whether a file is a run. An XML file may also be a model, so its root element decides."""
    if not _is_xml(path):
        return path.name.lower().endswith(TABLE_SUFFIXES)
    return _root_tag(path) in (_COMMONROAD, _SUMO)


def holds_types(path: Path) -> bool:
    """Return whether a file is SUMO's routes or additionals, which give a run its vehicle types."""
    return _root_tag(path) in _SUMO_TYPES


def _root_tag(path: Path) -> str | None:
    """Return the tag of a file's root element, or None if it is no readable XML."""
    if not _is_xml(path):
        return None
    try:
        check_readable(path, limits.FILE_BYTES)
        return root_of(path).tag
    except GabaritesError:
        return None


def read_recording(source: Source, types: Sequence[Path], frame: str | None, progress: Progress) -> Recording:
    """Read a run of any format. `types` are the files that hold the vehicle types of a SUMO run."""
    if frame not in (None, *FRAMES):
        raise GabaritesError(f"frame must be {' or '.join(FRAMES)}, not {frame!r}")
    if isinstance(source, Path):
        check_readable(source, limits.FILE_BYTES)
    if isinstance(source, Path) and _is_xml(source):
        log = _read_xml(source, types, progress)
    else:
        with opened_cells(source, progress) as cells:
            if sumo_columns(cells.titles):
                log = read_sumo_table(cells, read_types(types))
            else:
                _refuse_types(cells.name, types)
                log = read_table(cells)
    with errors_about(name_of(source)):
        return recording_of(log, frame)


def _read_xml(path: Path, types: Sequence[Path], progress: Progress) -> Log:
    tag = root_of(path).tag
    if tag == _SUMO:
        return read_sumo_xml(path, read_types(types), progress)
    if tag != _COMMONROAD:
        raise GabaritesError(
            f"{path}: it holds <{tag:.40}>, which is neither a CommonRoad scenario"
            " nor the floating car data that SUMO writes with --fcd-output"
        )
    _refuse_types(path, types)
    return read_commonroad(path, progress)


def _refuse_types(path: Path, types: Sequence[Path]) -> None:
    if types:
        raise GabaritesError(f"{path}: --types is for SUMO's floating car data, which this is not")


def _is_xml(path: Path) -> bool:
    return path.name.lower().endswith(XML_SUFFIXES)
