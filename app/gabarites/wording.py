"""Words that messages in several layers share."""


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 piece", "8 pieces" or "2 boxes"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural(noun)}"


def plural(noun: str) -> str:
    """Return the plural of a regular noun."""
    return f"{noun}es" if noun.endswith(("s", "x")) else f"{noun}s"
