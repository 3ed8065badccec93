"""Parses XML as exporters and people write it, and expands no entity."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.text import whole_text

# The engines' parsers allow `--` in a comment and text before the declaration, so both are taken out.
_IGNORED = re.compile(r"<!--.*?(?:-->|\Z)|<\?xml\b[^<>]*>", re.DOTALL)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)")
LINE = "at line"  # no attribute of a file can have this name


class MalformedXml(GabaritesError):
    """A file is not well-formed XML."""


def parse_xml(path: Path, numbered: bool = False) -> Element:
    """Return a file's root element. A prefix stays part of its name, and need not be declared.

    If they are to be `numbered`, the elements get the attribute `LINE`, with a value such as "line 7".
    """
    text = _IGNORED.sub(lambda match: "\n" * match[0].count("\n"), whole_text(path))
    builder = TreeBuilder()
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        limits.check_count(path, depth, limits.NESTING, "levels of nesting")
        if numbered:
            attributes[LINE] = f"line {parser.CurrentLineNumber}"
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse_entity(*_: object) -> None:
        raise GabaritesError(f"{path}: it declares XML entities, which are not expanded; write them out")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(_BARE_AMPERSAND.sub("&amp;", text).strip("\0\x1a\ufeff"), True)
    except expat.ExpatError as error:
        raise MalformedXml(f"{path}: damaged, or not XML: {error}") from error
    return builder.close()
