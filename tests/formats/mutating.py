"""Spoils files at random, and holds a reader to giving a sound model or our own error."""

import random
import re

import numpy as np

from gabarites import GabaritesError
from gabarites.formats.reading import read_model
from gabarites.geometry.pieces import checked_piece

_WORDS = [
    b"",
    b"0",
    b"-1",
    b"9",
    b"1e308",
    b"nan",
    b"x",
    b"\xff",
    b"\0",
    b"99999999999",
    b'"',
    b"<",
    b"(",
    b".",
]


def mutated(content, rng):
    """Replace a word or a byte, copy one word over another, drop or repeat a line, or cut the end off."""
    words = list(re.finditer(rb"[\w.-]+", content))
    start, end = rng.choice(words).span()
    lines = content.splitlines(keepends=True)
    line = rng.randrange(len(lines))
    byte = rng.randrange(len(content))
    return rng.choice(
        [
            content[:start] + rng.choice(_WORDS) + content[end:],
            content[:start] + rng.choice(_WORDS) + content[end:],
            content[:start] + rng.choice(words)[0] + content[end:],
            content[:start] + rng.choice(words)[0] + content[end:],
            content[:byte] + bytes([rng.randrange(256)]) + content[byte + 1 :],
            b"".join(lines[:line] + lines[line + 1 :]),
            b"".join(lines[: line + 1] + lines[line:]),
            content[:byte],
        ]
    )


def check_mutations(path, count, spoiled=None):
    """Read `path` after each of `count` mutations of it, or of the file `spoiled` that it uses."""
    spoiled = spoiled or path
    original = spoiled.read_bytes()
    rng = random.Random(spoiled.name)
    outcomes = set()
    for _ in range(count):
        spoiled.write_bytes(mutated(original, rng))
        try:
            source = read_model(path)
        except GabaritesError as error:
            assert path.name in str(error) or spoiled.name in str(error)
            outcomes.add("error")
        else:
            assert np.isfinite(source.mesh.vertices[source.mesh.faces]).all()
            for shape in source.collision_shapes:
                checked_piece(shape.name, shape.piece)
            outcomes.add("model")
    spoiled.write_bytes(original)
    return outcomes
