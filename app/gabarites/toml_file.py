"""Reads and writes our TOML files, with errors that name the file and the key."""

from __future__ import annotations

import difflib
import json
import os
import re
import reprlib
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from gabarites.errors import GabaritesError

NEWEST_VERSION = 4
# The parser takes time by the square of a dotted key's length, and Python cannot print a huge number.
_LONGEST_WORD = 400

_MOST_BYTES = 100_000_000
_LARGEST = 1e15  # past this a float no longer holds every whole number
_QUOTED_OR_NO_BREAK_SPACE = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'[^'\n]*')|\u00a0""")
_WORD = re.compile(r"[\w+-]+(?:[ \t]*+\.[ \t]*+[\w+-]+)*")
_PATH_STRING = re.compile(
    r'(?m)((?:^|[{,])[ \t]*"?(?:model|scenery|collider)"?[ \t]*=[ \t]*")((?:[^"\\\n]|\\.)*)'
)

_TOKEN = re.compile(
    r"""(?P<text>"{3}(?:[^\\]|\\.)*?"{3,5}|'{3}.*?'{3,5}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
    r"|(?P<comment>#[^\n]*)|(?P<opens>[\[{])|(?P<closes>[\]}])|(?P<end>\n)",
    re.DOTALL,
)


@dataclass(frozen=True)
class Table:
    """A table of a TOML file, and the words that say where it is.

    Each getter returns None for a key that is absent, and refuses a value of the wrong type.
    """

    values: Mapping[str, Any]
    where: str
    folder: Path = Path()  # that its paths start from

    def error(self, problem: str) -> GabaritesError:
        """Return an error that says where the problem is."""
        return GabaritesError(f"{self.where}: {problem}")

    def _get(self, key: str, wanted: str, suits: bool) -> Any:
        """Return a key's value or None. If it is there and does not suit, say what was wanted."""
        if key in self.values and not suits:
            raise self.error(f"{key} must be {wanted}, not {reprlib.repr(self.values[key]):.80}")
        return self.values.get(key)

    def text(self, key: str) -> str | None:
        return self._get(key, "text in quotes", isinstance(self.values.get(key), str))

    def path_text(self, key: str) -> str | None:
        """Return a file's path, with forward slashes."""
        text = self.text(key)
        if text is not None and (not text.strip() or "\0" in text):
            raise self.error(f"{key} must name a file, not {text!r}")
        return text and text.replace("\\", "/")

    def path(self, key: str) -> Path | None:
        """Return the path of a file that is named from the folder of this one."""
        text = self.path_text(key)
        return None if text is None else self.folder / text

    def flag(self, key: str) -> bool | None:
        return self._get(key, "true or false", isinstance(self.values.get(key), bool))

    def number(self, key: str) -> float | None:
        value = self._get(key, "a finite number", _is_number(self.values.get(key)))
        return None if value is None else float(value)

    def numbers(self, key: str, count: int) -> tuple[Any, ...] | None:
        """Return a list of exactly `count` finite numbers, as floats."""
        value = self.values.get(key)
        suits = isinstance(value, list) and len(value) == count and all(map(_is_number, value))
        value = self._get(key, f"a list of {count} finite numbers", suits)
        return None if value is None else tuple(map(float, value))

    def rows(self, key: str) -> list[list[float]] | None:
        """Return a list of rows of three numbers each."""
        value = self.values.get(key)
        suits = isinstance(value, list) and all(
            isinstance(row, list) and len(row) == 3 and all(map(_is_number, row)) for row in value
        )
        return self._get(key, "a list of [x, y, z]", suits)

    def table(self, key: str, known: Sequence[str]) -> Table | None:
        """Return a subtable, which may hold only the `known` keys."""
        value = self._get(key, f"a [{key}] table", isinstance(self.values.get(key), dict))
        if value is None:
            return None
        return Table(value, f"{self.where}, [{key}]", self.folder).holding_only(known)

    def tables(self, key: str, known: Sequence[str]) -> list[Table]:
        """Return an array of tables, each of which may hold only the `known` keys."""
        value = self.values.get(key)
        suits = isinstance(value, list) and all(isinstance(entry, dict) for entry in value)
        entries = self._get(key, f"[[{key}]] tables", suits) or []
        return [
            Table(entry, f"{self.where}, {key} {number}", self.folder).holding_only(known)
            for number, entry in enumerate(entries, 1)
        ]

    def holding_only(self, known: Sequence[str]) -> Table:
        """Return this table, or raise an error that names its first unknown key."""
        for key in self.values:
            if key not in known:
                close = difflib.get_close_matches(key.lower(), known, 1)
                hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(known)}"
                raise self.error(f"unknown key {key!r}; {hint}")
        return self


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= _LARGEST


class Anchor(NamedTuple):
    """The statement that a comment belongs to."""

    heading: str  # such as "[[subject]]"; empty at the top of the file
    occurrence: int  # how many tables with the same heading came before
    key: str  # empty for the heading's own line


class Comment(NamedTuple):
    """The comment lines above a statement, and the comment at its end."""

    above: list[str]
    beside: str


Comments = dict[Anchor, Comment]


class Document(NamedTuple):
    """A file as it was read: its top table, its bytes and its comments."""

    top: Table
    content: bytes
    comments: Comments


class Section(NamedTuple):
    """A table to write. `place` counts the tables of its heading that came before it when it was read."""

    heading: str
    values: Mapping[str, Any]
    place: int | None = 0


def read_toml(path: Path, known: Sequence[str]) -> Document:
    """Read a file whose top table may hold `version` and the `known` keys."""
    content = _content_of(path)
    text = _PATH_STRING.sub(_with_backslashes_kept, _text_of(path, content))
    _refuse_long_words(path, text)
    try:
        table = Table(tomllib.loads(text), str(path), folder_of(path))
    except (ValueError, RecursionError) as error:
        raise GabaritesError(f"{path}: not valid TOML: {error}") from error
    version = table.values.get("version", 1)
    if type(version) is not int or version < 1:
        raise table.error(f"version must be a whole number from 1, not {version!r:.80}")
    if version > NEWEST_VERSION:
        raise table.error(
            f"version {version} is newer than this Gabarites reads ({NEWEST_VERSION}); upgrade it"
        )
    return Document(table.holding_only(("version", *known)), content, _comments_of(text))


def folder_of(path: Path) -> Path:
    """Return the folder that a file's paths start from. For a link, it is that of the file itself."""
    return Path(os.path.realpath(path)).parent


def _refuse_long_words(path: Path, text: str) -> None:
    """Raise an error if a key or a number is too long to parse quickly."""
    bare = _without_text(text)
    for word in _WORD.finditer(bare):
        if len(word[0]) > _LONGEST_WORD:
            line = bare.count("\n", 0, word.start()) + 1
            raise GabaritesError(
                f"{path}, line {line}: a key or number is over the limit of {_LONGEST_WORD} characters"
            )


def _content_of(path: Path) -> bytes:
    """Return the bytes of a plain file that is within the size limit."""
    try:
        if path.exists() and not path.is_file():
            raise GabaritesError(f"{path}: not a plain file")
        if path.stat().st_size > _MOST_BYTES:
            raise GabaritesError(f"{path}: over the limit of {_MOST_BYTES:,} bytes")
        return path.read_bytes()
    except OSError as error:
        raise GabaritesError(f"cannot read {path}: {error.strerror or error}") from error


def _text_of(path: Path, content: bytes) -> str:
    """Return a file's text, without the marks that editors and web pages leave in it."""
    try:
        decoded = content.decode(json.detect_encoding(content))  # UTF-8, UTF-16 or UTF-32
    except UnicodeError as error:
        raise GabaritesError(f"{path}: not Unicode text; save the file as UTF-8") from error
    text = re.sub(r"\r+\n?", "\n", decoded.lstrip("\ufeff").rstrip("\x1a"))
    if "\u00a0" in text:  # pasted from a web page; those in quotes are meant
        text = _QUOTED_OR_NO_BREAK_SPACE.sub(lambda match: match[1] or " ", text)
    return text


def _with_backslashes_kept(match: re.Match[str]) -> str:
    r"""Return a path's line with its lone backslashes doubled, since in "cars\truck.obj" nobody means a tab.

    Only \\, \" and \uXXXX stay escapes.
    """
    return match[1] + re.sub(r'(\\[\\"]|\\u[0-9a-fA-F]{4})|\\', lambda found: found[1] or "\\\\", match[2])


def toml_content(
    path: Path, top: Mapping[str, Any], sections: Iterable[Section], comments: Comments
) -> bytes:
    """Return the bytes of a file with these tables and comments. Values that are None are left out.

    A Path is written from the file's own folder.
    """
    lines: list[tuple[Anchor | None, str]] = []
    for heading, values, place in (Section("", {"version": NEWEST_VERSION, **top}), *sections):
        occurrence = -1 if place is None else place  # no comment is tied to a new table
        if heading:
            lines += [(None, ""), (Anchor(heading, occurrence, ""), heading)]
        for key, given in values.items():
            value = _relative(given, folder_of(path)) if isinstance(given, Path) else given
            if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
                raise GabaritesError(
                    f"cannot write {path}: the name {os.fsencode(value)!r} is not UTF-8; rename that file"
                )
            if value is not None:
                lines.append((Anchor(heading, occurrence, key), f"{key} = {_spelled(value)}"))
    return "\n".join([*_with_comments(lines, comments), ""]).encode()


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another Windows drive
        return path.as_posix()


def _spelled_key(key: str) -> str:
    return tomli_w.dumps({key: 0}).removesuffix(" = 0\n")


def _spelled(value: Any) -> str:
    """Return a value as TOML, on one line."""
    if isinstance(value, list | tuple):  # tomli-w would give each number of a position a line
        return f"[{', '.join(map(_spelled, value))}]"
    if isinstance(value, dict):
        entries = ", ".join(f"{_spelled_key(key)} = {_spelled(each)}" for key, each in value.items())
        return f"{{ {entries} }}"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")


_END_OF_FILE = Anchor("end", 0, "")


def _without_text(source: str) -> str:
    """Return TOML with its comments gone and each string cut to one letter, on the same lines."""

    def blanked(token: re.Match[str]) -> str:
        if token["text"]:
            return "s" + "\n" * token[0].count("\n")
        return "" if token["comment"] else token[0]

    return _TOKEN.sub(blanked, source)


def _comments_of(source: str) -> Comments:
    """Return the comments of valid TOML, by the statements that they belong to."""
    found: Comments = {}
    if "#" not in source:
        return found
    seen: Counter[str] = Counter()
    heading = ""
    above: list[str] = []
    for statement, inside in _statements(source):
        if not statement or statement.startswith("#"):
            above += inside
            continue
        if statement.startswith("["):
            heading = re.sub(r"""[\s"']""", "", statement.partition("#")[0])
            seen[heading] += 1
            key = ""
        else:
            key = statement.partition("=")[0].strip(" \t\"'")
        if above or inside:
            # A list that took several lines is rewritten on one, so all but its last comment go above it.
            anchor = Anchor(heading, max(seen[heading] - 1, 0), key)
            found[anchor] = Comment(above + inside[:-1], inside[-1] if inside else "")
        above = []
    if above:
        found[_END_OF_FILE] = Comment(above, "")
    return found


def _statements(source: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each line of TOML with its comments. A value in brackets counts as one line, however long."""
    comments: list[str] = []
    depth = 0
    start = 0
    for token in _TOKEN.finditer(source + "\n"):
        if token["opens"]:
            depth += 1
        elif token["closes"]:
            depth -= 1
        elif token["comment"]:
            comments.append(token["comment"].rstrip())
        elif token["end"] and depth == 0:
            yield source[start : token.start()].strip(), comments
            comments = []
            start = token.end()


def _with_comments(lines: Iterable[tuple[Anchor | None, str]], comments: Comments) -> Iterator[str]:
    """Yield the lines with their comments put back. Comments whose key or table is gone come last."""
    left = dict(comments)
    for anchor, line in lines:
        above, beside = left.pop(anchor) if anchor in left else Comment([], "")
        yield from above
        yield f"{line}  {beside}" if beside else line
    if left:
        yield ""
    for above, beside in left.values():
        yield from filter(None, [*above, beside])
