"""Ties each comment of a TOML file to its key or heading, so that a rewrite can put it back."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<text>"{3}(?:[^\\]|\\.)*?"{3,5}|'{3}.*?'{3,5}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
    r"|(?P<comment>#[^\n]*)|(?P<opens>[\[{])|(?P<closes>[\]}])|(?P<end>\n)",
    re.DOTALL,
)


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

_END_OF_FILE = Anchor("end", 0, "")


def without_text(source: str) -> str:
    """Return TOML with its comments gone and each string cut to one letter, on the same lines."""

    def blanked(token: re.Match[str]) -> str:
        if token["text"]:
            return "s" + "\n" * token[0].count("\n")
        return "" if token["comment"] else token[0]

    return _TOKEN.sub(blanked, source)


def comments_of(source: str) -> Comments:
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


def with_comments(lines: Iterable[tuple[Anchor | None, str]], comments: Comments) -> Iterator[str]:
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
