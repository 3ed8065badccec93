"""Parses XML, whole or as a stream, and expands no entity. A prefix stays part of its name."""

import contextlib
import gzip
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.text import whole_text

# The engines' parsers allow `--` in a comment and text before the declaration, so both are taken out.
_IGNORED = re.compile(r"<!--.*?(?:-->|\Z)|<\?xml\b[^<>]*>", re.DOTALL)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)")
_BLOCK_BYTES = 1 << 16
LINE = "at line"  # no attribute of a file can have this name

Tag = tuple[str, dict[str, str]]  # an element's name and its attributes
_Progress = Callable[[float], object] | None  # is told the share of a file that has been read


class MalformedXml(GabaritesError):
    """A file is not well-formed XML."""


def parse_xml(path: Path, numbered: bool = False) -> Element:
    """Return the root element of a file, as exporters and people write it.

    If they are to be `numbered`, the elements get the attribute `LINE`, with a value such as "line 7".
    """
    text = _IGNORED.sub(lambda match: "\n" * match[0].count("\n"), whole_text(path))
    with _parser_of(path) as parser:
        tree = _Tree(path, parser, numbered)
        parser.Parse(_BARE_AMPERSAND.sub("&amp;", text).strip("\0\x1a\ufeff"), True)
    return tree.root


def tags_of(path: Path, progress: _Progress = None) -> Generator[Tag]:
    """Yield the name and the attributes of each element as it begins, and keep none of them."""
    tags: list[Tag] = []
    with _parser_of(path) as parser:
        parser.StartElementHandler = lambda *tag: tags.append(tag)
        for _ in _fed(parser, path, progress):
            yield from tags
            tags.clear()


def root_of(path: Path) -> Element:
    """Return a file's root element with no children, without reading on."""
    with contextlib.closing(tags_of(path)) as tags:
        return Element(*next(tags))


def children_of(path: Path, progress: _Progress = None) -> Iterator[Element]:
    """Yield each child of the root, whole, and keep none of them."""
    with _parser_of(path) as parser:
        tree = _Tree(path, parser)
        for _ in _fed(parser, path, progress):
            whole = len(tree.root) - (tree.depth > 1)
            yield from tree.root[:whole]
            del tree.root[:whole]


class _Tree:
    """Builds the elements that a parser meets."""

    def __init__(self, path: Path, parser: expat.XMLParserType, numbered: bool = False) -> None:
        self.root = Element("")
        self.depth = 0
        builder = TreeBuilder()

        def start(tag: str, attributes: dict[str, str]) -> None:
            self.depth += 1
            limits.check_count(path, self.depth, limits.NESTING, "levels of nesting")
            if numbered:
                attributes[LINE] = f"line {parser.CurrentLineNumber}"
            element = builder.start(tag, attributes)
            if self.depth == 1:
                self.root = element

        def end(tag: str) -> None:
            self.depth -= 1
            builder.end(tag)

        parser.StartElementHandler = start
        parser.EndElementHandler = end
        parser.CharacterDataHandler = builder.data


@contextlib.contextmanager
def _parser_of(path: Path) -> Iterator[expat.XMLParserType]:
    """Yield a parser, whose faults in the block become errors that name the file."""

    def refuse_entity(*_: object) -> None:
        raise GabaritesError(f"{path}: it declares XML entities, which are not expanded; write them out")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.EntityDeclHandler = refuse_entity
    try:
        yield parser
    except GabaritesError:
        raise
    except (expat.ExpatError, EOFError, zlib.error, LookupError, ValueError) as error:
        raise MalformedXml(f"{path}: damaged, cut short, or not XML: {error}") from error
    except OSError as error:
        raise GabaritesError(f"cannot read {path}: {error.strerror or error}") from error


def _fed(parser: expat.XMLParserType, path: Path, progress: _Progress) -> Iterator[None]:
    """Feed a file, which may be gzipped, to a parser, and pause after each block."""
    size = path.stat().st_size
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if path.suffix.lower() == ".gz" else file
        while block := stream.read(_BLOCK_BYTES):
            limits.check_count(path, stream.tell(), limits.STREAMED_BYTES, "bytes")
            if progress:
                progress(file.tell() / size)
            try:
                parser.Parse(block)
            except expat.ExpatError:
                yield  # what came before the fault still tells what kind of file it is
                raise
            yield
    parser.Parse(b"", True)
    yield
