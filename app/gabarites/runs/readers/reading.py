"""Tells which format a run is in, and reads it."""

from collections.abc import Sequence
from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.formats.limits import check_readable
from gabarites.runs import limits
from gabarites.runs.readers.commonroad import read_commonroad
from gabarites.runs.readers.sumo import read_sumo
from gabarites.runs.readers.table import read_table
from gabarites.runs.readers.xml_files import root_of
from gabarites.runs.recording import Progress, Recording

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
XML_SUFFIXES = (".xml", ".xml.gz")
_COMMONROAD = "commonRoad"
_SUMO = "fcd-export"


def is_run(path: Path) -> bool:
    """Return whether a file is a run. An XML file may also be a model, so its root element decides."""
    if not _is_xml(path):
        return path.suffix.lower() in TABLE_SUFFIXES
    try:
        check_readable(path, limits.FILE_BYTES)
        return root_of(path).tag in (_COMMONROAD, _SUMO)
    except GabaritesError:
        return False


def read_recording(path: Path, types: Sequence[Path], frame: str | None, progress: Progress) -> Recording:
    """Read a run of any format. `types` are the files that hold the vehicle types of a SUMO run."""
    check_readable(path, limits.FILE_BYTES)
    tag = root_of(path).tag if _is_xml(path) else None
    if tag == _SUMO:
        return read_sumo(path, types, progress)
    if tag not in (None, _COMMONROAD):
        raise GabaritesError(
            f"{path}: it holds <{tag:.40}>, which is neither a CommonRoad scenario"
            " nor the floating car data that SUMO writes with --fcd-output"
        )
    if types:
        raise GabaritesError(f"{path}: --types is for SUMO's floating car data, which this is not")
    return read_commonroad(path, progress) if tag else read_table(path, progress)


def _is_xml(path: Path) -> bool:
    return path.name.lower().endswith(XML_SUFFIXES)
