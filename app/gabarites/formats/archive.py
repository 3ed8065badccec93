"""Unpacks a zip or ZAE archive into a temporary folder, and lists the models in it."""

import contextlib
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.finder import UNPACKED
from gabarites.formats.folders import (
    ARCHIVE_SUFFIXES,
    MODEL_SUFFIXES,
    UNREAD_SUFFIXES,
    models_under,
    without_meshes_of_descriptions,
)
from gabarites.formats.material import Material, stored_image_of
from gabarites.formats.text import decoded_name
from gabarites.formats.textures import content_of
from gabarites.formats.xml import parse_xml

_MOST_NESTED = 2  # asset sites wrap the author's own archive in theirs
_ASIDE = re.compile(r"test(s|ing|_?data)?|fixtures?|backups?|old")  # folders that are tried last
_OTHER_ARCHIVES = (".rar", ".7z")
# Python unpacks bzip2 and LZMA with no bound on memory.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# The bits of an entry's flags.
_ENCRYPTED = 0x1
_NAMED_IN_UTF_8 = 0x800


@contextlib.contextmanager
def unpacked_models(path: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Yield the folder that an archive is unpacked in, and its models, with the likeliest to be meant first.

    An error that is raised meanwhile names a file by its place in the archive.
    """
    with tempfile.TemporaryDirectory(prefix="gabarites-") as temporary:
        folder = Path(temporary).resolve() / UNPACKED
        try:
            unpacker = _Unpacker(path)
            unpacker.unpack(path, folder, 0)
            yield folder, _models_in(path, folder, unpacker.unread)
        except GabaritesError as error:
            raise GabaritesError(str(error).replace(str(folder), str(path))) from error


def self_contained(material: Material) -> Material:
    """Return a material that refers to no file, since those of an archive do not outlast the reading."""
    pbr = material._pbr  # noqa: SLF001 (materials are public)
    if pbr is not None:
        maps = {key: each._replace(source=content_of(each.source)) for key, each in pbr.maps.items()}
        pbr = replace(pbr, maps=maps)
    stored = stored_image_of(material)
    return replace(material, texture=None, _pbr=pbr, _packed=content_of(stored) if stored else None)


class _Unpacker:
    """Unpacks an archive and those inside it, within limits on them all together."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._files = 0
        self._bytes = 0
        self.unread: list[str] = []  # the names of the models and archives whose format is not read

    def unpack(self, file: Path, folder: Path, depth: int) -> None:
        """Unpack a file into a folder. Archives inside it are unpacked only if it has no model of its own."""
        try:
            with zipfile.ZipFile(file) as archive:
                entries = self._wanted_entries(archive)
                for steps, entry in entries.items():
                    target = folder.joinpath(*steps)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(entry) as packed, target.open("wb") as unpacked:
                        shutil.copyfileobj(packed, unpacked)
        except GabaritesError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
            raise GabaritesError(f"{file}: damaged, or not a zip archive ({error})") from error
        except OSError as error:
            raise GabaritesError(f"cannot unpack {file}: {error.strerror or error}") from error
        models = models_under(folder)
        if depth < _MOST_NESTED and all(each.suffix.lower() in ARCHIVE_SUFFIXES for each in models):
            for inner in models:
                # Its files go into a folder of its name, so that their paths read well in messages.
                moved = inner.replace(inner.with_name(f"{inner.name}.packed"))
                self.unpack(moved, inner, depth + 1)

    def _wanted_entries(self, archive: zipfile.ZipFile) -> dict[tuple[str, ...], zipfile.ZipInfo]:
        """Return the entries to unpack by their paths, or raise if they are over the limits."""
        self._files += len(archive.infolist())
        limits.check_count(self._path, self._files, limits.ARCHIVE_FILES, "files")
        entries = {}
        for entry in archive.infolist():
            steps = _safe_steps(entry)
            if not steps or entry.filename.endswith(("/", "\\")):
                continue
            if steps[-1].lower().endswith(UNREAD_SUFFIXES + _OTHER_ARCHIVES):
                self.unread.append("/".join(steps))
            elif entry.flag_bits & _ENCRYPTED:
                raise GabaritesError(
                    f"{self._path}: it needs a password; unpack it, and open the model inside"
                )
            elif entry.compress_type not in _METHODS:
                raise GabaritesError(
                    f"{self._path}: only Deflate compression is read; unpack it, and open the model inside"
                )
            else:
                entries[steps] = entry
        # zipfile never gives more of an entry than its stated size.
        self._bytes += sum(entry.file_size for entry in entries.values())
        limits.check_count(self._path, self._bytes, limits.MODEL_BYTES, "unpacked bytes")
        return entries


def _safe_steps(entry: zipfile.ZipInfo) -> tuple[str, ...]:
    """Return the folders and the name of an entry, without anything that could lead out of our folder."""
    name = entry.filename
    if not (entry.flag_bits & _NAMED_IN_UTF_8 or name.isascii()):
        name = decoded_name(
            name.encode("cp437", "replace")
        )  # the code page is that of the machine that packed it
    steps = (re.sub(r'[\0-\x1f:*?"<>|]', "_", step).rstrip(". ") for step in re.split(r"[/\\]", name))
    return tuple(filter(None, steps))


def _models_in(path: Path, folder: Path, unread: list[str]) -> list[Path]:
    """Return the model that a ZAE's manifest names, or else all of them, each in its best format."""
    models = [each for each in models_under(folder) if each.suffix.lower() not in ARCHIVE_SUFFIXES]
    if not models and unread:
        advice = "unpack that" if unread[0].lower().endswith(_OTHER_ARCHIVES) else "export that as GLB"
        raise GabaritesError(f"{path}: it holds {unread[0]}, whose format is not read; {advice}")
    if not models:
        raise GabaritesError(f"{path}: it holds no model")
    if (folder / "manifest.xml").is_file() and path.suffix.lower() == ".zae":
        named = unquote((parse_xml(folder / "manifest.xml").text or "").strip().partition("#")[0])
        if folder / named in models:
            return [folder / named]

    def precedence(model: Path) -> tuple[bool, int, int]:
        is_aside = any(_ASIDE.fullmatch(step.lower()) for step in model.relative_to(folder).parent.parts)
        return is_aside, MODEL_SUFFIXES.index(model.suffix.lower()), -model.stat().st_size

    models = sorted(without_meshes_of_descriptions(models), key=precedence)
    best_formats = {model.stem: model.suffix.lower() for model in reversed(models)}
    return [model for model in models if model.suffix.lower() == best_formats[model.stem]]
