"""Splits the lines of OBJ and MTL files into statements: a keyword, and the rest as bytes."""

import re
from collections.abc import Iterator

# 3ds Max names materials `Material #25`, and others name them for a colour, `#ff8800`.
_COMMENT = re.compile(rb"\s+#(?![0-9]|[0-9a-fA-F]{6}\b).*", re.DOTALL)
# After a byte above 127, a backslash may be the second half of a Shift JIS character.
_CONTINUATION = re.compile(rb"(?<![\x80-\xff])\\[ \t]*(?:\r\n?|\n)")


def split_statement(line: bytes) -> tuple[str, bytes]:
    """Return a statement's keyword in lower case, and the rest of it with continued lines joined."""
    keyword, *rest = _CONTINUATION.sub(b" ", line).strip(b"\0\x1a \t\r\n").split(None, 1) or [b""]
    return keyword.lower().decode("latin-1"), b"".join(rest)


def statements_of(text: bytes) -> Iterator[tuple[int, str, bytes]]:
    """Yield the line number, the keyword and the rest of each statement."""
    begun = b""
    for number, line in enumerate(text.splitlines(keepends=True), 1):
        if line.lstrip().startswith(b"#"):
            continue
        begun += line
        if not _CONTINUATION.search(line):
            yield number, *split_statement(begun)
            begun = b""


def uncommented(name: bytes) -> bytes:
    """Return a name without its trailing comment or its quotes."""
    name = b"" if name.startswith(b"# ") else _COMMENT.sub(b"", name)
    return name[1:-1] if len(name) > 1 and name[0] == name[-1] == ord('"') else name
