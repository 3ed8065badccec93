"""The comments of a TOML file, each tied to its key or heading, so that a rewrite can put them back."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<text>"{3}(?:[^\\]|\\.)*?"{3,5}|'{3}.*?'{3,5}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
    r"|(?P<comment>#[^\n]*)|(?P<opens>[\[{])|(?P<closes>[\]}])|(?P<end>\n)",
    re.DOTALL,
)

# A heading, how many of the same came before it, and a key; which is "" for the heading's own line.
Anchor = tuple[str, int, str]


class Comment(NamedTuple):
    above: list[str]
    beside: str


Comments = dict[Anchor, Comment]


def without_text(source: str) -> str:
    """With its comments gone, each string cut to one letter, and the same lines."""

    def blanked(token: re.Match[str]) -> str:
        return "s" + "\n" * token[0].count("\n") if token["text"] else "" if token["comment"] else token[0]

    return _TOKEN.sub(blanked, source)


def comments_of(source: str) -> Comments:
    """Of valid TOML. Those after the last statement have the heading "end"."""
    found: Comments = {}
    seen: Counter[str] = Counter()
    heading, above, inside, depth, start = "", list[str](), list[str](), 0, 0
    for token in _TOKEN.finditer(source + "\n") if "#" in source else ():
        depth += bool(token["opens"]) - bool(token["closes"])
        inside += [token["comment"].rstrip()] if token["comment"] else []
        if not token["end"] or depth:
            continue
        statement, start = source[start : token.start()].strip(), token.end()
        if statement and not statement.startswith("#"):
            key = "" if statement[0] == "[" else statement.partition("=")[0].strip(" \t\"'")
            if not key:
                heading = re.sub(r"""[\s"']""", "", statement.partition("#")[0])
                seen[heading] += 1
            if above or inside:
                found[heading, max(seen[heading] - 1, 0), key] = Comment(
                    above + inside[:-1], "".join(inside[-1:])
                )
            above = []
        else:
            above += inside
        inside = []
    return found | ({("end", 0, ""): Comment(above, "")} if above else {})


def with_comments(lines: Iterable[tuple[Anchor | None, str]], comments: Comments) -> Iterator[str]:
    """Those whose key or table is gone come last."""
    left = dict(comments)
    for anchor, line in lines:
        above, beside = left.pop(anchor) if anchor in left else Comment([], "")
        yield from above
        yield f"{line}  {beside}" if beside else line
    if left:
        yield ""
    for above, beside in left.values():
        yield from filter(None, [*above, beside])
